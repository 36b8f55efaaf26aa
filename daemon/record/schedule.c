// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/schedule.h"

#include <math.h>
#include <time.h>

#include "base/units.h"

#define READ_TOGETHER_NS NS_PER_MS
#define GAP_LEAST_NS (NS_PER_S / 2)
#define STEP_LEAST_SECONDS 0.05

enum {
	/* A sliver of a sample has wild rates, because the kernel updates counters in batches. */
	SHORTEST_SAMPLE_SHARE = 4
};

struct clocks clocks_read(void)
{
	struct clocks now;

	/* Being preempted between the reads would look like a step or a suspend. */
	do {
		now.boot_ns = clock_ns();
		now.awake_ns = (uint64_t)g_get_monotonic_time() * NS_PER_US;
		now.wall = wall_time();
	} while (clock_ns() - now.boot_ns > READ_TOGETHER_NS);
	return now;
}

static void advance_past(struct pace *pace, uint64_t time_ns)
{
	if (pace->due_ns <= time_ns)
		pace->due_ns +=
			((time_ns - pace->due_ns) / pace->interval_ns + 1) * pace->interval_ns;
}

void pace_start(struct pace *pace, uint64_t interval_ns, const struct clocks *now)
{
	*pace = (struct pace){ interval_ns, now->boot_ns + interval_ns, *now };
}

static const char *gap_reason(const struct pace *pace, const struct clocks *now)
{
	const uint64_t length_ns = now->boot_ns - pace->last.boot_ns;

	if (length_ns > now->awake_ns - pace->last.awake_ns + GAP_LEAST_NS)
		return "suspend";
	if (pace->skipped)
		return "buffer full";
	if (now->boot_ns > pace->due_ns + MAX(pace->interval_ns, GAP_LEAST_NS))
		return "stalled";
	return NULL;
}

struct pace_news pace_sampled(struct pace *pace, const struct clocks *now)
{
	const double seconds = (double)(now->boot_ns - pace->last.boot_ns) / NS_PER_S;
	const double step = now->wall - pace->last.wall - seconds;
	const struct pace_news news = { gap_reason(pace, now), seconds,
					fabs(step) < STEP_LEAST_SECONDS ? 0 : step };

	advance_past(pace, now->boot_ns + pace->interval_ns / SHORTEST_SAMPLE_SHARE);
	pace->last = *now;
	pace->skipped = false;
	return news;
}

void pace_skip(struct pace *pace, uint64_t now_ns)
{
	advance_past(pace, now_ns);
	pace->skipped = true;
}
