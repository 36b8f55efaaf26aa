/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's cells along a tag whose values are numbers, such as clients or threads. */
#pragma once

#include "analyse/compare/compare.h"

struct sweep_point {
	double x;
	const char *value; /* the tag's */
	const struct compare_group *group;
	unsigned int side;
};

struct sweep_line {
	const char *name;   /* of the side; or of the group, where the sides are the numbers */
	unsigned int index; /* of that */
	GArray *points;	    /* struct sweep_point, by rising x */
};

struct sweep {
	const char *key;
	const char *label; /* the other tags of its groups, as in "swap=on"; or "" */
	GPtrArray *lines;
};

/* A new array of `struct sweep`; it is empty unless --group or --by names such a tag. */
GPtrArray *compare_sweeps(const struct comparison *comparison);
