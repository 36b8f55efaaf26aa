/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When the next sample is due, and what the clocks say happened since the last. */
#pragma once

#include "base/base.h"

struct clocks {
	uint64_t boot_ns;  /* clock_ns(), which counts a suspend */
	uint64_t awake_ns; /* CLOCK_MONOTONIC, which doesn't */
	double wall;
};

/* All three at one moment. */
struct clocks clocks_read(void);

struct schedule {
	uint64_t interval_ns;
	uint64_t due_ns;
	struct clocks last; /* at the last sample */
	bool skipped;	    /* since then, a sample was left out for lack of room */
	bool was_held_up;   /* that sample had half of a stall, and the next has the rest */
};

struct schedule_anomalies {
	const char *gap_reason; /* NULL unless it is far too long, or has part of a stall */
	double gap_seconds;	/* its length */
	double step_seconds;	/* by which the wall clock was set; 0 if it wasn't */
};

/* Samples are due at whole intervals from `now`, however late each one is taken. */
void schedule_start(struct schedule *schedule, uint64_t interval_ns, const struct clocks *now);
/*
 * Notes a sample, whether it was due or not. It is dated `now`, and its last file was read by
 * `done_ns`, which is much later if the thread was held up meanwhile.
 */
struct schedule_anomalies schedule_sampled(struct schedule *schedule, const struct clocks *now,
					   uint64_t done_ns);
/* Notes that there was no room for the sample that was due. */
void schedule_skip(struct schedule *schedule, uint64_t now_ns);
