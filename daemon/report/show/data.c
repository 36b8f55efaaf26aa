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
static double coverage_of(const struct measure *measure)
{
	if (measure->unknown_seconds > 0)
		return measure->coverage * measure->seconds /
		       (measure->seconds + measure->unknown_seconds);
	return measure->coverage;
}

static void put_figure(const struct sink *sink, const struct span *phase,
		       const struct summary *summary, const char *figure)
{
	const struct measure measure = show_measure(sink->page, phase, summary, figure);
	const bool is_rate = sink->page->options->per_second && measure.kind == FIGURE_AMOUNT;
	g_autofree char *unit =
		measure.unit ? g_strconcat(measure.unit, is_rate ? "/s" : "", NULL) : NULL;

	put(sink, (struct datum){ phase->phase, summary->scope, figure, NULL, measure.value, unit,
				  coverage_of(&measure) });
}

static void put_scope(const struct sink *sink, const char *scope)
{
	g_autoptr(GArray) rows = show_rows(sink->page->overview, scope);

	for_each(const struct span *, phase, sink->page->overview->phases) {
		const struct summary *summary = span_summary(phase, scope);

		for_each_value(const struct row, row, rows)
			if (summary)
				put_figure(sink, phase, summary, row->name);
	}
}

static void put_rankings(const struct sink *sink, const struct span *phase)
{
	const GPtrArray *figures = figures_in(LIST_SUFFERING);

	for_each(const struct summary *, cgroup, phase->cgroups)
		for_each(const struct figure *, figure, figures)
			put_figure(sink, phase, cgroup, figure->name);
	for_each_value(const struct total, total, phase->labels) {
		const struct series *series = total->series;

		put(sink, (struct datum){ phase->phase, series->scope, series->metric->name,
					  series->label, total->value, series->metric->unit,
					  total->coverage });
	}
}

static int put_events_and_results(const struct sink *sink)
{
	const struct page *page = sink->page;
	g_autoptr(GPtrArray) kills = NULL;
	g_autoptr(GPtrArray) scores = NULL;
	g_autoptr(GArray) losses = NULL;

	TRY(store_events(page->store, page->overview->pick, (struct event_filter){ "oom" },
			 &kills));
	TRY(scores_read(page->store, page->overview->pick, SCORES_BY_PHASE, &scores));
	TRY(losses_read(page->store, page->overview->pick, &losses));
	for_each(const struct run_event *, kill, kills)
		put(sink, (struct datum){ kill->phase, NULL, "oom", event_text(kill, "victim"),
					  event_number(kill, "rss_bytes"), "bytes", NAN });
	for_each(const struct score *, score, scores)
		put(sink, (struct datum){ score->phase, NULL, "result", score->result.name,
					  score->result.value, score->result.unit, NAN });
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
	for_each(const struct span *, phase, overview->phases)
		put(&sink,
		    (struct datum){ phase->phase, NULL, "length", NULL, phase->seconds, "s", NAN });
	for_each(const char *, scope, overview->scopes)
		put_scope(&sink, scope);
	for_each(const struct span *, phase, overview->phases)
		if (!page->options->scope)
			put_rankings(&sink, phase);
	for_each_value(const struct total, total, overview->totals->all)
		if (series_is_whole(total->series) &&
		    total->series->scope_type == SCOPE_TYPE_SYSTEM &&
		    g_str_has_prefix(total->series->metric->name, "self."))
			put(&sink, (struct datum){ NULL, SCOPE_SYSTEM, total->series->metric->name,
						   NULL, total->value, total->series->metric->unit,
						   total->coverage });
	return 0;
}
