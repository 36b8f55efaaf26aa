/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Statistics over repeated runs. Values are finite, tests are two-sided, and NAN is "can't say". */
#pragma once

#include "base/base.h"

/* The test that gives p for two sides' runs. */
enum stats_test {
	TEST_WELCH,
	TEST_MANN_WHITNEY,
	/* These two are in paired.h. The sides' runs are then in the order of their pairs. */
	TEST_PAIRED,
	TEST_SEQUENTIAL
};

static inline bool stats_test_is_paired(enum stats_test test)
{
	return test >= TEST_PAIRED;
}

/*
 * The test for all but scores. --until looks only at a score, and after the few rounds that settle
 * that, its test could tell nothing of many figures at once.
 */
static inline enum stats_test stats_test_of_details(enum stats_test test)
{
	return test == TEST_SEQUENTIAL ? TEST_PAIRED : test;
}

/* "Welch's t-test" */
const char *stats_test_name(enum stats_test test);

struct spread {
	size_t n;
	double mean; /* NAN for no values, as are min and max */
	double sd;   /* with n - 1; NAN for fewer than two values, and exactly 0 for equal ones */
	double min;
	double max;
};

struct spread stats_spread(const double *values, size_t n);
double stats_median(const double *values, size_t n);
/* A new sorted copy. */
double *stats_sorted(const double *values, size_t n);

/* Half the width of the mean's interval, as R's t.test(x) gives it. It takes two values. */
double stats_mean_margin(const struct spread *spread, double confidence);

struct difference {
	double diff; /* the mean of b less the mean of a */
	double low;  /* its interval */
	double high;
	double p;
};

/*
 * Welch's test, as R's t.test(b, a) gives it; `confidence` is such as 0.95. With fewer than two
 * values on a side there is only the diff. If neither side varies there is no interval, and p is
 * the exact rank test's: 1 for equal sides.
 */
struct difference stats_welch(const struct spread *a, const struct spread *b, double confidence);

/*
 * For a difference of estimates that may be out by `margin`, at 95%: p is no less, and the interval
 * no narrower, than that error alone makes them. Without a test or a margin, nothing changes.
 */
void stats_allow_for_margin(struct difference *difference, double margin, double confidence);

struct rank_test {
	double p;
	double b_above; /* the share of pairs in which b is the larger; ties count half */
};

/*
 * The Mann-Whitney test. Under 50 values on each side it is exact, over all permutations of the
 * ranks, tied or not. From there on it is the normal approximation of R's wilcox.test().
 */
struct rank_test stats_mann_whitney(const double *a, size_t a_n, const double *b, size_t b_n);

/* Whether two counts, over exposures such as seconds, have one rate: the exact binomial test. */
double stats_rate_test(double a_count, double a_exposure, double b_count, double b_exposure);

/* The limit on q for a verdict on a figure or a function. */
#define STATS_FALSE_DISCOVERY_RATE 0.05
#define STATS_CONFIDENCE 0.95 /* without --confidence */

/* Benjamini and Hochberg's q for each p. A NAN is no test, and stays NAN. q may be p itself. */
void stats_false_discovery(const double *p, double *q, size_t n);

/* The chance of finding a true difference, which the next two functions plan for. */
#define STATS_POWER 0.8

/* The smallest true difference that Welch's test would find in runs like these. */
double stats_detectable(const struct spread *a, const struct spread *b, double confidence);
/* How many runs a side, at least 2, would find a true difference of `diff`. */
double stats_runs_needed(const struct spread *a, const struct spread *b, double diff,
			 double confidence);

struct trend {
	double slope; /* for each step */
	double p;
};

/* The least-squares line through values at equal steps. It takes three. */
struct trend stats_trend(const double *values, size_t n);
/* Stouffer's test of whether independent trends lean one way. The slope is their mean. */
struct trend stats_common_trend(const struct trend *trends, size_t n);

/*
 * Rosner's test for outliers, which finds up to a quarter of the values: from 1 of 3, to 25.
 * `alpha` is the chance that it marks any in normal data. Sets outlier[i] for every value.
 */
void stats_outliers(const double *values, size_t n, double alpha, bool *outlier);
