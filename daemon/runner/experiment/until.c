// SPDX-License-Identifier: GPL-2.0-or-later
/* --until: stops a group by the rows that `compare` gives for the runs so far. */
#include "analyse/run/main_score.h"
#include "base/lists.h"
#include "runner/experiment/experiment.h"

/* The name of the score that `explain` goes by. */
static int find_main_score(struct store *store, const struct comparison *comparison,
			   const char **name)
{
	struct score score = {};

	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const struct trial *, trial, (GPtrArray *)group->cells->pdata[0])
			if (!score.count)
				TRY(main_score_read(store, trial->pick->run, &score));
	*name = score.count ? score.result.name : RESULT_ELAPSED;
	return 0;
}

/* Of one that is given in several phases, the last: the others warm up. May be NULL. */
static const struct quantity *find_score(const struct comparison *comparison, const char *name)
{
	const struct quantity *found = NULL;

	for_each(const struct quantity *, quantity, comparison->quantities)
		if (streq(quantity->name, name) || streq(text_keep(quantity_label(quantity)), name))
			found = quantity;
	return found;
}

/* What is known of each variant, in words; NULL while any is open. */
static const char *describe_answers(const struct experiment *experiment,
				    const struct comparison *comparison,
				    const struct quantity *score, const char *group)
{
	const double pct = experiment->options->until_pct;
	g_autoptr(GPtrArray) answers = strings_new();

	for_each(const struct compare_row *, row, comparison->scores) {
		if (row->quantity != score || !streq(row->group->label, group) ||
		    row->verdict == VERDICT_UNKNOWN)
			continue;

		const enum paired_answer answer =
			paired_answer(&row->pairs, pct / 100, comparison->options.confidence);
		const char *side = comparison_side_name(comparison, row->side);

		if (answer == PAIRS_DIFFER)
			strings_add(answers, "%s with %s", compare_verdict_names[row->verdict],
				    side);
		else if (answer == PAIRS_AGREE)
			strings_add(answers, "within %g%% with %s", pct, side);
	}
	return answers->len + 1 == experiment->design.sides->values->len ? joined(answers, ", ")
									 : NULL;
}

static bool is_under_way(struct experiment *experiment, unsigned int group, unsigned int round)
{
	for_each(const struct cell *, cell, experiment->design.cells) {
		const struct step *step =
			cell->group == group ? experiment_step(experiment, round, cell) : NULL;

		if (step && (step->is_done || step->failures || step->crashes.boots))
			return true;
	}
	return false;
}

/* Says why nothing can stop, unless it said so last time. Returns 0. */
static int go_on(const char *reason)
{
	static const char *said;

	if (said != text_intern(reason))
		log_warn("--until can't stop anything while %s", reason);
	said = text_intern(reason);
	return 0;
}

int experiment_stop_groups(struct experiment *experiment, unsigned int next_round)
{
	const struct design *design = &experiment->design;
	struct compare_options options = experiment_compare_options(experiment);
	char *const selectors[] = { (char *)experiment_selector(experiment), NULL };
	bool begins_runs;
	const char *name = experiment->options->until_metric;
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;

	options.without_telemetry = true;
	TRY(store_open(experiment->db, STORE_INSPECT, &store));
	TRY(experiment_begins_runs(experiment, store, &begins_runs));
	if (begins_runs)
		return go_on(
			"the command begins runs of its own, as any of them may be the benchmark; use `mark` in place of `begin`");
	TRY(compare_runs(store, &options, selectors, &comparison));
	if (!name)
		TRY(find_main_score(store, comparison, &name));

	const struct quantity *score = find_score(comparison, name);

	if (!score)
		return go_on(text_phrase("no run has the score '%s'", name));
	if (comparison->options.test != TEST_SEQUENTIAL)
		return go_on("the runs don't pair up");
	for_each(const struct cell *, cell, design->cells) {
		if (cell->index % design->sides->values->len ||
		    experiment->has_stopped[cell->group] ||
		    is_under_way(experiment, cell->group, next_round))
			continue;

		const char *group = design_label(design, cell, true);
		const char *answers = describe_answers(experiment, comparison, score, group);

		experiment->has_stopped[cell->group] = answers;
		if (answers)
			log_info("%s after %u rounds, by %s: %s is %s",
				 text_both(group, " ", "stops"),
				 experiment->cells[cell->index].closed,
				 stats_test_name(TEST_SEQUENTIAL), quantity_title(score), answers);
		else if (next_round > experiment->rounds)
			log_info("%s after the last round; --resume with more --rounds goes on",
				 text_both(group, ": ", "the answer is still open"));
	}
	return 0;
}
