/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What there is to say about one run, phase by phase: the data behind `show`. */
#pragma once

#include "analyse/run/measure.h"

enum {
	OVERVIEW_MOST_SUFFERING = 3
};

struct overview_options {
	const char *scope; /* a glob of cgroups to describe in place of the system, or NULL */
	bool pool_repeats; /* join the phases of one name, if there are too many to read */
};

/* One phase, the chosen stretch of it, or all the phases of one name. */
struct overview_phase {
	struct pick *pick;
	const struct phase *phase; /* the first of the pick */
	double seconds;		   /* NAN for an import without times */
	bool has_totals;	   /* before any were left out */
	GArray *totals; /* of the scopes below; the kernel's own counters are only in their figures
			 */
	GPtrArray *summaries;	 /* the system's first, then those that are described or suffered */
	GPtrArray *suffering;	 /* of the cgroups that waited or refaulted most, the worst first */
	double lock_estimate_ns; /* NAN unless the probe saw no contention and there is a profile */
};

struct overview {
	const struct pick *pick;
	GPtrArray *phases; /* struct overview_phase */
	GPtrArray *scopes; /* the names of those to describe, in order */
	bool pooled;
	struct summary *own_cost; /* of self.*, over the whole pick */
	GArray *own_totals;
};

/* The pick and the store must outlive the overview. It fails if options->scope matches nothing. */
int overview_new(struct store *store, const struct pick *pick,
		 const struct overview_options *options, struct overview **overview);
void overview_free(struct overview *overview);
DEFINE_CLEANUP(struct overview *, overview_free);

/* NULL if the scope didn't exist in that phase. */
const struct summary *overview_summary(const struct overview_phase *phase, const char *scope);
/* A new array of the system's `struct total` of a metric by label: the largest, without zeros. */
GPtrArray *overview_top_labels(const struct overview_phase *phase, const char *metric,
			       unsigned int most);
