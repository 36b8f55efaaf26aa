// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/document/table.h"

#include <math.h>
#include <stdarg.h>

#include "base/text.h"
#include "base/units.h"

enum {
	FLUSH_BYTES = 64 * 1024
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
	GPtrArray *cells; /* the aligned formats: every cell, the headings first */
	GString *buffer;  /* the streamed formats: what is not yet written */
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
	/* Line ends and tabs are CSV's to carry; other control characters could reach a terminal.
	 */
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
	case FORMAT_MARKDOWN:
		append_markdown(out, text ?: "-");
		break;
	}
}

struct table *table_open(FILE *out, enum table_format format)
{
	struct table *table = NEW(struct table, 1);

	table->out = out;
	table->format = format;
	table->headings = g_array_new(false, true, sizeof(struct heading));
	table->cells = g_ptr_array_new_with_free_func(g_free);
	table->buffer = g_string_new(NULL);
	return table;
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
		if (first)
			g_string_append_c(heading.lead, '{');
		text_append_json(heading.lead, name);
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

static void put_encoded(struct table *table, const char *cell, size_t bytes)
{
	start_streamed_cell(table);
	append(table->buffer, cell, bytes);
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

static void put_number(struct table *table, const char *digits, size_t bytes)
{
	if (format_is_for_people(table->format))
		put_text(table, digits, true);
	else
		put_encoded(table, digits, bytes);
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
	put_number(table, start, (size_t)(end - start));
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

void table_real_as(struct table *table, double value, const char *shown)
{
	if (format_is_for_people(table->format)) {
		put_text(table, shown, true);
	} else if (!isfinite(value)) {
		put_text(table, NULL, true);
	} else if (value == rint(value) && fabs(value) < 1e15) {
		table_int(table, (int64_t)value);
	} else {
		const struct formatted exact = format_exact(value);

		put_number(table, exact.text, strlen(exact.text));
	}
}

void table_real(struct table *table, double value)
{
	if (format_is_for_people(table->format))
		put_text(table, format_number(value).text, true);
	else
		table_real_as(table, value, NULL);
}

void table_figure(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	put_text(table, text, true);
}

int table_error(const struct table *table)
{
	return ferror(table->out) ? fail_errno("cannot write the output") : 0;
}

static GString *reuse_cell(struct table_cell *cell, bool numeric)
{
	cell->numeric = numeric;
	cell->text = cell->text ? g_string_truncate(cell->text, 0) : g_string_new(NULL);
	return cell->text;
}

void table_cell_set_text(const struct table *table, struct table_cell *cell, const char *text)
{
	if (format_is_for_people(table->format))
		g_string_append(reuse_cell(cell, false), text ?: "-");
	else
		table_encode_text(table->format, reuse_cell(cell, false), text);
}

void table_cell_set_real(struct table_cell *cell, double value)
{
	g_string_append(reuse_cell(cell, true), format_exact(value).text);
}

void table_cell_clear(struct table_cell *cell)
{
	if (cell->text)
		g_string_free(g_steal_pointer(&cell->text), true);
}

void table_put(struct table *table, const struct table_cell *cell)
{
	if (format_is_for_people(table->format))
		put_text(table, cell->text->str, cell->numeric);
	else
		put_encoded(table, cell->text->str, cell->text->len);
}

static void print_aligned_row(const struct table *table, char *const *cells)
{
	const bool markdown = table->format == FORMAT_MARKDOWN;
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned int i = 0; i < table->headings->len; i++) {
		const struct heading *heading = heading_at(table, i);
		const int padding = (int)(heading->width - text_width(cells[i]));
		const int before = heading->numeric ? padding : 0;

		g_string_append_printf(line, markdown ? "| %*s%s%*s " : "%*s%s%*s  ", before, "",
				       cells[i], padding - before, "");
	}
	if (markdown)
		fprintf(table->out, "%s|\n", line->str);
	else
		fprintf(table->out, "%*s%s\n", (int)table->indent, "", g_strchomp(line->str));
}

static void print_markdown_rule(const struct table *table)
{
	for_each_value(const struct heading, heading, table->headings) {
		g_autofree char *dashes = g_strnfill(heading->width + 1, '-');

		fprintf(table->out, "|%s%c", dashes, heading->numeric ? ':' : '-');
	}
	fputs("|\n", table->out);
}

void table_close(struct table *table)
{
	if (table->format == FORMAT_CSV && table->headings->len)
		g_string_append(table->buffer, "\r\n");
	if (table->format == FORMAT_JSON)
		g_string_append(table->buffer, table->has_rows ? "}\n]\n" : "[]\n");
	flush(table);
	g_assert(!table->next_column);
	for (unsigned int i = 0; i < table->cells->len; i += table->headings->len) {
		print_aligned_row(table, (char **)table->cells->pdata + i);
		if (!i && table->format == FORMAT_MARKDOWN)
			print_markdown_rule(table);
	}
	for_each_value(struct heading, heading, table->headings)
		g_string_free(heading->lead, true);
	g_array_unref(table->headings);
	g_ptr_array_unref(table->cells);
	g_string_free(table->buffer, true);
	g_free(table);
}

void print_wrapped(FILE *out, unsigned int width, unsigned int indent, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *raw = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *text = text_printable(raw);
	size_t used = 0;

	for (const char *rest = g_strchomp(text); *rest;) {
		size_t spaces = strspn(rest, " ");
		g_autofree char *word = g_strndup(rest + spaces, strcspn(rest + spaces, " "));

		rest += spaces + strlen(word);
		if (used > indent && used + spaces + text_width(word) > width) {
			fputc('\n', out);
			used = 0;
			spaces = indent;
		}
		fprintf(out, "%*s%s", (int)spaces, "", word);
		used += spaces + text_width(word);
	}
	fputc('\n', out);
}
