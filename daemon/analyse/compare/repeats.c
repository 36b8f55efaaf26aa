// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * In a timed run, `elapsed` is the length that was asked for, and `transactions` a rate times that.
 */
#include "analyse/compare/steps.h"
#include "scores/scrape_counts.h"

/* By these shares may timed runs differ in length: as the benchmark counts it, and as a whole. */
#define COUNTED_SPREAD 0.1
#define ELAPSED_SPREAD 0.05
/* Where the count has shown that they were timed, the rest is the benchmark's start and end. */
#define ELAPSED_SPREAD_IF_COUNTED 0.25
/* A change is news if it misses the expected one by this share of that, and by so many points. */
#define NEWS_SHARE 0.1
#define NEWS_PCT_IF_PROVEN 1
#define NEWS_PCT 5

/* Whether a score, over a rate or with NULL by itself, is much the same in all runs of its row. */
static bool is_steady(const struct compare_row *row, const struct quantity *rate, double spread)
{
	double least = INFINITY, most = 0;

	for (unsigned int side = 0; side <= row->side; side += row->side) {
		const GPtrArray *cell = row->group->cells->pdata[side];

		for_each(const struct trial *, trial, cell) {
			const double value = trial_value(trial, row->quantity);
			const double seconds = value / (rate ? trial_value(trial, rate) : 1);

			if (isnan(value))
				continue;
			if (!(seconds > 0) || isinf(seconds))
				return false;
			least = fmin(least, seconds);
			most = fmax(most, seconds);
		}
	}
	return most <= least * (1 + spread);
}

/* Whether the row is of transactions that are the rate times one length. */
static bool counts_at_rate(const struct compare_row *row, const struct compare_row *rate)
{
	return streq(row->quantity->name, RESULT_TRANSACTIONS) &&
	       compare_rows_are_alongside(row, rate) &&
	       !g_strcmp0(row->quantity->phase, rate->quantity->phase) &&
	       is_steady(row, rate->quantity, COUNTED_SPREAD);
}

static bool is_timed(const struct comparison *comparison, const struct compare_row *elapsed,
		     const struct compare_row *rate)
{
	for_each(const struct compare_row *, row, comparison->scores)
		if (counts_at_rate(row, rate))
			return is_steady(elapsed, NULL, ELAPSED_SPREAD_IF_COUNTED);
	return is_steady(elapsed, NULL, ELAPSED_SPREAD);
}

static bool is_news(const struct compare_row *row, double expected_pct)
{
	const double least_pct = compare_row_changed(row) ? NEWS_PCT_IF_PROVEN : NEWS_PCT;

	if (isnan(row->pct))
		return false;
	return !(fabs(row->pct - expected_pct) < fmax(least_pct, NEWS_SHARE * fabs(expected_pct)));
}

static bool repeats_a_rate(const struct comparison *comparison, const struct compare_row *row)
{
	const bool is_length = streq(row->quantity->name, RESULT_ELAPSED);

	for_each(const struct compare_row *, rate, comparison->scores)
		if (compare_rows_are_alongside(row, rate) && score_is_rate(rate->quantity) &&
		    (is_length ? is_timed(comparison, row, rate) : counts_at_rate(row, rate)) &&
		    !is_news(row, is_length ? 0 : rate->pct))
			return true;
	return false;
}

static bool only_repeats(const struct comparison *comparison, const struct quantity *score)
{
	if (score->mixed ||
	    (!streq(score->name, RESULT_ELAPSED) && !streq(score->name, RESULT_TRANSACTIONS)))
		return false;
	for_each(const struct compare_row *, row, comparison->scores)
		if (row->quantity == score && !repeats_a_rate(comparison, row))
			return false;
	return true;
}

void compare_hide_repeats(struct comparison *comparison)
{
	g_autoptr(GPtrArray) hidden = g_ptr_array_new();
	GPtrArray *rows = comparison->scores;
	unsigned int kept = 0;

	if (!comparison_is_abridged(comparison))
		return;
	for_each(struct quantity *, score, comparison->quantities)
		if (score->is_score && only_repeats(comparison, score))
			g_ptr_array_add(hidden, score);
	for_each(struct compare_row *, row, rows)
		if (g_ptr_array_find(hidden, row->quantity, NULL))
			g_ptr_array_add(comparison->repeats, row);
		else
			rows->pdata[kept++] = row;
	g_ptr_array_set_size(rows, (int)kept);
}
