// SPDX-License-Identifier: GPL-2.0-or-later
/* From the runs' results to one value a run for each score. */
#include <math.h>

#include "analyse/compare/steps.h"
#include "scores/scrape_counts.h"

struct given {
	struct trial *trial;
	const struct phase *phase;
	double value;
};

/* Every value of one name, trial by trial. */
struct score {
	struct quantity quantity;
	GArray *given;
};

struct scores {
	GPtrArray *in_order;
	GHashTable *by_name;
};

static void score_free(void *data)
{
	struct score *score = data;

	g_free(score->quantity.name);
	g_free(score->quantity.unit);
	g_array_unref(score->given);
	g_free(score);
}

static struct score *find_score(struct scores *scores, const struct result *result)
{
	struct score *score = g_hash_table_lookup(scores->by_name, result->name);

	if (!score) {
		score = NEW(struct score, 1);
		score->quantity = (struct quantity){ .name = g_strdup(result->name),
						     .is_score = true,
						     .higher_is_better = result->higher_is_better };
		score->given = g_array_new(false, false, sizeof(struct given));
		g_ptr_array_add(scores->in_order, score);
		g_hash_table_insert(scores->by_name, score->quantity.name, score);
	}

	struct quantity *quantity = &score->quantity;

	if (!quantity->unit)
		quantity->unit = g_strdup(result->unit);
	quantity->mixed |= quantity->higher_is_better != result->higher_is_better ||
			   (result->unit && !streq(result->unit, quantity->unit));
	return score;
}

static int read_results(struct store *store, struct trial *trial, struct scores *scores)
{
	const struct run *run = trial->pick->run;
	scoped(query_end) struct query query = store_query(
		store,
		"SELECT name, value, unit, higher_is_better, phase_seq FROM results WHERE run_id = ?",
		"l", run->id);

	while (query_next(&query)) {
		const struct result result = { query_text(&query, 0), query_double(&query, 1),
					       query_text(&query, 2), query_int(&query, 3) };
		const int64_t seq = query_int(&query, 4);

		if (!result.name || !isfinite(result.value) || seq < 1 || seq > run->phases->len)
			continue;

		const struct given given = { trial, run->phases->pdata[seq - 1], result.value };

		g_array_append_val(find_score(scores, &result)->given, given);
	}
	return query.error;
}

static double reduce(enum compare_reduce how, const GArray *values)
{
	const double *all = (void *)values->data;

	if (how == REDUCE_MEDIAN)
		return stats_median(all, values->len);
	return stats_spread(all, values->len).mean * (how == REDUCE_SUM ? values->len : 1);
}

/* A result is of a whole phase, so it says nothing of a part that was cut by time. */
static bool lies_in_pick(const struct given *given)
{
	for_each_value(const struct slice, slice, given->trial->pick->slices)
		if (slice->phase == given->phase && !slice->cut)
			return true;
	return false;
}

static void add_score(struct comparison *comparison, const struct score *score, const char *phase,
		      const GArray *all)
{
	struct quantity named = score->quantity;
	g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
	const struct given *end = (const struct given *)(void *)all->data + all->len;

	named.phase = (char *)phase;

	const struct quantity *quantity = comparison_add_quantity(comparison, &named);

	for_each_value(const struct given, given, all) {
		g_array_append_val(values, given->value);
		trial_add_to_tally(given->trial, quantity, given->value);
		if (given + 1 < end && given[1].trial == given->trial)
			continue;
		trial_set(given->trial, quantity, reduce(comparison->options.reduce, values));
		g_array_set_size(values, 0);
	}
}

static bool is_in_chosen_phase(const struct comparison *comparison, const struct score *score)
{
	if ((!comparison_phase(comparison) && sides_share_phase(comparison)) ||
	    streq(score->quantity.name, RESULT_ELAPSED))
		return false;
	for_each_value(const struct given, given, score->given)
		if (lies_in_pick(given))
			return true;
	return false;
}

static void add_chosen_phase(struct comparison *comparison, const struct score *score)
{
	g_autoptr(GArray) inside = g_array_new(false, false, sizeof(struct given));

	for_each_value(const struct given, given, score->given)
		if (lies_in_pick(given))
			g_array_append_val(inside, *given);
	if (inside->len)
		add_score(comparison, score, comparison_phase(comparison), inside);
}

static bool spans_phases(const struct score *score)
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
static void add_phase_by_phase(struct comparison *comparison, const struct score *score)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GHashTable) by_phase =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);

	for_each_value(const struct given, given, score->given) {
		GArray *values = g_hash_table_lookup(by_phase, given->phase->name);

		if (!values) {
			values = g_array_new(false, false, sizeof(struct given));
			g_hash_table_insert(by_phase, given->phase->name, values);
			g_ptr_array_add(names, given->phase->name);
		}
		g_array_append_val(values, *given);
	}
	for_each(const char *, name, names)
		add_score(comparison, score, name, g_hash_table_lookup(by_phase, name));
}

/* The trials whose run is on an earlier side too. */
static GPtrArray *repeated_trials(const GPtrArray *trials)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *repeated = g_ptr_array_new();

	for_each(struct trial *, trial, trials)
		if (!g_hash_table_add(seen, (void *)trial->pick->run))
			g_ptr_array_add(repeated, trial);
	return repeated;
}

static int rank(const struct score *score)
{
	return counts_failures(&score->quantity) ? 2 : streq(score->quantity.name, RESULT_ELAPSED);
}

/* The first score leads a report. The sort is stable, so the others stay in the order given. */
static int by_rank(const void *a, const void *b)
{
	return rank(*(struct score *const *)a) - rank(*(struct score *const *)b);
}

int compare_load_scores(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	g_autoptr(GPtrArray) repeated = repeated_trials(trials);
	g_autofree char *repeated_runs = trials_describe(repeated);
	g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(score_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct scores scores = { in_order, by_name };
	/* Between two parts of one run, its overall score would be set against itself. */
	const bool within_runs = repeated->len && !sides_share_phase(comparison);

	if (repeated->len && !within_runs)
		comparison_find(comparison, FINDING_DOUBT, NULL, NULL, "%s: on more than one side",
				repeated_runs);
	for_each(struct trial *, trial, trials)
		TRY(read_results(store, trial, &scores));
	g_ptr_array_sort(in_order, by_rank);

	const struct score *done = g_hash_table_lookup(by_name, RESULT_TRANSACTIONS);

	for_each(const struct score *, score, in_order) {
		/* Failures go by the phases of the work that they are a share of. */
		const struct score *guide =
			done && counts_failures(&score->quantity) ? done : score;

		if (score->quantity.mixed)
			comparison_find(comparison, FINDING_DOUBT, NULL, NULL,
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
			add_score(comparison, score, NULL, score->given);
	}
	return 0;
}
