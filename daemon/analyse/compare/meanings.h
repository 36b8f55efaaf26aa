/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the meaning of each figure depends on, and how each such thing was in a run. */
#pragma once

#include "analyse/run/measure.h"

enum aspect {
	ASPECT_PAGE_SIZE,
	ASPECT_LRU,
	ASPECT_MGLRU_REFAULTS,
	ASPECT_ANON_REFAULTS,
	ASPECT_PGFAULT,
	ASPECT_PROBED_RETRIES,
	ASPECT_LIMITS_IN_DIRECT,
	ASPECT_LIMITS_IN_ALL,
	ASPECT_KHUGEPAGED,
	ASPECT_CGROUP_REQUESTS,
	ASPECT_PROBED_REQUESTS,
	ASPECT_PENALTIES,
	ASPECT_WAITS,
	ASPECT_FAULT_METHOD,
	ASPECT_FAULTS_MISSED,
	ASPECT_KINDS_MISSED,
	ASPECT_SWAP_METHOD,
	ASPECT_LOCK_METHOD,
	ASPECT_WAITS_MISSED,
	ASPECT_ZONE_LOCK_METHOD,
	ASPECT_MMAP_LOCK_METHOD,
	ASPECT_INCOMPRESSIBLE,
	ASPECTS
};

struct aspect_words {
	const char *lead;  /* "pgfault counts", which a meaning's value completes */
	const char *topic; /* "what pgfault counts" */
};

extern const struct aspect_words aspect_words[ASPECTS];

/* One aspect in one run. All zero if the aspect has no bearing on it. */
struct meaning {
	const char *value; /* interned, such as "each attempt"; NULL if it is not known */
	bool applies;
	bool idle; /* what the values differ in did not happen in this run */
};

enum {
	KERNEL_SIGNS = 4
};

struct run_meanings {
	struct meaning of[ASPECTS];
	double page_bytes; /* NAN if it is not known */
	/* Interned texts, or NULL. Two runs that have one of them, and differ in it, differ in
	 * kernel. */
	const char *kernel[KERNEL_SIGNS];
};

/* `system` has all of the pick's system series, and `scope` those that are compared. */
int run_meanings_read(struct store *store, const struct pick *pick,
		      const struct scope_totals *system, const struct scope_totals *scope,
		      struct run_meanings *meanings);

/* Some rows of the table of dependencies, as bits. */
typedef uint64_t dependencies;

/* Those of a figure or metric in this unit, and of all that it was made from in this scope. */
dependencies dependencies_of(const struct scope_totals *scope, const char *name, const char *unit);

enum reliance {
	RELIES_NOT,
	RELIES_TO_CORRECT, /* it is worked out to mean the same, provided that the aspect is known
			    */
	RELIES_FULLY,
};

enum reliance dependencies_rely(dependencies all, enum aspect aspect);
/* Adds the names of the figures that may stand in where the aspect differs. */
void dependencies_add_stand_ins(dependencies all, enum aspect aspect, GPtrArray *names);
bool may_stand_in(const char *name);
