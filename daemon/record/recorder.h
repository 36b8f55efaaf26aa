/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon: one loop that samples on time and serves the control socket. */
#pragma once

#include <signal.h>

#include "record/options.h"

/*
 * Records until SIGTERM, SIGINT, SIGHUP or the options' duration. It takes over the process: its
 * limits, signal mask and priority. Given `client_fd`, a connected socket that it takes over, it
 * ignores those signals, and records until that client hangs up; else pass -1.
 */
int recorder_run(const struct record_options *options, int client_fd);

/* SIGTERM, SIGINT, and SIGHUP unless that is ignored, as under nohup. */
sigset_t recorder_stop_signals(void);
