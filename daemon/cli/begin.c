// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"
#include "control/protocol.h"
#include "runner/execution.h"

static GPtrArray *tags;
static GPtrArray *workload;
static GPtrArray *watched_paths;
static const char *first_phase;

static int run_begin(char **arguments)
{
	g_autoptr(GString) line =
		line_for_start(VERB_BEGIN, arguments[0], first_phase, tags, workload);
	scoped(client_free) struct client *client = NULL;
	g_autoptr(GPtrArray) status = NULL;

	TRY(check_run_name(arguments[0]));
	if (first_phase)
		TRY(check_phase_name(first_phase));
	TRY(cli_connect(&client));
	TRY(execution_send_environment(client, watched_paths));
	TRY(client_call(client, "status", &status));
	TRY(cli_submit_boundary(client, line->str));
	cli_note_open_run(status);
	return 0;
}

const struct command begin_command = {
	.name = "begin",
	.arguments = "NAME",
	.summary = "start a run in the service",
	.description =
		"Starts a run, and returns once that is on disk. It lasts until `end` or the next "
		"`begin`. Inside `reclaimscope run`, the new run inherits the tags.",
	.examples = "reclaimscope begin tpcc --tag kernel=6.12 --tag vu=64 --phase load",
	.flags =
		(const struct flag[]){
			FLAG("tag", "KEY=VALUE", flag_tag, &tags, "tag the run; may be repeated"),
			FLAG("phase", "PHASE", flag_text, &first_phase,
			     "the name of the first phase (default: " FIRST_PHASE_NAME ")"),
			WATCH_FLAG(&watched_paths),
			WORKLOAD_FLAG(&workload, "(default: none)"),
			{ .include = request_flags },
			{},
		},
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run_begin,
};
