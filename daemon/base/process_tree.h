/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which process descends from which, by /proc. A read may wait for an exec. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

struct process_usage {
	uint64_t minor_faults;
	uint64_t major_faults;
	uint64_t user_ticks;
	uint64_t system_ticks;
};

struct process {
	pid_t pid;
	pid_t parent;
	char name[16];
	char state;
	struct process_usage own;
	struct process_usage children; /* those that have ended and been waited for */
	uint64_t started_ticks;	       /* since boot */
};

/* False if there is no such process. */
bool process_read(pid_t pid, struct process *process);
/* The same, with the name, state, start and own usage of one thread. */
bool process_read_thread(pid_t pid, pid_t tid, struct process *thread);
/* Whether `pid` descends from `ancestor`. If so, *branch is the ancestor's child on the way. */
bool process_descends(pid_t pid, pid_t ancestor, struct process *branch);
/* Whether it has a character device open. */
bool process_uses_device(pid_t pid, dev_t device);
/* A new array of pid_t: the descendants that belong to branches no older than `since_ticks`. */
GArray *process_descendants(pid_t ancestor, uint64_t since_ticks);
