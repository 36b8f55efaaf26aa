// SPDX-License-Identifier: GPL-2.0-or-later
/* The main scores in the brief style: one line for each group and variant. */
#include "analyse/compare/reading.h"
#include "base/lists.h"
#include "report/compare/layout.h"

enum {
	GAP = 2 /* between the columns of a table, and before the first */
};

/* A table's cells, column by column. Each column starts with its heading. */
static GPtrArray *add_column(GPtrArray *columns, const char *heading)
{
	GPtrArray *column = g_ptr_array_new();

	g_ptr_array_add(column, (void *)heading);
	g_ptr_array_add(columns, column);
	return column;
}

static size_t width_of(const GPtrArray *columns)
{
	size_t width = 0;

	for_each(const GPtrArray *, column, columns) {
		size_t widest = 0;

		for_each(const char *, cell, column)
			widest = MAX(widest, text_width(cell));
		width += GAP + widest;
	}
	return width;
}

static void add_names(GPtrArray *columns, const struct comparison *comparison)
{
	const unsigned int keys = comparison->group_keys->len;

	for (unsigned int key = 0; key < keys + (comparison->sides->len > 2); key++) {
		GPtrArray *column =
			add_column(columns, key < keys ? comparison->group_keys->pdata[key] :
							 comparison->options.by ?: "variant");

		for_each(const struct compare_group *, group, comparison->groups)
			for (unsigned int side = 1; side < comparison->sides->len; side++)
				g_ptr_array_add(column, key < keys
								? group->values->pdata[key] ?: "-"
								: (void *)comparison_side_name(
									  comparison, side));
	}
}

/* A small change needs two decimals, or its interval would seem to hold zero. */
static const char *percent_text(double percent)
{
	return text_intern(format_known(fabs(percent) < 1     ? "%+.2f"
					: fabs(percent) < 100 ? "%+.1f"
							      : "%+.0f",
					percent)
				   .text);
}

static const char *change_text(const struct compare_row *row)
{
	return isnan(row->pct) ? "-" : text_phrase("%s%%", percent_text(row->pct));
}

static const char *starred_change(const struct compare_row *row)
{
	return text_phrase("%s%c", change_text(row), compare_row_changed(row) ? '*' : ' ');
}

static const char *interval_text(const struct compare_row *row)
{
	if (isnan(row->pct_low))
		return "-";
	return text_phrase("%s..%s", percent_text(row->pct_low), percent_text(row->pct_high));
}

static const char *baseline_text(const struct compare_row *row)
{
	return text_intern(format_number(row->baseline.mean).text);
}

static void add_score(GPtrArray *columns, const struct comparison *comparison,
		      const struct quantity *score)
{
	GPtrArray *means = add_column(columns, quantity_title(score));
	GPtrArray *changes = add_column(columns, "change ");
	GPtrArray *intervals = add_column(columns, "interval");

	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 1; side < comparison->sides->len; side++) {
			const struct compare_row *row =
				compare_score_row(comparison, score, group, side);

			g_ptr_array_add(means, (void *)(row ? baseline_text(row) : "-"));
			g_ptr_array_add(changes, (void *)(row ? starred_change(row) : "- "));
			g_ptr_array_add(intervals, (void *)(row ? interval_text(row) : "-"));
		}
}

static void print_columns(struct document *document, const GPtrArray *columns, unsigned int names)
{
	const GPtrArray *first = columns->pdata[0];

	document_gap(document);

	scoped(table_close) struct table *table = document_table(document, "");

	for_each(const GPtrArray *, column, columns)
		table_column(table, column->pdata[0]);
	for (unsigned int row = 1; row < first->len; row++)
		for (unsigned int i = 0; i < columns->len; i++) {
			const char *cell = ((GPtrArray *)columns->pdata[i])->pdata[row];

			if (i < names)
				table_text(table, cell);
			else
				table_figure(table, "%s", cell);
		}
}

/* As many scores stand side by side as the page has room for. */
static void print_tables(const struct compare_page *page, const GPtrArray *scores)
{
	g_autoptr(GPtrArray) columns = list_owning(g_ptr_array_unref);

	add_names(columns, page->comparison);

	const unsigned int names = columns->len;

	for_each(const struct quantity *, score, scores) {
		const unsigned int before = columns->len;

		add_score(columns, page->comparison, score);
		if (before == names || page->document->format != FORMAT_TABLE ||
		    width_of(columns) <= page->document->width)
			continue;
		g_ptr_array_set_size(columns, (int)before);
		print_columns(page->document, columns, names);
		g_ptr_array_set_size(columns, (int)names);
		add_score(columns, page->comparison, score);
	}
	print_columns(page->document, columns, names);
}

static const char *describe_runs(const struct comparison *comparison, const GPtrArray *scores)
{
	size_t least = SIZE_MAX, most = 0;

	for_each(const struct compare_row *, row, comparison->scores) {
		if (!g_ptr_array_find((GPtrArray *)scores, row->quantity, NULL))
			continue;
		least = MIN(least, MIN(row->baseline.n, row->variant.n));
		most = MAX(most, MAX(row->baseline.n, row->variant.n));
	}
	return least < most ? text_phrase("%zu to %zu runs", least, most)
			    : text_phrase("%zu run%s", most, most == 1 ? "" : "s");
}

static const char *describe_doubts(const struct comparison *comparison)
{
	static const char *const words[CAVEAT_NOTE] = {
		[CAVEAT_BETWEEN] = "what the sides differ in",
		[CAVEAT_WITHIN] = "differences within a side",
		[CAVEAT_RUN] = "flagged runs that still count",
		[CAVEAT_DOUBT] = "reasons to take care",
		[CAVEAT_LEFT_OUT] = "what was left out",
	};
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	for_each(const struct caveat *, caveat, comparison->caveats)
		if (caveat->kind < CAVEAT_NOTE && !strings_contain(found, words[caveat->kind]))
			g_ptr_array_add(found, (void *)words[caveat->kind]);
	return found->len ? text_phrase(" \"Is it fair?\" in the full comparison has %s.",
					joined(found, "; "))
			  : "";
}

void compare_print_brief(const struct compare_page *page)
{
	const struct comparison *comparison = page->comparison;
	g_autoptr(GPtrArray) scores = compare_leading_scores(comparison);

	if (!scores->len && !comparison->options.split)
		document_add(page->document, BLOCK_ABSENCE,
			     comparison->options.metrics
				     ? "--metric matches no score, and this style has nothing else."
				     : "There are no scores to compare.");
	if (!scores->len)
		return;
	print_tables(page, scores);
	document_add(
		page->document, BLOCK_PARAGRAPH,
		"%sEach score is the mean of the baseline (%s), with %s a side. Intervals are %g%%, and * marks "
		"p < %g by %s%s.%s",
		describe_directions(scores), comparison_side_name(comparison, 0),
		describe_runs(comparison, scores), 100 * comparison->options.confidence,
		1 - comparison->options.confidence, stats_test_name(comparison->options.test),
		compare_test_limits(comparison).by_ratio ? "; changes are by the pairs' ratios"
							 : "",
		describe_doubts(comparison));
}
