// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"
#include "record/recorder.h"

#define TIMED_RUN_NAME "record"

static GPtrArray *tags;

static int run_record(char **arguments G_GNUC_UNUSED)
{
	struct record_options options = cli_recording;

	if (options.name)
		TRY(check_run_name(options.name));
	else if (options.duration_ns)
		options.name = TIMED_RUN_NAME;
	options.tags = tags;
	options.db = cli_own_db_path();
	options.socket = cli_socket_path();
	options.socket_optional = streq(options.socket, SYSTEM_SOCKET);
	options.supervised = getenv("NOTIFY_SOCKET");
	if (options.supervised || streq(options.db, SYSTEM_DB))
		options.store_mode = STORE_SERVE;
	return recorder_run(&options, -1);
}

const struct command record_command = {
	.name = "record",
	.summary = "record until stopped: the daemon, in the foreground",
	.description =
		"Samples the kernel's memory counters, eBPF probes and CPU profile into the database, "
		"until SIGTERM, SIGINT or --duration. `begin`, `mark`, `result`, `end` and `run` "
		"reach it through the control socket.\n\n"
		"With --name or --duration it starts a run at once. Otherwise it goes on with a run "
		"that was interrupted earlier in this boot, or records into runs named idle until a "
		"benchmark begins. Without root it records only what /proc and /sys show.",
	.examples = "sudo reclaimscope record --name swap-storm --duration 60s\n"
		    "sudo reclaimscope record --db lab.db --interval 250ms --tag rack=7",
	.flags =
		(const struct flag[]){
			FLAG("duration", "D", flag_duration, &cli_recording.duration_ns,
			     "stop after this long"),
			FLAG("name", "NAME", flag_text, &cli_recording.name,
			     "start a run of this name at once (default with --duration: " TIMED_RUN_NAME
			     ")"),
			FLAG("tag", "KEY=VALUE", flag_tag, &tags, "tag every run; may be repeated"),
			WORKLOAD_FLAG(&cli_recording.workload,
				      "(default: none, but in runs of `run`)"),
			{ .include = recording_flags },
			{ .include = db_flag },
			{ .include = socket_flag },
			{},
		},
	.run = run_record,
};
