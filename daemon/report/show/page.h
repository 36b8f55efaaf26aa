/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of `show` share. */
#pragma once

#include "analyse/run/overview.h"
#include "report/show/show.h"

/* The printing of one run. */
struct page {
	FILE *out;
	struct store *store;
	const struct show_options *options;
	const struct overview *overview;
	const struct run *run;
	bool started;	       /* something is printed, so the next block needs a blank line */
	double least_coverage; /* of the figures printed so far */
	bool has_partial;      /* one of them is unknown for part of its phase */
	bool has_estimate;
	bool has_dashes; /* in the list of cgroups */
};

/* page.c: text for a terminal or as Markdown. All of it is escaped. */

enum {
	PAGE_WIDTH = 80
};

void show_heading(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An item under a heading. */
void show_line(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A table under a heading. */
struct table *show_table(struct page *page, const char *columns);
/* A cell of users' text. On a terminal, what is wider than `width` loses its middle. */
void show_text(const struct page *page, struct table *table, const char *text, size_t width);
/* The same as a new string. */
char *show_fit(const struct page *page, const char *text, size_t width);
/* "measure", "measure#2" if the run has several, or "measure x40" for pooled ones. */
char *show_phase_title(const struct phase *phase, const struct run *run, unsigned int pooled);

/* rows.c: the figures that are shown, and their order. */

struct row {
	const char *label;  /* indented; a section's heading is not */
	const char *figure; /* a derived figure, a metric, or HISTOGRAM.p50_ns or .p99_ns */
	bool always;	    /* also when it is zero or not measured throughout */
};

#define LOCK_ESTIMATE "lru_lock.estimate_ns"

/* A new array of `struct row` for a scope: the fixed ones, progress and imported metrics. */
GArray *show_rows(const struct overview *overview, const char *scope);

struct cell {
	struct figure figure;
	enum figure_kind kind;
	const char *unit;
	bool is_rate; /* divided by the phase's seconds */
};

/* The summary may be NULL. */
struct cell show_row_cell(const struct overview_phase *phase, const struct summary *summary,
			  const char *figure, bool per_second);

/* figures.c, context.c and notes.c: each prints one block, if it has anything to say. */

void show_figures(struct page *page, const char *scope);
void show_cgroups(struct page *page);
void show_top_labels(struct page *page);
int show_oom_kills(struct page *page);
void show_run(struct page *page);
int show_results(struct page *page);
int show_longest_stalls(struct page *page);
int show_notes(struct page *page);

/* What is listed for the cgroups that suffered most, up to NULL. */
extern const char *const show_cgroup_figures[];
/* The metrics whose largest labels are listed, up to one without a name. */
extern const struct culprit {
	const char *metric;
	const char *title;
} show_culprits[];

enum {
	TOP_COUNT = 3 /* culprits and stalls listed for each phase */
};

/* data.c: the same for programs. */

#define DATA_COLUMNS "run_id,run,phase,phase_seq,scope,figure,label,value,unit,coverage"

int show_data(struct table *table, const struct page *page);
