/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An experiment's factors, its cells, and their order in each round. It does no I/O. */
#pragma once

#include "runner/machine/setting.h"

#define KEY_COPY "copy"
#define KEY_KERNEL "kernel"

enum {
	FACTOR_VALUES_MAX = 64,
	CELLS_MAX = 1024,
};

/* One --vary or --set. */
struct factor {
	const char *key;   /* as a tag has it; interned */
	GPtrArray *values; /* strings */
	bool is_set;
	struct machine_setting setting; /* if it is set */
};

/* Adds one from "KEY=A,B", in which "\," is a comma. `*factors` may be NULL. Fails with -EUSAGE. */
int factors_add(GPtrArray **factors, const char *text, bool is_set);

/* One value of each factor. */
struct cell {
	unsigned int index;
	unsigned int group; /* is shared by the cells that differ only in their side */
	GPtrArray *values;  /* pairs, in the order of the factors */
};

struct design {
	const GPtrArray *factors;   /* may be NULL */
	const struct factor *sides; /* the first with several values, or NULL */
	GPtrArray *cells;	    /* group by group */
	unsigned int groups;
};

/* Fails with -EUSAGE if there are too many cells. Clear it either way. */
int design_make(const GPtrArray *factors, struct design *design);
void design_clear(struct design *design);
#define design_clear_cleanup design_clear

/* NULL if no cell has exactly those values. */
const struct cell *design_find_cell(const struct design *design, const GPtrArray *values);
/* A new array of the cells. Groups are shuffled, and each group's cells, which stay together. */
GPtrArray *design_order(const struct design *design, uint32_t seed, unsigned int round);
/* "a=1 b=2", of the factors that vary; with `of_group`, but for that of the sides. Interned. */
const char *design_label(const struct design *design, const struct cell *cell, bool of_group);

/* Whether a `kernel` tag names this release: all of it, or its part before a dot. */
bool design_fits_kernel(const struct design *design, const char *tag, const char *release);
