/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Typed readers of what a run holds beside samples and profiles: results, probes and events. */
#pragma once

#include "store/store.h"

struct stored_result {
	struct result result;
	const struct phase *phase;
};

/* New arrays, whose strings live as long as the program. */

/* Of `struct stored_result`, in the order in which they were given. */
int store_results(struct store *store, const struct run *run, GArray **results);
/* Of `struct probe_status`, by name. For any thread. */
int store_probes(struct store *store, const struct run *run, GArray **probes);

/* For a writer, whom store_runs() would make read every run again. Each returns 1 for yes, or 0. */
int store_find_uuid(struct store *store, const char *uuid, int64_t *run_id);
/* Whether the run has this tag, or with a NULL key this name. */
int store_run_has_label(struct store *store, int64_t run_id, const char *key, const char *value);
/* Whether the run has results, and none of this value. */
int store_run_lacks_value(struct store *store, int64_t run_id, double value);

struct run_event {
	const char *kind;
	const struct phase *phase;
	double at_seconds; /* since the run started */
	GPtrArray *detail; /* its top-level fields, as pairs; those that are null are left out */
};

struct event_filter {
	const char *kind; /* such as "oom"; it must outlive the events */
	/* With a field, only the `most` that have the largest numbers in it, the largest first. */
	const char *field;
	unsigned int most;
};

/* A new array of a pick's `struct run_event`; without a field, in order of time. */
int store_events(struct store *store, const struct pick *pick, struct event_filter filter,
		 GPtrArray **events);

/* A field as text, or NULL; and as a number, or NAN. */
const char *event_text(const struct run_event *event, const char *field);
double event_number(const struct run_event *event, const char *field);
/* A field that is a list, as a new array of pairs whose values are its elements. */
int event_list(struct store *store, const struct run_event *event, const char *field,
	       GPtrArray **elements);
