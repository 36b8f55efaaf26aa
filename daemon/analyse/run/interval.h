/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The 95% interval of what a sampled probe estimated. collect/probes/margins.h has the formula. */
#pragma once

#include "analyse/run/totals.h"

struct interval {
	double low;
	double high;	  /* may be infinite */
	bool of_all_time; /* it allows for samples without a value; else it is of the others alone
			   */
};

/* Whether a sampled probe gives this metric. */
bool interval_applies(const char *metric);
/*
 * For a metric's value in a scope; the value itself if nothing of it is estimated. A value that
 * the kernel's counters contradict lies outside.
 */
struct interval interval_of_metric(const struct scope_totals *scope, const char *metric,
				   double value);
/* A counter's total, scaled up for its unknown samples unless its interval allows for those. */
double interval_scaled(const struct scope_totals *scope, const struct total *total);
/* The ranks, from 0 to 1, between which a histogram's percentile lies; above 1 is no bound. */
struct interval interval_of_rank(const struct scope_totals *scope, const char *histogram,
				 double rank);

/*
 * Recordings from before the `estimate.*` series have only each sample's coverage. For such a pick
 * this reads its samples, to fill in `totals->sampling`.
 */
void interval_read_coverage(struct store *store, const struct pick *pick, struct totals *totals);
