// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/compare/layout.h"

enum {
	SIDE_NAME_WIDTH_MAX = 12,
	NAMES_LISTED = 8,
};

void layout_side_columns(struct table *table, const struct comparison *comparison,
			 unsigned int side)
{
	const char *baseline = comparison_side_name(comparison, 0);
	const char *variant = comparison_side_name(comparison, side);
	const bool by_name = MAX(text_width(baseline), text_width(variant)) <= SIDE_NAME_WIDTH_MAX;

	table_column(table, by_name ? baseline : "baseline");
	table_column(table, by_name ? variant : "variant");
}

void layout_interval(struct table *table, struct formatted low, struct formatted high)
{
	if (streq(low.text, "-"))
		table_formatted(table, low);
	else
		table_figure(table, "%s to %s", low.text, high.text);
}

unsigned int rows_end(const GPtrArray *rows, unsigned int first, rows_belong *together)
{
	unsigned int end = first + 1;

	while (end < rows->len && together(rows->pdata[first], rows->pdata[end]))
		end++;
	return end;
}

unsigned int count_tests(const GPtrArray *rows)
{
	unsigned int count = 0;

	for_each(const struct compare_row *, row, rows)
		count += row->verdict != VERDICT_UNKNOWN;
	return count;
}

const char *variant_name(const struct comparison *comparison, unsigned int side)
{
	return comparison->sides->len > 2 ? comparison_side_name(comparison, side) : "";
}

const char *score_title(const struct quantity *score)
{
	if (!score->unit || !*score->unit || streq(score->unit, score->name) || score->mixed ||
	    g_str_has_suffix(score->name, text_phrase("_%s", score->unit)))
		return quantity_title(score);
	return text_both(text_phrase("%s (%s)", text_keep(quantity_label(score)), score->unit), " ",
			 score->extent ? text_phrase("[%s]", score->extent) : NULL);
}

const char *describe_directions(const GPtrArray *scores)
{
	g_autoptr(GPtrArray) lower = g_ptr_array_new();

	for_each(const struct quantity *, score, scores)
		if (!score->higher_is_better && !strings_contain(lower, score->name))
			g_ptr_array_add(lower, (void *)score->name);
	if (!lower->len)
		return "Higher is better. ";
	return text_phrase("Lower is better for %s. ", text_keep(text_list(lower, NAMES_LISTED)));
}

bool has_many_tables(const struct comparison *comparison)
{
	return comparison->groups->len > 1 || comparison->sides->len > 2;
}

void compare_group_columns(struct table *table, const struct comparison *comparison)
{
	for_each(const char *, key, comparison->group_keys)
		table_column(table, text_phrase("tag.%s", key));
}

void compare_group_cells(struct table *table, const struct compare_group *group)
{
	for_each(const char *, value, group->values)
		table_text(table, value);
}

const char *compare_cell_title(const struct comparison *comparison,
			       const struct compare_group *group, unsigned int side)
{
	return text_both(comparison_side_name(comparison, side), ", ", group->label);
}
