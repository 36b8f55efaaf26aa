/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Timers for what a task may sleep in. The daemon counts a running timer's time at each sample, and
 * its end counts the rest. A task has at most one timer of each family, and all lie in one set.
 *
 * The kernel may skip the program for an end. So the daemon first asks whether the task is still
 * where its timer says (timers.bpf.c), and a timer that is started again or outlives its task is
 * given up.
 */
#pragma once

#include "aggregate.h"

SHARED_ARRAY(timer_tags, struct tag_set);
SHARED_ARRAY(timers, struct timer);

struct ended {
	struct timer timer;
	uint64_t ns;
	struct sums *sums;
};

static __always_inline uint64_t timer_tag(uint64_t task, enum family family)
{
	return tag_of(hash_in(0, task), family);
}

static __always_inline bool task_has(uint32_t flag)
{
	return FIELD(current_task(), flags) & flag;
}

/* kswapd has PF_MEMALLOC also while it sleeps. */
static __always_inline enum witness usual_witness(void)
{
	const uint32_t flags = FIELD(current_task(), flags);

	return flags & PF_KSWAPD     ? WITNESS_RECLAIM_STATE
	       : flags & PF_MEMALLOC ? WITNESS_MEMALLOC
				     : WITNESS_NONE;
}

/* Counts it as lost, unless the daemon has given it up already. */
static __always_inline void timer_give_up(struct timer *kept)
{
	if (take_time(&kept->counted_ns))
		lose(LOST_END);
}

/*
 * `timer` holds the place, label and note, and a witness if the task doesn't show it yet. Its end
 * finds it under `family`, which may differ from the one that it counts in.
 */
static __always_inline void timer_start_as(enum family family, const struct timer *timer)
{
	const uint64_t task = bpf_get_current_task();
	const uint64_t tag = timer_tag(task, family);
	struct tag_set *set = element(&timer_tags, set_of(tag));

	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	if (!set)
		return;

	uint32_t way = find_way(set, tag);

	if (way == NO_WAY)
		way = claim_way(set, tag);
	if (way == NO_WAY) {
		lose(LOST_TIMER);
		return;
	}

	struct timer *kept = element(&timers, set_of(tag) * WAYS + way);

	if (!kept)
		return;
	if (kept->counted_ns)
		timer_give_up(kept);
	*kept = *timer;
	kept->task = task;
	kept->witness = timer->witness ?: usual_witness();
	kept->start_ns = bpf_ktime_get_boot_ns();
	PUBLISH(kept->counted_ns, kept->start_ns);
}

static __always_inline void timer_start(const struct timer *timer)
{
	timer_start_as(timer->place.family, timer);
}

/* Copies a task's timer, and frees it. Its counted_ns is 0 if the daemon has given it up. */
static __always_inline bool timer_take_from(uint64_t task, enum family family, struct timer *timer)
{
	const uint64_t tag = timer_tag(task, family);
	struct tag_set *set = element(&timer_tags, set_of(tag));
	uint64_t way = set ? find_way(set, tag) : NO_WAY;

	barrier_var(way);
	if (!set || way >= WAYS)
		return false;

	struct timer *kept = element(&timers, set_of(tag) * WAYS + way);

	if (!kept)
		return false;
	*timer = *kept;
	timer->counted_ns = take_time(&kept->counted_ns);
	PUBLISH(set->tags[way], 0);
	return true;
}

static __always_inline bool timer_take(enum family family, struct timer *timer)
{
	return timer_take_from(bpf_get_current_task(), family, timer);
}

/* Counts the event of a timer that was taken, and the rest of its time. */
static __always_inline bool timer_count(struct ended *ended)
{
	const uint64_t now_ns = bpf_ktime_get_boot_ns();

	charge(GROUP_OTHER, 2 * COST_AGGREGATE_NS);
	if (!ended->timer.counted_ns)
		return false;
	ended->ns = now_ns - ended->timer.start_ns;
	ended->sums = sums_for(ended->timer.place, ended->timer.label, 2, false);
	add(ended->sums, VALUE_COUNT, 1);
	if (!add_length(ended->sums, ended->ns))
		return false;
	if (now_ns > ended->timer.counted_ns)
		add(ended->sums, VALUE_NS, now_ns - ended->timer.counted_ns);
	return true;
}

/* Takes and counts the task's timer. False, and counted as lost, if it had no start. */
static __always_inline bool timer_stop(enum family family, struct ended *ended)
{
	if (timer_take(family, &ended->timer))
		return timer_count(ended);
	lose(LOST_UNPAIRED);
	return false;
}
