/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of repeated runs: its scores, what moved with them, and what makes it doubtful. */
#pragma once

#include "analyse/account/explanation.h"
#include "analyse/experiment.h"
#include "analyse/figures.h"
#include "analyse/paired.h"
#include "analyse/profile/diff.h"
#include "analyse/run/op.h"
#include "analyse/run/split.h"
#include "analyse/stats.h"
#include "store/store.h"

/* All zero gives the defaults. The strings and lists must outlive the comparison. */
struct compare_options {
	const char *by;	      /* a tag, or host, kernel or name; NULL makes each selector a side */
	const char *baseline; /* a value of that tag */
	const char *group;    /* tags, apart by commas */
	const char *paired;   /* a tag whose values pair the runs; NULL leaves that to their plan */
	struct op op;	      /* what counters and profiles are divided by; also reduces scores */
	const char *phase;    /* what follows the @ of a selector */
	const char *scope;    /* a glob of cgroups to add up; NULL for the system */
	const char *comm;     /* a glob of the processes whose profiles are compared, or NULL */
	GPtrArray *metrics;   /* globs; NULL for every score and the main telemetry */
	GPtrArray *renames;   /* see diff_options */
	GPtrArray *excludes;  /* selectors; may be NULL */
	enum split_kind split; /* the telemetry is then figures and their parts, and no account */
	bool exclude_flagged;
	bool without_telemetry; /* for a command that compares only profiles */
	bool per_second;	/* asked for by name, so the account chooses no op either */
	bool is_for_people;	/* then it leads with the workload, where every run has one */
	bool all_rows;		/* for people too: scores that repeat others, and steady phases */
	enum {
		ACCOUNTS_NONE,
		ACCOUNTS_IF_ANY,
		ACCOUNTS_NEEDED
	} accounts;
	double confidence;    /* such as 0.95, the default */
	enum stats_test test; /* the comparison chooses it, unless the next is set */
	bool test_is_given;
};

struct compare_side {
	const char *name;  /* the tag's value, or the selector */
	const char *phase; /* what follows the @; NULL for whole runs */
};

/* One score or one figure of telemetry. */
struct quantity {
	const char *name;
	const char *phase;  /* NULL for whole runs, and where each side names its own */
	const char *scope;  /* NULL for a score */
	const char *unit;   /* after dividing, as in "ns/s"; may be NULL */
	const char *part;   /* with options.split; NULL for the whole */
	unsigned int place; /* then too: from 1, in the order of figures and parts */
	bool is_score;
	bool is_amount;	       /* telemetry that adds up over time */
	bool has_any;	       /* telemetry: see measure_has_any(); in any run */
	bool is_phase_length;  /* a score that no result gave */
	bool higher_is_better; /* scores only */
	bool mixed;	       /* the runs disagree on its unit or direction, so it isn't tested */
	/* EXTENT_RUN or EXTENT_PHASE for a score that is not of the chosen part; else NULL. */
	const char *extent;
	bool in_reserve; /* it has a row only where it stands in for a figure that doesn't compare
			  */
	unsigned int index; /* in comparison->quantities */
};

/* "tps", or with its phase "tps@measure". A new string. */
char *quantity_label(const struct quantity *quantity);
/* The same with its extent, as in "tps [whole run]". It is interned. */
const char *quantity_title(const struct quantity *quantity);

/* One run on one side. */
struct trial {
	struct pick *pick;
	unsigned int side;
	GPtrArray *flags;  /* the text of each finding that spoils it, and how it stands out */
	GArray *values;	   /* read them with trial_value() */
	bool has_workload; /* this comes with the flags */
	struct placement placement;
	bool is_superseded;	  /* its command was tried again in the same round */
	enum run_status last_try; /* how that one ended, if so */
	const char *round;	  /* interned, and alike in the runs of a pair; may be NULL */
	struct trial
		*partner; /* for a variant's run, the baseline's; NULL unless they are paired */
	/* These two come with the telemetry. */
	const struct run_meanings *meanings;
	const struct audit *audit;
};

/* The run's one value of a quantity; NAN if it was not measured. */
double trial_value(const struct trial *trial, const struct quantity *quantity);

/* The runs that agree in the --group tags. Without that flag there is one group. */
struct compare_group {
	GPtrArray *values; /* one string for each of comparison->group_keys; NULL for no such tag */
	const char *label; /* "swap=on vu=400", or "" */
	GPtrArray *cells;  /* for each side an array, maybe empty, of `struct trial` in run order */
	unsigned int index; /* in comparison->groups */
};

enum compare_verdict {
	VERDICT_UNKNOWN, /* too few runs, not measured, or not compared */
	VERDICT_UNCLEAR,
	VERDICT_BETTER,
	VERDICT_WORSE,
	VERDICT_HIGHER,
	VERDICT_LOWER
};
extern const char *const compare_verdict_names[VERDICT_LOWER + 1];

/* Why a figure of telemetry may not compare. The gravest comes last. */
enum doubt_kind {
	DOUBT_NONE,
	DOUBT_UNCHECKED, /* the kernels differ, and what it means on each is not known */
	DOUBT_MEANING,	 /* it means different things in different runs */
	DOUBT_IMPRECISE, /* some run's estimate is too wide to be of use */
	DOUBT_MISMATCH,	 /* some run's audit discredits it */
	DOUBTS
};
extern const char *const doubt_names[DOUBTS]; /* NULL for none */

struct doubt {
	enum doubt_kind kind;
	const char *text; /* every reason, with users' text not yet escaped; NULL for none */
};

/* Whether the figure gets no change, no test and no verdict. */
static inline bool doubt_withholds(struct doubt doubt)
{
	return doubt.kind > DOUBT_UNCHECKED;
}

/* One quantity in one group: a variant against the baseline. What is not known is NAN. */
struct compare_row {
	const struct compare_group *group;
	const struct quantity *quantity;
	unsigned int side; /* the variant; from 1 */
	struct spread baseline;
	struct spread variant;
	struct difference change; /* the test's; the interval is Welch's for a test of ranks */
	struct paired_test pairs; /* all zero unless the test is paired */
	double pct;		  /* the same three, in percent of the baseline's mean */
	double pct_low;
	double pct_high;
	double q; /* among all scores, or among all telemetry */
	enum compare_verdict verdict;
	struct doubt doubt;
	GPtrArray *instead; /* the quantities that do compare, each with a row here; may be NULL */
	enum figure_topic topic; /* if that leads the telemetry of its group and variant */
	/* For a score that is unclear: */
	double detectable_pct;	 /* the change that these runs would have shown */
	double runs_for_one_pct; /* how many runs a side would show 1% */
};

static inline bool compare_row_changed(const struct compare_row *row)
{
	return row->verdict >= VERDICT_BETTER;
}

/* Whether they are of one group and variant. */
static inline bool compare_rows_are_alongside(const struct compare_row *a,
					      const struct compare_row *b)
{
	return a->group == b->group && a->side == b->side;
}

/* Whether every run has the same value. */
static inline bool compare_row_is_still(const struct compare_row *row)
{
	return row->baseline.min == row->variant.max && row->baseline.max == row->variant.min;
}

/* Whether it is of the user's own measurements, whose tests are a family of their own. */
static inline bool compare_row_is_users(const struct compare_row *row)
{
	return g_str_has_prefix(row->quantity->name, USER_PREFIX);
}

/* Whether a side measured it. If so and it has no value, it is a share or percentile of nothing. */
bool compare_measured(const struct compare_row *row, unsigned int side);

enum caveat_kind {
	CAVEAT_BETWEEN,	 /* the sides differ in a setting or a file */
	CAVEAT_WITHIN,	 /* the runs of one side do */
	CAVEAT_RUN,	 /* a flagged run that is still counted */
	CAVEAT_DOUBT,	 /* any other reason for doubt, such as a trend */
	CAVEAT_LEFT_OUT, /* runs that are not counted */
	CAVEAT_NOTE,	 /* what could not be checked */
	CAVEAT_KINDS
};

struct caveat {
	enum caveat_kind kind;
	const char *text;  /* one line of users' text, not yet escaped */
	GPtrArray *lines;  /* what belongs under it, not to be wrapped: values, or a file's diff */
	GPtrArray *groups; /* those that it holds for; empty if it is general */
};

/* One variant against the baseline, in one group. */
struct compare_account {
	const struct compare_group *group;
	unsigned int side;
	struct explanation *explanation; /* NULL if there is none, */
	const char *absence;		 /* for this reason */
};

struct comparison {
	struct compare_options options; /* with the defaults filled in */
	GPtrArray *sides;		/* struct compare_side, the baseline first */
	GPtrArray *group_keys;		/* strings */
	GPtrArray *groups;		/* struct compare_group, in natural order */
	GPtrArray *quantities;		/* struct quantity, the scores first */
	GPtrArray *scores;		/* struct compare_row by quantity, variant and group */
	GPtrArray *repeats; /* the rows that a page for people lacks, as they only repeat a rate */
	GPtrArray *telemetry;  /* struct compare_row by group and variant; topics, then what moved,
				  largest first */
	GHashTable *workloads; /* by pick: the `struct workload_totals` that came with the flags */
	GPtrArray *accounts;   /* struct compare_account; none unless some pair has one */
	GPtrArray *caveats;    /* struct caveat, by kind */
	GPtrArray *telemetry_notes; /* sentences on how to read the telemetry */
	const char *op_assumption;  /* one of them: see op_assumption() */
	const char *
		failing_side; /* a variant that its failed runs have left without a test; or NULL */
	unsigned int steady_phases; /* whose lengths have no row, as they did not change */
	unsigned int runs;	    /* that are counted */
	bool reduced;		    /* some run gave several values for a score that is shown */
	bool leads_with_workload;   /* unless --scope is given */
	bool builds_unseen;	    /* some side has no profile to tell which programs ran */
	GHashTable *figures;	    /* private: the quantities of telemetry, by name */
	GHashTable *caveat_index;   /* private */
	struct owner *owner; /* of all that it points to, strings apart, which are interned */
};

/*
 * With options->by, the selectors narrow the runs, and there may be none. Without it they are the
 * sides: two or more, the baseline first. `selectors` ends with NULL. The store must outlive the
 * result, and not be refreshed meanwhile.
 */
int compare_runs(struct store *store, const struct compare_options *options, char *const *selectors,
		 struct comparison **comparison);
void comparison_free(struct comparison *comparison);
DEFINE_CLEANUP(struct comparison *, comparison_free);

static inline const char *comparison_side_name(const struct comparison *comparison,
					       unsigned int side)
{
	return ((const struct compare_side *)comparison->sides->pdata[side])->name;
}

/*
 * Whether --metric does not name it, and it counts too few failures to flag a run, or is not of
 * STANDING_OWN.
 */
bool compare_row_is_minor(const struct comparison *comparison, const struct compare_row *row);

/*
 * The doubt over a figure across all sides of a group. For those that are compared, and those that
 * reports draw for each side.
 */
struct doubt compare_doubt(const struct comparison *comparison, const struct compare_group *group,
			   const char *figure);

/* A new array of the doubles behind one side of a row, in run order. */
GArray *compare_values(const struct compare_group *group, unsigned int side,
		       const struct quantity *quantity);
/* A new array of one side's `struct pick`, which stay the comparison's. */
GPtrArray *compare_picks(const struct compare_group *group, unsigned int side);

/* The same for the baseline that a variant is set against: its runs' partners, if any. */
GPtrArray *compare_baseline_picks(const struct compare_group *group, unsigned int side);

static inline struct split_options compare_split_options(const struct compare_options *options)
{
	return (struct split_options){ options->split, options->scope, options->metrics };
}

struct explain_options compare_explain_options(const struct compare_options *options);
/* The options for diffs of its profiles: the same op, scope and test as for all else. */
struct diff_options compare_diff_options(const struct compare_options *options,
					 struct diff_options others);
/* A variant's profiles against the baseline's, in one group. Free the diff even if this fails. */
int compare_profiles(struct store *store, const struct compare_group *group, unsigned int side,
		     const struct diff_options *options, struct profile_diff **diff);
