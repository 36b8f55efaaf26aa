/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charts on one time axis: how they are put together, and written for assets/timeline.js. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/run/binned.h"
#include "analyse/run/overview.h"
#include "analyse/run/stalls.h"
#include "base/lists.h"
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
	TIMELINE_LEAST_CGROUPS = 4,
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

/* The charts of one scope. A timeline shows one set at a time. */
struct chart_set {
	const char *scope;
	const char *id; /* unique in the page */
	GPtrArray *charts;
	/* What a section says if it has no chart; NULL leaves it out. */
	const char *empty[SECTIONS];
};

struct listed_stall {
	const struct run_event *event;
	double at_s;	   /* on the axis */
	const char *scope; /* may be NULL */
	const char *run;   /* where runs are overlaid: "patched, run 7" */
};

struct timeline {
	const char *id; /* unique in the page */
	double start_s;
	double end_s;
	double started;	       /* the Unix time of second 0, or NAN */
	bool aligned;	       /* runs are overlaid, and each phase has a time of its own */
	GPtrArray *sets;       /* the page opens with the first */
	struct chart_set *set; /* the one that gets new charts */
	double bin_s;	       /* for the series that are kept from now on */
	GPtrArray *series;     /* owns the `struct binned` of the charts */
	GPtrArray *unread;     /* those of them that timeline_read() has yet to fill */
	GString *phases;       /* the members of a JSON array, as are the next two */
	GString *events;
	GString *runs;		  /* that are overlaid */
	GString *remarks;	  /* added to the help */
	GArray *stalls;		  /* struct listed_stall */
	const char *stalls_scope; /* in words */
	GPtrArray *stall_notes;
	struct owner *owner;
};

/* A page's timelines, which it keeps until their samples are written. */
GPtrArray *timelines_new(void);
struct timeline *timelines_add(GPtrArray *timelines);

/*
 * Adds a set for the system, for the workload if its scope has any series, and for up to `most` of
 * the cgroups' scopes, which come the worst first. With a glob, only those that it holds; they then
 * lead.
 */
void timeline_add_sets(struct timeline *timeline, const GPtrArray *cgroups, bool has_workload,
		       const char *glob, unsigned int most);
/* Accepts NULL. */
bool timeline_has_scope(const struct timeline *timeline, const char *scope);
/* The totals of a pick in the scopes of the sets. */
int timeline_totals(const struct timeline *timeline, struct store *store, const struct pick *pick,
		    struct totals **totals);
/* Whether a figure has a place among the charts of the current set. */
bool timeline_takes(const struct timeline *timeline, const struct figure *figure);
/* How many bins a line of the current set gets, if one of the first may have that many. */
unsigned int timeline_bins(const struct timeline *timeline, unsigned int bins);

/*
 * The current set's chart with that id, which is made from `like` if need be. It copies no strings.
 */
struct chart *timeline_chart(struct timeline *timeline, const struct chart *like);
void chart_add_line(struct chart *chart, const char *name, unsigned int color,
		    const struct binned *binned);
/* In order of time. They set the ends of the axis. */
void timeline_add_phase(struct timeline *timeline, const char *name, double start_s, double end_s);
/* Gives an event a mark, whose text starts with `run` unless that is NULL. */
void timeline_add_event(struct timeline *timeline, const struct run_event *event, double shift_s,
			const char *run);
/* Remarks on the user's series, if they are too many to draw. */
void timeline_count_own_charts(struct timeline *timeline, unsigned int count);
void timeline_add_time(GString *json, const char *key, double seconds);

/* Takes over a series for a chart. Passes NULL through. */
struct binned *timeline_keep(struct timeline *timeline, struct binned *binned);
/* binned_read() for the series kept since the last call. The pick must outlive the timeline. */
int timeline_read(struct timeline *timeline, struct store *store, const struct pick *pick,
		  const double *shift_s);
/* Adds a line to the chart of each metric that the benchmark's progress lines gave. */
void timeline_add_progress(struct timeline *timeline, const GArray *totals,
			   const struct line *like);

/* Adds the chart of the workload's time by cause, if the pick has one. */
int timeline_add_account(struct timeline *timeline, struct store *store, const struct pick *pick);

/* These are for series that have been read. */
bool chart_has_bins(const struct chart *chart);
bool chart_is_drawn(const struct chart *chart);
bool chart_set_draws(const struct chart_set *set, enum chart_section section);
/* Of its longest line. */
unsigned int chart_set_samples(const struct chart_set *set);
bool timeline_is_drawn(const struct timeline *timeline);

/* timeline_stalls.c. `run` and `shift_s` are NULL unless runs are overlaid. */
int timeline_add_stalls(struct timeline *timeline, struct store *store,
			const struct stalls_query *query, const char *run, const double *shift_s);
/* Of the stalls from that index on. */
void timeline_keep_longest_stalls(struct timeline *timeline, unsigned int from, unsigned int most);
void timeline_write_stalls(struct document *html, const struct timeline *timeline);

/* Drops the sets that have nothing to draw, then writes the charts and the stalls. */
void timeline_write(struct document *html, struct timeline *timeline);
/* After all are written: as many of their single samples as fit. */
int timelines_write_samples(struct document *html, struct store *store, const GPtrArray *timelines,
			    ssize_t room_bytes);

/* Fills the timeline of one run, which shares a page with that many. `glob` is --scope, or NULL. */
int timeline_fill_run(struct timeline *timeline, struct store *store,
		      const struct overview *overview, const char *glob, unsigned int runs);
/*
 * The same with a group's runs drawn over each other. Phases of the same name and occurrence start
 * together, and so do the sides' only phases.
 */
int timeline_fill_group(struct timeline *timeline, struct store *store,
			const struct comparison *comparison, const struct compare_group *group,
			unsigned int groups);
