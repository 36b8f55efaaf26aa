/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers share in making sense of text: patterns, numbers and the names of results. */
#pragma once

#include "base/base.h"

/* A built-in regular expression, compiled on first use: `static struct pattern p = { "..." }`. */
struct pattern {
	const char *text;
	GRegex *regex;
};

enum {
	MATCH_GROUPS = 10
};

/* group[0] is the first group. One that took no part is "". */
struct match {
	const char *group[MATCH_GROUPS];
	size_t start; /* of the whole match in the line */
	size_t end;
	char *text;
};

/* Start with `scoped(match_clear) struct match match = {}`; it can be used again. */
bool pattern_match(struct pattern *pattern, const char *line, struct match *match);
bool pattern_matches(struct pattern *pattern, const char *line);
/* Whether any of the lines, up to NULL, matches. */
bool pattern_matches_any(struct pattern *pattern, const char *const *lines);
void match_clear(struct match *match);
#define match_clear_cleanup match_clear
/* The value of a group of digits; NAN if it took no part or is beyond all reason. */
double match_number(const struct match *match, unsigned int index);

/* Cuts a line in place at runs of blanks. Returns the number of words, of which it keeps `most`. */
unsigned int split_words(char *line, char **words, unsigned int most);

enum decimal_mark {
	DECIMAL_POINT,
	DECIMAL_COMMA,
	DECIMAL_UNKNOWN
};

/* A number as people write it, perhaps in groups of thousands. NAN if it isn't one by that mark. */
double written_number(const char *text, enum decimal_mark mark);

/* Whether a result's name speaks of time, failures, faults or memory used, so lower is better. */
bool name_is_a_cost(const char *name);

/* Seconds as nanoseconds; 0 for NAN, and for what is negative or longer than ten years. */
uint64_t seconds_to_ns(double seconds);
