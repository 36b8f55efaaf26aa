// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/csv_cells.h"

enum {
	ROW_MAX_LINES = 100
};

/* Text from web pages and spreadsheets is padded with all kinds of space. */
static char *trimmed(const GString *cell)
{
	const char *start = cell->str, *end = start + cell->len;

	while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
		start = g_utf8_next_char(start);
	while (start < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
		end = g_utf8_prev_char(end);
	return g_strndup(start, end - start);
}

/* From after the opening quote to after the closing one; NULL if there is none. */
static const char *take_quoted(const char *at, GString *cell)
{
	for (; *at; at++) {
		if (*at == '"' && *++at != '"')
			return at;
		g_string_append_c(cell, *at);
	}
	return NULL;
}

bool csv_cells_split(const char *row, char separator, GPtrArray *cells)
{
	g_autoptr(GString) cell = g_string_new(NULL);

	g_ptr_array_set_size(cells, 0);
	for (const char *at = row; cells->len <= CSV_MAX_CELLS; at++) {
		g_string_truncate(cell, 0);
		at += strspn(at, " ");
		if (*at == '"')
			at = take_quoted(at + 1, cell);
		if (!at)
			return false;

		const char *end = strchrnul(at, separator);

		g_string_append_len(cell, at, end - at);
		g_ptr_array_add(cells, trimmed(cell));
		at = end;
		if (!*at)
			break;
	}
	return true;
}

int csv_cells_next(struct input *input, char separator, GPtrArray *cells)
{
	char *line;
	int got = input_next(input, &line);

	if (got <= 0)
		return got;

	const uint64_t first_line = input_line_number(input);
	g_autoptr(GString) row = g_string_new(line);

	for (int lines = 1; !csv_cells_split(row->str, separator, cells); lines++) {
		got = input_next(input, &line);
		TRY(got);
		if (!got || lines >= ROW_MAX_LINES || row->len > INPUT_LINE_MAX_BYTES)
			return input_error_at(input, first_line,
					      fail(-EINVAL, "a quote is opened and never closed"));
		g_string_append_printf(row, "\n%s", line);
	}
	if (cells->len > CSV_MAX_CELLS)
		return input_error_at(
			input, first_line,
			fail(-EFBIG, "the row has more than %d cells", CSV_MAX_CELLS));
	return 1;
}
