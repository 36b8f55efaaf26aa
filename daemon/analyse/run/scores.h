/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pick's results, with the values that were given more than once taken together. */
#pragma once

#include "store/store.h"

/* The values of one name and unit in one phase. */
struct result_group {
	char *name;
	char *unit;		   /* may be NULL */
	const struct phase *phase; /* the first that has any */
	unsigned int phases;
	unsigned int count;
	double mean;
	double least;
	double most;
};

/*
 * A new array of `struct result_group`, by phase and name. With `pool`, phases of one name count as
 * one. Results have no times, so a cut through a phase keeps them all.
 */
int pick_results(struct store *store, const struct pick *pick, bool pool, GPtrArray **results);
