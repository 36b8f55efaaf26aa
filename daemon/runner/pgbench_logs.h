/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The percentiles of the files that a command's `pgbench --log` has just written. */
#pragma once

#include "base/base.h"

/*
 * Adds them to the phases of that run in which pgbench gave its scores. The run has ended, so
 * reading them does not count in it. `since_us` is the real time at which the command started.
 */
int pgbench_logs_add(const char *db, int64_t run_id, char *const *command, int64_t since_us);
