/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One wait of one thread, shared between the account, which learns how much time it stands for, and
 * the profiler, which names its stack.
 */
#pragma once

#include "collect/workload/causes.h"
#include "threads.h"

/* Innermost frames that tell what the kernel's own don't. */
#define FUNCTION_REFAULT "[refault]"
#define FUNCTION_CPU_LIMIT "[cpu limit]"
#define FUNCTION_CPU_BUSY "[cpu busy]"

/* A GLib atomic rc box. */
struct wait {
	enum cause cause;
	bool is_queued;	  /* the scheduler counts it as a wait for a CPU */
	const char *mark; /* one of the above, or NULL */
	int pid;
	int tid;
	char comm[PROCESS_NAME_BYTES];

	uint32_t weight; /* the account's: of the passes that met it in this sample */

	/* The profiler's, which replaces `report` with the rest. */
	struct thread_stack *report; /* as far as it goes; NULL for a wait without a stack */
	void *names; /* an atomic rc box of the `struct profile *` with the frames */
	const struct frame **frames;
	unsigned int depth;
	char *scope;
};

/* `report` is copied if it is that of a blocked thread. */
struct wait *wait_new(const struct thread_stack *report, enum cause cause);
/* Each accepts NULL. */
void wait_release(struct wait *wait);
void wait_names_release(void *names);

struct weighed_wait {
	struct wait *wait; /* a reference, which its array releases */
	const char *role;
	double ns;
};

GArray *weighed_waits_new(void);

/* Which processes make up the workload. */
struct members {
	GHashTable *roles; /* enum role, by process id */
	int holder;	   /* whose new children are the command; 0 for none */
};

/* The BPF program that samples the workload's time in the kernel, for a perf clock to run. */
struct clock_program {
	int fd;		    /* 0 for none */
	uint64_t period_ns; /* that it wants; it can do with twice that */
};

/* For those that make the stacks. Each function takes over what it is given, and must not block. */
struct wait_sink {
	void (*seen)(struct wait *wait, void *context);
	/* The waits of the sample that has just ended, which lasted `length_ns`. */
	void (*weighed)(GArray *waits, uint64_t length_ns, void *context);
	void (*members_changed)(struct members members, void *context);
	void *context;
	bool runs_clock; /* they run that program, so the account needs no clock of its own */
};
