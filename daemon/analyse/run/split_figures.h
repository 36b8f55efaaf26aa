/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which figures and parts --split shows for several picks, and in what order. */
#pragma once

#include "analyse/run/split.h"

enum {
	SPLIT_MOST_PARTS = 200, /* of a figure */
	SPLIT_PARTS_SHOWN = 12	/* on a page */
};

/* One figure and its parts, over several picks. The names are interned. */
struct split_figure {
	const char *name;
	GPtrArray *parts; /* nodes and sizes in natural order; others the largest first */
	unsigned int left_out;
	GHashTable *sizes; /* private */
};

/* Whether a page has room for a part, after so many others of its figure. */
static inline bool split_part_is_shown(const char *part, unsigned int after)
{
	return after < SPLIT_PARTS_SHOWN || streq(part, SPLIT_REST);
}

/* A new array of `struct split_figure`. Add each pick's split to it, then finish. */
GPtrArray *split_figures_new(void);
void split_figures_add(GPtrArray *figures, const struct split *split,
		       const struct split_options *options);
/* Keeps the figures and parts that are not zero throughout. Fails if there are none. */
int split_figures_finish(GPtrArray *figures, const struct split_options *options);
/* Sentences on how to read the finished figures. */
const char *split_figures_describe(const GPtrArray *figures, const struct split_options *options);
