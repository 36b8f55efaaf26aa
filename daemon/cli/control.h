/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that start or talk to a recorder share. */
#pragma once

#include "cli/cli.h"
#include "control/client.h"
#include "record/options.h"

#define SYSTEM_DB "/var/lib/reclaimscope/reclaimscope.db"
#define SYSTEM_SOCKET "/run/reclaimscope/control"

/* cli_db_path() for a recorder that is starting, which has no use for a running one's file. */
const char *cli_own_db_path(void);

/* --socket and --timeout. */
extern const struct flag request_flags[];

/* Connects to cli_socket_path(), with the timeout of request_flags. */
int cli_connect(struct client **client);
/* Sends a request that changes the recording. */
int cli_submit(struct client *client, const char *request);
/* The same for `begin`, `mark` or `end`. It adds the time, so that lateness can be told. */
int cli_submit_boundary(struct client *client, const char *request);
/* Says so if the answer to `status` shows a run that the start of another will end. */
void cli_note_open_run(const GPtrArray *status);

/* Flags that fill cli_recording: those that choose probes, and all of them. */
extern const struct flag probe_flags[];
extern const struct flag recording_flags[];
extern struct record_options cli_recording;

/* Whether any of them was given. */
bool cli_recording_flags_given(void);
/* Warns of each one given that differs from a running recorder's answer to `status`. */
void cli_warn_of_ignored_flags(const GPtrArray *status);

int flag_workload(const struct flag *flag, const char *text);
/* The target is a list of globs. */
#define WORKLOAD_FLAG(target, otherwise)                                                           \
	FLAG("workload", "GLOB", flag_workload, target,                                            \
	     "the processes to account for, by name or with a / by cgroup; may be repeated " otherwise)
/* The target is a list of paths. */
#define WATCH_FLAG(target)                                                                         \
	FLAG("watch", "PATH", flag_list, target,                                                   \
	     "note this file or folder, so that `compare` names what changed in it; may be repeated")
