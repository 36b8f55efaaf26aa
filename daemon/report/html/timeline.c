// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/timeline.h"

#include "analyse/metrics.h"
#include "base/json.h"
#include "base/lists.h"

enum {
	VALUE_DIGITS = 5,
	TIME_DIGITS = 12
};

static const char *const style_names[] = { "lines", "stack", "runs", "heat" };

static const struct {
	const char *id;
	const char *heading;
	const char *help;
} sections[SECTIONS] = {
	{ "timelines", "Timelines", NULL },
	{ "latency", "Latency", "How long each event took. The shade is how often that happened." },
	{ "generations", "MGLRU generations",
	  "Pages by age, over all cgroups and nodes. Eviction takes from the bottom." },
};

/* Lines with the same bins share one list of times. */
struct axes {
	GHashTable *indexes; /* by the JSON of an axis */
	GString *json;
};

static void chart_free(void *data)
{
	struct chart *chart = data;

	g_array_unref(chart->lines);
	g_free(chart);
}

struct timeline *timeline_new(void)
{
	struct timeline *timeline = NEW(struct timeline, 1);

	timeline->started = NAN;
	timeline->charts = g_ptr_array_new_with_free_func(chart_free);
	timeline->series = binned_array_new();
	timeline->unread = g_ptr_array_new();
	timeline->phases = g_string_new(NULL);
	timeline->events = g_string_new(NULL);
	timeline->remarks = g_string_new(NULL);
	timeline->empty[SECTION_TIMELINES] = "There are no samples to plot.";
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	g_ptr_array_unref(timeline->charts);
	g_ptr_array_unref(timeline->series);
	g_ptr_array_unref(timeline->unread);
	g_string_free(timeline->phases, true);
	g_string_free(timeline->events, true);
	g_string_free(timeline->remarks, true);
	g_free(timeline);
}

struct chart *timeline_chart(struct timeline *timeline, const struct chart *like)
{
	for_each(struct chart *, chart, timeline->charts)
		if (streq(chart->id, like->id))
			return chart;

	struct chart *chart = NEW(struct chart, 1);

	*chart = *like;
	chart->lines = g_array_new(false, true, sizeof(struct line));
	g_ptr_array_add(timeline->charts, chart);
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
		g_ptr_array_add(timeline->series, binned);
		g_ptr_array_add(timeline->unread, binned);
	}
	return binned;
}

int timeline_read(struct timeline *timeline, struct store *store, const struct pick *pick,
		  const double *shift_s)
{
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

static void add_time(GString *json, const char *key, double seconds)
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
	add_time(timeline->phases, "start", start_s);
	add_time(timeline->phases, "end", end_s);
	json_close(timeline->phases, '}');
}

void timeline_add_event(struct timeline *timeline, double at_s, double gap_s, const char *kind,
			const char *text)
{
	json_open(timeline->events, NULL, '{');
	json_text(timeline->events, "kind", kind);
	json_text(timeline->events, "text", text);
	add_time(timeline->events, "at", at_s);
	add_time(timeline->events, "gap", gap_s);
	json_close(timeline->events, '}');
}

static void add_values(GString *json, const char *name, const GArray *bins, size_t field)
{
	const bool is_time = field <= offsetof(struct bin, end_s);

	json_open(json, name, '[');
	for_each_value(const struct bin, bin, bins) {
		const double value = G_STRUCT_MEMBER(double, bin, field);

		if (is_time)
			add_time(json, NULL, value);
		else
			json_real(json, NULL, value, VALUE_DIGITS);
	}
	json_close(json, ']');
}

static unsigned int axis_index(struct axes *axes, const GArray *bins)
{
	g_autoptr(GString) axis = g_string_new("{");

	add_values(axis, "start", bins, offsetof(struct bin, start_s));
	add_values(axis, "end", bins, offsetof(struct bin, end_s));
	json_close(axis, '}');
	if (!g_hash_table_contains(axes->indexes, axis->str)) {
		const unsigned int next = g_hash_table_size(axes->indexes);

		g_hash_table_insert(axes->indexes, g_strdup(axis->str), GUINT_TO_POINTER(next));
		json_raw(axes->json, NULL, axis->str);
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(axes->indexes, axis->str));
}

static void write_line(GString *json, const char *key, struct axes *axes, const struct line *line,
		       bool extremes)
{
	const GArray *bins = line->binned->bins;

	json_open(json, key, '{');
	json_text(json, "name", line->name);
	json_uint(json, "color", line->color);
	json_uint(json, "axis", axis_index(axes, bins));
	add_values(json, "mean", bins, offsetof(struct bin, mean));
	if (extremes && line->binned->reduced) {
		add_values(json, "min", bins, offsetof(struct bin, min));
		add_values(json, "max", bins, offsetof(struct bin, max));
	}
	if (line->binned->coverage < 1) {
		json_open(json, "estimated", '[');
		for (unsigned int i = 0; i < bins->len; i++)
			if (g_array_index(bins, struct bin, i).estimated)
				json_uint(json, NULL, i);
		json_close(json, ']');
	}
	json_close(json, '}');
}

static void write_cells(GString *json, const struct binned *binned)
{
	json_open(json, "cells", '[');
	for_each_value(const struct latencies, column, binned->latencies) {
		unsigned int first = 0;
		unsigned int end = LATENCY_ROWS;

		while (end && !column->counts[end - 1])
			end--;
		while (first < end && !column->counts[first])
			first++;
		json_open(json, NULL, '[');
		json_uint(json, NULL, first);
		for (unsigned int row = first; row < end; row++)
			json_real(json, NULL, column->counts[row], TIME_DIGITS);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static const char *chart_note(const struct chart *chart)
{
	g_autoptr(GPtrArray) vague = g_ptr_array_new();
	const char *note = chart->note;
	bool estimated = false;

	for_each_value(const struct line, line, chart->lines) {
		estimated |= line->binned && binned_overall(line->binned).estimated;
		if (line->binned && line->binned->vague)
			g_ptr_array_add(vague, (void *)line->name);
	}
	if (estimated)
		note = text_both(note, "; ", "striped where sampled, and so estimated");
	if (vague->len)
		note = text_both(
			note, "; ",
			text_phrase("unknown where sampled%s%s",
				    chart->style == CHART_HEAT ? "" : ": ",
				    chart->style == CHART_HEAT ? "" : joined(vague, ", ")));
	return note ?: "";
}

static void write_chart(GString *json, struct axes *axes, const struct chart *chart)
{
	json_open(json, NULL, '{');
	json_text(json, "id", chart->id);
	json_text(json, "section", sections[chart->section].id);
	json_text(json, "title", chart->title);
	json_text(json, "unit", chart->unit);
	json_text(json, "style", style_names[chart->style]);
	json_text(json, "note", chart_note(chart));
	json_open(json, "missing", '[');
	for_each_value(const struct line, line, chart->lines)
		if (!line->binned)
			json_text(json, NULL, line->name);
	json_close(json, ']');
	json_open(json, "lines", '[');
	for_each_value(const struct line, line, chart->lines)
		if (line->binned)
			write_line(json, NULL, axes, line, chart->style != CHART_HEAT);
	json_close(json, ']');
	if (chart->total)
		write_line(json, "total", axes, &(struct line){ "total", COLOR_INK, chart->total },
			   true);
	if (chart->style == CHART_HEAT)
		write_cells(json, g_array_index(chart->lines, struct line, 0).binned);
	json_close(json, '}');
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
static bool has_bins(const struct chart *chart)
{
	for_each_value(const struct line, line, chart->lines)
		if (line->binned && line->binned->bins->len)
			return true;
	return false;
}

static bool is_drawn(const struct chart *chart)
{
	return has_bins(chart) &&
	       (chart->style != CHART_HEAT ||
		has_latencies(g_array_index(chart->lines, struct line, 0).binned));
}

static void write_members(GString *json, const char *key, const GString *members)
{
	json_open(json, key, '[');
	json_raw(json, NULL, members->str);
	json_close(json, ']');
}

static void write_data(struct document *html, const struct timeline *timeline)
{
	g_autoptr(GHashTable) indexes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) axes_json = g_string_new(NULL);
	g_autoptr(GString) json = g_string_new(NULL);
	struct axes axes = { indexes, axes_json };

	json_open(json, NULL, '{');
	json_bool(json, "aligned", timeline->aligned);
	add_time(json, "start", timeline->start_s);
	add_time(json, "end", timeline->end_s);
	json_real(json, "started", timeline->started, DBL_DIG);
	write_members(json, "phases", timeline->phases);
	write_members(json, "events", timeline->events);
	json_open(json, "charts", '[');
	for_each(const struct chart *, chart, timeline->charts)
		if (is_drawn(chart))
			write_chart(json, &axes, chart);
	json_close(json, ']');
	write_members(json, "axes", axes_json);
	json_close(json, '}');
	document_data(html, json);
}

static bool has_charts(const struct timeline *timeline, enum chart_section section)
{
	for_each(const struct chart *, chart, timeline->charts)
		if (chart->section == section && is_drawn(chart))
			return timeline->end_s > timeline->start_s;
	return false;
}

enum omission {
	NO_EVENTS,
	TOO_UNCERTAIN,
	NOT_MEASURED,
	OMISSIONS
};

static enum omission omission_of(const struct chart *chart)
{
	for_each_value(const struct line, line, chart->lines)
		if (line->binned && line->binned->vague)
			return TOO_UNCERTAIN;
	return has_bins(chart) ? NO_EVENTS : NOT_MEASURED;
}

/* Names the charts of a section that are left out for one reason. */
static void write_left_out(struct document *html, const struct timeline *timeline,
			   enum chart_section section, enum omission omission)
{
	static const char *const reasons[OMISSIONS] = { "No events were timed",
							"Unknown, as too little was sampled",
							"Not measured" };
	const char *titles = NULL;

	for_each(const struct chart *, chart, timeline->charts)
		if (chart->section == section && !is_drawn(chart) && omission_of(chart) == omission)
			titles = text_both(titles, " · ", chart->title);
	if (titles)
		document_add(html, omission == NO_EVENTS ? BLOCK_LINE : BLOCK_ABSENCE, "%s: %s",
			     reasons[omission], titles);
}

static void write_section(struct document *html, const struct timeline *timeline,
			  enum chart_section section)
{
	const bool drawn = has_charts(timeline, section);

	if (!drawn && !timeline->empty[section])
		return;
	if (section != SECTION_TIMELINES)
		document_add(html, BLOCK_HEADING, "%s", sections[section].heading);
	if (!drawn) {
		document_add(html, BLOCK_ABSENCE, "%s", timeline->empty[section]);
		return;
	}
	if (sections[section].help)
		document_add(html, BLOCK_LINE, "%s", sections[section].help);
	document_markup(html, "<div data-charts=\"%s\"></div>\n", sections[section].id);
	for (enum omission omission = 0; omission < OMISSIONS; omission++)
		write_left_out(html, timeline, section, omission);
}

void timeline_write(struct document *html, const struct timeline *timeline)
{
	bool reduced = false;

	for_each(const struct chart *, chart, timeline->charts)
		for_each_value(const struct line, line, chart->lines)
			reduced |=
				line->binned && line->binned->reduced && chart->style != CHART_HEAT;
	document_add(html, BLOCK_HEADING, "%s", sections[SECTION_TIMELINES].heading);
	if (!has_charts(timeline, SECTION_TIMELINES)) {
		write_section(html, timeline, SECTION_TIMELINES);
		return;
	}
	document_markup(
		html,
		"<p class=\"help\"><span class=\"on-screen\">Hover for values. Drag, or click a "
		"phase, to zoom.</span> Hatching is time that was not measured.%s%s</p>\n"
		"<div class=\"timeline\">",
		reduced ? " A line is the mean of a few samples; the pale band reaches their "
			  "lowest and highest."
			: "",
		timeline->remarks->str);
	for (enum chart_section section = 0; section < SECTIONS; section++)
		write_section(html, timeline, section);
	write_data(html, timeline);
	document_markup(html, "</div>\n");
}
