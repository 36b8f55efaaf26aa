/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value over time, gathered into bins that keep their extremes, so that no spike is lost. */
#pragma once

#include "store/samples.h"

enum {
	LATENCY_ROWS = 64 /* row n counts from 2^n up to 2^(n+1) ns */
};

/* Consecutive samples. The three values are NAN if none of them was known. */
struct bin {
	double start_s;
	double end_s;
	double mean; /* weighted by time */
	double min;
	double max;
	double known_s;
};

struct latencies {
	double counts[LATENCY_ROWS];
};

struct term {
	const struct series *series;
	double factor;
};

/* A sum of series. Counters count per second; times are in ns, and sizes in bytes. */
struct trace {
	GArray *terms;	       /* struct term */
	bool sparse;	       /* a term that is absent beside others counts as 0 */
	double coverage;       /* the lowest of any sampled term, or 1 */
	double bin_s;	       /* set before reading; 0 gives each sample a bin */
	const char *histogram; /* set before reading, to have `latencies` filled from that family */
	GArray *bins;	       /* struct bin */
	GArray *latencies;     /* struct latencies, one for each bin */
	bool reduced;	       /* some bin holds several samples */
	const struct phase *last_phase;
};

struct trace *trace_new(void);
void trace_free(struct trace *trace);
/* An array that owns traces. */
GPtrArray *traces_new(void);
void trace_add_term(struct trace *trace, const struct total *total, double factor);

/* A new trace of a sum as analyse/figures.h writes them, or NULL if it was not measured. */
struct trace *trace_of_sum(const GArray *totals, const char *sum, double factor);
/* The system's counters and gauges in a pick, as a new array of `struct total`. */
int trace_totals(struct store *store, const struct pick *pick, GArray **totals);

/*
 * Fills the traces in one pass. Times count from the run's start, plus shift_s[phase->seq - 1]
 * unless that is NULL. No bin spans two phases, unless the pick has hundreds.
 */
int traces_read(struct store *store, const struct pick *pick, const double *shift_s,
		const GPtrArray *traces);

/* All bins as one. */
struct bin trace_overall(const struct trace *trace);
/* The mean of the bin that holds a time; NAN if there is none. */
double trace_mean_at(const struct trace *trace, double seconds);
/* Of one or more traces, the first with the most bins. */
const struct trace *traces_longest(const GPtrArray *traces);
