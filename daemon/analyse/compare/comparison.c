// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdarg.h>

/* A comparison as data: its trials, quantities and caveats. */
#include "analyse/compare/steps.h"
#include "scores/scrape_counts.h"

const char *const compare_verdict_names[VERDICT_LOWER + 1] = {
	"unknown", "unclear", "better", "worse", "higher", "lower",
};

/* An element of trial->values. */
struct entry {
	double value;
	struct given_values given;
};

struct trial *trial_new(struct pick *pick, unsigned int side)
{
	struct trial *trial = NEW(struct trial, 1);

	*trial = (struct trial){
		.pick = pick,
		.side = side,
		.flags = strings_new(),
		.values = g_array_new(false, false, sizeof(struct entry)),
	};
	return trial;
}

void trial_free(struct trial *trial)
{
	pick_free(trial->pick);
	g_ptr_array_unref(trial->flags);
	g_array_unref(trial->values);
	g_free(trial);
}

/* Values are finite, so infinity can stand for a share or percentile of nothing. */
#define VALUE_EMPTY INFINITY

static struct entry *need_entry(struct trial *trial, const struct quantity *quantity)
{
	const struct entry unknown = { NAN };

	while (trial->values->len <= quantity->index)
		g_array_append_val(trial->values, unknown);
	return &g_array_index(trial->values, struct entry, quantity->index);
}

static struct entry get_entry(const struct trial *trial, const struct quantity *quantity)
{
	if (quantity->index >= trial->values->len)
		return (struct entry){ NAN };
	return g_array_index(trial->values, struct entry, quantity->index);
}

void trial_set(struct trial *trial, const struct quantity *quantity, double value)
{
	need_entry(trial, quantity)->value = isfinite(value) ? value : NAN;
}

void trial_set_empty(struct trial *trial, const struct quantity *quantity)
{
	need_entry(trial, quantity)->value = VALUE_EMPTY;
}

void trial_add_given(struct trial *trial, const struct quantity *score, double value)
{
	struct given_values *given = &need_entry(trial, score)->given;

	given->count++;
	given->sum += value;
}

struct given_values trial_given(const struct trial *trial, const struct quantity *score)
{
	return get_entry(trial, score).given;
}

double trial_value(const struct trial *trial, const struct quantity *quantity)
{
	const double value = get_entry(trial, quantity).value;

	return value == VALUE_EMPTY ? NAN : value;
}

bool compare_measured(const struct compare_row *row, unsigned int side)
{
	const GPtrArray *cell = row->group->cells->pdata[side];

	for_each(const struct trial *, trial, cell)
		if (!isnan(get_entry(trial, row->quantity).value))
			return true;
	return false;
}

GPtrArray *comparison_trials(const struct comparison *comparison, const struct compare_group *group)
{
	GPtrArray *trials = g_ptr_array_new();

	for_each(const struct compare_group *, each, comparison->groups)
		if (!group || each == group)
			for_each(GPtrArray *, cell, each->cells)
				g_ptr_array_extend(trials, cell, NULL, NULL);
	return trials;
}

GArray *compare_values(const struct compare_group *group, unsigned int side,
		       const struct quantity *quantity)
{
	const GPtrArray *cell = group->cells->pdata[side];
	GArray *values = g_array_new(false, false, sizeof(double));

	for_each(const struct trial *, trial, cell) {
		const double value = trial_value(trial, quantity);

		if (!isnan(value))
			g_array_append_val(values, value);
	}
	return values;
}

GPtrArray *compare_picks(const struct compare_group *group, unsigned int side)
{
	const GPtrArray *cell = group->cells->pdata[side];
	GPtrArray *picks = g_ptr_array_new();

	for_each(const struct trial *, trial, cell)
		g_ptr_array_add(picks, trial->pick);
	return picks;
}

struct quantity *comparison_add_quantity(struct comparison *comparison,
					 const struct quantity *quantity)
{
	struct quantity *copy = NEW(struct quantity, 1);

	*copy = *quantity;
	copy->name = g_strdup(quantity->name);
	copy->phase = g_strdup(quantity->phase);
	copy->scope = g_strdup(quantity->scope);
	copy->unit = g_strdup(quantity->unit);
	copy->index = comparison->quantities->len;
	g_ptr_array_add(comparison->quantities, copy);
	return copy;
}

char *quantity_label(const struct quantity *quantity)
{
	return g_strconcat(quantity->name, quantity->phase ? "@" : NULL, quantity->phase, NULL);
}

bool sides_share_phase(const struct comparison *comparison)
{
	const struct compare_side *baseline = comparison->sides->pdata[0];

	for_each(const struct compare_side *, side, comparison->sides)
		if (g_strcmp0(side->phase, baseline->phase) != 0)
			return false;
	return true;
}

const char *comparison_phase(const struct comparison *comparison)
{
	const struct compare_side *baseline = comparison->sides->pdata[0];

	return sides_share_phase(comparison) ? baseline->phase : NULL;
}

bool comparison_wants(const struct comparison *comparison, const char *name)
{
	if (!comparison->options.metrics)
		return true;
	for_each(const char *, glob, comparison->options.metrics)
		if (text_matches(glob, name))
			return true;
	return false;
}

bool counts_failures(const struct quantity *quantity)
{
	return quantity->is_score && result_counts_failures(quantity->name);
}

GPtrArray *comparison_main_scores(const struct comparison *comparison)
{
	GPtrArray *scores = g_ptr_array_new();

	for_each(struct quantity *, quantity, comparison->quantities)
		if (quantity->is_score && !quantity->mixed && !counts_failures(quantity) &&
		    comparison_wants(comparison, quantity->name) &&
		    !(streq(quantity->name, RESULT_ELAPSED) && scores->len))
			g_ptr_array_add(scores, quantity);
	return scores;
}

enum {
	RUN_RANGES_SHOWN = 8
};

static void caveat_free(void *data)
{
	struct caveat *caveat = data;

	g_free(caveat->text);
	g_ptr_array_unref(caveat->lines);
	g_ptr_array_unref(caveat->groups);
	g_free(caveat);
}

static unsigned int caveat_hash(const void *data)
{
	const struct caveat *caveat = data;
	unsigned int hash = g_str_hash(caveat->text);

	for_each(const char *, line, caveat->lines)
		hash = hash * 31 + g_str_hash(line);
	return hash;
}

static gboolean caveats_equal(const void *left, const void *right)
{
	const struct caveat *a = left;
	const struct caveat *b = right;

	if (a->kind != b->kind || !streq(a->text, b->text) || a->lines->len != b->lines->len)
		return false;
	for (unsigned int i = 0; i < a->lines->len; i++)
		if (!streq(a->lines->pdata[i], b->lines->pdata[i]))
			return false;
	return true;
}

void comparison_add_caveat(struct comparison *comparison, enum caveat_kind kind,
			   const struct compare_group *group, GPtrArray *lines, const char *format,
			   ...)
{
	struct caveat *caveat = NEW(struct caveat, 1);

	*caveat = (struct caveat){
		.kind = kind,
		.text = FORMAT_ARGUMENTS(format),
		.lines = lines ?: strings_new(),
		.groups = g_ptr_array_new(),
	};

	struct caveat *known = g_hash_table_lookup(comparison->caveat_index, caveat);

	if (known) {
		caveat_free(caveat);
		caveat = known;
	} else {
		g_ptr_array_add(comparison->caveats, caveat);
		g_hash_table_add(comparison->caveat_index, caveat);
	}
	if (group &&
	    (!caveat->groups->len || caveat->groups->pdata[caveat->groups->len - 1] != group))
		g_ptr_array_add(caveat->groups, (void *)group);
}

static int by_id(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

char *trials_describe(const GPtrArray *trials)
{
	g_autofree int64_t *ids = NEW(int64_t, trials->len + 1);
	GString *out = g_string_new(NULL);
	unsigned int count = 0;

	for_each(const struct trial *, trial, trials)
		ids[count++] = trial->pick->run->id;
	qsort(ids, count, sizeof(*ids), by_id);
	g_string_append(out, count && ids[0] == ids[count - 1] ? "run" : "runs");
	for (unsigned int first = 0, last = 0, shown = 0; first < count; first = ++last, shown++) {
		if (shown == RUN_RANGES_SHOWN) {
			g_string_append_printf(out, " and %u more", count - first);
			break;
		}
		while (last + 1 < count && ids[last + 1] <= ids[last] + 1)
			last++;
		g_string_append_printf(out, "%s %" PRId64, first ? "," : "", ids[first]);
		if (ids[last] > ids[first])
			g_string_append_printf(out, "-%" PRId64, ids[last]);
	}
	return g_string_free(out, false);
}

static void side_free(void *data)
{
	struct compare_side *side = data;

	g_free(side->name);
	g_free(side->phase);
	g_free(side);
}

static void group_free(void *data)
{
	struct compare_group *group = data;

	g_ptr_array_unref(group->values);
	g_ptr_array_unref(group->cells);
	g_free(group->label);
	g_free(group);
}

static void quantity_free(void *data)
{
	struct quantity *quantity = data;

	g_free(quantity->name);
	g_free(quantity->phase);
	g_free(quantity->scope);
	g_free(quantity->unit);
	g_free(quantity);
}

struct comparison *comparison_new(const struct compare_options *options)
{
	struct comparison *comparison = NEW(struct comparison, 1);

	*comparison = (struct comparison){
		.options = *options,
		.sides = g_ptr_array_new_with_free_func(side_free),
		.group_keys = strings_new(),
		.groups = g_ptr_array_new_with_free_func(group_free),
		.quantities = g_ptr_array_new_with_free_func(quantity_free),
		.scores = g_ptr_array_new_with_free_func(g_free),
		.telemetry = g_ptr_array_new_with_free_func(g_free),
		.telemetry_notes = strings_new(),
		.caveats = g_ptr_array_new_with_free_func(caveat_free),
		.caveat_index = g_hash_table_new(caveat_hash, caveats_equal),
	};
	if (options->confidence == 0)
		comparison->options.confidence = 0.95;
	if (!g_strcmp0(options->scope, SCOPE_SYSTEM))
		comparison->options.scope = NULL;
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	g_ptr_array_unref(comparison->sides);
	g_ptr_array_unref(comparison->group_keys);
	g_ptr_array_unref(comparison->groups);
	g_ptr_array_unref(comparison->quantities);
	g_ptr_array_unref(comparison->scores);
	g_ptr_array_unref(comparison->telemetry);
	g_ptr_array_unref(comparison->caveats);
	g_ptr_array_unref(comparison->telemetry_notes);
	g_hash_table_unref(comparison->caveat_index);
	g_free(comparison);
}
