/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a figure is worked out. A recipe is words apart by spaces:
 *
 *	a b -c ?d	a sum of metrics or figures; c is subtracted, and d may be missing
 *	a b | c		the first of these sums that is measured
 *	a !b ?!c	the sum a, provided that b is 0, and that c is 0 or missing
 *	a | cgroups: b	the second sum holds in cgroups only
 *	with_limits: a	it holds for a system whose pgscan_direct includes reclaim at cgroup limits
 *	without_limits: a	it holds for any other system
 *	a b / c		in percent of c, or with `time` of the time for which the sum is known
 *	a b : c		divided by c
 *	least a		the lowest label of a that has any; the labels are small numbers
 *	p99 a.ns	a percentile of the histogram a, whose events the metric a.ns times
 */
#pragma once

#include "base/base.h"

#define RECIPE_OVER_TIME "time"

struct recipe_term {
	const char *name;
	bool optional;
	double sign;
	bool only_zero; /* if it is not, the sum is not measured */
};

enum recipe_where {
	RECIPE_ANYWHERE,
	RECIPE_CGROUPS,
	RECIPE_WITH_LIMITS,
	RECIPE_WITHOUT_LIMITS
};

struct recipe_sum {
	GArray *terms; /* struct recipe_term */
	enum recipe_where where;
};

struct recipe {
	GArray *sums;	  /* struct recipe_sum */
	const char *over; /* NULL unless it is a share or a ratio */
	double scale;	  /* of that: 100 or 1 */
	bool is_least;
	double percentile;     /* from 0 to 1; 0 unless it is one */
	const char *histogram; /* the name of its last term without the last part */
};

/* The result is never freed. */
const struct recipe *recipe_parse(const char *text);
/* Whether a sum may be used. `limits_in_direct` is as analyse/counter_meaning.h tells it. */
bool recipe_sum_holds(const struct recipe_sum *sum, bool in_cgroup, bool limits_in_direct);
