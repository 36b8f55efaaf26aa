// SPDX-License-Identifier: GPL-2.0-or-later
/* Transactions that a benchmark tried, and that failed or were skipped. */
#include "analyse/compare/steps.h"
#include "scores/scrape_counts.h"
#include "scores/standing.h"

/* A run is flagged from this percentage of all that it tried. */
#define FLAGGED_PCT 1

static const struct {
	const char *name;
	const char *fate;
} kinds[] = {
	{ RESULT_FAILED, "failed" },
	{ RESULT_SKIPPED, "were skipped" },
	{ RESULT_IGNORED_ERRORS, "ended in an ignored error" },
};

static double sum_of(const struct comparison *comparison, const struct trial *trial,
		     const char *name, const char *phase)
{
	for_each(const struct quantity *, score, comparison->quantities)
		if (streq(score->name, name) && g_strcmp0(score->phase, phase) == 0)
			return trial_given(trial, score).sum;
	return 0;
}

static double count_failures(const struct comparison *comparison, const struct trial *trial,
			     const char *phase)
{
	double failures = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		failures += sum_of(comparison, trial, kinds[i].name, phase);
	return failures;
}

static bool are_many(double failures, double done)
{
	return failures > 0 && 100 * failures >= FLAGGED_PCT * (done + failures);
}

static void flag_phase(const struct comparison *comparison, struct trial *trial,
		       const struct quantity *done)
{
	const double failures = count_failures(comparison, trial, done->phase);
	const double tried = trial_given(trial, done).sum + failures;
	g_autoptr(GString) fates = g_string_new(NULL);

	if (!are_many(failures, trial_given(trial, done).sum))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const double count = sum_of(comparison, trial, kinds[i].name, done->phase);

		if (count > 0)
			g_string_append_printf(fates, "%s%.0f %s", fates->len ? ", " : "", count,
					       kinds[i].fate);
	}
	trial_flag(trial, "%.1f%% of its transactions%s%s did not succeed (of %.0f, %s)",
		   100 * failures / tried, done->phase ? " in " : "", done->phase ?: "", tried,
		   fates->str);
}

void compare_flag_failures(const struct comparison *comparison, struct trial *trial)
{
	for_each(const struct quantity *, score, comparison->quantities)
		if (streq(score->name, RESULT_TRANSACTIONS) && trial_given(trial, score).count)
			flag_phase(comparison, trial, score);
}

static bool is_named(const struct comparison *comparison, const char *name)
{
	for_each(const char *, glob, comparison->options.metrics)
		if (!streq(glob, "*") && text_matches(glob, name))
			return true;
	return false;
}

bool compare_row_is_minor(const struct comparison *comparison, const struct compare_row *row)
{
	const GPtrArray *cell = row->group->cells->pdata[row->side];
	const char *phase = row->quantity->phase;

	if (is_named(comparison, row->quantity->name))
		return false;
	if (!counts_failures(row->quantity))
		return result_standing(row->quantity->name) != STANDING_OWN;
	for_each(const struct trial *, trial, cell)
		if (are_many(count_failures(comparison, trial, phase),
			     sum_of(comparison, trial, RESULT_TRANSACTIONS, phase)))
			return false;
	return true;
}
