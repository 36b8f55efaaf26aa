/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How each figure of a summary is derived. For summary.c. */
#pragma once

#include "analyse/run/measure.h"

enum derivation {
	DERIVE_SUM,
	DERIVE_TIME_SHARE, /* the sum, in percent of the time for which it is known */
	DERIVE_CPU_SHARE,  /* the sum, in percent of all CPU time */
	DERIVE_RATIO,	   /* of[0] in percent of of[1] */
	DERIVE_PERCENTILE
};

struct recipe {
	struct figure_info info;
	enum derivation derive;
	/*
	 * Ways to add it up, of which the first that is measured counts. Each lists whole metric
	 * names. One marked with ? may be missing, and one marked with - is subtracted.
	 */
	const char *sums[4];
	const char *cgroup_sum; /* one more, which holds for cgroups only */
	enum figure_id of[2];
	const char *histogram;
	double percentile;
};

extern const struct recipe recipes[FIGURES];
