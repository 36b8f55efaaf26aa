/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of runs that come in pairs, one of each side. What stats.h says of its tests holds here. */
#pragma once

#include "analyse/stats.h"

struct paired_values {
	const double *a;
	const double *b;
	size_t n;
};

struct paired_test {
	bool of_ratios;		   /* the next two are then of the logarithm of b over a */
	struct spread differences; /* b less a, pair by pair */
	struct difference change;
	struct difference share; /* the change as a part of a; with no p */
};

/*
 * TEST_PAIRED is R's t.test(b, a, paired = TRUE). TEST_SEQUENTIAL gives a p and an interval that
 * hold however often they are looked at as pairs are added; it needs a few pairs for an interval.
 * With `by_ratio`, both take logarithms if every value is above zero. If all differences are alike
 * there is no interval, and p is that of their signs.
 */
struct paired_test paired_test(struct paired_values values, enum stats_test test, bool by_ratio,
			       double confidence);

/* As stats_detectable(), but a part of a. */
double paired_detectable_share(const struct paired_test *test, double a_mean, double confidence);
/* As stats_runs_needed(), in pairs, for a change by that part of a. */
double paired_runs_needed(const struct paired_test *test, double a_mean, double share,
			  double confidence);

/*
 * Whether more pairs are of no use: the change is told from noise, or is shown to be within that
 * part of a either way.
 */
enum paired_answer {
	PAIRS_OPEN,
	PAIRS_DIFFER,
	PAIRS_AGREE
} paired_answer(const struct paired_test *test, double share, double confidence);
