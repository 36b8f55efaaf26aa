/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The public views as tables, streamed, and other tools' formats. Write errors stay in the FILE. */
#pragma once

#include "report/document/table.h"
#include "store/profile.h"
#include "store/samples.h"

struct export_job {
	struct store *store;
	const GPtrArray *picks;
	const char *metric; /* globs, or NULL */
	const char *scope;
	const char *comm;
	bool wide; /* a row for each sample, and a column for each series */
};

enum view_trait {
	VIEW_HAS_RUN = 1 << 0,
	VIEW_HAS_PHASE = 1 << 1,
	VIEW_CAN_CUT = 1 << 2, /* by time, within a phase */
	VIEW_CAN_WIDEN = 1 << 3,
	VIEW_IS_PRIVATE = 1 << 4, /* it holds what --redact leaves out */
	VIEW_HAS_COMM = 1 << 5,
};

/* Where a view's rows come from. All but the first have a row for each value, decoded in C. */
enum view_source {
	SOURCE_SQL,
	SOURCE_SAMPLES,
	SOURCE_HISTOGRAMS,
	SOURCE_VMSTAT,
	SOURCE_TOTALS,
};

struct view {
	const char *name;
	unsigned int traits;
	const char *metric_column; /* what `metric` and `scope` match; NULL if it has none */
	const char *scope_column;
	enum view_source source;
};

/* Fails with a list of the views. */
int view_find(const char *name, const struct view **view);
/* Fails with -EUSAGE if the view can't do what is asked. */
int view_check(const struct view *view, const struct export_job *job);
int view_write(struct table *table, const struct view *view, const struct export_job *job);

/* The part of view_write() for the sources other than SQL. */
int export_values(struct table *table, enum view_source source, const struct export_job *job);
/* The series that a job's --metric and --scope choose. */
struct series_filter export_filter(const struct export_job *job);

/* Whether a column's series exists at that moment of its batch. */
static inline bool export_column_holds(const struct column *column, unsigned int index)
{
	return index >= column->first && index - column->first < column->count;
}

/*
 * The samples and histograms as OpenMetrics text with times, which promtool turns into Prometheus
 * blocks. Counters start from zero in each pick. It holds one metric of one run in memory.
 */
int openmetrics_write(FILE *out, const struct export_job *job);

/* "comm;root;...;leaf weight", sorted, with the cgroups pooled. */
int folded_write(FILE *out, const struct profile *profile);
/* pprof's protocol buffer, uncompressed, with the labels `comm`, `scope` and for waits `cause`. */
int pprof_write(FILE *out, const struct profile *profile);
