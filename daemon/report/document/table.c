// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/document/table.h"

enum {
	FLUSH_BYTES = 64 * 1024,
	CAPTION_INDENT = 2,
	LONG_TEXT_WIDTH = 30, /* in HTML, a column of such text may wrap anywhere */
};

const char *const table_format_names[] = { "table", "csv", "json", "markdown", NULL };

struct heading {
	GString *lead; /* what a streamed format writes before this column's cell */
	size_t width;
	bool numeric;
};

struct table {
	FILE *out;
	enum table_format format;
	GArray *headings;
	GPtrArray *cells;    /* the formats for people: every cell, the headings first */
	GString *buffer;     /* the streamed formats: what is not yet written */
	GPtrArray *captions; /* for each row, the headings first, if its first cell is a name */
	unsigned int width;
	unsigned int next_column;
	unsigned int indent;
	bool has_rows;
};

static void append_csv(GString *out, const char *text)
{
	double number;
	/* A spreadsheet would run such text as a formula; the apostrophe keeps it text. */
	const bool like_formula = *text && strchr("=+-@\t\r", *text) &&
				  !(*text == '-' && parse_double(text, &number) == 0);
	const bool quoted = strpbrk(text, ",\"\r\n");

	if (quoted)
		g_string_append_c(out, '"');
	if (like_formula)
		g_string_append_c(out, '\'');
	/* CSV carries line ends and tabs. Other control characters might reach a terminal. */
	for (const char *rest = text; *rest;) {
		g_autofree char *plain = g_strndup(rest, strcspn(rest, "\"\r\n\t"));

		text_append_printable(out, plain);
		rest += strlen(plain);
		if (*rest == '"')
			g_string_append_c(out, '"');
		if (*rest)
			g_string_append_c(out, *rest++);
	}
	if (quoted)
		g_string_append_c(out, '"');
}

static void append_markdown(GString *out, const char *text)
{
	g_autofree char *printable = text_printable(text);

	for (const char *c = printable; *c; c++) {
		if (strchr("\\|<>[]*`&", *c))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *c);
	}
}

/* A cell keeps its lines. */
static void append_html(GString *out, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		text_append_xml(out, g_strdelimit(*line, "\t", ' '));
		g_string_append(out, line[1] ? "\n" : "");
	}
}

void table_encode_text(enum table_format format, GString *out, const char *text)
{
	switch (format) {
	case FORMAT_TABLE:
		text_append_printable(out, text ?: "-");
		break;
	case FORMAT_CSV:
		append_csv(out, text ?: "");
		break;
	case FORMAT_JSON:
		text_append_json(out, text);
		break;
	case FORMAT_HTML:
		append_html(out, text ?: "-");
		break;
	case FORMAT_MARKDOWN:
		append_markdown(out, text ?: "-");
		break;
	}
}

static struct heading *heading_at(const struct table *table, unsigned int column)
{
	return &g_array_index(table->headings, struct heading, column);
}

static void keep_cell(struct table *table, struct heading *heading, const char *text)
{
	GString *cell = g_string_new(NULL);

	table_encode_text(table->format, cell, text);
	heading->width = MAX(heading->width, text_width(cell->str));
	g_ptr_array_add(table->cells, g_string_free(cell, false));
}

void table_column(struct table *table, const char *name)
{
	const bool first = !table->headings->len;
	struct heading heading = { .lead = g_string_new(first ? "" : ",") };

	if (table->format == FORMAT_JSON) {
		text_append_json(g_string_assign(heading.lead, first ? "{" : ","), name);
		g_string_append_c(heading.lead, ':');
	} else if (table->format == FORMAT_CSV) {
		g_string_append(table->buffer, heading.lead->str);
		append_csv(table->buffer, name);
	} else {
		keep_cell(table, &heading, name);
	}
	g_array_append_val(table->headings, heading);
}

void table_columns(struct table *table, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, ",", -1);

	for (char **name = list; *name; name++)
		table_column(table, *name);
}

struct table *table_open(FILE *out, enum table_format format, const char *columns)
{
	struct table *table = NEW(struct table, 1);

	table->out = out;
	table->format = format;
	table->headings = g_array_new(false, true, sizeof(struct heading));
	table->cells = strings_new();
	table->captions = strings_new();
	table->buffer = g_string_new(NULL);
	table_columns(table, columns);
	return table;
}

void table_indent(struct table *table, unsigned int spaces)
{
	table->indent = spaces;
}

static struct heading *take_column(struct table *table)
{
	struct heading *heading = heading_at(table, table->next_column);

	if (++table->next_column == table->headings->len)
		table->next_column = 0;
	return heading;
}

static void flush(struct table *table)
{
	fwrite(table->buffer->str, 1, table->buffer->len, table->out);
	g_string_truncate(table->buffer, 0);
}

/* Several times faster than g_string_append_len() for the short pieces that a row is made of. */
static inline void append(GString *buffer, const char *text, size_t bytes)
{
	if (buffer->len + bytes >= buffer->allocated_len) {
		g_string_append_len(buffer, text, (gssize)bytes);
		return;
	}
	memcpy(buffer->str + buffer->len, text, bytes);
	buffer->len += bytes;
	buffer->str[buffer->len] = '\0';
}

/* Ends the line before, if this cell starts a row. */
static inline void start_streamed_cell(struct table *table)
{
	if (!table->next_column) {
		if (table->buffer->len > FLUSH_BYTES)
			flush(table);
		if (table->format == FORMAT_CSV)
			append(table->buffer, "\r\n", 2);
		else
			g_string_append(table->buffer, table->has_rows ? "},\n" : "[\n");
		table->has_rows = true;
	}

	const GString *lead = take_column(table)->lead;

	append(table->buffer, lead->str, lead->len);
}

static void put_text(struct table *table, const char *text, bool numeric)
{
	if (format_is_for_people(table->format)) {
		struct heading *heading = take_column(table);

		heading->numeric |= numeric;
		keep_cell(table, heading, text);
		return;
	}
	start_streamed_cell(table);
	if (text || table->format != FORMAT_CSV)
		table_encode_text(table->format, table->buffer, text);
}

void table_put(struct table *table, const struct table_cell *cell)
{
	if (format_is_for_people(table->format)) {
		put_text(table, cell->text, cell->numeric);
		return;
	}
	start_streamed_cell(table);
	append(table->buffer, cell->text, cell->bytes);
}

struct table_cell table_cell_of_text(const struct table *table, const char *text)
{
	g_autoptr(GString) cell = g_string_new(NULL);

	if (format_is_for_people(table->format))
		return (struct table_cell){ text_intern(text) };
	table_encode_text(table->format, cell, text);
	return (struct table_cell){ text_intern(cell->str), cell->len };
}

struct table_cell table_cell_of_real(struct formatted *digits, double value)
{
	*digits = format_exact(value);
	return (struct table_cell){ digits->text, strlen(digits->text), true };
}

static void put_integer(struct table *table, bool negative, uint64_t size)
{
	char digits[24];
	char *const end = digits + sizeof(digits) - 1;
	char *start = end;

	*end = '\0';
	do
		*--start = (char)('0' + size % 10);
	while (size /= 10);
	if (negative)
		*--start = '-';
	table_put(table, &(struct table_cell){ start, (size_t)(end - start), true });
}

void table_text(struct table *table, const char *text)
{
	put_text(table, text, false);
}

void table_int(struct table *table, int64_t value)
{
	put_integer(table, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void table_uint(struct table *table, uint64_t value)
{
	put_integer(table, false, value);
}

void table_real(struct table *table, double value)
{
	if (format_is_for_people(table->format)) {
		put_text(table, format_number(value).text, true);
	} else if (!isfinite(value)) {
		put_text(table, NULL, true);
	} else if (value == rint(value) && fabs(value) < 1e15) {
		table_int(table, (int64_t)value);
	} else {
		const struct formatted exact = format_exact(value);

		table_put(table, &(struct table_cell){ exact.text, strlen(exact.text), true });
	}
}

void table_figure(struct table *table, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	put_text(table, text, true);
}

void table_formatted(struct table *table, struct formatted figure)
{
	put_text(table, figure.text, true);
}

void markup_append(GString *html, const char *markup, va_list arguments)
{
	for (const char *blank; (blank = strstr(markup, "%s")); markup = blank + 2) {
		g_string_append_len(html, markup, blank - markup);
		text_append_xml(html, va_arg(arguments, const char *));
	}
	g_string_append(html, markup);
}

void table_link(struct table *table, const char *text, const char *attributes, ...)
{
	table_text(table, text);
	if (table->format != FORMAT_HTML)
		return;

	g_autofree char *escaped = g_ptr_array_steal_index(table->cells, table->cells->len - 1);
	GString *link = g_string_new("<a ");
	va_list arguments;

	va_start(arguments, attributes);
	markup_append(link, attributes, arguments);
	va_end(arguments);
	g_string_append_printf(link, ">%s</a>", escaped);
	g_ptr_array_add(table->cells, g_string_free(link, false));
}

void table_name_rows(struct table *table, const char *heading, unsigned int width)
{
	table->width = width;
	table_column(table, table->format == FORMAT_TABLE ? heading : "");
	g_ptr_array_add(table->captions, g_strdup(""));
}

void table_row_name(struct table *table, const char *name, const char *caption)
{
	table_text(table, table->format == FORMAT_TABLE ? name : caption);
	g_ptr_array_add(table->captions, text_printable(caption));
}

int table_error(const struct table *table)
{
	return ferror(table->out) ? fail_errno("cannot write the output") : 0;
}

static char *const *row_at(const struct table *table, unsigned int row)
{
	return (char **)table->cells->pdata + (size_t)row * table->headings->len;
}

/* A new string with a row's cells from one column on, padded to line up. */
static char *aligned_row(const struct table *table, unsigned int row, unsigned int first)
{
	GString *line = g_string_new(NULL);

	for (unsigned int i = first; i < table->headings->len; i++) {
		const struct heading *heading = heading_at(table, i);
		const char *cell = row_at(table, row)[i];
		const int padding = (int)(heading->width - text_width(cell));
		const int before = heading->numeric ? padding : 0;

		g_string_append_printf(
			line, table->format == FORMAT_MARKDOWN ? "| %*s%s%*s " : "%*s%s%*s  ",
			before, "", cell, padding - before, "");
	}
	return g_string_free(line, false);
}

static void print_text(const struct table *table, unsigned int rows)
{
	bool with_captions = false;

	for (unsigned int row = 0; row < table->captions->len; row++) {
		g_autofree char *line = g_strchomp(aligned_row(table, row, 0));

		with_captions |= table->indent + text_width(line) > table->width;
	}
	for (unsigned int row = 0; row < rows; row++) {
		g_autofree char *line = g_strchomp(aligned_row(table, row, with_captions));
		const char *caption = with_captions ? table->captions->pdata[row] : "";
		const int indent = (int)table->indent;

		if (*caption)
			fprintf(table->out, "%*s%s\n", indent, "", caption);
		fprintf(table->out, "%*s%s\n", indent + with_captions * CAPTION_INDENT, "", line);
	}
}

static void print_markdown(const struct table *table, unsigned int rows)
{
	for (unsigned int row = 0; row < rows; row++) {
		g_autofree char *line = aligned_row(table, row, 0);

		fprintf(table->out, "%s|\n", line);
		if (row)
			continue;
		for_each_value(const struct heading, heading, table->headings) {
			g_autofree char *dashes = g_strnfill(heading->width + 1, '-');

			fprintf(table->out, "|%s%c", dashes, heading->numeric ? ':' : '-');
		}
		fputs("|\n", table->out);
	}
}

static const char *html_class(const struct table *table, unsigned int column)
{
	const struct heading *heading = heading_at(table, column);

	if (heading->numeric)
		return " class=\"figure\"";
	return heading->width > LONG_TEXT_WIDTH ? " class=\"long\"" : "";
}

static void print_html(const struct table *table, unsigned int rows)
{
	fputs("<div class=\"scroll\"><table><thead>", table->out);
	for (unsigned int row = 0; row < rows; row++) {
		const bool continues = row && table->captions->len && !*row_at(table, row)[0];
		const char *tag = row ? "td" : "th";

		fputs(continues ? "<tr class=\"continued\">" : "<tr>", table->out);
		for (unsigned int i = 0; i < table->headings->len; i++)
			fprintf(table->out, "<%s%s>%s</%s>", tag, html_class(table, i),
				row_at(table, row)[i], tag);
		fputs(row ? "</tr>\n" : "</tr></thead><tbody>\n", table->out);
	}
	fputs("</tbody></table></div>\n", table->out);
}

void table_close(struct table *table)
{
	static void (*const printers[])(const struct table *, unsigned int rows) = {
		[FORMAT_TABLE] = print_text,
		[FORMAT_MARKDOWN] = print_markdown,
		[FORMAT_HTML] = print_html,
	};

	if (table->format == FORMAT_CSV && table->headings->len)
		g_string_append(table->buffer, "\r\n");
	if (table->format == FORMAT_JSON)
		g_string_append(table->buffer, table->has_rows ? "}\n]\n" : "[]\n");
	flush(table);
	g_assert(!table->next_column);
	if (printers[table->format] && table->headings->len)
		printers[table->format](table, table->cells->len / table->headings->len);
	for_each_value(struct heading, heading, table->headings)
		g_string_free(heading->lead, true);
	g_array_unref(table->headings);
	g_ptr_array_unref(table->cells);
	g_ptr_array_unref(table->captions);
	g_string_free(table->buffer, true);
	g_free(table);
}
