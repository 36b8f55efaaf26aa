/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a reader of a finished comparison needs beside its rows: their limits, and sample runs. */
#pragma once

#include "analyse/compare/compare.h"

/* Where the tests of the scores say less than they seem to. */
struct test_limits {
	bool phase_lengths; /* some rows are of those, and are judged by q */
	bool same_in_pairs; /* some score changed alike in every pair */
	bool few_pairs;	    /* too few for the sequential test to give an interval */
	bool by_ratio;
	bool by_difference; /* some paired score is not always above zero */
	unsigned int
		fragile; /* changes that would be unclear if the number of tests were allowed for */
	bool constant;	 /* in some test, neither side varies */
	bool few_ranks;	 /* some rank test has too few runs to reach the confidence */
};

struct test_limits compare_test_limits(const struct comparison *comparison);

/* The row of a score, a group and a variant; NULL if neither side has a value. */
const struct compare_row *compare_score_row(const struct comparison *comparison,
					    const struct quantity *score,
					    const struct compare_group *group, unsigned int side);
/*
 * A new array of the few `struct quantity` that stand for the comparison: the benchmark's
 * main scores, or all that have rows if there are none, or with --metric or --all.
 */
GPtrArray *compare_leading_scores(const struct comparison *comparison);

/* 1 if some run of the group has samples in its chosen part, or a profile; else 0. */
int compare_group_has_recordings(struct store *store, const struct compare_group *group);

/* The run whose environment stands for all; NULL if there are no runs. */
const struct run *compare_first_run(const struct comparison *comparison);
/* Of one side, the run whose first score is nearest to the median, else the first; or NULL. */
const struct pick *compare_typical_pick(const struct comparison *comparison,
					const struct compare_group *group, unsigned int side);
