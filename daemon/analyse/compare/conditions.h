/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that is known of the conditions of a group's runs, as one table of keys for each run. */
#pragma once

#include "analyse/compare/steps.h"

/* Keys beside those of collect/environment.h. */
#define CONDITION_HOST "host"
#define CONDITION_TAG "tag:"
#define CONDITION_EXECUTABLE "executable:" /* and the name of a busy program: its build id */
#define CONDITION_PATH "path:"	   /* likewise, if it lacks a build id in some run: its path */
#define CONDITION_CHANGE "change:" /* and a setting: the values that it was given in mid-run */

struct conditions {
	struct trial *trial;
	GHashTable *values; /* by key; all are interned */
	bool has_environment;
};

/* Adds a `struct conditions` for each trial, side by side. They are the owner's. */
int conditions_load(struct store *store, const struct comparison *comparison,
		    const struct compare_group *group, struct owner *owner, GPtrArray *all);

/* Sets a key, unless the value is NULL. */
void conditions_put(struct conditions *conditions, const char *prefix, const char *key,
		    const char *value);

/*
 * In programs.c: adds the keys of the busy programs to all of a group's conditions, and a note for
 * each build that can't be checked.
 */
int conditions_add_programs(struct store *store, struct comparison *comparison,
			    const struct compare_group *group, const GPtrArray *all);

/*
 * Whether the run can say anything about a key. If it can, a missing key is a fact too: a file that
 * wasn't there, or a limit that wasn't set.
 */
bool conditions_cover(const struct conditions *conditions, const char *key);
