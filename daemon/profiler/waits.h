/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the stacks of the workload's waits, and makes a profile of them. For one thread. */
#pragma once

#include "collect/workload/wait.h"
#include "profiler/replay.h"

struct waits {
	struct profile **names;	 /* an atomic rc box; NULL until it is needed */
	struct profile *profile; /* since the last cut; NULL if no sample has had a workload */
};

/* When the replay has reached the time at which the wait was seen. */
void waits_name(struct waits *waits, struct replay *replay, struct wait *wait);
/* Adds an array of `struct weighed_wait` at a second since the last cut. */
void waits_add(struct waits *waits, const GArray *weighed, uint32_t second);
/* Returns the profile so far, or NULL, and begins another. */
struct profile *waits_cut(struct waits *waits, double seconds);
