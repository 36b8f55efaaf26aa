/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recorder in a child process, which works for this process alone and ends with it. */
#pragma once

#include "control/client.h"
#include "record/options.h"

/*
 * Returns once the recorder is ready, with its id in *pid. If it couldn't start, it has said why,
 * and this returns the positive status with which it exited.
 */
int standalone_start(const struct record_options *options, struct client **client, pid_t *pid);
/* Frees the client, and waits until the database is closed. Returns the recorder's exit status. */
int standalone_stop(struct client *client, pid_t pid);
