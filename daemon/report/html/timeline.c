// SPDX-License-Identifier: GPL-2.0-or-later
/* A timeline as data: its sets of charts, its phases and its events. */
#include "report/html/timeline.h"

#include "analyse/metrics.h"
#include "analyse/run/marks.h"
#include "base/json.h"
#include "store/scope.h"

enum {
	TIME_DIGITS = 12,
	LEAST_BINS = 80,
	COARSER = 3, /* are the sets that the page does not open with, which may be many */
};

static void timeline_free(struct timeline *timeline)
{
	owner_free(timeline->owner);
}

GPtrArray *timelines_new(void)
{
	return list_owning(timeline_free);
}

struct timeline *timelines_add(GPtrArray *timelines)
{
	struct owner *owner = owner_new();
	struct timeline *timeline = OWNED(owner, struct timeline, 1);

	*timeline = (struct timeline){
		.id = text_phrase("timeline-%u", timelines->len + 1),
		.started = NAN,
		.sets = owned_list(owner),
		.series = own(owner, binned_array_new(), g_ptr_array_unref),
		.unread = owned_list(owner),
		.phases = owned_string(owner),
		.events = owned_string(owner),
		.runs = owned_string(owner),
		.remarks = owned_string(owner),
		.stalls = owned_array(owner, struct listed_stall),
		.stall_notes = owned_list(owner),
		.owner = owner,
	};
	g_ptr_array_add(timelines, timeline);
	return timeline;
}

static void add_set(struct timeline *timeline, const char *scope)
{
	struct chart_set *set = OWNED(timeline->owner, struct chart_set, 1);

	*set = (struct chart_set){ text_intern(scope),
				   text_phrase("%s-%u", timeline->id, timeline->sets->len + 1),
				   owned_list(timeline->owner),
				   { [SECTION_TIMELINES] = "There are no samples to plot." } };
	g_ptr_array_add(timeline->sets, set);
}

void timeline_add_sets(struct timeline *timeline, const GPtrArray *cgroups, bool has_workload,
		       const char *glob, unsigned int most)
{
	const bool workload_leads = scope_names_workload(glob);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();

	for_each(char *, scope, cgroups)
		if (workload_leads || scope_matches(glob, scope))
			g_ptr_array_add(chosen, scope);
	for_each(char *, scope, cgroups)
		if (!scope_matches(glob, scope) && scope_contains(glob, scope))
			g_ptr_array_add(chosen, scope);
	if (chosen->len > most)
		g_string_append_printf(
			timeline->remarks,
			" The %u cgroups that suffered most can be chosen; --scope gives others.",
			most);
	g_ptr_array_set_size(chosen, (int)MIN(chosen->len, most));

	const int place = scope_narrows_cgroups(glob) ? (int)chosen->len : 0;

	g_ptr_array_insert(chosen, place, SCOPE_SYSTEM);
	if (has_workload)
		g_ptr_array_insert(chosen, place + !workload_leads, SCOPE_WORKLOAD);
	if (has_workload && !g_strcmp0(glob, SCOPE_SERVER))
		g_ptr_array_insert(chosen, 0, SCOPE_SERVER);
	for_each(const char *, scope, chosen)
		add_set(timeline, scope);
}

bool timeline_has_scope(const struct timeline *timeline, const char *scope)
{
	for_each(const struct chart_set *, set, timeline->sets)
		if (!g_strcmp0(set->scope, scope))
			return true;
	return false;
}

static bool is_of_a_set(const struct series *series, void *timeline)
{
	return series->scope_type == SCOPE_TYPE_SYSTEM ||
	       (series->metric->kind != METRIC_HISTOGRAM &&
		timeline_has_scope(timeline, series->scope));
}

int timeline_totals(const struct timeline *timeline, struct store *store, const struct pick *pick,
		    struct totals **totals)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = is_of_a_set,
					      .context = (void *)timeline };

	return totals_read(store, pick, &filter, totals);
}

bool timeline_takes(const struct timeline *timeline, const struct figure *figure)
{
	const enum scope_type type = scope_type_of(timeline->set->scope);

	return figure_is_of_workload(figure->name) == (type == SCOPE_TYPE_WORKLOAD) &&
	       (!figure->member || type == SCOPE_TYPE_SYSTEM);
}

unsigned int timeline_bins(const struct timeline *timeline, unsigned int bins)
{
	return MAX(timeline->set == timeline->sets->pdata[0] ? bins : bins / COARSER, LEAST_BINS);
}

struct chart *timeline_chart(struct timeline *timeline, const struct chart *like)
{
	for_each(struct chart *, chart, timeline->set->charts)
		if (streq(chart->id, like->id))
			return chart;

	struct chart *chart = OWNED(timeline->owner, struct chart, 1);

	*chart = *like;
	chart->lines = owned_array(timeline->owner, struct line);
	g_ptr_array_add(timeline->set->charts, chart);
	return chart;
}

void chart_add_line(struct chart *chart, const char *name, unsigned int color,
		    const struct binned *binned)
{
	const struct line line = { name, color, binned };

	g_array_append_val(chart->lines, line);
}

struct binned *timeline_keep(struct timeline *timeline, struct binned *binned)
{
	if (binned) {
		binned->bin_s = timeline->bin_s;
		binned->number = timeline->series->len;
		g_ptr_array_add(timeline->series, binned);
		g_ptr_array_add(timeline->unread, binned);
	}
	return binned;
}

/* Tells the page whose the unread series are, and how the axis differs from that run's own time. */
static void add_run(struct timeline *timeline, const struct pick *pick, const double *shift_s)
{
	GString *json = timeline->runs;

	json_open(json, NULL, '{');
	json_uint(json, "id", (uint64_t)pick->run->id);
	json_uint(json, "firstNumber", timeline->series->len - timeline->unread->len);
	json_open(json, "shifts", '[');
	for_each_value(const struct slice, slice, pick->slices) {
		const double shift = shift_s[slice->phase->seq - 1];

		json_open(json, NULL, '[');
		timeline_add_time(json, NULL, (double)slice->from_ns / NS_PER_S + shift);
		json_real(json, NULL, shift, TIME_DIGITS);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_close(json, '}');
}

int timeline_read(struct timeline *timeline, struct store *store, const struct pick *pick,
		  const double *shift_s)
{
	if (shift_s)
		add_run(timeline, pick, shift_s);
	TRY(binned_read(store, pick, shift_s, timeline->unread));
	g_ptr_array_set_size(timeline->unread, 0);
	return 0;
}

void timeline_add_progress(struct timeline *timeline, const GArray *totals, const struct line *like)
{
	for_each_value(const struct total, total, totals) {
		const struct metric *metric = total->series->metric;

		if (!g_str_has_prefix(metric->name, PROGRESS_PREFIX) ||
		    !series_is_whole(total->series))
			continue;

		const char *name = metric->name + strlen(PROGRESS_PREFIX);
		const char *unit = base_unit_of(metric->unit).name ?: "";
		const bool is_rate = !streq(unit, "ns");
		const struct chart plan = {
			.id = metric->name,
			.title = is_rate ? "Throughput" : "Benchmark latency",
			.unit = g_str_has_prefix(unit, "1/") ? name : unit,
			.note = "as the benchmark printed it",
			.style = timeline->aligned ? CHART_RUNS : CHART_LINES,
		};
		struct binned *binned = timeline_keep(timeline, binned_new());

		binned_add_term(binned, total, 1);
		chart_add_line(timeline_chart(timeline, &plan), like->name ?: name, like->color,
			       binned);
	}
}

void timeline_add_time(GString *json, const char *key, double seconds)
{
	json_real(json, key, rint(seconds * 1e3) / 1e3, TIME_DIGITS);
}

void timeline_add_phase(struct timeline *timeline, const char *name, double start_s, double end_s)
{
	if (!timeline->phases->len)
		timeline->start_s = start_s;
	timeline->end_s = end_s;
	json_open(timeline->phases, NULL, '{');
	json_text(timeline->phases, "name", name);
	timeline_add_time(timeline->phases, "start", start_s);
	timeline_add_time(timeline->phases, "end", end_s);
	json_close(timeline->phases, '}');
}

void timeline_add_event(struct timeline *timeline, const struct run_event *event, double shift_s,
			const char *run)
{
	/* Under overlaid runs, one run's gap would hatch them all. */
	const bool is_gap = streq(event->kind, "gap") && !timeline->aligned;
	g_autofree char *text = mark_text(event);

	json_open(timeline->events, NULL, '{');
	json_text(timeline->events, "kind", event->kind);
	json_text(timeline->events, "text", text_both(run, ": ", text));
	json_real(timeline->events, "at", event->at_seconds + shift_s, TIME_DIGITS);
	timeline_add_time(timeline->events, "gap",
			  is_gap ? fmax(0, event_number(event, "seconds")) : 0);
	if (streq(event->kind, "stall")) {
		json_real(timeline->events, "ns", event_number(event, "ns"), TIME_DIGITS);
		json_text(timeline->events, "cgroup", event_text(event, "cgroup"));
	}
	json_close(timeline->events, '}');
}

void timeline_count_own_charts(struct timeline *timeline, unsigned int count)
{
	if (count > TIMELINE_MOST_OWN_CHARTS)
		g_string_append_printf(timeline->remarks,
				       " Of your %u series that are not zero, %d are drawn.", count,
				       TIMELINE_MOST_OWN_CHARTS);
}

static bool has_latencies(const struct binned *binned)
{
	for_each_value(const struct latencies, column, binned->latencies)
		for (unsigned int row = 0; row < LATENCY_ROWS; row++)
			if (column->counts[row])
				return true;
	return false;
}

/* An import without times has series, but no bins. */
bool chart_has_bins(const struct chart *chart)
{
	for_each_value(const struct line, line, chart->lines)
		if (line->binned && line->binned->bins->len)
			return true;
	return false;
}

bool chart_is_drawn(const struct chart *chart)
{
	return chart_has_bins(chart) &&
	       (chart->style != CHART_HEAT ||
		has_latencies(g_array_index(chart->lines, struct line, 0).binned));
}

bool chart_set_draws(const struct chart_set *set, enum chart_section section)
{
	for_each(const struct chart *, chart, set->charts)
		if (chart->section == section && chart_is_drawn(chart))
			return true;
	return false;
}

unsigned int chart_set_samples(const struct chart_set *set)
{
	unsigned int most = 0;

	for_each(const struct chart *, chart, set->charts)
		for_each_value(const struct line, line, chart->lines)
			most = MAX(most, line->binned ? line->binned->samples : 0);
	return most;
}

bool timeline_is_drawn(const struct timeline *timeline)
{
	for_each(const struct chart_set *, set, timeline->sets)
		if (chart_set_draws(set, SECTION_TIMELINES))
			return timeline->end_s > timeline->start_s;
	return false;
}
