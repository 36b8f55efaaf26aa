// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html.h"

#include <math.h>
#include <stdarg.h>

#include "base/text.h"

static void add_escaped(GString *out, void (*escape)(GString *, const char *), const char *format,
			va_list args)
{
	for (const char *blank; (blank = strstr(format, "%s")); format = blank + 2) {
		g_string_append_len(out, format, blank - format);
		escape(out, va_arg(args, const char *));
	}
	g_string_append(out, format);
}

void html_add(GString *html, const char *markup, ...)
{
	va_list args;

	va_start(args, markup);
	add_escaped(html, text_append_xml, markup, args);
	va_end(args);
}

void html_note(GString *html, const char *class_name, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	html_add(html, "<p class=\"%s\">%s</p>\n", class_name, text);
}

void html_fact(GString *html, const char *name, const char *value)
{
	if (value && *value)
		html_add(html, "<div><dt>%s</dt><dd>%s</dd></div>", name, value);
}

void html_tab_open(GString *html, const char *name)
{
	html_add(html, "<div data-tab=\"%s\"><h3 class=\"tab-title\">%s</h3>\n", name, name);
}

static const char *column_class(char kind)
{
	if (kind == '>')
		return " class=\"figure\"";
	return kind == '~' ? " class=\"long\"" : "";
}

struct html_table html_table_open(GString *html, const char *headings)
{
	g_auto(GStrv) names = g_strsplit(headings, "|", -1);
	struct html_table table = { html, g_string_new(NULL) };

	g_string_append(html, "<div class=\"scroll\"><table><thead><tr>");
	for (char **name = names; *name; name++) {
		g_string_append_c(table.kinds, **name);
		g_string_append_printf(html, "<th%s>", column_class(**name));
		html_add(html, "%s</th>", *name + (**name == '>' || **name == '~'));
	}
	g_string_append(html, "</tr></thead><tbody>\n");
	return table;
}

void html_cell(struct html_table *table, const char *text)
{
	const size_t column = table->cells++ % table->kinds->len;
	g_auto(GStrv) lines = g_strsplit(text ?: "-", "\n", -1);

	g_string_append_printf(table->html, "%s<td%s>", column ? "" : "<tr>",
			       column_class(table->kinds->str[column]));
	for (char **line = lines; *line; line++)
		html_add(table->html, line[1] ? "%s\n" : "%s", g_strdelimit(*line, "\t", ' '));
	g_string_append(table->html, column + 1 < table->kinds->len ? "</td>" : "</td></tr>\n");
}

void html_table_close(struct html_table *table)
{
	g_string_append(table->html, "</tbody></table></div>\n");
	g_string_free(table->kinds, true);
}

void json_add_number(GString *json, double value, int digits)
{
	char text[32] = "null";

	if (isfinite(value))
		snprintf(text, sizeof(text), "%.*g", digits, value);
	g_string_append(json, text);
	g_string_append_c(json, ',');
}

void json_add(GString *json, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_escaped(json, text_append_json, format, args);
	va_end(args);
}

void json_finish(GString *json, const char *closing)
{
	if (json->str[json->len - 1] == ',')
		g_string_truncate(json, json->len - 1);
	g_string_append(json, closing);
}
