/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much a result says of its run, by its name. */
#pragma once

#include "base/base.h"

#define RESULT_PHASE_SECONDS "phase_seconds"

/* The weightiest first. Only the first kind fails --fail-on-regression without being named. */
enum result_standing {
	STANDING_OWN,	/* the user's, or a main one of pgbench, sysbench, HammerDB or fio */
	STANDING_OTHER, /* the main one of another benchmark */
	STANDING_ASIDE, /* a detail, or from a tool that may only have prepared the run */
};

enum result_standing result_standing(const char *name);

enum {
	PERCENTILES = 4
};

/* Those of a latency that are kept as results, in rising order. */
extern const struct percentile {
	unsigned int per_mille;
	const char *name;
} percentiles[PERCENTILES];

/* Of a percentage such as 99.9, or -1. */
int percentile_index(double pct);
