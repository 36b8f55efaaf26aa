// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/scores.h"

#include "analyse/stats.h"
#include "base/lists.h"
#include "base/units.h"

const char *const reduce_names[] = { "mean", "sum", "median", NULL };

static const struct {
	const char *pattern;
	double seconds;
} rates[] = {
	{ "(/|(^|[^a-z])per[ _-]?)s(ec|econds?)?$|(^|[^a-z])(tps|qps|rps|eps|iops)($|[^a-z])", 1 },
	{ "(/|(^|[^a-z])per[ _-]?)min(utes?)?$|(^|[^a-z])(tpmc?|nopm|qpm|rpm)($|[^a-z])", 60 },
	{ "(/|(^|[^a-z])per[ _-]?)h(ours?)?$|(^|[^a-z])qph", 3600 },
};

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
	}
	g_ptr_array_sort(*scores, by_phase_and_name);
	return 0;
}

static double rate_seconds(const char *text)
{
	for (size_t i = 0; text && i < G_N_ELEMENTS(rates); i++)
		if (g_regex_match_simple(rates[i].pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
			return rates[i].seconds;
	return 0;
}

double result_rate_seconds(const char *name, const char *unit)
{
	return rate_seconds(unit) ?: rate_seconds(name);
}

static double phase_seconds(const struct phase *phase)
{
	return (double)(phase->end_ns - phase->start_ns) / NS_PER_S;
}

/* Appends the values of one name in the chosen phases, and returns the unit of the first. */
static const char *take_values(const GArray *results, const char *name, const bool *chosen,
			       GArray *values)
{
	const char *unit = NULL;

	for_each_value(const struct stored_result, given, results) {
		if (!chosen[given->phase->seq] || !streq(given->result.name, name))
			continue;
		unit = values->len ? unit : given->result.unit;
		g_array_append_val(values, given->result.value);
	}
	return unit;
}

int ops_per_second(struct store *store, const struct pick *pick, struct op op, double *rate)
{
	const GPtrArray *phases = pick->run->phases;
	g_autoptr(GArray) values = ARRAY_OF(double);
	g_autofree bool *chosen = chosen_phases(pick);
	g_autoptr(GArray) results = NULL;
	unsigned int last_seq = 0;
	double seconds = 0;

	TRY(store_results(store, pick->run, &results));
	for_each_value(const struct slice, slice, pick->slices) {
		seconds += phase_seconds(slice->phase);
		last_seq = (unsigned int)slice->phase->seq;
	}

	const char *unit = take_values(results, op.result, chosen, values);

	if (!values->len && last_seq < phases->len &&
	    phase_seconds(phases->pdata[last_seq]) < seconds / 2) {
		chosen[last_seq + 1] = true;
		unit = take_values(results, op.result, chosen, values);
	}

	const double per_seconds = result_rate_seconds(op.result, unit);
	double count = 0;

	for_each_value(const double, value, values)
		count += *value;
	if (per_seconds > 0)
		*rate = reduce_values(op.reduce, values) / per_seconds;
	else
		*rate = pick->run->untimed ? NAN : count / seconds;
	if (!isfinite(*rate) || *rate <= 0)
		*rate = NAN;
	return 0;
}
