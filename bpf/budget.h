/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For programs that can wake their governor, which those inside the spinlock code can't. */
#pragma once

#include "aggregate.h"

/* Wakes the governor through `ring` when this CPU has spent what it was allowed. */
static __always_inline void charge_and_wake(enum probe_group group, void *ring, uint64_t cost_ns)
{
	struct cpu_state *cpu = charge(group, cost_ns);
	uint64_t nothing = 0;

	if (!cpu || cpu->cost_ns[group] < cpu->wake_at_cost_ns[group])
		return;
	cpu->wake_at_cost_ns[group] = UINT64_MAX;
	bpf_ringbuf_output(ring, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}
