// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include <unistd.h>

#include "cli/compare_flags.h"
#include "report/document/output.h"

enum report_format {
	REPORT_HTML,
	REPORT_TEXT,
	BY_FILE_NAME
};

static struct {
	const char *output;
	enum report_format format;
} options = { .format = BY_FILE_NAME };

static int write_runs(FILE *out, struct store *store, const char *selector)
{
	g_autoptr(GPtrArray) picks = NULL;
	const char *scope = cli_scope_unless_system(compare_choice.scope);

	TRY(cli_pick_or_latest(store, selector, &picks));
	return (options.format == REPORT_TEXT ? report_runs_text : report_runs_html)(
		out, store, picks, (struct report_focus){ compare_choice.comm, scope });
}

static int write_comparison(FILE *out, struct store *store, char **selectors)
{
	scoped(comparison_free) struct comparison *comparison = NULL;

	compare_choice.is_for_people = true;
	compare_choice.accounts = ACCOUNTS_IF_ANY;
	TRY(compare_runs(store, &compare_choice, selectors, &comparison));
	return (options.format == REPORT_TEXT ? report_comparison_text
					      : report_comparison_html)(out, store, comparison);
}

static bool has_comparison_flags(void)
{
	const struct compare_options *given = &compare_choice;

	return compare_flags_choose_runs() || given->op.result || given->op.reduce ||
	       given->all_rows || given->renames || given->metrics || given->confidence ||
	       given->test_is_given;
}

static int take_format_from_name(void)
{
	options.format =
		g_strcmp0(output_format_of(options.output), "text") ? REPORT_HTML : REPORT_TEXT;
	return output_check_name(
		options.output, "html",
		"end it in .html, which a browser can print as PDF, or in .txt for a mail");
}

static int write_report(char **selectors)
{
	const bool compares = compare_choice.by || (selectors[0] && selectors[1]);
	scoped(store_free) struct store *store = NULL;
	scoped(output_abandon) struct output output = {};

	TRY(compare_flags_check());
	if (!compares && has_comparison_flags())
		return fail(-EUSAGE,
			    "flags such as --group and --phase are for a comparison: add "
			    "--by TAG or a second selector. SEL@PHASE reports on one phase");
	if (options.format == BY_FILE_NAME)
		TRY(take_format_from_name());
	if (options.format == REPORT_HTML && !options.output && isatty(STDOUT_FILENO))
		return fail(-EUSAGE, "name the file with -o FILE.html, or use --format text");
	TRY(cli_read_store(selectors, &store));
	TRY(output_open(options.output, &output));
	TRY(compares ? write_comparison(output.file, store, selectors)
		     : write_runs(output.file, store, selectors[0]));
	TRY(output_finish(&output));
	if (options.output && !streq(options.output, "-"))
		log_info("wrote %s. %s", options.output, report_privacy(store));
	return 0;
}

static const struct flag flags[] = {
	FLAG("output", "FILE", flag_text, &options.output, "write to FILE; .gz compresses it",
	     .letter = 'o'),
	FLAG("format", "html|text", flag_choice, &options.format,
	     "text is a mail of 72 columns, and the default if FILE ends in .txt",
	     .choices = (const char *const[]){ "html", "text", NULL }),
	{ .include = compare_flags },
	{ .include = compare_all_flag },
	{},
};

const struct command report_command = {
	.name = "report",
	.arguments = "[SEL...]",
	.summary = "write a run or a comparison as one HTML file, or as a mail",
	.description =
		"With one selector, by default last, reports on that run: findings, timelines, "
		"latency heat maps, the longest stalls, cgroups, flame graphs and the environment. The file opens "
		"offline.\n\n"
		"With --by TAG or several selectors, reports on the comparison that `reclaimscope "
		"compare` makes of them, with timelines overlaid and a differential flame "
		"graph.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope report last -o run.html\n"
		    "reclaimscope report --by kernel --phase measure -o kernels.html\n"
		    "reclaimscope report baseline patched --format text --redact",
	.flags = flags,
	.max_arguments = ANY_NUMBER,
	.run = write_report,
};
