/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's patterns for results and marks, --result-regex and --mark-on. */
#pragma once

#include "scores/benchmark.h"

/* For scraper->patterns. */
GPtrArray *scraper_patterns_new(void);
/* Gives the results and marks of a line. */
int scraper_patterns_apply(struct scraper *scraper, const char *line);
/* What a part of a line would give: a set of enum scrape_find. It may be from the line's middle. */
unsigned int scraper_patterns_find(const struct scraper *scraper, const char *part, bool is_start,
				   bool is_end);
/* Tells the user and the handler of such finds, in a line that is too long to be read. */
void scraper_patterns_note_unread(struct scraper *scraper, unsigned int finds);
