/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a finished profile diff. */
#pragma once

#include "analyse/profile/diff.h"
#include "report/document/table.h"

struct diff_layout {
	enum table_format format;
	enum diff_measure measure;
	unsigned int limit;	  /* for people: the most changed rows to list; 0 lists every row */
	const char *names[SIDES]; /* for people: what the user called the sides */
};

/* For people: a heading, what changed, one line for the rest, and the notes. Else every row. */
void profile_diff_print(FILE *out, const struct profile_diff *diff,
			const struct diff_layout *layout);
