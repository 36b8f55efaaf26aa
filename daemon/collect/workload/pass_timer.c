// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/pass_timer.h"

#include <glib.h>
#include <math.h>

#include "base/units.h"

/* The mean time between passes, at least. */
#define LEAST_GAP_NS (50 * NS_PER_MS)
/* A long phase has passes enough, so under a budget that gap grows with its age, up to a limit. */
#define GAP_PER_AGE (1.0 / 200)
#define GROWN_GAP_NS (125.0 * NS_PER_MS)
/*
 * Whatever they cost, passes are on average no further apart than this part of the phase's age. No
 * stack of an earlier phase stands in, so where they are dear a short one would have none.
 */
#define AGE_PART (1.0 / 3)
/* Searches begin that often, and slow down by half each time. */
#define SEARCH_FIRST_NS (20 * NS_PER_MS)
#define SEARCH_EVERY_NS NS_PER_S
/* What they may spend ahead, as a share of this time, while a workload is new. */
#define SEARCH_CREDIT_NS (5.0 * NS_PER_S)
/*
 * Whatever they cost, searches that have found nothing are no further apart than this, or than the
 * workload is old. The first comes before a client has connected.
 */
#define SEARCH_ANYWAY_NS (250 * NS_PER_MS)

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
	const double grown_ns = timer->share > 0 ? fmin(GAP_PER_AGE * age_ns, GROWN_GAP_NS) : 0;

	timer->gap_ns = fmax(fmax(LEAST_GAP_NS, grown_ns), fmin(paid_ns, AGE_PART * age_ns));
	timer->due_ns = now_ns + (uint64_t)(g_random_double_range(0.5, 1.5) * timer->gap_ns);
}

void search_timer_begin(struct search_timer *timer, uint64_t now_ns)
{
	*timer = (struct search_timer){ timer->share, now_ns + SEARCH_FIRST_NS, now_ns,
					SEARCH_FIRST_NS };
}

void search_timer_put_off(struct search_timer *timer, uint64_t searched_ns)
{
	/* With a tenth to spare, so that samples that come as often leave nothing to do. */
	if (searched_ns > timer->began_ns)
		timer->due_ns =
			MAX(timer->due_ns, searched_ns + timer->gap_ns + timer->gap_ns / 10);
}

void search_timer_searched(struct search_timer *timer, double cost_ns, bool has_found,
			   uint64_t now_ns)
{
	const uint64_t latest_ns =
		has_found ? UINT64_MAX : now_ns + MAX(SEARCH_ANYWAY_NS, now_ns - timer->began_ns);

	timer->paid_ns = fmax(timer->paid_ns, (double)now_ns - SEARCH_CREDIT_NS) +
			 (timer->share > 0 ? cost_ns / timer->share : 0);
	timer->due_ns =
		MAX(now_ns + timer->gap_ns, MIN(latest_ns, (uint64_t)fmax(0, timer->paid_ns)));
	timer->gap_ns = MIN(2 * timer->gap_ns, SEARCH_EVERY_NS);
}
