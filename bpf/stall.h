/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The start and end of a task's stall, and keeping the longest as events. */
#pragma once

#include "timer.h"

/* By stall_key(). The daemon empties it, and gives it its real size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(uint64_t));
	__uint(value_size, sizeof(struct stall_event));
} stall_events SEC(".maps");

enum {
	DISPLACE_TRIES = 4,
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

/* The least of a list, and its place. */
static __always_inline uint64_t least_of(uint64_t *list, uint64_t **place)
{
	uint64_t least = UINT64_MAX;

	*place = list;
	for (int i = 0; i < LONGEST_STALLS; i++) {
		const uint64_t ns = *(volatile uint64_t *)&list[i];

		if (ns < least) {
			*place = &list[i];
			least = ns;
		}
	}
	return least;
}

/*
 * Puts a length in place of the least in the list. Returns the one that is out, which may be the
 * new one; or 0 if there was room, or other CPUs kept getting ahead.
 */
static __always_inline uint64_t displace_least(uint64_t *list, uint64_t ns)
{
	for (int tries = 0; tries < DISPLACE_TRIES; tries++) {
		uint64_t *place;
		const uint64_t least = least_of(list, &place);

		if (ns <= least)
			return ns;
		if (!settings.has_atomic_swaps)
			*(volatile uint64_t *)place = ns;
		else if (__sync_val_compare_and_swap(place, least, ns) != least)
			continue;
		return least;
	}
	return 0;
}

/*
 * Keeps a stall that passes the threshold, if it is among the longest of its family since the
 * daemon last took them. A lost race for the list can only leave an event too many in the map: one
 * is removed only for as many longer ones as the list holds.
 */
static __always_inline void report_stall(void *context, enum family family,
					 const struct ended *stall, uint32_t order)
{
	struct shared *state = element(&shared, 0);
	uint64_t *place;

	if (!state || stall->ns < settings.stall_threshold_ns)
		return;

	uint64_t *longest = state->longest_ns[family - FIRST_STALL];

	if (stall->ns <= least_of(longest, &place) || !store_stall(context, family, stall, order)) {
		lose(LOST_STALL_EVENT);
		return;
	}

	const uint64_t out_ns = displace_least(longest, stall->ns);

	if (out_ns && !bpf_map_delete_elem(&stall_events, &(uint64_t){ stall_key(family, out_ns) }))
		lose(LOST_STALL_EVENT);
}
