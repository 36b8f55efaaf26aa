// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/csv_header.h"

#include "base/text.h"
#include "import/csv_cells.h"
#include "scores/result_name.h"
#include "scores/scraper.h"

enum {
	MAX_TITLE_LINES = 100
};

static const char separators[] = "\t;,|";

/* One of the first lines, as it would be as the header with this separator. */
struct candidate {
	unsigned int index;
	char separator;
	unsigned int results; /* how many of those asked for it names */
	unsigned int names;
	unsigned int numbers;
	bool has_rows; /* a following line is as wide and holds a number */
};

/* "Latency ms" is the column that latency_ms asks for. */
static bool same_name(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " _-#");
		b += strspn(b, " _-#");
		if (g_ascii_tolower(*a) != g_ascii_tolower(*b))
			return false;
		if (!*a)
			return true;
	}
}

static char *lower_case(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return g_utf8_strdown(valid, -1);
}

static const char *find_name(const GPtrArray *names, const char *wanted)
{
	g_autofree char *lower = lower_case(wanted);

	for_each(const char *, written, names) {
		g_autofree char *name = lower_case(written);

		if (same_name(name, lower))
			return written;
	}
	return NULL;
}

static GPtrArray *wanted_results(const struct import_options *options)
{
	GPtrArray *lists[] = { options->results, options->lower_is_better,
			       options->higher_is_better };
	GPtrArray *wanted = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (lists[i])
			g_ptr_array_extend(wanted, lists[i], NULL, NULL);
	return wanted;
}

static bool is_number(const char *cell)
{
	return !isnan(lex_number(cell, DECIMAL_POINT)) || !isnan(lex_number(cell, DECIMAL_COMMA));
}

static bool is_row(const char *line, char separator, unsigned int width)
{
	g_autoptr(GPtrArray) cells = strings_new();

	if (csv_cells_split(line, separator, cells) && cells->len == width)
		for_each(const char *, cell, cells)
			if (is_number(cell))
				return true;
	return false;
}

/* As below the header of a table in Markdown. */
static bool is_rule(const char *line)
{
	return line && !line[strspn(line, "|-: ")];
}

static struct candidate read_candidate(const char *const *lines, unsigned int index, char separator,
				       const GPtrArray *wanted)
{
	g_autoptr(GPtrArray) cells = strings_new();
	struct candidate candidate = { index, separator };
	const char *below = lines[index + 1 + is_rule(lines[index + 1])];

	if (is_rule(lines[index]) || !csv_cells_split(lines[index], separator, cells))
		return candidate;
	for_each(const char *, name, wanted)
		candidate.results += find_name(cells, name) != NULL;
	for_each(const char *, cell, cells) {
		candidate.names += *cell && !g_ascii_isdigit(*cell);
		candidate.numbers += g_ascii_isdigit(*cell);
	}
	candidate.has_rows = below && is_row(below, separator, cells->len);
	return candidate;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (a->results != b->results)
		return a->results > b->results;
	if (!a->results && a->has_rows != b->has_rows)
		return a->has_rows;
	return a->names > b->names;
}

/* A title may stand above the header, and may even name a result; the header names more. */
static struct candidate find_header(const struct import *import, const GPtrArray *wanted)
{
	const char *const *lines = input_head(import->input);
	struct candidate best = { .separator = separators[0] };

	for (unsigned int i = 0; lines[i] && i <= MAX_TITLE_LINES; i++)
		for (const char *separator = separators; *separator; separator++) {
			const struct candidate candidate =
				read_candidate(lines, i, *separator, wanted);

			if (is_better(&candidate, &best))
				best = candidate;
		}
	return best;
}

/* YCSB, will-it-scale and redis-benchmark print lines with commas. */
static bool has_line_of_tool(const struct import *import)
{
	for (const char *const *line = input_head(import->input); *line; line++)
		if (strchr(*line, ',') && tools_know_line(*line))
			return true;
	return false;
}

bool csv_header_detect(const struct import *import)
{
	static struct pattern table_name = { "(?i)\\.[ct]sv(\\.gz)?$" };
	static struct pattern ends_in_count = { "\\s\\d[\\d.]*$" }; /* as a folded stack does */
	g_autoptr(GPtrArray) wanted = wanted_results(import->options);
	const struct candidate header = find_header(import, wanted);

	if (header.results)
		return true;
	/* Rows of figures without a header, as in fio's terse output, are for the log reader. */
	if (import->options->result_patterns || header.numbers > 2 * header.names ||
	    (!wanted->len && has_line_of_tool(import)))
		return false;
	return pattern_matches(&table_name, import->file) ||
	       (header.has_rows && header.names > 1 && header.index < 3 &&
		!pattern_matches(&ends_in_count, input_head(import->input)[header.index]));
}

static int check_results_named(const GPtrArray *cells, const GPtrArray *wanted)
{
	g_autofree char *columns = text_list(cells, 20);

	if (!wanted->len)
		return fail(-ENODATA, "name the scores with --result COLUMN; the columns are %s",
			    columns);
	for_each(const char *, name, wanted)
		if (!find_name(cells, name))
			return fail(-EINVAL, "no column is named '%s'; the columns are %s", name,
				    columns);
	return 0;
}

static int add_column(struct import *import, struct csv_header *header, const char *cell,
		      const GPtrArray *wanted)
{
	const struct import_options *options = import->options;
	const char *result = *cell ? find_name(wanted, cell) : NULL;
	g_autofree char *name = lower_case(result ?: cell + strspn(cell, "# "));
	const bool lower = result && find_name(options->lower_is_better, result);
	const bool higher = result && find_name(options->higher_is_better, result);
	const struct csv_column column = {
		.role = result ? COLUMN_RESULT : (*name ? COLUMN_TAG : COLUMN_UNNAMED),
		.name = import_string(import, name),
		.higher_is_better = higher || (!lower && !result_name_is_cost(name)),
	};

	if (lower && higher)
		return fail(-EINVAL, "'%s' cannot be better both lower and higher", name);
	for_each_value(const struct csv_column, other, header->columns)
		if (*name && other->name == column.name)
			return fail(-EINVAL, "two columns are named '%s'; rename one", name);
	g_array_append_val(header->columns, column);
	return 0;
}

int csv_header_read(struct import *import, struct csv_header *header)
{
	g_autoptr(GPtrArray) wanted = wanted_results(import->options);
	const struct candidate found = find_header(import, wanted);
	char *title;

	header->separator = found.separator;
	header->cells = strings_new();
	header->columns = g_array_new(false, false, sizeof(struct csv_column));
	for (unsigned int i = 0; i < found.index; i++)
		TRY(input_next(import->input, &title));
	TRY(csv_cells_next(import->input, header->separator, header->cells));
	TRY(input_error(import->input, check_results_named(header->cells, wanted)));
	for_each(const char *, cell, header->cells)
		TRY(input_error(import->input, add_column(import, header, cell, wanted)));
	return 0;
}

void csv_header_clear(struct csv_header *header)
{
	g_clear_pointer(&header->cells, g_ptr_array_unref);
	g_clear_pointer(&header->columns, g_array_unref);
}
