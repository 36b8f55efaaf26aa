/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that commands show, and where each appears. catalogue.c has a row for every one. */
#pragma once

#include "store/model.h"

enum figure_kind {
	FIGURE_AMOUNT, /* adds up over time, so it may be divided by seconds or by ops */
	FIGURE_LEVEL,  /* a mean over time */
	FIGURE_SHARE,  /* in percent */
	FIGURE_LATENCY
};

/* The places where a figure may appear. */
enum figure_list {
	LIST_SHOW,	/* a row of `show`; the label is indented */
	LIST_SUFFERING, /* a column of its cgroups that suffered most */
	LIST_BY_LABEL,	/* a table of a metric's largest labels there */
	LIST_COLUMNS,	/* a column of the report's tables of phases and cgroups */
	LIST_CHART,	/* a line of the report's chart whose id is `key` */
	LIST_OVERLAY,	/* a chart with the id `key`, where runs are drawn over each other */
	LIST_HEAT,	/* a heat map of the histogram whose events a metric times */
	LIST_MAIL,	/* a column of the mail's vmstat table; the figure `key` may stand in */
	LIST_TOP,	/* a gauge of `top`; `key` is its column in a pipe, or NULL for none */
	LIST_TOP_CGROUPS,
	LIST_SPLIT, /* broken down by --split, in whichever ways it was recorded */
	FIGURE_LISTS
};

enum {
	PLACE_IF_ANY = 100 /* from here on, a heat map without events is not even named */
};

struct figure_entry {
	unsigned int place; /* the order in the list; among equals, the catalogue's holds */
	const char *label;  /* NULL if the figure is not in the list */
	const char *key;
};

/* Figures that are shown together, ahead of all others, where they have something to say. */
enum figure_topic {
	TOPIC_NONE,
	TOPIC_USER,
	TOPIC_FUNCTIONS,
	TOPIC_FOLIOS,
	TOPIC_SWAP,
	TOPICS
};

struct recipe;

/*
 * A row with `each` is a pattern. It gives one figure for each member: the text that the last * of
 * that glob stands for in the name of a recorded metric or item (see analyse/metrics.h). The member
 * takes the place of * in the row's other texts.
 */
struct figure {
	const char *name;
	/* Without a recipe it is the metric of its name, whose declaration gives the next two. */
	enum figure_kind kind;
	const char *unit;	 /* "pages", "events", "bytes", "ns" or "%" */
	const char *description; /* with one, it is in the manual, and `compare` offers it */
	const char *recipe;	 /* see analyse/recipe.h */
	unsigned int section;	 /* of `show`, in figure_sections */
	bool always;		 /* `show` has it even if it is zero or not measured */
	bool compared;		 /* by default; each further test costs the others power */
	bool if_any;		 /* that, and its column in a mail, only if some run has any */
	bool is_signed;		 /* its sum may be below zero */
	double least;	     /* a smaller value is not worth showing, nor comparing by default */
	const char *beside;  /* while this figure is above zero, a zero is worth showing too */
	const char *only_if; /* a page has it only while this figure is above zero */
	enum figure_topic topic;
	bool raises_topic; /* by being above zero; in a comparison, by differing */
	const char *each;
	struct figure_entry in[FIGURE_LISTS];

	/* Set by figures_all() and figures_learn(). */
	unsigned int index;
	const struct figure *row;
	const char *member; /* NULL unless the row is a pattern */
	const struct recipe *parsed;
};

/* A chart of a run. Its lines are the figures that name it. */
struct figure_chart {
	const char *id;
	const char *title;
	const char *note;
	const char *unit;
	bool stacked;
	bool stands_in; /* it is drawn only where the chart before it was not measured */
	double factor;	/* from a figure's sum, which is per second if it counts, to `unit` */
	bool if_any;	/* it is left out unless one of its figures is above zero */
};

/* The catalogue. Each array ends with a zeroed element. */
extern const struct figure figure_rows[];
extern const struct figure_chart figure_charts[];
extern const char *const figure_sections[];
extern const char *const figure_topics[TOPICS];

/* Adds the figures that patterns give for a metric or item, unless they are there. */
void figures_learn(const char *name, const struct metric *metric);
/* For sorting: the catalogue's order, with the figures of a member together. */
int figures_order(const struct figure *a, const struct figure *b);
/*
 * `struct figure`, completed: all of them, or those of a list in order. Not to be freed. They grow
 * as totals are read.
 */
const GPtrArray *figures_all(void);
const GPtrArray *figures_in(enum figure_list list);
/* NULL if the catalogue has no such row. */
const struct figure *figure_find(const char *name);

/* Whether it is measured in the workload's scopes, and so in no other. */
bool figure_is_of_workload(const char *name);

/* The chart that it names. If the catalogue has none of that id, it is one with that title. */
struct figure_chart figure_chart(const struct figure *figure);

/* What a narrow column divides the chart's unit by: it has ms for ns, and MiB for bytes. */
double figure_column_divisor(const struct figure *figure);
