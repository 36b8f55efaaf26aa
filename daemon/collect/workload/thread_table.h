/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread has done since the last sample, from readings of its totals and from samples. */
#pragma once

#include "collect/workload/roles.h"
#include "collect/workload/wait.h"

/* Each has a time that is known exactly, and samples that divide it among causes. */
enum thread_state {
	STATE_IN_KERNEL,
	STATE_QUEUED,
	STATE_BLOCKED,
	THREAD_STATES
};

static inline enum thread_state wait_state(const struct wait *wait)
{
	return wait->is_queued ? STATE_QUEUED : STATE_BLOCKED;
}

struct thread_samples {
	uint32_t counts[THREAD_STATES][CAUSES];
	GPtrArray *waits;     /* a reference to each that has samples */
	struct wait *present; /* and to the last for which it was blocked */
};

struct thread {
	struct thread_reading last; /* its `at_ns` is 0 until there has been one */
	uint64_t gained[THREAD_COUNTERS];
	uint64_t wall_ns;
	struct thread_samples *samples; /* NULL until it has had one */
	bool is_read;			/* since the last sample */
	bool is_seen;			/* likewise, in any way */
	bool has_ended;
	bool is_dormant; /* it is outside the workload, and has not run for a sample or more */

	/* The account's. */
	double phase_effort_ns;
	double phase_wall_ns;
	double overdrawn_ns; /* by which its CPU and queue times are ahead of its wall time */
	enum grade grade;
};

struct thread_table {
	GPtrArray *threads; /* without the dormant ones */
	GHashTable *by_id;  /* owns all */
	/* A thread that began earlier is counted from its first reading. */
	uint64_t since_ns;
	unsigned int waits;	/* that have samples */
	uint32_t lost_readings; /* of threads that found no room */
	bool members_changed;
	bool has_recruit;   /* a thread that was read outside the workload has joined it */
	bool omits_dormant; /* every reading of this sample did, so one that is missing may live */
};

struct thread_table *thread_table_new(uint64_t since_ns);
/* Accepts NULL. */
void thread_table_free(struct thread_table *table);
DEFINE_CLEANUP(struct thread_table *, thread_table_free);

void thread_table_read(struct thread_table *table, const struct thread_reading *reading);
/* Of a REPORT_FREED. */
void thread_table_read_freed(struct thread_table *table, const struct freed_thread *freed);
void thread_table_sample_running(struct thread_table *table, const struct thread_report *report,
				 enum cause cause);
/*
 * Takes over a reference. With NULL, the thread is still blocked in its last wait. The weight is
 * above 0, and larger if passes are further apart.
 */
void thread_table_sample_wait(struct thread_table *table, const struct thread_report *report,
			      struct wait *wait, uint32_t weight);
void thread_table_set_role(struct thread_table *table, struct thread *thread, enum role role);

/* A new table for `struct members`. */
GHashTable *thread_table_members(const struct thread_table *table);
/* Starts a new sample. Threads that were not seen in this one are dormant, or forgotten. */
void thread_table_next(struct thread_table *table, uint64_t now_ns);

static inline enum role thread_role(const struct thread *thread)
{
	return thread->last.report.role;
}

/* Whether it is part of the workload in this sample. */
static inline bool thread_is_counted(const struct thread *thread)
{
	return thread->is_read && thread_role(thread) >= FIRST_WORKLOAD_ROLE;
}
