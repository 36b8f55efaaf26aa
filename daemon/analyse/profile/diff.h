/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions cost more or less in B than in A, beyond noise. Add the runs, then finish. */
#pragma once

#include "analyse/run/op.h"
#include "analyse/stats.h"
#include "store/profile.h"

enum diff_side {
	SIDE_A,
	SIDE_B,
	SIDES
};

static inline char side_letter(enum diff_side side)
{
	return side == SIDE_A ? 'A' : 'B';
}

enum diff_measure {
	MEASURE_SELF,
	MEASURE_TOTAL, /* with callees; recursion counts once */
	MEASURES
};

enum diff_verdict {
	DIFF_UNKNOWN,
	DIFF_UNCLEAR,
	DIFF_MORE,
	DIFF_LESS,
	DIFF_NEW,
	DIFF_GONE
};
extern const char *const diff_verdict_names[DIFF_GONE + 1];

static inline bool diff_verdict_is_change(enum diff_verdict verdict)
{
	return verdict >= DIFF_MORE;
}

enum diff_test {
	DIFF_TEST_NONE,	  /* one run a side, and weights that aren't sample counts */
	DIFF_TEST_COUNTS, /* covers sampling noise only */
	DIFF_TEST_RUNS,	  /* two or more runs a side, by the options' test */
};

/* All zero gives the defaults. The strings must outlive the diff. */
struct diff_options {
	struct op op;
	enum stats_test test;
	const char *comm;	  /* a glob for the process name, or NULL */
	const char *scope;	  /* a glob for scope_has_stack(), or NULL */
	bool leads_with_workload; /* all runs have one, and it is the scope if none is given */
	bool waits;		  /* the workload's time off a CPU, in place of CPU time */
	bool kernel_only;	  /* only samples taken in the kernel, and their kernel frames */
	bool user_only;		  /* only samples taken in user space */
	bool idle;		  /* count idle time too */
	const char *callers;	  /* a function: rows are then the paths that lead to it */
	unsigned int depth;	  /* of those paths, in callers; 0 for no limit */
	bool shares;		  /* compare shares of each profile, not costs */
	const GPtrArray *renames; /* "OLD=NEW": those two are one function, NEW; may be NULL */
};

/* One function, or one path, by one measure. A figure that is not known is NAN. */
struct diff_row {
	const struct frame *frame; /* for a path, `function` holds its frames, apart by `;` */
	double samples[SIDES];	   /* the weight, summed over the runs */
	double pct[SIDES];	   /* of the side's weight after filtering */
	double cost[SIDES];	   /* the mean over the runs, in the diff's unit */
	double ratio;		   /* B over A */
	double p;
	double q;
	enum diff_verdict verdict;
	bool probably_inlined;	/* or renamed: it is new or gone, and its caller's total held */
	const char *other_name; /* what it is probably called on the side that lacks it */
	bool untold;	 /* it has no verdict, as missing names or callers may be its change */
	bool within_cut; /* by total: rows that a table was cut short of may explain its change */
	bool passes_on;	 /* by total: nearly all of its change is that of one callee */
};

static inline bool diff_row_changed(const struct diff_row *row)
{
	return diff_verdict_is_change(row->verdict);
}

static inline double diff_row_change(const struct diff_row *row)
{
	return row->cost[SIDE_B] - row->cost[SIDE_A];
}

struct diff_summary {
	unsigned int runs;
	/* All runs pooled and filtered, with names that match across builds: for flame graphs. */
	struct profile *profile;
	bool lacks_totals;	     /* a run has neither callers nor a table of totals */
	double cost_per_weight;	     /* turns a weight of that profile into a cost */
	enum diff_verdict *verdicts; /* for each frame of it, on the total of its function */
};

struct profile_diff {
	struct diff_options options;
	/* The rest is set by profile_diff_finish(). */
	struct diff_summary sides[SIDES];
	GArray *rows[MEASURES]; /* struct diff_row, the largest change of cost first */
	struct diff_row all;	/* everything that passed the filters; `frame` is NULL */
	enum diff_test test;
	const char *unit;      /* of costs: "ms/s", "us/op", or "%" where only shares are known */
	const char *unit_text; /* the same in words: "milliseconds of CPU time per second" */
	GPtrArray *notes; /* sentences: what the test covers, what is unknown and how to mend it */
	struct diff_state *state;
};

/* Whether the rows by total have figures: from stacks, or from a table that gives them. */
static inline bool profile_diff_has_totals(const struct profile_diff *diff)
{
	return !diff->sides[SIDE_A].lacks_totals && !diff->sides[SIDE_B].lacks_totals;
}

/* Whether either side has a run without callers. */
static inline bool profile_diff_is_flat(const struct profile_diff *diff)
{
	return diff->sides[SIDE_A].profile->flat || diff->sides[SIDE_B].profile->flat;
}

/* Whether all weights are counts of samples, whose error is known. */
static inline bool profile_diff_has_counts(const struct profile_diff *diff)
{
	return diff->sides[SIDE_A].profile->unit == WEIGHT_SAMPLES &&
	       diff->sides[SIDE_B].profile->unit == WEIGHT_SAMPLES;
}

struct profile_diff *profile_diff_new(const struct diff_options *options);
void profile_diff_free(struct profile_diff *diff);
DEFINE_CLEANUP(struct profile_diff *, profile_diff_free);

/* Call this for B's picks before A's are added: they too tell the op, and the bystanders. */
int profile_diff_survey(struct profile_diff *diff, enum diff_side side, struct store *store,
			const GPtrArray *picks);
/*
 * Adds each `struct pick` as one run of a side. Those without a profile or the op's result are
 * left out with a note; if all are, it fails with -ENODATA and the reason.
 */
int profile_diff_add_picks(struct profile_diff *diff, enum diff_side side, struct store *store,
			   const GPtrArray *picks);
/* Adds a profile as one run of a side, and keeps no pointer to it. Fails if there is an op. */
int profile_diff_add(struct profile_diff *diff, enum diff_side side, const struct profile *profile);
/* The same for a flat table with its totals, which may be NULL. */
int profile_diff_add_with_totals(struct profile_diff *diff, enum diff_side side,
				 const struct profile *profile, const struct profile *totals);
/* Once, after each side has a run. */
int profile_diff_finish(struct profile_diff *diff);
