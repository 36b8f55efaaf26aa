/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sampling thread, in workload.c, shares with the account's own, in passes.c. */
#pragma once

#include "base/thread.h"
#include "collect/workload/pass_targets.h"
#include "collect/workload/proc_threads.h"
#include "collect/workload/series.h"
#include "collect/workload/thread_probe.h"

/* All that belongs to one run's workload. */
struct followed {
	struct workload_plan plan;
	GPtrArray *globs;
	struct thread_table *table;
	struct account *account;
	struct workload_series *series;
	struct proc_threads *proc;   /* without a probe */
	uint64_t cgroups_generation; /* as of which the globs were matched */
};

struct workload {
	struct collector *collector;
	struct thread_probe *probe; /* NULL if /proc has to do */
	bool counts_io;
	bool excludes_steal; /* the scheduler's CPU time does */
	pthread_t thread;
	int wake;
	GString *readings; /* the sampling thread's */

	GMutex lock; /* guards the rest */
	struct followed *followed;
	uint64_t generation;	 /* rises when that changes */
	uint64_t phase_began_ns; /* or the workload did */
	struct pass_targets *targets;
	struct wait_sink sink;
	bool stopping;
};

/* These need the lock, and a workload that is followed. */

/* Its context is the workload, which need not be followed. */
report_taker workload_take_report;
/* Each wait among them counts for `weight`. Returns how many had a user stack. */
unsigned int workload_take_pass(struct workload *workload, const GString *reports, uint32_t weight);
/* False if the readings are incomplete. */
bool workload_read_threads(struct workload *workload, GString *buffer);
/* The programs know no globs, so this gives them the names that have been seen to match one. */
void workload_choose_names(struct workload *workload);
/* This one needs none that is followed. */
void workload_publish_members(struct workload *workload);
