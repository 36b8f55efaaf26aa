// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/diff.h"

#include <math.h>

#include "base/units.h"

enum {
	TEXT_WIDTH = 100,
	NAME_CHARACTERS = 90,
	OBJECT_CHARACTERS = 28,
	SECOND_TABLE_ROWS = 10,
};

/* NULL if it needs none. */
static const char *row_note(const struct diff_row *row)
{
	if (row->probably_inlined)
		return "probably inlined or renamed";
	return row->within_cut ? "may be due to the cut" : NULL;
}

static void print_for_programs(FILE *out, const struct profile_diff *diff,
			       const struct diff_layout *layout)
{
	struct table *table = table_open(out, layout->format);

	table_columns(table,
		      "function,object,a_samples,b_samples,a_pct,b_pct,a_cost,b_cost,ratio,p,q,"
		      "verdict,unit,note");
	for_each_value(const struct diff_row, row, diff->rows[layout->measure]) {
		const double figures[] = { row->samples[SIDE_A],
					   row->samples[SIDE_B],
					   row->pct[SIDE_A],
					   row->pct[SIDE_B],
					   row->cost[SIDE_A],
					   row->cost[SIDE_B],
					   row->ratio,
					   row->p,
					   row->q };

		table_text(table, row->frame->function);
		table_text(table, *row->frame->object ? row->frame->object : NULL);
		for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
			table_real(table, figures[i]);
		table_text(table, diff_verdict_names[row->verdict]);
		table_text(table, diff->unit);
		table_text(table, row_note(row));
	}
	table_close(table);
}

/* Keeps both ends: C++ names differ at either. */
static char *shortened(const char *name, long most)
{
	const long length = g_utf8_strlen(name, -1);
	g_autofree char *start = NULL;

	if (length <= most)
		return g_strdup(name);
	start = g_utf8_substring(name, 0, most / 2 - 3);
	return g_strconcat(start, "...", g_utf8_offset_to_pointer(name, length - most / 2), NULL);
}

/* The callers, nearest first; the heading has named the function itself. */
static char *path_text(const char *path)
{
	g_auto(GStrv) frames = g_strsplit(path, ";", -1);
	GString *text = g_string_new(NULL);

	for (unsigned int i = g_strv_length(frames) - 1; i-- > 0;) {
		g_autofree char *name = shortened(frames[i], NAME_CHARACTERS);

		g_string_append_printf(text, "%s< %s", text->len ? " " : "", name);
	}
	if (!text->len)
		g_string_append(text, "(no caller is known)");
	return g_string_free(text, false);
}

static void put_row(struct table *table, const struct profile_diff *diff,
		    const struct diff_row *row)
{
	const double change = diff_row_change(row);
	g_autofree char *object = shortened(row->frame->object, OBJECT_CHARACTERS);
	g_autofree char *name = diff->options.callers
					? path_text(row->frame->function)
					: shortened(row->frame->function, NAME_CHARACTERS);
	g_autofree char *noted =
		row_note(row) ? g_strdup_printf("%s (%s)", name, row_note(row)) : g_strdup(name);

	table_text(table, diff_verdict_names[row->verdict]);
	table_real(table, row->cost[SIDE_A]);
	table_real(table, row->cost[SIDE_B]);
	table_figure(table, "%s%s", change > 0 ? "+" : "", format_number(change).text);
	table_figure(table, isnan(row->ratio) ? "-" : "%.2f", row->ratio);
	for (int side = 0; side < SIDES; side++)
		table_figure(table, isnan(row->pct[side]) ? "-" : "%.1f", row->pct[side]);
	table_figure(table, isnan(row->q) ? "-" : row->q < 0.001 ? "<0.001" : "%.3f", row->q);
	table_text(table, object);
	table_text(table, noted);
}

static void print_rows(FILE *out, const struct profile_diff *diff, const GPtrArray *rows,
		       enum table_format format)
{
	struct table *table;

	if (!rows->len)
		return;
	if (format == FORMAT_MARKDOWN)
		fputc('\n', out);
	table = table_open(out, format);
	table_columns(table, "verdict,A,B,change,ratio,A %,B %,q,object");
	table_column(table, diff->options.callers ? "callers" : "function");
	for_each(const struct diff_row *, row, rows)
		put_row(table, diff, row);
	table_close(table);
	if (format == FORMAT_MARKDOWN)
		fputc('\n', out);
}

static void print_title(FILE *out, const struct profile_diff *diff, enum diff_measure measure)
{
	if (diff->options.callers)
		print_wrapped(out, TEXT_WIDTH, 0,
			      "Paths to %s, %s its callees (%s):", diff->options.callers,
			      measure == MEASURE_SELF ? "without" : "with", diff->unit);
	else
		print_wrapped(out, TEXT_WIDTH, 0, "%s (%s):",
			      measure == MEASURE_SELF ? "Self cost" : "Total cost, with callees",
			      diff->unit);
}

/* The rows that aren't listed. */
struct rest {
	unsigned int count;
	unsigned int changed;
	double cost[SIDES];
};

static void print_rest(FILE *out, const struct profile_diff *diff, const struct diff_layout *layout,
		       const struct rest *rest, bool others)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%u %s%s%s", rest->count, others ? "other " : "",
			diff->options.callers ? "path" : "function", rest->count == 1 ? "" : "s");
	/* The totals of functions overlap, so their sum means nothing. */
	if (layout->measure == MEASURE_SELF || diff->options.callers)
		g_string_append_printf(line, ", together %s in A and %s in B",
				       format_number(rest->cost[SIDE_A]).text,
				       format_number(rest->cost[SIDE_B]).text);
	if (rest->changed)
		g_string_append_printf(line, ": %u with a smaller change", rest->changed);
	else if (diff->test != DIFF_TEST_NONE)
		g_string_append(line, ": no change beyond noise");
	print_wrapped(out, TEXT_WIDTH, 0, "%s. --all lists them.", line->str);
}

static void print_first_table(FILE *out, const struct profile_diff *diff,
			      const struct diff_layout *layout)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	struct rest rest = {};

	for_each_value(struct diff_row, row, diff->rows[layout->measure]) {
		if (!layout->limit || (rows->len < layout->limit && row->verdict != DIFF_UNCLEAR)) {
			g_ptr_array_add(rows, row);
			continue;
		}
		rest.count++;
		rest.changed += diff_row_changed(row);
		rest.cost[SIDE_A] += row->cost[SIDE_A];
		rest.cost[SIDE_B] += row->cost[SIDE_B];
	}
	print_title(out, diff, layout->measure);
	print_rows(out, diff, rows, layout->format);
	if (rest.count)
		print_rest(out, diff, layout, &rest, rows->len);
}

/* A change that is spread over many small callees shows only in the totals. */
static void print_second_table(FILE *out, const struct profile_diff *diff, enum table_format format)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	unsigned int changed = 0;

	for_each_value(struct diff_row, row, diff->rows[MEASURE_TOTAL]) {
		changed += diff_row_changed(row);
		if (diff_row_changed(row) && !row->passes_on && rows->len < SECOND_TABLE_ROWS)
			g_ptr_array_add(rows, row);
	}
	if (!rows->len)
		return;
	fputc('\n', out);
	print_title(out, diff, MEASURE_TOTAL);
	print_rows(out, diff, rows, format);
	if (changed > rows->len)
		print_wrapped(
			out, TEXT_WIDTH, 0,
			"%u more changed by less, or only through one callee. --sort total lists "
			"them.",
			changed - rows->len);
}

static void print_side(FILE *out, const struct profile_diff *diff, const struct diff_layout *layout,
		       enum diff_side side)
{
	const struct diff_summary *summary = &diff->sides[side];
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%u run%s, ", summary->runs, summary->runs == 1 ? "" : "s");
	if (!isnan(summary->profile->seconds))
		g_string_append_printf(line, "%s, ",
				       format_ns(summary->profile->seconds * 1e9).text);
	g_string_append_printf(
		line, summary->profile->unit == WEIGHT_SAMPLES ? "%s samples" : "a weight of %s",
		format_count(summary->profile->weight).text);
	print_wrapped(out, TEXT_WIDTH, 3, "%s%c: %s (%s)",
		      layout->format == FORMAT_MARKDOWN ? "- " : "", side == SIDE_A ? 'A' : 'B',
		      layout->names[side] ?: "", line->str);
}

static void print_heading(FILE *out, const struct profile_diff *diff,
			  const struct diff_layout *layout)
{
	const struct diff_row *all = &diff->all;
	g_autoptr(GString) line = g_string_new(NULL);

	print_side(out, diff, layout, SIDE_A);
	print_side(out, diff, layout, SIDE_B);
	g_string_printf(line, "Cost is in %s. In all: %s in A, %s in B", diff->unit_text,
			format_number(all->cost[SIDE_A]).text,
			format_number(all->cost[SIDE_B]).text);
	if (!isnan(all->ratio))
		g_string_append_printf(line, " (%+.1f%%%s)", 100 * (all->ratio - 1),
				       all->verdict == DIFF_UNCLEAR ? ", within noise" : "");
	if (!streq(diff->unit, "%"))
		print_wrapped(out, TEXT_WIDTH, 0, "%s%s.",
			      layout->format == FORMAT_MARKDOWN ? "- " : "", line->str);
	fputc('\n', out);
}

void profile_diff_print(FILE *out, const struct profile_diff *diff,
			const struct diff_layout *layout)
{
	if (!format_is_for_people(layout->format)) {
		print_for_programs(out, diff, layout);
		return;
	}
	print_heading(out, diff, layout);
	print_first_table(out, diff, layout);
	if (layout->measure == MEASURE_SELF && !diff->options.callers)
		print_second_table(out, diff, layout->format);
	fputc('\n', out);
	for_each(const char *, note, diff->notes)
		print_wrapped(out, TEXT_WIDTH, 2, "- %s", note);
}
