// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/figures.h"
#include "base/assets.h"
#include "cli/manual.h"
#include "collect/source.h"

static void print_source(FILE *out, const struct source *source)
{
	static const char *const kinds[] = {
		[METRIC_COUNTER] = "counter",
		[METRIC_GAUGE] = "gauge",
		[METRIC_HISTOGRAM] = "histogram",
	};

	if (!source->metrics || !source->metrics->name)
		return;
	fprintf(out, "\n## %s\n\n| metric | kind | unit | meaning |\n|---|---|---|---|\n",
		source->name);
	for (const struct metric *metric = source->metrics; metric->name; metric++) {
		fprintf(out, "| `%s` | %s | %s | %s", metric->name, kinds[metric->kind],
			metric->unit ?: "unknown", metric->description);
		if (metric->label)
			fprintf(out, " Also by %s.", metric->label);
		fprintf(out, "%s |\n", metric->coverage ? " May be sampled." : "");
	}
}

void manual_print_metrics(FILE *out, command_list list G_GNUC_UNUSED)
{
	fputs(asset_text("daemon/report/assets/metrics.md"), out);
	for (const struct source *const *source = sources; *source; source++)
		print_source(out, *source);
	fputs("\n## Derived figures\n\n"
	      "`show`, `compare` and `report` work these out from the totals; no view holds them.\n\n"
	      "| figure | unit | meaning |\n|---|---|---|\n",
	      out);
	for (const struct figure *figure = figure_rows; figure->name; figure++)
		if (figure->description)
			fprintf(out, "| `%s` | %s | %s |\n", figure->name,
				*figure->unit ? figure->unit : "none", figure->description);
}
