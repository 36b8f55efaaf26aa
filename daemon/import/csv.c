// SPDX-License-Identifier: GPL-2.0-or-later
/* A table of results: each row is a run. */
#include "base/text.h"
#include "import/csv_cells.h"
#include "import/csv_header.h"

/* The first cell of some kind, to quote in a message. */
struct example_cell {
	uint64_t line; /* 0 if there was none */
	char text[48];
};

struct csv {
	struct import *import;
	struct csv_header header;
	unsigned int first_draft;
	/* Each result as read with a decimal comma. The drafts have it as read with a point. */
	GArray *by_comma;
	struct example_cell needs[DECIMAL_UNKNOWN]; /* a number that only this mark can read */
	struct example_cell ambiguous;
	struct example_cell ambiguous_with_comma;
	struct example_cell missing;
	unsigned int missing_count;
	struct example_cell unnamed;
	double sum[DECIMAL_UNKNOWN]; /* of the first result column */
	unsigned int summed;
	bool in_footer;
	GHashTable *spellings; /* from a tag in lower case to its first value */
	bool warned_of_case;
};

static const char *const mark_names[] = { "point", "comma" };

static void note_example(const struct csv *csv, struct example_cell *example, const char *text)
{
	if (example->line)
		return;
	example->line = input_line_number(csv->import->input);
	g_strlcpy(example->text, text, sizeof(example->text));
}

static const struct csv_column *column_at(const struct csv *csv, unsigned int index)
{
	static const struct csv_column beyond = { COLUMN_UNNAMED };
	const GArray *columns = csv->header.columns;

	return index < columns->len ? &g_array_index(columns, struct csv_column, index) : &beyond;
}

static int add_result(struct csv *csv, struct draft *draft, const struct csv_column *column,
		      const char *cell)
{
	static struct pattern absent = { "(?i)^(|-|#?n/?a|nan|null|none)$" };
	const double point = lex_number(cell, DECIMAL_POINT);
	const double comma = lex_number(cell, DECIMAL_COMMA);

	if (pattern_matches(&absent, cell)) {
		note_example(csv, &csv->missing, column->name);
		csv->missing_count++;
		return 0;
	}
	if (isnan(point) && isnan(comma))
		return fail(-EINVAL,
			    "'%.60s' in the column '%s' is not a number; write one without a unit, "
			    "or leave the cell empty",
			    cell, column->name);
	if (isnan(point) || isnan(comma))
		note_example(csv, &csv->needs[isnan(point) ? DECIMAL_COMMA : DECIMAL_POINT], cell);
	else if (point != comma)
		note_example(csv, strchr(cell, ',') ? &csv->ambiguous_with_comma : &csv->ambiguous,
			     cell);
	if (!draft->results->len) {
		csv->sum[DECIMAL_POINT] += point;
		csv->sum[DECIMAL_COMMA] += comma;
		csv->summed++;
	}
	g_array_append_val(csv->by_comma, comma);
	return draft_add_result(csv->import, draft,
				&(struct result){ column->name, isnan(point) ? 0 : point, NULL,
						  column->higher_is_better });
}

static int add_tag(struct csv *csv, struct draft *draft, const char *key, const char *value)
{
	TRY(draft_add_tag(csv->import, draft, key, value));
	if (csv->warned_of_case)
		return 0;

	g_autofree char *lower = g_utf8_strdown(value, -1);
	g_autofree char *tag = g_strconcat(key, "=", lower, NULL);
	const char *first = g_hash_table_lookup(csv->spellings, tag);

	if (!first) {
		TRY(import_hold(csv->import, 2 * strlen(tag)));
		g_hash_table_insert(csv->spellings, g_steal_pointer(&tag), g_strdup(value));
	} else if (!streq(first, value)) {
		import_warn(
			csv->import,
			"'%s' and '%s' are two values of the tag '%s'; spell them alike if they are one",
			value, first, key);
		csv->warned_of_case = true;
	}
	return 0;
}

/* Empty, a rule of Markdown, a code fence, or the header again. */
static bool is_filler(const struct csv *csv, const GPtrArray *cells)
{
	const GPtrArray *names = csv->header.cells;
	bool empty = true, repeated = cells->len == names->len;

	for (unsigned int i = 0; i < cells->len; i++) {
		const char *cell = cells->pdata[i];

		empty = empty && !cell[strspn(cell, "-:`")];
		repeated = repeated && !g_ascii_strcasecmp(cell, names->pdata[i]);
	}
	return empty || repeated;
}

static bool sums_up(const struct csv *csv, const char *cell)
{
	for (enum decimal_mark mark = 0; mark < DECIMAL_UNKNOWN; mark++) {
		const double value = lex_number(cell, mark), sum = csv->sum[mark];
		const double slack = fabs(value) * 0.005;

		if (fabs(value - sum) <= slack || fabs(value - sum / csv->summed) <= slack)
			return true;
	}
	return false;
}

/* "sum" may be a workload's name, so a footer must begin with the sum or mean of what is above. */
static bool is_footer(struct csv *csv, const GPtrArray *cells)
{
	static struct pattern summary = { "(?i)^((grand )?totals?|sum|mean|average|avg|median|min|"
					  "max|sd|std ?d?ev):?$" };
	const char *label = NULL, *result = NULL;

	for (unsigned int i = 0; i < cells->len; i++) {
		const char *cell = cells->pdata[i];

		if (!result && column_at(csv, i)->role == COLUMN_RESULT)
			result = cell;
		else if (!label && *cell)
			label = cell;
	}
	csv->in_footer = label && result && csv->summed > 1 && pattern_matches(&summary, label) &&
			 (csv->in_footer || sums_up(csv, result));
	return csv->in_footer;
}

static int check_width(const struct csv *csv, const GPtrArray *cells)
{
	const unsigned int width = csv->header.columns->len;

	for (unsigned int i = MIN(width, cells->len); i < MAX(width, cells->len); i++) {
		if (i < width && column_at(csv, i)->role != COLUMN_UNNAMED)
			return fail(-EINVAL, "the row ends before the column '%s'",
				    column_at(csv, i)->name);
		if (i >= width && *(const char *)cells->pdata[i])
			return fail(-EINVAL,
				    "the row has %u cells and the header %u; put quotes around a "
				    "value that holds the separator",
				    cells->len, width);
	}
	return 0;
}

static int take_row(struct csv *csv, const GPtrArray *cells)
{
	const bool comment = *(const char *)cells->pdata[0] == '#';
	struct draft *draft;

	if (is_filler(csv, cells) || (comment && cells->len != csv->header.columns->len))
		return 0;
	if (comment || is_footer(csv, cells)) {
		import_warn(csv->import, "left out, as it %s",
			    comment ? "begins with #" : "sums up the rows above");
		return 0;
	}
	TRY(check_width(csv, cells));
	TRY(draft_add(csv->import, &draft));
	draft->digest = input_digest(csv->import->input);
	for (unsigned int i = 0; i < cells->len; i++) {
		const struct csv_column *column = column_at(csv, i);
		const char *cell = cells->pdata[i];

		if (column->role == COLUMN_RESULT)
			TRY(add_result(csv, draft, column, cell));
		else if (*cell && column->role == COLUMN_TAG)
			TRY(add_tag(csv, draft, column->name, cell));
		else if (*cell)
			note_example(csv, &csv->unnamed, cell);
	}
	return 0;
}

static int refuse_ambiguous(const struct csv *csv, const struct example_cell *example)
{
	error_set("'%s' may be a fraction or thousands; say which mark is decimal with "
		  "--decimal point or --decimal comma",
		  example->text);
	return input_error_at(csv->import->input, example->line, -EINVAL);
}

/* Returns the file's decimal mark. Where commas separate the cells, a point is decimal. */
static int choose_mark(const struct csv *csv)
{
	enum decimal_mark mark = csv->import->options->decimal;

	if (mark == DECIMAL_UNKNOWN && csv->needs[DECIMAL_POINT].line)
		mark = DECIMAL_POINT;
	if (mark == DECIMAL_UNKNOWN && csv->needs[DECIMAL_COMMA].line)
		mark = DECIMAL_COMMA;
	if (mark != DECIMAL_UNKNOWN) {
		const struct example_cell *other = &csv->needs[!mark];

		if (!other->line)
			return mark;
		error_set("'%s' is no number with the decimal %s of this file; use one mark "
			  "throughout",
			  other->text, mark_names[mark]);
		return input_error_at(csv->import->input, other->line, -EINVAL);
	}
	if (csv->ambiguous_with_comma.line)
		return refuse_ambiguous(csv, &csv->ambiguous_with_comma);
	if (csv->ambiguous.line && csv->header.separator == ';')
		return refuse_ambiguous(csv, &csv->ambiguous);
	if (csv->ambiguous.line && csv->header.separator != ',')
		import_warn_at(csv->import, csv->ambiguous.line,
			       "'%s' is read as a fraction; if the point marks thousands, "
			       "import it with --decimal comma",
			       csv->ambiguous.text);
	return DECIMAL_POINT;
}

static void use_decimal_comma(const struct csv *csv)
{
	static struct pattern fraction = { "^-?\\d+,\\d+$" };
	const GPtrArray *drafts = csv->import->drafts;
	const double *value = (const double *)(void *)csv->by_comma->data;

	for (unsigned int i = csv->first_draft; i < drafts->len; i++) {
		const struct draft *draft = drafts->pdata[i];

		for_each_value(struct draft_result, entry, draft->results)
			entry->result.value = *value++;
		for_each(struct pair *, tag, draft->tags)
			if (pattern_matches(&fraction, tag->value))
				g_strdelimit(tag->value, ",", '.');
	}
}

static int finish(const struct csv *csv)
{
	const int mark = choose_mark(csv);

	TRY(mark);
	if (!csv->by_comma->len)
		return fail(-ENODATA, "%s has no results below its header", csv->import->file);
	if (mark == DECIMAL_COMMA)
		use_decimal_comma(csv);
	if (csv->missing.line)
		import_warn_at(
			csv->import, csv->missing.line,
			"'%s' has no value, so the run lacks that result (%u such in the file)",
			csv->missing.text, csv->missing_count);
	if (csv->unnamed.line)
		import_warn_at(csv->import, csv->unnamed.line,
			       "'%s' is in a column without a name, which is left out",
			       csv->unnamed.text);
	return 0;
}

static int read_csv(struct import *import)
{
	scoped(csv_header_clear) struct csv_header header = {};
	g_autoptr(GArray) by_comma = g_array_new(false, false, sizeof(double));
	g_autoptr(GPtrArray) cells = strings_new();
	g_autoptr(GHashTable) spellings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	int got;

	TRY(csv_header_read(import, &header));

	struct csv csv = { import, header, import->drafts->len, by_comma, .spellings = spellings };

	while ((got = csv_cells_next(import->input, header.separator, cells)) > 0)
		TRY(input_error(import->input, take_row(&csv, cells)));
	TRY(got);
	return finish(&csv);
}

const struct format csv_format = { "csv", csv_header_detect, read_csv };
