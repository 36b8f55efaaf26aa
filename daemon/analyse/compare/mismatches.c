// SPDX-License-Identifier: GPL-2.0-or-later
/* The caveats for what the audits of a group's runs found. */
#include "analyse/compare/steps.h"

/* One for each check, with the particulars of its first mismatch. */
static void report_check(struct comparison *comparison, const struct compare_group *group,
			 const GPtrArray *trials, const struct mismatch *first)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	for_each(struct trial *, trial, trials) {
		bool fails = false;

		for_each_value(const struct mismatch, mismatch, trial->audit->mismatches)
			fails |= mismatch->check == first->check;
		if (fails && trial->pick->run != first->run)
			g_ptr_array_add(others, trial);
	}
	comparison_add_caveat(comparison, CAVEAT_DOUBT, group, NULL,
			      "run %" PRId64 " fails its audit%s: %s. %s", first->run->id,
			      others->len ? text_phrase(", like %s", trials_describe(others)) : "",
			      mismatch_particulars(first), mismatch_advice(first));
}

void compare_report_mismatches(struct comparison *comparison, const struct compare_group *group)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);

	for_each(const struct trial *, trial, trials)
		for_each_value(const struct mismatch, mismatch, trial->audit->mismatches)
			if (g_hash_table_add(reported, (void *)mismatch->check))
				report_check(comparison, group, trials, mismatch);
}
