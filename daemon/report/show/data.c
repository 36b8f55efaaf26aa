// SPDX-License-Identifier: GPL-2.0-or-later
/* One figure a row, in full precision. What is not measured has a row with no value. */
#include <math.h>

#include "analyse/run/scores.h"
#include "report/show/page.h"
#include "store/facts.h"

struct datum {
	const struct phase *phase; /* NULL for the whole selection */
	const char *scope;
	const char *figure;
	const char *label;
	double value;
	const char *unit;
	double coverage;
};

struct sink {
	struct table *table;
	const struct page *page;
};

static void put(const struct sink *sink, struct datum datum)
{
	table_int(sink->table, sink->page->run->id);
	table_text(sink->table, sink->page->run->name);
	table_text(sink->table, datum.phase ? datum.phase->name : NULL);
	table_real(sink->table, datum.phase ? (double)datum.phase->seq : NAN);
	table_text(sink->table, datum.scope);
	table_text(sink->table, datum.figure);
	table_text(sink->table, datum.label);
	table_real(sink->table, datum.value);
	table_text(sink->table, datum.unit);
	table_real(sink->table, datum.coverage);
}

/* As in the `totals` view, time without a value counts as not covered. */
static double coverage_of(const struct figure *figure)
{
	if (figure->unknown_seconds > 0)
		return figure->coverage * figure->seconds /
		       (figure->seconds + figure->unknown_seconds);
	return figure->coverage;
}

static void put_figure(const struct sink *sink, const struct overview_phase *phase,
		       const struct summary *summary, const char *figure)
{
	const struct cell cell =
		show_row_cell(phase, summary, figure, sink->page->options->per_second);
	g_autofree char *unit =
		cell.unit ? g_strconcat(cell.unit, cell.is_rate ? "/s" : "", NULL) : NULL;

	put(sink, (struct datum){ phase->phase, summary->scope, figure, NULL, cell.figure.value,
				  unit, coverage_of(&cell.figure) });
}

static void put_scope(const struct sink *sink, const char *scope)
{
	g_autoptr(GArray) rows = show_rows(sink->page->overview, scope);

	for_each(const struct overview_phase *, phase, sink->page->overview->phases) {
		const struct summary *summary = overview_summary(phase, scope);

		for_each_value(const struct row, row, rows)
			if (summary && row->figure)
				put_figure(sink, phase, summary, row->figure);
	}
}

static void put_rankings(const struct sink *sink, const struct overview_phase *phase)
{
	for (unsigned int i = 0; i < phase->suffering->len; i++)
		for (const char *const *figure = show_cgroup_figures; *figure; figure++)
			put_figure(sink, phase, phase->suffering->pdata[i], *figure);
	for (const struct culprit *culprit = show_culprits; culprit->metric; culprit++) {
		g_autoptr(GPtrArray) top = overview_top_labels(phase, culprit->metric, TOP_COUNT);

		for_each(const struct total *, total, top)
			put(sink, (struct datum){ phase->phase, SCOPE_SYSTEM, culprit->metric,
						  total->series->label, total->value, "ns",
						  total->coverage });
	}
}

static int put_events_and_results(const struct sink *sink)
{
	const struct page *page = sink->page;
	g_autoptr(GPtrArray) kills = NULL;
	g_autoptr(GPtrArray) results = NULL;
	g_autoptr(GArray) losses = NULL;

	TRY(pick_events(page->store, page->overview->pick, "oom", &kills));
	TRY(pick_results(page->store, page->overview->pick, false, &results));
	TRY(pick_losses(page->store, page->overview->pick, &losses));
	for_each(const struct run_event *, kill, kills)
		put(sink, (struct datum){ kill->phase, NULL, "oom", event_text(kill, "victim"),
					  event_number(kill, "rss_bytes"), "bytes", NAN });
	for_each(const struct result_group *, result, results)
		put(sink, (struct datum){ result->phase, NULL, "result", result->name, result->mean,
					  result->unit, NAN });
	for_each_value(const struct loss, loss, losses)
		put(sink,
		    (struct datum){ NULL, NULL, "lost", loss->what, loss->count, "events", NAN });
	return 0;
}

int show_data(struct table *table, const struct page *page)
{
	const struct sink sink = { table, page };
	const struct overview *overview = page->overview;

	TRY(put_events_and_results(&sink));
	for_each(const struct overview_phase *, phase, overview->phases)
		put(&sink,
		    (struct datum){ phase->phase, NULL, "length", NULL, phase->seconds, "s", NAN });
	for_each(const char *, scope, overview->scopes)
		put_scope(&sink, scope);
	for_each(const struct overview_phase *, phase, overview->phases)
		if (!page->options->scope)
			put_rankings(&sink, phase);
	for_each_value(const struct total, total, overview->own_totals)
		if (series_is_whole(total->series))
			put(&sink, (struct datum){ NULL, SCOPE_SYSTEM, total->series->metric->name,
						   NULL, total->value, total->series->metric->unit,
						   total->coverage });
	return 0;
}
