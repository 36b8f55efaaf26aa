/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of number a result is, by its unit or, failing that, by its name. */
#pragma once

#include "base/base.h"

enum result_kind {
	RESULT_UNTOLD,
	RESULT_RATE,
	RESULT_COUNT,
	RESULT_DURATION,
	RESULT_LATENCY, /* a duration of each piece of work, such as us/op */
	RESULT_RATIO,
};

struct result_nature {
	enum result_kind kind;
	double per_seconds; /* of a rate: 1 for 1/s, 60 for tpm */
	bool guessed;	    /* the name is a rate's, such as "throughput", but has no period */
};

/* Any unit that is no rate, time or ratio names what is counted, but "score" tells nothing. */
struct result_nature result_nature_of_unit(const char *unit);
/* Whether it is that of a duration or a latency, of which less is better. It may be NULL. */
bool result_unit_is_time(const char *unit);
/* Only an amount that need not be whole, as in "gib_written", is told as a count. */
struct result_nature result_nature_of_name(const char *name);

/* Whether two units of rates or counts are of the same thing: 1/s and tpm, but not MB and GB. */
bool result_units_count_alike(const char *a, const char *b);

/* Whether they are one unit, however a rate is spelt: 1/s, tps and ops/sec are. */
bool result_units_same(const char *a, const char *b);

/* Offsets in a line: of a pattern's match, and of the number within that. */
struct number_in_line {
	const char *line;
	int from, start, end, to;
};

/*
 * The unit of a rate or a time that the match has after the number, as in "5 MB/s", or that of a
 * rate before it, as in "Requests/sec: 5". It is interned, or NULL.
 */
const char *result_unit_beside(struct number_in_line number);
