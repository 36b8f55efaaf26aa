// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/page.h"

#include "analyse/run/settings.h"
#include "report/document/template.h"
#include "report/html/timeline.h"

enum {
	/* Single samples fill the body up to this, which keeps the file under 10 MB. */
	BODY_BYTES = 9700 * 1000,
	LEAST_SAMPLE_BYTES = 500 * 1000,
};

void page_open(struct page *page, struct store *store)
{
	*page = (struct page){ .store = store, .timelines = timelines_new() };
	page->document =
		(struct document){ open_memstream(&page->body, &page->body_bytes), FORMAT_HTML };
	g_assert(page->document.out);
}

int page_write(struct page *page, FILE *out, const char *title)
{
	fflush(page->document.out);
	TRY(timelines_write_samples(
		&page->document, page->store, page->timelines,
		MAX(BODY_BYTES - (ssize_t)page->body_bytes, LEAST_SAMPLE_BYTES)));
	fflush(page->document.out);

	const struct blank blanks[] = {
		{ "title", .text = title },
		{ "version", .text = VERSION },
		{ "privacy", .text = report_privacy(page->store) },
		{ "body", .markup = page->body },
		{ "style", .assets = "theme.css flamegraph.css report.css" },
		{ "script",
		  .assets =
			  "dom.js format.js details.js plot.js heatmap.js samples.js values.js "
			  "chart.js cursor.js clock.js strip.js timeline.js scores.js curves.js flamegraph.js "
			  "paper.js tables.js page.js" },
		{},
	};

	template_write(out, "report.html", blanks);
	return 0;
}

void page_close(struct page *page)
{
	fclose(page->document.out);
	free(page->body);
	g_ptr_array_unref(page->timelines);
}

void page_fact(struct page *page, const char *name, const char *value)
{
	if (value && *value)
		document_markup(&page->document, "<div><dt>%s</dt><dd>%s</dd></div>", name, value);
}

void page_tab(struct page *page, const char *name)
{
	document_markup(&page->document, "<div data-tab=\"%s\"><h3 class=\"tab-title\">%s</h3>\n",
			name, name);
}

void page_score_figure(struct document *html, const char *kind, const struct quantity *score,
		       const char *title, const GString *json)
{
	document_markup(
		html,
		"<figure class=\"%s\"><figcaption><span><b>%s</b><small>%s is better</small>"
		"</span></figcaption>",
		kind, title, score->higher_is_better ? "higher" : "lower");
	document_data(html, json);
	document_markup(html, "</figure>\n");
}

int page_add_environment(struct page *page, const struct run *run)
{
	struct document *html = &page->document;
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GPtrArray) chief = pairs_new();

	TRY(settings_read(page->store, run, &environment));
	if (!environment->len) {
		document_add(html, BLOCK_ABSENCE, "No environment was recorded.");
		return 0;
	}
	settings_add(chief, SETTINGS_HARDWARE, environment);
	settings_add(chief, SETTINGS_SOFTWARE, environment);
	if (chief->len)
		document_pairs(html, chief);
	document_fold(html, "All settings", environment->len);
	document_pairs(html, environment);
	document_fold_end(html);
	return 0;
}
