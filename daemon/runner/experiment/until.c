// SPDX-License-Identifier: GPL-2.0-or-later
/* --until: stops a group by the rows that `compare` gives for the runs so far. */
#include "analyse/run/main_score.h"
#include "analyse/selector.h"
#include "base/lists.h"
#include "runner/experiment/experiment.h"
#include "store/facts.h"

/* Each try of the command, as an array of the runs that it began. */
static int read_tries(const struct experiment *experiment, struct store *store, GPtrArray *tries)
{
	g_autoptr(GPtrArray) picks = NULL;
	uint32_t execution = 0;

	TRY(selector_resolve(store, experiment_selector(experiment), &picks));
	for_each(const struct pick *, pick, picks) {
		scoped(placement_clear) struct placement placement = {};

		TRY(placement_read(store, pick->run, &placement));
		if (!tries->len || placement.execution != execution)
			g_ptr_array_add(tries, g_ptr_array_new());
		execution = placement.execution;
		g_ptr_array_add(tries->pdata[tries->len - 1], (void *)pick->run);
	}
	return 0;
}

/* 1 if it has that result, which may be followed by a phase; for NULL, any main score. */
static int has_score(struct store *store, const struct run *run, const char *name)
{
	g_autoptr(GArray) results = NULL;
	struct score score;

	if (!name) {
		TRY(main_score_read(store, run, &score));
		return score.count > 0;
	}
	TRY(store_results(store, run, &results));
	for_each_value(const struct stored_result, stored, results)
		if (streq(stored->result.name, name) ||
		    streq(text_both(stored->result.name, "@", stored->phase->name), name))
			return 1;
	return 0;
}

/* Of a try's runs, the last that has the score in any try, or else the last of all. */
static int find_deciding_place(struct store *store, const GPtrArray *tries, const char *name,
			       unsigned int *place)
{
	unsigned int places = 0;

	for_each(const GPtrArray *, runs, tries)
		places = MAX(places, runs->len);
	for (*place = places - 1; places > 1 && *place < places; --*place)
		for_each(const GPtrArray *, runs, tries) {
			const int found = *place < runs->len
						  ? has_score(store, runs->pdata[*place], name)
						  : 0;

			if (found)
				return MIN(found, 0);
		}
	*place = places - 1;
	return 0;
}

/*
 * Adds the ids of the runs that are of a command's other benchmarks. They go by their order, since
 * a name may hold a cell's values. A failed run stays: it never counts, and keeps its side in
 * being.
 */
static int find_other_runs(const struct experiment *experiment, struct store *store, GPtrArray *ids)
{
	g_autoptr(GPtrArray) tries =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	unsigned int place;

	TRY(read_tries(experiment, store, tries));
	TRY(find_deciding_place(store, tries, experiment->options->until_metric, &place));
	for_each(const GPtrArray *, runs, tries)
		for (unsigned int i = 0; i < runs->len; i++) {
			const struct run *run = runs->pdata[i];

			if (i != place && run->status == RUN_OK)
				strings_add(ids, "%" PRId64, run->id);
		}
	return 0;
}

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

		if (step && (step->is_done || step->failures || step->crashes))
			return true;
	}
	return false;
}

static void warn_of_obstacle(const char *obstacle)
{
	static bool has_warned;

	if (!has_warned)
		log_warn("--until can't stop anything yet: %s", obstacle);
	has_warned = true;
}

int experiment_stop_groups(struct experiment *experiment, unsigned int next_round)
{
	const struct design *design = &experiment->design;
	struct compare_options options = experiment_compare_options(experiment);
	char *const selectors[] = { (char *)experiment_selector(experiment), NULL };
	const char *name = experiment->options->until_metric;
	g_autoptr(GPtrArray) others = strings_new();
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;

	options.without_telemetry = true;
	TRY(store_open(experiment->db, STORE_INSPECT, &store));
	TRY(find_other_runs(experiment, store, others));
	options.excludes = others;
	if (compare_runs(store, &options, selectors, &comparison) < 0) {
		warn_of_obstacle(error_text());
		return 0;
	}
	if (!name)
		TRY(find_main_score(store, comparison, &name));

	const struct quantity *score = find_score(comparison, name);

	if (!score || comparison->options.test != TEST_SEQUENTIAL) {
		warn_of_obstacle(score ? "the runs don't pair up"
				       : text_phrase("no run has the score '%s'", name));
		return 0;
	}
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
