/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of compare_runs(), in their order, and what they share. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/compare/meanings.h"
#include "analyse/run/audit.h"
#include "base/lists.h"

/* Fills the sides and the groups with the runs that were asked for, less --exclude. */
int compare_choose_runs(struct store *store, char *const *selectors, struct comparison *comparison);
/* Adds a quantity for each score, and each trial's value. */
int compare_load_scores(struct store *store, struct comparison *comparison);
/* Likewise for the length of each phase. */
void compare_add_phase_lengths(struct comparison *comparison);
/* Sets options.test, and if that is paired, each trial's round. */
int compare_choose_test(struct store *store, struct comparison *comparison);
/* Flags the runs that went wrong or stand out, and drops them if that was asked for. */
int compare_flag_runs(struct store *store, struct comparison *comparison);
/* Part of that: flags runs with other probes than their side, and notes sides that differ. */
int compare_probes(struct store *store, struct comparison *comparison,
		   const struct compare_group *group);
/* Part of that: flags a run by the work that failed. */
void compare_flag_failures(const struct comparison *comparison, struct trial *trial);
/* Part of that: flags the runs of a side that gave a score more or less often than is usual. */
void compare_flag_value_counts(struct comparison *comparison, const struct compare_group *group,
			       unsigned int side, const GPtrArray *peers, const GPtrArray *scores);
/*
 * Part of that, and its last: says what a side's neighbours took, and flags runs with busier ones.
 */
int compare_neighbours(struct store *store, struct comparison *comparison,
		       const struct compare_group *group, unsigned int side);
/* If the test is paired, gives each run its partner, and drops those that have none. */
void compare_pair_runs(struct comparison *comparison);
/* Adds a caveat for each score that drifts from run to run. */
void compare_find_trends(struct comparison *comparison);
/* Adds a caveat for each setting, file, executable, tag and host that differs. */
int compare_environments(struct store *store, struct comparison *comparison);
/* Adds a quantity for each figure of telemetry, and each trial's value. */
int compare_load_telemetry(struct store *store, struct comparison *comparison);
/* Part of that: adds a caveat for each check of the audit that a group's runs fail. */
void compare_report_mismatches(struct comparison *comparison, const struct compare_group *group);
/* Fills the accounts. */
int compare_explain(struct store *store, struct comparison *comparison);
/* Fills the rows. */
void compare_test_all(struct comparison *comparison);
/* Part of that: gives a row of telemetry its doubt, and the figures to compare instead. */
void compare_doubt_row(struct comparison *comparison, struct compare_row *row);
/* Part of that: gives their topic to the tested rows of each topic that is to lead. */
void compare_raise_topics(struct comparison *comparison);
/* For sorting: rows with a topic come first, and those of the kernel's in the catalogue's order. */
int compare_topic_order(const struct compare_row *a, const struct compare_row *b);
/* For people, drops the rows of the phases whose lengths did not change. */
void compare_hide_steady_phases(struct comparison *comparison);
/* For people, moves the rows that only repeat a rate from `scores` to `repeats`. */
void compare_hide_repeats(struct comparison *comparison);

/* Whether its command was tried again, or it did not end well and is paired or an experiment's. */
bool trial_never_counts(const struct comparison *comparison, const struct trial *trial);
/* A new array of those whose run an earlier one has too. */
GPtrArray *trials_repeated(const GPtrArray *trials);

/* comparison.c has the rest. */

struct comparison *comparison_new(const struct compare_options *options);

/* The chance of a false alarm in a whole comparison of normal scores, for each kind of alarm. */
#define FALSE_ALARM_CHANCE 0.01
/* However steady the others are, a smaller departure or drift is not worth a word. */
#define NOTABLE_SHARE 0.02

enum {
	NAMES_IN_A_FLAG = 3
};

/* The values that a run gave for a score, before they were reduced to one. */
struct given_values {
	unsigned int count;
	double sum;
};

/* After the name of a figure in pages, it names the same in bytes. */
#define IN_BYTES ".bytes"
#define ALL_SIDES UINT_MAX

/* What a run's value of a figure rests on. */
struct basis {
	dependencies dependencies;
	double margin; /* by which an estimate may be out, at 95%; in the value's unit */
	bool vague;    /* and so there is no value */
	const char *doubted_probe; /* interned, if the audit discredits the figure; else NULL */
};

/* A trial without slices yet, which the comparison owns. */
struct trial *trial_new(struct comparison *comparison, const struct run *run, unsigned int side);
void trial_set(struct trial *trial, const struct quantity *quantity, double value);
/* It was measured, but is vague, or is a share or a percentile of nothing. */
void trial_set_empty(struct trial *trial, const struct quantity *quantity);
/* Whether it has a value, or is empty. */
bool trial_measured(const struct trial *trial, const struct quantity *quantity);
void trial_set_basis(struct trial *trial, const struct quantity *quantity, struct basis basis);
struct basis trial_basis(const struct trial *trial, const struct quantity *quantity);
void trial_add_given(struct trial *trial, const struct quantity *score, double value);
struct given_values trial_given(const struct trial *trial, const struct quantity *score);
#define trial_flag(flagged, ...) strings_add(((struct trial *)(flagged))->flags, __VA_ARGS__)
#define score_label(score) text_keep(quantity_label(score))
/* A new array of the trials of one group, or with NULL of all, side by side. */
GPtrArray *comparison_trials(const struct comparison *comparison,
			     const struct compare_group *group);

#define tag_key(text) text_keep(tag_key_new(text))

/* Copies a quantity into the comparison. Its strings must outlive that. */
struct quantity *comparison_add_quantity(struct comparison *comparison,
					 const struct quantity *quantity);
bool sides_share_phase(const struct comparison *comparison);
/* The phase that all sides take; NULL for whole runs, and where each side names its own. */
const char *comparison_phase(const struct comparison *comparison);
bool score_is_rate(const struct quantity *score);
/* Whether it is a count of transactions that failed or were skipped. */
bool counts_failures(const struct quantity *quantity);
/*
 * A new array of the scores to check: no such count, none aside, and elapsed only if it is alone.
 */
GPtrArray *comparison_main_scores(const struct comparison *comparison);
/* Whether it is for a page that leaves out the scores that say nothing new. */
bool comparison_is_abridged(const struct comparison *comparison);
/* Whether --metric lets a name through. */
bool comparison_wants(const struct comparison *comparison, const char *name);

/*
 * Adds a caveat for a group, or with NULL a general one. It takes over `lines`, which may be NULL.
 * A caveat that another group has already is shared with it.
 */
void comparison_add_caveat(struct comparison *comparison, enum caveat_kind kind,
			   const struct compare_group *group, GPtrArray *lines, const char *format,
			   ...) G_GNUC_PRINTF(5, 6);

/* "run 7" or "runs 1-3, 7", from an array of `struct trial`. */
const char *trials_describe(const GPtrArray *trials);

/* "key=value ..." for a group's values, without the key at the place `but`. Interned. */
const char *compare_group_label(const struct comparison *comparison, const GPtrArray *values,
				unsigned int but);
