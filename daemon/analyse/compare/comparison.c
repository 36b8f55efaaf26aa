// SPDX-License-Identifier: GPL-2.0-or-later
/* A comparison as data: its trials, quantities and caveats. */
#include "analyse/compare/steps.h"
#include "scores/result_unit.h"
#include "scores/scrape_counts.h"
#include "scores/standing.h"

const char *const compare_verdict_names[VERDICT_LOWER + 1] = {
	"unknown", "unclear", "better", "worse", "higher", "lower",
};

/* An element of trial->values. */
struct entry {
	double value;
	struct given_values given; /* of a score */
	struct basis basis;	   /* of a figure */
};

struct trial *trial_new(struct comparison *comparison, const struct run *run, unsigned int side)
{
	struct trial *trial = OWNED(comparison->owner, struct trial, 1);

	trial->pick = own(comparison->owner, pick_new(run), pick_free);
	trial->side = side;
	own(comparison->owner, &trial->placement, placement_clear);
	trial->flags = own(comparison->owner, strings_new(), g_ptr_array_unref);
	trial->values = owned_array(comparison->owner, struct entry);
	return trial;
}

/* Marks a value that was measured but is undefined, such as the percentile of no events. */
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

bool trial_measured(const struct trial *trial, const struct quantity *quantity)
{
	return !isnan(get_entry(trial, quantity).value);
}

void trial_set_basis(struct trial *trial, const struct quantity *quantity, struct basis basis)
{
	need_entry(trial, quantity)->basis = basis;
}

struct basis trial_basis(const struct trial *trial, const struct quantity *quantity)
{
	return get_entry(trial, quantity).basis;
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
		if (trial_measured(trial, row->quantity))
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
	GArray *values = ARRAY_OF(double);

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

GPtrArray *compare_baseline_picks(const struct compare_group *group, unsigned int side)
{
	const GPtrArray *cell = group->cells->pdata[side];
	g_autoptr(GPtrArray) picks = g_ptr_array_new();

	for_each(const struct trial *, trial, cell)
		if (trial->partner)
			g_ptr_array_add(picks, trial->partner->pick);
	return picks->len ? g_steal_pointer(&picks) : compare_picks(group, 0);
}

struct quantity *comparison_add_quantity(struct comparison *comparison,
					 const struct quantity *quantity)
{
	struct quantity *copy = OWNED(comparison->owner, struct quantity, 1);

	*copy = *quantity;
	copy->index = comparison->quantities->len;
	g_ptr_array_add(comparison->quantities, copy);
	return copy;
}

char *quantity_label(const struct quantity *quantity)
{
	return g_strconcat(quantity->name, quantity->phase ? "@" : NULL, quantity->phase, NULL);
}

const char *quantity_title(const struct quantity *quantity)
{
	const char *label = text_keep(quantity_label(quantity));

	return quantity->extent ? text_phrase("%s [%s]", label, quantity->extent) : label;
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
	return !comparison->options.metrics || text_matches_any(comparison->options.metrics, name);
}

bool comparison_is_abridged(const struct comparison *comparison)
{
	const struct compare_options *options = &comparison->options;

	return options->is_for_people && !options->all_rows && !options->metrics;
}

bool score_is_rate(const struct quantity *score)
{
	const enum result_kind by_unit =
		score->unit ? result_nature_of_unit(score->unit).kind : RESULT_UNTOLD;

	return !score->mixed && (by_unit ?: result_nature_of_name(score->name).kind) == RESULT_RATE;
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
		    result_standing(quantity->name) != STANDING_ASIDE &&
		    comparison_wants(comparison, quantity->name) &&
		    !(streq(quantity->name, RESULT_ELAPSED) && scores->len))
			g_ptr_array_add(scores, quantity);
	return scores;
}

enum {
	RUN_RANGES_SHOWN = 8
};

void comparison_add_caveat(struct comparison *comparison, enum caveat_kind kind,
			   const struct compare_group *group, GPtrArray *lines, const char *format,
			   ...)
{
	const char *text = text_keep(FORMAT_ARGUMENTS(format));

	lines = own(comparison->owner, lines ?: strings_new(), g_ptr_array_unref);

	struct caveat *caveat = VALUE_OF(struct caveat, comparison->caveat_index,
					 text_phrase("%d %s\n%s", kind, text, joined(lines, "\n")));

	if (!caveat->text) {
		*caveat = (struct caveat){ kind, text, lines, owned_list(comparison->owner) };
		g_ptr_array_add(comparison->caveats, caveat);
	}
	if (group &&
	    (!caveat->groups->len || caveat->groups->pdata[caveat->groups->len - 1] != group))
		g_ptr_array_add(caveat->groups, (void *)group);
}

static int by_id(const void *a, const void *b)
{
	return order_of((double)*(const int64_t *)a, (double)*(const int64_t *)b);
}

const char *trials_describe(const GPtrArray *trials)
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
	return text_keep(g_string_free(out, false));
}

struct comparison *comparison_new(const struct compare_options *options)
{
	struct owner *owner = owner_new();
	struct comparison *comparison = OWNED(owner, struct comparison, 1);

	*comparison = (struct comparison){
		.options = *options,
		.sides = owned_list(owner),
		.group_keys = owned_list(owner),
		.groups = owned_list(owner),
		.quantities = owned_list(owner),
		.scores = owned_list(owner),
		.repeats = owned_list(owner),
		.telemetry = owned_list(owner),
		.telemetry_notes = own(owner, strings_new(), g_ptr_array_unref),
		.workloads = own(owner, g_hash_table_new(NULL, NULL), g_hash_table_unref),
		.accounts = owned_list(owner),
		.caveats = owned_list(owner),
		.figures = own(owner, by_text_new(NULL), g_hash_table_unref),
		.caveat_index = own(owner, by_text_new(g_free), g_hash_table_unref),
		.owner = owner,
	};
	if (options->confidence == 0)
		comparison->options.confidence = STATS_CONFIDENCE;
	if (!g_strcmp0(options->scope, SCOPE_SYSTEM))
		comparison->options.scope = NULL;
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	if (comparison)
		owner_free(comparison->owner);
}
