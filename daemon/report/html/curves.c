// SPDX-License-Identifier: GPL-2.0-or-later
/* The main scores against a numeric tag, as data for assets/curves.js to draw. */
#include "analyse/compare/reading.h"
#include "analyse/compare/sweeps.h"
#include "base/json.h"
#include "report/html/page.h"
#include "report/html/timeline.h"

enum {
	MOST_CURVES = 8
};

/* "+5.20% from off, better" */
static const char *describe_change(const struct comparison *comparison,
				   const struct compare_row *row)
{
	if (isnan(row->pct))
		return "";
	return text_phrase("%s from %s%s, %s", format_change(row->pct).text,
			   comparison_side_name(comparison, 0),
			   row->pairs.of_ratios ? " by the pairs' ratios" : "",
			   compare_verdict_names[row->verdict]);
}

/* Returns whether it has a value. */
static bool add_point(GString *json, const struct comparison *comparison,
		      const struct quantity *score, const struct sweep_point *point)
{
	g_autoptr(GArray) values = compare_values(point->group, point->side, score);
	const struct spread spread = stats_spread((void *)values->data, values->len);
	const struct compare_row *row =
		compare_score_row(comparison, score, point->group, MAX(point->side, 1));

	if (!spread.n || !row)
		return false;
	json_open(json, NULL, '{');
	json_real(json, "x", point->x, DBL_DIG);
	json_text(json, "value", point->value);
	json_uint(json, "runs", spread.n);
	json_real(json, "mean", spread.mean, DBL_DIG);
	json_text(json, "meanText", format_score(row, spread.mean).text);
	json_real(json, "margin", stats_mean_margin(&spread, comparison->options.confidence),
		  DBL_DIG);
	json_text(json, "change", point->side ? describe_change(comparison, row) : "");
	json_close(json, '}');
	return true;
}

/* Returns whether there was a line to draw. */
static bool add_curve(struct document *html, const struct comparison *comparison,
		      const struct quantity *score, const struct sweep *sweep)
{
	g_autoptr(GString) json = g_string_new(NULL);
	unsigned int longest = 0;

	json_open(json, NULL, '{');
	json_text(json, "key", sweep->key);
	json_open(json, "lines", '[');
	for_each(const struct sweep_line *, line, sweep->lines) {
		unsigned int points = 0;

		json_open(json, NULL, '{');
		json_text(json, "name", line->name);
		json_uint(json, "color", line->index % PALETTE_COLORS);
		json_open(json, "points", '[');
		for_each_value(const struct sweep_point, point, line->points)
			points += add_point(json, comparison, score, point);
		json_close(json, ']');
		json_close(json, '}');
		longest = MAX(longest, points);
	}
	json_close(json, ']');
	json_close(json, '}');
	if (longest < 2)
		return false;
	page_score_figure(html, "curve", score, text_both(score_title(score), " · ", sweep->label),
			  json);
	return true;
}

void curves_draw(struct document *html, const struct comparison *comparison)
{
	g_autoptr(GPtrArray) sweeps = compare_sweeps(comparison);
	g_autoptr(GPtrArray) scores = compare_leading_scores(comparison);
	unsigned int drawn = 0;
	bool has_more = false;

	document_markup(html, "<div class=\"curves\">");
	for_each(const struct quantity *, score, scores)
		for_each(const struct sweep *, sweep, sweeps) {
			has_more |= drawn == MOST_CURVES;
			if (!has_more)
				drawn += add_curve(html, comparison, score, sweep);
		}
	document_markup(html, "</div>\n");
	if (drawn)
		document_add(
			html, BLOCK_LINE,
			"A point is the mean of its runs, and the bar is that mean's %g%% interval. "
			"Sides can differ although their bars overlap: the tests are under Scores.%s",
			100 * comparison->options.confidence,
			has_more ? " --metric and selectors choose other pictures." : "");
}
