// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/account/account.h"
#include "report/show/page.h"

static bool has_telemetry(const struct overview *overview)
{
	for_each(const struct span *, phase, overview->phases)
		if (phase->has_telemetry)
			return true;
	return false;
}

static int print_page(struct page *page)
{
	const bool measured = has_telemetry(page->overview);
	g_autoptr(GPtrArray) findings = NULL;

	/* A summary is of the system, and would be taken for the chosen cgroups'. */
	TRY(page->options->scope ? findings_read(page->store, page->overview->pick, &findings)
				 : findings_summarise(page->store, page->overview, &findings));
	if (page->options->scope)
		TRY(findings_add_mismatches(page->store, page->overview->pick, findings));
	show_oom_kills(page, findings);
	show_run(page);
	TRY(show_results(page));
	if (!page->options->scope && span_summary(page->overview->whole, SCOPE_WORKLOAD)) {
		TRY(account_print_pick(&page->document, page->store, page->overview->pick));
		show_figures(page, SCOPE_WORKLOAD);
	}
	if (!measured) {
		document_add(&page->document, BLOCK_HEADING, "Memory management");
		document_add(&page->document, BLOCK_ITEM,
			     "not measured: there are no samples here");
	} else {
		for_each(const char *, scope, page->overview->scopes)
			show_figures(page, scope);
	}
	if (measured && !page->options->scope) {
		show_cgroups(page);
		show_top_labels(page);
		TRY(show_longest_stalls(page));
	}
	show_notes(page, findings);
	return 0;
}

static int print_split_page(struct page *page)
{
	g_autoptr(GPtrArray) findings = NULL;

	TRY(findings_read(page->store, page->overview->pick, &findings));
	TRY(findings_add_mismatches(page->store, page->overview->pick, findings));
	show_oom_kills(page, findings);
	show_run(page);
	TRY(show_split(page));
	show_notes(page, findings);
	return 0;
}

static int show_pick(struct page page, const struct pick *pick)
{
	const struct overview_options options = { page.data ? PHASES_APART : PHASES_POOLED_IF_MANY,
						  page.options->scope,
						  .estimate_lock = !page.options->split.kind };
	scoped(overview_free) struct overview *overview = NULL;

	TRY(overview_new(page.store, pick, &options, &overview));
	page.overview = overview;
	page.run = pick->run;
	if (page.options->split.kind)
		return page.data ? show_split(&page) : print_split_page(&page);
	return page.data ? show_data(&page) : print_page(&page);
}

int show_print(FILE *out, struct store *store, const GPtrArray *picks,
	       const struct show_options *options)
{
	const enum table_format format = options->format;
	scoped(table_close) struct table *data =
		format_is_for_people(format) ? NULL : table_open(out, format, DATA_COLUMNS);
	unsigned int divided = 0;
	const struct page blank = { { out, format, PAGE_WIDTH, HEADINGS_BARE },
				    data,
				    store,
				    options,
				    .divided = &divided,
				    .least_coverage = 1 };
	g_autofree char *rule = g_strnfill(format == FORMAT_MARKDOWN ? 3 : PAGE_WIDTH, '-');

	for_each(const struct pick *, pick, picks) {
		if (pick != picks->pdata[0] && !data)
			fprintf(out, "\n%s\n\n", rule);
		TRY(show_pick(blank, pick));
	}
	return options->split.kind && !divided ? fail(-ENOENT, "there is nothing to split") : 0;
}
