/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Readings of the workload's threads from /proc, for a recorder that can't load programs. */
#pragma once

#include "collect/workload/plan.h"
#include "threads.h"

/* Stands for the processes that ended between two readings, by what their parents were told. */
#define PROCESS_ENDED "[ended]"

struct proc_threads;

/* Why /proc can't give them, or NULL. */
const char *proc_threads_obstacle(void);

/* The plan's globs must outlive it. */
struct proc_threads *proc_threads_new(const struct workload_plan *plan);
/* Accepts NULL. */
void proc_threads_free(struct proc_threads *threads);

/* Fills `out` with a `struct thread_reading` for each thread. */
void proc_threads_read(struct proc_threads *threads, GString *out);
