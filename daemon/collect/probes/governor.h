/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a hot probe within the overhead budget, on a thread of its own, since attaching blocks. */
#pragma once

#include "collect/probes/fault_counter.h"
#include "collect/probes/probe.h"

/*
 * Parts of the budget. The faults get what the others leave of the first. The rest is a margin:
 * costs are estimates, and a burst is at first seen in full.
 */
#define BUDGET_HOT 0.85
#define BUDGET_LOCK 0.15
#define BUDGET_FUNCTIONS 0.35

/* Events that have begun and not ended: each place starts with the time of that, or with 0. */
struct flights {
	void *places;
	size_t place_bytes;
	size_t count; /* 0 if events have no length */
};

enum {
	GOVERNED_MAIN,
	GOVERNED_KINDS, /* of faults, as is the next */
	GOVERNED_SWAP_SOURCES,
	GOVERNED_PROBES
};

struct governed {
	enum probe_group group;
	double part;			       /* of the budget */
	struct probe *probes[GOVERNED_PROBES]; /* any but the first may be NULL */
	struct fault_counter *counter;	       /* or NULL */
	int wakeups; /* the ring by which its programs wake the governor; 0 to have their cost
			polled */
	struct flights flights;
};

struct governor;

/*
 * Opens the group's gate, and takes over the probes' paced programs and the counter. With the
 * budget off, the programs just stay attached. The collector owns it, and stops it before the
 * probes.
 */
struct governor *governor_start(struct ebpf_context *ebpf, const struct governed *governed);

/* From the sampling thread, once a sample. It never waits for attaching. */
void governor_sample(struct governor *governor, struct window_log *log);
