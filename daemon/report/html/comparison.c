// SPDX-License-Identifier: GPL-2.0-or-later
/* The HTML page of a comparison. */
#include "report/html/page.h"
#include "report/html/timeline.h"
#include "report/profile/flamegraph.h"

enum {
	PAGE_BINS = 6000
};

static void add_heading(struct page *page, const struct comparison *comparison, const char *title)
{
	document_markup(&page->document, "<h1>%s</h1><dl class=\"facts\">", title);
	for (unsigned int side = 0; side < comparison->sides->len; side++) {
		unsigned int runs = 0;

		for_each(const struct compare_group *, group, comparison->groups)
			runs += ((GPtrArray *)group->cells->pdata[side])->len;
		document_markup(
			&page->document,
			"<div><dt><i class=\"swatch c%s\"></i>%s</dt><dd>%s, %s %s</dd></div>",
			format_number(side % PALETTE_COLORS).text, side ? "variant" : "baseline",
			comparison_side_name(comparison, side), format_number(runs).text,
			runs == 1 ? "run" : "runs");
	}
	page_fact(page, "grouped by", comparison->options.group);
	page_fact(page, "phase", comparison->options.phase);
	page_fact(page, "cgroups", comparison->options.scope);
	document_markup(&page->document, "</dl>\n");
}

static unsigned int shown_groups(const struct comparison *comparison)
{
	return MIN(comparison->groups->len, PAGE_MOST_TABS);
}

static void add_profiles(struct page *page, const struct comparison *comparison,
			 const struct compare_group *group, unsigned int side)
{
	const unsigned int graphs = shown_groups(comparison) * (comparison->sides->len - 1);
	scoped(profile_diff_free) struct profile_diff *diff =
		report_profiles(&page->document, page->store, comparison, group, side);

	if (!diff)
		return;
	document_add(&page->document, BLOCK_TITLE, "Differential flame graph");
	flamegraph_embed(&page->document, (struct flame_subject){ .diff = diff },
			 MAX(PAGE_FRAMES / MAX(1, graphs), PAGE_LEAST_FRAMES));
}

static int add_group(struct page *page, const struct comparison *comparison,
		     const struct compare_group *group)
{
	const struct compare_page sections = { &page->document, comparison };

	compare_print_accounts(&sections, group, waterfall_draw);
	compare_print_moved(&sections, group);
	TRY(timeline_write_group(&page->document, page->store, comparison, group,
				 PAGE_BINS / shown_groups(comparison)));
	document_markup(&page->document, "<h2>CPU profile</h2><div class=\"tabs\">");
	for (unsigned int side = 1; side < comparison->sides->len; side++) {
		page_tab(page, comparison_side_name(comparison, side));
		add_profiles(page, comparison, group, side);
		document_markup(&page->document, "</div>");
	}
	document_markup(&page->document, "</div>\n");
	return 0;
}

static int add_groups(struct page *page, const struct comparison *comparison)
{
	const GPtrArray *groups = comparison->groups;

	if (groups->len > 1)
		document_add(&page->document, BLOCK_HEADING, "Groups");
	if (groups->len > PAGE_MOST_TABS)
		document_add(
			&page->document, BLOCK_LINE,
			"The first %d of %u groups are shown in detail; selectors narrow the runs.",
			PAGE_MOST_TABS, groups->len);
	document_markup(&page->document, "<div class=\"tabs\">");
	for (unsigned int i = 0; i < shown_groups(comparison); i++) {
		const struct compare_group *group = groups->pdata[i];

		page_tab(page, group->label);
		TRY(add_group(page, comparison, group));
		document_markup(&page->document, "</div>");
	}
	document_markup(&page->document, "</div>\n");
	return 0;
}

static void add_trial(struct table *table, const struct comparison *comparison,
		      const struct compare_group *group, const struct trial *trial)
{
	table_text(table, report_run_name(trial->pick->run));
	table_text(table, text_phrase("%s %s", comparison_side_name(comparison, trial->side),
				      group->label));
	table_text(table, trial->pick->run->kernel);
	table_formatted(table, format_time(trial->pick->run->started));
	table_formatted(table, format_ns((pick_seconds(trial->pick) ?: NAN) * NS_PER_S));
	table_text(table, text_keep(text_join(trial->flags, "; ")));
}

static int add_runs(struct page *page, const struct comparison *comparison)
{
	const struct run *first = compare_first_run(comparison);

	document_add(&page->document, BLOCK_HEADING, "Runs");
	document_fold(&page->document, "All runs", comparison->runs);

	struct table *table =
		document_table(&page->document, "Run,Side,Kernel,Started (UTC),Length,Flags");

	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const GPtrArray *, cell, group->cells)
			for_each(const struct trial *, trial, cell)
				add_trial(table, comparison, group, trial);
	table_close(table);
	document_fold_end(&page->document);
	if (!first)
		return 0;
	document_add(&page->document, BLOCK_HEADING, "Environment");
	document_add(&page->document, BLOCK_LINE,
		     "Of run %" PRId64 ". Where other runs differ, the top of the page says so.",
		     first->id);
	return page_add_environment(page, first);
}

int report_comparison_html(FILE *out, struct store *store, const struct comparison *comparison)
{
	const char *title = compare_title(comparison);
	scoped(page_close) struct page page;
	const struct compare_page sections = { &page.document, comparison };

	page_open(&page, store);
	add_heading(&page, comparison, title);
	compare_print_fairness(&sections);
	compare_print_scores(&sections, score_plots_draw);
	TRY(add_groups(&page, comparison));
	TRY(add_runs(&page, comparison));
	page_write(&page, out, title);
	return 0;
}
