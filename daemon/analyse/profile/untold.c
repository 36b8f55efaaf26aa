// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function's cost is too low on a side whose stacks lack callers or names. Where more is lacking
 * on the cheaper side, in the function's own processes, that may be all of its change.
 */

#include "analyse/profile/names.h"
#include "analyse/profile/steps.h"
#include "analyse/profile/switching.h"

/* A verdict is withheld if what is lacking could be this share of the change. */
#define COVERED_SHARE 0.5
/* Where this share of a process lacks callers, a total is wrong even if both sides lack them. */
#define MOST_SHARE 0.5

enum lack {
	LACK_CALLERS,
	LACK_START,    /* only the C library's frames at the root */
	LACK_NAMES,    /* of any frame */
	LACK_OWN_NAME, /* of the innermost */
	LACKS
};

enum {
	SPACES = 2 /* user and kernel */
};

struct cut {
	double weight[SIDES];
};

/* The processes of one name. Those that only one side has are one group: ./old may be ./new. */
struct process_group {
	GPtrArray *stacks[SIDES];
	double weight[SIDES][SPACES]; /* of the stacks that have frames there */
	double lacking[SIDES][SPACES][LACKS];
	GHashTable *cuts;	  /* struct cut, by place_of_cut() */
	double other_cuts[SIDES]; /* the cost of each side's cuts that the other doesn't share */
	bool is_folded;		  /* where a root frame may be a function or the process */
};

/* For one row: the cost that each side may have hidden. */
struct hidden {
	double cost[SIDES][LACKS];
	const struct process_group *last; /* that was added */
};

/* Folded text has code without a name as its file's, in brackets. */
static bool is_unnamed(GHashTable *unmatched, const struct frame *frame)
{
	if (*frame->function != '[')
		return false;
	return g_hash_table_contains(unmatched, frame->function) ||
	       streq(frame->function, FUNCTION_UNKNOWN) ||
	       ((frame->kernel || !*frame->object) && g_str_has_suffix(frame->function, "]") &&
		!strchr(frame->function, ' ') && !streq(frame->function, FUNCTION_LOST) &&
		!streq(frame->function, FUNCTION_UNLISTED));
}

/* The outermost function that a marked stack has, and how deep it recurs there. Interned. */
static const char *place_of_cut(const struct stack *stack, unsigned int outermost)
{
	unsigned int calls = 0;

	for (unsigned int i = outermost; i < stack->depth; i++)
		calls += stack->frames[i] == stack->frames[outermost];
	return text_phrase("%u %s", calls, stack->frames[outermost]->function);
}

static void add_stack(GHashTable *unmatched, struct process_group *group, enum diff_side side,
		      const struct stack *stack)
{
	const struct frame *leaf = stack_leaf(stack);
	const unsigned int first = !*stack->comm && !stack->frames[0]->kernel && stack->depth > 1;
	unsigned int frames[SPACES] = {}, unnamed[SPACES] = {};

	group->is_folded |= !*stack->comm;
	if (stack_lacks_own_callers(stack) && first + 1 < stack->depth)
		VALUE_OF(struct cut, group->cuts, place_of_cut(stack, first + 1))->weight[side] +=
			stack->weight;

	g_ptr_array_add(group->stacks[side], (void *)stack);
	for (unsigned int i = first; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		/* A walk that has lost its way ends at addresses that are in no file. */
		if (!frames[frame->kernel] && frame != leaf && !*frame->object &&
		    is_unnamed(unmatched, frame))
			continue;
		frames[frame->kernel]++;
		unnamed[frame->kernel] += is_unnamed(unmatched, frame);
	}
	for (int kernel = 0; kernel < SPACES; kernel++) {
		double *lacking = group->lacking[side][kernel];

		/* Kernel threads and exiting tasks have no user frames to lack. */
		if (kernel ? !leaf->kernel : stack->frames[first]->kernel)
			continue;
		group->weight[side][kernel] += stack->weight;

		if (frames[kernel] < 2 || (!kernel && stack_lacks_own_callers(stack)))
			lacking[LACK_CALLERS] += stack->weight;
		else if (!kernel && stack_is_cut_short(stack))
			lacking[LACK_START] += stack->weight;
		lacking[LACK_NAMES] += unnamed[kernel] * stack->weight;
	}
	group->lacking[side][leaf->kernel][LACK_OWN_NAME] +=
		is_unnamed(unmatched, leaf) ? stack->weight : 0;
}

static bool has_paths(const struct profile_diff *diff, enum diff_side side)
{
	const unsigned int *path_of = diff->state->sides[side].path_of;

	for (unsigned int i = 0; path_of && i < diff->sides[side].profile->stacks->len; i++)
		if (path_of[i] != NO_ROW)
			return true;
	return false;
}

static GPtrArray *group_processes(const struct profile_diff *diff, struct owner *owner)
{
	g_autoptr(GHashTable) in_a = by_text_new(NULL), in_b = by_text_new(NULL);
	g_autoptr(GHashTable) by_name = by_text_new(NULL);
	GHashTable *names[SIDES] = { in_a, in_b };
	GPtrArray *groups = owned_list(owner);
	/* If both sides have the paths' function, no other stack can hold a path. */
	const bool only_paths = has_paths(diff, SIDE_A) && has_paths(diff, SIDE_B);

	for (int side = 0; side < SIDES; side++)
		for_each(const struct stack *, stack, diff->sides[side].profile->stacks)
			g_hash_table_add(names[side], (void *)stack_process(stack));
	for (int side = 0; side < SIDES; side++) {
		for_each(const struct stack *, stack, diff->sides[side].profile->stacks) {
			const char *own = stack_process(stack);
			const char *name = g_hash_table_contains(names[!side], own) ? own : "";
			struct process_group *group = g_hash_table_lookup(by_name, name);

			if (streq(stack_leaf(stack)->function, FUNCTION_SWITCHING) ||
			    (only_paths &&
			     diff->state->sides[side].path_of[stack->index] == NO_ROW))
				continue;
			if (!group) {
				group = OWNED(owner, struct process_group, 1);
				group->stacks[SIDE_A] = owned_list(owner);
				group->stacks[SIDE_B] = owned_list(owner);
				group->cuts = own(owner, by_text_new(g_free), g_hash_table_unref);
				g_hash_table_insert(by_name, (void *)name, group);
				g_ptr_array_add(groups, group);
			}
			add_stack(diff->state->unmatched, group, side, stack);
		}
	}
	return groups;
}

/* What a side lacks beyond what the other does, both as a cost and as a share of the group. */
static double hidden_cost(const struct profile_diff *diff, const struct process_group *group,
			  enum diff_side side, bool kernel, enum lack lack)
{
	double all[SIDES], lacking[SIDES];

	for (int each = 0; each < SIDES; each++) {
		all[each] = group->weight[each][kernel] * diff->sides[each].cost_per_weight;
		lacking[each] =
			group->lacking[each][kernel][lack] * diff->sides[each].cost_per_weight;
	}
	if (!(all[SIDE_A] > 0 && all[SIDE_B] > 0))
		return 0;
	if (lack == LACK_CALLERS && !kernel && skips_callers(diff, side))
		return all[side];
	if (lack == LACK_CALLERS && !group->is_folded && lacking[side] > MOST_SHARE * all[side])
		return lacking[side];
	return CLAMP(lacking[side] - lacking[!side] * fmax(1, all[side] / all[!side]), 0,
		     all[side]);
}

static void add_hidden(const struct profile_diff *diff, const struct process_group *group,
		       bool kernel, struct hidden *hidden)
{
	if (hidden->last == group)
		return;
	hidden->last = group;
	for (int side = 0; side < SIDES; side++)
		for (enum lack lack = 0; lack < LACKS; lack++)
			hidden->cost[side][lack] +=
				fmax(hidden_cost(diff, group, side, kernel, lack),
				     lack == LACK_CALLERS && !kernel ? group->other_cuts[side] : 0);
}

/* Stacks that are cut as often on both sides may still be cut in other places. */
static void find_other_cuts(const struct profile_diff *diff, struct process_group *group)
{
	g_autoptr(GList) cuts = g_hash_table_get_values(group->cuts);

	for (const GList *item = cuts; item; item = item->next) {
		const double *weight = ((const struct cut *)item->data)->weight;

		for (int side = 0; side < SIDES; side++)
			group->other_cuts[side] +=
				fmax(0, weight[side] * diff->sides[side].cost_per_weight -
						weight[!side] * diff->sides[!side].cost_per_weight);
	}
}

static void add_to_rows(const struct profile_diff *diff, const struct process_group *group,
			enum diff_side side, struct hidden *by_row)
{
	const struct side_state *state = &diff->state->sides[side];

	for_each(const struct stack *, stack, group->stacks[side]) {
		for (unsigned int i = 0; !state->path_of && i < stack->depth; i++)
			add_hidden(diff, group, stack->frames[i]->kernel,
				   &by_row[state->function_of[stack->frames[i]->index]]);
		if (state->path_of && state->path_of[stack->index] != NO_ROW)
			add_hidden(diff, group, !state->leaves_kernel[stack->index],
				   &by_row[state->path_of[stack->index]]);
	}
}

static double function_hidden(const struct profile_diff *diff, enum diff_measure measure,
			      const struct diff_row *row, const struct hidden *hidden)
{
	const enum diff_side cheaper = diff_row_change(row) > 0 ? SIDE_A : SIDE_B;
	const double *cost = hidden->cost[cheaper];
	const bool is_seen = row->samples[cheaper] > 0 ||
			     row_at(diff, MEASURE_TOTAL, row->frame->index)->samples[cheaper] > 0;
	/* If a run has the name anywhere, it has it everywhere. */
	const bool is_named =
		is_seen && (row->frame->kernel || !diff->state->sides[cheaper].is_partly_named);

	if (measure == MEASURE_SELF || profile_diff_is_flat(diff))
		return is_named ? 0 : cost[LACK_OWN_NAME];
	/* Frame pointers, by which the other side may have been recorded, don't lead that far. */
	if (is_runtime_start(row->frame->function))
		return is_seen ? cost[LACK_CALLERS] + cost[LACK_START] : INFINITY;
	return cost[LACK_CALLERS] + (is_named ? 0 : cost[LACK_NAMES]);
}

/* What one path loses to a lack, another gains. */
static double path_hidden(const struct hidden *hidden)
{
	const double *a = hidden->cost[SIDE_A], *b = hidden->cost[SIDE_B];

	return fmax(a[LACK_CALLERS] + a[LACK_NAMES], b[LACK_CALLERS] + b[LACK_NAMES]);
}

/* The rows keep their part in the others' q, which so doesn't depend on what is lacking. */
static void withhold_if_covered(const struct profile_diff *diff, enum diff_measure measure,
				struct diff_row *row, const struct hidden *hidden)
{
	const bool is_path = diff->state->sides[SIDE_A].path_of;
	const double cost =
		is_path ? path_hidden(hidden) : function_hidden(diff, measure, row, hidden);

	row->untold = diff_row_changed(row) && (is_unnamed(diff->state->unmatched, row->frame) ||
						cost >= COVERED_SHARE * fabs(diff_row_change(row)));
	if (!row->untold)
		return;
	row->p = row->q = NAN;
	row->verdict = DIFF_UNKNOWN;
}

void diff_withhold_untold(struct profile_diff *diff)
{
	scoped(owner_free) struct owner *owner = owner_new();

	diff_match_stripped(diff);

	const GPtrArray *groups = group_processes(diff, owner);
	struct hidden *by_row = OWNED(owner, struct hidden, diff->state->names->frames->len + 1);

	for_each(struct process_group *, group, groups) {
		find_other_cuts(diff, group);
		for (int side = 0; side < SIDES; side++)
			add_to_rows(diff, group, side, by_row);
	}
	for (int measure = 0; measure < MEASURES; measure++)
		for_each_value(struct diff_row, row, diff->rows[measure])
			withhold_if_covered(diff, measure, row, &by_row[row->frame->index]);
}
