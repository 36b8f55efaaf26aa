/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charts on one time axis, as HTML: sections for assets/timeline.js to fill, and their data. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/run/binned.h"
#include "report/document/document.h"

enum chart_style {
	CHART_LINES,
	CHART_STACK,
	CHART_RUNS, /* lines of several runs */
	CHART_HEAT
};

enum chart_section {
	SECTION_TIMELINES,
	SECTION_LATENCY,
	SECTION_GENERATIONS,
	SECTIONS
};

enum {
	TIMELINE_MOST_OWN_CHARTS = 24, /* of the series that users add */
	TIMELINE_LEAST_BINS = 80
};

/* Indexes of the colours in assets/theme.css. */
enum {
	PALETTE_COLORS = 7,
	COLOR_INK = 6,
	COLOR_GREY = 7,
	COLOR_RAMP = 8 /* the first of four ordered shades */
};

struct line {
	const char *name;
	unsigned int color;
	const struct binned *binned; /* NULL if it was not measured */
};

struct chart {
	const char *id;
	const char *title;
	const char *unit;
	const char *note;
	enum chart_style style;
	enum chart_section section;
	GArray *lines;		    /* struct line */
	const struct binned *total; /* of a stack; may be NULL */
};

struct timeline {
	double start_s;
	double end_s;
	double started; /* the Unix time of second 0, or NAN */
	bool aligned;	/* runs are overlaid, and each phase has a time of its own */
	GPtrArray *charts;
	double bin_s;	   /* for the series that are kept from now on */
	GPtrArray *series; /* owns the `struct binned` of the charts */
	GPtrArray *unread; /* those of them that timeline_read() has yet to fill */
	GString *phases;   /* the members of a JSON array, as are the events */
	GString *events;
	/* What a section says if it has no chart; NULL leaves it out. */
	const char *empty[SECTIONS];
	GString *remarks; /* added to the help */
};

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);
DEFINE_CLEANUP(struct timeline *, timeline_free);

/* The chart with that id, which is made from `like` if need be. It copies no strings. */
struct chart *timeline_chart(struct timeline *timeline, const struct chart *like);
void chart_add_line(struct chart *chart, const char *name, unsigned int color,
		    const struct binned *binned);
/* In order of time. They set the ends of the axis. */
void timeline_add_phase(struct timeline *timeline, const char *name, double start_s, double end_s);
/* `gap_s` is the time before it that has no samples, or 0. */
void timeline_add_event(struct timeline *timeline, double at_s, double gap_s, const char *kind,
			const char *text);

void timeline_write(struct document *html, const struct timeline *timeline);

/* Takes over a series for a chart. Passes NULL through. */
struct binned *timeline_keep(struct timeline *timeline, struct binned *binned);
/* binned_read() for the series that were kept since the last call. */
int timeline_read(struct timeline *timeline, struct store *store, const struct pick *pick,
		  const double *shift_s);
/* Adds a line to the chart of each metric that the benchmark's progress lines gave. */
void timeline_add_progress(struct timeline *timeline, const GArray *totals,
			   const struct line *like);

/* Adds the chart of the workload's time by cause, if the pick has one. */
int timeline_add_account(struct timeline *timeline, struct store *store, const struct pick *pick);

/* Writes the timeline of one run, with about `bins` bins a line. */
int timeline_write_run(struct document *html, struct store *store, const struct pick *pick,
		       unsigned int bins);
/*
 * The same with a group's runs drawn over each other, which share `all_bins`. Phases of the same
 * name and occurrence start together, and so do the sides' only phases.
 */
int timeline_write_group(struct document *html, struct store *store,
			 const struct comparison *comparison, const struct compare_group *group,
			 unsigned int all_bins);
