// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures of --split: a table for each, with a row for each part. */
#include "analyse/run/split_figures.h"
#include "report/compare/layout.h"

static bool same_table(const struct compare_row *a, const struct compare_row *b)
{
	return compare_rows_are_alongside(a, b) && streq(a->quantity->name, b->quantity->name);
}

static void print_figure(const struct compare_page *page, const GPtrArray *rows)
{
	const struct comparison *comparison = page->comparison;
	const struct compare_row *first = rows->pdata[0];
	const char *pair =
		text_both(variant_name(comparison, first->side), ", ", first->group->label);
	g_autoptr(GPtrArray) shown = g_ptr_array_new(), reasons = strings_new();
	unsigned int parts = 0;

	for_each(struct compare_row *, row, rows) {
		const char *part = row->quantity->part;

		if (page->all_telemetry || !part || split_part_is_shown(part, parts++))
			g_ptr_array_add(shown, row);
		if (row->doubt.text)
			strings_add_sorted(reasons, row->doubt.text);
	}
	document_add(page->document, BLOCK_TITLE, "%s",
		     text_both(first->quantity->name, ", for ", pair));
	layout_figures(page, shown);
	if (shown->len < rows->len)
		document_add(page->document, BLOCK_STATEMENT, "`compare --all` adds %u more.",
			     rows->len - shown->len);
	for_each(const char *, reason, reasons)
		document_add(page->document, BLOCK_STATEMENT, "Here %s.", reason);
}

void compare_print_split(const struct compare_page *page)
{
	const GPtrArray *rows = page->comparison->telemetry;

	document_add(page->document, BLOCK_HEADING, "By %s",
		     split_kind_names[page->comparison->options.split]);
	for (unsigned int next = 0; next < rows->len;) {
		g_autoptr(GPtrArray) table = g_ptr_array_new();

		for (const unsigned int end = rows_end(rows, next, same_table); next < end; next++)
			g_ptr_array_add(table, rows->pdata[next]);
		print_figure(page, table);
	}
	compare_print_method(page);
}
