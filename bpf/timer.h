/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Timers for what a task may sleep in. The daemon counts a running timer's time at each sample, and
 * its end counts the rest. A task has at most one timer of each family.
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

static __always_inline uint64_t timer_tag(enum family family)
{
	return tag_of(hash_in(family, (uint32_t)bpf_get_current_pid_tgid()), family);
}

/* `timer` holds the place, label and note. */
static __always_inline void timer_start(const struct timer *timer)
{
	const uint64_t tag = timer_tag(timer->place.family);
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
	*kept = *timer;
	kept->start_ns = bpf_ktime_get_boot_ns();
	PUBLISH(kept->counted_ns, kept->start_ns);
}

/* Copies the task's timer, and frees it. */
static __always_inline bool timer_take(enum family family, struct timer *timer)
{
	const uint64_t tag = timer_tag(family);
	struct tag_set *set = element(&timer_tags, set_of(tag));
	uint64_t way = set ? find_way(set, tag) : NO_WAY;
	struct timer *kept = element(&timers, set_of(tag) * WAYS + way);

	barrier_var(way);
	if (!set || !kept || way >= WAYS)
		return false;
	*timer = *kept;
	timer->counted_ns = take_time(&kept->counted_ns);
	PUBLISH(set->tags[way], 0);
	return true;
}

/* Counts the event and the rest of its time. False, and counted as lost, if it had no start. */
static __always_inline bool timer_stop(enum family family, struct ended *ended)
{
	charge(GROUP_OTHER, 2 * COST_AGGREGATE_NS);
	if (!timer_take(family, &ended->timer)) {
		lose(LOST_UNPAIRED);
		return false;
	}

	const uint64_t now_ns = bpf_ktime_get_boot_ns();

	ended->ns = now_ns - ended->timer.start_ns;
	ended->sums = sums_for(ended->timer.place, ended->timer.label, 2, false);
	add(ended->sums, VALUE_COUNT, 1);
	if (!add_length(ended->sums, ended->ns))
		return false;
	if (now_ns > ended->timer.counted_ns)
		add(ended->sums, VALUE_NS, now_ns - ended->timer.counted_ns);
	return true;
}
