// SPDX-License-Identifier: GPL-2.0-or-later
/* The HTML page of a comparison. */
#include <math.h>

#include "report/compare/compare.h"
#include "report/html/page.h"
#include "report/html/score_plots.h"
#include "report/html/timeline.h"
#include "report/profile/flamegraph.h"

enum {
	PAGE_BINS = 6000,
	MOST_BINS = 1500,
	MOST_LINES_A_SIDE = 10,
	MOST_DIFF_ROWS = 12,
	OPEN_FINDINGS = 6, /* of a kind */
};

struct page {
	const struct report *report;
	const struct comparison *comparison;
	GString *html;
};

static const char *const finding_classes[FINDING_KINDS] = {
	[FINDING_BETWEEN] = "caution", [FINDING_WITHIN] = "caution", [FINDING_RUN] = "alarm",
	[FINDING_DOUBT] = "caution",   [FINDING_LEFT_OUT] = "aside", [FINDING_NOTE] = "aside",
};

static void add_heading(const struct page *page, const char *title)
{
	const struct comparison *comparison = page->comparison;

	html_add(page->html, "<h1>%s</h1><dl class=\"facts\">", title);
	for (unsigned int side = 0; side < comparison->sides->len; side++) {
		unsigned int runs = 0;

		for_each(const struct compare_group *, group, comparison->groups)
			runs += ((GPtrArray *)group->cells->pdata[side])->len;
		html_add(page->html,
			 "<div><dt><i class=\"swatch c%s\"></i>%s</dt><dd>%s, %s %s</dd></div>",
			 format_number(side % PALETTE_COLORS).text, side ? "variant" : "baseline",
			 comparison_side_name(comparison, side), format_number(runs).text,
			 runs == 1 ? "run" : "runs");
	}
	html_fact(page->html, "grouped by", comparison->options.group);
	html_fact(page->html, "phase", comparison->options.phase);
	html_fact(page->html, "cgroups", comparison->options.scope);
	html_add(page->html, "</dl>\n");
}

static void add_finding(const struct page *page, const struct finding *finding)
{
	g_autofree char *text = finding_describe(page->comparison, finding);

	html_add(page->html, "<p>%s</p>\n", text);
	if (!finding->lines || !finding->lines->len)
		return;
	html_add(page->html, "<pre>");
	for_each(const char *, line, finding->lines)
		html_add(page->html, "%s\n", line);
	html_add(page->html, "</pre>");
}

static void add_findings(const struct page *page, enum finding_kind kind)
{
	g_autoptr(GPtrArray) findings = g_ptr_array_new();

	for_each(struct finding *, finding, page->comparison->findings)
		if (finding->kind == kind)
			g_ptr_array_add(findings, finding);
	if (!findings->len)
		return;
	html_add(page->html, "<li class=\"%s\"><b>%s:</b>", finding_classes[kind],
		 finding_headings[kind]);
	for (unsigned int i = 0; i < findings->len; i++) {
		if (i == OPEN_FINDINGS)
			html_add(page->html, "<details><summary>%s more</summary>",
				 format_number(findings->len - i).text);
		add_finding(page, findings->pdata[i]);
	}
	if (findings->len > OPEN_FINDINGS)
		html_add(page->html, "</details>");
	html_add(page->html, "</li>\n");
}

static void add_fairness(const struct page *page)
{
	const char *all_clear = compare_all_clear(page->comparison);

	html_add(page->html, "<h2>Is it fair?</h2><ul class=\"findings\">");
	if (all_clear)
		html_add(page->html, "<li>%s</li>", all_clear);
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		add_findings(page, kind);
	html_add(page->html, "</ul>\n");
}

static unsigned int shown_groups(const struct comparison *comparison)
{
	return MIN(comparison->groups->len, PAGE_MOST_TABS);
}

static int add_timelines(const struct page *page, const struct compare_group *group)
{
	const unsigned int count = page->comparison->sides->len;
	g_autofree struct overlay_side *sides = NEW(struct overlay_side, count);
	g_autoptr(GPtrArray) owned =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	scoped(timeline_free) struct timeline *timeline = NULL;
	unsigned int lines = 0;
	bool left_out = false;

	for (unsigned int side = 0; side < count; side++) {
		GPtrArray *picks = compare_picks(group, side);

		left_out |= picks->len > MOST_LINES_A_SIDE;
		g_ptr_array_set_size(picks, (int)MIN(picks->len, MOST_LINES_A_SIDE));
		g_ptr_array_add(owned, picks);
		sides[side] = (struct overlay_side){ comparison_side_name(page->comparison, side),
						     picks };
		lines += picks->len;
	}

	const unsigned int share = PAGE_BINS / MAX(1, lines * shown_groups(page->comparison));

	TRY(timeline_of_sides(page->report->store, sides, count,
			      CLAMP(share, PAGE_LEAST_BINS, MOST_BINS), &timeline));
	if (left_out)
		g_string_append_printf(timeline->remarks, " The first %d runs of a side are drawn.",
				       MOST_LINES_A_SIDE);
	if (page->comparison->options.scope)
		g_string_append(timeline->remarks, " The lines are of the whole system.");
	timeline_write(page->html, timeline);
	return 0;
}

static void add_diff_table(GString *html, const struct profile_diff *diff)
{
	g_autoptr(GPtrArray) rows = report_diff_rows(diff, MOST_DIFF_ROWS);
	struct html_table table =
		html_table_open(html, "~Function|Object|>Self, A|>Self, B|>B / A|>q|Verdict");

	for_each(const struct diff_row *, row, rows) {
		g_autofree char *verdict = g_strconcat(
			diff_verdict_names[row->verdict],
			row->probably_inlined ? ", probably inlined or renamed" : NULL, NULL);

		html_cell(&table, row->frame->function);
		html_cell(&table, row->frame->object);
		for (int side = 0; side < SIDES; side++) {
			g_autofree char *cost = g_strdup_printf(
				"%s %s", format_number(row->cost[side]).text, diff->unit);

			html_cell(&table, cost);
		}
		html_cell(&table, format_number(row->ratio).text);
		html_cell(&table, page_format_p(row->q).text);
		html_cell(&table, verdict);
	}
	html_table_close(&table);
}

static void add_profile_diff(const struct page *page, const struct compare_group *group,
			     unsigned int side)
{
	const struct comparison *comparison = page->comparison;
	const unsigned int graphs = shown_groups(comparison) * (comparison->sides->len - 1);
	scoped(profile_diff_free) struct profile_diff *diff = NULL;

	if (report_profile_diff(page->report, comparison, group, side, &diff) < 0) {
		html_note(page->html, "empty", "Not compared: %s.", error_text());
		return;
	}
	html_note(page->html, "help", "A is %s, and B is %s.", comparison_side_name(comparison, 0),
		  comparison_side_name(comparison, side));
	add_diff_table(page->html, diff);
	for_each(const char *, note, diff->notes)
		html_note(page->html, "help", "%s", note);
	html_add(page->html, "<h3>Differential flame graph</h3>");
	flamegraph_embed_diff(page->html, diff,
			      MAX(PAGE_FRAMES / MAX(1, graphs), PAGE_LEAST_FRAMES));
}

static int add_group(const struct page *page, const struct compare_group *group)
{
	page_add_moved(page->html, page->comparison, group);
	TRY(add_timelines(page, group));
	html_add(page->html, "<h2>CPU profile</h2><div class=\"tabs\">");
	for (unsigned int side = 1; side < page->comparison->sides->len; side++) {
		html_tab_open(page->html, comparison_side_name(page->comparison, side));
		add_profile_diff(page, group, side);
		html_add(page->html, "</div>");
	}
	html_add(page->html, "</div>\n");
	return 0;
}

static int add_groups(const struct page *page)
{
	const GPtrArray *groups = page->comparison->groups;

	if (groups->len > 1)
		html_add(page->html, "<h2>Groups</h2>");
	if (groups->len > PAGE_MOST_TABS)
		html_note(
			page->html, "help",
			"The first %d of %u groups are shown in detail; selectors narrow the runs.",
			PAGE_MOST_TABS, groups->len);
	html_add(page->html, "<div class=\"tabs\">");
	for (unsigned int i = 0; i < shown_groups(page->comparison); i++) {
		const struct compare_group *group = groups->pdata[i];

		html_tab_open(page->html, group->label);
		TRY(add_group(page, group));
		html_add(page->html, "</div>");
	}
	html_add(page->html, "</div>\n");
	return 0;
}

static void add_trial(struct html_table *table, const struct comparison *comparison,
		      const struct compare_group *group, const struct trial *trial)
{
	g_autofree char *name = report_run_name(trial->pick->run);
	g_autofree char *side =
		g_strjoin(" ", comparison_side_name(comparison, trial->side), group->label, NULL);
	g_autoptr(GString) flags = g_string_new(NULL);

	for_each(const char *, flag, trial->flags)
		g_string_append_printf(flags, "%s%s", flags->len ? "; " : "", flag);
	html_cell(table, name);
	html_cell(table, side);
	html_cell(table, trial->pick->run->kernel);
	html_cell(table, format_time(trial->pick->run->started).text);
	html_cell(table, format_ns(pick_seconds(trial->pick) * NS_PER_S).text);
	html_cell(table, flags->str);
}

static int add_runs(const struct page *page)
{
	const struct run *first = report_first_run(page->comparison);

	html_add(page->html, "<h2>Runs</h2><details><summary>All runs (%s)</summary>",
		 format_number(page->comparison->runs).text);

	struct html_table table =
		html_table_open(page->html, "Run|Side|Kernel|>Started (UTC)|>Length|~Flags");

	for_each(const struct compare_group *, group, page->comparison->groups)
		for_each(const GPtrArray *, cell, group->cells)
			for_each(const struct trial *, trial, cell)
				add_trial(&table, page->comparison, group, trial);
	html_table_close(&table);
	html_add(page->html, "</details>\n");
	if (!first)
		return 0;
	html_add(page->html, "<h2>Environment</h2>");
	html_note(page->html, "help",
		  "Of run %" PRId64 ". Where other runs differ, the top of the page says so.",
		  first->id);
	return page_add_environment(page->html, page->report, first);
}

int report_comparison_html(const struct report *report, const struct comparison *comparison)
{
	g_autoptr(GString) html = g_string_new(NULL);
	g_autofree char *title = compare_title(comparison);
	const struct page page = { report, comparison, html };

	add_heading(&page, title);
	add_fairness(&page);
	page_add_scores(html, comparison);
	TRY(add_groups(&page));
	TRY(add_runs(&page));
	page_write(report, title, html);
	return 0;
}
