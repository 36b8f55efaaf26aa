/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Divides the wall time of the workload's threads among causes, sample by sample. The scheduler
 * gives each thread's time on a CPU and in its queue, and the rest is blocked time; samples only
 * divide those. It does no I/O.
 */
#pragma once

#include "collect/workload/thread_table.h"

struct account;

struct account *account_new(void);
/* Accepts NULL. */
void account_free(struct account *account);

struct account_sample {
	/* Set these. */
	uint64_t now_ns;
	double stolen_ns; /* by a hypervisor from the whole machine, if the scheduler leaves that
			     out */
	bool ends_phase;
	GArray *waits; /* gets a `struct weighed_wait` for each stack; may be NULL */

	double ns[ROLES][CAUSES];
};

/* For what the table holds since the last sample. */
void account_divide(struct account *account, const struct thread_table *table,
		    struct account_sample *sample);
