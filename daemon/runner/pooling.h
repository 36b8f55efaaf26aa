/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes one run's results and marks of those of a command's copies. A phase starts when the last
 * copy marks it, and each copy's results count for the phase that it was in itself.
 */
#pragma once

#include "store/model.h"

/* Arguments are valid during the call. */
struct pooling_handlers {
	/*
	 * Rates, counts and other scores that are better when higher are sums. The rest are means.
	 */
	void (*result)(const struct result *result, void *context);
	void (*mark)(const char *phase, uint64_t due_ns, void *context);
	/* Some copies gave none, so it has no sum; or there was no room for it. NULL is a mark. */
	void (*lost)(const char *result, void *context);
	void *context;
};

struct pooling;

struct pooling *pooling_new(unsigned int copies, const struct pooling_handlers *handlers);
/* Accepts NULL. */
void pooling_free(struct pooling *pooling);
DEFINE_CLEANUP(struct pooling *, pooling_free);

/* Copies count from 0. */
void pooling_result(struct pooling *pooling, unsigned int copy, const struct result *result);
void pooling_mark(struct pooling *pooling, unsigned int copy, const char *phase, uint64_t due_ns);
/* Gives all that is held back. */
void pooling_finish(struct pooling *pooling);
