/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pick's longest stalls, and the part of its stalls that the recorder brought on itself. */
#pragma once

#include "analyse/run/histogram.h"
#include "analyse/run/measure.h"
#include "store/facts.h"

/*
 * A field that the longest get if they have a stack: "inner < outer", without the probe's frames.
 */
#define STALL_PATH "path"

struct longest_stalls {
	GPtrArray *events; /* struct run_event, the longest first, and none of the recorder's */
	/*
	 * The highest bucket in which a stall has no event although it is longer than one of those.
	 * Its count is 0 if there is none.
	 */
	struct bucket missing;
	bool may_be_recorders; /* the recorder stalled for long enough that it may be its own */
};

struct stalls_query {
	const struct pick *pick;
	const struct totals *totals; /* with the system's labels and histograms */
	unsigned int most;
	const char *scope; /* a glob of the cgroups in which they happened, or NULL */
};

/* The caller frees the events. */
int stalls_read_longest(struct store *store, const struct stalls_query *query,
			struct longest_stalls *longest);
/* A sentence on `missing`, for a count above 0. */
const char *stalls_describe_missing(const struct longest_stalls *longest);

/* The part of the system's stall.ns that is the recorder's own. */
double stalls_of_recorder_ns(const struct totals *totals);
