/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many faults each one that a window saw stands for. */
#pragma once

#include "collect/probes/window_log.h"

enum {
	FAULT_KINDS = FAULT_UNTIMED - FAULT_ANON + 1
};

#define KIND_OF(family) ((family)-FAULT_ANON)

/* The minor faults that each slot saw on the whole machine, by kind. */
struct slot_faults {
	double counts[SLOTS][FAULT_KINDS];
};

struct weights {
	double by_time[SLOTS];
	/* The same, made to add up to the kernel's count in each stretch whose faults are alike. */
	double by_count[SLOTS];
	double hidden; /* faults that came between windows, and faster than any window saw them come
			*/
};

void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights);

/* Whether windows that predict so many faults are a fair sample of `counted`, and missed no burst.
 */
bool weights_explain(double predicted, double counted);
/* The share of these faults whose kind allocates a page. */
double allocating_share(const double counts[FAULT_KINDS]);
