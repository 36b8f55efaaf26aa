/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the cgroup ids that programs see to the scopes of series. For the sampling thread only. */
#pragma once

#include "collect/cgroup/cgroups.h"

struct lineage;

/* `names` is the BPF map of cgroups that were made or removed while we ran. */
struct lineage *lineage_new(const struct cgroups *cgroups, int names);
void lineage_free(struct lineage *lineage);

/*
 * Where an event in a cgroup counts: in SCOPE_SYSTEM, which comes first, and in each kept cgroup
 * from there up. The list and its strings last until the next call of either function.
 */
const GPtrArray *lineage_scopes(struct lineage *lineage, uint64_t cgroup);
/* The cgroup's own scope, kept or not; NULL if its name is unknown. */
const char *lineage_name(struct lineage *lineage, uint64_t cgroup);
/* The same without "cgroup:". */
const char *lineage_path(struct lineage *lineage, uint64_t cgroup);

/* Whether a scope is the system, or a cgroup that still exists. */
bool lineage_exists(struct lineage *lineage, const char *scope);
