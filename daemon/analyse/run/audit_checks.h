/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The identities that hold between the probes and the kernel's counters. */
#pragma once

#include "analyse/run/measure.h"

#define AUDIT_MISSED_ENDS "missed_ends" /* a label of self.lost */

/* One scope during one or more phases in a row. */
struct audit_subject {
	const struct scope_totals *scope;
	double cpus;
	double missed_ends;    /* as the recorder counted them */
	bool swap_changed;     /* a device was added or removed meanwhile */
	bool lru_switched;     /* MGLRU was turned on or off meanwhile */
	bool counts_retries;   /* pgfault may count a fault once for each attempt */
	bool limits_in_direct; /* see analyse/counter_meaning.h */
};

/* A number that a check compares. The check is left out where either is not measured. */
struct audit_side {
	const char *what;   /* follows the number in a sentence */
	const char *recipe; /* see analyse/recipe.h */
	/* Makes of the recipe's measure what no recipe can say; or NULL. */
	struct measure (*refine)(const struct audit_subject *subject, const struct audit_side *side,
				 struct measure measure);
};

struct audit_hooks {
	const char *method; /* a glob; NULL for any other */
	const char *names;
};

struct audit_check {
	const char *name;
	const char *probe;
	struct audit_hooks hooks[3];
	const char *unit;
	struct audit_side probed, counted;
	/* The probe must have from `least` to `most` times the counter. 0 is no bound. */
	double least, most;
	bool not_silent; /* it must have anything at all */
	double slack;	 /* what may be under way at a phase's edge, in the unit */
	/* How much more of a difference has an innocent cause; INFINITY if any may. Or NULL. */
	double (*excuse)(const struct audit_subject *subject);
	bool in_cgroups;     /* as well as in the system */
	bool exact_edges;    /* both sides count time as it passes, so none moves between phases */
	const char *doubted; /* globs of the metrics that a mismatch discredits, apart by spaces */
	const char *partner; /* another probe that the first side needs, or NULL */
	const char *without_partner; /* what to say if that one did not work */
};

/* It ends with a zeroed element. */
extern const struct audit_check audit_checks[];

struct measure audit_side_measure(const struct audit_side *side,
				  const struct audit_subject *subject);
/* Whether any check may read the series. */
bool audit_checks_need(const struct series *series);
