/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The start and end of a task's stall, and keeping the longest as events. */
#pragma once

#include "timer.h"

/* By stall_key(). The daemon empties it, and gives it its real size. */
struct {
	__uint(type, 1 /* BPF_MAP_TYPE_HASH */);
	__uint(key_size, sizeof(uint64_t));
	__uint(value_size, sizeof(struct stall_event));
} stall_events SEC(".maps");

enum {
	BPF_NOEXIST = 1,
	/* The program and the kernel's call of it, at the top of each stack. */
	OWN_FRAMES = 2,
};

static __always_inline struct place task_place(enum family family)
{
	return (struct place){ task_memcg_id(current_task()), ALL_NODES, family };
}

/* Labels a timer with the process, and starts it. */
static __always_inline int stall_begin(enum family family, struct timer *timer)
{
	const struct shared *state = element(&shared, 0);

	if (state && state->recorder_pid == bpf_get_current_pid_tgid() >> 32)
		timer->label[0] = LABEL_RECORDER;
	else
		bpf_probe_read_kernel_str(timer->label, COMM_BYTES,
					  FIELD(current_task(), group_leader)->comm);
	timer_start_as(family, timer);
	return 0;
}

static __always_inline uint64_t stall_key(enum family family, uint64_t ns)
{
	return ns << TAG_HASH_SHIFT | family;
}

static __always_inline bool store_stall(void *context, enum family family,
					const struct ended *stall, uint32_t order)
{
	const struct task_struct *task = (const void *)stall->timer.task;
	const uint64_t key = stall_key(family, stall->ns);
	struct stall_event event = {
		.start_ns = stall->timer.start_ns,
		.ns = stall->ns,
		.cgroup = stall->timer.place.cgroup,
		.pid = BPF_CORE_READ(task, tgid),
		.order = order,
		.family = family,
	};

	/* A sleep may end in an interrupt, whose stack is not the task's. */
	if (stall->timer.task == bpf_get_current_task()) {
		const long bytes =
			bpf_get_stack(context, event.stack, sizeof(event.stack), OWN_FRAMES);

		event.frames = bytes > 0 ? (uint64_t)bytes / sizeof(event.stack[0]) : 0;
	}
	bpf_probe_read_kernel_str(event.comm, sizeof(event.comm), task->comm);
	charge(GROUP_OTHER, COST_STACK_NS);
	return bpf_map_update_elem(&stall_events, &key, &event, BPF_NOEXIST) == 0;
}

/*
 * Keeps a stall that passes the threshold, if it is among the longest of its family since the
 * daemon last took them. CPUs may race for a place in that list, which can only leave an event too
 * many in the map: one is removed only for as many longer ones as the list holds.
 */
static __always_inline void report_stall(void *context, enum family family,
					 const struct ended *stall, uint32_t order)
{
	struct shared *state = element(&shared, 0);

	if (!state || stall->ns < settings.stall_threshold_ns)
		return;

	volatile uint64_t *longest = state->longest_ns[family - FIRST_STALL], *least = longest;
	uint64_t least_ns = *least;

	for (int i = 1; i < LONGEST_STALLS; i++) {
		const uint64_t ns = longest[i];

		if (ns < least_ns) {
			least = &longest[i];
			least_ns = ns;
		}
	}
	if (stall->ns <= least_ns || !store_stall(context, family, stall, order)) {
		lose(LOST_STALL_EVENT);
		return;
	}
	*least = stall->ns;
	if (least_ns &&
	    bpf_map_delete_elem(&stall_events, &(uint64_t){ stall_key(family, least_ns) }) == 0)
		lose(LOST_STALL_EVENT);
}
