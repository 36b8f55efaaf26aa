/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that are derived from the totals of one scope, on any kernel and from any import. */
#pragma once

#include "store/samples.h"

/* A figure comes after those that it is derived from. */
enum figure_id {
	FIGURE_SCANNED,
	FIGURE_SCANNED_KSWAPD,
	FIGURE_SCANNED_DIRECT,
	FIGURE_SCANNED_LIMIT,
	FIGURE_RECLAIMED,
	FIGURE_RECLAIMED_KSWAPD,
	FIGURE_RECLAIMED_DIRECT,
	FIGURE_RECLAIMED_LIMIT,
	FIGURE_EFFICIENCY,
	FIGURE_REFAULTS,
	FIGURE_REFAULTS_ANON,
	FIGURE_REFAULTS_FILE,
	FIGURE_REFAULT_SHARE,
	FIGURE_SWAP_IN,
	FIGURE_SWAP_OUT,
	FIGURE_FAULTS,
	FIGURE_MAJOR_FAULTS,
	FIGURE_OOM_KILLS,
	FIGURE_ALLOC_STALLS,
	FIGURE_STALLS,
	FIGURE_STALL_NS,
	FIGURE_DIRECT_P50,
	FIGURE_DIRECT_P99,
	FIGURE_MEMCG_P50,
	FIGURE_MEMCG_P99,
	FIGURE_LOCK_P50,
	FIGURE_LOCK_P99,
	FIGURE_FAULT_P50,
	FIGURE_FAULT_P99,
	FIGURE_ANON_FAULT_P50,
	FIGURE_ANON_FAULT_P99,
	FIGURE_PSI_MEMORY_SOME,
	FIGURE_PSI_MEMORY_FULL,
	FIGURE_PSI_IO_SOME,
	FIGURE_PSI_CPU_SOME,
	FIGURE_MEMORY_USED,
	FIGURE_MEMORY_ANON,
	FIGURE_MEMORY_FILE,
	FIGURE_MEMORY_SHMEM,
	FIGURE_MEMORY_SLAB,
	FIGURE_MEMORY_PAGE_TABLES,
	FIGURE_MEMORY_HUGETLB,
	FIGURE_MEMORY_FREE,
	FIGURE_MEMORY_AVAILABLE,
	FIGURE_MEMORY_SWAP,
	FIGURE_CPU_USER,
	FIGURE_CPU_SYSTEM,
	FIGURE_CPU_IOWAIT,
	FIGURE_CPU_STEAL,
	FIGURE_CPU_IDLE,
	FIGURE_DISK_READ,
	FIGURE_DISK_WRITTEN,
	FIGURES
};

enum figure_kind {
	FIGURE_IS_AMOUNT, /* adds up over time, so it may be divided by seconds or by a result */
	FIGURE_IS_LEVEL,  /* a mean over time */
	FIGURE_IS_SHARE,  /* in percent */
	FIGURE_IS_LATENCY
};

struct figure_info {
	const char *name; /* no metric has the same */
	enum figure_kind kind;
	const char *unit; /* "pages", "events", "bytes", "ns" or "%" */
	const char *description;
};

const struct figure_info *figure_info(enum figure_id id);

struct figure {
	double value;	/* NAN if it is not measured, or is a share or percentile of nothing */
	bool measured;	/* tells those two apart */
	double seconds; /* for which it is known */
	double unknown_seconds; /* for which it is not: a reset, a failed read, no coverage */
	double coverage;	/* of the known seconds; below 1 the value is an estimate */
};

struct summary {
	const char *scope;
	struct figure figures[FIGURES];
	/* Private. */
	bool has_series; /* other than histograms, when it was made */
	GHashTable *totals;
	GHashTable *system_totals;
	GHashTable *histograms;
};

/*
 * From an array of `struct total`, which must outlive the result, as must the scope. Percentiles
 * need totals that were read with series_filter.histograms.
 */
struct summary *summary_new(const GArray *totals, const char *scope);
void summary_free(struct summary *summary);
DEFINE_CLEANUP(struct summary *, summary_free);
/* A new array with a summary of each scope, in one pass. The system's is always there, first. */
GPtrArray *summary_of_each_scope(const GArray *totals);

/*
 * Has summaries that were made together, the system's first, refer to other totals, such as fewer.
 * Their figures stay as they are.
 */
void summaries_rebind(const GPtrArray *summaries, const GArray *totals);

/*
 * The whole of any counter or gauge, with times in ns and sizes other than pages in bytes. A probe
 * gives a cgroup no series before its first event; that is 0 if the totals have the system's.
 */
struct figure summary_metric(const struct summary *summary, const char *metric);
/* What the totals say of a metric, or NULL. */
const struct metric *summary_declaration(const struct summary *summary, const char *metric);
/* The unit in which summary_metric() gives a metric, and the factor that takes a value there. */
const char *summary_unit(const struct metric *metric);
double summary_scale(const struct metric *metric);
/* A percentile (0 to 1) of any histogram, in ns. */
struct figure summary_percentile(const struct summary *summary, const char *histogram,
				 double share);
