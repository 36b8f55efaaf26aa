/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting the benchmark's command in the state that this process inherited, and signalling it. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/process_tree.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/* What this process was started with, and has changed since. */
struct inherited_state {
	sigset_t signal_mask;
	struct sigaction on_child;
	int nice;
	struct rlimit files;
};

/* Call it before changing any of that. */
struct inherited_state inherited_state_save(void);

struct child_setup {
	char *const *command;
	char *const *environment;
	int stdout_fd; /* -1 leaves it ours */
	int stderr_fd;
	const struct inherited_state *inherited;
	const char *cgroup_procs; /* the file by which it joins a cgroup, or NULL */
	bool ends_with_us;	  /* it gets SIGTERM if this process is killed */
};

/* For a process with one thread. A command that can't be executed says so, and exits as in sh. */
int child_start(const struct child_setup *setup, struct process *child);
/*
 * Sends a signal to the child and all that it has started, but not to `spared`, and returns how
 * many that were. With a `device` other than 0, only those that have it open get the signal.
 * Orphans are found if this process is a subreaper.
 */
unsigned int child_signal(const struct process *child, pid_t spared, dev_t device, int signal);
/* The exit status that a shell would give for a wait status. */
int child_exit_status(int wait_status);
