// SPDX-License-Identifier: GPL-2.0-or-later
/* Flags the runs that stand out from their side, and reports every flag. */

#include "analyse/compare/steps.h"
#include "analyse/run/findings.h"
#include "base/units.h"

/* A score this far out is flagged on weaker evidence, which a few runs can give. */
#define GROSS_SHARE 0.25
#define GROSS_ALPHA 0.05
/*
 * A run's length is unusual if its distance from the median exceeds all of these: GROSS_SHARE of
 * the median, this many median absolute deviations, and this many seconds.
 */
#define LENGTH_DEPARTURES 8
#define LENGTH_SLACK_SECONDS 1.0

static double picked_seconds(const struct trial *trial)
{
	return pick_seconds(trial->pick);
}

/* The median length, and how far from it a length may be. Imported scores have no length. */
static double usual_length(const GPtrArray *trials, double *slack)
{
	g_autofree double *lengths = NEW(double, trials->len + 1);
	size_t count = 0;

	for_each(const struct trial *, trial, trials)
		if (picked_seconds(trial) > 0)
			lengths[count++] = picked_seconds(trial);

	const double median = count > 2 ? stats_median(lengths, count) : NAN;

	for (size_t i = 0; i < count; i++)
		lengths[i] = fabs(lengths[i] - median);
	*slack = fmax(fmax(GROSS_SHARE * median, LENGTH_SLACK_SECONDS),
		      isnan(median) ? 0 : LENGTH_DEPARTURES * stats_median(lengths, count));
	return median;
}

static void flag_lengths(const GPtrArray *cell, const GPtrArray *peers)
{
	/* Of two runs that disagree, only the other sides can tell which is the odd one. */
	const bool pair_disagrees =
		cell->len == 2 &&
		fabs(log(picked_seconds(cell->pdata[0]) / picked_seconds(cell->pdata[1]))) >
			GROSS_SHARE;
	double slack;
	const double usual = usual_length(pair_disagrees ? peers : cell, &slack);

	for_each(struct trial *, trial, cell) {
		const double seconds = picked_seconds(trial);

		if (seconds > 0 && fabs(seconds - usual) > slack)
			trial_flag(trial, "unusual length (%s, against a median of %s)",
				   format_ns(seconds * NS_PER_S).text,
				   format_ns(usual * NS_PER_S).text);
	}
}

static bool any_has(const GPtrArray *trials, const struct quantity *score)
{
	for_each(const struct trial *, trial, trials)
		if (!isnan(trial_value(trial, score)))
			return true;
	return false;
}

/* A score that a whole side lacks is no run's fault, unless that side has no score at all. */
static void flag_missing(const GPtrArray *cell, const GPtrArray *peers, const GPtrArray *scores)
{
	g_autoptr(GPtrArray) of_cell = g_ptr_array_new();
	g_autoptr(GPtrArray) of_group = g_ptr_array_new();

	for_each(struct quantity *, score, scores) {
		if (any_has(cell, score))
			g_ptr_array_add(of_cell, score);
		if (any_has(peers, score))
			g_ptr_array_add(of_group, score);
	}

	const GPtrArray *expected = of_cell->len ? of_cell : of_group;

	for_each(struct trial *, trial, cell) {
		g_autoptr(GPtrArray) missing = strings_new();

		for_each(const struct quantity *, score, expected)
			if (isnan(trial_value(trial, score)))
				g_ptr_array_add(missing, quantity_label(score));
		if (missing->len)
			trial_flag(trial, "missing score (%s)", listed(missing, NAMES_IN_A_FLAG));
	}
}

static void flag_outliers(const struct compare_group *group, unsigned int side,
			  const struct quantity *score, double alpha)
{
	const GPtrArray *cell = group->cells->pdata[side];
	g_autoptr(GArray) array = compare_values(group, side, score);
	const double *values = (void *)array->data;
	const double median = stats_median(values, array->len);
	g_autofree bool *surely = NEW(bool, array->len + 1);
	g_autofree bool *likely = NEW(bool, array->len + 1);
	size_t i = 0;

	stats_outliers(values, array->len, alpha, surely);
	stats_outliers(values, array->len, GROSS_ALPHA, likely);
	for_each(struct trial *, trial, cell) {
		const double value = trial_value(trial, score);
		const double share = fabs((value - median) / median);

		if (isnan(value))
			continue;
		if ((surely[i] && share > NOTABLE_SHARE) || (likely[i] && share > GROSS_SHARE))
			trial_flag(trial, "outlier (%s %s, against a median of %s)",
				   score_label(score), format_number(value).text,
				   format_number(median).text);
		i++;
	}
}

static void report_flags(struct comparison *comparison, const struct compare_group *group,
			 GPtrArray *cell, bool of_all)
{
	for (unsigned int i = 0; i < cell->len; i++) {
		const struct trial *trial = cell->pdata[i];
		const bool never_counts = trial_never_counts(comparison, trial);
		const bool dropping = comparison->options.exclude_flagged || never_counts;
		g_autofree char *phrases = text_join(trial->flags, "; ");

		if (!trial->flags->len || !(of_all || never_counts))
			continue;

		comparison_add_caveat(comparison, dropping ? CAVEAT_LEFT_OUT : CAVEAT_RUN, group,
				      NULL, "run %" PRId64 " (%s): %s", trial->pick->run->id,
				      comparison_side_name(comparison, trial->side), phrases);
		if (dropping)
			g_ptr_array_remove_index(cell, i--);
	}
}

/* What goes wrong in one phase, such as an OOM kill, spoils the others too. */
static int flag_findings(struct store *store, struct trial *trial)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(trial->pick->run);
	g_autoptr(GPtrArray) findings = NULL;

	TRY(findings_read(store, whole, &findings));
	for_each(const struct finding *, finding, findings)
		if (finding->spoils)
			trial_flag(trial, "%s", finding->text->str);
	return 0;
}

/* Whether it or the last try of its command failed, and no try made up for that. */
static bool has_failed(const struct trial *trial)
{
	if (trial->is_superseded && (trial->last_try == RUN_OK || trial->last_try == RUN_FAILED))
		return trial->last_try == RUN_FAILED;
	return trial->pick->run->status == RUN_FAILED;
}

/* A variant that has too few runs left for a test, having lost one to a failure. */
static void find_failing_side(struct comparison *comparison, const struct compare_group *group,
			      const GPtrArray *chosen)
{
	for_each(const struct trial *, trial, chosen) {
		GPtrArray *left = group->cells->pdata[trial->side];

		if (trial->side && has_failed(trial) && left->len < 2 &&
		    !g_ptr_array_find(left, trial, NULL))
			comparison->failing_side =
				text_both(comparison_side_name(comparison, trial->side), " at ",
					  group->label);
	}
}

static int flag_group(struct store *store, struct comparison *comparison,
		      const struct compare_group *group, const GPtrArray *scores)
{
	g_autoptr(GPtrArray) chosen = comparison_trials(comparison, group);
	const double alpha =
		FALSE_ALARM_CHANCE / comparison->groups->len / group->cells->len / scores->len;

	for_each(struct trial *, trial, chosen) {
		TRY(flag_findings(store, trial));
		compare_flag_failures(comparison, trial);
	}
	/* Those that never count are no measure for the others. */
	for_each(GPtrArray *, cell, group->cells)
		report_flags(comparison, group, cell, false);

	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);

	TRY(compare_probes(store, comparison, group));
	for (unsigned int side = 0; side < group->cells->len; side++) {
		const GPtrArray *cell = group->cells->pdata[side];
		/* One phase is no guide to the scores or the length of another. */
		const GPtrArray *peers = sides_share_phase(comparison) ? trials : cell;

		flag_missing(cell, peers, scores);
		compare_flag_value_counts(comparison, group, side, peers, scores);
		flag_lengths(cell, peers);
		for_each(const struct quantity *, score, scores)
			flag_outliers(group, side, score, alpha);
		TRY(compare_neighbours(store, comparison, group, side));
	}
	for_each(GPtrArray *, cell, group->cells)
		report_flags(comparison, group, cell, true);
	find_failing_side(comparison, group, chosen);
	return 0;
}

int compare_flag_runs(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) scores = comparison_main_scores(comparison);

	for_each(const struct compare_group *, group, comparison->groups)
		TRY(flag_group(store, comparison, group, scores));
	return 0;
}
