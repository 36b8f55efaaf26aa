// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/scores.h"

#include "analyse/stats.h"
#include "base/lists.h"
#include "base/units.h"

const char *const reduce_names[] = { "mean", "sum", "median", NULL };

double reduce_values(enum reduce how, const GArray *values)
{
	const double *all = (void *)values->data;

	if (how == REDUCE_MEDIAN)
		return stats_median(all, values->len);
	return stats_spread(all, values->len).mean * (how == REDUCE_SUM ? values->len : 1);
}

/* For each phase of the run, by its number, whether the pick has it. */
static bool *chosen_phases(const struct pick *pick)
{
	bool *chosen = NEW(bool, pick->run->phases->len + 1);

	for_each_value(const struct slice, slice, pick->slices)
		chosen[slice->phase->seq] = true;
	return chosen;
}

/* A score while its values are added up. */
struct growing_score {
	struct score score;
	const struct phase *latest;
	double sum;
};

static void add_value(struct growing_score *growing, const struct stored_result *given)
{
	struct score *score = &growing->score;

	growing->sum += given->result.value;
	score->result.value = growing->sum / ++score->count;
	score->least = fmin(score->least, given->result.value);
	score->most = fmax(score->most, given->result.value);
	score->phases += growing->latest != given->phase;
	growing->latest = given->phase;
}

static int by_phase(const void *a, const void *b)
{
	return ((const struct stored_result *)a)->phase->seq -
	       ((const struct stored_result *)b)->phase->seq;
}

static int by_phase_and_name(const void *left, const void *right)
{
	const struct score *a = *(struct score *const *)left, *b = *(struct score *const *)right;

	return (a->phase->seq - b->phase->seq) ?: strcmp(a->result.name, b->result.name);
}

int scores_read(struct store *store, const struct pick *pick, enum score_grouping grouping,
		GPtrArray **scores)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree bool *chosen = chosen_phases(pick);
	g_autoptr(GArray) results = NULL;

	*scores = list_owning(g_free);
	TRY(store_results(store, pick->run, &results));
	g_array_sort(results, by_phase);
	for_each_value(const struct stored_result, given, results) {
		if (!chosen[given->phase->seq])
			continue;

		g_autofree char *key = g_strdup_printf(
			"%s\n%s\n%s\n%d", given->result.name, given->result.unit ?: "",
			grouping == SCORES_OF_PICK ? "" : given->phase->name,
			grouping == SCORES_BY_PHASE ? given->phase->seq : 0);
		struct growing_score *growing = g_hash_table_lookup(by_key, key);

		if (!growing) {
			growing = NEW(struct growing_score, 1);
			growing->score = (struct score){ given->result, given->phase, .least = NAN,
							 .most = NAN };
			g_hash_table_insert(by_key, g_steal_pointer(&key), growing);
			g_ptr_array_add(*scores, growing);
		}
		add_value(growing, given);
		growing->score.extent =
			growing->score.extent
				?: result_extent(pick, given->result.name, given->phase);
	}
	g_ptr_array_sort(*scores, by_phase_and_name);
	return 0;
}
