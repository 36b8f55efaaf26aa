// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/paired.h"

#include <math.h>

/* Differences that lie this close, as a part of the values, differ only by rounding. */
#define ROUNDING 1e-12
/*
 * The sequential test weighs no change against changes drawn from a normal distribution of this
 * variance, in units of the differences' own. Any value is valid. This one lets four pairs show a
 * gross change, and costs little against the best choice at fifty.
 */
#define CHANGE_VARIANCE 4.0

static bool are_positive(const double *values, size_t n)
{
	return stats_spread(values, n).min > 0;
}

static struct spread differences_of(struct paired_values values, bool of_ratios)
{
	g_autofree double *differences = NEW(double, values.n + 1);
	double size = 0;

	for (size_t i = 0; i < values.n; i++) {
		const double a = values.a[i], b = values.b[i];

		differences[i] = of_ratios ? log(b) - log(a) : b - a;
		size = fmax(size, of_ratios ? 1 : fmax(fabs(a), fabs(b)));
	}

	struct spread spread = stats_spread(differences, values.n);

	if (spread.sd < ROUNDING * size)
		spread.sd = 0;
	return spread;
}

/* Beside a spread of differences, this makes Welch's test that of one sample. */
static struct spread no_change(size_t n)
{
	return (struct spread){ n };
}

/*
 * The Bayes factor of the t statistic is a martingale if there is no change, whatever the noise's
 * size. So by Ville's inequality it ever reaches 1 / alpha with a chance of at most alpha.
 */
static struct difference test_sequentially(const struct spread *differences, double confidence)
{
	const double n = (double)differences->n, mean = differences->mean;
	const double squares = (n - 1) * pow(differences->sd, 2) / n;
	const double width = 1 + n * CHANGE_VARIANCE, signal = mean * mean / squares;
	const double log_factor = n / 2 * (log1p(signal) - log1p(signal / width)) - log(width) / 2;
	const double needed = pow(sqrt(width) / (1 - confidence), 2 / n);
	const double margin =
		needed < width ? sqrt(squares * (needed - 1) / (1 - needed / width)) : NAN;

	return (struct difference){ mean, mean - margin, mean + margin, fmin(1, exp(-log_factor)) };
}

/* That n signs are all alike. The sequential p is from a uniform mixture over the signs' odds. */
static double same_signs_p(size_t n, enum stats_test test)
{
	return fmin(1, (test == TEST_SEQUENTIAL ? (double)n + 1 : 2) * exp2(-(double)n));
}

static struct difference test_differences(const struct spread *differences, enum stats_test test,
					  double confidence)
{
	const struct spread none = no_change(differences->n);
	const double mean = differences->mean;

	if (differences->n < 2)
		return (struct difference){ mean, NAN, NAN, NAN };
	if (differences->sd == 0)
		return (struct difference){ mean, NAN, NAN,
					    mean == 0 ? 1 : same_signs_p(differences->n, test) };
	return test == TEST_SEQUENTIAL ? test_sequentially(differences, confidence)
				       : stats_welch(&none, differences, confidence);
}

static double share_of(const struct paired_test *test, double a_mean, double difference)
{
	const double share = test->of_ratios ? expm1(difference) : difference / fabs(a_mean);

	return isfinite(share) ? share : NAN;
}

struct paired_test paired_test(struct paired_values values, enum stats_test test, bool by_ratio,
			       double confidence)
{
	const double a_mean = stats_spread(values.a, values.n).mean;
	struct paired_test made = { by_ratio && are_positive(values.a, values.n) &&
				    are_positive(values.b, values.n) };

	made.differences = differences_of(values, made.of_ratios);
	made.change = test_differences(&made.differences, test, confidence);
	made.share = (struct difference){ share_of(&made, a_mean, made.change.diff),
					  share_of(&made, a_mean, made.change.low),
					  share_of(&made, a_mean, made.change.high), NAN };
	return made;
}

double paired_detectable_share(const struct paired_test *test, double a_mean, double confidence)
{
	const struct spread none = no_change(test->differences.n);

	return share_of(test, a_mean, stats_detectable(&none, &test->differences, confidence));
}

double paired_runs_needed(const struct paired_test *test, double a_mean, double share,
			  double confidence)
{
	const struct spread none = no_change(test->differences.n);

	return stats_runs_needed(&none, &test->differences,
				 test->of_ratios ? log1p(share) : share * a_mean, confidence);
}

enum paired_answer paired_answer(const struct paired_test *test, double share, double confidence)
{
	const struct spread *differences = &test->differences;

	if (test->change.p < 1 - confidence)
		return PAIRS_DIFFER;
	/* Runs that tie every time have no interval. */
	if (differences->sd == 0 && differences->mean == 0)
		return same_signs_p(differences->n, TEST_SEQUENTIAL) < 1 - confidence ? PAIRS_AGREE
										      : PAIRS_OPEN;
	return test->share.low > -share && test->share.high < share ? PAIRS_AGREE : PAIRS_OPEN;
}
