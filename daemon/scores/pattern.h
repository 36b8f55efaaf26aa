/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The regular expressions that readers of text have built in, and their matches. */
#pragma once

#include "base/base.h"

/* A built-in regular expression, compiled on first use: `static struct pattern p = { "..." }`. */
struct pattern {
	const char *text;
	GRegex *regex;
};

/* For a pattern: one of the words, with no letter beside it. Unlike for \b, _ and digits may be. */
#define WORD(words) "(?<![a-z])(?:" words ")(?![a-z])"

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
/* The value of a group of digits; NAN if it took no part or is 1e20 or more. */
double match_number(const struct match *match, unsigned int index);
