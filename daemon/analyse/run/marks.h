/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's events and phases in words, for its findings and for the marks on its timeline. */
#pragma once

#include "store/facts.h"

/* All of these give users' text, not yet escaped. Those that are not const are new strings. */

/* "measure", "measure#2" if the run has several, or "measure x40" for that many pooled. */
char *phase_title(const struct run *run, const struct phase *phase, unsigned int pooled);
/* "results (3)" */
const char *loss_particulars(const char *what, double count);
/* What an event's fields say: "postgres (pid 7) with 1.00 GiB resident, in /db". */
const char *event_particulars(const struct run_event *event);
/* The same as a sentence that stands alone, without its full stop. */
char *mark_text(const struct run_event *event);

/*
 * A new array of the `struct run_event` that get a mark, by kind, with the OOM kills last. Of each
 * kind it takes the `most` largest, the largest first. *more says whether any were left out.
 */
int marks_read(struct store *store, const struct pick *pick, unsigned int most, GPtrArray **marks,
	       bool *more);
