/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's place in the experiment that made it, as its environment holds that. */
#pragma once

#include "store/store.h"

/* Of the environment's keys. They are no conditions of a run. */
#define EXPERIMENT_PREFIX "experiment."
/* In a selector. */
#define PROPERTY_EXPERIMENT "experiment"
#define TAG_ROUND "round"

/* The boots in which a try of one step was interrupted. Starts zeroed. */
struct crashes {
	unsigned int boots;
	const char *latest;
};

/* Takes each of the step's runs, oldest first. */
void crashes_take(struct crashes *crashes, const struct run *run);
/* Whether the step is given up for them. */
bool crashes_are_too_many(const struct crashes *crashes);

/* Its strings are interned. */
struct placement {
	const char *experiment; /* a random id; NULL for a run of none */
	const char *plan;	/* a hash that equal command lines share */
	uint32_t seed;		/* of the order of its cells */
	unsigned int round;	/* from 1 */
	bool stops_early;	/* so its number of rounds depends on its scores */
	uint32_t execution;	/* random; shared by the runs that one try of the command began */
	GPtrArray *values;	/* pairs: each factor's key, and its value in this run */
	GPtrArray *baselines;	/* likewise, with its first value */
};

/* Adds its keys to an environment. */
void placement_write(const struct placement *placement, GPtrArray *environment);
/* Clear it even if this fails. */
int placement_read(struct store *store, const struct run *run, struct placement *placement);
void placement_clear(struct placement *placement);
#define placement_clear_cleanup placement_clear

struct placed_run {
	const struct run *run;
	struct placement placement;
};

/* A list of those, for the runs of all experiments, oldest first. Free it even if this fails. */
int placed_runs_read(struct store *store, GPtrArray **placed);
