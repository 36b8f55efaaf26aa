/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The public views as tables, streamed. */
#pragma once

#include "report/document/table.h"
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

struct view {
	const char *name;
	unsigned int traits;
	const char *metric_column; /* what `metric` and `scope` match; NULL if it has none */
	const char *scope_column;
	int (*write)(struct table *table, const struct view *view, const struct export_job *job);
};

/* Fails with a list of the views. */
int view_find(const char *name, const struct view **view);
/* Fails with -EUSAGE if the view can't do what is asked. */
int view_check(const struct view *view, const struct export_job *job);

/* The writers of the views that have a row for each value. */
int export_samples(struct table *table, const struct view *view, const struct export_job *job);
int export_histograms(struct table *table, const struct view *view, const struct export_job *job);
int export_vmstat(struct table *table, const struct view *view, const struct export_job *job);
int export_totals(struct table *table, const struct view *view, const struct export_job *job);

/* For series_filter.accept: whether the job, which is the context, wants a series' scope. */
bool export_wants_scope(const struct series *series, void *job);
