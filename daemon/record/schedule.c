// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/schedule.h"

#include <math.h>
#include <time.h>

#include "base/units.h"

#define READ_TOGETHER_NS NS_PER_MS
#define GAP_LEAST_NS (NS_PER_S / 2)
#define STEP_LEAST_SECONDS 0.05

enum {
	/*
	 * A sample that is due within 1/4 of an interval after another is skipped. So short a one
	 * has wild rates, because the kernel updates counters in batches.
	 */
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

static void advance_past(struct schedule *schedule, uint64_t time_ns)
{
	if (schedule->due_ns <= time_ns)
		schedule->due_ns += ((time_ns - schedule->due_ns) / schedule->interval_ns + 1) *
				    schedule->interval_ns;
}

void schedule_start(struct schedule *schedule, uint64_t interval_ns, const struct clocks *now)
{
	*schedule = (struct schedule){ interval_ns, now->boot_ns + interval_ns, *now };
}

static bool is_late(const struct schedule *schedule, uint64_t done_ns)
{
	return done_ns > schedule->due_ns + MAX(schedule->interval_ns, GAP_LEAST_NS);
}

static const char *gap_reason(const struct schedule *schedule, const struct clocks *now,
			      uint64_t done_ns)
{
	const uint64_t length_ns = now->boot_ns - schedule->last.boot_ns;

	if (length_ns > now->awake_ns - schedule->last.awake_ns + GAP_LEAST_NS)
		return "suspend";
	if (schedule->skipped)
		return "buffer full";
	if (schedule->was_held_up || is_late(schedule, done_ns))
		return "stalled";
	return NULL;
}

struct schedule_anomalies schedule_sampled(struct schedule *schedule, const struct clocks *now,
					   uint64_t done_ns)
{
	const double seconds = (double)(now->boot_ns - schedule->last.boot_ns) / NS_PER_S;
	const double step = now->wall - schedule->last.wall - seconds;
	const struct schedule_anomalies anomalies = { gap_reason(schedule, now, done_ns), seconds,
						      fabs(step) < STEP_LEAST_SECONDS ? 0 : step };

	schedule->was_held_up =
		is_late(schedule, done_ns) && done_ns > now->boot_ns + GAP_LEAST_NS / 4;
	advance_past(schedule, now->boot_ns + schedule->interval_ns / SHORTEST_SAMPLE_SHARE);
	schedule->last = *now;
	schedule->skipped = false;
	return anomalies;
}

void schedule_skip(struct schedule *schedule, uint64_t now_ns)
{
	advance_past(schedule, now_ns);
	schedule->skipped = true;
}
