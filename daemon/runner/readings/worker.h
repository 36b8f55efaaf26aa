/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process that reads one source on request. A file or a command can hang it, and nothing else.
 * It is older than the benchmark's command, and so neither it nor what it runs is in the workload.
 */
#pragma once

#include <sys/types.h>

#include "runner/readings/spec.h"

struct reading_worker {
	pid_t pid;
	int socket; /* polls readable when it has answered, or has gone */
};

/* For a process with one thread. It ends with this process. */
int reading_worker_start(const struct reading_spec *spec, struct reading_worker *worker);
/* One that is stuck in the kernel is not waited for. */
void reading_worker_stop(struct reading_worker *worker);

int reading_worker_ask(const struct reading_worker *worker);
/*
 * Takes the answer, as a new list: why some numbers are lacking, or ""; then each KEY:NUMBER. Fails
 * if the worker has gone.
 */
int reading_worker_take(const struct reading_worker *worker, char ***answer);
