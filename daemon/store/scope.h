/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a glob given to --scope stands for, in every command. */
#pragma once

#include "store/profile.h"

/*
 * Whether the glob names a scope. A cgroup goes by the names of cgroup_path_matches(), but
 * "system" is never a cgroup. No wildcard matches the workload. NULL matches all.
 */
bool scope_matches(const char *glob, const char *scope);

/*
 * Whether the glob names the scope, or one that holds it. A cgroup's series include those below it,
 * but a profile's sample has only its own cgroup, so this is the test for samples.
 */
bool scope_contains(const char *glob, const char *scope);

/* The same for a stack, which its role places in the workload. */
bool scope_has_stack(const char *glob, const struct stack *stack);

/* Whether the glob names the workload or a part of it. False for NULL. */
static inline bool scope_names_workload(const char *glob)
{
	return glob && scope_type_of(glob) == SCOPE_TYPE_WORKLOAD;
}

/* Whether it chooses among cgroups, and so among their stalls. The workload may be in any. */
static inline bool scope_narrows_cgroups(const char *glob)
{
	return glob && !scope_names_workload(glob);
}

/* Shortens a cgroup's scope to its parent's, in place. False for the root, and for other scopes. */
bool scope_to_parent(char *scope);
