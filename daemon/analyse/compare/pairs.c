// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the runs are compared in pairs, and which run of the baseline each is set against. */
#include "analyse/compare/steps.h"
#include "analyse/experiment.h"
#include "store/runs.h"

/* A run that ended otherwise has scores of less than the whole work, and was tried again. */
bool trial_never_counts(const struct comparison *comparison, const struct trial *trial)
{
	const enum run_status status = trial->pick->run->status;

	if (trial->is_superseded)
		return true;
	return (stats_test_is_paired(comparison->options.test) || trial->placement.experiment) &&
	       status != RUN_OK && status != RUN_IMPORTED;
}

static const char *step_of(const struct placement *placement)
{
	return text_phrase("%s %u %s", placement->experiment, placement->round,
			   text_keep(pairs_join(placement->values)));
}

struct last_try {
	uint32_t execution;
	enum run_status status; /* RUN_FAILED too if the machine kept going down */
	struct crashes crashes;
};

static void take_try(struct last_try *last, const struct placed_run *placed)
{
	last->execution = placed->placement.execution;
	last->status = placed->run->status;
	crashes_take(&last->crashes, placed->run);
	if (last->status == RUN_INTERRUPTED && crashes_are_too_many(&last->crashes))
		last->status = RUN_FAILED;
}

/* Of each step, among all runs: a selector may have left that try out. */
static int find_last_tries(struct store *store, GHashTable *tries)
{
	g_autoptr(GPtrArray) runs = NULL;

	TRY(placed_runs_read(store, &runs));
	for_each(const struct placed_run *, placed, runs)
		take_try(VALUE_OF(struct last_try, tries, step_of(&placed->placement)), placed);
	return 0;
}

/* A command that began several runs may have ended the first ones well, and failed later. */
static int find_superseded(struct store *store, const GPtrArray *trials)
{
	g_autoptr(GHashTable) tries = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for_each(struct trial *, trial, trials) {
		if (!trial->placement.experiment)
			continue;
		if (!g_hash_table_size(tries))
			TRY(find_last_tries(store, tries));

		const struct last_try *last =
			VALUE_OF(struct last_try, tries, step_of(&trial->placement));

		trial->is_superseded = last->execution != trial->placement.execution;
		trial->last_try = last->status;
		if (trial->is_superseded && trial->pick->run->status == RUN_OK)
			trial_flag(trial, "its command did not end well, and was tried again");
	}
	return 0;
}

static bool differs_within(const GPtrArray *cell, const char *key)
{
	for_each(const struct trial *, trial, cell)
		if (g_strcmp0(pairs_get(trial->placement.values, key),
			      pairs_get(((struct trial *)cell->pdata[0])->placement.values, key)) !=
		    0)
			return true;
	return false;
}

/* Where a side pools several cells, partners agree in the factors that tell those apart. */
static void name_planned_rounds(const struct comparison *comparison,
				const struct compare_group *group)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);
	g_autoptr(GPtrArray) keys = strings_new(), pooled = g_ptr_array_new();

	for_each(const struct trial *, trial, trials)
		for_each(const struct pair *, value, trial->placement.values)
			strings_add_sorted(keys, value->key);
	for_each(char *, key, keys)
		for_each(const GPtrArray *, cell, group->cells)
			if (!strings_contain(pooled, key) && differs_within(cell, key))
				g_ptr_array_add(pooled, key);
	for_each(struct trial *, trial, trials) {
		const struct placement *placement = &trial->placement;

		trial->round = text_phrase("%s %u", placement->experiment, placement->round);
		for_each(const char *, key, pooled)
			trial->round = text_phrase("%s %p", trial->round,
						   text_intern(pairs_get(placement->values, key)));
	}
}

/* Two runs of one side and round, of those that could be paired; else none. */
static GPtrArray *find_twins(const struct comparison *comparison, const GPtrArray *cell)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *twins = g_ptr_array_new();

	for_each(struct trial *, trial, cell) {
		if (!trial->round || trial_never_counts(comparison, trial))
			continue;
		if (g_hash_table_contains(seen, trial->round)) {
			g_ptr_array_add(twins, g_hash_table_lookup(seen, trial->round));
			g_ptr_array_add(twins, trial);
			break;
		}
		g_hash_table_insert(seen, (void *)trial->round, trial);
	}
	return twins;
}

/* "runs 3, 7", or NULL. */
static const char *describe_twins(const struct comparison *comparison)
{
	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const GPtrArray *, cell, group->cells) {
			g_autoptr(GPtrArray) twins = find_twins(comparison, cell);

			if (twins->len)
				return trials_describe(twins);
		}
	return NULL;
}

/* A run of the baseline gets one of its partners. */
static void find_partners(const struct comparison *comparison, const struct compare_group *group)
{
	g_autoptr(GHashTable) baselines = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);

	for_each(struct trial *, trial, trials) {
		trial->partner = NULL;
		if (!trial->round || trial_never_counts(comparison, trial))
			continue;
		if (!trial->side)
			g_hash_table_insert(baselines, (void *)trial->round, trial);
		else if ((trial->partner = g_hash_table_lookup(baselines, trial->round)))
			trial->partner->partner = trial;
	}
}

static bool has_other_side(const GPtrArray *trials, const struct trial *trial)
{
	for_each(const struct trial *, other, trials)
		if (other->round == trial->round && !other->side != !trial->side)
			return true;
	return false;
}

/* Whether half of the runs were planned with a partner, however that has ended. */
static bool are_mostly_paired(const struct comparison *comparison)
{
	int lead = 0;

	for_each(const struct compare_group *, group, comparison->groups) {
		g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);

		for_each(const struct trial *, trial, trials)
			lead += has_other_side(trials, trial) ? 1 : -1;
	}
	return lead >= 0;
}

static int pair_by_tag(struct comparison *comparison, const GPtrArray *trials)
{
	const char *tag = comparison->options.paired;
	bool any = false;

	for_each(struct trial *, trial, trials) {
		trial->round = text_intern(pairs_get(trial->pick->run->tags, tag_key(tag)));
		any |= trial->round != NULL;
	}
	if (!any)
		return fail(-ENOENT, "--paired: no run has the tag '%s'", tag);

	const char *twins = describe_twins(comparison);

	return twins ? fail(-EINVAL,
			    "--paired: %s are on one side and have the same %s; part them with "
			    "--group, or leave one out with --exclude",
			    twins, tag)
		     : 0;
}

static void pair_by_plan(struct comparison *comparison, const GPtrArray *trials)
{
	g_autoptr(GPtrArray) unplanned = g_ptr_array_new();
	g_autoptr(GPtrArray) repeated = trials_repeated(trials);
	const char *obstacle = NULL;

	for_each(struct trial *, trial, trials)
		if (!trial->placement.experiment)
			g_ptr_array_add(unplanned, trial);
	if (unplanned->len) {
		obstacle = text_phrase("no experiment made %s", trials_describe(unplanned));
	} else if (repeated->len && sides_share_phase(comparison)) {
		obstacle = "the sides overlap";
	} else {
		for_each(const struct compare_group *, group, comparison->groups)
			name_planned_rounds(comparison, group);
		if (describe_twins(comparison))
			obstacle = text_phrase("%s are of one side and round",
					       describe_twins(comparison));
		else if (!are_mostly_paired(comparison))
			obstacle = "most have no run of the other side in their round";
	}
	if (!obstacle)
		return;
	comparison->options.test = TEST_WELCH;
	if (unplanned->len < trials->len)
		comparison_add_caveat(
			comparison, CAVEAT_DOUBT, NULL, NULL,
			"the runs are not paired, as %s, so any drift is in the verdict", obstacle);
}

int compare_choose_test(struct store *store, struct comparison *comparison)
{
	struct compare_options *options = &comparison->options;
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	bool stops_early = false;

	for_each(const struct trial *, trial, trials)
		stops_early |= trial->placement.stops_early;
	TRY(find_superseded(store, trials));
	if (!options->test_is_given) {
		options->test = stops_early ? TEST_SEQUENTIAL : TEST_PAIRED;
		if (options->paired)
			return pair_by_tag(comparison, trials);
		pair_by_plan(comparison, trials);
	}
	if (stops_early && options->test != TEST_SEQUENTIAL)
		comparison_add_caveat(
			comparison, CAVEAT_DOUBT, NULL, NULL,
			"--until chose the number of runs by their scores, which %s does not allow for",
			stats_test_name(options->test));
	return 0;
}

void compare_pair_runs(struct comparison *comparison)
{
	if (!stats_test_is_paired(comparison->options.test))
		return;
	for_each(const struct compare_group *, group, comparison->groups) {
		g_autoptr(GPtrArray) single = g_ptr_array_new();

		find_partners(comparison, group);
		for_each(GPtrArray *, cell, group->cells)
			for (unsigned int i = cell->len; i-- > 0;)
				if (!((struct trial *)cell->pdata[i])->partner)
					g_ptr_array_add(single, g_ptr_array_steal_index(cell, i));
		if (single->len)
			comparison_add_caveat(comparison, CAVEAT_LEFT_OUT, group, NULL,
					      "%s: no run to be paired with",
					      trials_describe(single));
	}
}
