// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/reading.h"

#include <math.h>

#include "analyse/compare/steps.h"

/* The least p that ranks can give: all of one side above all of the other. */
static double least_rank_p(double a_runs, double b_runs)
{
	return 2 * exp(lgamma(a_runs + 1) + lgamma(b_runs + 1) - lgamma(a_runs + b_runs + 1));
}

struct test_limits compare_test_limits(const struct comparison *comparison)
{
	const double alpha = 1 - comparison->options.confidence;
	struct test_limits limits = {};

	for_each(const struct compare_row *, row, comparison->scores) {
		const bool by_ranks = comparison->options.test == TEST_MANN_WHITNEY ||
				      (isnan(row->change.low) && row->change.diff != 0);

		limits.phase_lengths |= row->quantity->is_phase_length;
		limits.fragile += compare_row_changed(row) && row->q >= alpha;
		if (row->verdict == VERDICT_UNKNOWN)
			continue;
		if (stats_test_is_paired(comparison->options.test)) {
			limits.same_in_pairs |= row->pairs.differences.sd == 0;
			limits.few_pairs |= row->pairs.differences.sd > 0 && isnan(row->change.low);
			limits.by_ratio |= row->pairs.of_ratios;
			limits.by_difference |= !row->pairs.of_ratios;
			continue;
		}
		limits.constant |= isnan(row->change.low);
		limits.few_ranks |= row->verdict == VERDICT_UNCLEAR && by_ranks &&
				    least_rank_p(row->baseline.n, row->variant.n) >= alpha;
	}
	return limits;
}

const struct compare_row *compare_score_row(const struct comparison *comparison,
					    const struct quantity *score,
					    const struct compare_group *group, unsigned int side)
{
	for_each(const struct compare_row *, row, comparison->scores)
		if (row->quantity == score && row->group == group && row->side == side)
			return row;
	return NULL;
}

static int rates_first(const void *a, const void *b)
{
	return score_is_rate(*(const struct quantity *const *)b) -
	       score_is_rate(*(const struct quantity *const *)a);
}

GPtrArray *compare_leading_scores(const struct comparison *comparison)
{
	g_autoptr(GPtrArray) main = comparison_main_scores(comparison);
	g_autoptr(GPtrArray) all = g_ptr_array_new(), leading = g_ptr_array_new();

	for_each(const struct compare_row *, row, comparison->scores) {
		struct quantity *score = (struct quantity *)row->quantity;
		const bool is_main =
			g_ptr_array_find(main, score, NULL) || streq(score->name, RESULT_ELAPSED);

		if (!score->mixed && !g_ptr_array_find(all, score, NULL))
			g_ptr_array_add(all, score);
		if (is_main && !score->mixed && !compare_row_is_still(row) &&
		    !g_ptr_array_find(leading, score, NULL))
			g_ptr_array_add(leading, score);
	}
	g_ptr_array_sort(leading, rates_first);
	return g_ptr_array_ref(leading->len && comparison_is_abridged(comparison) ? leading : all);
}

static bool is_no_frame(const struct frame *frame G_GNUC_UNUSED)
{
	return false;
}

static int has_recording(struct store *store, const struct pick *pick)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(pick->run);
	scoped(profile_free) struct profile *profile = NULL;
	g_autoptr(GArray) totals = NULL;

	TRY(store_totals(store, pick, NULL, &totals));
	return totals->len ? 1 : store_profile_load_some(store, whole, is_no_frame, &profile);
}

int compare_group_has_recordings(struct store *store, const struct compare_group *group)
{
	int found = 0;

	for_each(const GPtrArray *, cell, group->cells)
		for_each(const struct trial *, trial, cell)
			found = found ?: has_recording(store, trial->pick);
	return found;
}

const struct run *compare_first_run(const struct comparison *comparison)
{
	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const GPtrArray *, cell, group->cells)
			if (cell->len)
				return ((const struct trial *)cell->pdata[0])->pick->run;
	return NULL;
}

const struct pick *compare_typical_pick(const struct comparison *comparison,
					const struct compare_group *group, unsigned int side)
{
	const GPtrArray *cell = group->cells->pdata[side];
	const struct pick *typical = cell->len ? ((struct trial *)cell->pdata[0])->pick : NULL;

	if (!typical || !comparison->scores->len)
		return typical;

	const struct quantity *score = comparison->quantities->pdata[0];
	g_autoptr(GArray) values = compare_values(group, side, score);
	const double median = stats_median((void *)values->data, values->len);
	double nearest = INFINITY;

	for_each(const struct trial *, trial, cell)
		if (fabs(trial_value(trial, score) - median) < nearest) {
			nearest = fabs(trial_value(trial, score) - median);
			typical = trial->pick;
		}
	return typical;
}
