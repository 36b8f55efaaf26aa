// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/copy.h"

struct profile *profile_new_like(const struct profile *other)
{
	struct profile *profile = profile_new();

	profile->kind = other->kind;
	profile->unit = other->unit;
	profile->flat = other->flat;
	profile->user_only = other->user_only;
	profile->seconds = other->seconds;
	return profile;
}

void profile_add_copy(struct profile *to, const struct stack *stack)
{
	const struct frame *frames[STACK_MAX_DEPTH];
	struct stack copy = *stack;

	copy.frames = frames;
	copy.depth = stack_is_lost(stack) ? 0 : MIN(stack->depth, STACK_MAX_DEPTH);
	for (unsigned int i = 0; i < copy.depth; i++)
		frames[i] = profile_frame(to, stack->frames[i]->object, stack->frames[i]->function,
					  stack->frames[i]->kernel);
	profile_add(to, &copy);
}
