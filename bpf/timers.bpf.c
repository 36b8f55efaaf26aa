// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a timer whose end was missed from running on, and tells the daemon its own process id. */
#include "task_state.h"
#include "timer.h"

/* Run by the daemon, with the index of a running timer that has a witness. */
SEC("raw_tp")
int is_under_way(const uint64_t *args)
{
	const struct timer *timer = element(&timers, args[0]);

	if (!timer)
		return false;

	const struct task_struct *task = (const void *)timer->task;
	const bool reclaims = BPF_CORE_READ(task, flags) & PF_MEMALLOC;

	switch (timer->witness) {
	case WITNESS_MEMALLOC:
		return reclaims;
	case WITNESS_RECLAIM_STATE:
		return BPF_CORE_READ(task, reclaim_state) != NULL;
	case WITNESS_KILLABLE_SLEEP:
		return task_state(timer->task) == TASK_KILLABLE;
	case WITNESS_SLEEP_BEFORE_RECLAIM:
		return reclaims && !BPF_CORE_READ(task, reclaim_state) &&
		       task_sleeps(timer->task) != timer->note;
	default:
		return false;
	}
}

SEC("tp_btf/sched_process_exit")
int task_exits(const uint64_t *args)
{
	const uint64_t own = timer_tag(bpf_get_current_task(), FAMILY_NONE);
	struct tag_set *set = element(&timer_tags, set_of(own));

	charge(GROUP_OTHER, COST_HOOK_NS);
	for (uint32_t way = 0; set && way < WAYS; way++) {
		if ((set->tags[way] ^ own) >> TAG_HASH_SHIFT)
			continue;

		struct timer *kept = element(&timers, set_of(own) * WAYS + way);

		if (kept)
			timer_give_up(kept);
		PUBLISH(set->tags[way], 0);
	}
	return 0;
}

/* Run by the daemon. In a pid namespace, getpid() gives another number than programs see. */
SEC("raw_tp")
int own_process(const uint64_t *args)
{
	return (int)(bpf_get_current_pid_tgid() >> 32);
}
