/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's side of bpf/threads.bpf.c. Its passes may run on any thread; the rest on one at a
 * time. */
#pragma once

#include "collect/probes/probe.h"
#include "collect/workload/causes.h"
#include "collect/workload/plan.h"
#include "threads.h"

#define ACCOUNT_PROBE_NAME "account"

/* A report is valid during the call. */
typedef void report_taker(const struct thread_report *report, void *context);

struct thread_probe;

/* Reports the probe's status; NULL if it doesn't work. The collector owns it. */
struct thread_probe *thread_probe_open(struct ebpf_context *ebpf, report_taker *take,
				       void *context);

/* With NULL, the programs stand by. */
void thread_probe_follow(struct thread_probe *probe, const struct workload_plan *plan);
void thread_probe_add_root(struct thread_probe *probe, const struct root *root, enum role role);
/* Takes the role from each process for which `is_gone` holds, as its id may be used again. */
void thread_probe_drop_roots(struct thread_probe *probe, bool (*is_gone)(int pid, void *context),
			     void *context);

/* Takes the reports of threads that ended, or were met in the kernel. */
void thread_probe_drain(struct thread_probe *probe);
/* Polls readable when that is urgent. */
int thread_probe_fd(const struct thread_probe *probe);
/* How many readings found no room since the last call. */
uint32_t thread_probe_take_lost(struct thread_probe *probe);

/* Its descriptor, for those that have a clock already. */
int thread_probe_clock_program(const struct thread_probe *probe);
/* Whether it can tell that cause from others, which takes the kernel's names and a clock. */
bool thread_probe_tells(struct thread_probe *probe, enum cause cause);

/* Has the next thread_probe_read() read every thread, as a new root does. */
void thread_probe_ask_census(struct thread_probe *probe);
/* Whether roles may have changed since the last thread_probe_read(). */
bool thread_probe_has_new_roots(const struct thread_probe *probe);

/*
 * Each pass fills `out` with reports. This one returns 1 if it has read every thread, and 0 if it
 * has left out those outside the workload that have not run since the last.
 */
int thread_probe_read(struct thread_probe *probe, GString *out);
void thread_probe_list_sockets(const struct thread_probe *probe, GString *out);

/* These are for one thread, and may block. Once it starts, each wait is reported as new. */
void thread_probe_set_sampling(struct thread_probe *probe, bool is_on, bool needs_clock);
/* Only the processes in `pids` need be visited, unless that is NULL. */
int thread_probe_sample(struct thread_probe *probe, bool wants_stacks, GHashTable *pids,
			GString *out);

/* Of a report that is not a reading, and not REPORT_STILL_BLOCKED. */
enum cause thread_probe_cause(struct thread_probe *probe, const struct thread_stack *stack);
