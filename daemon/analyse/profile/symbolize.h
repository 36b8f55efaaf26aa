/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the functions of stripped programs in recorded runs. */
#pragma once

#include "store/store.h"
#include "symbols/debug_search.h"

/* What became of one build. The strings are interned. */
struct symbolized_build {
	const char *object;
	const char *build_id;
	const char *source;   /* of its symbols; NULL if there was none */
	unsigned int named;   /* functions, each counted once over all runs */
	unsigned int unnamed; /* still */
};

/*
 * Changes all of the runs or none, and holds no lock while it searches. It adds the runs' own
 * programs to the search. *builds is a new array of `struct symbolized_build`, by object.
 */
int symbolize_runs(struct store *store, const GArray *run_ids, struct debug_search *search,
		   GArray **builds);
