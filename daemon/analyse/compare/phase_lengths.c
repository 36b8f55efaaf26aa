// SPDX-License-Identifier: GPL-2.0-or-later
/* The length of each phase as a score, so that marks alone show which part of a run got slower. */
#include "analyse/compare/steps.h"
#include "scores/standing.h"

/* One phase is as long as its run, and an import's are as long as its benchmark was told. */
static bool has_timed_phases(const struct trial *trial)
{
	const struct run *run = trial->pick->run;

	return run->phases->len > 1 && run->status != RUN_IMPORTED && !pick_is_cut(trial->pick);
}

static void add_lengths(struct comparison *comparison, struct trial *trial, GHashTable *by_phase)
{
	const struct run *run = trial->pick->run;

	for_each_value(const struct slice, slice, trial->pick->slices) {
		const struct phase *phase = slice->phase;
		struct quantity *length = g_hash_table_lookup(by_phase, phase->name);

		/* That one was cut short. */
		if (run->status != RUN_OK && phase == run_last_phase(run))
			continue;
		if (!length) {
			length = comparison_add_quantity(
				comparison,
				&(struct quantity){ RESULT_PHASE_SECONDS, phase->name, .unit = "s",
						    .is_score = true, .is_phase_length = true });
			g_hash_table_insert(by_phase, phase->name, length);
		}
		trial_set(trial, length,
			  fmax(0, trial_value(trial, length)) + phase_seconds(phase));
	}
}

void compare_add_phase_lengths(struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	g_autoptr(GHashTable) by_phase = by_text_new(NULL);

	for_each(const struct quantity *, quantity, comparison->quantities)
		if (streq(quantity->name, RESULT_PHASE_SECONDS))
			return;
	for_each(struct trial *, trial, trials)
		if (sides_share_phase(comparison) && has_timed_phases(trial))
			add_lengths(comparison, trial, by_phase);
}

void compare_hide_steady_phases(struct comparison *comparison)
{
	g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
	GPtrArray *rows = comparison->scores;
	unsigned int kept = 0;

	if (!comparison_is_abridged(comparison))
		return;
	for_each(const struct compare_row *, row, rows)
		if (compare_row_changed(row))
			g_hash_table_add(changed, (void *)row->quantity);
	for_each(struct compare_row *, row, rows)
		if (row->quantity->is_phase_length &&
		    !g_hash_table_contains(changed, row->quantity))
			g_hash_table_add(hidden, (void *)row->quantity);
		else
			rows->pdata[kept++] = row;
	g_ptr_array_set_size(rows, (int)kept);
	comparison->steady_phases = g_hash_table_size(hidden);
}
