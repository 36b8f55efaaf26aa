// SPDX-License-Identifier: GPL-2.0-or-later
/* A run over time, in the manner of vmstat(8). */
#include "analyse/run/binned.h"
#include "report/mail/mail.h"

enum {
	TIME_WIDTH = 6,
	CELL_WIDTH = 5,
};

struct vmstat_table {
	struct document *document;
	const struct pick *pick;
	GPtrArray *figures; /* those of the list, or their stand-ins */
	GPtrArray *headings;
	GPtrArray *series;
};

/* At most CELL_WIDTH characters. */
static struct formatted format_cell(double value)
{
	if (value > 0 && value < 9.95)
		return value < 0.05 ? format_text("<0.1") : format_text("%.1f", value);
	return value < 99999.5 ? format_text("%.0f", value) : format_count(value);
}

static int width_of(const struct vmstat_table *table, unsigned int column)
{
	return 1 + MAX(CELL_WIDTH, (int)strlen(table->headings->pdata[column]));
}

static void print_row(const struct vmstat_table *table, const struct bin *row, unsigned int first,
		      unsigned int end)
{
	const long long seconds = llround(row->end_s);
	FILE *out = table->document->out;

	if (seconds / 60 < 1000)
		fprintf(out, "%3lld:%02lld", seconds / 60, seconds % 60);
	else
		fprintf(out, "%*lld", TIME_WIDTH, seconds / 60);
	for (unsigned int i = first; i < end; i++) {
		const double mean =
			binned_mean_at(table->series->pdata[i], (row->start_s + row->end_s) / 2);

		fprintf(out, "%*s", width_of(table, i),
			format_cell(mean / figure_column_divisor(table->figures->pdata[i])).text);
	}
	fputc('\n', out);
}

/* Prints the columns from `first` on that fit, and returns the next. */
static unsigned int print_columns(const struct vmstat_table *table, unsigned int first)
{
	const GArray *slices = table->pick->slices;
	const struct slice *named = NULL;
	unsigned int at = 0;
	FILE *out = table->document->out;
	int used = fprintf(out, "%*s", TIME_WIDTH, "time");
	unsigned int end = first;

	do {
		fprintf(out, "%*s", width_of(table, end), (char *)table->headings->pdata[end]);
		used += width_of(table, end++);
	} while (end < table->figures->len &&
		 used + width_of(table, end) <= (int)table->document->width);
	fputc('\n', out);

	for_each_value(const struct bin, row, binned_longest(table->series)->bins) {
		while (at + 1 < slices->len &&
		       (row->start_s + row->end_s) / 2 * NS_PER_S >
			       g_array_index(slices, struct slice, at).to_ns)
			at++;

		const struct slice *slice = &g_array_index(slices, struct slice, at);

		if (slice != named && table->pick->run->phases->len > 1)
			document_add(table->document, BLOCK_LEGEND, "== %s", slice->phase->name);
		named = slice;
		print_row(table, row, first, end);
	}
	return end;
}

int vmstat_table_print(struct document *document, struct store *store, const struct pick *pick,
		       unsigned int most_rows)
{
	const double minutes = fmax(1, ceil(pick_seconds(pick) / 60 / most_rows - 1e-3));
	g_autoptr(GPtrArray) headings = g_ptr_array_new();
	scoped(totals_free) struct totals *totals = NULL;
	g_autoptr(GPtrArray) figures = g_ptr_array_new();
	g_autoptr(GPtrArray) series = NULL;

	TRY(binned_totals(store, pick, &totals));

	/* An import of /proc/vmstat alone knows memory only in pages. */
	const bool in_pages = !measure_named(totals->system, "memory.free").measured;

	for_each(const struct figure *, figure, figures_in(LIST_MAIL)) {
		const char *stand_in = figure->in[LIST_MAIL].key;

		if (figure->if_any && !(measure_figure(totals->system, figure).value > 0))
			continue;
		g_ptr_array_add(headings, (void *)figure->in[LIST_MAIL].label);
		g_ptr_array_add(figures,
				(void *)(in_pages && stand_in ? figure_find(stand_in) : figure));
	}
	TRY(binned_read_figures(store, pick, figures, 60 * minutes, &series));
	if (!binned_longest(series)->bins->len) {
		document_add(document, BLOCK_ABSENCE, "Not measured.");
		return 0;
	}
	document_add(
		document, BLOCK_LINE,
		"Each row is the mean since the row above; time is min:s. Memory is in %s, stall "
		"in ms/s, the rest per second; - is not measured.",
		in_pages ? "pages" : "MiB");
	for (unsigned int first = 0; first < figures->len;)
		first = print_columns(
			&(struct vmstat_table){ document, pick, figures, headings, series }, first);
	return 0;
}
