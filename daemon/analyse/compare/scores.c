// SPDX-License-Identifier: GPL-2.0-or-later
/* From the runs' results to one value a run for each score. */

#include "analyse/compare/steps.h"
#include "scores/result_unit.h"
#include "scores/scrape_counts.h"
#include "scores/standing.h"

struct given {
	struct trial *trial;
	const struct phase *phase;
	double value;
};

/* Every value of one name, trial by trial. */
struct given_score {
	struct quantity quantity;
	GArray *given;
};

struct scores {
	GPtrArray *in_order;
	GHashTable *by_name;
	struct owner *owner;
};

static struct given_score *find_score(struct scores *scores, const struct result *result)
{
	struct given_score *score = VALUE_OF(struct given_score, scores->by_name, result->name);
	struct quantity *quantity = &score->quantity;

	if (!score->given) {
		*quantity = (struct quantity){ result->name, .is_score = true,
					       .higher_is_better = result->higher_is_better };
		score->given = owned_array(scores->owner, struct given);
		g_ptr_array_add(scores->in_order, score);
	}
	quantity->unit = quantity->unit ?: result->unit;
	quantity->mixed |= quantity->higher_is_better != result->higher_is_better ||
			   (result->unit && !result_units_same(result->unit, quantity->unit));
	return score;
}

static int read_results(struct store *store, struct trial *trial, struct scores *scores)
{
	g_autoptr(GArray) results = NULL;

	TRY(store_results(store, trial->pick->run, &results));
	for_each_value(const struct stored_result, stored, results) {
		const struct given given = { trial, stored->phase, stored->result.value };

		g_array_append_val(find_score(scores, &stored->result)->given, given);
	}
	return 0;
}

static bool lies_in_pick(const struct given *given)
{
	return pick_has_phase(given->trial->pick, given->phase->seq);
}

/* `extent`, unless every run that gave the score was chosen whole. */
static const char *beyond_picks(const struct given_score *score, const char *extent)
{
	for_each_value(const struct given, given, score->given)
		if (!pick_is_whole(given->trial->pick))
			return extent;
	return NULL;
}

static void add_score(struct comparison *comparison, const struct given_score *score,
		      const char *phase, const char *extent, const GArray *all)
{
	struct quantity named = score->quantity;
	g_autoptr(GArray) values = ARRAY_OF(double);
	const struct given *end = (const struct given *)(void *)all->data + all->len;

	named.phase = phase;
	named.extent = extent;

	const struct quantity *quantity = comparison_add_quantity(comparison, &named);

	for_each_value(const struct given, given, all) {
		g_array_append_val(values, given->value);
		trial_add_given(given->trial, quantity, given->value);
		if (given + 1 < end && given[1].trial == given->trial)
			continue;
		trial_set(given->trial, quantity,
			  reduce_values(comparison->options.op.reduce, values));
		comparison->reduced |=
			values->len > 1 && comparison_wants(comparison, quantity->name);
		g_array_set_size(values, 0);
	}
}

static bool is_in_chosen_phase(const struct comparison *comparison, const struct given_score *score)
{
	bool any = false;

	if ((!comparison_phase(comparison) && sides_share_phase(comparison)) ||
	    streq(score->quantity.name, RESULT_ELAPSED))
		return false;
	for_each_value(const struct given, given, score->given) {
		/* A result is of a whole phase, so it says nothing of a part cut by time. */
		if (pick_cuts_phase(given->trial->pick, given->phase))
			return false;
		any |= lies_in_pick(given);
	}
	return any;
}

static void add_chosen_phase(struct comparison *comparison, const struct given_score *score)
{
	g_autoptr(GArray) inside = ARRAY_OF(struct given);

	for_each_value(const struct given, given, score->given)
		if (lies_in_pick(given))
			g_array_append_val(inside, *given);
	if (inside->len)
		add_score(comparison, score, comparison_phase(comparison), NULL, inside);
}

static bool spans_phases(const struct given_score *score)
{
	const struct given *previous = NULL;

	for_each_value(const struct given, given, score->given) {
		if (previous && previous->trial == given->trial &&
		    !streq(previous->phase->name, given->phase->name))
			return true;
		previous = given;
	}
	return false;
}

/* The score of a warm-up must not be averaged with that of the timed part. */
static void add_phase_by_phase(struct comparison *comparison, const struct given_score *score)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GHashTable) by_phase = by_text_new(g_array_unref);

	for_each_value(const struct given, given, score->given) {
		GArray *values = g_hash_table_lookup(by_phase, given->phase->name);

		if (!values) {
			values = ARRAY_OF(struct given);
			g_hash_table_insert(by_phase, given->phase->name, values);
			g_ptr_array_add(names, given->phase->name);
		}
		g_array_append_val(values, *given);
	}
	for_each(const char *, name, names)
		add_score(comparison, score, name, beyond_picks(score, EXTENT_PHASE),
			  g_hash_table_lookup(by_phase, name));
}

/* The trials whose run is on an earlier side too. */
GPtrArray *trials_repeated(const GPtrArray *trials)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *repeated = g_ptr_array_new();

	for_each(struct trial *, trial, trials)
		if (!g_hash_table_add(seen, (void *)trial->pick->run))
			g_ptr_array_add(repeated, trial);
	return repeated;
}

static int rank(const struct given_score *score)
{
	const char *name = score->quantity.name;

	if (counts_failures(&score->quantity))
		return 2 * STANDING_ASIDE + 1;
	return streq(name, RESULT_ELAPSED) ? 2 * STANDING_OTHER + 1
					   : 2 * (int)result_standing(name);
}

/* The first score leads a report. The sort is stable, so the others stay in the order given. */
static int by_rank(const void *a, const void *b)
{
	return rank(*(struct given_score *const *)a) - rank(*(struct given_score *const *)b);
}

int compare_load_scores(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	g_autoptr(GPtrArray) repeated = trials_repeated(trials);
	g_autoptr(GPtrArray) in_order = g_ptr_array_new();
	g_autoptr(GHashTable) by_name = by_text_new(g_free);
	scoped(owner_free) struct owner *owner = owner_new();
	struct scores scores = { in_order, by_name, owner };
	/* Between two parts of one run, its overall score would be set against itself. */
	const bool within_runs = repeated->len && !sides_share_phase(comparison);

	if (repeated->len && !within_runs)
		comparison_add_caveat(comparison, CAVEAT_DOUBT, NULL, NULL,
				      "%s: on more than one side", trials_describe(repeated));
	for_each(struct trial *, trial, trials)
		TRY(read_results(store, trial, &scores));
	g_ptr_array_sort(in_order, by_rank);

	const struct given_score *done = g_hash_table_lookup(by_name, RESULT_TRANSACTIONS);

	for_each(const struct given_score *, score, in_order) {
		/* Failures are counted in the same phases as transactions. */
		const struct given_score *guide =
			done && counts_failures(&score->quantity) ? done : score;

		if (score->quantity.mixed)
			comparison_add_caveat(
				comparison, CAVEAT_DOUBT, NULL, NULL,
				"%s is not tested: the runs disagree on its unit, or on "
				"whether higher is better",
				score->quantity.name);
		if (is_in_chosen_phase(comparison, guide))
			add_chosen_phase(comparison, score);
		else if (within_runs)
			continue;
		else if (spans_phases(guide))
			add_phase_by_phase(comparison, score);
		else
			add_score(comparison, score, NULL, beyond_picks(score, EXTENT_RUN),
				  score->given);
	}
	return 0;
}
