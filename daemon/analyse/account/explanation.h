/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The account of a workload's time for one side, or of its change from one side to another. */
#pragma once

#include "analyse/profile/diff.h"
#include "analyse/run/workload.h"

/* All zero gives the defaults. */
struct explain_options {
	struct op op;	 /* without a result, that of the main score */
	bool per_second; /* or none */
	double confidence;
	enum stats_test test;
	GHashTable *workloads; /* by pick, any `struct workload_totals` read already; or NULL */
};

/* A cause, or a function within one. Figures are in the explanation's unit; NAN is not known. */
struct account_row {
	enum cause cause;
	const char *detail; /* NULL for the whole cause */
	double mean[SIDES];
	struct difference change;
	double share;  /* of the block's change, or with one side its time; both without idle */
	double margin; /* by which all runs may be out alike */
	double spread; /* the standard deviation of all runs together */
	double q;
	enum diff_verdict verdict; /* never DIFF_NEW or DIFF_GONE */
	GPtrArray *details;	   /* rows, the largest first */
	bool is_shared;		   /* a detail that `shared` has too */
};

/* A function that is behind the change of several causes. */
struct shared_function {
	const char *name;
	GPtrArray *rows; /* its detail in each */
	double change;
};

struct account_part {
	const char *name;  /* of its busiest process */
	GPtrArray *rows;   /* the largest first, but idle last; empty if there is no such block */
	double sum[SIDES]; /* without idle time */
	double threads[SIDES];	       /* how many that is the time of */
	struct shared_function shared; /* its name is NULL if there is none */
};

enum explain_divisor {
	PER_OP,
	PER_JOB,
	PER_SECOND_OF_RUN
};

struct explanation {
	bool has_two_sides;
	unsigned int runs[SIDES];
	enum explain_divisor divisor;
	const char *unit; /* "us/op", "ms/job" or "ms/s" */
	double ns_per_unit;
	struct account_part blocks[ACCOUNT_BLOCKS];

	/* Work a second, in percent of the baseline's. Its p is NAN without a test. */
	struct difference speed;
	bool speed_changed;
	/* What the speed's change comes to for the workload's threads, less the rows' sum. */
	double remainder;
	bool adds_up;	       /* that is small beside the change */
	const char *caution;   /* a sentence on what the selection mixes, or NULL */
	const char *why_costs; /* a sentence on why the rows don't sum to the score, or NULL */
	bool is_paced;	       /* one reason for that: the benchmark sets its own rate */
	GPtrArray *notes;      /* further sentences */
	struct owner *owner;
};

/*
 * Each side is an array of `struct pick`, and `b` may be NULL. Runs that lack a workload or the
 * op's result are left out with a note; if all of a side do, it fails with -ENODATA and the reason.
 * With a paired test, their partners are left out too.
 */
int explain(struct store *store, const GPtrArray *a, const GPtrArray *b,
	    const struct explain_options *options, struct explanation **explanation);
/* Accepts NULL. */
void explanation_free(struct explanation *explanation);
DEFINE_CLEANUP(struct explanation *, explanation_free);

/* The change, or with one side the time. */
double account_row_size(const struct account_row *row);

static inline bool account_row_changed(const struct account_row *row)
{
	return diff_verdict_is_change(row->verdict);
}
