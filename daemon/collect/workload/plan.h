/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "base/base.h"

/* What a run's workload is. All zero gives none. */
struct workload_plan {
	/* The command is what this process starts from then on. */
	int holder;
	uint64_t since_ns;
	const GPtrArray *globs; /* --workload, which overrides that; or NULL */
};

/* A glob with a slash is for cgroups, and takes in those below them. `path` may be NULL. */
bool workload_globs_match_name(const GPtrArray *globs, const char *name);
bool workload_globs_match_cgroup(const GPtrArray *globs, const char *path);
bool workload_globs_have_cgroups(const GPtrArray *globs);

enum {
	WORKLOAD_GLOBS_MAX = 32
};

/* Adds a copy to a list that may be NULL. Fails with -EUSAGE and the rule that it breaks. */
int workload_globs_add(GPtrArray **globs, const char *glob);
