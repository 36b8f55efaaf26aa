// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"

#include "control/protocol.h"
#include "control/socket.h"
#include "runner/socket_folder.h"

static uint64_t timeout_ns = CLIENT_DEFAULT_TIMEOUT_NS;

const struct flag request_flags[] = {
	FLAG("timeout", "D", flag_duration, &timeout_ns,
	     "fail if the recorder has not answered by then (default: 10s)"),
	{ .include = socket_flag },
	{},
};

int cli_connect(struct client **client)
{
	const char *path = cli_socket_path();
	const int error = client_open(path, client);

	if (socket_is_absent(error) && socket_folder_is_socket(path))
		return fail(error, "the run that this process was started in has ended");
	if (socket_is_absent(error))
		return fail(
			error,
			"no recorder is listening on %s; use this inside `reclaimscope run`, start the service or `reclaimscope record`, or name the socket with --socket",
			path);
	TRY(error);
	client_set_timeout(*client, timeout_ns);
	return 0;
}

int cli_submit(struct client *client, const char *request)
{
	const int error = client_call(client, request, NULL);

	if (error == -ETIMEDOUT)
		return fail(error,
			    "%s\nthe request stays queued, and is stored once the recorder can",
			    error_text());
	return error;
}

int cli_submit_boundary(struct client *client, const char *request)
{
	g_autoptr(GString) timed = g_string_new(request);

	line_add_number(timed, "clock_ns", clock_ns());

	const int error = cli_submit(client, timed->str);

	/*
	 * A recorder of protocol level 1 refuses the time. Its level is not asked first, since a
	 * stalled recorder would then never have the boundary queued.
	 */
	if (error == -EREMOTEIO && g_str_has_prefix(error_text(), "unexpected 'clock_ns="))
		return cli_submit(client, request);
	return error;
}

void cli_note_open_run(const GPtrArray *status)
{
	const char *name = pairs_get(status, "name");

	if (name && !streq(name, RUN_NAME_IDLE) && !pairs_get(status, "holder_pid"))
		log_info("run %s (%s) was still open, and ends here",
			 pairs_get(status, "run_id") ?: "-", name);
}
