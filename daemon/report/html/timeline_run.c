// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of one run: its charts, heat maps and MGLRU generations. */
#include "analyse/recipe.h"
#include "analyse/run/marks.h"
#include "analyse/run/ranking.h"
#include "report/html/timeline.h"

enum {
	MOST_MARKS_OF_A_KIND = 200,
	BINS_PER_HEAT_COLUMN = 4,
	/* The runs of a page share these. */
	PAGE_BINS = 1500,
	PAGE_CGROUPS = 24,
	STALLS_LISTED = 10,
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
static bool add_chart(struct timeline *timeline, const char *id, const struct scope_totals *scope)
{
	const GPtrArray *figures = figures_in(LIST_CHART);
	struct chart *chart = NULL;
	bool measured = false;

	for_each(const struct figure *, figure, figures) {
		const struct figure_chart plan = figure_chart_in(scope, figure);
		const char *name = figure->in[LIST_CHART].label;

		if (!streq(plan.id, id) || !timeline_takes(timeline, figure) ||
		    (figure->member && !measure_figure(scope, figure).measured))
			continue;

		struct binned *binned = timeline_keep(timeline, binned_of_figure(figure, scope));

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

static bool has_any(const struct scope_totals *scope, const char *name)
{
	const struct measure measure = measure_named(scope, name);

	return measure_has_any(&measure, name);
}

/* For a figure whose chart or heat map is left out unless it has something to show. */
static bool has_something(const struct scope_totals *scope, const struct figure *figure)
{
	return has_any(scope, figure->name) &&
	       (!figure->only_if || has_any(scope, figure->only_if));
}

static bool is_wanted(const struct scope_totals *scope, const struct figure_chart *plan)
{
	for_each(const struct figure *, figure, figures_in(LIST_CHART))
		if (streq(figure->in[LIST_CHART].key, plan->id) && has_something(scope, figure))
			return true;
	return !plan->if_any;
}

/* The charts that figures name, and the catalogue has no plan of. */
static void add_own_charts(struct timeline *timeline, const struct scope_totals *scope,
			   GHashTable *known)
{
	unsigned int count = 0;

	for_each(const struct figure *, figure, figures_in(LIST_CHART)) {
		const struct figure_chart plan = figure_chart(figure);

		if (timeline_takes(timeline, figure) &&
		    (!plan.if_any || has_something(scope, figure)) &&
		    g_hash_table_add(known, (void *)plan.id) && count++ < TIMELINE_MOST_OWN_CHARTS)
			add_chart(timeline, plan.id, scope);
	}
	timeline_count_own_charts(timeline, count);
}

static void add_charts(struct timeline *timeline, const struct scope_totals *scope)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *charts = timeline->set->charts;
	unsigned int before = 0;
	bool measured = false;

	for (const struct figure_chart *plan = figure_charts; plan->id; plan++) {
		g_hash_table_add(known, (void *)plan->id);
		if ((plan->stands_in && measured) || !is_wanted(scope, plan))
			continue;
		if (plan->stands_in && charts->len > before)
			g_ptr_array_remove_index(charts, charts->len - 1);
		before = charts->len;
		measured = add_chart(timeline, plan->id, scope);
	}
	add_own_charts(timeline, scope, known);
}

static void add_heat_maps(struct timeline *timeline, const struct scope_totals *scope)
{
	const GPtrArray *figures = figures_in(LIST_HEAT);

	timeline->set->empty[SECTION_LATENCY] =
		"Not measured: latencies come from the eBPF probes.";
	for_each(const struct figure *, figure, figures) {
		if (!timeline_takes(timeline, figure) ||
		    (figure->in[LIST_HEAT].place >= PLACE_IF_ANY && !has_something(scope, figure)))
			continue;

		const struct chart like = { figure->parsed->histogram, figure->in[LIST_HEAT].label,
					    "ns", .style = CHART_HEAT, .section = SECTION_LATENCY };
		struct binned *binned = timeline_keep(timeline, binned_of_figure(figure, scope));

		chart_add_line(timeline_chart(timeline, &like), like.title, 0, binned);
		if (!binned)
			continue;
		binned->histogram = like.id;
		timeline->set->empty[SECTION_LATENCY] = "The probes that were on timed no events.";
	}
}

/* Generations are recorded by node, and only while they exist. NULL if this one never did. */
static struct binned *series_of_generation(const GArray *totals, const char *scope,
					   const char *metric, const char *label)
{
	struct binned *binned = NULL;

	for_each_value(const struct total, total, totals)
		if (streq(total->series->metric->name, metric) &&
		    streq(total->series->scope, scope) && streq(total->series->label, label)) {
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
		struct binned *binned = series_of_generation(totals, timeline->set->scope, metric,
							     oldest_first[i][0]);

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
	for_each(const struct run_event *, mark, marks)
		timeline_add_event(timeline, mark, 0, NULL);
	if (more)
		g_string_append_printf(timeline->remarks,
				       " Only %d events of a kind are marked, the largest.",
				       MOST_MARKS_OF_A_KIND);
	return 0;
}

static int fill_set(struct timeline *timeline, struct store *store, const struct pick *pick,
		    const struct totals *totals, double bin_s)
{
	const struct scope_totals *scope =
		g_hash_table_lookup(totals->by_scope, timeline->set->scope);
	const enum scope_type type = scope_type_of(timeline->set->scope);

	if (pick->run->untimed)
		timeline->set->empty[SECTION_TIMELINES] =
			"The samples have no times. Import them with --interval to plot them.";
	if (!scope)
		return 0;
	timeline->bin_s = bin_s;
	if (type != SCOPE_TYPE_CGROUP)
		TRY(timeline_add_account(timeline, store, pick));
	timeline_add_progress(timeline, totals->all, &(struct line){});
	add_charts(timeline, scope);
	if (type == SCOPE_TYPE_WORKLOAD)
		return 0;
	timeline->bin_s = bin_s * BINS_PER_HEAT_COLUMN;
	add_heat_maps(timeline, scope);
	timeline->bin_s = bin_s;
	add_generations(timeline, totals->all, "mglru.gen.anon", "Anonymous");
	add_generations(timeline, totals->all, "mglru.gen.file", "File");
	return 0;
}

static void add_sets(struct timeline *timeline, const struct overview *overview, const char *glob,
		     unsigned int runs)
{
	g_autoptr(GPtrArray) cgroups = ranking_of_scopes(overview->totals);

	timeline_add_sets(timeline, cgroups, span_summary(overview->whole, SCOPE_WORKLOAD), glob,
			  MAX(PAGE_CGROUPS / runs, TIMELINE_LEAST_CGROUPS));
}

int timeline_fill_run(struct timeline *timeline, struct store *store,
		      const struct overview *overview, const char *glob, unsigned int runs)
{
	const struct pick *pick = overview->pick;
	const struct stalls_query stalls = { pick, overview->totals, STALLS_LISTED, glob };
	scoped(totals_free) struct totals *totals = NULL;

	timeline->started = pick->run->started;
	for_each_value(const struct slice, slice, pick->slices)
		timeline_add_phase(timeline, slice->phase->name, (double)slice->from_ns / NS_PER_S,
				   (double)slice->to_ns / NS_PER_S);
	add_sets(timeline, overview, glob, runs);
	TRY(add_marks(timeline, store, pick));
	TRY(timeline_add_stalls(timeline, store, &stalls, NULL, NULL));
	TRY(timeline_totals(timeline, store, pick, &totals));
	for_each(struct chart_set *, set, timeline->sets) {
		timeline->set = set;
		TRY(fill_set(timeline, store, pick, totals,
			     pick_seconds(pick) / timeline_bins(timeline, PAGE_BINS / runs)));
	}
	return timeline_read(timeline, store, pick, NULL);
}
