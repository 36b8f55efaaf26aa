// SPDX-License-Identifier: GPL-2.0-or-later
/* Scores that drift from run to run, as when a table bloats or a disk fills. */

#include "analyse/compare/steps.h"

enum {
	TREND_RUNS_LEAST = 4
};

/* Its slope is over all the runs, as a share of their mean; NAN if there is no telling. */
static struct trend trend_of(const struct compare_group *group, unsigned int side,
			     const struct quantity *score)
{
	const struct trend unknown = { NAN, NAN };
	const GPtrArray *cell = group->cells->pdata[side];
	g_autoptr(GArray) array = compare_values(group, side, score);
	const double *values = (void *)array->data;
	struct trend trend = stats_trend(values, array->len);

	/* Without times the order is that of a file, and people sort their tables. */
	for_each(const struct trial *, trial, cell)
		if (isnan(trial->pick->run->started))
			return unknown;
	trend.slope *= (array->len - 1.0) / fabs(stats_spread(values, array->len).mean);
	return array->len >= TREND_RUNS_LEAST && isfinite(trend.slope) ? trend : unknown;
}

/* Whether it was worth reporting. */
static bool report(struct comparison *comparison, const struct compare_group *group,
		   const char *whose, const struct quantity *score, struct trend trend,
		   double alpha)
{
	if (!(trend.p < alpha && fabs(trend.slope) > NOTABLE_SHARE))
		return false;
	comparison_add_caveat(
		comparison, CAVEAT_DOUBT, group, NULL,
		"a trend over run order: %s %s by %.1f%% from the first run of %s to the last%s",
		score_label(score), trend.slope > 0 ? "rises" : "falls", 100 * fabs(trend.slope),
		whose,
		stats_test_is_paired(comparison->options.test)
			? "; pairs cancel what both sides share of it"
			: "");
	return true;
}

/* Half the chance of a false alarm goes to single sides, and half to a drift that all share. */
static void find_trends(struct comparison *comparison, const struct quantity *score, double alpha)
{
	const unsigned int cells = comparison->groups->len * comparison->sides->len;
	g_autoptr(GArray) quiet = ARRAY_OF(struct trend);

	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 0; side < group->cells->len; side++) {
			const struct trend trend = trend_of(group, side, score);

			if (!isnan(trend.p) &&
			    !report(comparison, group, comparison_side_name(comparison, side),
				    score, trend, alpha / 2 / cells))
				g_array_append_val(quiet, trend);
		}
	if (quiet->len > 1)
		report(comparison, NULL, "the average side", score,
		       stats_common_trend((void *)quiet->data, quiet->len), alpha / 2);
}

void compare_find_trends(struct comparison *comparison)
{
	g_autoptr(GPtrArray) scores = comparison_main_scores(comparison);

	for_each(const struct quantity *, score, scores)
		find_trends(comparison, score, FALSE_ALARM_CHANCE / scores->len);
}
