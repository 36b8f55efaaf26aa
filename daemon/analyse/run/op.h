/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The op that `--per RESULT` divides by, in telemetry and in profiles alike. */
#pragma once

#include "analyse/run/scores.h"

/* As op.unit: whatever its values, the result marks one job that is the same in every run. */
#define OP_JOB "job"

/* One op is one unit of the work that a result stands for. */
struct op {
	const char *result; /* NULL to divide by seconds */
	enum reduce reduce;
	const char *unit; /* the user's word, for a result whose own unit doesn't tell; or NULL */
};

/* What the picks say of the result. It starts as zeros. */
struct op_reading {
	bool given;
	bool fractions;	  /* some value is not whole */
	bool cut;	  /* some pick has only part of a phase */
	const char *unit; /* the first that was recorded, which also stands for runs without one */
	const char *other_unit; /* one that is of something else, if any */
	struct op_range {
		double least, most; /* 0 without any */
	} means, seconds, products; /* of each pick that gave it; the last is of the other two */
};

/* Adds a pick to the reading. Every run must have the same op, so survey all before dividing. */
int op_survey(struct store *store, const struct pick *pick, struct op op,
	      struct op_reading *reading);

/*
 * After the survey: a sentence on why the result is no amount of work, or may be none, and what to
 * do about it; or NULL. Figures are then to be per second.
 */
const char *op_obstacle(struct op op, const struct op_reading *reading);

/*
 * Ops a second during a pick, or NAN if it lacks the result. The values of a rate are reduced as
 * its score is, those of a count are added, and a duration marks one job. Fails with -EUSAGE if
 * the stated unit is wrong.
 *
 * The values are those given in the pick's phases. Benchmarks often print their score just after
 * the timed part, so failing those, a next phase that is under half as long will do.
 */
int ops_per_second(struct store *store, const struct pick *pick, struct op op,
		   const struct op_reading *reading, double *rate);

/* What follows the slash in a unit such as "us/op": "op" or OP_JOB. */
const char *op_name(struct op op, const struct op_reading *reading);
/* A sentence on what nothing told and was taken for granted, or NULL. */
const char *op_assumption(struct op op, const struct op_reading *reading);
/* Sentences on what an op is, with that one. */
const char *op_describe(struct op op, const struct op_reading *reading);
