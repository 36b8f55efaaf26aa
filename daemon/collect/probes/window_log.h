/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a sampled probe looked during one sample, and what the kernel counted while it did not. */
#pragma once

#include "base/base.h"
#include "probes.h"

/* No window is shorter, but the end of a sample may cut one. */
#define WINDOW_OPEN_MIN_NS (50 * NS_PER_US)

/* The kernel's own counts. */
struct fault_counts {
	uint64_t minor; /* faults that were neither major nor gave a huge page */
	uint64_t major;
	uint64_t allocated; /* pages, for any purpose but a fault's huge page */
};

/* Time in which not every event was seen, windows included. */
struct gap {
	uint64_t ns;
	struct fault_counts counts;
};

/* One window, whose events share a place's `sampled`; in a long sample, every SLOTS-th. */
struct slot {
	struct gap before; /* since the window before, or the start of the sample */
	uint64_t open_ns;
	uint64_t exact_before_ns; /* the log's `exact_ns` as it opened */
	unsigned int windows;
};

enum {
	/* The `sampled` of what is seen just before a probe goes blind. Slots follow in a ring. */
	SAMPLED_ONSET = 1,
	SLOTS = REPLICATES - 1
};

struct window_log {
	uint64_t exact_ns;   /* in which every event was seen */
	uint64_t onset_ns;   /* likewise, as SAMPLED_ONSET */
	uint64_t spacing_ns; /* from one window to the next, as planned */
	unsigned int first;  /* the place of slots[0] in the ring */
	unsigned int count;  /* of slots in use */
	unsigned int windows;
	/*
	 * How long events had run that outlasted their window by so much that they were given up.
	 */
	uint64_t given_up_ns;
	struct slot slots[SLOTS];
	struct gap after;
};

void gap_add(struct gap *to, const struct gap *gap);

/* Ends the gap with a window, and returns the `sampled` of its events. */
unsigned int window_log_open(struct window_log *log);
/* The slot of the latest window, or NULL. */
struct slot *window_log_latest(struct window_log *log);
/* The log for the next sample. */
struct window_log window_log_next(const struct window_log *log);

/* The index of a window's slot, or -1 for no window. Events may end a sample late, or early. */
int window_log_slot(const struct window_log *log, unsigned int sampled);
/* The gap before a slot; the one after the last has the index `count`. */
const struct gap *window_log_gap(const struct window_log *log, unsigned int index);
/* All gaps together. */
struct gap window_log_gaps(const struct window_log *log);
/* The length of the sample. */
uint64_t window_log_ns(const struct window_log *log);
/* The part of that which no window and no steady probe saw. */
uint64_t window_log_blind_ns(const struct window_log *log);
/* How many times its own length a slot stands for: up to half way to each neighbour. */
double window_log_weight(const struct window_log *log, unsigned int slot);
/* The most events that one which was seen may stand for: 1 without windows. */
double window_log_top_weight(const struct window_log *log);
