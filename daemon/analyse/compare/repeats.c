// SPDX-License-Identifier: GPL-2.0-or-later
/* In a timed run, `elapsed` is the length that was asked for, and `transactions` a rate times that.
 */
#include "analyse/compare/steps.h"
#include "scores/scrape_counts.h"

/* A benchmark's start and end make its runs differ in length by up to this share. */
#define TIMED_SPREAD 0.05
/* A change that is proven, and is this far from the one expected, is news. In points of percent. */
#define NEWS_PCT 1

/* Whether a score, over a rate or with NULL by itself, is much the same in all runs of its row. */
static bool is_steady(const struct compare_row *row, const struct quantity *rate)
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
	return most <= least * (1 + TIMED_SPREAD);
}

static bool follows(const struct compare_row *row, const struct compare_row *rate)
{
	if (streq(row->quantity->name, RESULT_ELAPSED))
		return is_steady(row, NULL) &&
		       (!compare_row_changed(row) || fabs(row->pct) < NEWS_PCT);
	return !g_strcmp0(row->quantity->phase, rate->quantity->phase) &&
	       is_steady(row, rate->quantity) &&
	       (!compare_row_changed(row) || fabs(row->pct - rate->pct) < NEWS_PCT);
}

static bool repeats_a_rate(const struct comparison *comparison, const struct compare_row *row)
{
	for_each(const struct compare_row *, rate, comparison->scores)
		if (rate->group == row->group && rate->side == row->side &&
		    score_is_rate(rate->quantity) && follows(row, rate))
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
