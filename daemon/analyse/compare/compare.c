// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of the steps that make a comparison, and the diffs of its profiles. */
#include "analyse/compare/steps.h"

static int by_kind(const void *a, const void *b)
{
	return (int)(*(struct caveat *const *)a)->kind - (int)(*(struct caveat *const *)b)->kind;
}

static int check_metric_globs(const struct comparison *comparison)
{
	for_each(const char *, glob, comparison->options.metrics) {
		bool matched = false;

		for_each(const struct quantity *, quantity, comparison->quantities)
			matched |= !quantity->in_reserve && text_matches(glob, quantity->name);
		if (!matched && comparison->options.split)
			return fail(
				-ENOENT,
				"--metric '%s' matches no score, and no figure that has parts by %s "
				"in these runs; --metric '*' lists those that have",
				glob, split_kind_names[comparison->options.split]);
		if (!matched)
			return fail(-ENOENT,
				    "--metric '%s' matches no score or metric of these runs; "
				    "--metric '*' --all lists them",
				    glob);
	}
	return 0;
}

static unsigned int count_runs(const struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	g_autoptr(GPtrArray) repeated = trials_repeated(trials);

	return trials->len - repeated->len;
}

static bool all_have_workloads(const struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);

	for_each(const struct trial *, trial, trials)
		if (!trial->has_workload)
			return false;
	return trials->len > 0;
}

int compare_runs(struct store *store, const struct compare_options *options, char *const *selectors,
		 struct comparison **made)
{
	scoped(comparison_free) struct comparison *comparison = comparison_new(options);

	TRY(compare_choose_runs(store, selectors, comparison));
	TRY(compare_load_scores(store, comparison));
	compare_add_phase_lengths(comparison);
	TRY(compare_choose_test(store, comparison));
	TRY(compare_flag_runs(store, comparison));
	compare_pair_runs(comparison);
	compare_find_trends(comparison);
	TRY(compare_environments(store, comparison));
	/*
	 * By the options as they were given, since the comparison's take --scope system for none.
	 */
	comparison->leads_with_workload = options->is_for_people && !options->scope &&
					  !options->split && all_have_workloads(comparison);
	if (options->accounts && !options->split)
		TRY(compare_explain(store, comparison));
	if (!options->without_telemetry) {
		TRY(compare_load_telemetry(store, comparison));
		TRY(check_metric_globs(comparison));
	}
	compare_test_all(comparison);
	compare_hide_steady_phases(comparison);
	compare_hide_repeats(comparison);
	g_ptr_array_sort(comparison->caveats, by_kind);
	comparison->runs = count_runs(comparison);
	*made = g_steal_pointer(&comparison);
	return 0;
}

struct diff_options compare_diff_options(const struct compare_options *options,
					 struct diff_options others)
{
	others.op = options->op;
	others.test = stats_test_of_details(options->test);
	others.comm = options->comm;
	others.renames = options->renames;
	others.scope = options->scope;
	return others;
}

int compare_profiles(struct store *store, const struct compare_group *group, unsigned int side,
		     const struct diff_options *options, struct profile_diff **diff)
{
	g_autoptr(GPtrArray) baseline = compare_baseline_picks(group, side);
	g_autoptr(GPtrArray) variant = compare_picks(group, side);

	*diff = profile_diff_new(options);
	if (!baseline->len || !variant->len)
		return fail(-ENODATA, "one side has no runs");
	TRY(profile_diff_survey(*diff, SIDE_B, store, variant));
	TRY(profile_diff_add_picks(*diff, SIDE_A, store, baseline));
	TRY(profile_diff_add_picks(*diff, SIDE_B, store, variant));
	return profile_diff_finish(*diff);
}
