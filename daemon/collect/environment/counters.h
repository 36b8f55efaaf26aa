/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the kernel's counters count, where kernels differ in that. Each is told by a feature that
 * came with the change, since distributions backport, and none needs root.
 */
#pragma once

#include "base/base.h"

#define ENVIRONMENT_PAGE_SIZE "kernel.page_size" /* in bytes */
#define ENVIRONMENT_COUNTER "counter."

/* Whether pgfault counts a fault again each time that it is retried. */
#define COUNTER_PGFAULT ENVIRONMENT_COUNTER "pgfault"
#define PGFAULT_FAULTS "faults"
#define PGFAULT_ATTEMPTS "attempts"

/* Whether pgscan_direct, pgsteal_direct and pgrefill of /proc/vmstat have cgroups' reclaim. */
#define COUNTER_PGSCAN_DIRECT ENVIRONMENT_COUNTER "pgscan_direct"
#define PGSCAN_DIRECT_GLOBAL "global"
#define PGSCAN_DIRECT_WITH_LIMITS "with_limits"

/* Which evicted pages count as refaults while MGLRU is on. A kernel without MGLRU lacks the key. */
#define COUNTER_MGLRU_REFAULT ENVIRONMENT_COUNTER "mglru_refault"
#define MGLRU_REFAULT_RECENT "recent" /* only those of the generation that is being evicted */
#define MGLRU_REFAULT_ALL "all"

/* Sets those of the keys above that can be told. `root` stands before /proc and /sys. */
void environment_counters(const char *root, GPtrArray *pairs);

/* Whether COUNTER_PGFAULT is PGFAULT_ATTEMPTS. False if the kernel has no BTF to tell by. */
bool pgfault_counts_attempts(const char *root);
