// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/waits.h"

#include "analyse/profile/copy.h"
#include "collect/workload/causes.h"
#include "collect/workload/roles.h"

static bool is_idle(const struct stack *stack)
{
	enum grade grade;

	role_named(stack->role, &grade);
	return grade == GRADE_BYSTANDER || cause_named(stack->cause) == CAUSE_IDLE;
}

int profile_load_waits(struct store *store, const struct pick *pick, bool with_idle,
		       struct profile **waits)
{
	scoped(profile_free) struct profile *all = NULL;
	const int found = store_profile_load_kind(store, pick, PROFILE_WAITS, &all);

	TRY(found);
	*waits = profile_new_like(all);
	for_each(const struct stack *, stack, all->stacks) {
		struct stack timed = *stack;

		/* What compares and draws profiles finds a stack's time there. */
		timed.cpu_ns = stack->weight;
		if (with_idle || !is_idle(stack))
			profile_add_copy(*waits, &timed);
	}
	return found;
}
