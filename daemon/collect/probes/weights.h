/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many faults each one that a window saw stands for. */
#pragma once

#include "collect/probes/stretches.h"

struct weights {
	double by_time[SLOTS];
	/* The same, made to add up to the kernel's count in each stretch. */
	double by_count[SLOTS];
	double faults[SLOTS];	    /* that each slot then stands for */
	double doubted[SLOTS];	    /* the share of those that only the allocations vouch for */
	struct stretches stretches; /* none unless the kinds change, and only once or twice */
	/* Faults that came between windows, and faster than any window saw them come. */
	double hidden;
	/* The slot of the sample before that stands for the overhang, or -1 for the onset. */
	int earlier_slot;
	double earlier_scale; /* for the weight that it has there */
};

/* `weights` holds those of the sample before, or zeroes. */
void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights);

/* An error that may be the same in every sample, and so never averages out. */
struct bias {
	double lacking; /* negative if it may be too much */
	double either_way;
};

/* Of a sum over stretches whose edges are not known exactly. */
struct edge_error {
	double variance;
	struct bias bias;
};

/* Takes each stretch's own mean out of terms that were weighted `by_count`. */
struct edge_error weights_level(const struct weights *weights, double terms[SLOTS]);
/* By what a slot's `by_count` would be multiplied if no stretches had been found. */
double weights_unstretched(const struct weights *weights, unsigned int slot);

/*
 * Whether windows that predict so many faults are a fair sample of `counted`, and missed no burst.
 */
bool weights_explain(double predicted, double counted);
