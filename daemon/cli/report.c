// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include <unistd.h>

#include "analyse/selector.h"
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
	bool redact;
} options = { .format = BY_FILE_NAME };

static bool has_comparison_flags(void)
{
	const struct compare_options *c = &compare_choice;

	return c->baseline || c->group || c->per || c->phase || c->scope || c->metrics ||
	       c->excludes || c->exclude_flagged || c->confidence || c->test || c->reduce;
}

/* A bare `record` leaves only idle runs, which `last` passes over. */
static int pick_latest(struct store *store, GPtrArray **picks)
{
	if (selector_resolve(store, "last", picks) == 0)
		return 0;
	TRY(selector_resolve(store, NULL, picks));
	if (!(*picks)->len)
		return fail(-ENOENT, "%s has no runs yet", store_path(store));
	g_ptr_array_remove_range(*picks, 0, (*picks)->len - 1);
	return 0;
}

static int write_runs(const struct report *report, const char *selector)
{
	g_autoptr(GPtrArray) picks = NULL;

	TRY(selector ? selector_resolve(report->store, selector, &picks)
		     : pick_latest(report->store, &picks));
	return (options.format == REPORT_TEXT ? report_runs_text : report_runs_html)(report, picks);
}

static int write_comparison(const struct report *report, char **selectors)
{
	scoped(comparison_free) struct comparison *comparison = NULL;

	compare_choice.redact = report->redact;
	TRY(compare_runs(report->store, &compare_choice, selectors, &comparison));
	if (options.format == REPORT_TEXT)
		return report_comparison_text(report, comparison);
	return report_comparison_html(report, comparison);
}

static int take_format_from_name(void)
{
	g_autofree char *name = g_ascii_strdown(options.output ?: "", -1);
	const bool is_text = g_str_has_suffix(name, ".txt") || g_str_has_suffix(name, ".txt.gz");

	options.format = is_text ? REPORT_TEXT : REPORT_HTML;
	return output_check_name(
		options.output, "html",
		"end it in .html, which a browser can print as PDF, or in .txt for a mail");
}

static int write_report(char **selectors)
{
	const bool compares = compare_choice.by || (selectors[0] && selectors[1]);
	scoped(store_free) struct store *store = NULL;
	scoped(output_abandon) struct output output = {};

	if (!compares && has_comparison_flags())
		return fail(-EUSAGE,
			    "flags such as --group and --phase are for a comparison: add "
			    "--by TAG or a second selector. SEL@PHASE reports on one phase");
	if (options.format == BY_FILE_NAME)
		TRY(take_format_from_name());
	if (options.format == REPORT_HTML && !options.output && isatty(STDOUT_FILENO))
		return fail(-EUSAGE, "name the file with -o FILE.html, or use --format text");
	TRY(cli_open_store(STORE_READ, &store));
	TRY(output_open(options.output, &output));

	const struct report report = { store, output.file, options.redact };

	TRY(compares ? write_comparison(&report, selectors) : write_runs(&report, selectors[0]));
	TRY(output_finish(&output));
	if (options.output && !streq(options.output, "-"))
		log_info("wrote %s. %s", options.output, report_privacy(&report));
	return 0;
}

static const struct flag flags[] = {
	FLAG("output", "FILE", flag_text, &options.output, "write to FILE; .gz compresses it",
	     .letter = 'o'),
	FLAG("format", "FORMAT", flag_choice, &options.format,
	     "html, or text for a mail of 72 columns, which is the default if FILE ends in .txt",
	     .choices = (const char *const[]){ "html", "text", NULL }),
	FLAG("redact", NULL, flag_switch, &options.redact,
	     "leave out host names, command lines and watched files' contents"),
	{ .include = compare_flags },
	{ .include = db_flag },
	{},
};

const struct command report_command = {
	.name = "report",
	.arguments = "[SEL...]",
	.summary = "write a run or a comparison as one HTML file, or as a mail",
	.description =
		"With one selector, by default last, reports on that run: findings, timelines, "
		"latency heat maps, cgroups, flame graphs and the environment. The file opens "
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
