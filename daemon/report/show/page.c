// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>

#include "base/text.h"
#include "report/show/page.h"

static bool is_markdown(const struct page *page)
{
	return page->options->format == FORMAT_MARKDOWN;
}

static void print_markdown(struct page *page, const char *before, const char *text,
			   const char *after)
{
	g_autoptr(GString) escaped = g_string_new(NULL);

	table_encode_text(FORMAT_MARKDOWN, escaped, text);
	fprintf(page->out, "%s%s%s", before, escaped->str, after);
}

void show_heading(struct page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);

	if (page->started)
		fputc('\n', page->out);
	page->started = true;
	if (is_markdown(page))
		print_markdown(page, "### ", text, "\n\n");
	else
		print_wrapped(page->out, PAGE_WIDTH, 4, "%s", text);
}

void show_line(struct page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);

	if (is_markdown(page))
		print_markdown(page, "- ", text, "\n");
	else
		print_wrapped(page->out, PAGE_WIDTH, 4, "  %s", text);
}

struct table *show_table(struct page *page, const char *columns)
{
	struct table *table = table_open(page->out, page->options->format);

	table_indent(table, 2);
	table_columns(table, columns);
	return table;
}

char *show_fit(const struct page *page, const char *text, size_t width)
{
	g_autofree char *printable = text_printable(text);

	if (is_markdown(page) || text_width(printable) <= width)
		return g_steal_pointer(&printable);

	/* The end of a path or a name tells it from its neighbours, so that gets the larger part.
	 */
	const char *head_end = g_utf8_offset_to_pointer(printable, (long)width / 4);

	for (const char *tail = head_end;; tail = g_utf8_next_char(tail)) {
		char *fitted =
			g_strdup_printf("%.*s..%s", (int)(head_end - printable), printable, tail);

		if (text_width(fitted) <= width || !*tail)
			return fitted;
		g_free(fitted);
	}
}

void show_text(const struct page *page, struct table *table, const char *text, size_t width)
{
	g_autofree char *fitted = text ? show_fit(page, text, width) : NULL;

	table_text(table, fitted);
}

char *show_phase_title(const struct phase *phase, const struct run *run, unsigned int pooled)
{
	unsigned int namesakes = 0, occurrence = 0;

	if (pooled > 1)
		return g_strdup_printf("%s x%u", phase->name, pooled);
	for_each(const struct phase *, other, run->phases) {
		namesakes += streq(other->name, phase->name);
		if (other == phase)
			occurrence = namesakes;
	}
	return namesakes > 1 ? g_strdup_printf("%s#%u", phase->name, occurrence)
			     : g_strdup(phase->name);
}
