// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/page.h"

#include "analyse/run/settings.h"
#include "report/document/template.h"

void page_open(struct page *page, struct store *store)
{
	*page = (struct page){ .store = store };
	page->document =
		(struct document){ open_memstream(&page->body, &page->body_bytes), FORMAT_HTML };
	g_assert(page->document.out);
}

void page_write(struct page *page, FILE *out, const char *title)
{
	fflush(page->document.out);

	const struct blank blanks[] = {
		{ "title", .text = title },
		{ "version", .text = VERSION },
		{ "privacy", .text = report_privacy(page->store) },
		{ "body", .markup = page->body },
		{ "style", .assets = "theme.css flamegraph.css report.css" },
		{ "script", .assets = "dom.js format.js plot.js heatmap.js chart.js timeline.js "
				      "scores.js flamegraph.js page.js" },
		{},
	};

	template_write(out, "report.html", blanks);
}

void page_close(struct page *page)
{
	fclose(page->document.out);
	free(page->body);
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
