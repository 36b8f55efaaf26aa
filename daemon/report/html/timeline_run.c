// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of one run: its charts, heat maps and MGLRU generations. */
#include "analyse/run/marks.h"
#include "report/curves.h"
#include "report/html/timeline.h"

enum {
	MOST_MARKS_OF_A_KIND = 200,
	BINS_PER_HEAT_COLUMN = 4
};

/* The sum of a stack's lines. Its highest samples are not the sum of theirs. */
static struct trace *trace_of_stack(const struct chart *chart)
{
	struct trace *total = trace_new();

	for_each_value(const struct line, line, chart->lines)
		if (line->trace)
			g_array_append_vals(total->terms, line->trace->terms->data,
					    line->trace->terms->len);
	return total;
}

static bool add_chart(struct timeline *timeline, const struct chart_plan *plan,
		      const GArray *totals, double bin_s)
{
	const struct chart like = { plan->id, plan->title, curve_find(plan->curves[0])->unit,
				    plan->note, plan->stacked ? CHART_STACK : CHART_LINES };
	struct chart *chart = timeline_chart(timeline, &like);

	for (unsigned int i = 0; plan->curves[i]; i++) {
		const struct curve *curve = curve_find(plan->curves[i]);

		chart_add_line(chart, curve->name, streq(curve->name, "free") ? COLOR_GREY : i,
			       timeline_keep(timeline, curve_trace(curve, totals), bin_s));
	}
	if (plan->stacked)
		chart->total = timeline_keep(timeline, trace_of_stack(chart), bin_s);
	return chart_is_measured(chart);
}

static void add_charts(struct timeline *timeline, const GArray *totals, double bin_s)
{
	bool measured = false;

	timeline_add_progress(timeline, totals, &(struct line){}, bin_s);
	for (const struct chart_plan *plan = run_charts; plan->id; plan++) {
		if (plan->stands_in && measured)
			continue;
		if (plan->stands_in)
			g_ptr_array_remove_index(timeline->charts, timeline->charts->len - 1);
		measured = add_chart(timeline, plan, totals, bin_s);
	}
}

static void add_heat_maps(struct timeline *timeline, const GArray *totals, double bin_s)
{
	timeline->empty[SECTION_LATENCY] = "Not measured: latencies come from the eBPF probes.";
	for (const struct heat_plan *plan = heat_maps; plan->histogram; plan++) {
		const struct chart like = { plan->histogram, plan->title, "ns", .style = CHART_HEAT,
					    .section = SECTION_LATENCY };
		struct trace *trace =
			timeline_keep(timeline, trace_of_sum(totals, plan->counter, 1), bin_s);

		chart_add_line(timeline_chart(timeline, &like), plan->title, 0, trace);
		if (!trace)
			continue;
		trace->histogram = plan->histogram;
		timeline->empty[SECTION_LATENCY] = "The probes that were on timed no events.";
	}
}

/* Generations are recorded by node, and only while they exist. NULL if this one never did. */
static struct trace *trace_of_generation(const GArray *totals, const char *metric,
					 const char *label)
{
	struct trace *trace = NULL;

	for_each_value(const struct total, total, totals)
		if (streq(total->series->metric->name, metric) &&
		    streq(total->series->label, label)) {
			trace = trace ?: trace_new();
			trace->sparse = true;
			trace_add_term(trace, total, 1);
		}
	return trace;
}

static void add_generations(struct timeline *timeline, const GArray *totals, const char *metric,
			    const char *title, double bin_s)
{
	static const char *const oldest_first[][2] = {
		{ "3", "3 (oldest)" }, { "2", "2" }, { "1", "1" }, { "0", "0 (youngest)" }
	};
	const struct chart like = { metric, title, "pages", .style = CHART_STACK,
				    .section = SECTION_GENERATIONS };

	for (unsigned int i = 0; i < G_N_ELEMENTS(oldest_first); i++) {
		struct trace *trace = trace_of_generation(totals, metric, oldest_first[i][0]);

		if (timeline_keep(timeline, trace, bin_s))
			chart_add_line(timeline_chart(timeline, &like), oldest_first[i][1],
				       COLOR_RAMP + i, trace);
	}
}

static int add_marks(struct timeline *timeline, struct store *store, const struct pick *pick)
{
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	TRY(marks_read(store, pick, MOST_MARKS_OF_A_KIND, &marks, &more));
	for_each(const struct mark *, mark, marks)
		timeline_add_event(timeline, mark->at_s, mark->gap_s, mark->kind, mark->text);
	if (more)
		g_string_append_printf(timeline->remarks,
				       " Only %d events of a kind are marked, the largest.",
				       MOST_MARKS_OF_A_KIND);
	return 0;
}

int timeline_of_run(struct store *store, const struct pick *pick, unsigned int bins,
		    struct timeline **timeline)
{
	const double bin_s = pick_seconds(pick) / bins;
	g_autoptr(GArray) totals = NULL;

	*timeline = timeline_new();
	(*timeline)->started = pick->run->started;
	if (pick->run->untimed)
		(*timeline)->empty[SECTION_TIMELINES] =
			"The samples have no times. Import them with --interval to plot them.";
	for_each_value(const struct slice, slice, pick->slices)
		timeline_add_phase(*timeline, slice->phase->name, (double)slice->from_ns / NS_PER_S,
				   (double)slice->to_ns / NS_PER_S);
	TRY(add_marks(*timeline, store, pick));
	TRY(trace_totals(store, pick, &totals));
	add_charts(*timeline, totals, bin_s);
	add_heat_maps(*timeline, totals, bin_s * BINS_PER_HEAT_COLUMN);
	add_generations(*timeline, totals, "mglru.gen.anon", "Anonymous", bin_s);
	add_generations(*timeline, totals, "mglru.gen.file", "File", bin_s);
	return traces_read(store, pick, NULL, (*timeline)->traces);
}
