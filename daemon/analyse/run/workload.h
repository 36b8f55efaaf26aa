/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a pick's series say of its workload's time, and of the processes beside it. */
#pragma once

#include "collect/workload/causes.h"

enum account_block {
	BLOCK_WORKLOAD, /* the server, if there is one */
	BLOCK_CLIENT,
	BLOCK_KERNEL, /* the CPU time of kernel threads */
	ACCOUNT_BLOCKS
};
extern const char *const account_block_names[ACCOUNT_BLOCKS];

struct named_time {
	const char *name; /* interned */
	double ns;
};

struct workload_totals {
	double seconds; /* for which there are any; 0 if the pick has no workload */
	/* Of the whole workload, and of its servers alone. NAN is not measured. */
	double ns[CAUSES];
	double server_ns[CAUSES];
	double cpu_ns;
	double server_cpu_ns; /* 0 without a server */
	double neighbours_ns; /* NAN if not measured, as is the next */
	double kernel_threads_ns;
	/* Of `struct named_time`, the largest first. */
	GArray *commands; /* the CPU time of the workload's processes that are no servers */
	GArray *servers;
	GArray *neighbours;
	GArray *kernel_threads;
};

int workload_totals_read(struct store *store, const struct pick *pick,
			 struct workload_totals **totals);
/* Accepts NULL. */
void workload_totals_free(struct workload_totals *totals);
DEFINE_CLEANUP(struct workload_totals *, workload_totals_free);

/* 1 if each of an array of `struct pick` has a workload, and there is one; else 0. */
int workload_is_in_all(struct store *store, const GPtrArray *picks);

/* A server that takes less of the workload's CPU time is not what the benchmark is about. */
static inline bool workload_is_mainly_server(double server_cpu_ns, double cpu_ns)
{
	return server_cpu_ns > cpu_ns / 10;
}

/* Adds to the entry of that name, which is made if need be. */
void named_times_add(GArray *times, const char *name, double ns);
void named_times_sort(GArray *times);

/*
 * "other processes took 77% of the CPU time (cc1 14%, xz 4%)", for an array of totals together.
 * NULL if they took too little to matter.
 */
const char *neighbours_describe(const GPtrArray *totals);
/* How many CPUs they kept busy; NAN if that was not measured. */
double neighbours_cpus(const struct workload_totals *totals);
