/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many faults each one that a window saw stands for. */
#pragma once

#include "collect/probes/window_log.h"

enum {
	FAULT_KINDS = FAULT_UNTIMED - FAULT_ANON + 1,
	STRETCHES_MAX = 3
};

#define KIND_OF(family) ((family)-FAULT_ANON)

/* The minor faults that each slot saw on the whole machine, by kind. */
struct slot_faults {
	double counts[SLOTS][FAULT_KINDS];
};

/* Consecutive slots whose faults are alike. */
struct stretch {
	unsigned int first; /* of its slots */
	unsigned int end;
	double faults;	    /* by the kernel's count */
	double edge_faults; /* between its last window and the next stretch's first */
};

struct weights {
	double by_time[SLOTS];
	/* The same, made to add up to the kernel's count in each stretch. */
	double by_count[SLOTS];
	double faults[SLOTS]; /* that each slot then stands for */
	struct stretch stretches[STRETCHES_MAX];
	unsigned int stretch_count; /* 0 unless the kinds change, and only once or twice */
	/* Faults that came between windows, and faster than any window saw them come. */
	double hidden;
};

void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights);

/*
 * Takes each stretch's own mean out of terms that were weighted `by_count`. Returns the variance
 * that their sum has because the stretches' edges are not known exactly.
 */
double weights_level(const struct weights *weights, double terms[SLOTS]);

/* Whether windows that predict so many faults are a fair sample of `counted`, and missed no burst.
 */
bool weights_explain(double predicted, double counted);
/* The share of these faults whose kind allocates a page. */
double allocating_share(const double counts[FAULT_KINDS]);
