/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sections of a printed comparison share. All text is escaped on its way out. */
#pragma once

#include "report/compare/compare.h"

/* An empty line, and a section's heading. */
void page_heading(const struct compare_page *page, const char *text);
/* A wrapped paragraph after an empty line. */
void page_paragraph(const struct compare_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An entry of a list, at a depth from 0. */
void page_item(const struct compare_page *page, unsigned int depth, const char *text);
/* A line under an entry of depth 1, with its spaces kept. */
void page_verbatim(const struct compare_page *page, const char *text);

/* A table whose rows are named on the left, or on a line of their own if that would be too wide. */
struct sheet {
	const struct compare_page *page;
	struct table *table; /* add the columns, then after each sheet_row() its cells */
	GPtrArray *names;
	GPtrArray *captions;
	FILE *figures;
	char *text;
	size_t text_bytes;
};

void sheet_open(struct sheet *sheet, const struct compare_page *page, const char *heading);
/* `name` stands on the left, or `caption` above. Both are "" for a row that continues another. */
void sheet_row(struct sheet *sheet, const char *name, const char *caption);
void sheet_close(struct sheet *sheet);

/* Adds a column for each of a row's two sides: by name, unless that is long. */
void sheet_side_columns(struct sheet *sheet, const struct comparison *comparison,
			unsigned int side);

/* Where the rows from `first` on that belong together end. */
typedef bool rows_belong(const struct compare_row *a, const struct compare_row *b);
unsigned int rows_end(const GPtrArray *rows, unsigned int first, rows_belong *together);

unsigned int count_tests(const GPtrArray *rows);

/* "latency (ms)" */
char *score_title(const struct quantity *score);
/* "Welch's t-test" */
const char *test_name(const struct comparison *comparison);

void compare_print_mmtests(const struct compare_page *page, const struct comparison *comparison);
