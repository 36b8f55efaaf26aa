// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/selector.h"
#include "cli/cli.h"
#include "report/show/show.h"

static bool is_wide;

static int list_runs(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) picks = NULL;

	TRY(cli_read_store(arguments, &store));
	TRY(selector_resolve(store, arguments[0], &picks));
	if (!picks->len)
		log_info("%s has no runs yet", store_path(store));
	return (is_wide ? run_table_print : run_list_print)(stdout, common.format, store, picks);
}

const struct command runs_command = {
	.name = "runs",
	.arguments = "[SEL]",
	.summary = "list the runs in a database",
	.description = "Lists every run, or those that SEL selects, with its tags and its main "
		       "result. Times are in UTC.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope runs\nreclaimscope runs kernel=6.12 --wide --format csv",
	.flags = (const struct flag[]){ FLAG("wide", NULL, flag_switch, &is_wide,
					     "a column for each tag and each score"),
					{ .include = redact_flag },
					{ .include = db_flag },
					{ .include = format_flag },
					{} },
	.max_arguments = 1,
	.run = list_runs,
};
