/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value over time, gathered into bins that keep their extremes, so that no spike is lost. */
#pragma once

#include "analyse/run/measure.h"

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
	double amount;	/* of its first sample, in the series' `unit` */
	bool estimated; /* some of its samples are scaled up from part of the events */
	bool is_evened; /* see `evens_slivers` */
};

struct latencies {
	double counts[LATENCY_ROWS];
};

struct binned_term {
	const struct series *series; /* NULL for a cgroup that never had such an event */
	double factor;
	/*
	 * The system's series, if the probe watched the cgroup whenever that has a value; or NULL.
	 */
	const struct series *witness;
};

/* A sum of series. Counters count per second; times are in ns, and sizes in bytes. */
struct binned {
	GArray *terms;	 /* struct binned_term */
	bool sparse;	 /* a term that is absent beside others counts as 0 */
	bool is_signed;	 /* it may be below zero */
	double coverage; /* the lowest of any sampled term, or 1 */
	bool vague;	 /* its estimates are too uncertain to show, so only exact samples count */
	double ceiling;	 /* what no sample can truly pass; 0 for none */
	double bin_s;	 /* set before reading; 0 gives each sample a bin */
	const char *histogram; /* set before reading, to have `latencies` filled from that family */
	const char *scope;     /* whose histogram that is */
	bool evens_slivers;    /* a sample too short for a rate of its own gets that of it and its
				  neighbour */
	unsigned int number;   /* for its owner to set */

	/* The rest is set by reading. */
	GArray *bins;	   /* struct bin */
	GArray *latencies; /* struct latencies, one for each bin */
	unsigned int samples;
	bool reduced;	    /* some bin holds several samples */
	const char *unit;   /* that the views give its finest term in; may be NULL */
	double unit_factor; /* from that to its values */
	bool is_rate;
	const struct pick *pick;
	const double *shift_s;
	const struct phase *last_phase;
};

struct binned *binned_new(void);
/* A new series of the same sum, not yet read, that gives each sample a bin. */
struct binned *binned_by_sample(const struct binned *like);
/* An array that owns series. */
GPtrArray *binned_array_new(void);
void binned_add_term(struct binned *binned, const struct total *total, double factor);

/* A new series of a figure's sum in its chart's unit, not yet read; NULL if it was not measured. */
struct binned *binned_of_figure(const struct figure *figure, const struct scope_totals *scope);

/* The system's counters and gauges in a pick. */
int binned_totals(struct store *store, const struct pick *pick, struct totals **totals);
/* A new array with the system's series of each figure, read; empty if it was not measured. */
int binned_read_figures(struct store *store, const struct pick *pick, const GPtrArray *figures,
			double bin_s, GPtrArray **all);

/*
 * Fills the series in one pass. Times count from the run's start, plus shift_s[phase->seq - 1]
 * unless that is NULL. No bin spans two phases, unless the pick has hundreds.
 */
int binned_read(struct store *store, const struct pick *pick, const double *shift_s,
		const GPtrArray *all);

/* All bins as one. */
struct bin binned_overall(const struct binned *binned);
/* The mean of the bin that holds a time; NAN if there is none. */
double binned_mean_at(const struct binned *binned, double seconds);
/* Of one or more series, the first with the most bins. */
const struct binned *binned_longest(const GPtrArray *all);
