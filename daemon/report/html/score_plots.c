// SPDX-License-Identifier: GPL-2.0-or-later
/* The scores of a comparison as data for assets/scores.js to draw. */
#include "analyse/compare/reading.h"
#include "base/json.h"
#include "report/html/page.h"
#include "report/html/timeline.h"

enum {
	MOST_SCORE_PLOTS = 48
};

/* For the baseline, `row` may be that of any variant. */
static void add_side(GString *json, const struct comparison *comparison,
		     const struct compare_row *row, unsigned int side)
{
	const double mean = side ? row->variant.mean : row->baseline.mean;
	const char *verdict = side ? compare_verdict_names[row->verdict] : "";
	const char *change = text_both(side && !isnan(row->pct) ? format_change(row->pct).text : "",
				       " ", verdict);

	json_open(json, NULL, '{');
	json_text(json, "name", comparison_side_name(comparison, side));
	json_text(json, "change", change);
	json_text(json, "verdict", verdict);
	json_uint(json, "color", side % PALETTE_COLORS);
	json_real(json, "mean", mean, DBL_DIG);
	json_text(json, "meanText", format_score(row, mean).text);
	if (side && !isnan(row->change.low)) {
		json_open(json, "interval", '[');
		json_real(json, NULL, row->baseline.mean + row->change.low, DBL_DIG);
		json_real(json, NULL, row->baseline.mean + row->change.high, DBL_DIG);
		json_close(json, ']');
	}
	json_open(json, "runs", '[');
	for_each(const struct trial *, trial, (GPtrArray *)row->group->cells->pdata[side]) {
		if (isnan(trial_value(trial, row->quantity)))
			continue;
		json_open(json, NULL, '{');
		json_text(json, "run", report_run_name(trial->pick->run));
		json_real(json, "value", trial_value(trial, row->quantity), DBL_DIG);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void add_plot(struct document *html, const struct comparison *comparison,
		     const struct compare_row *first)
{
	const char *label = quantity_title(first->quantity);
	g_autoptr(GString) json = g_string_new(NULL);

	json_open(json, NULL, '{');
	json_text(json, "unit", first->quantity->unit ?: "");
	json_open(json, "sides", '[');
	add_side(json, comparison, first, 0);
	for (unsigned int side = 1; side < comparison->sides->len; side++) {
		const struct compare_row *row =
			compare_score_row(comparison, first->quantity, first->group, side);

		if (row)
			add_side(json, comparison, row, side);
	}
	json_close(json, ']');
	json_close(json, '}');
	page_score_figure(html, "score", first->quantity,
			  text_both(label, " · ", first->group->label), json);
}

static bool leads_its_plot(const struct comparison *comparison, const struct compare_row *row)
{
	for (unsigned int side = 1; side < row->side; side++)
		if (compare_score_row(comparison, row->quantity, row->group, side))
			return false;
	return !row->quantity->mixed;
}

void score_plots_draw(const struct compare_page *page)
{
	const struct comparison *comparison = page->comparison;
	struct document *html = page->document;
	unsigned int plots = 0;

	document_add(
		html, BLOCK_LINE,
		"Each dot is a run, and the bar is their mean. The box is the %g%% interval of the "
		"change: where it misses the dashed baseline, the sides differ by %s.",
		100 * comparison->options.confidence,
		stats_test_is_paired(comparison->options.test)
			? stats_test_name(comparison->options.test)
			: "Welch's test");
	document_markup(html, "<div class=\"scores\">");
	for_each(const struct compare_row *, row, comparison->scores)
		if (plots < MOST_SCORE_PLOTS && leads_its_plot(comparison, row)) {
			add_plot(html, comparison, row);
			plots++;
		}
	document_markup(html, "</div>\n");
}
