// SPDX-License-Identifier: GPL-2.0-or-later
/* --until: stops a group by the rows that `compare` gives for the runs so far. */
#include "analyse/run/main_score.h"
#include "base/lists.h"
#include "runner/experiment/experiment.h"

/* The name of the score that `explain` goes by, in the last of a command's runs that has any. */
static int find_main_score(struct store *store, const struct comparison *comparison,
			   const char **name)
{
	int64_t latest_id = 0;

	*name = RESULT_ELAPSED;
	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const struct trial *, trial, (GPtrArray *)group->cells->pdata[0]) {
			struct score score;

			TRY(main_score_read(store, trial->pick->run, &score));
			if (!score.count)
				continue;
			if (trial->pick->run->id > latest_id) {
				latest_id = trial->pick->run->id;
				*name = score.result.name;
			}
			break;
		}
	return 0;
}

/* Of one that a group has in several phases, the last: the others warm up. May be NULL. */
static const struct quantity *find_score(const struct comparison *comparison,
					 const struct compare_group *group, const char *name)
{
	const struct quantity *found = NULL;

	for_each(const struct compare_row *, row, comparison->scores)
		if (row->group == group && row->baseline.n &&
		    (!found || row->quantity->index > found->index) &&
		    (streq(row->quantity->name, name) ||
		     streq(text_keep(quantity_label(row->quantity)), name)))
			found = row->quantity;
	return found;
}

/* What is known of each variant, in words; NULL while any is open. */
static const char *describe_answers(const struct experiment *experiment,
				    const struct comparison *comparison,
				    const struct quantity *score, const struct compare_group *group)
{
	const double pct = experiment->options->until_pct;
	g_autoptr(GPtrArray) answers = strings_new();

	for_each(const struct compare_row *, row, comparison->scores) {
		if (row->quantity != score || row->group != group ||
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

/*
 * The same for a group of the design, which the comparison has once for each name of the runs that
 * the command begins. All of those that have the score must be known.
 */
static const char *describe_group(const struct experiment *experiment,
				  const struct comparison *comparison, const char *label,
				  const char *name)
{
	g_autoptr(GPtrArray) parts = strings_new();

	for_each(const struct compare_group *, group, comparison->groups) {
		const char *run = streq(group->label, label) ? NULL : group->values->pdata[0];
		const bool is_its =
			!run ||
			streq(group->label, text_both(text_phrase("name=%s", run), " ", label));
		const struct quantity *score = is_its ? find_score(comparison, group, name) : NULL;

		if (!score)
			continue;

		const char *answers = describe_answers(experiment, comparison, score, group);

		if (!answers)
			return NULL;
		strings_add(parts, "%s is %s",
			    text_both(quantity_title(score), " of the run ", run), answers);
	}
	return parts->len ? joined(parts, "; ") : NULL;
}

/* Says once why nothing can stop. */
static bool can_stop(const struct comparison *comparison, const char *name)
{
	static bool has_warned;
	const bool is_paired = comparison->options.test == TEST_SEQUENTIAL;

	for_each(const struct compare_group *, group, comparison->groups)
		if (is_paired && find_score(comparison, group, name))
			return true;
	if (!has_warned)
		log_warn("--until can't stop anything yet: %s",
			 is_paired ? text_phrase("no pair of runs has the score '%s'", name)
				   : "the runs don't pair up");
	has_warned = true;
	return false;
}

static bool is_under_way(struct experiment *experiment, unsigned int group, unsigned int round)
{
	for_each(const struct cell *, cell, experiment->design.cells) {
		const struct step *step =
			cell->group == group ? experiment_step(experiment, round, cell) : NULL;

		if (step && (step->is_done || step->failures || step->crashes))
			return true;
	}
	return false;
}

int experiment_stop_groups(struct experiment *experiment, unsigned int next_round)
{
	const struct design *design = &experiment->design;
	char *const selectors[] = { (char *)experiment_selector(experiment), NULL };
	const char *name = experiment->options->until_metric;
	struct compare_options options;
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;

	TRY(store_open(experiment->db, STORE_INSPECT, &store));
	TRY(experiment_compare_options(experiment, store, &options));
	options.without_telemetry = true;
	TRY(compare_runs(store, &options, selectors, &comparison));
	if (!name)
		TRY(find_main_score(store, comparison, &name));
	if (!can_stop(comparison, name))
		return 0;
	for_each(const struct cell *, cell, design->cells) {
		if (cell->index % design->sides->values->len ||
		    experiment->has_stopped[cell->group] ||
		    is_under_way(experiment, cell->group, next_round))
			continue;

		const char *group = design_label(design, cell, true);
		const char *answers = describe_group(experiment, comparison, group, name);

		experiment->has_stopped[cell->group] = answers;
		if (answers)
			log_info("%s after %u rounds, by %s: %s", text_both(group, " ", "stops"),
				 experiment->cells[cell->index].closed,
				 stats_test_name(TEST_SEQUENTIAL), answers);
		else if (next_round > experiment->rounds)
			log_info("%s after the last round; --resume with more --rounds goes on",
				 text_both(group, ": ", "the answer is still open"));
	}
	return 0;
}
