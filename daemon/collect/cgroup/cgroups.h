/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory cgroups, v2 or v1, by id and by path. For the sampling thread only. */
#pragma once

#include "collect/source.h"

/*
 * One directory that has the memory controller. Removed and made again, it is a new cgroup with the
 * same scope. The machine's root cgroup is kept only if --cgroup names it: `system` stands for it.
 */
struct cgroup {
	uint64_t id;		     /* the directory's inode, which is the kernel's cgroup id */
	const char *scope;	     /* "cgroup:/path" */
	const char *directory;	     /* where its files are */
	const struct cgroup *parent; /* NULL for the root */
	bool kept;		     /* whether --cgroup and --cgroup-depth give it series */
	bool removed;		     /* it is gone, and is forgotten at the next refresh */
	bool fresh; /* the latest refresh found it newly made, so its counters started from zero */
	unsigned int writes; /* rises when one of its memory.* files is written, or may have been */
};

/* Never fails: without a memory controller there are no cgroups. */
struct cgroups *cgroups_open(const struct collect_options *options);
void cgroups_free(struct cgroups *cgroups);

/*
 * Brings the set up to date; cheap when nothing has changed. Pointers may then be stale. Only the
 * collector calls it, so that each source sees each cgroup while it is fresh or removed.
 */
void cgroups_refresh(struct cgroups *cgroups);
/* Every `struct cgroup`, parents first, those that went since the last refresh too. */
const GPtrArray *cgroups_all(const struct cgroups *cgroups);
/* NULL for an unknown id. It never rescans. */
const struct cgroup *cgroups_find(const struct cgroups *cgroups, uint64_t id);
/* Changes whenever a cgroup is added, marked as removed or forgotten. */
uint64_t cgroups_generation(const struct cgroups *cgroups);
/* Whether the options keep a path such as "/a/b": for a cgroup that only a probe has seen. */
bool cgroups_keeps(const struct cgroups *cgroups, const char *path);

/* Of the hierarchy with the memory controller: 1, 2, or 0 if there is none. */
int cgroups_version(const struct cgroups *cgroups);
