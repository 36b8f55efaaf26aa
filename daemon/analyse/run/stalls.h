/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pick's longest stalls, and the part of its stalls that the recorder brought on itself. */
#pragma once

#include "analyse/run/histogram.h"
#include "analyse/run/overview.h"
#include "store/facts.h"

struct longest_stalls {
	GPtrArray *events; /* struct run_event, the longest first, and none of the recorder's */
	/*
	 * The highest bucket in which a stall has no event although it is longer than one of those.
	 * Its count is 0 if there is none.
	 */
	struct bucket missing;
	bool may_be_recorders; /* the recorder stalled for long enough that it may be its own */
};

/* The overview must be of the system. The caller frees the events. */
int stalls_read_longest(struct store *store, const struct overview *overview, unsigned int most,
			struct longest_stalls *longest);

/* The part of the system's stall.ns that is the recorder's own. */
double stalls_of_recorder_ns(const struct totals *totals);
