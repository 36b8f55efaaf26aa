/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks a run's probes against the kernel's own counters, phase by phase. */
#pragma once

#include "store/store.h"

/* A probe that disagrees with a counter by more than their definitions and timing explain. */
struct mismatch {
	const struct audit_check *check; /* see audit_checks.h */
	const char *name;		 /* of the check, such as "pages_scanned" */
	const char *probe;
	const char *hooks;  /* those of the probe's method */
	const char *limits; /* what that method is known not to see, or NULL */
	const char *scope;
	const struct run *run;
	const struct phase *first, *last; /* they differ where phases were checked together */
	double probed, counted;
	const char *unit;      /* of both */
	bool limits_in_direct; /* see analyse/counter_meaning.h */
};

struct audit {
	GArray *mismatches; /* struct mismatch, by check and then by phase */
};

/*
 * Gives the mismatches in the phases of a pick. A cut has those of its whole phase. It reads totals
 * and no samples. The pick's run must outlive the audit.
 */
int audit_read(struct store *store, const struct pick *pick, struct audit **audit);
void audit_free(struct audit *audit);
DEFINE_CLEANUP(struct audit *, audit_free);

/*
 * The first mismatch for which a figure or metric is not to be trusted, be it through another that
 * it is made from; NULL if there is none. `scope` is a glob as --scope takes it, or NULL for the
 * system. The audit may be NULL.
 */
const struct mismatch *audit_doubt(const struct audit *audit, const char *figure,
				   const char *scope);

/*
 * "in phase high, the probe reclaim has 276 ms of stalls, against 11.3 s of memory pressure".
 * Users' text, not yet escaped; it lives as long as the program.
 */
const char *mismatch_particulars(const struct mismatch *mismatch);
/* "It hooks evict_folios. Don't trust mglru.evict.*", likewise. */
const char *mismatch_advice(const struct mismatch *mismatch);
/* "phases a to b", "phase high of /bench" or "phase high of the system", likewise. */
const char *mismatch_place(const struct mismatch *mismatch);
