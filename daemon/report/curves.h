/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What reports and `top` plot over time, and which curves share a chart. */
#pragma once

#include "analyse/figures.h"
#include "analyse/run/binned.h"

struct curve {
	const char *id;
	const char *name;	     /* beside the other curves of its chart */
	const char *title;	     /* by itself */
	const char *unit;	     /* after `factor` */
	const struct recipe *recipe; /* only its sums count */
	double factor;		     /* 0 stands for 1 */
};

/* It must exist. */
const struct curve *curve_find(const char *id);
/* A new trace, not yet read, or NULL if the curve was not measured. */
struct trace *curve_trace(const struct curve *curve, const GArray *totals);

enum {
	CHART_MOST_CURVES = 8
};

struct chart_plan {
	const char *id;
	const char *title;
	const char *note;
	bool stacked;
	bool stands_in; /* only where the chart before it was not measured */
	const char *curves[CHART_MOST_CURVES + 1]; /* their ids, in the order of the palette */
};

/* The charts of one run, up to {}. */
extern const struct chart_plan run_charts[];
/* The ids of the curves that each get a chart when runs are overlaid, up to NULL. */
extern const char *const overlay_curves[];

struct heat_plan {
	const char *histogram;
	const char *counter; /* known wherever the histogram is */
	const char *title;
};

extern const struct heat_plan heat_maps[];
