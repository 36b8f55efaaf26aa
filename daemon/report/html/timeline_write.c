// SPDX-License-Identifier: GPL-2.0-or-later
/* A timeline as HTML: sections for assets/timeline.js to fill, and their data. */
#include "base/json.h"
#include "report/html/packed.h"
#include "report/html/timeline.h"

enum {
	VALUE_DIGITS = 5,
	COUNT_DIGITS = 12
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
	  "Pages by age, over all nodes. Eviction takes from the bottom." },
};

/* Lines with the same bins share one list of times. */
struct axes {
	GHashTable *indexes; /* by the JSON of an axis */
	GString *json;
};

static void add_values(GString *json, const char *name, const GArray *bins, size_t field)
{
	const bool is_time = field <= offsetof(struct bin, end_s);

	json_open(json, name, '[');
	for_each_value(const struct bin, bin, bins) {
		const double value = G_STRUCT_MEMBER(double, bin, field);

		if (is_time)
			timeline_add_time(json, NULL, value);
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

/* How a sample's amount becomes a value of the line. */
static void write_measure(GString *json, const struct binned *binned)
{
	json_open(json, "measure", '{');
	json_text(json, "unit", binned->unit ?: "");
	json_real(json, "factor", binned->unit_factor, DBL_DECIMAL_DIG);
	json_bool(json, "isRate", binned->is_rate);
	json_real(json, "ceiling", binned->ceiling ?: NAN, DBL_DECIMAL_DIG);
	json_close(json, '}');
}

static void write_line(GString *json, const char *key, struct axes *axes, const struct line *line,
		       bool extremes)
{
	const GArray *bins = line->binned->bins;

	json_open(json, key, '{');
	json_text(json, "name", line->name);
	json_uint(json, "color", line->color);
	json_uint(json, "axis", axis_index(axes, bins));
	json_uint(json, "number", line->binned->number);
	write_measure(json, line->binned);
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
			json_real(json, NULL, column->counts[row], COUNT_DIGITS);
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

static void write_members(GString *json, const char *key, const GString *members)
{
	json_open(json, key, '[');
	json_raw(json, NULL, members->str);
	json_close(json, ']');
}

/* All sets but the one that the page opens with are packed. */
static void write_charts(struct document *html, const struct chart_set *set, bool is_packed)
{
	g_autoptr(GHashTable) indexes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) axes_json = g_string_new(NULL);
	g_autoptr(GString) json = g_string_new(NULL);
	struct axes axes = { indexes, axes_json };

	json_open(json, NULL, '{');
	json_uint(json, "samples", chart_set_samples(set));
	json_open(json, "charts", '[');
	for_each(const struct chart *, chart, set->charts)
		if (chart_is_drawn(chart))
			write_chart(json, &axes, chart);
	json_close(json, ']');
	write_members(json, "axes", axes_json);
	json_close(json, '}');
	if (is_packed) {
		g_autofree char *packed = packed_text(json);

		g_string_printf(json, "\"%s\"", packed);
	}
	document_data(html, json);
}

static void write_axis(struct document *html, const struct timeline *timeline)
{
	g_autoptr(GString) json = g_string_new(NULL);

	json_open(json, NULL, '{');
	json_bool(json, "aligned", timeline->aligned);
	timeline_add_time(json, "start", timeline->start_s);
	timeline_add_time(json, "end", timeline->end_s);
	json_real(json, "started", timeline->started, DBL_DECIMAL_DIG);
	write_members(json, "phases", timeline->phases);
	write_members(json, "events", timeline->events);
	write_members(json, "runs", timeline->runs);
	json_close(json, '}');
	document_data(html, json);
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
	return chart_has_bins(chart) ? NO_EVENTS : NOT_MEASURED;
}

/* Names the charts of a section that are left out for one reason. */
static void write_left_out(struct document *html, const struct chart_set *set,
			   enum chart_section section, enum omission omission)
{
	static const char *const reasons[OMISSIONS] = { "No events were timed",
							"Unknown, as too little was sampled",
							"Not measured" };
	const char *titles = NULL;

	for_each(const struct chart *, chart, set->charts)
		if (chart->section == section && !chart_is_drawn(chart) &&
		    omission_of(chart) == omission)
			titles = text_both(titles, " · ", chart->title);
	if (titles)
		document_add(html, omission == NO_EVENTS ? BLOCK_LINE : BLOCK_ABSENCE, "%s: %s",
			     reasons[omission], titles);
}

static void write_section(struct document *html, const struct chart_set *set,
			  enum chart_section section)
{
	const bool drawn = chart_set_draws(set, section);

	if (!drawn && !set->empty[section])
		return;
	if (section != SECTION_TIMELINES)
		document_add(html, BLOCK_HEADING, "%s", sections[section].heading);
	if (!drawn) {
		document_add(html, BLOCK_ABSENCE, "%s", set->empty[section]);
		return;
	}
	if (sections[section].help)
		document_add(html, BLOCK_LINE, "%s", sections[section].help);
	document_markup(html, "<div data-charts=\"%s\"></div>\n", sections[section].id);
	for (enum omission omission = 0; omission < OMISSIONS; omission++)
		write_left_out(html, set, section, omission);
}

static const char *title_of(const char *scope)
{
	if (scope_type_of(scope) == SCOPE_TYPE_WORKLOAD)
		return streq(scope, SCOPE_SERVER) ? "the workload's server" : "the workload";
	return scope_cgroup_path(scope) ?: "the whole system";
}

static void write_set(struct document *html, const struct chart_set *set, bool is_first)
{
	document_markup(html, "<div id=\"%s\" data-scope=\"%s\" data-title=\"%s\"%s>", set->id,
			set->scope, title_of(set->scope), is_first ? "" : " hidden");
	for (enum chart_section section = 0; section < SECTIONS; section++)
		write_section(html, set, section);
	write_charts(html, set, !is_first);
	document_markup(html, "</div>\n");
}

static bool is_reduced(const struct timeline *timeline)
{
	for_each(const struct binned *, binned, timeline->series)
		if (binned->reduced && !binned->histogram)
			return true;
	return false;
}

static void write_drawn(struct document *html, struct timeline *timeline)
{
	for (unsigned int i = timeline->sets->len; i-- > 0;)
		if (!chart_set_draws(timeline->sets->pdata[i], SECTION_TIMELINES))
			g_ptr_array_remove_index(timeline->sets, i);
	document_markup(
		html,
		"<p class=\"help\"><span class=\"on-screen\">Hover or tap for values. Drag, or click a "
		"phase, to zoom. In a chart, the arrow keys move, + and - zoom, and P goes to the "
		"peak.</span> Hatching is time that was not measured.%s%s</p>\n"
		"<div class=\"timeline\" id=\"%s\">",
		is_reduced(timeline)
			? " Until you zoom in, a line may be the mean of a few samples; "
			  "the pale band reaches their lowest and highest."
			: "",
		timeline->remarks->str, timeline->id);
	for_each(const struct chart_set *, set, timeline->sets)
		write_set(html, set, set == timeline->sets->pdata[0]);
	write_axis(html, timeline);
	document_markup(html, "</div>\n");
}

void timeline_write(struct document *html, struct timeline *timeline)
{
	const struct chart_set *first = timeline->sets->pdata[0];

	document_add(html, BLOCK_HEADING, "%s", sections[SECTION_TIMELINES].heading);
	if (timeline_is_drawn(timeline)) {
		write_drawn(html, timeline);
	} else {
		document_add(html, BLOCK_ABSENCE, "%s", first->empty[SECTION_TIMELINES]);
		g_ptr_array_set_size(timeline->sets, 0);
	}
	timeline_write_stalls(html, timeline);
}
