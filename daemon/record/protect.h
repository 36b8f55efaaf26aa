/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps this process out of the memory pressure that it records, as far as its privileges go. */
#pragma once

#include "base/base.h"

/* Probes need descriptors for each CPU and cgroup, and before Linux 5.11 locked memory. */
void protect_raise_limits(void);
/* Pages stay in memory once they are touched, so that reclaim can't make this process wait. */
void protect_memory(void);
/* Lets the calling thread run on time when every CPU is busy. Later threads inherit that. */
void protect_priority(void);

void protect_from_oom_killer(void);
/* Undoes that in a child. It is safe between fork() and exec(). */
void protect_undo_in_child(void);

/*
 * The swap area in `root`/proc/swaps that is on the same disk as the file, to be freed, or NULL.
 * Commits there wait behind swapping, and disturb it. It finds none on btrfs, ZFS or a network
 * file system, whose files name no block device.
 */
char *protect_find_shared_swap(const char *root, const char *path);
