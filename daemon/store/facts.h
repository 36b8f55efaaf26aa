/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of a pick: OOM kills, long stalls, lost data, gaps and the like. */
#pragma once

#include "store/store.h"

struct run_event {
	const struct phase *phase;
	double at_seconds; /* since the run started */
	GPtrArray *detail; /* its top-level fields, as pairs; those that are null are left out */
};

/* A new array of `struct run_event` of one kind, such as "oom", in order of time. */
int pick_events(struct store *store, const struct pick *pick, const char *kind, GPtrArray **events);
/* The same, but only the `most` with the largest number in a field, the largest first. */
int pick_top_events(struct store *store, const struct pick *pick, const char *kind,
		    const char *field, unsigned int most, GPtrArray **events);
int pick_count_events(struct store *store, const struct pick *pick, const char *kind,
		      uint64_t *count);

struct loss {
	const char *what; /* lives as long as the program */
	double count;
};

/* A new array of `struct loss`: the pick's `lost` events, added up by what was lost. */
int pick_losses(struct store *store, const struct pick *pick, GArray **losses);

/* A field as text, or NULL; and as a number, or NAN. */
const char *event_text(const struct run_event *event, const char *field);
double event_number(const struct run_event *event, const char *field);
