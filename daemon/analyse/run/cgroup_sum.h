/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of a pick in one scope: the system's, or those of several cgroups added up. */
#pragma once

#include "store/samples.h"

struct scope_totals {
	const char *scope;    /* of every series in `totals` */
	GArray *totals;	      /* struct total: wholes only, with histograms' buckets */
	GPtrArray *series;    /* the made-up series of a sum */
	unsigned int cgroups; /* how many matched and lie in no other that did */
};

/*
 * With a NULL glob it reads the system's. Else it adds up the matching cgroups, each once: those
 * inside another match are counted in that one already. The glob is matched against the scope, and
 * the path with and without its first slash. Clear `out` either way.
 */
int scope_totals_read(struct store *store, const struct pick *pick, const char *glob,
		      struct scope_totals *out);
void scope_totals_clear(struct scope_totals *totals);
#define scope_totals_clear_cleanup scope_totals_clear
