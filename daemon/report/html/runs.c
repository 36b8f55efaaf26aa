// SPDX-License-Identifier: GPL-2.0-or-later
/* The HTML page of one run, or of several with a tab each. */
#include "report/html/page.h"
#include "report/html/timeline.h"
#include "report/profile/flamegraph.h"
#include "store/facts.h"
#include "store/scope.h"

enum {
	OPEN_ROWS = 12,
	PAGE_ROWS = 1000,
};

static void add_facts(struct page *page, const struct overview *overview)
{
	const struct run *run = overview->pick->run;
	const double daemon_percent = overview_own_cost(overview).daemon_percent;
	const double seconds = overview->whole->seconds;

	document_markup(&page->document, "<dl class=\"facts\">");
	page_fact(page, "kernel", run->kernel);
	page_fact(page, "host", store_is_masked(page->store) ? NULL : run->host);
	if (!isnan(run->started))
		page_fact(page, "started", text_phrase("%s UTC", format_time(run->started).text));
	page_fact(page, "only", pick_part(overview->pick));
	page_fact(page, "length", report_pick_length(overview->pick, seconds));
	page_fact(page, "status", run_status_names[run->status]);
	if (!isnan(daemon_percent))
		page_fact(page, "daemon", format_text("%.2f%% of a CPU", daemon_percent).text);
	for_each(const struct pair *, tag, run->tags)
		page_fact(page, tag->key, tag->value);
	document_markup(&page->document, "</dl>\n");
}

/* The rows of a table: each has a summary, and those of phases a span too. */
struct rows {
	const GPtrArray *summaries;
	const GPtrArray *phases;
	unsigned int left_out;
	const struct timeline *timeline; /* that the names of cgroups lead to; NULL for phases */
};

static bool any_has(const GPtrArray *summaries, const struct figure *figure)
{
	for_each(const struct summary *, summary, summaries)
		if (!isnan(summary_figure(summary, figure)->value))
			return true;
	return false;
}

static void add_table(struct document *html, const struct rows *rows, unsigned int from,
		      unsigned int to)
{
	const GPtrArray *figures = figures_in(LIST_COLUMNS);
	struct table *table = document_table(html, rows->phases ? "Phase,Length" : "Cgroup");
	g_autoptr(GPtrArray) shown = g_ptr_array_new();

	for_each(struct figure *, figure, figures) {
		if (any_has(rows->summaries, figure)) {
			table_column(table, figure->in[LIST_COLUMNS].label);
			g_ptr_array_add(shown, figure);
		}
	}
	for (unsigned int i = from; i < MIN(to, rows->summaries->len); i++) {
		const struct summary *summary = rows->summaries->pdata[i];
		const struct span *phase = rows->phases ? rows->phases->pdata[i] : NULL;

		if (rows->timeline && timeline_has_scope(rows->timeline, summary->scope))
			table_link(table, scope_cgroup_path(summary->scope),
				   "href=\"#%s\" data-scope=\"%s\"", rows->timeline->id,
				   summary->scope);
		else
			table_text(table,
				   phase ? phase->phase->name : scope_cgroup_path(summary->scope));
		if (phase)
			table_formatted(table, format_ns(phase->seconds * NS_PER_S));
		for_each(const struct figure *, figure, shown)
			table_formatted(table, format_measure(summary_figure(summary, figure)));
	}
	table_close(table);
}

static void add_rows(struct document *html, const struct rows *rows)
{
	add_table(html, rows, 0, OPEN_ROWS);
	if (rows->summaries->len <= OPEN_ROWS)
		return;
	document_fold(html, "More", rows->summaries->len + rows->left_out - OPEN_ROWS);
	add_table(html, rows, OPEN_ROWS, UINT_MAX);
	if (rows->left_out)
		document_add(html, BLOCK_LINE, "The other %u are in the totals view.",
			     rows->left_out);
	document_fold_end(html);
}

static void add_phases(struct document *html, const struct overview *overview, unsigned int most)
{
	g_autoptr(GPtrArray) systems = g_ptr_array_new();

	for_each(const struct span *, phase, overview->phases)
		if (systems->len < most)
			g_ptr_array_add(systems, phase->summaries->pdata[0]);
	document_add(html, BLOCK_HEADING, "Phases");
	document_add(
		html, BLOCK_LINE,
		"The system's totals in pages or events, with phases of one name pooled. A dash is no value, "
		"~ is scaled up from a sample, and >= lacks part of the time.");
	add_rows(html,
		 &(struct rows){ systems, overview->phases, overview->phases->len - systems->len });
}

/* Those that match a glob. The ranking may have been cut short before them. */
static GPtrArray *matching_cgroups(const struct overview *overview, const char *glob)
{
	GPtrArray *cgroups = g_ptr_array_new();

	for_each(struct summary *, summary, overview->whole->cgroups)
		if (scope_matches(glob, summary->scope))
			g_ptr_array_add(cgroups, summary);
	for_each(const char *, scope, overview->scopes) {
		void *summary = (void *)span_summary(overview->whole, scope);

		if (scope_cgroup_path(scope) && cgroups->len < PAGE_ROWS &&
		    !g_ptr_array_find(cgroups, summary, NULL))
			g_ptr_array_add(cgroups, summary);
	}
	return cgroups;
}

static void add_cgroups(struct document *html, const struct overview *overview, const char *glob,
			const struct timeline *timeline)
{
	const struct span *whole = overview->whole;
	const bool is_narrowed = scope_narrows_cgroups(glob);
	g_autoptr(GPtrArray) cgroups = matching_cgroups(overview, is_narrowed ? glob : NULL);
	const unsigned int all =
		is_narrowed
			? overview->scopes->len - strings_contain(overview->scopes, SCOPE_SYSTEM)
			: whole->all_cgroups;

	document_add(html, BLOCK_HEADING, "Cgroups");
	if (!cgroups->len) {
		document_add(html, BLOCK_ABSENCE, "No cgroups were recorded.");
		return;
	}
	document_add(
		html, BLOCK_LINE,
		"Those that suffered most come first. A cgroup's figures include those below it, "
		"so don't add up the rows.");
	add_rows(html, &(struct rows){ cgroups, NULL, all - cgroups->len, timeline });
}

/* `runs` share the page's limits. */
static int add_flame_graphs(struct page *page, const struct overview *overview, unsigned int runs,
			    struct report_focus focus)
{
	const unsigned int count = MIN(overview->phases->len, MAX(1, PAGE_MOST_TABS / runs));
	const unsigned int frames = MAX(PAGE_FRAMES / (count * runs), PAGE_LEAST_FRAMES);
	struct document *html = &page->document;
	bool any = false;

	document_add(html, BLOCK_HEADING, "CPU profile");
	report_profile_focus(html, focus);
	if (count < overview->phases->len)
		document_add(
			html, BLOCK_LINE,
			"Of the first %u of %u phases; the selector RUN@PHASE reports on another.",
			count, overview->phases->len);
	for (unsigned int i = 0; i < count; i++) {
		const struct span *phase = overview->phases->pdata[i];
		scoped(profile_free) struct profile *profile = NULL;
		g_autofree char *note = NULL;

		TRY(report_load_profile(page->store, phase->pick,
					pick_seconds(overview->pick) * runs, focus, &profile,
					&note));
		if (!profile->weight)
			continue;
		if (!any)
			document_markup(html, "<div class=\"tabs\">");
		any = true;
		page_tab(page, phase->phase->name);
		if (note)
			document_add(html, BLOCK_LINE, "%s", note);
		flamegraph_embed(html, (struct flame_subject){ profile }, frames);
		document_markup(html, "</div>");
	}
	if (any)
		document_markup(html, "</div>\n");
	else
		document_add(html, BLOCK_ABSENCE, "%s", report_no_samples(focus));
	return 0;
}

static int add_probes(struct page *page, const struct run *run)
{
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(page->store, run, &probes));
	if (!probes->len)
		return 0;
	document_markup(&page->document,
			"<details><summary>Probes, and how they measured</summary>");

	struct table *table = document_table(&page->document, "Probe,Status,Method,Note");

	for_each_value(const struct probe_status, probe, probes) {
		table_text(table, probe->name);
		table_text(table, probe_state_names[probe->state]);
		table_text(table, probe->method);
		table_text(table, probe->reason);
	}
	table_close(table);
	document_fold_end(&page->document);
	return 0;
}

static int add_run(struct page *page, const struct pick *pick, unsigned int runs,
		   struct report_focus focus)
{
	const struct overview_options options = { PHASES_POOLED, focus.scope,
						  .most_cgroups = PAGE_ROWS / runs };
	scoped(overview_free) struct overview *overview = NULL;
	struct timeline *timeline = timelines_add(page->timelines);

	TRY(overview_new(page->store, pick, &options, &overview));
	add_facts(page, overview);
	TRY(report_findings(&page->document, page->store, overview));
	TRY(account_print_pick(&page->document, page->store, pick));
	report_topics(&page->document, overview);
	TRY(timeline_fill_run(timeline, page->store, overview, focus.scope, runs));
	timeline_write(&page->document, timeline);
	add_phases(&page->document, overview, PAGE_ROWS / runs);
	add_cgroups(&page->document, overview, focus.scope, timeline);
	TRY(add_flame_graphs(page, overview, runs, focus));
	document_add(&page->document, BLOCK_HEADING, "Environment");
	TRY(page_add_environment(page, pick->run));
	return add_probes(page, pick->run);
}

int report_runs_html(FILE *out, struct store *store, const GPtrArray *picks,
		     struct report_focus focus)
{
	const unsigned int runs = MIN(picks->len, PAGE_MOST_TABS);
	const char *title = picks->len > 1 ? text_phrase("%u runs", picks->len)
					   : report_pick_name(picks->pdata[0]);
	scoped(page_close) struct page page;

	page_open(&page, store);
	document_markup(&page.document, "<h1>%s</h1>", title);
	if (picks->len > runs)
		document_add(&page.document, BLOCK_LINE, "The latest %u are shown.", runs);
	document_markup(&page.document, "<div class=\"tabs\">");
	for (unsigned int i = picks->len - runs; i < picks->len; i++) {
		const struct pick *pick = picks->pdata[i];

		page_tab(&page, picks->len > 1 ? report_run_name(pick->run) : "");
		TRY(add_run(&page, pick, runs, focus));
		document_markup(&page.document, "</div>");
	}
	document_markup(&page.document, "</div>\n");
	return page_write(&page, out, title);
}
