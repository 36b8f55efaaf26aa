// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two sleeps that lie outside of reclaim's tracepoints: the penalty for exceeding memory.high, and
 * the wait for kswapd before direct reclaim.
 *
 * The function that imposes the penalty runs on many returns to user space, and reclaims too. So
 * the penalty is recognised at the sleep itself: a killable one with a timeout, in a cgroup that is
 * over its limit. Where PSI is on, it must also count the task as stalled. By fentry the sleep ends
 * when the task runs again, and by tracepoints when it is woken, so its event then has no stack.
 */
#include "stall.h"
#include "task_state.h"

enum {
	LIMITS_CHECKED_MAX = 32, /* of a task's cgroup and its ancestors */
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct page_counter {
	struct {
		int64_t counter;
	} usage;
	unsigned long high;
};

struct mem_cgroup___counters {
	struct page_counter memory;
	struct page_counter swap;
};

/* What schedule_timeout() has on its stack. It begins with the kernel's timer. */
struct process_timer {
	struct task_struct *task;
};

#pragma clang attribute pop

static __always_inline bool is_over_high(uint64_t counter)
{
	return peek(counter + OFFSET(page_counter, usage)) >
	       peek(counter + OFFSET(page_counter, high));
}

static __always_inline bool memcg_is_over_high(void)
{
	uint64_t memcg = (uint64_t)task_memcg(current_task());

	for (int depth = 0; depth < LIMITS_CHECKED_MAX; depth++) {
		const uint64_t parent = peek(memcg + OFFSET(cgroup_subsys_state, parent));

		if (!parent)
			break;
		if (is_over_high(memcg + OFFSET(mem_cgroup___counters, memory)) ||
		    is_over_high(memcg + OFFSET(mem_cgroup___counters, swap)))
			return true;
		memcg = parent;
	}
	return false;
}

static __always_inline int killable_sleep_begins(void)
{
	if (!has_memcg() || task_has(PF_MEMALLOC) || psi_denies_stall(bpf_get_current_task()) ||
	    !memcg_is_over_high())
		return 0;

	struct shared *state = element(&shared, 0);

	if (state && !state->has_seen_penalty)
		state->has_seen_penalty = true;
	return stall_begin(STALL_HIGH, &(struct timer){ .place = task_place(STALL_HIGH),
							.witness = WITNESS_KILLABLE_SLEEP });
}

static __always_inline int sleep_ends(void *context, uint64_t task)
{
	struct ended stall;

	charge(GROUP_OTHER, COST_HOOK_NS);
	if (timer_take_from(task, STALL_HIGH, &stall.timer) && timer_count(&stall))
		report_stall(context, STALL_HIGH, &stall, NO_ORDER);
	return 0;
}

SEC("fentry/schedule_timeout_killable")
int penalty_enter(uint64_t *args)
{
	charge(GROUP_OTHER, COST_HOOK_NS);
	return killable_sleep_begins();
}

SEC("fexit/schedule_timeout_killable")
int penalty_exit(uint64_t *args)
{
	return sleep_ends(args, bpf_get_current_task());
}

/* The task that a timer wakes. For a timer of another kind it is whatever lies behind that. */
static __always_inline uint64_t sleeper_of(const uint64_t *args)
{
	return peek(address_in(&args[0]) + OFFSET(process_timer, task));
}

/* This is rarer than timer_start, which also comes with each change of a network timer. */
SEC("tp_btf/timer_init")
int penalty_begin(uint64_t *args)
{
	const uint64_t task = bpf_get_current_task();

	charge(GROUP_OTHER, COST_HOOK_NS);
	if (task_state(task) != TASK_KILLABLE || sleeper_of(args) != task)
		return 0;
	return killable_sleep_begins();
}

/*
 * This comes both when a timer expires, and when a task that woke early removes it. It also comes
 * when any timer is moved, with interrupts off, so it does nothing until there has been a penalty.
 */
SEC("tp_btf/timer_cancel")
int penalty_end(uint64_t *args)
{
	const struct shared *state = element(&shared, 0);

	if (state && state->has_seen_penalty)
		return sleep_ends(args, sleeper_of(args));
	charge(GROUP_OTHER, COST_HOOK_NS);
	return 0;
}

SEC("fentry/throttle_direct_reclaim")
int wait_enter(uint64_t *args)
{
	return stall_begin(STALL_WAIT, &(struct timer){ .place = task_place(STALL_WAIT),
							.note = task_sleeps(bpf_get_current_task()),
							.witness = WITNESS_SLEEP_BEFORE_RECLAIM });
}

/* It is called before each direct reclaim, and mostly returns at once. */
SEC("fexit/throttle_direct_reclaim")
int wait_exit(uint64_t *args)
{
	struct ended stall;

	charge(GROUP_OTHER, COST_HOOK_NS);
	if (timer_take(STALL_WAIT, &stall.timer) &&
	    task_sleeps(stall.timer.task) != stall.timer.note && timer_count(&stall))
		report_stall(args, STALL_WAIT, &stall, NO_ORDER);
	return 0;
}
