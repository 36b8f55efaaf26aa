// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/diff.h"

enum {
	NAME_WIDTH = 90,
	OBJECT_WIDTH = 28,
	MAIL_NAME_WIDTH = 28,
	MAIL_OBJECT_WIDTH = 16,
	SECOND_TABLE_ROWS = 10,
};

#define UNTOLD_NOTE "may be due to missing names or callers"

/* NULL if it needs none. */
static const char *row_note(const struct diff_row *row)
{
	if (row->untold)
		return UNTOLD_NOTE;
	if (row->other_name)
		return text_phrase("perhaps renamed %s %s",
				   row->samples[SIDE_A] > 0 ? "to" : "from", row->other_name);
	if (row->probably_inlined)
		return "probably inlined or renamed";
	return row->within_cut ? "may be due to the cut" : NULL;
}

void profile_diff_columns(struct table *table)
{
	table_columns(table,
		      "function,object,a_samples,b_samples,a_pct,b_pct,a_cost,b_cost,ratio,p,q,"
		      "verdict,unit,note");
}

void profile_diff_cells(struct table *table, const struct profile_diff *diff,
			const struct diff_row *row)
{
	table_text(table, row->frame->function);
	table_text(table, *row->frame->object ? row->frame->object : NULL);

	const double *const pairs[] = { row->samples, row->pct, row->cost };

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		for (int side = 0; side < SIDES; side++)
			table_real(table, pairs[i][side]);
	table_real(table, row->ratio);
	table_real(table, row->p);
	table_real(table, row->q);
	table_text(table, diff_verdict_names[row->verdict]);
	table_text(table, diff->unit);
	table_text(table, row_note(row));
}

/* Keeps both ends: C++ names differ at either. */
static const char *shortened(const char *name, size_t width)
{
	return text_keep(text_shorten(name, width, width / 2 - 3, "..."));
}

/* The callers, nearest first; the heading has named the function itself. */
static const char *path_text(const char *path)
{
	g_auto(GStrv) frames = g_strsplit(path, ";", -1);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = g_strv_length(frames) - 1; i-- > 0;)
		g_string_append_printf(text, " < %s", shortened(frames[i], NAME_WIDTH));
	return text->len ? text_intern(text->str + 1) : "(no caller is known)";
}

static void put_narrow_row(struct table *table, const struct diff_row *row)
{
	g_autofree char *name =
		text_shorten(row->frame->function, MAIL_NAME_WIDTH, MAIL_NAME_WIDTH - 2, "..");
	g_autofree char *object =
		text_shorten(row->frame->object, MAIL_OBJECT_WIDTH, MAIL_OBJECT_WIDTH - 2, "..");
	const char *doubt = row->other_name	    ? "renamed?"
			    : row->probably_inlined ? "inlined?"
			    : row->within_cut	    ? "cut?"
						    : NULL;

	table_row_name(table, name, name);
	table_real(table, row->cost[SIDE_A]);
	table_real(table, row->cost[SIDE_B]);
	table_real(table, row->ratio);
	table_text(table, text_both(diff_verdict_names[row->verdict], ", ", doubt));
	table_text(table, object);
}

static void put_row(struct table *table, const struct diff_row *row, bool is_path, bool name_first)
{
	const double change = diff_row_change(row);
	const char *function = row->frame->function;
	const char *name = is_path ? path_text(function) : shortened(function, NAME_WIDTH);
	const char *noted = row_note(row) ? text_phrase("%s (%s)", name, row_note(row)) : name;
	const char *verdict = diff_verdict_names[row->verdict];

	table_text(table, name_first ? noted : verdict);
	table_real(table, row->cost[SIDE_A]);
	table_real(table, row->cost[SIDE_B]);
	table_figure(table, "%s%s", change > 0 ? "+" : "", format_number(change).text);
	table_formatted(table, format_known("%.2f", row->ratio));
	table_formatted(table, format_known("%.1f", row->pct[SIDE_A]));
	table_formatted(table, format_known("%.1f", row->pct[SIDE_B]));
	table_formatted(table,
			row->q < 0.001 ? format_text("<0.001") : format_known("%.3f", row->q));
	table_text(table, shortened(row->frame->object, OBJECT_WIDTH));
	table_text(table, name_first ? verdict : noted);
}

/*
 * On a terminal the name comes last, as it may be long. A mail has no room for every column. It
 * names the function first, as does HTML, where a name can wrap.
 */
static void print_rows(struct document *document, const struct profile_diff *diff,
		       const GPtrArray *rows)
{
	const bool narrow =
		document->format == FORMAT_TABLE && document->width < PROFILE_DIFF_WIDTH;
	const bool name_first = document->format == FORMAT_HTML;
	const char *subject = diff->options.callers ? "callers" : "function";

	if (!rows->len)
		return;

	struct table *table =
		narrow ? document_named_table(document, subject) : document_table(document, "");

	if (narrow) {
		table_columns(table, "A,B,B/A,verdict,object");
	} else {
		table_column(table, name_first ? subject : "verdict");
		table_columns(table, "A,B,change,ratio,A %,B %,q,object");
		table_column(table, name_first ? "verdict" : subject);
		table_indent(table, 0);
	}
	for_each(const struct diff_row *, row, rows)
		if (narrow)
			put_narrow_row(table, row);
		else
			put_row(table, row, diff->options.callers, name_first);
	table_close(table);
	if (document->format == FORMAT_MARKDOWN)
		document_gap(document);
}

static void print_title(struct document *document, const struct profile_diff *diff,
			enum diff_measure measure)
{
	if (diff->options.callers)
		document_add(document, BLOCK_LINE,
			     "Paths to %s, %s its callees (%s):", diff->options.callers,
			     measure == MEASURE_SELF ? "without" : "with", diff->unit);
	else
		document_add(document, BLOCK_LINE, "%s (%s):",
			     measure == MEASURE_SELF ? "Self cost" : "Total cost, with callees",
			     diff->unit);
}

/* The rows that aren't listed. */
struct rest {
	unsigned int count;
	unsigned int changed;
	unsigned int untold;
	double cost[SIDES];
};

static void print_rest(struct document *document, const struct profile_diff *diff,
		       const struct diff_layout *layout, const struct rest *rest, bool others)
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
		g_string_append_printf(line, ": %u with a smaller change%s", rest->changed,
				       diff->options.waits ? ", or only through one callee" : "");
	else if (diff->test != DIFF_TEST_NONE && !rest->untold)
		g_string_append(line, ": no change beyond noise");
	if (rest->untold)
		g_string_append_printf(line, "%s %u whose change " UNTOLD_NOTE,
				       rest->changed ? ", and" : ":", rest->untold);
	document_add(document, BLOCK_LINE, "%s. --all lists them.", line->str);
}

static void print_first_table(struct document *document, const struct profile_diff *diff,
			      const struct diff_layout *layout)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	struct rest rest = {};

	for_each_value(struct diff_row, row, diff->rows[layout->measure]) {
		/* Each wait has a dozen frames in the kernel that all say the same. */
		const bool is_echo = diff->options.waits && row->passes_on && row->frame->kernel;

		if (!layout->limit || (rows->len < layout->limit && row->verdict != DIFF_UNCLEAR &&
				       !row->untold && !is_echo)) {
			g_ptr_array_add(rows, row);
			continue;
		}
		rest.count++;
		rest.changed += diff_row_changed(row);
		rest.untold += row->untold;
		rest.cost[SIDE_A] += row->cost[SIDE_A];
		rest.cost[SIDE_B] += row->cost[SIDE_B];
	}
	print_title(document, diff, layout->measure);
	print_rows(document, diff, rows);
	if (rest.count)
		print_rest(document, diff, layout, &rest, rows->len);
}

static bool has_told(const GPtrArray *rows, const struct frame *frame)
{
	for_each(const struct diff_row *, row, rows)
		if (row->frame == frame && diff_row_changed(row))
			return true;
	return false;
}

/*
 * A change that is spread over many small callees shows only in the totals. It leaves out the
 * functions whose change one of `listed`, which may be NULL, has told already, and adds its own
 * rows to those.
 */
static void print_second_table(struct document *document, const struct profile_diff *diff,
			       GPtrArray *listed)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	unsigned int changed = 0;

	for_each_value(struct diff_row, row, diff->rows[MEASURE_TOTAL]) {
		if (has_told(listed, row->frame))
			continue;
		changed += diff_row_changed(row);
		if (diff_row_changed(row) && !row->passes_on && rows->len < SECOND_TABLE_ROWS)
			g_ptr_array_add(rows, row);
	}
	if (!rows->len)
		return;
	document_gap(document);
	print_title(document, diff, MEASURE_TOTAL);
	print_rows(document, diff, rows);
	if (listed)
		g_ptr_array_extend(listed, rows, NULL, NULL);
	if (changed > rows->len)
		document_add(
			document, BLOCK_LINE,
			"%u more changed by less, or only through one callee. %s--sort total lists them.",
			changed - rows->len,
			document->headings == HEADINGS_NONE ? "" : "profile-diff ");
}

static void print_side(struct document *document, const struct profile_diff *diff,
		       const struct diff_layout *layout, enum diff_side side)
{
	const struct diff_summary *summary = &diff->sides[side];
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%u run%s, ", summary->runs, summary->runs == 1 ? "" : "s");
	if (!isnan(summary->profile->seconds))
		g_string_append_printf(line, "%s, ",
				       format_ns(summary->profile->seconds * 1e9).text);
	if (diff->options.waits)
		g_string_append_printf(line, "%s of waiting",
				       format_ns(summary->profile->weight).text);
	else
		g_string_append_printf(line,
				       summary->profile->unit == WEIGHT_SAMPLES ? "%s samples"
										: "a weight of %s",
				       format_count(summary->profile->weight).text);
	document_add(document, BLOCK_LEGEND, "%c: %s (%s)", side_letter(side),
		     layout->names[side] ?: "", line->str);
}

static void print_heading(struct document *document, const struct profile_diff *diff,
			  const struct diff_layout *layout)
{
	const struct diff_row *all = &diff->all;
	g_autoptr(GString) line = g_string_new(NULL);

	print_side(document, diff, layout, SIDE_A);
	print_side(document, diff, layout, SIDE_B);
	g_string_printf(line, "Cost is in %s. In all: %s in A, %s in B", diff->unit_text,
			format_number(all->cost[SIDE_A]).text,
			format_number(all->cost[SIDE_B]).text);
	if (!isnan(all->ratio))
		g_string_append_printf(line, " (%+.1f%%%s)", 100 * (all->ratio - 1),
				       all->verdict == DIFF_UNCLEAR ? ", within noise" : "");
	if (!streq(diff->unit, "%"))
		document_add(document, BLOCK_LINE, "%s%s.",
			     document->format == FORMAT_MARKDOWN ? "- " : "", line->str);
	document_gap(document);
}

void profile_diff_print(struct document *document, const struct profile_diff *diff,
			const struct diff_layout *layout)
{
	print_heading(document, diff, layout);
	print_first_table(document, diff, layout);
	if (layout->measure == MEASURE_SELF && !diff->options.callers)
		print_second_table(document, diff, NULL);
	document_gap(document);
	document_add_each(document, BLOCK_NOTE, diff->notes);
}

void profile_diff_print_brief(struct document *document, const struct profile_diff *diff,
			      unsigned int most, GPtrArray *listed)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (int changed = true; changed >= false; changed--)
		for_each_value(struct diff_row, row, diff->rows[MEASURE_SELF])
			if (rows->len < most && diff_row_changed(row) == changed)
				g_ptr_array_add(rows, row);
	document_add(document, BLOCK_LINE, "Own cost, in %s.", diff->unit_text);
	print_rows(document, diff, rows);
	print_second_table(document, diff, rows);
	document_add_each(document, BLOCK_LINE, diff->notes);
	for_each(const struct diff_row *, row, rows)
		if (listed)
			g_ptr_array_add(listed, (void *)row->frame);
}
