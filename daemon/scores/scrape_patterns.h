/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's patterns for results and marks, for scrape.c. */
#pragma once

#include "scores/scraper.h"

/* For scraper->patterns. */
GPtrArray *patterns_new(void);
bool patterns_have_result(const struct scraper *scraper, const char *name);
/* Gives the results and marks of a line. */
int patterns_apply(struct scraper *scraper, const char *line);
/* What a part of a line would give: a set of enum scrape_find. It may be from the line's middle. */
unsigned int patterns_find(const struct scraper *scraper, const char *part, bool is_start,
			   bool is_end);
/* Tells the user and the handler of such finds, in a line that is too long to be read. */
void patterns_note_unread(struct scraper *scraper, unsigned int finds);
