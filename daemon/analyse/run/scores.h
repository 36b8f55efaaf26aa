/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's scores, from the results that it gave, and the op that `--per RESULT` divides by. */
#pragma once

#include "store/facts.h"

/* The result that `run` gives every run: its length. */
#define RESULT_ELAPSED "elapsed"
/* What follows the slash in a unit such as "us/op". */
#define OP_UNIT "op"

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
};

/*
 * A new array of `struct score`, by phase and name. Results have no times, so a cut through a phase
 * keeps them all.
 */
int scores_read(struct store *store, const struct pick *pick, enum score_grouping grouping,
		GPtrArray **scores);

/* One op is one unit of the work that a result stands for, in telemetry and in profiles alike. */
struct op {
	const char *result; /* NULL to divide by seconds */
	enum reduce reduce;
};

/* The seconds that a rate is per, by its unit or its name: 1 for tps, 60 for tpm. Else 0. */
double result_rate_seconds(const char *name, const char *unit);

/*
 * Ops a second during a pick, or NAN if the result doesn't tell. The values of a rate are reduced
 * as its score is. Any other result is a count, and its values are added.
 *
 * The values are those given in the pick's phases. Benchmarks often print their score just after
 * the timed part, so failing those, a next phase that is under half as long will do.
 */
int ops_per_second(struct store *store, const struct pick *pick, struct op op, double *rate);
