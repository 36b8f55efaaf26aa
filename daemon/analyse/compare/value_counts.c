// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs that gave a score more or less often than the others, as when a client printed nothing. */
#include "analyse/compare/steps.h"

/* How many of the trials have each number of values. Those with none are flagged elsewhere. */
static GHashTable *runs_by_count(const GPtrArray *trials, const struct quantity *score,
				 unsigned int *runs)
{
	GHashTable *table = g_hash_table_new(NULL, NULL);

	*runs = 0;
	for_each(const struct trial *, trial, trials) {
		void *count = GUINT_TO_POINTER(trial_given(trial, score).count);
		const unsigned int before = GPOINTER_TO_UINT(g_hash_table_lookup(table, count));

		if (!count)
			continue;
		g_hash_table_insert(table, count, GUINT_TO_POINTER(before + 1));
		(*runs)++;
	}
	return table;
}

/* The largest count in a side that half of `voters` have; 0 if there is none. */
static unsigned int common_count(const GPtrArray *cell, const GPtrArray *voters,
				 const struct quantity *score)
{
	unsigned int runs, common = 0;
	g_autoptr(GHashTable) table = runs_by_count(voters, score, &runs);

	for_each(const struct trial *, trial, cell) {
		const unsigned int count = trial_given(trial, score).count;

		if (2 * GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(count))) >=
		    runs)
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
	g_autofree char *label = quantity_label(score);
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
			comparison_side_name(comparison, side), label, least, most);
}

static void flag_counts(struct trial *trial, const GPtrArray *scores, const unsigned int *usual,
			bool fewer)
{
	g_autoptr(GPtrArray) odd = strings_new();

	for (unsigned int i = 0; i < scores->len; i++) {
		const unsigned int count = trial_given(trial, scores->pdata[i]).count;

		if (!count || !usual[i] || count == usual[i] || (count < usual[i]) != fewer)
			continue;

		g_autofree char *label = quantity_label(scores->pdata[i]);

		g_ptr_array_add(odd, g_strdup_printf("%s: %u against %u", label, count, usual[i]));
	}

	g_autofree char *list = text_list(odd, NAMES_IN_A_FLAG);

	if (odd->len)
		trial_flag(trial, "%s values than other runs (%s)", fewer ? "fewer" : "more", list);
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
