/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes perf records in time order. Those about processes and code keep the symbols up to date, and
 * each sample is unwound, named and added to the profile. For one thread.
 */
#pragma once

#include "collect/workload/wait.h"
#include "profiler/perf_rings.h"
#include "profiler/scopes.h"
#include "store/profile.h"

struct replay {
	/* Set these first. They stay the caller's. */
	const struct perf_settings *settings;
	struct processes *processes;
	struct scopes *scopes;
	struct profile *profile;
	uint64_t start_ns; /* when `profile` began */

	struct members
		members; /* of the workload; its table may be NULL, and is the caller's too */

	double clock_to_wall; /* seconds to add to clock_ns() for Unix time */
};

/* Call it with each new state of the queue, before its records are replayed. */
void replay_prepare(struct replay *replay, const GArray *queue, uint64_t now_ns);
void replay_record(struct replay *replay, const struct perf_record *record);
/* By the code that the thread's process has at this point of the replay. */
void replay_unwind(struct replay *replay, struct thread_id thread,
		   const struct thread_sample *sample, struct call_stack *calls);
/* Returns the profile so far, and begins another. */
struct profile *replay_cut(struct replay *replay, uint64_t at_ns);
