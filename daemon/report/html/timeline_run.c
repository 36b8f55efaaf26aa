// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of one run: its charts, heat maps and MGLRU generations. */
#include "analyse/recipe.h"
#include "analyse/run/marks.h"
#include "report/html/timeline.h"

enum {
	MOST_MARKS_OF_A_KIND = 200,
	BINS_PER_HEAT_COLUMN = 4
};

/* The sum of a stack's lines. Its highest samples are not the sum of theirs. */
static struct binned *series_of_stack(const struct chart *chart)
{
	struct binned *total = binned_new();

	for_each_value(const struct line, line, chart->lines)
		if (line->binned)
			g_array_append_vals(total->terms, line->binned->terms->data,
					    line->binned->terms->len);
	return total;
}

/* Returns whether it was measured. */
static bool add_chart(struct timeline *timeline, const char *id, const struct totals *totals)
{
	const GPtrArray *figures = figures_in(LIST_CHART);
	struct chart *chart = NULL;
	bool measured = false;

	for_each(const struct figure *, figure, figures) {
		const struct figure_chart plan = figure_chart_in(totals->system, figure);
		const char *name = figure->in[LIST_CHART].label;

		if (!streq(plan.id, id) ||
		    (figure->member && !measure_figure(totals->system, figure).measured))
			continue;

		struct binned *binned =
			timeline_keep(timeline, binned_of_figure(figure, totals->system));

		measured |= binned != NULL;
		chart = timeline_chart(timeline,
				       &(struct chart){ id, plan.title, plan.unit, plan.note,
							plan.stacked ? CHART_STACK : CHART_LINES });
		chart_add_line(chart, name,
			       streq(name, "free") ? COLOR_GREY
						   : chart->lines->len % PALETTE_COLORS,
			       binned);
	}
	if (chart && chart->style == CHART_STACK)
		chart->total = timeline_keep(timeline, series_of_stack(chart));
	return measured;
}

static bool has_any(const struct totals *totals, const char *name)
{
	const struct measure measure = measure_named(totals->system, name);

	return measure_has_any(&measure, name);
}

/* For a figure whose chart or heat map is left out unless it has something to show. */
static bool has_something(const struct totals *totals, const struct figure *figure)
{
	return has_any(totals, figure->name) &&
	       (!figure->only_if || has_any(totals, figure->only_if));
}

static bool is_wanted(const struct totals *totals, const struct figure_chart *plan)
{
	for_each(const struct figure *, figure, figures_in(LIST_CHART))
		if (streq(figure->in[LIST_CHART].key, plan->id) && has_something(totals, figure))
			return true;
	return !plan->if_any;
}

/* The charts that figures name, and the catalogue has no plan of. */
static void add_own_charts(struct timeline *timeline, const struct totals *totals,
			   GHashTable *known)
{
	unsigned int count = 0;

	for_each(const struct figure *, figure, figures_in(LIST_CHART)) {
		const struct figure_chart plan = figure_chart(figure);

		if ((!plan.if_any || has_something(totals, figure)) &&
		    g_hash_table_add(known, (void *)plan.id) && count++ < TIMELINE_MOST_OWN_CHARTS)
			add_chart(timeline, plan.id, totals);
	}
	if (count > TIMELINE_MOST_OWN_CHARTS)
		g_string_append_printf(timeline->remarks,
				       " Of your %u series that are not zero, %d are drawn.", count,
				       TIMELINE_MOST_OWN_CHARTS);
}

static void add_charts(struct timeline *timeline, const struct totals *totals)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	bool measured = false;

	timeline_add_progress(timeline, totals->all, &(struct line){});
	for (const struct figure_chart *plan = figure_charts; plan->id; plan++) {
		g_hash_table_add(known, (void *)plan->id);
		if ((plan->stands_in && measured) || !is_wanted(totals, plan))
			continue;
		if (plan->stands_in)
			g_ptr_array_remove_index(timeline->charts, timeline->charts->len - 1);
		measured = add_chart(timeline, plan->id, totals);
	}
	add_own_charts(timeline, totals, known);
}

static void add_heat_maps(struct timeline *timeline, const struct totals *totals)
{
	const GPtrArray *figures = figures_in(LIST_HEAT);

	timeline->empty[SECTION_LATENCY] = "Not measured: latencies come from the eBPF probes.";
	for_each(const struct figure *, figure, figures) {
		if (figure->in[LIST_HEAT].place >= PLACE_IF_ANY && !has_something(totals, figure))
			continue;

		const struct chart like = { figure->parsed->histogram, figure->in[LIST_HEAT].label,
					    "ns", .style = CHART_HEAT, .section = SECTION_LATENCY };
		struct binned *binned =
			timeline_keep(timeline, binned_of_figure(figure, totals->system));

		chart_add_line(timeline_chart(timeline, &like), like.title, 0, binned);
		if (!binned)
			continue;
		binned->histogram = like.id;
		timeline->empty[SECTION_LATENCY] = "The probes that were on timed no events.";
	}
}

/* Generations are recorded by node, and only while they exist. NULL if this one never did. */
static struct binned *series_of_generation(const GArray *totals, const char *metric,
					   const char *label)
{
	struct binned *binned = NULL;

	for_each_value(const struct total, total, totals)
		if (streq(total->series->metric->name, metric) &&
		    streq(total->series->label, label)) {
			binned = binned ?: binned_new();
			binned->sparse = true;
			binned_add_term(binned, total, 1);
		}
	return binned;
}

static void add_generations(struct timeline *timeline, const GArray *totals, const char *metric,
			    const char *title)
{
	static const char *const oldest_first[][2] = {
		{ "3", "3 (oldest)" }, { "2", "2" }, { "1", "1" }, { "0", "0 (youngest)" }
	};
	const struct chart like = { metric, title, "pages", .style = CHART_STACK,
				    .section = SECTION_GENERATIONS };

	for (unsigned int i = 0; i < G_N_ELEMENTS(oldest_first); i++) {
		struct binned *binned = series_of_generation(totals, metric, oldest_first[i][0]);

		if (timeline_keep(timeline, binned))
			chart_add_line(timeline_chart(timeline, &like), oldest_first[i][1],
				       COLOR_RAMP + i, binned);
	}
}

static int add_marks(struct timeline *timeline, struct store *store, const struct pick *pick)
{
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	TRY(marks_read(store, pick, MOST_MARKS_OF_A_KIND, &marks, &more));
	for_each(const struct run_event *, mark, marks) {
		const double gap_s = streq(mark->kind, "gap") ? event_number(mark, "seconds") : 0;
		g_autofree char *text = mark_text(mark);

		timeline_add_event(timeline, mark->at_seconds, fmax(0, gap_s), mark->kind, text);
	}
	if (more)
		g_string_append_printf(timeline->remarks,
				       " Only %d events of a kind are marked, the largest.",
				       MOST_MARKS_OF_A_KIND);
	return 0;
}

int timeline_write_run(struct document *html, struct store *store, const struct pick *pick,
		       unsigned int bins)
{
	scoped(timeline_free) struct timeline *timeline = timeline_new();
	scoped(totals_free) struct totals *totals = NULL;
	const double bin_s = pick_seconds(pick) / MAX(bins, TIMELINE_LEAST_BINS);

	timeline->started = pick->run->started;
	if (pick->run->untimed)
		timeline->empty[SECTION_TIMELINES] =
			"The samples have no times. Import them with --interval to plot them.";
	for_each_value(const struct slice, slice, pick->slices)
		timeline_add_phase(timeline, slice->phase->name, (double)slice->from_ns / NS_PER_S,
				   (double)slice->to_ns / NS_PER_S);
	TRY(add_marks(timeline, store, pick));
	TRY(binned_totals(store, pick, &totals));
	timeline->bin_s = bin_s;
	TRY(timeline_add_account(timeline, store, pick));
	add_charts(timeline, totals);
	timeline->bin_s = bin_s * BINS_PER_HEAT_COLUMN;
	add_heat_maps(timeline, totals);
	timeline->bin_s = bin_s;
	add_generations(timeline, totals->all, "mglru.gen.anon", "Anonymous");
	add_generations(timeline, totals->all, "mglru.gen.file", "File");
	TRY(timeline_read(timeline, store, pick, NULL));
	timeline_write(html, timeline);
	return 0;
}
