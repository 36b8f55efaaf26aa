// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions that the sides call by different names: those that the user names, and likely ones. */

#include "analyse/profile/names.h"
#include "analyse/profile/steps.h"

/* The totals of a likely pair are within this factor. */
#define COST_FACTOR 2

enum {
	CANDIDATES_MAX = 200, /* of each side, the dearest first */
	PAIRS_LISTED = 5,
};

struct rename {
	const char *new_name;
	bool is_used;
};

static const char *stable(const char *function)
{
	return text_keep(stable_function_name(function));
}

void diff_read_renames(struct profile_diff *diff)
{
	struct diff_state *state = diff->state;

	state->renames = own(state->owner, by_text_new(g_free), g_hash_table_unref);
	for_each(const char *, text, diff->options.renames) {
		const char *equals = rename_divider(text);
		g_autofree char *old_name = g_strndup(text, (size_t)(equals - text));

		VALUE_OF(struct rename, state->renames, stable(old_name))->new_name =
			stable(equals + 1);
	}
	if (!diff->options.callers)
		return;

	const struct rename *rename =
		g_hash_table_lookup(state->renames, stable(diff->options.callers));

	state->callers = rename ? rename->new_name : stable(diff->options.callers);
}

char *diff_function_name(const struct profile_diff *diff, const char *function)
{
	g_autofree char *name = stable_function_name(function);
	struct rename *rename = g_hash_table_lookup(diff->state->renames, name);

	if (!rename)
		return g_steal_pointer(&name);
	rename->is_used = true;
	return g_strdup(rename->new_name);
}

/* Where a function that one side lacks is called, in its heaviest stack. */
struct place_in_stacks {
	const struct diff_row *row;
	double cost;
	double weight;		       /* of that stack */
	const struct diff_row *caller; /* the nearest that both sides have */
	unsigned int distance;
	const struct diff_row *callee; /* the next frame, or NULL */
};

static void place_functions(const struct profile_diff *diff, enum diff_side side,
			    const struct stack *stack, struct place_in_stacks *places)
{
	const unsigned int *function_of = diff->state->sides[side].function_of;
	const struct diff_row *caller = NULL;
	unsigned int distance = 0;

	for (unsigned int i = 0; i < stack->depth; i++, distance++) {
		const unsigned int function = function_of[stack->frames[i]->index];
		const struct diff_row *row = row_at(diff, MEASURE_TOTAL, function);

		if (row->samples[!side] > 0) {
			caller = row;
			distance = 0;
		} else if (caller && may_be_one_sided(row) && *row->frame->function != '[' &&
			   stack->weight > places[function].weight) {
			const struct diff_row *callee =
				i + 1 < stack->depth
					? row_at(diff, MEASURE_TOTAL,
						 function_of[stack->frames[i + 1]->index])
					: NULL;

			places[function] =
				(struct place_in_stacks){ row,	  row->cost[side], stack->weight,
							  caller, distance,	   callee };
		}
	}
}

static int dearest_first(const void *left, const void *right)
{
	const struct place_in_stacks *a = left, *b = right;

	return order_of(b->cost, a->cost);
}

/* A new array, which ends with a place without a row. */
static struct place_in_stacks *candidates_of(const struct profile_diff *diff, enum diff_side side)
{
	const unsigned int count = diff->state->names->frames->len;
	struct place_in_stacks *places = NEW(struct place_in_stacks, count + 1);

	for_each(const struct stack *, stack, diff->sides[side].profile->stacks)
		place_functions(diff, side, stack, places);
	qsort(places, count, sizeof(*places), dearest_first);
	places[MIN(count, CANDIDATES_MAX)].row = NULL;
	return places;
}

/* Whether more than half of each name's words are in the other, as in shrink_{page,folio}_list. */
static bool names_are_alike(const char *a, const char *b)
{
	g_auto(GStrv) of_a = g_strsplit_set(a, "_:", 0), of_b = g_strsplit_set(b, "_:", 0);
	unsigned int words[2] = {}, shared = 0;

	for (char **word = of_a; *word; word++) {
		words[0] += !!**word;
		shared += **word && g_strv_contains((const char *const *)of_b, *word);
	}
	for (char **word = of_b; *word; word++)
		words[1] += !!**word;
	return 2 * shared > MAX(words[0], words[1]);
}

static bool may_be_one(const struct place_in_stacks *a, const struct place_in_stacks *b)
{
	const struct frame *old = a->row->frame, *new = b->row->frame;

	return a->caller == b->caller && a->distance == b->distance && old->kernel == new->kernel &&
	       (old->kernel || streq(old->object, new->object)) &&
	       fabs(log(a->cost / b->cost)) < log(COST_FACTOR) &&
	       ((a->callee && a->callee == b->callee && a->callee->frame->kernel == old->kernel) ||
		names_are_alike(old->function, new->function));
}

/* NULL unless there is just one. */
static const struct place_in_stacks *only_match(const struct place_in_stacks *place,
						const struct place_in_stacks *others)
{
	const struct place_in_stacks *match = NULL;

	for (const struct place_in_stacks *other = others; other->row; other++) {
		if (!may_be_one(place, other))
			continue;
		if (match)
			return NULL;
		match = other;
	}
	return match;
}

void diff_pair_likely_renames(struct profile_diff *diff)
{
	g_autofree struct place_in_stacks *gone = candidates_of(diff, SIDE_A);
	g_autofree struct place_in_stacks *new = candidates_of(diff, SIDE_B);

	for (const struct place_in_stacks *old = gone; old->row; old++) {
		const struct place_in_stacks *match = only_match(old, new);

		if (!match || only_match(match, gone) != old)
			continue;
		for (int measure = 0; measure < MEASURES; measure++) {
			row_at(diff, measure, old->row->frame->index)->other_name =
				match->row->frame->function;
			row_at(diff, measure, match->row->frame->index)->other_name =
				old->row->frame->function;
		}
	}
}

void diff_note_renames(struct profile_diff *diff)
{
	g_autoptr(GList) names = g_hash_table_get_keys(diff->state->renames);
	g_autoptr(GPtrArray) unused = strings_new(), pairs = strings_new();

	for (const GList *name = names; name; name = name->next)
		if (!((const struct rename *)g_hash_table_lookup(diff->state->renames, name->data))
			     ->is_used)
			strings_add_sorted(unused, name->data);
	if (unused->len)
		diff_note(diff, "--rename changes nothing for %s: no sample has that name.",
			  listed(unused, PAIRS_LISTED));
	for_each_value(const struct diff_row, row, diff->rows[MEASURE_TOTAL])
		if (row->other_name && row->samples[SIDE_A] > 0)
			strings_add(pairs, "%s=%s", row->frame->function, row->other_name);
	if (pairs->len)
		diff_note(diff,
			  "Called in the same place at a like cost, and so perhaps renamed: %s. "
			  "--rename OLD=NEW compares such a pair as one function.",
			  listed(pairs, PAIRS_LISTED));
}
