// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/show/page.h"

enum {
	PAGE_WIDTH = 80
};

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

	TRY(findings_read(page->store, page->overview->pick, &findings));
	show_oom_kills(page, findings);
	show_run(page);
	TRY(show_results(page));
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

static void print_rule(FILE *out, enum table_format format)
{
	g_autofree char *rule = g_strnfill(format == FORMAT_MARKDOWN ? 3 : PAGE_WIDTH, '-');

	fprintf(out, "\n%s\n\n", rule);
}

/* `data` is NULL for the formats that people read. */
static int show_pick(struct page page, const struct pick *pick, struct table *data)
{
	const struct overview_options options = { data ? PHASES_APART : PHASES_POOLED_IF_MANY,
						  page.options->scope, .estimate_lock = true };
	scoped(overview_free) struct overview *overview = NULL;

	TRY(overview_new(page.store, pick, &options, &overview));
	page.overview = overview;
	page.run = pick->run;
	return data ? show_data(data, &page) : print_page(&page);
}

int show_print(FILE *out, struct store *store, const GPtrArray *picks,
	       const struct show_options *options)
{
	const struct page blank = { { out, options->format, PAGE_WIDTH, HEADINGS_BARE },
				    store,
				    options,
				    .least_coverage = 1 };
	struct table *data = NULL;
	int result = 0;

	if (!format_is_for_people(options->format)) {
		data = table_open(out, options->format);
		table_columns(data, DATA_COLUMNS);
	}
	for (unsigned int i = 0; i < picks->len && result == 0; i++) {
		if (i && !data)
			print_rule(out, options->format);
		result = show_pick(blank, picks->pdata[i], data);
	}
	if (data)
		table_close(data);
	return result;
}
