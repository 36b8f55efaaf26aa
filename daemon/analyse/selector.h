/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Selectors: `7`, `1,5-9`, `name`, `last` or `k=v,k=v`, then `@PHASE`, `#2` and `+30m..40m`. */
#pragma once

#include "store/store.h"

/* Its strings are interned. */
struct selector {
	const char *runs;	 /* before the @; "" stands for `last` */
	const char *part;	 /* after the @; NULL if nothing is */
	const char *phase;	 /* NULL for every phase */
	unsigned int occurrence; /* from 1; 0 pools the phases of that name */
	bool cut;
	uint64_t from_ns; /* from the start of each chosen phase, or of the run if none is named */
	uint64_t to_ns;
};

/* Fails with -EUSAGE.  */
int selector_parse(const char *text, struct selector *selector);
/* The same for what follows the @, which may be NULL. */
int selector_parse_part(const char *part, struct selector *selector);

/*
 * A new array of `struct pick`, at least one, by run id. NULL selects every run, and may give
 * none. A miss fails with a message that lists what exists. Among several runs, one that lacks
 * the phase is left out with a warning.
 */
int selector_resolve(struct store *store, const char *text, GPtrArray **picks);

/* Adds the slices that the selector's phase and cut choose in pick->run; there may be none. */
void selector_slice(const struct selector *selector, struct pick *pick);

/* selector_resolve() for a command that works on whole runs: a phase or a cut is refused. */
int selector_resolve_whole(struct store *store, const char *text, GPtrArray **picks);

/* The run that commands take without a selector: `last`, or failing that the latest idle one. */
int selector_resolve_default(struct store *store, GPtrArray **picks);

/* A new array of the `struct run` that a selector names, whatever its part. A miss fails. */
int selector_runs(struct store *store, const struct selector *selector, GPtrArray **runs);
/* Whether a selector chooses its runs by this tag. */
bool selector_has_tag(const char *text, const char *key);

/* A run's tag, or else its own host, kernel, name or status; NULL if it has no such thing. */
const char *run_property(const struct run *run, const char *key);
