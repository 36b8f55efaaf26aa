/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Places in a program that match from run to run, and who waits at them. The recorder tells
 * bystanders from workers run by run. A thread that is one in A and the other in B would have all
 * its waiting blamed, so each place of waiting is decided once for all runs.
 */
#pragma once

#include "analyse/profile/diff.h"
#include "collect/workload/causes.h"
#include "collect/workload/roles.h"

/* A grade with less of a place's time is taken not to wait there. */
#define PLACE_TRACE_SHARE 0.1

/* Takes the stacks of one profile after another to a pool of places. */
struct place_finder;

struct place_finder *place_finder_new(void);
void place_finder_free(struct place_finder *finder);
/* The frames and stacks that follow are this profile's. */
void place_finder_enter(struct place_finder *finder, const struct profile *profile);

/* The pool's frame, which has a name that matches across builds. */
const struct frame *place_frame(const struct place_finder *finder, const struct frame *frame);
/*
 * The pool's stack for the place: the program's own frames, and perhaps one of the kernel. Each new
 * place has the next index.
 */
const struct stack *place_of(const struct place_finder *finder, const struct stack *stack,
			     bool is_on_cpu, enum cause cause, const char *role);

/* The mean time at a place, for each second of a side's runs. */
struct place_shares {
	double of[SIDES][GRADES];
	double all[SIDES];
};

/* The grade that all waiting at a place is to have, or GRADES if each thread keeps its own. */
enum grade place_grade(const struct stack *place, const struct place_shares *shares,
		       bool has_two_sides);
