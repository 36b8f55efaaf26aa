// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Only a stripped file has functions that are known by their address. Such a row is the same code
 * on both sides if every run that has the object has it stripped, and of the same build.
 */

#include "analyse/profile/steps.h"

/* The runs of each side in which something is seen. */
struct presence {
	unsigned int runs[SIDES];
	const struct diff_run *last;
};

/* "OBJECT" for any frame, or "OBJECT BUILD" for one that is known by its address. Interned. */
static const char *key_of(const struct frame *frame, bool with_build)
{
	const int length = (int)unnamed_build_length(frame->function);

	if (!with_build)
		return frame->object;
	return length ? text_phrase("%s %.*s", frame->object, length, frame->function) : NULL;
}

static void count_run(const struct profile *pool, enum diff_side side, const struct diff_run *run,
		      GHashTable *seen)
{
	g_autofree bool *has = NEW(bool, pool->frames->len + 1);

	for_each_value(const struct run_stack, entry, run->stacks) {
		const struct stack *stack = run_stack_in(pool, run, entry);

		for (unsigned int i = 0; i < stack->depth; i++)
			has[stack->frames[i]->index] = true;
	}
	for_each(const struct frame *, frame, pool->frames) {
		for (int with_build = 0; has[frame->index] && with_build < 2; with_build++) {
			const char *key = key_of(frame, with_build);
			struct presence *presence =
				key ? VALUE_OF(struct presence, seen, key) : NULL;

			if (presence && presence->last != run) {
				presence->last = run;
				presence->runs[side]++;
			}
		}
	}
}

void diff_match_stripped(struct profile_diff *diff)
{
	g_autoptr(GHashTable) seen = by_text_new(g_free);

	diff->state->unmatched = own(diff->state->owner, by_text_new(NULL), g_hash_table_unref);
	for (int side = 0; side < SIDES; side++)
		for_each_value(const struct diff_run, run, diff->state->sides[side].runs)
			count_run(diff->sides[side].profile, side, run, seen);
	for (int side = 0; side < SIDES; side++) {
		for_each(const struct frame *, frame, diff->sides[side].profile->frames) {
			const char *key = key_of(frame, true);
			const struct presence *build = key ? g_hash_table_lookup(seen, key) : NULL;

			if (!build)
				continue;

			const struct presence *object = g_hash_table_lookup(seen, frame->object);

			diff->state->sides[side].is_partly_named |=
				build->runs[side] < object->runs[side];
			if (!build->runs[!side] ||
			    memcmp(build->runs, object->runs, sizeof(build->runs)) != 0)
				g_hash_table_add(diff->state->unmatched, (void *)frame->function);
		}
	}
}
