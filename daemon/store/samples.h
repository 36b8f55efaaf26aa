/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading samples and totals in C: the same values as the views give, many times faster. */
#pragma once

#include "store/store.h"

/* Chooses series. A NULL filter or a zeroed one takes all counters and gauges. */
struct series_filter {
	const char *metric; /* globs; NULL for any */
	const char *scope;
	bool histograms; /* buckets too */
	bool vmstat;	 /* only what the vmstat view has; scans then include tick 0 */
	enum {
		SCAN_ALL,
		SCAN_TICKS,
		SCAN_POINTS
	} scan; /* what store_scan() visits */
	/* A further test, or NULL. It is asked about each series once in a call. */
	bool (*accept)(const struct series *series, void *context);
	void *context;
};

/* Series are the store's, valid until it is freed. Equal series and metrics have equal pointers. */
struct total {
	const struct series *series;
	double value;	/* a counter's or bucket's sum, or a gauge's mean; NAN if never known */
	double seconds; /* for which the value is known; both are NAN in an untimed run */
	double unknown_seconds; /* for which the series existed without a value */
	double coverage;	/* mean over both; unknown counts as 0 */
	double pick_seconds;	/* of all the pick's samples; a cut takes whole ones */
	double absent_seconds;	/* by which the longest chosen series of its scope outlasts it */
};

/* A new GArray of `struct total`, pooled over the pick. Only cut slices read samples. */
int store_totals(struct store *store, const struct pick *pick, const struct series_filter *filter,
		 GArray **totals);

/* When one sample ended, since the run's start, and how long it was. */
struct moment {
	uint64_t at_ns;
	uint64_t length_ns;
};

/* One series over moments[first] to moments[first + count - 1]. Read it with column_value(). */
struct column {
	const struct series *series;
	unsigned int first;
	unsigned int count;
	const double *coverage; /* for each of its moments; NULL if that is 1 throughout */
	uint64_t level;
	const int64_t *excess; /* over the level; NULL if that is 0 throughout */
	const double *points;  /* instead of the two above, for a series of points */
};

/* Consecutive samples of one phase. A series may have several columns, which don't overlap. */
struct batch {
	const struct phase *phase;
	const struct moment *moments;
	unsigned int moment_count;
	const struct column *columns;
	unsigned int column_count;
};

/* The value at moments[index], which must lie in the column; NAN if unknown. */
double column_value(const struct column *column, unsigned int index);
/* The same as an exact integer. False if it is unknown, or a point. */
bool column_integer(const struct column *column, unsigned int index, uint64_t *value);
/* The share of that sample that was seen. Below 1, the value is an estimate. */
double column_coverage(const struct column *column, unsigned int index);

/* A negative return stops the scan. The batch is valid during the call. */
typedef int batch_visitor(const struct batch *batch, void *context);

/* Visits a pick in constant memory. In each slice come its ticks in order, then its points. */
int store_scan(struct store *store, const struct pick *pick, const struct series_filter *filter,
	       batch_visitor *visit, void *context);
