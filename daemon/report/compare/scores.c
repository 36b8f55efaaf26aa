// SPDX-License-Identifier: GPL-2.0-or-later
/* The scores in the plain style: percentages on a row's first line, and amounts on its second. */
#include "analyse/compare/reading.h"
#include "report/compare/layout.h"

enum {
	DIGITS = 7,	  /* as R prints, so that figures can be checked against it */
	DIGITS_SMALL = 4, /* past three decimals */
	NAMES_LISTED = 8,
};

/* The decimals that a figure needs, without zeros at the end. */
static int decimals_of(double value)
{
	if (!isfinite(value) || value == 0)
		return 0;

	const int before_point = (int)floor(log10(fabs(value))) + 1;
	int decimals =
		CLAMP(MAX(MIN(DIGITS - before_point, 3), DIGITS_SMALL - before_point), 0, 15);

	for (double scaled = round(fabs(value) * pow(10, decimals));
	     decimals && fmod(scaled, 10) == 0; decimals--)
		scaled /= 10;
	return decimals;
}

static struct formatted format_figure(double value, int decimals, const char *plus)
{
	if (!isfinite(value))
		return (struct formatted){ "-" };
	if (fabs(value) >= 1e15 || (value != 0 && fabs(value) < 1e-9))
		return format_text("%s%.4g", value > 0 ? plus : "", value);
	return format_text("%s%.*f", value > 0 ? plus : "", decimals, value);
}

static int decimals_of_means(const struct compare_row *row)
{
	return MAX(decimals_of(row->baseline.mean), decimals_of(row->variant.mean));
}

struct formatted format_score(const struct compare_row *row, double value)
{
	return format_figure(value, decimals_of_means(row), "");
}

/* Only HTML has room for the spread of the runs. */
static void put_runs(struct table *table, const struct compare_page *page,
		     const struct spread *side)
{
	if (page->document->format == FORMAT_HTML && side->n > 1)
		table_figure(table, "n=%zu, sd %s", side->n, format_number(side->sd).text);
	else
		table_figure(table, "n=%zu", side->n);
}

static void put_row(struct table *table, const struct compare_page *page,
		    const struct compare_row *row, const char *name, const char *caption)
{
	const struct difference *change = &row->change;
	const int decimals = decimals_of_means(row);
	const int bound_decimals = MAX(decimals_of(change->low), decimals_of(change->high));

	table_row_name(table, name, caption);
	table_formatted(table, format_figure(row->baseline.mean, decimals, ""));
	table_formatted(table, format_figure(row->variant.mean, decimals, ""));
	table_formatted(table, format_change(row->pct));
	layout_interval(table, format_change(row->pct_low), format_change(row->pct_high));
	table_text(table, compare_verdict_names[row->verdict]);

	table_row_name(table, "", "");
	put_runs(table, page, &row->baseline);
	put_runs(table, page, &row->variant);
	table_formatted(table, format_figure(change->diff, decimals, "+"));
	layout_interval(table, format_figure(change->low, bound_decimals, ""),
			format_figure(change->high, bound_decimals, ""));
	table_text(table,
		   isnan(change->p) ? "" : format_text("p=%s", format_p(change->p).text).text);
}

/* The keys of the groups, or one group's values, padded to line up. */
static const char *group_columns(const struct comparison *comparison, const GPtrArray *texts)
{
	GString *out = g_string_new(NULL);

	for (unsigned int i = 0; i < texts->len; i++) {
		const char *text = texts->pdata[i] ?: "-";
		size_t width = text_width(comparison->group_keys->pdata[i]);

		for_each(const struct compare_group *, group, comparison->groups)
			width = MAX(width, text_width(group->values->pdata[i] ?: "-"));
		g_string_append_printf(out, "%s%*s ", text, (int)(width - text_width(text)), "");
	}
	return text_keep(g_strchomp(g_string_free(out, false)));
}

static struct table *open_table(const struct compare_page *page, unsigned int side)
{
	const struct comparison *comparison = page->comparison;
	struct table *table = document_named_table(
		page->document, group_columns(comparison, comparison->group_keys));

	layout_side_columns(table, comparison, side);
	table_columns(table, format_text("change,%g%% interval,verdict",
					 100 * comparison->options.confidence)
				     .text);
	return table;
}

static bool same_score_and_side(const struct compare_row *a, const struct compare_row *b)
{
	return a->quantity == b->quantity && a->side == b->side;
}

/* A table for each score and variant, with a row for each group. */
static void print_by_group(const struct compare_page *page, const struct comparison *comparison)
{
	const GPtrArray *rows = comparison->scores;

	for (unsigned int i = 0; i < rows->len;) {
		const struct compare_row *first = rows->pdata[i];
		const unsigned int end = rows_end(rows, i, same_score_and_side);

		document_add(page->document, BLOCK_TITLE, "%s, %s is better",
			     text_both(score_title(first->quantity), " of ",
				       variant_name(comparison, first->side)),
			     first->quantity->higher_is_better ? "higher" : "lower");

		scoped(table_close) struct table *table = open_table(page, first->side);

		for (; i < end; i++) {
			const struct compare_row *row = rows->pdata[i];

			put_row(table, page, row, group_columns(comparison, row->group->values),
				row->group->label);
		}
	}
}

/* A table for each variant, with a row for each score. */
static void print_by_score(const struct compare_page *page, const struct comparison *comparison)
{
	for (unsigned int side = 1; side < comparison->sides->len; side++) {
		if (comparison->sides->len > 2)
			document_add(page->document, BLOCK_TITLE, "%s against %s",
				     comparison_side_name(comparison, side),
				     comparison_side_name(comparison, 0));

		scoped(table_close) struct table *table = open_table(page, side);

		for_each(const struct compare_row *, row, comparison->scores)
			if (row->side == side)
				put_row(table, page, row, score_title(row->quantity),
					score_title(row->quantity));
	}
}

static void print_plain(const struct compare_page *page, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) scores = g_ptr_array_new();

	for_each(const struct compare_row *, row, comparison->scores)
		g_ptr_array_add(scores, (void *)row->quantity);

	/* The title of each table of groups has said so. */
	const char *directions = comparison->group_keys->len ? "" : describe_directions(scores);

	(comparison->group_keys->len ? print_by_group : print_by_score)(page, comparison);
	if (!count_tests(comparison->scores))
		document_add(page->document, BLOCK_PARAGRAPH, "%sFigures are means of n runs.",
			     directions);
	else if (stats_test_is_paired(comparison->options.test))
		document_add(
			page->document, BLOCK_PARAGRAPH,
			"%sFigures are means of n runs, paired by %s. The change, its interval "
			"and p are from %s on the %s, two-sided.%s",
			directions, comparison->options.paired ?: TAG_ROUND,
			stats_test_name(comparison->options.test),
			compare_test_limits(comparison).by_ratio ? "logarithms of the pairs' ratios"
								 : "pairs' differences",
			comparison->options.test == TEST_SEQUENTIAL
				? " It is a mixture martingale, and holds although --until looked after every round. All else is by the plain paired t-test."
				: "");
	else
		document_add(page->document, BLOCK_PARAGRAPH,
			     "%sFigures are means of n runs, and p is from %s, two-sided%s.",
			     directions, stats_test_name(comparison->options.test),
			     comparison->options.test == TEST_WELCH ? ""
								    : "; the interval is Welch's");
}

static void print_power(const struct compare_page *page, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for_each(struct compare_row *, row, comparison->scores)
		if (!isnan(row->detectable_pct))
			g_ptr_array_add(rows, row);
	if (!rows->len)
		return;
	document_add(page->document, BLOCK_PARAGRAPH,
		     "Unclear means not told apart from noise. With %.0f%% power, these runs could "
		     "have shown:",
		     100 * STATS_POWER);

	struct table *table = document_named_table(page->document, "");

	table_columns(table, "a change of,runs a side to show 1%");
	for_each(const struct compare_row *, row, rows) {
		const char *score = text_both(quantity_title(row->quantity), " of ",
					      variant_name(comparison, row->side));
		const char *title = text_both(score, ", ", row->group->label);

		table_row_name(table, title, title);
		table_figure(table, "%s%%", format_number(row->detectable_pct).text);
		table_formatted(table, format_number(row->runs_for_one_pct));
	}
	table_close(table);
}

static void print_extents(const struct compare_page *page, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each(const struct compare_row *, row, comparison->scores)
		if (row->quantity->extent && !strings_contain(names, row->quantity->name))
			g_ptr_array_add(names, (void *)row->quantity->name);
	if (names->len)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "Not of the chosen part: %s. A result has no time, so it can only "
			     "be chosen with the whole phase in which it was given.",
			     text_keep(text_list(names, NAMES_LISTED)));
}

static void print_repeats(const struct compare_page *page, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each(const struct compare_row *, row, comparison->repeats)
		if (!strings_contain(names, row->quantity->name))
			g_ptr_array_add(names, (void *)row->quantity->name);
	if (names->len)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "--all adds %s, which here say%s nothing more.",
			     text_keep(text_join(names, " and ")), names->len == 1 ? "s" : "");
}

static void print_limits(const struct compare_page *page, const struct comparison *comparison)
{
	const unsigned int tested = count_tests(comparison->scores);
	const struct test_limits limits = compare_test_limits(comparison);

	if (comparison->options.op.reduce != REDUCE_MEAN || comparison->reduced)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "A run's score is the %s of its values.",
			     reduce_names[comparison->options.op.reduce]);
	if (tested < comparison->scores->len)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "Without two measured runs on each side there is no test, and "
			     "the verdict is unknown.");
	if (limits.constant)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "Where neither side varies there is no interval, and p is from "
			     "the exact rank test.");
	if (limits.by_difference && limits.by_ratio)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "A score that is not always above zero is tested by its differences.");
	if (limits.same_in_pairs)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "Where all pairs change alike there is no interval, and p is from "
			     "the sign test.");
	if (limits.few_pairs)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "So few pairs give the sequential test no interval.");
	if (limits.phase_lengths)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "The verdict on a phase's length allows for the number of phases.");
	if (comparison->steady_phases)
		document_add(
			page->document, BLOCK_PARAGRAPH,
			"The length of %u %sphase%s shows no change; `compare --all` lists each.",
			comparison->steady_phases, limits.phase_lengths ? "other " : "",
			comparison->steady_phases == 1 ? "" : "s");
	if (limits.few_ranks)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "With so few runs a rank test can't reach this confidence, "
			     "however large the change.");
	if (limits.fragile)
		document_add(page->document, BLOCK_PARAGRAPH,
			     "Among %u tests some pass by chance: %u would be unclear once that "
			     "is allowed for.",
			     tested, limits.fragile);
	print_power(page, comparison);
}

void compare_print_scores(const struct compare_page *page,
			  void (*draw)(const struct compare_page *))
{
	const struct comparison *comparison = page->comparison;

	if (!comparison->scores->len && comparison->options.metrics)
		return;
	document_add(page->document, BLOCK_HEADING, "Scores");
	if (!comparison->scores->len) {
		document_add(page->document, BLOCK_ABSENCE,
			     comparison->runs
				     ? "None here. `reclaimscope result` gives a run its score."
				     : "None, as every run is left out.");
		return;
	}
	if (draw)
		draw(page);
	if (page->style == STYLE_MMTESTS)
		compare_print_mmtests(page);
	else
		print_plain(page, comparison);
	print_repeats(page, comparison);
	print_extents(page, comparison);
	print_limits(page, comparison);
}
