// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/pass_timer.h"

#include <glib.h>
#include <math.h>

#include "base/units.h"

/* The mean time between passes, at least. */
#define LEAST_GAP_NS (50 * NS_PER_MS)
/*
 * Whatever they cost, passes are on average no further apart than this part of the phase's age. No
 * stack of an earlier phase stands in, so where they are dear a short one would have none.
 */
#define AGE_PART (1.0 / 3)

void pass_timer_begin_phase(struct pass_timer *timer, uint64_t began_ns, uint64_t now_ns)
{
	const uint64_t soon_ns = now_ns + (uint64_t)(g_random_double() * LEAST_GAP_NS);

	timer->phase_began_ns = began_ns;
	timer->gap_ns = LEAST_GAP_NS;
	timer->due_ns = MIN(timer->due_ns, soon_ns);
}

uint32_t pass_timer_weight(const struct pass_timer *timer, uint64_t phase_began_ns)
{
	/* One that began in the phase before counts for next to nothing beside this one's own. */
	return phase_began_ns == timer->phase_began_ns ? (uint32_t)(timer->gap_ns / NS_PER_MS) : 1;
}

void pass_timer_passed(struct pass_timer *timer, double cost_ns, uint64_t now_ns)
{
	/* A slow mean, so that what one pass finds has little bearing on when the next comes. */
	timer->cost_ns += (cost_ns - timer->cost_ns) / 16;

	const double paid_ns = timer->share > 0 ? timer->cost_ns / timer->share : 0;
	const double age_ns = (double)(now_ns - timer->phase_began_ns);

	timer->gap_ns = fmax(LEAST_GAP_NS, fmin(paid_ns, AGE_PART * age_ns));
	timer->due_ns = now_ns + (uint64_t)(g_random_double_range(0.5, 1.5) * timer->gap_ns);
}
