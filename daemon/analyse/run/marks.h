/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's events in words, for the marks on its timeline and for its findings. */
#pragma once

#include "store/facts.h"

struct mark {
	const char *kind;
	const struct phase *phase;
	double at_s;  /* since the run started */
	double gap_s; /* for a gap, its length; else 0 */
	char *text;   /* a sentence without its full stop; not yet escaped */
};

/* The `text` of a mark for one event, to be freed. Its kind must be one that has marks. */
char *mark_text(const char *kind, const struct run_event *event);

/*
 * A new array of the pick's `struct mark`, by kind, with the OOM kills last. Of each kind it takes
 * the `most` largest, the largest first. *more says whether any were left out.
 */
int marks_read(struct store *store, const struct pick *pick, unsigned int most, GPtrArray **marks,
	       bool *more);
