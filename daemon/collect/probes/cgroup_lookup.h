/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the cgroup ids that programs see to the scopes of series. For the sampling thread only. */
#pragma once

#include "collect/cgroup/cgroups.h"

struct cgroup_lookup;

/* The collector owns it. `names` is the BPF map of cgroups that were made or removed meanwhile. */
struct cgroup_lookup *cgroup_lookup_new(struct collector *collector, int names);

/*
 * Where an event in a cgroup counts: in SCOPE_SYSTEM, which comes first, and in each kept cgroup
 * from there up. The list and its strings last until the next call of either function. One that
 * was removed before the recording began has no known path, and counts in the system alone.
 */
const GPtrArray *cgroup_lookup_scopes(struct cgroup_lookup *lookup, uint64_t cgroup);
/* The cgroup's own path, kept or not; NULL if it is unknown. */
const char *cgroup_lookup_path(struct cgroup_lookup *lookup, uint64_t cgroup);

/* Whether a scope is the system, or a cgroup that still exists. */
bool cgroup_lookup_exists(struct cgroup_lookup *lookup, const char *scope);
