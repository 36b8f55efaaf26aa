// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/document/document.h"

enum {
	INDENT = 2,
	PAIR_KEY_WIDTH = 13,
	VERBATIM_WIDTH = 1000,
};

#define HELP "<p class=\"help\">", "</p>\n"

static const struct {
	const char *lead;  /* in text, before the first line */
	unsigned int hang; /* and the spaces before later ones */
	bool gap;	   /* in text, an empty line goes before it */
	const char *markdown_lead;
	const char *html[2]; /* before and after the text */
} blocks[] = {
	[BLOCK_HEADING] = { "", 4, true, "### ", { "<h2>", "</h2>" } },
	[BLOCK_TITLE] = { "", 0, true, "", { "<h3>", "</h3>" } },
	[BLOCK_PARAGRAPH] = { "", 0, true, "", { HELP } },
	[BLOCK_LINE] = { "", 0, false, "", { HELP } },
	[BLOCK_STATEMENT] = { "", 4, false, "", { "<p>", "</p>\n" } },
	[BLOCK_ABSENCE] = { "", 4, false, "", { "<p class=\"empty\">", "</p>\n" } },
	[BLOCK_LABEL] = { "", 4, false, "", { "<b>", "</b> " } },
	[BLOCK_ITEM] = { "  ", 4, false, "- ", { "<p>", "</p>\n" } },
	[BLOCK_SUBITEM] = { "  ", 6, false, "- ", { "<p>", "</p>\n" } },
	[BLOCK_BULLET] = { "  - ", 4, false, "- ", { "", "" } },
	[BLOCK_NOTE] = { "- ", 2, false, "- ", { HELP } },
	[BLOCK_LEGEND] = { "", 3, false, "- ", { HELP } },
};

void document_markup(struct document *document, const char *markup, ...)
{
	g_autoptr(GString) html = g_string_new(NULL);
	va_list arguments;

	if (document->format != FORMAT_HTML)
		return;
	va_start(arguments, markup);
	markup_append(html, markup, arguments);
	va_end(arguments);
	fputs(html->str, document->out);
}

void document_data(struct document *document, const GString *json)
{
	if (document->format == FORMAT_HTML)
		fprintf(document->out, "<script type=\"application/json\">%s</script>", json->str);
}

void document_fold(struct document *document, const char *summary, unsigned int count)
{
	document_markup(document, "<details><summary>%s (%s)</summary>", summary,
			format_number(count).text);
}

void document_fold_end(struct document *document)
{
	document_markup(document, "</details>\n");
}

void document_gap(struct document *document)
{
	if (document->format != FORMAT_HTML)
		fputc('\n', document->out);
	document->needs_gap = false;
}

static void start_block(struct document *document, bool gap)
{
	if (gap && document->needs_gap)
		document_gap(document);
	document->needs_gap = true;
	document->after_heading = false;
}

/* Escapes `text` for `format`, and breaks it at spaces. */
static void write_wrapped(const struct document *document, enum table_format format,
			  const char *lead, unsigned int hang, const char *text)
{
	const bool wraps = document->format == FORMAT_TABLE || document->headings == HEADINGS_NONE;
	g_autoptr(GString) line = g_string_new(lead);
	size_t used = 0;

	table_encode_text(format, line, text);
	for (const char *rest = g_strchomp(line->str); *rest;) {
		size_t spaces = strspn(rest, " ");
		g_autofree char *word = g_strndup(rest + spaces, strcspn(rest + spaces, " "));

		rest += spaces + strlen(word);
		if (wraps && used > hang && used + spaces + text_width(word) > document->width) {
			fputc('\n', document->out);
			used = 0;
			spaces = hang;
		}
		fprintf(document->out, "%*s%s", (int)spaces, "", word);
		used += spaces + text_width(word);
	}
	fputc('\n', document->out);
}

void document_add(struct document *document, enum block block, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);
	const bool markdown = document->format == FORMAT_MARKDOWN;
	bool gap = blocks[block].gap;

	if (document->format == FORMAT_HTML) {
		fputs(blocks[block].html[0], document->out);
		document_markup(document, "%s", text);
		fputs(blocks[block].html[1], document->out);
		return;
	}
	/* Without an empty line, Markdown would join a paragraph to what stands above it. */
	if (markdown && document->headings != HEADINGS_NONE)
		gap = block < BLOCK_ITEM || document->after_heading;
	start_block(document, gap);
	write_wrapped(document, document->format,
		      markdown ? blocks[block].markdown_lead : blocks[block].lead,
		      blocks[block].hang, text);
	document->after_heading = block == BLOCK_HEADING;
	if (block == BLOCK_HEADING && !markdown && document->headings == HEADINGS_UNDERLINED)
		fprintf(document->out, "%s\n", text_keep(g_strnfill(text_width(text), '=')));
}

void document_add_each(struct document *document, enum block block, const GPtrArray *texts)
{
	for_each(const char *, text, texts)
		document_add(document, block, "%s", text);
}

void document_verbatim(struct document *document, const GPtrArray *lines)
{
	if (!lines->len)
		return;
	start_block(document, document->format == FORMAT_MARKDOWN);
	document_markup(document, "<pre>");
	for_each(const char *, line, lines) {
		g_autofree char *spaced = g_strdelimit(g_strdup(line), "\t", ' ');
		g_autofree char *text = text_shorten(spaced, VERBATIM_WIDTH, VERBATIM_WIDTH, "...");

		document_markup(document, "%s\n", text);
		/* Six spaces under an entry of a list are a block of code in Markdown too. */
		if (document->format != FORMAT_HTML)
			write_wrapped(document, FORMAT_TABLE, "      ", 4 * INDENT, text);
	}
	document_markup(document, "</pre>");
}

struct table *document_table(struct document *document, const char *columns)
{
	struct table *table = table_open(document->out, document->format, columns);

	start_block(document, document->format == FORMAT_MARKDOWN);
	table_indent(table, INDENT);
	return table;
}

struct table *document_named_table(struct document *document, const char *heading)
{
	struct table *table = document_table(document, "");

	table_name_rows(table, heading, document->width);
	return table;
}

void document_pairs(struct document *document, const GPtrArray *pairs)
{
	scoped(table_close) struct table *table =
		document_table(document, document->format == FORMAT_TABLE ? "" : "Setting,Value");

	for_each(const struct pair *, pair, pairs) {
		g_autofree char *line = g_strdup_printf("%-*s %s", PAIR_KEY_WIDTH,
							text_phrase("%s:", pair->key), pair->value);

		if (document->format == FORMAT_TABLE) {
			write_wrapped(document, FORMAT_TABLE, "  ", INDENT + PAIR_KEY_WIDTH + 1,
				      g_strdelimit(line, "\n\t", ' '));
			continue;
		}
		table_text(table, pair->key);
		table_text(table, pair->value);
	}
}

void print_wrapped(FILE *out, unsigned int width, unsigned int hang, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	write_wrapped(&(struct document){ out, FORMAT_TABLE, width }, FORMAT_TABLE, "", hang, text);
}
