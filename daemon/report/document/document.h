/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one writer of pages for people, as text, Markdown or HTML. All text is escaped by it. */
#pragma once

#include "report/document/table.h"

enum {
	PAGE_WIDTH = 80 /* of a page for the terminal */
};

/* Callers set the fields up to `headings`. Write errors stay in the FILE. */
struct document {
	FILE *out;
	enum table_format format;
	unsigned int width; /* of text */
	enum {
		HEADINGS_UNDERLINED,
		HEADINGS_BARE,
		/* A page without headings, whose Markdown is wrapped and spaced as its text is. */
		HEADINGS_NONE
	} headings;
	bool needs_gap; /* something stands right above */
	bool after_heading;
};

enum block {
	BLOCK_HEADING,
	BLOCK_TITLE,	 /* of a table, after an empty line */
	BLOCK_PARAGRAPH, /* an explanation, after an empty line */
	BLOCK_LINE,	 /* the same without one */
	BLOCK_STATEMENT, /* a line that is a result */
	BLOCK_ABSENCE,	 /* one that stands in for what a section lacks */
	BLOCK_LABEL,	 /* one that leads a list of BLOCK_SUBITEM */
	/* Entries of lists, which differ in how text indents them. */
	BLOCK_ITEM,
	BLOCK_SUBITEM,
	BLOCK_BULLET,
	BLOCK_NOTE,
	BLOCK_LEGEND,
};

void document_add(struct document *document, enum block block, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Lines under an entry of a list, with their spaces kept; nothing if there are none. */
void document_verbatim(struct document *document, const GPtrArray *lines);
/* A block for each of an array of strings. */
void document_add_each(struct document *document, enum block block, const GPtrArray *texts);
/* A list of `struct pair`, such as settings. */
void document_pairs(struct document *document, const GPtrArray *pairs);
/* An empty line; nothing in HTML. */
void document_gap(struct document *document);

/* table_open() in this document. */
struct table *document_table(struct document *document, const char *columns);
/* The same with a first column for table_row_name(), before any other. */
struct table *document_named_table(struct document *document, const char *heading);

/* A paragraph for a terminal outside any document, with `hang` spaces before its later lines. */
void print_wrapped(FILE *out, unsigned int width, unsigned int hang, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* The rest is for HTML, and adds nothing to other formats. */

/* Writes what markup_append() gives. */
void document_markup(struct document *document, const char *markup, ...) G_GNUC_PRINTF(2, 3);
/* JSON for the page's scripts. */
void document_data(struct document *document, const GString *json);
/* Starts a part that is folded away under "SUMMARY (COUNT)", and ends it. */
void document_fold(struct document *document, const char *summary, unsigned int count);
void document_fold_end(struct document *document);
