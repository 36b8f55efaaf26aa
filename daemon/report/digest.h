/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The summary figures of each phase and each cgroup of a run, for findings and tables. */
#pragma once

#include "analyse/run/measure.h"
#include "base/units.h"

/* After those of a summary. */
enum {
	DIGEST_LOCK_WAIT_NS = FIGURES,
	DIGEST_RECORDER_CPU_NS,
	DIGEST_FIGURES
};

struct digest {
	const char *name;  /* of the phase, or the cgroup's path; the store's */
	struct pick *pick; /* phases only */
	struct figure figures[DIGEST_FIGURES];
	/* For a cgroup, less that of the recorded cgroups below it. 0 if not measured. */
	double own_stall_ns;
	double own_lock_wait_ns;
};

/* A new array of `struct digest`, one for each name of a phase, in order of first appearance. */
int digest_phases(struct store *store, const struct pick *pick, GPtrArray **phases);
/* The system's, and a new array with one for each cgroup, those that suffered most first. */
int digest_scopes(struct store *store, const struct pick *pick, struct digest *system,
		  GPtrArray **cgroups);

static inline double digest_value(const struct digest *digest, unsigned int figure)
{
	return digest->figures[figure].value;
}

/* With its unit, unless it is a count. "-" is no value; "~" starts one that saw part of the time.
 */
struct formatted digest_format(const struct digest *digest, unsigned int figure);
