/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the programs on reclaim share. */
#pragma once

#include "timer.h"

struct scan_control___proactive {
	unsigned int proactive : 1;
} __attribute__((preserve_access_index));

/* Whether the reclaim under way was asked for through a `reclaim` file, and the kernel marks it. */
static __always_inline bool is_marked_proactive(void)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	const uint64_t state = (uint64_t)BPF_CORE_READ(task, reclaim_state);
	const struct scan_control___proactive *control =
		(const void *)(state - OFFSET(scan_control, reclaim_state));

	return bpf_core_field_exists(control->proactive) &&
	       BPF_CORE_READ_BITFIELD_PROBED(control, proactive);
}

static __always_inline void count(struct place place, enum value value, uint64_t amount)
{
	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	if (amount)
		add(sums_for(place, NULL, 0, true), value, amount);
}
