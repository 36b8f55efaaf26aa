// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/selector.h"
#include "base/lists.h"
#include "cli/compare_flags.h"
#include "report/compare/compare.h"

#define OF_WORKLOAD "the account is the workload's, which --workload chooses when recording"

static bool all_rows;

static int explain_one_side(struct document *document, struct store *store, const char *selector)
{
	const struct explain_options options = compare_explain_options(&compare_choice);
	scoped(explanation_free) struct explanation *explanation = NULL;
	g_autoptr(GPtrArray) picks = NULL;

	if (compare_choice.phase && selector && strchr(selector, '@'))
		return fail(-EUSAGE, "'%s' has a phase already; leave out --phase", selector);
	if (compare_choice.phase)
		selector = text_phrase("%s@%s", selector ?: "last", compare_choice.phase);
	TRY(cli_pick_or_latest(store, selector, &picks));
	TRY(explain(store, picks, NULL, &options, &explanation));

	const struct account_page page = { explanation, { selector ?: "last" }, all_rows };

	if (format_is_for_people(common.format)) {
		account_print(document, &page);
		return 0;
	}

	scoped(table_close) struct table *table = table_open(stdout, common.format, "");

	account_columns(table);
	account_put_rows(table, &page, NULL);
	account_log_notes(explanation);
	return 0;
}

static int explain_change(struct document *document, struct store *store, char **selectors)
{
	scoped(comparison_free) struct comparison *comparison = NULL;

	compare_choice.without_telemetry = true;
	compare_choice.accounts = ACCOUNTS_NEEDED;
	TRY(compare_runs(store, &compare_choice, selectors, &comparison));

	const struct compare_page page = { document, comparison, .all_telemetry = all_rows };

	if (!format_is_for_people(common.format)) {
		compare_log_caveats(comparison);
		compare_print_account_rows(&page);
		return 0;
	}
	document_add(document, BLOCK_STATEMENT, "%s", compare_title(comparison));
	compare_print_accounts(&page, NULL, NULL);
	compare_print_fairness(&page);
	return 0;
}

static int run_explain(char **selectors)
{
	scoped(store_free) struct store *store = NULL;
	struct document document = { stdout, common.format, PAGE_WIDTH };
	const struct compare_options *given = &compare_choice;
	const bool has_sides = given->by || g_strv_length(selectors) > 1;

	if (!has_sides && (given->baseline || given->group || given->paired || given->excludes ||
			   given->exclude_flagged))
		return fail(
			-EUSAGE,
			"--baseline, --group, --paired and --exclude choose among sides: add --by TAG, or a second selector");
	TRY(compare_flags_check());
	compare_flag_is_idle(given->scope && !streq(given->scope, SCOPE_WORKLOAD), "scope",
			     OF_WORKLOAD);
	compare_flag_is_idle(given->comm, "comm", OF_WORKLOAD);
	compare_flag_is_idle(given->renames, "rename", "`profile-diff --waits` takes it");
	compare_flag_is_idle(given->metrics && !given->exclude_flagged, "metric",
			     "--per chooses the op");
	TRY(cli_read_store(selectors, &store));
	return has_sides ? explain_change(&document, store, selectors)
			 : explain_one_side(&document, store, selectors[0]);
}

static const struct flag flags[] = {
	{ .include = compare_flags },
	FLAG("all", NULL, flag_switch, &all_rows,
	     "list every cause and function, as CSV and JSON always do"),
	{ .include = format_flag },
	{},
};

const struct command explain_command = {
	.name = "explain",
	.arguments = "[SEL...]",
	.summary = "say where the workload's time went, or why B differs from A",
	.description =
		"Divides the wall time of the workload's threads among causes, such as user code, "
		"reclaim, a lock or waiting for swap, and names the functions behind each. With two "
		"selectors or --by, it lists the causes by their part in the change, and takes the "
		"same runs as `compare`. With one, or the latest run, it gives that side alone.\n\n"
		"Time is per op of the main score, unless --per says otherwise. Runs without a score "
		"are compared by their totals.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope explain\n"
		    "reclaimscope explain before after\n"
		    "reclaimscope explain --by mglru --group clients --phase measure",
	.flags = flags,
	.max_arguments = ANY_NUMBER,
	.run = run_explain,
};
