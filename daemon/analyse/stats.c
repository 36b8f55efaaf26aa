// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/stats.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <math.h>

#include "base/units.h"

enum {
	EXACT_RANKS_BELOW = 50,
	BISECTIONS = 50,
	OUTLIERS_MAX = 25,
};

#define RUNS_NEEDED_MAX 1e9

struct spread stats_spread(const double *values, size_t n)
{
	struct spread spread = { .n = n, .mean = NAN, .sd = NAN, .min = NAN, .max = NAN };
	long double sum = 0;
	long double squares = 0;

	if (!n)
		return spread;
	for (size_t i = 0; i < n; i++) {
		sum += values[i];
		spread.min = fmin(spread.min, values[i]);
		spread.max = fmax(spread.max, values[i]);
	}
	/* Rounding must not give equal values a spread. */
	spread.mean = spread.min == spread.max ? spread.min : (double)(sum / n);
	for (size_t i = 0; i < n; i++) {
		const long double deviation = (long double)values[i] - spread.mean;

		squares += deviation * deviation;
	}
	if (n > 1)
		spread.sd = (double)sqrtl(squares / (n - 1));
	return spread;
}

static int by_value(const void *a, const void *b)
{
	return order_of(*(const double *)a, *(const double *)b);
}

double *stats_sorted(const double *values, size_t n)
{
	double *sorted = NEW(double, n + 1);

	for (size_t i = 0; i < n; i++)
		sorted[i] = values[i];
	qsort(sorted, n, sizeof(*sorted), by_value);
	return sorted;
}

double stats_median(const double *values, size_t n)
{
	g_autofree double *sorted = stats_sorted(values, n);

	return n ? sorted[(n - 1) / 2] / 2 + sorted[n / 2] / 2 : NAN;
}

/* The standard error of a difference of means, and Satterthwaite's degrees of freedom. */
struct error {
	double size;
	double df;
};

static struct error welch_error(double a_sd, double a_n, double b_sd, double b_n)
{
	const double a_error = a_sd / sqrt(a_n);
	const double size = hypot(a_error, b_sd / sqrt(b_n));
	const double a_share = pow(a_error / size, 2);

	return (struct error){
		.size = size,
		.df = 1 / (pow(a_share, 2) / (a_n - 1) + pow(1 - a_share, 2) / (b_n - 1)),
	};
}

static double t_critical(double confidence, double df)
{
	return qt((1 - confidence) / 2, df, false, false);
}

double stats_mean_margin(const struct spread *spread, double confidence)
{
	const double n = (double)spread->n;

	return n > 1 ? t_critical(confidence, n - 1) * spread->sd / sqrt(n) : NAN;
}

static double t_test_p(double t, double df)
{
	return 2 * pt(fabs(t), df, false, false);
}

/* The p-value of an exact permutation test, for two sides that each repeat one value. */
static double constant_sides_p(const struct spread *a, const struct spread *b)
{
	if (a->mean == b->mean)
		return 1;
	return (a->n == b->n ? 2 : 1) / choose(a->n + b->n, a->n);
}

struct difference stats_welch(const struct spread *a, const struct spread *b, double confidence)
{
	struct difference result = { .diff = b->mean - a->mean, .low = NAN, .high = NAN, .p = NAN };

	if (a->n < 2 || b->n < 2)
		return result;
	if (a->sd == 0 && b->sd == 0) {
		result.p = constant_sides_p(a, b);
		return result;
	}

	const struct error error = welch_error(a->sd, a->n, b->sd, b->n);
	const double margin = t_critical(confidence, error.df) * error.size;

	result.low = result.diff - margin;
	result.high = result.diff + margin;
	result.p = t_test_p(result.diff / error.size, error.df);
	return result;
}

void stats_allow_for_margin(struct difference *difference, double margin, double confidence)
{
	if (isnan(difference->p) || !(margin > 0))
		return;

	const double error = margin / t_critical(0.95, INFINITY);
	const double reach = t_critical(confidence, INFINITY) * error;

	difference->p = fmax(difference->p, t_test_p(difference->diff / error, INFINITY));
	difference->low = fmin(difference->low, difference->diff - reach);
	difference->high = fmax(difference->high, difference->diff + reach);
}

struct ranked {
	double value; /* first, for by_value() */
	bool of_b;
	size_t twice_rank; /* doubled, so that the mean rank of a tie is whole */
};

/* Sorts and ranks. Returns the sum of t^3 - t over the ties. */
static double assign_ranks(struct ranked *all, size_t n)
{
	double ties = 0;

	qsort(all, n, sizeof(*all), by_value);
	for (size_t first = 0, end = 0; first < n; first = end) {
		while (end < n && all[end].value == all[first].value)
			end++;
		for (size_t i = first; i < end; i++)
			all[i].twice_rank = first + end + 1;
		ties += pow(end - first, 3) - (end - first);
	}
	return ties;
}

/* Counts the ways to choose b_n ranks by their sum, and gives the share at least `distance` out. */
static double exact_ranks_p(const struct ranked *all, size_t n, size_t b_n, double distance)
{
	const size_t sums = 2 * n * b_n + 1;
	g_autofree double *ways = NEW(double, (b_n + 1) * sums);
	double extreme = 0;

	ways[0] = 1;
	for (size_t i = 0; i < n; i++) {
		const size_t rank = all[i].twice_rank;

		for (size_t k = MIN(i + 1, b_n); k > 0 && k + n > b_n + i; k--)
			for (size_t sum = k * (k - 1); sum <= (k - 1) * rank; sum++)
				ways[k * sums + sum + rank] += ways[(k - 1) * sums + sum];
	}
	for (size_t sum = 0; sum < sums; sum++)
		if (fabs((double)sum - (double)(b_n * (n + 1))) >= distance)
			extreme += ways[b_n * sums + sum];
	return fmin(1, extreme / choose(n, b_n));
}

struct rank_test stats_mann_whitney(const double *a, size_t a_n, const double *b, size_t b_n)
{
	if (!a_n || !b_n)
		return (struct rank_test){ NAN, NAN };

	const size_t n = a_n + b_n;
	const double pairs = (double)a_n * b_n;
	g_autofree struct ranked *all = NEW(struct ranked, n);
	double twice_excess = -(double)b_n * (n + 1);

	for (size_t i = 0; i < n; i++)
		all[i] = (struct ranked){ .value = i < a_n ? a[i] : b[i - a_n], .of_b = i >= a_n };

	const double ties = assign_ranks(all, n);

	for (size_t i = 0; i < n; i++)
		twice_excess += all[i].of_b ? all[i].twice_rank : 0;

	struct rank_test result = { .p = 1, .b_above = 0.5 + twice_excess / 2 / pairs };

	if (twice_excess == 0)
		return result;
	if (a_n < EXACT_RANKS_BELOW && b_n < EXACT_RANKS_BELOW) {
		result.p = exact_ranks_p(all, n, b_n, fabs(twice_excess));
		return result;
	}

	const double sd = sqrt(pairs / 12 * (n + 1 - ties / n / (n - 1)));

	result.p = 2 * pnorm(fabs(twice_excess) / 2 - 0.5, 0, sd, false, false);
	return result;
}

double stats_rate_test(double a_count, double a_exposure, double b_count, double b_exposure)
{
	if (!(a_exposure > 0 && b_exposure > 0 && a_count >= 0 && b_count >= 0))
		return NAN;

	const double b = round(b_count);
	const double all = round(a_count) + b;
	const double share = b_exposure / (a_exposure + b_exposure);

	return fmin(1, 2 * fmin(pbinom(b, all, share, true, false),
				pbinom(b - 1, all, share, false, false)));
}

struct indexed {
	double value; /* first, for by_value() */
	size_t index;
};

void stats_false_discovery(const double *p, double *q, size_t n)
{
	g_autofree struct indexed *tests = NEW(struct indexed, n + 1);
	size_t count = 0;
	double least = 1;

	for (size_t i = 0; i < n; i++) {
		if (!isnan(p[i]))
			tests[count++] = (struct indexed){ p[i], i };
		q[i] = NAN;
	}
	qsort(tests, count, sizeof(*tests), by_value);
	for (size_t rank = count; rank > 0; rank--) {
		least = fmin(least, tests[rank - 1].value * count / rank);
		q[tests[rank - 1].index] = least;
	}
}

/* The chance that a true difference of so many standard errors comes out significant. */
static double power(double errors, double df, double confidence)
{
	return pnt(t_critical(confidence, df), df, errors, false, false);
}

static bool can_plan(const struct spread *a, const struct spread *b)
{
	return a->n > 1 && b->n > 1 && a->sd + b->sd > 0 && isfinite(a->sd + b->sd);
}

double stats_detectable(const struct spread *a, const struct spread *b, double confidence)
{
	if (!can_plan(a, b))
		return NAN;

	const struct error error = welch_error(a->sd, a->n, b->sd, b->n);
	double low = 0;
	double high = 2 * t_critical(confidence, error.df) + 2;

	for (int i = 0; i < BISECTIONS; i++) {
		const double middle = (low + high) / 2;

		*(power(middle, error.df, confidence) < STATS_POWER ? &low : &high) = middle;
	}
	return high * error.size;
}

double stats_runs_needed(const struct spread *a, const struct spread *b, double diff,
			 double confidence)
{
	if (!can_plan(a, b) || !(fabs(diff) > 0))
		return NAN;

	/* The normal approximation is never too many, and only a few short. */
	const double z = qnorm((1 - confidence) / 2, 0, 1, false, false) +
			 qnorm(STATS_POWER, 0, 1, true, false);
	const double least = pow(z * hypot(a->sd, b->sd) / diff, 2);

	if (!(least < RUNS_NEEDED_MAX))
		return NAN;
	for (size_t n = MAX(2, (size_t)least);; n++) {
		const struct error error = welch_error(a->sd, n, b->sd, n);

		if (!(power(fabs(diff) / error.size, error.df, confidence) < STATS_POWER))
			return n;
	}
}

struct trend stats_trend(const double *values, size_t n)
{
	if (n < 3)
		return (struct trend){ NAN, NAN };

	const struct spread spread = stats_spread(values, n);
	const double step_squares = (pow(n, 3) - n) / 12;
	double products = 0;

	if (spread.sd == 0)
		return (struct trend){ .slope = 0, .p = 1 };
	for (size_t i = 0; i < n; i++)
		products += (i - (n - 1) / 2.0) * (values[i] - spread.mean);

	const double r = products / (sqrt(step_squares * (n - 1)) * spread.sd);
	const double t = r * sqrt((n - 2) / fmax(1 - r * r, DBL_EPSILON));

	return (struct trend){ .slope = products / step_squares, .p = t_test_p(t, n - 2) };
}

struct trend stats_common_trend(const struct trend *trends, size_t n)
{
	double slopes = 0;
	double z = 0;

	for (size_t i = 0; i < n; i++) {
		slopes += trends[i].slope;
		z += copysign(qnorm(fmax(trends[i].p, DBL_MIN) / 2, 0, 1, false, false),
			      trends[i].slope);
	}
	return (struct trend){ slopes / n, 2 * pnorm(fabs(z), 0, sqrt(n), false, false) };
}

void stats_outliers(const double *values, size_t n, double alpha, bool *outlier)
{
	g_autofree double *sorted = stats_sorted(values, n);
	const size_t most = n < 3 ? 0 : CLAMP(n / 4, 1, OUTLIERS_MAX);
	const double *rest = sorted;
	struct spread usual = stats_spread(sorted, n);
	struct spread left = usual;

	/* Going on past a value that passes keeps two outliers from hiding each other. */
	for (size_t count = n - 1; count + most >= n && left.sd > 0; count--) {
		const bool lowest = left.mean - left.min > left.max - left.mean;
		const double suspect = lowest ? *rest++ : rest[count];

		left = stats_spread(rest, count);

		const double t = (suspect - left.mean) / (left.sd * sqrt(1 + 1.0 / count));

		/*
		 * The textbook tests each suspect at the full level, which raises too many false
		 * alarms in small samples. Here the `most` suspects share it.
		 */
		if (t_test_p(t, count - 1) * (count + 1) * most < alpha)
			usual = left;
	}
	for (size_t i = 0; i < n; i++)
		outlier[i] = values[i] < usual.min || values[i] > usual.max;
}

const char *stats_test_name(enum stats_test test)
{
	static const char *const names[] = { "Welch's t-test", "the Mann-Whitney test",
					     "the paired t-test", "the sequential paired t-test" };

	return names[test];
}
