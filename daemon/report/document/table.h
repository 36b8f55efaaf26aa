/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one table writer. It streams CSV and JSON, and prints other formats when it is closed. */
#pragma once

#include "base/text.h"
#include "base/units.h"

enum table_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_HTML
};

/* The values of --format, which has no HTML; up to NULL. */
extern const char *const table_format_names[];

static inline bool format_is_for_people(enum table_format format)
{
	return format != FORMAT_CSV && format != FORMAT_JSON;
}

struct table;

/* `columns` is as for table_columns(), and may be "". */
struct table *table_open(FILE *out, enum table_format format, const char *columns);
/* Adds a column, or several apart by commas. All columns come before the first cell. */
void table_column(struct table *table, const char *name);
void table_columns(struct table *table, const char *names);
/* Spaces before each line of FORMAT_TABLE. */
void table_indent(struct table *table, unsigned int spaces);

/*
 * Makes the first column one of row names. In FORMAT_TABLE, if a line would then be wider than
 * `width`, each row gets its caption on a line above it instead. Other formats have the captions.
 */
void table_name_rows(struct table *table, const char *heading, unsigned int width);
/* The cell of that column. Both are "" for a row that continues the one before. */
void table_row_name(struct table *table, const char *name, const char *caption);

/* Cells, row by row. Text is escaped for the format; NULL and NAN are missing values. */
void table_text(struct table *table, const char *text);
void table_int(struct table *table, int64_t value);
void table_uint(struct table *table, uint64_t value);
/* In full for programs, and as format_number() gives it for people. */
void table_real(struct table *table, double value);
/* Text that is aligned to the right, like a number. */
void table_figure(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_formatted(struct table *table, struct formatted figure);
/*
 * In HTML, text that is a link. `attributes` is as for markup_append(). Elsewhere it is the text.
 */
void table_link(struct table *table, const char *text, const char *attributes, ...)
	G_GNUC_PRINTF(3, 4);

/* Finishes and frees the table. Write errors stay in the FILE. */
void table_close(struct table *table);
DEFINE_CLEANUP(struct table *, table_close);

/* Appends text as a cell of that format would hold it. */
void table_encode_text(enum table_format format, GString *out, const char *text);

/* Appends markup in which each %s takes a string as text. It knows no other conversion. */
void markup_append(GString *html, const char *markup, va_list arguments);

/* Fails if writing has, so that a long export can stop early. */
int table_error(const struct table *table);

/* A cell that many rows repeat, escaped once. It needs no freeing. */
struct table_cell {
	const char *text;
	size_t bytes;
	bool numeric;
};

struct table_cell table_cell_of_text(const struct table *table, const char *text);
/* Of a finite value, in full in every format. The cell refers to `digits`, which this fills. */
struct table_cell table_cell_of_real(struct formatted *digits, double value);
void table_put(struct table *table, const struct table_cell *cell);
