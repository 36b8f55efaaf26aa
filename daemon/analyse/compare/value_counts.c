// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs that gave a score more or less often than the others, as when a client printed nothing. */
#include "analyse/compare/steps.h"

/*
 * How many values of a score a run should have: the largest number that a run in `cell` has, and at
 * least half of `voters` have too. 0 if there is none.
 */
static unsigned int common_count(const GPtrArray *cell, const GPtrArray *voters,
				 const struct quantity *score)
{
	g_autoptr(GHashTable) votes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	unsigned int runs = 0, common = 0;

	for_each(const struct trial *, trial, voters) {
		const unsigned int count = trial_given(trial, score).count;

		/* Runs with no value are flagged for a missing score. */
		runs += count > 0;
		++*VALUE_OF(unsigned int, votes, GUINT_TO_POINTER(count));
	}
	for_each(const struct trial *, trial, cell) {
		const unsigned int count = trial_given(trial, score).count;

		if (2 * *VALUE_OF(unsigned int, votes, GUINT_TO_POINTER(count)) >= runs)
			common = MAX(common, count);
	}
	return common;
}

/* Values get lost more often than they get doubled, so the larger count is taken to be right. */
static unsigned int usual_count(const GPtrArray *cell, const GPtrArray *peers,
				const struct quantity *score)
{
	const unsigned int of_side = common_count(cell, cell, score);
	const unsigned int of_group = common_count(cell, peers, score);

	return MAX(of_side, of_group);
}

/*
 * Where no count is usual, it may follow the speed of the run. To flag the low ones would make
 * --exclude-flagged drop the slow runs.
 */
static void note_range(struct comparison *comparison, const struct compare_group *group,
		       unsigned int side, const struct quantity *score)
{
	const GPtrArray *cell = group->cells->pdata[side];
	unsigned int least = UINT_MAX, most = 0;

	for_each(const struct trial *, trial, cell) {
		const unsigned int count = trial_given(trial, score).count;

		least = MIN(least, count ?: least);
		most = MAX(most, count);
	}
	if (least < most)
		comparison_add_caveat(
			comparison, CAVEAT_DOUBT, group, NULL,
			"some runs of %s have fewer values of %s than others: from %u to %u",
			comparison_side_name(comparison, side), score_label(score), least, most);
}

static void flag_counts(struct trial *trial, const GPtrArray *scores, const unsigned int *usual,
			bool fewer)
{
	g_autoptr(GPtrArray) odd = strings_new();

	for (unsigned int i = 0; i < scores->len; i++) {
		const unsigned int count = trial_given(trial, scores->pdata[i]).count;

		if (!count || !usual[i] || count == usual[i] || (count < usual[i]) != fewer)
			continue;
		strings_add(odd, "%s: %u against %u", score_label(scores->pdata[i]), count,
			    usual[i]);
	}
	if (odd->len)
		trial_flag(trial, "%s values than other runs (%s)", fewer ? "fewer" : "more",
			   listed(odd, NAMES_IN_A_FLAG));
}

void compare_flag_value_counts(struct comparison *comparison, const struct compare_group *group,
			       unsigned int side, const GPtrArray *peers, const GPtrArray *scores)
{
	const GPtrArray *cell = group->cells->pdata[side];
	g_autofree unsigned int *usual = NEW(unsigned int, scores->len + 1);

	for (unsigned int i = 0; i < scores->len; i++) {
		usual[i] = usual_count(cell, peers, scores->pdata[i]);
		if (!usual[i])
			note_range(comparison, group, side, scores->pdata[i]);
	}
	for_each(struct trial *, trial, cell) {
		flag_counts(trial, scores, usual, true);
		flag_counts(trial, scores, usual, false);
	}
}
