// SPDX-License-Identifier: GPL-2.0-or-later
/* Which function of A is which of B, and what their place in the stacks says about a change. */

#include "analyse/profile/steps.h"

/* The share of a caller's change that one callee must have to stand for it. */
#define PASSED_ON_SHARE 0.9

/* Functions of one name that are in a library or program which only one side has. */
struct strays {
	const struct frame *frame[SIDES];
	unsigned int count[SIDES];
};

struct matcher {
	struct diff_state *state;
	GHashTable *objects[SIDES]; /* of user code */
	GHashTable *strays;	    /* by function name */
	GHashTable *by_name[2];	    /* the rows' frames that go by name alone: user, kernel */
	bool objects_known;
};

static bool is_stray(const struct matcher *matcher, enum diff_side side, const struct frame *frame)
{
	return !frame->kernel && !streq(frame->function, FUNCTION_UNKNOWN) &&
	       !g_hash_table_contains(matcher->objects[!side], frame->object);
}

static void count_strays(struct matcher *matcher, enum diff_side side,
			 const struct profile *profile)
{
	for_each(const struct frame *, frame, profile->frames) {
		if (!is_stray(matcher, side, frame))
			continue;

		struct strays *strays = VALUE_OF(struct strays, matcher->strays, frame->function);

		strays->frame[side] = frame;
		strays->count[side]++;
	}
}

static const struct frame *match_by_name(struct matcher *matcher, const struct frame *frame)
{
	GHashTable *known = matcher->by_name[frame->kernel];
	const struct frame *match = g_hash_table_lookup(known, frame->function);

	if (!match) {
		match = profile_frame(matcher->state->names, frame->object, frame->function,
				      frame->kernel);
		g_hash_table_insert(known, (void *)match->function, (void *)match);
	}
	return match;
}

/*
 * Kernel code may be a module in one build only, and folded text has no objects: those go by name.
 * So does a function that each side has once, in a program that the other lacks: ./old and ./new.
 */
static const struct frame *match(struct matcher *matcher, enum diff_side side,
				 const struct frame *frame)
{
	const struct strays *strays = g_hash_table_lookup(matcher->strays, frame->function);
	g_autofree char *both = NULL;

	if (frame->kernel ? !streq(frame->function, FUNCTION_UNKNOWN) : !matcher->objects_known)
		return match_by_name(matcher, frame);
	if (strays && strays->frame[side] == frame && strays->count[SIDE_A] == 1 &&
	    strays->count[SIDE_B] == 1)
		both = g_strconcat(strays->frame[SIDE_A]->object, " -> ",
				   strays->frame[SIDE_B]->object, NULL);
	return profile_frame(matcher->state->names, both ?: frame->object, frame->function,
			     frame->kernel);
}

static GHashTable *user_objects(const struct profile *profile)
{
	GHashTable *objects = by_text_new(NULL);

	for_each(const struct frame *, frame, profile->frames)
		if (!frame->kernel && !streq(frame->function, FUNCTION_LOST))
			g_hash_table_add(objects, (void *)frame->object);
	return objects;
}

static bool has_no_objects(const struct profile *profile)
{
	bool named = false;

	for_each(const struct frame *, frame, profile->frames) {
		if (frame->kernel)
			continue;
		if (*frame->object)
			return false;
		named |= !streq(frame->function, FUNCTION_UNKNOWN) &&
			 !streq(frame->function, FUNCTION_LOST);
	}
	return named;
}

void diff_match_functions(struct profile_diff *diff)
{
	const struct profile *a = diff->sides[SIDE_A].profile, *b = diff->sides[SIDE_B].profile;
	g_autoptr(GHashTable) a_objects = user_objects(a), b_objects = user_objects(b);
	g_autoptr(GHashTable) strays = by_text_new(g_free);
	g_autoptr(GHashTable) user = by_text_new(NULL);
	g_autoptr(GHashTable) kernel = by_text_new(NULL);
	struct matcher matcher = { diff->state,
				   { a_objects, b_objects },
				   strays,
				   { user, kernel },
				   !has_no_objects(a) && !has_no_objects(b) };

	count_strays(&matcher, SIDE_A, a);
	count_strays(&matcher, SIDE_B, b);
	for (int side = 0; side < SIDES; side++) {
		const GPtrArray *frames = diff->sides[side].profile->frames;
		unsigned int *function_of =
			OWNED(diff->state->owner, unsigned int, frames->len + 1);

		for_each(const struct frame *, frame, frames)
			function_of[frame->index] = match(&matcher, side, frame)->index;
		diff->state->sides[side].function_of = function_of;
	}
}

void diff_drop_process_names(struct profile_diff *diff, enum diff_side side)
{
	g_autoptr(GHashTable) comms = by_text_new(NULL);

	for_each(const struct stack *, stack, diff->sides[!side].profile->stacks)
		g_hash_table_add(comms, (void *)stack->comm);
	for_each(const struct stack *, stack, diff->sides[side].profile->stacks) {
		const struct frame *root = stack->frames[0];
		struct diff_row *row = row_at(diff, MEASURE_TOTAL,
					      diff->state->sides[side].function_of[root->index]);

		if (!*stack->comm && row->samples[!side] == 0 &&
		    g_hash_table_contains(comms, root->function))
			row->samples[side] = 0;
	}
}

/* Whether a caller's total stayed put although it gained or lost `callee`. */
static bool held(const struct diff_row *caller, const struct diff_row *callee)
{
	const double change = fabs(diff_row_change(caller));

	return change < fabs(diff_row_change(callee)) / 2 ||
	       (caller->verdict == DIFF_UNCLEAR && change < caller->cost[SIDE_A] / 10);
}

/*
 * For each function of the stack that the other side lacks, adds the stack's weight to `votes` if
 * it looks inlined into its caller there, and else subtracts it.
 */
static void vote_on_inlining(const struct profile_diff *diff, enum diff_side side,
			     const struct stack *stack, double *votes)
{
	const struct diff_row *caller = NULL;

	for (unsigned int i = 0; i < stack->depth; i++) {
		const unsigned int function =
			diff->state->sides[side].function_of[stack->frames[i]->index];
		const struct diff_row *row = row_at(diff, MEASURE_TOTAL, function);

		if (row->samples[!side] > 0)
			caller = row;
		else if (caller && caller->frame->kernel == row->frame->kernel && held(caller, row))
			votes[function] += stack->weight;
		else
			votes[function] -= stack->weight;
	}
}

void diff_mark_inlined(struct profile_diff *diff)
{
	const unsigned int count = diff->state->names->frames->len;
	g_autofree double *votes = NEW(double, count + 1);

	for (int side = 0; side < SIDES; side++)
		for_each(const struct stack *, stack, diff->sides[side].profile->stacks)
			vote_on_inlining(diff, side, stack, votes);
	for (unsigned int i = 0; i < count; i++) {
		const bool marked =
			votes[i] > 0 && !frame_is_unnamed(row_at(diff, MEASURE_TOTAL, i)->frame) &&
			!streq(row_at(diff, MEASURE_TOTAL, i)->frame->function, FUNCTION_CUT_SHORT);

		for (int measure = 0; measure < MEASURES; measure++)
			row_at(diff, measure, i)->probably_inlined =
				marked && may_be_one_sided(row_at(diff, measure, i));
	}
}

struct call {
	uint64_t pair; /* the caller's function in the upper half, the callee's in the lower */
	double change;
};

/* Of a function that recurs, the innermost call counts, so that no change is counted twice. */
static void add_calls(const struct profile_diff *diff, enum diff_side side,
		      const struct stack *stack, GHashTable *calls, const struct stack **seen_in)
{
	const unsigned int *function_of = diff->state->sides[side].function_of;
	const double cost = stack->weight * diff->sides[side].cost_per_weight;

	seen_in[function_of[stack_leaf(stack)->index]] = stack;
	for (unsigned int i = stack->depth - 1; i-- > 0;) {
		const unsigned int caller = function_of[stack->frames[i]->index];
		const uint64_t pair =
			(uint64_t)caller << 32 | function_of[stack->frames[i + 1]->index];
		struct call *call;

		if (seen_in[caller] == stack ||
		    !diff_row_changed(row_at(diff, MEASURE_TOTAL, caller)))
			continue;
		seen_in[caller] = stack;
		call = g_hash_table_lookup(calls, &pair);
		if (!call) {
			call = NEW(struct call, 1);
			call->pair = pair;
			g_hash_table_add(calls, call);
		}
		call->change += side == SIDE_B ? cost : -cost;
	}
}

static guint call_hash(const void *key)
{
	return (guint)(*(const uint64_t *)key * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

void diff_mark_passing_on(struct profile_diff *diff)
{
	g_autoptr(GHashTable) calls = g_hash_table_new_full(call_hash, g_int64_equal, g_free, NULL);
	g_autofree const struct stack **seen_in =
		NEW(const struct stack *, diff->state->names->frames->len + 1);
	GHashTableIter iterator;
	void *key;

	for (int side = 0; side < SIDES; side++)
		for_each(const struct stack *, stack, diff->sides[side].profile->stacks)
			add_calls(diff, side, stack, calls, seen_in);
	for (g_hash_table_iter_init(&iterator, calls);
	     g_hash_table_iter_next(&iterator, &key, NULL);) {
		const struct call *call = key;
		struct diff_row *caller = row_at(diff, MEASURE_TOTAL, call->pair >> 32);
		const struct diff_row *callee = row_at(diff, MEASURE_TOTAL, (uint32_t)call->pair);

		if (call->change / diff_row_change(caller) >= PASSED_ON_SHARE &&
		    diff_row_changed(callee) && !streq(callee->frame->function, FUNCTION_UNKNOWN))
			caller->passes_on = true;
	}
}
