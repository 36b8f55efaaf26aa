/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The series of the workload, of its neighbours and of kernel threads. */
#pragma once

#include "collect/workload/account.h"
#include "store/sampler.h"

#define METRIC_WORKLOAD_CPU "workload.cpu_ns"
#define METRIC_NEIGHBOURS_CPU "neighbours.cpu_ns"
#define METRIC_KERNEL_THREADS_CPU "kernel_threads.cpu_ns"

extern const struct metric workload_metrics[];
/* time.CAUSE.ns */
const struct metric *cause_metric(enum cause cause);
/* CAUSE_NONE for any other metric. */
enum cause cause_of_metric(const struct metric *metric);

/* What a way of reading threads can tell. */
struct thread_coverage {
	bool causes[CAUSES];
	bool io;
	bool others; /* threads outside the workload */
};

struct workload_series;

struct workload_series *workload_series_new(struct sampler *sampler);
/* Accepts NULL. */
void workload_series_free(struct workload_series *series);

/*
 * Puts nothing until the workload has had a thread. Unless `is_complete`, some readings were lost,
 * and the counters are unknown.
 */
void workload_series_put(struct workload_series *series, const struct thread_table *table,
			 const struct account_sample *sample,
			 const struct thread_coverage *coverage, bool is_complete);
