/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts of a CPU profile: some processes, or enough of a long run to show its shape. */
#pragma once

#include "store/profile.h"

enum {
	/* A longer profile is slow to load whole, and too large to hold beside others. */
	PROFILE_LONG_SECONDS = 3600
};

/* Adds the stacks that lie in a scope and are of processes with a name. Both are globs, or NULL. */
void profile_add_matching(struct profile *to, const struct profile *from, const char *scope,
			  const char *comm);

/*
 * A new profile of a pick, of the processes that `comm` matches, with the recorder's own
 * work folded. Loading a day of it takes minutes, so where the report covers over an hour
 * in all (`report_seconds`), it is of short stretches spread over the pick, and *note, else NULL,
 * is a new sentence that says so. For any thread, as is the next.
 */
int profile_excerpt_load(struct store *store, const struct pick *pick, double report_seconds,
			 const char *comm, struct profile **profile, char **note);
/* Only the loading of that, for any kind of profile. */
int profile_stretches_load(struct store *store, const struct pick *pick, enum profile_kind kind,
			   double report_seconds, struct profile **profile, char **note);
