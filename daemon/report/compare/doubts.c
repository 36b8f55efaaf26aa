// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures that are not compared or not checked, each under its reason. */
#include "base/lists.h"
#include "report/compare/layout.h"

enum {
	ROWS_SHOWN = 8,
	NAMES_LISTED = 6,
	NAMES_IN_A_TITLE = 3,
};

static const char *names_of(const GPtrArray *rows, unsigned int first, unsigned int most)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (unsigned int i = first; i < rows->len; i++)
		g_ptr_array_add(names,
				(void *)((struct compare_row *)rows->pdata[i])->quantity->name);
	return listed(names, most);
}

static void add_stand_ins(const GPtrArray *all, const struct compare_row *row, GPtrArray *stand_ins)
{
	for_each(const struct quantity *, quantity, row->instead)
		for_each(struct compare_row *, other, all)
			if (other->quantity == quantity &&
			    !g_ptr_array_find(stand_ins, other, NULL))
				g_ptr_array_add(stand_ins, other);
}

/* Rows with one reason, and then those that compare in their place. */
static void print_withheld(const struct compare_page *page, const GPtrArray *all,
			   const GPtrArray *rows)
{
	const bool every = page->all_telemetry || page->document->format == FORMAT_HTML;
	const unsigned int count = every ? rows->len : MIN(rows->len, ROWS_SHOWN);
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	g_autoptr(GPtrArray) stand_ins = g_ptr_array_new();

	for (unsigned int i = 0; i < count; i++) {
		g_ptr_array_add(shown, rows->pdata[i]);
		add_stand_ins(all, rows->pdata[i], stand_ins);
	}
	document_add(page->document, BLOCK_TITLE, "Not compared: %s",
		     names_of(rows, 0, NAMES_IN_A_TITLE));
	document_add(page->document, BLOCK_LINE, "Here %s.%s",
		     ((struct compare_row *)rows->pdata[0])->doubt.text,
		     stand_ins->len ? text_phrase(" Go by %s instead.",
						  names_of(stand_ins, 0, NAMES_LISTED))
				    : "");
	g_ptr_array_extend(shown, stand_ins, NULL, NULL);
	layout_figures(page, shown);
	if (count < rows->len)
		document_add(page->document, BLOCK_STATEMENT, "Likewise not compared: %s",
			     names_of(rows, count, NAMES_LISTED));
}

static void print_reasons(const struct compare_page *page, const GPtrArray *all, bool withheld)
{
	g_autoptr(GHashTable) told = by_text_new(NULL);

	for_each(const struct compare_row *, first, all) {
		if (!first->doubt.kind || doubt_withholds(first->doubt) != withheld ||
		    !g_hash_table_add(told, (void *)first->doubt.text))
			continue;

		g_autoptr(GPtrArray) rows = g_ptr_array_new();

		for_each(struct compare_row *, row, all)
			if (g_strcmp0(row->doubt.text, first->doubt.text) == 0)
				g_ptr_array_add(rows, row);
		if (withheld)
			print_withheld(page, all, rows);
		else
			document_add(page->document, BLOCK_STATEMENT,
				     "Not checked " UNCHECKED_MARK " for %s: %s.",
				     names_of(rows, 0, NAMES_LISTED), first->doubt.text);
	}
}

void compare_print_doubts(const struct compare_page *page, const GPtrArray *rows)
{
	print_reasons(page, rows, false);
	print_reasons(page, rows, true);
}

const char *compare_drawn_doubts(const struct comparison *comparison,
				 const struct compare_group *group, enum figure_list list)
{
	const GPtrArray *figures = figures_in(list);
	g_autoptr(GPtrArray) parts = strings_new();

	for_each(const struct figure *, figure, figures) {
		const struct doubt doubt = compare_doubt(comparison, group, figure->name);

		if (doubt_withholds(doubt))
			strings_add(parts, "\"%s\"", figure->in[list].label);
	}
	return parts->len ? text_phrase("These don't compare between the sides: %s.",
					listed(parts, UINT_MAX))
			  : NULL;
}
