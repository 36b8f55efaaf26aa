/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Latency histograms: merging their buckets, and percentiles. */
#pragma once

#include "store/samples.h"

struct bucket {
	uint64_t low_ns;
	uint64_t high_ns;
	double count;
};

/* A histogram is a GArray of `struct bucket` in order, none of them empty. */
GArray *histogram_new(void);
/* Adds a bucket's total, so that adding those of several phases or runs merges them. */
void histogram_add(GArray *histogram, const struct total *bucket);

double histogram_count(const GArray *histogram);

/*
 * The latency below which `share` (0 to 1) of the events lie, taking them as spread evenly within
 * each bucket; it is wrong by at most a bucket's width. NAN without events.
 */
double histogram_percentile_ns(const GArray *histogram, double share);
