/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's scores, from the results that it gave. */
#pragma once

#include "analyse/run/part.h"
#include "store/facts.h"

/* How the values that a run gave for one result, as from several clients, become one. */
enum reduce {
	REDUCE_MEAN,
	REDUCE_SUM,
	REDUCE_MEDIAN
};

extern const char *const reduce_names[]; /* up to NULL */

/* Of an array of doubles. */
double reduce_values(enum reduce how, const GArray *values);

/* Which values of one name and unit make one score. */
enum score_grouping {
	SCORES_BY_PHASE,
	SCORES_BY_PHASE_NAME,
	SCORES_OF_PICK,
};

struct score {
	struct result result;	   /* its value is the mean */
	const struct phase *phase; /* the first that has any */
	unsigned int phases;
	unsigned int count;
	double least;
	double most;
	const char *extent; /* see result_extent() */
};

/*
 * A new array of `struct score`, by phase and name. Results have no times, so a cut through a phase
 * keeps them all.
 */
int scores_read(struct store *store, const struct pick *pick, enum score_grouping grouping,
		GPtrArray **scores);
