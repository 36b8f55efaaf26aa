/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The op that `--per RESULT` divides by, in telemetry and in profiles alike. */
#pragma once

#include "analyse/run/scores.h"

/* What follows the slash in a unit such as "us/op". */
#define OP_UNIT "op"
/* As op.unit: whatever its values, the result marks one job that is the same in every run. */
#define OP_JOB "job"

/* One op is one unit of the work that a result stands for. */
struct op {
	const char *result; /* NULL to divide by seconds */
	enum reduce reduce;
	const char *unit; /* the user's word, for a result whose own unit doesn't tell; or NULL */
};

/* What the picks that were read so far say of the op. It starts as zeros. */
struct op_reading {
	const char *nature; /* "a rate, in 1/s"; NULL until a pick has the result */
	const char *unit;   /* the first that was recorded */
	bool cut;	    /* some pick has only part of a phase */
};

/*
 * Ops a second during a pick, or NAN if it lacks the result. The values of a rate are reduced as
 * its score is, and those of a count are added. Fails with -EUSAGE if the result is neither, if
 * that can't be told, or if its unit is not that of the earlier picks.
 *
 * The values are those given in the pick's phases. Benchmarks often print their score just after
 * the timed part, so failing those, a next phase that is under half as long will do.
 */
int ops_per_second(struct store *store, const struct pick *pick, struct op op,
		   struct op_reading *reading, double *rate);

/* Sentences on what an op is, once some pick had the result. */
const char *op_describe(struct op op, const struct op_reading *reading);
