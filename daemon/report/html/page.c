// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/page.h"

#include <math.h>

#include "analyse/run/settings.h"
#include "base/text.h"
#include "report/document/template.h"

struct formatted page_format_p(double p)
{
	struct formatted out = { "-" };

	if (!isnan(p))
		snprintf(out.text, sizeof(out.text), "%.2g", p);
	return out;
}

void page_write(const struct report *report, const char *title, const GString *body)
{
	const struct blank blanks[] = {
		{ "title", .text = title },
		{ "version", .text = VERSION },
		{ "privacy", .text = report_privacy(report) },
		{ "body", .markup = body->str },
		{ "style", .assets = "theme.css flamegraph.css report.css" },
		{ "script", .assets = "dom.js format.js plot.js heatmap.js chart.js timeline.js "
				      "scores.js flamegraph.js page.js" },
		{},
	};

	template_write(report->out, "report.html", blanks);
}

static void add_pairs(GString *html, const GPtrArray *pairs)
{
	struct html_table table = html_table_open(html, "~Setting|~Value");

	for_each(const struct pair *, pair, pairs) {
		html_cell(&table, pair->key);
		html_cell(&table, pair->value);
	}
	html_table_close(&table);
}

int page_add_environment(GString *html, const struct report *report, const struct run *run)
{
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GPtrArray) chief = pairs_new();

	TRY(report_environment(report, run, &environment));
	if (!environment->len) {
		html_note(html, "empty", "No environment was recorded.");
		return 0;
	}
	settings_add(chief, SETTINGS_HARDWARE, environment);
	settings_add(chief, SETTINGS_SOFTWARE, environment);
	if (chief->len)
		add_pairs(html, chief);
	html_add(html, "<details><summary>All settings (%s)</summary>",
		 format_number(environment->len).text);
	add_pairs(html, environment);
	html_add(html, "</details>\n");
	return 0;
}
