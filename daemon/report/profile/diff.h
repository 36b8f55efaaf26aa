/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a finished profile diff. */
#pragma once

#include "analyse/profile/diff.h"
#include "report/document/document.h"

struct diff_layout {
	enum diff_measure measure;
	unsigned int limit;	  /* for people: the most changed rows to list; 0 lists every row */
	const char *names[SIDES]; /* for people: what the user called the sides */
};

enum {
	PROFILE_DIFF_WIDTH = 100
};

/* For people: the sides, what changed, one line for the rest, and the notes. */
void profile_diff_print(struct document *document, const struct profile_diff *diff,
			const struct diff_layout *layout);
/*
 * As a section of a report: up to `most` rows, first those that changed, and the notes. `listed`
 * gets the `struct frame` of each row, unless it is NULL.
 */
void profile_diff_print_brief(struct document *document, const struct profile_diff *diff,
			      unsigned int most, GPtrArray *listed);

/* For programs: the columns, and the cells of one row. */
void profile_diff_columns(struct table *table);
void profile_diff_cells(struct table *table, const struct profile_diff *diff,
			const struct diff_row *row);
