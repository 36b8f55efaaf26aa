// SPDX-License-Identifier: GPL-2.0-or-later
/* One figure a row, in full precision. What is not measured has a row with no value. */

#include "analyse/metrics.h"
#include "analyse/run/audit.h"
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
	const struct measure *interval; /* NULL if the value is exact */
};

static void put(const struct page *page, struct datum datum)
{
	table_int(page->data, page->run->id);
	table_text(page->data, page->run->name);
	table_text(page->data, datum.phase ? datum.phase->name : NULL);
	table_real(page->data, datum.phase ? (double)datum.phase->seq : NAN);
	table_text(page->data, datum.scope);
	table_text(page->data, datum.figure);
	table_text(page->data, datum.label);
	table_real(page->data, datum.value);
	table_text(page->data, datum.unit);
	table_real(page->data, datum.coverage);
	table_real(page->data, datum.interval ? datum.interval->low : datum.value);
	table_real(page->data, !datum.interval		     ? datum.value
			       : isinf(datum.interval->high) ? NAN
							     : datum.interval->high);
}

/* As in the `totals` view, time without a value counts as not covered. */
static double coverage_of(const struct measure *measure)
{
	if (measure->unknown_seconds > 0)
		return measure->coverage * measure->seconds /
		       (measure->seconds + measure->unknown_seconds);
	return measure->coverage;
}

void show_data_measure(const struct page *page, const struct span *phase, struct data_name name,
		       struct measure measure)
{
	measure = show_as_asked(page, measure);

	const bool is_rate = page->options->per_second && measure.kind == FIGURE_AMOUNT;
	const char *unit =
		measure.unit && is_rate ? text_phrase("%s/s", measure.unit) : measure.unit;

	/* Nothing bounds what a count gained while it was unknown. */
	if (measure_is_partial(&measure) && !is_rate && !measure.of_all_time)
		measure.high = INFINITY;
	put(page, (struct datum){ phase->phase, name.scope, name.figure, name.label, measure.value,
				  unit, coverage_of(&measure), &measure });
}

static void put_figure(const struct page *page, const struct span *phase,
		       const struct summary *summary, const char *figure)
{
	const char *item = figure_find(figure) ? strchr(figure, ITEM_MARK) : NULL;
	struct data_name name = { summary->scope, figure };

	if (item) {
		name.figure = text_phrase("%.*s", (int)(item - figure), figure);
		name.label = item + 1;
	}
	show_data_measure(page, phase, name, summary_measure(summary, figure));
}

static void put_scope(const struct page *page, const char *scope)
{
	g_autoptr(GArray) rows = show_rows(page->overview, scope);

	for_each(const struct span *, phase, page->overview->phases) {
		const struct summary *summary = span_summary(phase, scope);

		for_each_value(const struct row, row, rows)
			if (summary)
				put_figure(page, phase, summary, row->name);
	}
}

static void put_total(const struct page *page, const struct phase *phase, const struct total *total,
		      const char *label)
{
	const struct metric *metric = total->series->metric;

	put(page, (struct datum){ phase, total->series->scope, metric->name, label, total->value,
				  metric->unit, total->coverage });
}

static void put_rankings(const struct page *page, const struct span *phase)
{
	const GPtrArray *figures = figures_in(LIST_SUFFERING);

	for_each(const struct summary *, cgroup, phase->cgroups)
		for_each(const struct figure *, figure, figures)
			put_figure(page, phase, cgroup, figure->name);
	for_each_value(const struct total, total, phase->labels)
		put_total(page, phase->phase, total, total->series->label);
}

static int put_events_and_results(const struct page *page)
{
	g_autoptr(GPtrArray) kills = NULL;
	g_autoptr(GPtrArray) scores = NULL;
	g_autoptr(GArray) losses = NULL;

	TRY(store_events(page->store, page->overview->pick, (struct event_filter){ "oom" },
			 &kills));
	TRY(scores_read(page->store, page->overview->pick, SCORES_BY_PHASE, &scores));
	TRY(losses_read(page->store, page->overview->pick, &losses));
	for_each(const struct run_event *, kill, kills)
		put(page, (struct datum){ kill->phase, NULL, "oom", event_text(kill, "victim"),
					  event_number(kill, "rss_bytes"), "bytes", NAN });
	for_each(const struct score *, score, scores)
		put(page, (struct datum){ score->phase, NULL, "result", score->result.name,
					  score->result.value, score->result.unit, NAN });
	for_each_value(const struct named_count, loss, losses)
		put(page,
		    (struct datum){ NULL, NULL, "lost", loss->name, loss->count, "events", NAN });
	return 0;
}

static int put_mismatches(const struct page *page)
{
	scoped(audit_free) struct audit *audit = NULL;

	TRY(audit_read(page->store, page->overview->pick, &audit));
	for_each_value(const struct mismatch, one, audit->mismatches) {
		const char *text = text_both(mismatch_particulars(one), ". ", mismatch_advice(one));

		put(page, (struct datum){ one->first, one->scope, "mismatch", one->name,
					  one->probed, one->unit, NAN });
		put(page, (struct datum){ one->first, one->scope, "mismatch.against", one->name,
					  one->counted, one->unit, NAN });
		put(page, (struct datum){ one->first, one->scope, "mismatch.text", text, NAN, NULL,
					  NAN });
	}
	return 0;
}

int show_data(const struct page *page)
{
	const struct overview *overview = page->overview;

	TRY(put_events_and_results(page));
	TRY(put_mismatches(page));
	for_each(const struct span *, phase, overview->phases)
		put(page,
		    (struct datum){ phase->phase, NULL, "length", NULL, phase->seconds, "s", NAN });
	for_each(const char *, scope, overview->scopes)
		put_scope(page, scope);
	for_each(const struct span *, phase, overview->phases)
		if (!page->options->scope)
			put_rankings(page, phase);
	for_each_value(const struct total, total, overview->totals->all)
		if (series_is_whole(total->series) &&
		    total->series->scope_type == SCOPE_TYPE_SYSTEM &&
		    g_str_has_prefix(total->series->metric->name, "self."))
			put_total(page, NULL, total, NULL);
	return 0;
}
