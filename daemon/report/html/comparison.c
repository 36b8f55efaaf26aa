// SPDX-License-Identifier: GPL-2.0-or-later
/* The HTML page of a comparison. */
#include "report/html/page.h"
#include "report/html/timeline.h"
#include "report/profile/flamegraph.h"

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

static void add_profiles(struct page *page, const struct comparison *comparison,
			 const struct compare_group *group, unsigned int side, unsigned int graphs)
{
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	scoped(profile_diff_free) struct profile_diff *diff =
		report_profiles(&page->document, page->store, comparison, group, side, listed);

	if (!diff)
		return;
	document_add(&page->document, BLOCK_TITLE, "Differential flame graph");
	flamegraph_embed(&page->document, (struct flame_subject){ .diff = diff, .needed = listed },
			 MAX(PAGE_FRAMES / graphs, PAGE_LEAST_FRAMES));
}

/* `groups` share the page's limits. */
static int add_group(const struct compare_page *sections, struct page *page,
		     const struct compare_group *group, unsigned int groups)
{
	const struct comparison *comparison = sections->comparison;
	struct timeline *timeline = timelines_add(page->timelines);

	compare_print_accounts(sections, group, waterfall_draw);
	compare_print_moved(sections, group);
	TRY(timeline_fill_group(timeline, page->store, comparison, group, groups));
	timeline_write(&page->document, timeline);
	document_markup(&page->document, "<h2>CPU profile</h2><div class=\"tabs\">");
	for (unsigned int side = 1; side < comparison->sides->len; side++) {
		page_tab(page, comparison_side_name(comparison, side));
		add_profiles(page, comparison, group, side, groups * (comparison->sides->len - 1));
		document_markup(&page->document, "</div>");
	}
	document_markup(&page->document, "</div>\n");
	return 0;
}

/* Gives the groups in which some run has more than scores. */
static int choose_groups(struct store *store, const struct comparison *comparison,
			 GPtrArray *groups)
{
	for_each(struct compare_group *, group, comparison->groups) {
		const int found = compare_group_has_recordings(store, group);

		TRY(found);
		if (found)
			g_ptr_array_add(groups, group);
	}
	return 0;
}

static int add_groups(const struct compare_page *sections, struct page *page)
{
	const unsigned int all = sections->comparison->groups->len;
	g_autoptr(GPtrArray) groups = g_ptr_array_new();

	TRY(choose_groups(page->store, sections->comparison, groups));
	if (!groups->len) {
		document_add(&page->document, BLOCK_ABSENCE,
			     "These runs have no telemetry, timelines or profiles to compare.");
		return 0;
	}
	if (all > 1)
		document_add(&page->document, BLOCK_HEADING, "Groups");
	if (groups->len < all)
		document_add(&page->document, BLOCK_LINE,
			     "%u of the %u groups have more than scores.", groups->len, all);
	if (groups->len > PAGE_MOST_TABS)
		document_add(
			&page->document, BLOCK_LINE,
			"The first %d of %u groups are shown in detail; selectors narrow the runs.",
			PAGE_MOST_TABS, groups->len);
	g_ptr_array_set_size(groups, (int)MIN(groups->len, PAGE_MOST_TABS));
	document_markup(&page->document, "<div class=\"tabs\">");
	for_each(const struct compare_group *, group, groups) {
		page_tab(page, group->label);
		TRY(add_group(sections, page, group, groups->len));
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
	const struct compare_page sections = { &page.document, comparison,
					       .all_telemetry = comparison->options.all_rows };

	page_open(&page, store);
	add_heading(&page, comparison, title);
	curves_draw(&page.document, comparison);
	compare_print_fairness(&sections);
	compare_print_scores(&sections, score_plots_draw);
	TRY(add_groups(&sections, &page));
	TRY(add_runs(&page, comparison));
	return page_write(&page, out, title);
}
