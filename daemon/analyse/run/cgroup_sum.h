/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of a pick in one scope: the system's, or those of several cgroups added up. */
#pragma once

#include "analyse/run/measure.h"

struct cgroup_sum {
	struct totals *totals;		  /* of that scope alone; the caller frees them */
	const struct scope_totals *scope; /* is empty if nothing matched */
	unsigned int cgroups;		  /* how many matched, and lie in no other that did */
};

/*
 * With a NULL glob it reads the system's. Else it adds up the matching cgroups, each once: those
 * inside another match are counted in that one already.
 */
int cgroup_sum_read(struct store *store, const struct pick *pick, const char *glob,
		    struct cgroup_sum *sum);
