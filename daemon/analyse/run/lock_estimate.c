// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/lock_estimate.h"

#include <math.h>

/* Parts of names, which cover the paravirtual variants and the compiler's clones. */
static const char *const lock_code[] = { "spin_lock", "spin_unlock", "kvm_wait",
					 "pv_wait",   "safe_halt",   NULL };

/* Functions that take lru_lock themselves, or into which one that does is often inlined. */
static const char *const lock_users[] = {
	"lruvec_lock",
	"lruvec_relock",
	"lruvec_unlock",
	"lock_page_lruvec",
	"shrink_lruvec",
	"shrink_inactive_list",
	"shrink_active_list",
	"_to_lru",
	"prepare_scan_co",
	"lru_note_cost",
	"evict_folios",
	"inc_max_seq",
	"walk_mm",
	"lru_gen_look_around",
	"lru_gen_change_state",
	"isolate_migratepages_block",
	"folio_batch_move_lru",
	"pagevec_lru_",
	"release_pages",
	"folios_put_refs",
	"page_cache_release",
	"isolate_lru",
	"mlock_folio_batch",
	"mlock_pagevec",
	"check_move_unevictable",
	NULL,
};

static bool is_one_of(const struct frame *frame, const char *const *parts)
{
	for (; frame->kernel && *parts; parts++)
		if (strstr(frame->function, *parts))
			return true;
	return false;
}

bool may_take_lru_lock(const struct frame *frame)
{
	return is_one_of(frame, lock_users);
}

static bool may_be_in_lru_lock(const struct stack *stack)
{
	unsigned int callers = stack->depth;

	while (callers && is_one_of(stack->frames[callers - 1], lock_code))
		callers--;
	return callers && may_take_lru_lock(stack->frames[callers - 1]);
}

static bool names_the_kernel(const struct profile *profile)
{
	for_each(const struct frame *, frame, profile->frames)
		if (frame->kernel && !streq(frame->function, FUNCTION_UNKNOWN))
			return true;
	return false;
}

double lru_lock_estimate_ns(const struct profile *profile)
{
	double ns = 0;

	if (profile->flat || profile->user_only || isnan(profile->cpu_ns) ||
	    !names_the_kernel(profile))
		return NAN;
	for_each(const struct stack *, stack, profile->stacks)
		if (may_be_in_lru_lock(stack))
			ns += stack->cpu_ns;
	return ns;
}
