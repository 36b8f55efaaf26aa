/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The series that say how wrong an estimate may be. Each adds up over samples, so that an interval
 * can be had for any stretch of time: analyse/run/interval.c works it out. One is named for its
 * subject, which is a metric or a coverage group, as in estimate.variance.fault.anon.count.
 *
 * Let U be a count's unseen part and S its variance, and let N and Q be its group's unseen events
 * and squares. All windows may have missed the share m = 3Q/N^2. The 95% interval then reaches
 *
 *	sqrt(1.96^2 S + (m U)^2) + below	under the value, and
 *	sqrt(1.96^2 S + (m (N - U))^2) + above	over it, for a kind of fault.
 *
 * `above` and `below` also hold the biases (mix.c), which a longer phase doesn't narrow.
 */
#pragma once

#include "collect/source.h"

#define MARGIN_PREFIX "estimate."

enum margin {
	/* The part of the value that comes from windows at random times; absent if none can. */
	MARGIN_UNSEEN,
	MARGIN_VARIANCE, /* of that part; for a time, in square microseconds */
	MARGIN_ABOVE, /* what the value may lack besides: no window told, or hooks were skipped */
	MARGIN_BELOW, /* what it may have too much */
	/* Of a group: the sum, over windows, of the square of the events that each stands for. */
	MARGIN_SQUARES,
	MARGINS
};

/* What a time's variance, in square nanoseconds, is divided by to be stored. */
#define MARGIN_NS2_PER_US2 1e6

/* Interned. */
const char *margin_name(enum margin margin, const char *subject);

/* The tracks of one subject in one scope. Starts zeroed. */
struct margin_tracks {
	struct track *tracks[MARGINS];
};

/*
 * Puts a sample's values, of which NAN is left out. A series starts at its first value above zero,
 * or for MARGIN_UNSEEN at its first value, and gives zeros from then on. `values` may be NULL.
 */
void margins_put(struct margin_tracks *tracks, struct sampler *sampler, const char *subject,
		 const char *scope, const double values[MARGINS]);
void margins_drop(struct margin_tracks *tracks);

/*
 * The variance of a sum over windows at even distances, from how each term differs from the one
 * before. It is right for terms that vary at random, and too large for a trend or a step.
 */
double margin_variance(const double *terms, unsigned int count);
