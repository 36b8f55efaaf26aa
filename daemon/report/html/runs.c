// SPDX-License-Identifier: GPL-2.0-or-later
/* The HTML page of one run, or of several with a tab each. */
#include <math.h>

#include "analyse/profile/excerpt.h"
#include "analyse/run/findings.h"
#include "base/text.h"
#include "report/html/page.h"
#include "report/html/timeline.h"
#include "report/profile/flamegraph.h"

enum {
	PAGE_BINS = 1500,
	OPEN_ROWS = 12,
	PAGE_ROWS = 1000,
};

struct page {
	const struct report *report;
	GString *html;
	unsigned int runs; /* which share the page's limits */
};

static const struct column_plan {
	const char *heading;
	unsigned int figure;
} columns[] = {
	{ "Stall time", FIGURE_STALL_NS },
	{ "p99 direct", FIGURE_DIRECT_P99 },
	{ "p99 at limit", FIGURE_MEMCG_P99 },
	{ "lru_lock wait", DIGEST_LOCK_WAIT_NS },
	{ "PSI some", FIGURE_PSI_MEMORY_SOME },
	{ "Scanned", FIGURE_SCANNED },
	{ "Reclaimed", FIGURE_RECLAIMED },
	{ "Refaults", FIGURE_REFAULTS },
	{ "Swap in", FIGURE_SWAP_IN },
	{ "Swap out", FIGURE_SWAP_OUT },
	{ "Faults", FIGURE_FAULTS },
	{ "Major", FIGURE_MAJOR_FAULTS },
	{ "Mean memory", FIGURE_MEMORY_USED },
};

static void add_facts(const struct page *page, const struct story *story)
{
	const struct run *run = story->pick->run;
	const struct figure *recorder = &story->system.figures[DIGEST_RECORDER_CPU_NS];
	g_autoptr(GPtrArray) tags = report_tags(page->report, run);
	g_autofree char *started = g_strconcat(format_time(run->started).text, " UTC", NULL);
	g_autofree char *cost = g_strdup_printf(
		"%.2f%% of a CPU", 100 * recorder->value / NS_PER_S / recorder->seconds);
	const double seconds = pick_seconds(story->pick);

	html_add(page->html, "<dl class=\"facts\">");
	html_fact(page->html, "kernel", run->kernel);
	html_fact(page->html, "host", page->report->redact ? NULL : run->host);
	html_fact(page->html, "started", isnan(run->started) ? NULL : started);
	html_fact(page->html, "length", seconds > 0 ? format_ns(seconds * NS_PER_S).text : NULL);
	html_fact(page->html, "status", run_status_names[run->status]);
	html_fact(page->html, "daemon", recorder->seconds > 0 ? cost : NULL);
	for_each(const struct pair *, tag, tags)
		html_fact(page->html, tag->key, tag->value);
	html_add(page->html, "</dl>\n");
}

static void add_findings(GString *html, const struct story *story)
{
	static const char *const classes[] = { "alarm", "caution", "plain", "aside" };

	html_add(html, "<h2>Findings</h2><ul class=\"findings\">");
	for_each(const struct statement *, statement, story->statements)
		html_add(html, "<li class=\"%s\"><b>%s:</b> %s</li>\n", classes[statement->tone],
			 statement->topic, statement->text->str);
	if (!story->statements->len)
		html_add(html, "<li class=\"aside\">The run holds nothing to remark on.</li>");
	html_add(html, "</ul>\n");
}

static bool any_has(const GPtrArray *digests, unsigned int figure)
{
	for_each(const struct digest *, digest, digests)
		if (!isnan(digest_value(digest, figure)))
			return true;
	return false;
}

static void add_digest_rows(GString *html, const GPtrArray *digests, unsigned int from,
			    unsigned int to)
{
	const bool phases = ((struct digest *)digests->pdata[0])->pick;
	g_autoptr(GString) headings = g_string_new(phases ? "~Phase|>Length" : "~Cgroup");
	g_autoptr(GPtrArray) shown = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (any_has(digests, columns[i].figure)) {
			g_string_append_printf(headings, "|>%s", columns[i].heading);
			g_ptr_array_add(shown, (void *)&columns[i]);
		}

	struct html_table table = html_table_open(html, headings->str);

	for (unsigned int i = from; i < MIN(to, digests->len); i++) {
		const struct digest *digest = digests->pdata[i];

		html_cell(&table, digest->name);
		if (phases)
			html_cell(&table, format_ns(pick_seconds(digest->pick) * NS_PER_S).text);
		for_each(const struct column_plan *, column, shown)
			html_cell(&table, digest_format(digest, column->figure).text);
	}
	html_table_close(&table);
}

static void add_digests(const struct page *page, const GPtrArray *digests)
{
	const unsigned int most = PAGE_ROWS / page->runs;

	add_digest_rows(page->html, digests, 0, OPEN_ROWS);
	if (digests->len <= OPEN_ROWS)
		return;
	html_add(page->html, "<details><summary>%s more</summary>",
		 format_number(digests->len - OPEN_ROWS).text);
	add_digest_rows(page->html, digests, OPEN_ROWS, most);
	if (digests->len > most)
		html_note(page->html, "help", "The other %u are in the totals view.",
			  digests->len - most);
	html_add(page->html, "</details>\n");
}

static void add_tables(const struct page *page, const struct story *story)
{
	html_add(page->html, "<h2>Phases</h2>");
	html_note(page->html, "help",
		  "Totals in pages or events, with phases of one name pooled. A dash is no value, "
		  "and ~ one that was measured for only part of the time.");
	add_digests(page, story->phases);
	html_add(page->html, "<h2>Cgroups</h2>");
	if (!story->cgroups->len) {
		html_note(page->html, "empty", "No cgroups were recorded.");
		return;
	}
	html_note(
		page->html, "help",
		"Those that waited longest themselves come first. A cgroup's figures include those "
		"below it, so don't add up the rows.");
	add_digests(page, story->cgroups);
}

static int add_flame_graphs(const struct page *page, const struct story *story)
{
	const unsigned int count = MIN(story->phases->len, MAX(1, PAGE_MOST_TABS / page->runs));
	const unsigned int frames = MAX(PAGE_FRAMES / (count * page->runs), PAGE_LEAST_FRAMES);
	g_autoptr(GString) tabs = g_string_new(NULL);

	for (unsigned int i = 0; i < count; i++) {
		const struct digest *phase = story->phases->pdata[i];
		scoped(profile_free) struct profile *profile = NULL;
		g_autofree char *note = NULL;

		TRY(profile_excerpt_load(story->store, phase->pick,
					 pick_seconds(story->pick) * page->runs, &profile, &note));
		if (!profile->weight)
			continue;
		html_tab_open(tabs, phase->name);
		if (note)
			html_note(tabs, "help", "%s", note);
		flamegraph_embed(tabs, profile, frames);
		html_add(tabs, "</div>");
	}
	html_add(page->html, "<h2>CPU profile</h2>");
	if (count < story->phases->len)
		html_note(
			page->html, "help",
			"Of the first %u of %u phases; the selector RUN@PHASE reports on another.",
			count, story->phases->len);
	if (tabs->len)
		g_string_append_printf(page->html, "<div class=\"tabs\">%s</div>\n", tabs->str);
	else
		html_note(page->html, "empty", "No CPU samples were recorded.");
	return 0;
}

static int add_probes(const struct page *page, const struct run *run)
{
	scoped(query_end) struct query q = store_query(
		page->report->store,
		"SELECT name, status, method, reason FROM probes WHERE run_id = ? ORDER BY name",
		"l", run->id);

	if (!query_next(&q))
		return q.error;
	html_add(page->html, "<details><summary>Probes, and how they measured</summary>");

	struct html_table table = html_table_open(page->html, "Probe|Status|~Method|~Note");

	do {
		for (int column = 0; column < 4; column++)
			html_cell(&table, query_text(&q, column));
	} while (query_next(&q));
	html_table_close(&table);
	html_add(page->html, "</details>\n");
	return q.error;
}

static int add_run(const struct page *page, const struct pick *pick)
{
	struct store *store = page->report->store;
	scoped(story_clear) struct story story = {};
	scoped(timeline_free) struct timeline *timeline = NULL;

	TRY(story_tell(store, pick, &story));
	TRY(timeline_of_run(store, pick, MAX(PAGE_BINS / page->runs, PAGE_LEAST_BINS), &timeline));
	add_facts(page, &story);
	add_findings(page->html, &story);
	timeline_write(page->html, timeline);
	add_tables(page, &story);
	TRY(add_flame_graphs(page, &story));
	html_add(page->html, "<h2>Environment</h2>");
	TRY(page_add_environment(page->html, page->report, pick->run));
	return add_probes(page, pick->run);
}

int report_runs_html(const struct report *report, const GPtrArray *picks)
{
	g_autoptr(GString) html = g_string_new(NULL);
	const struct page page = { report, html, MIN(picks->len, PAGE_MOST_TABS) };
	g_autofree char *title = picks->len > 1
					 ? g_strdup_printf("%u runs", picks->len)
					 : report_run_name(((struct pick *)picks->pdata[0])->run);

	html_add(html, "<h1>%s</h1>", title);
	if (picks->len > page.runs)
		html_note(html, "help", "The latest %u are shown.", page.runs);
	html_add(html, "<div class=\"tabs\">");
	for (unsigned int i = picks->len - page.runs; i < picks->len; i++) {
		const struct pick *pick = picks->pdata[i];
		g_autofree char *name = report_run_name(pick->run);

		html_tab_open(html, picks->len > 1 ? name : "");
		TRY(add_run(&page, pick));
		html_add(html, "</div>");
	}
	html_add(html, "</div>\n");
	page_write(report, title, html);
	return 0;
}
