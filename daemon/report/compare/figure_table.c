// SPDX-License-Identifier: GPL-2.0-or-later
/* A table of rows of telemetry. */
#include "report/compare/layout.h"

/* Percentages say little past a doubling, and nothing from zero. */
static struct formatted format_move(const struct compare_row *row)
{
	if (row->baseline.mean == 0 && row->change.diff > 0)
		return (struct formatted){ "from 0" };
	if (row->pct > 100 && row->baseline.mean > 0)
		return format_text("x%s", format_count(1 + row->pct / 100).text);
	return format_known(fabs(row->pct) < 1 ? "%+.2f%%" : "%+.1f%%", row->pct);
}

static void put_side(struct table *table, const struct compare_row *row, unsigned int side)
{
	const struct spread *spread = side ? &row->variant : &row->baseline;
	const GPtrArray *cell = row->group->cells->pdata[side];
	const char *part = row->quantity->part;

	if (spread->n && isnan(spread->mean))
		table_figure(table, "unknown");
	else if (part && spread->n && spread->n < cell->len)
		table_figure(table, "%s (n=%zu)",
			     format_in_unit(spread->mean, row->quantity->unit).text, spread->n);
	else if (part && !compare_measured(row, side))
		table_figure(table, "-");
	else if (spread->n)
		table_formatted(table, format_in_unit(spread->mean, row->quantity->unit));
	else
		table_figure(table, "%s",
			     compare_measured(row, side) ? "no events" : "not measured");
}

/* Only HTML has room for the intervals. */
void layout_figures(const struct compare_page *page, const GPtrArray *rows)
{
	const struct comparison *comparison = page->comparison;
	const bool with_intervals = page->document->format == FORMAT_HTML;
	struct table *table = document_named_table(page->document, "");
	bool all_moved = true;

	for_each(const struct compare_row *, row, rows)
		all_moved &= compare_row_changed(row);
	layout_side_columns(table, comparison, ((struct compare_row *)rows->pdata[0])->side);
	table_column(table, "change");
	if (with_intervals)
		table_column(
			table,
			format_text("%g%% interval", 100 * comparison->options.confidence).text);
	table_columns(table, all_moved ? "q" : "q,verdict");
	for_each(const struct compare_row *, row, rows) {
		const enum split_kind split = comparison->options.split;
		const char *name = text_both(
			split ? split_part_title(split, row->quantity->part) : row->quantity->name,
			" ", row->doubt.kind == DOUBT_UNCHECKED ? UNCHECKED_MARK : NULL);

		table_row_name(table, name, name);
		put_side(table, row, 0);
		put_side(table, row, row->side);
		table_formatted(table, format_move(row));
		if (with_intervals)
			layout_interval(table, format_change(row->pct_low),
					format_change(row->pct_high));
		table_formatted(table, format_known("%.2g", row->q));
		if (!all_moved)
			table_text(table, doubt_withholds(row->doubt)
						  ? "not compared"
						  : compare_verdict_names[row->verdict]);
	}
	table_close(table);
}
