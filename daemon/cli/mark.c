// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"
#include "control/protocol.h"

static int run_mark(char **arguments)
{
	g_autoptr(GString) line = line_for_mark(arguments[0]);
	scoped(client_free) struct client *client = NULL;

	TRY(check_phase_name(arguments[0]));
	TRY(cli_connect(&client));
	return cli_submit_boundary(client, line->str);
}

const struct command mark_command = {
	.name = "mark",
	.arguments = "PHASE",
	.summary = "end the current phase and start the next",
	.description =
		"Has the recorder take a sample, so that none spans two phases, and returns once the "
		"boundary is on disk. Past the timeout it fails, and the boundary stays queued. If the "
		"service is idle, this begins a run named unnamed.",
	.examples = "reclaimscope mark warmup\n"
		    "reclaimscope mark measure --timeout 2s",
	.flags = request_flags,
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run_mark,
};
