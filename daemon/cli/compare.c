// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/compare/compare.h"

#include "cli/compare_flags.h"

enum {
	EXIT_REGRESSION = 3,
};

#define NO_PROFILES "compare has no profiles; profile-diff and report do"

static const char *const style_names[] = { "plain", "mmtests", "brief", NULL };

static enum compare_style style;
static double regression_pct = NAN;

static int flag_percent(const struct flag *flag, const char *text)
{
	TRY(parse_percent(text, flag->target));
	return *(double *)flag->target < 0 ? fail(-EUSAGE, "%s is below zero", text) : 0;
}

static int judge(const struct comparison *comparison)
{
	unsigned int judged = 0, untested = 0;
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	int status = 0;

	g_ptr_array_extend(rows, comparison->scores, NULL, NULL);
	g_ptr_array_extend(rows, comparison->repeats, NULL, NULL);
	for_each(const struct compare_row *, row, rows) {
		if (compare_row_is_minor(comparison, row))
			continue;
		judged++;
		untested += row->verdict == VERDICT_UNKNOWN;
		/* A loss from a baseline of zero has no percentage, and is past any limit. */
		if (row->verdict != VERDICT_WORSE || fabs(row->pct) < regression_pct)
			continue;
		log_info("regression: %s of %s is worse (%s, p=%s)", quantity_title(row->quantity),
			 text_both(comparison_side_name(comparison, row->side), " at ",
				   row->group->label),
			 isnan(row->pct) ? "from 0" : format_change(row->pct).text,
			 format_p(row->change.p).text);
		status = EXIT_REGRESSION;
	}
	if (comparison->failing_side) {
		log_info("regression: so many runs of %s failed that it can't be tested",
			 comparison->failing_side);
		return EXIT_REGRESSION;
	}
	if (!judged)
		log_warn("--fail-on-regression has no score to judge");
	if (untested)
		log_warn(
			"--fail-on-regression can't judge %u of %u scores: a test takes two measured "
			"runs on each side",
			untested, judged);
	return status;
}

static int run_compare(char **selectors)
{
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;
	struct document document = { stdout, common.format, PAGE_WIDTH };

	if (!compare_choice.by && g_strv_length(selectors) < 2)
		return fail(-EUSAGE, "say what to compare: --by TAG, or two selectors A B");
	if (style != STYLE_PLAIN && !format_is_for_people(common.format))
		return fail(-EUSAGE, "--style %s is for --format table or markdown",
			    style_names[style]);
	TRY(cli_check_split(compare_choice.scope));
	TRY(compare_flags_check());
	compare_flag_is_idle(compare_choice.comm, "comm", NO_PROFILES);
	compare_flag_is_idle(compare_choice.renames, "rename", NO_PROFILES);
	TRY(cli_read_store(selectors, &store));
	compare_choice.is_for_people = format_is_for_people(common.format);
	compare_choice.split = common.split;
	if (compare_choice.is_for_people && style != STYLE_BRIEF)
		compare_choice.accounts = ACCOUNTS_IF_ANY;
	TRY(compare_runs(store, &compare_choice, selectors, &comparison));
	if (!format_is_for_people(common.format))
		compare_log_caveats(comparison);
	if (!format_is_for_people(common.format) && stats_test_is_paired(comparison->options.test))
		log_info("The runs are paired, and scores are tested by %s.",
			 stats_test_name(comparison->options.test));
	compare_print(
		&(struct compare_page){ &document, comparison, style, compare_choice.all_rows });
	fflush(stdout);
	return isnan(regression_pct) ? 0 : judge(comparison);
}

static const struct flag flags[] = {
	{ .include = compare_flags },
	FLAG("style", "STYLE", flag_choice, &style,
	     "how the scores are laid out; brief leaves out the rest (default: plain)",
	     .choices = style_names),
	{ .include = split_flag },
	{ .include = compare_all_flag },
	FLAG("fail-on-regression", "PCT", flag_percent, &regression_pct,
	     "exit with 3 if a score is significantly worse by this much, or a variant's failed runs leave too few to test"),
	{ .include = format_flag },
	{},
};

const struct command compare_command = {
	.name = "compare",
	.arguments = "[SEL...]",
	.summary = "test whether repeated runs differ, and show what moved with them",
	.description =
		"Compares the runs of two or more selectors, the baseline first. With --by, each "
		"value of a tag is a side, and selectors only narrow the runs.\n\n"
		"It first lists what could make the comparison unfair: settings, watched files and "
		"programs that differ, and runs that went wrong. Then come the scores, each with its "
		"interval and verdict, and the telemetry that moved with them.",
	.examples = "reclaimscope compare before after\n"
		    "reclaimscope compare --by kernel --baseline 6.1 --group swap,clients\n"
		    "reclaimscope compare --by mglru --phase measure --per tps --style mmtests\n"
		    "reclaimscope compare --by kernel --split cgroup --metric lru_lock.wait_ns",
	.flags = flags,
	.max_arguments = ANY_NUMBER,
	.run = run_compare,
};
