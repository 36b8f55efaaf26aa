/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How wrong one scope's page faults may be in a sample in which the kernel skipped programs. The
 * values stay what was seen, and only their margins grow. The kernel doesn't say whose calls it
 * skipped, or when, so each scope that had faults in the sample gets room for all of them.
 */
#pragma once

#include "collect/probes/mix.h"

/* Calls that the kernel skipped on the whole machine, by what each does to one fault at most. */
struct skipped_hooks {
	double timing;	 /* it is not counted, or has neither time nor kind */
	double naming;	 /* it has no kind */
	double refining; /* it passes for another kind, as a copy does for a new page */
	double steady;	 /* likewise, but by a program that is never detached */
};

/* Adds calls of which each stands for `weight` faults. Steady ones stand for no unseen fault. */
void skipped_hooks_add(struct skipped_hooks *sum, const struct skipped_hooks *calls, double weight);

/* What the sample has for the scope, seen or estimated. */
struct fault_amounts {
	double of[AMOUNTS][FAULT_KINDS + 1];
	/* Then a fault that was lost has been given the kind and time of others. */
	bool are_estimated;
};

/*
 * Adds calls to the margins above and below. `uncounted_max` is how many faults the scope can have
 * had beyond those in `amounts`. It may be infinite.
 */
void skipped_hooks_widen(const struct skipped_hooks *skipped, const struct fault_amounts *amounts,
			 double uncounted_max, double margins[AMOUNTS][FAULT_KINDS + 1][MARGINS]);
