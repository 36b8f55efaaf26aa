// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of figures: phases side by side, then who suffered and who was to blame. */
#include "analyse/metrics.h"
#include "analyse/run/marks.h"
#include "report/show/page.h"

enum {
	LABEL_WIDTH = 22,
	CELL_WIDTH = 12,
	PHASES_ACROSS = 4,
	PHASE_WIDTH = 10,
	CGROUP_WIDTH = 24,
	NAME_WIDTH = 34,
};

#define NOT_MEASURED "not measured"
#define NO_BREAK_SPACE "\xc2\xa0"

static void add_other_rows(GArray *rows, const struct overview *overview, const char *scope,
			   bool progress)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for_each(const struct span *, phase, overview->phases) {
		const struct summary *summary = span_summary(phase, scope);

		if (!summary)
			continue;
		for_each_value(const struct other_measure, other, summary->others) {
			if (g_str_has_prefix(other->name, PROGRESS_PREFIX) != progress ||
			    !g_hash_table_add(seen, (void *)other->name))
				continue;

			const char *name = other->name + (progress ? strlen(PROGRESS_PREFIX) : 0);
			const struct row row = { progress ? "Progress" : "Other metrics",
						 text_phrase("  %s", name), other->name };

			g_array_append_val(rows, row);
		}
	}
}

/* A series may be there, and unknown throughout. */
static bool is_recorded(const struct overview *overview, const char *scope, const char *name)
{
	const struct scope_totals *totals = g_hash_table_lookup(overview->totals->by_scope, scope);

	return summary_measure(span_summary(overview->whole, scope), name).measured ||
	       (totals && g_hash_table_contains(totals->by_metric, name));
}

GArray *show_rows(const struct overview *overview, const char *scope)
{
	const GPtrArray *figures = figures_in(LIST_SHOW);
	GArray *rows = g_array_new(false, false, sizeof(struct row));

	add_other_rows(rows, overview, scope, true);
	for_each(const struct figure *, figure, figures) {
		const struct row row = { figure_sections[figure->section],
					 figure->in[LIST_SHOW].label, figure->name, figure };

		/* Another run, or another scope, may have brought it into the catalogue. */
		if (figure->member && !is_recorded(overview, scope, figure->name))
			continue;
		if (figure_is_of_workload(figure->name) ==
		    (scope_type_of(scope) == SCOPE_TYPE_WORKLOAD))
			g_array_append_val(rows, row);
	}
	add_other_rows(rows, overview, scope, false);
	return rows;
}

struct measure show_as_asked(const struct page *page, struct measure measure)
{
	return page->options->per_second && measure.kind == FIGURE_AMOUNT ? measure_as_rate(measure)
									  : measure;
}

const char *show_fit(const struct page *page, const char *text, size_t width)
{
	if (!text || page->document.format == FORMAT_MARKDOWN)
		return text;
	/* The end of a path or a name tells it from its neighbours, so that gets more room. */
	return text_keep(text_shorten(text, width, width / 4, ".."));
}

const char *show_phase(const struct page *page, const struct phase *phase, unsigned int pooled,
		       size_t width)
{
	return show_fit(page, text_keep(phase_title(page->run, phase, pooled)), width);
}

void show_put_measure(struct page *page, struct table *table, struct measure measure,
		      const char *if_not_measured)
{
	measure = show_as_asked(page, measure);
	/* A rate is of the time that is known, so it lacks nothing. */
	if (page->options->per_second)
		measure.unknown_seconds = 0;
	if (measure_is_sampled(&measure))
		page->least_coverage = MIN(page->least_coverage, measure.coverage);
	page->has_vague |= measure_is_vague(&measure);
	page->has_partial |= measure_is_partial(&measure);
	table_figure(table, "%s",
		     measure.measured ? format_measure(&measure).text : if_not_measured);
}

/* Some phases, side by side, in one scope. */
struct columns {
	const struct span *phases[PHASES_ACROSS];
	const struct summary *summaries[PHASES_ACROSS];
	unsigned int count;
	size_t label_width; /* what they leave for the names that users chose */
};

static bool is_measured(const struct columns *columns, const char *name)
{
	for (unsigned int i = 0; i < columns->count; i++)
		if (summary_measure(columns->summaries[i], name).measured)
			return true;
	return false;
}

static bool row_is_shown(const struct columns *columns, const struct row *row)
{
	if (streq(row->name, FIGURE_LOCK_ESTIMATE) && !is_measured(columns, "lru_lock.contended"))
		return is_measured(columns, row->name);
	if (!row->figure || (row->figure->always && !row->figure->only_if))
		return true;
	for (unsigned int i = 0; i < columns->count; i++)
		if (summary_shows(columns->summaries[i], row->figure))
			return true;
	return false;
}

static void put_label(const struct page *page, struct table *table, const char *label, size_t width)
{
	g_autoptr(GString) text = g_string_new(NULL);

	/* Markdown would drop the indent. */
	for (; *label == ' ' && page->document.format == FORMAT_MARKDOWN; label++)
		g_string_append(text, NO_BREAK_SPACE);
	table_text(table, show_fit(page, g_string_append(text, label)->str, width));
}

static void put_row(struct page *page, struct table *table, const struct columns *columns,
		    const struct row *row)
{
	put_label(page, table, row->label,
		  row->figure && row->figure->member ? columns->label_width : LABEL_WIDTH);
	page->has_estimate |= streq(row->name, FIGURE_LOCK_ESTIMATE);
	for (unsigned int i = 0; i < columns->count; i++)
		show_put_measure(page, table, summary_measure(columns->summaries[i], row->name),
				 columns->summaries[i] ? NOT_MEASURED : "-");
}

/* A section of which nothing is measured takes one line. Returns the next one's first row. */
static const struct row *put_section(struct page *page, struct table *table,
				     const struct columns *columns, const struct row *first,
				     const struct row *end)
{
	const struct row *next = first;
	bool shown = false, measured = false;

	for (; next < end && streq(next->section, first->section); next++) {
		if (row_is_shown(columns, next)) {
			shown = true;
			measured |= is_measured(columns, next->name);
		}
	}
	if (!shown)
		return next;

	put_label(page, table, first->section, LABEL_WIDTH);
	for (unsigned int i = 0; i < columns->count; i++)
		table_figure(table, "%s", measured ? "" : NOT_MEASURED);
	for (const struct row *row = first; measured && row < next; row++)
		if (row_is_shown(columns, row))
			put_row(page, table, columns, row);
	return next;
}

const char *show_span(const struct page *page, const struct span *span, size_t width)
{
	return show_phase(page, span->phase, span->pick->slices->len, width);
}

static void print_columns(struct page *page, struct columns *columns, const GArray *rows)
{
	const struct row *row = (const void *)rows->data, *end = row + rows->len;
	const size_t width = (CELL_WIDTH + 2) * PHASES_ACROSS / columns->count - 2;
	scoped(table_close) struct table *table = document_table(&page->document, "phase");

	columns->label_width = LABEL_WIDTH + (CELL_WIDTH + 2) * PHASES_ACROSS;
	for (unsigned int i = 0; i < columns->count; i++) {
		const char *title = show_span(page, columns->phases[i], width);

		table_column(table, title);
		columns->label_width -= CLAMP(text_width(title), CELL_WIDTH, width) + 2;
	}
	table_text(table, "length");
	for (unsigned int i = 0; i < columns->count; i++)
		table_formatted(table, format_ns(columns->phases[i]->seconds * NS_PER_S));
	while (row < end)
		row = put_section(page, table, columns, row, end);
}

void show_figures(struct page *page, const char *scope)
{
	const GPtrArray *phases = page->overview->phases;
	g_autoptr(GArray) rows = show_rows(page->overview, scope);

	for (unsigned int first = 0; first < phases->len; first += PHASES_ACROSS) {
		struct columns columns = { .count = MIN(PHASES_ACROSS, phases->len - first) };

		for (unsigned int i = 0; i < columns.count; i++) {
			columns.phases[i] = phases->pdata[first + i];
			columns.summaries[i] = span_summary(columns.phases[i], scope);
		}
		document_add(&page->document, BLOCK_HEADING, "%s, %s%s",
			     streq(scope, SCOPE_SYSTEM)	    ? "Whole system"
			     : streq(scope, SCOPE_WORKLOAD) ? "The workload"
							    : scope,
			     page->options->per_second ? "per second" : "totals by phase",
			     first ? " (continued)" : "");
		print_columns(page, &columns, rows);
	}
}

/* The phase is named on its first line only. */
static void put_phase(const struct page *page, struct table *table, const struct span *phase,
		      bool first)
{
	table_text(table, first ? show_span(page, phase, PHASE_WIDTH) : "");
}

void show_cgroups(struct page *page)
{
	const GPtrArray *figures = figures_in(LIST_SUFFERING);
	scoped(table_close) struct table *table = NULL;

	for_each(const struct span *, phase, page->overview->phases) {
		for_each(const struct summary *, cgroup, phase->cgroups) {
			if (!table) {
				document_add(&page->document, BLOCK_HEADING,
					     "Cgroups that suffered most");
				table = document_table(&page->document, "phase,cgroup");
				for_each(const struct figure *, figure, figures)
					table_column(table, figure->in[LIST_SUFFERING].label);
			}
			put_phase(page, table, phase, cgroup == phase->cgroups->pdata[0]);
			table_text(table,
				   show_fit(page, scope_cgroup_path(cgroup->scope), CGROUP_WIDTH));
			for_each(const struct figure *, figure, figures) {
				const struct measure measure =
					summary_measure(cgroup, figure->name);

				show_put_measure(page, table, measure, "-");
				page->has_dashes |= !measure.measured;
			}
		}
	}
}

static void print_labels(struct page *page, const struct figure *figure)
{
	scoped(table_close) struct table *table = NULL;

	for_each(const struct span *, phase, page->overview->phases) {
		const double whole =
			summary_measure(phase->summaries->pdata[0], figure->name).value;
		unsigned int listed = 0;

		for_each_value(const struct total, total, phase->labels) {
			if (!streq(total->series->metric->name, figure->name) ||
			    whole < figure->least)
				continue;
			if (!table) {
				document_add(&page->document, BLOCK_HEADING, "%s",
					     figure->in[LIST_BY_LABEL].label);
				table = document_table(&page->document,
						       "phase,name,total time,share");
			}
			put_phase(page, table, phase, !listed++);
			table_text(table, show_fit(page, total->series->label, NAME_WIDTH));
			table_formatted(table, format_ns(total->value));
			table_formatted(table, format_share(100 * total->value / whole));
		}
	}
}

void show_top_labels(struct page *page)
{
	for_each(const struct figure *, figure, figures_in(LIST_BY_LABEL))
		print_labels(page, figure);
}
