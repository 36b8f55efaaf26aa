// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/score_plots.h"

#include <math.h>

#include "report/compare/compare.h"
#include "report/html/page.h"
#include "report/html/timeline.h"

enum {
	MOST_SCORE_PLOTS = 48
};

static char *interval_text(const struct compare_row *row)
{
	if (isnan(row->pct_low))
		return NULL;
	return g_strdup_printf("%s to %s", format_change(row->pct_low).text,
			       format_change(row->pct_high).text);
}

static const struct compare_row *find_score(const struct comparison *comparison,
					    const struct compare_row *like, unsigned int side)
{
	for_each(const struct compare_row *, row, comparison->scores)
		if (row->quantity == like->quantity && row->group == like->group &&
		    row->side == side)
			return row;
	return NULL;
}

/* The baseline passes a row of any variant. */
static void add_side(GString *json, const struct comparison *comparison,
		     const struct compare_row *row, unsigned int side)
{
	const char *verdict = side ? compare_verdict_names[row->verdict] : "";
	g_autofree char *change = g_strdup_printf(
		"%s %s", side && !isnan(row->pct) ? format_change(row->pct).text : "", verdict);

	json_add(json, "{\"name\":%s,\"change\":%s,\"verdict\":%s,\"color\":",
		 comparison_side_name(comparison, side), g_strstrip(change), verdict);
	json_add_number(json, side % PALETTE_COLORS, DBL_DIG);
	json_add(json, "\"mean\":");
	json_add_number(json, side ? row->variant.mean : row->baseline.mean, DBL_DIG);
	if (side && !isnan(row->change.low)) {
		json_add(json, "\"interval\":[");
		json_add_number(json, row->baseline.mean + row->change.low, DBL_DIG);
		json_add_number(json, row->baseline.mean + row->change.high, DBL_DIG);
		json_finish(json, "],");
	}
	json_add(json, "\"runs\":[");
	for_each(const struct trial *, trial, (GPtrArray *)row->group->cells->pdata[side]) {
		g_autofree char *name = report_run_name(trial->pick->run);

		if (isnan(trial_value(trial, row->quantity)))
			continue;
		json_add(json, "{\"run\":%s,\"value\":", name);
		json_add_number(json, trial_value(trial, row->quantity), DBL_DIG);
		json_finish(json, "},");
	}
	json_finish(json, "]},");
}

static void add_plot(GString *html, const struct comparison *comparison,
		     const struct compare_row *first)
{
	g_autofree char *label = quantity_label(first->quantity);

	html_add(
		html,
		"<figure class=\"score\"><figcaption><span><b>%s%s%s</b><small>%s is better</small>"
		"</span></figcaption><script type=\"application/json\">",
		label, *first->group->label ? " · " : "", first->group->label,
		first->quantity->higher_is_better ? "higher" : "lower");
	json_add(html, "{\"unit\":%s,\"sides\":[", first->quantity->unit ?: "");
	add_side(html, comparison, first, 0);
	for (unsigned int side = 1; side < comparison->sides->len; side++) {
		const struct compare_row *row = find_score(comparison, first, side);

		if (row)
			add_side(html, comparison, row, side);
	}
	json_finish(html, "]}</script></figure>\n");
}

static bool leads_its_plot(const struct comparison *comparison, const struct compare_row *row)
{
	for (unsigned int side = 1; side < row->side; side++)
		if (find_score(comparison, row, side))
			return false;
	return !row->quantity->mixed && row->baseline.n + row->variant.n > 0;
}

static void add_plots(GString *html, const struct comparison *comparison)
{
	unsigned int plots = 0;

	html_note(
		html, "help",
		"Each dot is a run, and the bar is their mean. The box is the %g%% interval of the "
		"change: where it misses the dashed baseline, the sides differ by Welch's test.",
		100 * comparison->options.confidence);
	html_add(html, "<div class=\"scores\">");
	for_each(const struct compare_row *, row, comparison->scores)
		if (plots < MOST_SCORE_PLOTS && leads_its_plot(comparison, row)) {
			add_plot(html, comparison, row);
			plots++;
		}
	html_add(html, "</div>\n");
}

static void add_mean(struct html_table *table, const struct compare_row *row, unsigned int side)
{
	const struct spread *spread = side ? &row->variant : &row->baseline;
	const struct quantity *quantity = row->quantity;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!spread->n)
		g_string_append(text, compare_measured(row, side) ? "none" : "not measured");
	else if (!quantity->is_score)
		g_string_append(text, format_telemetry(quantity, spread->mean).text);
	else
		g_string_printf(text, "%s%s%s (n=%zu)", format_number(spread->mean).text,
				spread->n > 1 ? " ± " : "",
				spread->n > 1 ? format_number(spread->sd).text : "", spread->n);
	html_cell(table, text->str);
}

static void add_row(struct html_table *table, const struct comparison *comparison,
		    const struct compare_row *row)
{
	const bool is_score = row->quantity->is_score;
	const double p = is_score ? row->change.p : row->q;
	g_autofree char *name = quantity_label(row->quantity);
	g_autofree char *interval = interval_text(row);
	g_autoptr(GString) label = g_string_new(name);
	g_autoptr(GString) verdict = g_string_new(compare_verdict_names[row->verdict]);

	if (is_score && *row->group->label)
		g_string_append_printf(label, " · %s", row->group->label);
	if (comparison->sides->len > 2)
		g_string_append_printf(label, " · %s", comparison_side_name(comparison, row->side));
	if (is_score && row->verdict == VERDICT_UNCLEAR && isfinite(row->detectable_pct))
		g_string_append_printf(verdict, "; these runs would show %s%%",
				       format_number(row->detectable_pct).text);
	html_cell(table, label->str);
	add_mean(table, row, 0);
	add_mean(table, row, row->side);
	html_cell(table, isnan(row->pct) ? NULL : format_change(row->pct).text);
	html_cell(table, interval);
	html_cell(table, page_format_p(p).text);
	html_cell(table, verdict->str);
}

static void add_table(GString *html, const struct comparison *comparison, const GPtrArray *rows)
{
	const bool is_score = ((struct compare_row *)rows->pdata[0])->quantity->is_score;
	const char *variant =
		comparison->sides->len > 2 ? "Variant" : comparison_side_name(comparison, 1);
	/* A bar in a name would start another column. */
	g_autofree char *a = g_strdelimit(g_strdup(comparison_side_name(comparison, 0)), "|", '/');
	g_autofree char *b = g_strdelimit(g_strdup(variant), "|", '/');
	g_autofree char *headings =
		g_strdup_printf("~%s|>%s|>%s|>Change|>%g%% interval|>%s|Verdict",
				is_score ? "Score (mean ± sd)" : "Metric", a, b,
				100 * comparison->options.confidence, is_score ? "p" : "q");
	struct html_table table = html_table_open(html, headings);

	for_each(const struct compare_row *, row, rows)
		add_row(&table, comparison, row);
	html_table_close(&table);
}

void page_add_scores(GString *html, const struct comparison *comparison)
{
	html_add(html, "<h2>Scores</h2>");
	if (!comparison->scores->len) {
		html_note(html, "empty",
			  "These runs have no scores. The result command stores one.");
		return;
	}
	add_plots(html, comparison);
	add_table(html, comparison, comparison->scores);
	html_note(html, "help", "p is from %s. \"unclear\" means not told apart from noise.",
		  comparison->options.test == TEST_WELCH ? "Welch's test"
							 : "the Mann-Whitney test");
}

void page_add_moved(GString *html, const struct comparison *comparison,
		    const struct compare_group *group)
{
	g_autoptr(GPtrArray) moved = g_ptr_array_new();
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	bool tested = false;

	for_each(struct compare_row *, row, comparison->telemetry)
		if (row->group == group) {
			g_ptr_array_add(compare_row_changed(row) ? moved : others, row);
			tested |= row->verdict != VERDICT_UNKNOWN;
		}
	html_add(html, "<h2>What moved</h2>");
	if (!moved->len && !others->len) {
		html_note(html, "empty", "These runs have no telemetry to compare.");
		return;
	}
	html_note(html, "help", "%s These are associations, not causes.",
		  tested ? "Telemetry that differs, with the false discovery rate (q) held at 5%."
			 : "Nothing can be tested without two measured runs a side.");
	for_each(const char *, note, comparison->telemetry_notes)
		html_note(html, "help", "%s", note);
	if (!tested || moved->len)
		add_table(html, comparison, tested ? moved : others);
	else
		html_note(html, "empty", "No telemetry was told apart from noise.");
	if (!tested || !others->len)
		return;
	html_add(html, "<details><summary>What did not clearly move (%s)</summary>",
		 format_number(others->len).text);
	add_table(html, comparison, others);
	html_add(html, "</details>\n");
}
