/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which cgroups suffered most from a lack of memory: the one order in which outputs list them. */
#pragma once

#include "analyse/run/measure.h"

#define FIGURE_LOCK_WAIT "lru_lock.wait_ns"

/*
 * A new array of every cgroup's `struct scope_totals`. The first *suffering of them waited or
 * refaulted more than a calm machine would explain, and not only through one child; the worst is
 * first. A cgroup's wait is the longer of its stalls and its memory pressure.
 */
GPtrArray *ranking_of_cgroups(const struct totals *totals, unsigned int *suffering);
/* The same as a new array of their scopes' names, which are interned. */
GPtrArray *ranking_of_scopes(const struct totals *totals);

/* The scope of the cgroup whose own lru_lock was waited for longest; NULL if none was. */
const char *ranking_most_contended(const struct totals *totals, double *own_ns);
