/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cgroup hierarchy that holds the memory controller. */
#pragma once

#include "base/base.h"

struct cgroup_mount {
	const char *directory; /* with the root folder in front */
	const char *path; /* the cgroup that is mounted there: "/", except in some containers */
	int version;	  /* 1 or 2; 0, with both strings NULL, if there is none */
};

/* Reads ROOT/proc/self/mountinfo. The strings are interned. */
struct cgroup_mount cgroup_mount_find(const char *root);

/*
 * A new string: a process's path in one controller's hierarchy, from the text of its
 * /proc/PID/cgroup, which may be NULL. The controller "" is version 2. NULL if it has none.
 */
char *cgroup_path_in(const char *text, const char *controller);
