/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing the body of an HTML report. All text that is passed in is escaped. */
#pragma once

#include "base/base.h"

/* Appends markup in which each %s takes a string as text. It knows no other conversion. */
void html_add(GString *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph of class "help" or "empty", from an ordinary format. */
void html_note(GString *html, const char *class_name, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* One entry of a <dl class="facts">; nothing if the value is NULL or empty. */
void html_fact(GString *html, const char *name, const char *value);
/* Opens one panel of a <div class="tabs">; close it with </div>. */
void html_tab_open(GString *html, const char *name);

struct html_table {
	GString *html;
	GString *kinds; /* for each column, the first character of its heading */
	size_t cells;
};

/*
 * Headings are apart by |. One that starts with > is over figures, and one that starts with ~ over
 * long text, which may wrap anywhere.
 */
struct html_table html_table_open(GString *html, const char *headings);
/* Cells come row by row. NULL is shown as a dash. */
void html_cell(struct html_table *table, const char *text);
void html_table_close(struct html_table *table);

/* A number to that many significant digits, or null for NAN, and a comma. */
void json_add_number(GString *json, double value, int digits);
/* Like html_add(), but each %s becomes a quoted JSON string. */
void json_add(GString *json, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends a list or an object, each of whose members was written with a comma after it. */
void json_finish(GString *json, const char *closing);
