// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of figures: phases side by side, then who suffered and who was to blame. */
#include <math.h>

#include "base/units.h"
#include "report/show/page.h"

enum {
	LABEL_WIDTH = 22,
	CELL_WIDTH = 12,
	PHASES_ACROSS = 4,
	PHASE_WIDTH = 10,
	CGROUP_WIDTH = 24,
	NAME_WIDTH = 34,
};

/* Less than this share of a phase, unseen or unknown, doesn't show in three digits. */
#define NEGLIGIBLE 0.001
#define NOT_MEASURED "not measured"
#define NO_BREAK_SPACE "\xc2\xa0"

const char *const show_cgroup_figures[] = { "stall.ns", "pressure.memory.some", "pages.reclaimed",
					    "pages.refaulted", NULL };

const struct culprit show_culprits[] = {
	{ "lru_lock.wait_ns", "lru_lock waits by caller" },
	{ "reclaim.direct.ns", "Direct reclaim by process" },
	{ "reclaim.memcg.ns", "Reclaim at cgroup limits by process" },
	{ "reclaim.slab.ns", "Slab reclaim by shrinker" },
	{},
};

static struct formatted format_share(double percent)
{
	struct formatted out = { "-" };

	if (percent > 0 && percent < 0.05)
		g_strlcpy(out.text, "<0.1%", sizeof(out.text));
	else if (!isnan(percent))
		snprintf(out.text, sizeof(out.text), "%.*f%%", percent > 0 && percent < 99.95,
			 percent);
	return out;
}

static struct formatted format_cell(const struct cell *cell)
{
	const double value = cell->figure.value;

	if (cell->kind == FIGURE_IS_SHARE)
		return format_share(value);
	if (!g_strcmp0(cell->unit, "ns"))
		return format_ns(value);
	if (!g_strcmp0(cell->unit, "bytes"))
		return value == 0 ? format_number(0) : format_bytes(value);
	if (cell->kind == FIGURE_IS_AMOUNT)
		return format_count(value);

	const struct formatted number = format_number(value);
	struct formatted with_unit;

	g_snprintf(with_unit.text, sizeof(with_unit.text), "%s %s", number.text, cell->unit ?: "");
	return cell->unit && strlen(with_unit.text) <= CELL_WIDTH ? with_unit : number;
}

/* Marks what is sampled or incomplete, and notes that the page must explain the mark. */
static void put_cell(struct page *page, struct table *table, const struct cell *cell,
		     const char *if_not_measured)
{
	const struct figure *figure = &cell->figure;
	const bool sampled = !isnan(figure->value) && figure->coverage < 1 - NEGLIGIBLE;
	const bool partial = !isnan(figure->value) && cell->kind == FIGURE_IS_AMOUNT &&
			     !cell->is_rate &&
			     figure->unknown_seconds > NEGLIGIBLE * figure->seconds;

	if (sampled)
		page->least_coverage = MIN(page->least_coverage, figure->coverage);
	page->has_partial |= partial;
	table_figure(table, "%s%s%s", partial ? ">=" : "", sampled ? "~" : "",
		     figure->measured ? format_cell(cell).text : if_not_measured);
}

/* Some phases, side by side, in one scope. */
struct columns {
	const struct overview_phase *phases[PHASES_ACROSS];
	const struct summary *summaries[PHASES_ACROSS];
	unsigned int count;
};

struct presence {
	bool measured;
	bool above_zero;
};

static struct presence row_presence(const struct columns *columns, const struct row *row)
{
	struct presence presence = {};

	for (unsigned int i = 0; i < columns->count; i++) {
		const struct cell cell = show_row_cell(columns->phases[i], columns->summaries[i],
						       row->figure, false);

		presence.measured |= cell.figure.measured;
		presence.above_zero |= cell.figure.value > 0;
	}
	return presence;
}

static bool lock_is_measured(const struct columns *columns)
{
	return row_presence(columns, &(struct row){ .figure = "lru_lock.contended" }).measured;
}

static bool row_is_shown(const struct columns *columns, const struct row *row)
{
	const struct presence presence = row_presence(columns, row);

	if (streq(row->figure, LOCK_ESTIMATE) && !lock_is_measured(columns))
		return presence.measured;
	return row->always || presence.above_zero;
}

static void put_label(const struct page *page, struct table *table, const char *label)
{
	g_autoptr(GString) text = g_string_new(NULL);

	/* Markdown would drop the indent. */
	for (; *label == ' ' && page->options->format == FORMAT_MARKDOWN; label++)
		g_string_append(text, NO_BREAK_SPACE);
	show_text(page, table, g_string_append(text, label)->str, LABEL_WIDTH);
}

static void put_row(struct page *page, struct table *table, const struct columns *columns,
		    const struct row *row)
{
	put_label(page, table, row->label);
	page->has_estimate |= streq(row->figure, LOCK_ESTIMATE);
	for (unsigned int i = 0; i < columns->count; i++) {
		const struct cell cell = show_row_cell(columns->phases[i], columns->summaries[i],
						       row->figure, page->options->per_second);

		put_cell(page, table, &cell, columns->summaries[i] ? NOT_MEASURED : "-");
	}
}

/* A section of which nothing is measured takes one line. Returns the next one's heading. */
static const struct row *put_section(struct page *page, struct table *table,
				     const struct columns *columns, const struct row *heading,
				     const struct row *end)
{
	const struct row *next = heading + 1;
	bool shown = false, measured = false;

	for (; next < end && next->figure; next++) {
		if (row_is_shown(columns, next)) {
			shown = true;
			measured |= row_presence(columns, next).measured;
		}
	}
	if (!shown)
		return next;
	put_label(page, table, heading->label);
	for (unsigned int i = 0; i < columns->count; i++)
		table_figure(table, "%s", measured ? "" : NOT_MEASURED);
	for (const struct row *row = heading + 1; measured && row < next; row++)
		if (row_is_shown(columns, row))
			put_row(page, table, columns, row);
	return next;
}

static char *phase_title(const struct page *page, const struct overview_phase *phase, size_t width)
{
	g_autofree char *title =
		show_phase_title(phase->phase, page->run, phase->pick->slices->len);

	return show_fit(page, title, width);
}

static void print_columns(struct page *page, const struct columns *columns, const GArray *rows)
{
	const struct row *row = (const void *)rows->data, *end = row + rows->len;
	struct table *table = table_open(page->out, page->options->format);

	table_indent(table, 2);
	table_column(table, "phase");
	for (unsigned int i = 0; i < columns->count; i++) {
		g_autofree char *title =
			phase_title(page, columns->phases[i],
				    (CELL_WIDTH + 2) * PHASES_ACROSS / columns->count - 2);

		table_column(table, title);
	}
	table_text(table, "length");
	for (unsigned int i = 0; i < columns->count; i++)
		table_figure(table, "%s", format_ns(columns->phases[i]->seconds * NS_PER_S).text);
	while (row < end)
		row = put_section(page, table, columns, row, end);
	table_close(table);
}

void show_figures(struct page *page, const char *scope)
{
	const GPtrArray *phases = page->overview->phases;
	g_autoptr(GArray) rows = show_rows(page->overview, scope);

	for (unsigned int first = 0; first < phases->len; first += PHASES_ACROSS) {
		struct columns columns = { .count = MIN(PHASES_ACROSS, phases->len - first) };

		for (unsigned int i = 0; i < columns.count; i++) {
			columns.phases[i] = phases->pdata[first + i];
			columns.summaries[i] = overview_summary(columns.phases[i], scope);
		}
		show_heading(page, "%s, %s%s", streq(scope, SCOPE_SYSTEM) ? "Whole system" : scope,
			     page->options->per_second ? "per second" : "totals by phase",
			     first ? " (continued)" : "");
		print_columns(page, &columns, rows);
	}
}

/* The phase is named on its first line only. */
static void put_phase(const struct page *page, struct table *table,
		      const struct overview_phase *phase, bool first)
{
	g_autofree char *title = phase_title(page, phase, PHASE_WIDTH);

	table_text(table, first ? title : "");
}

void show_cgroups(struct page *page)
{
	struct table *table = NULL;

	for_each(const struct overview_phase *, phase, page->overview->phases) {
		for (unsigned int i = 0; i < phase->suffering->len; i++) {
			const struct summary *summary = phase->suffering->pdata[i];

			if (!table) {
				show_heading(page, "Cgroups that suffered most");
				table = show_table(
					page, "phase,cgroup,stalled,pressure,reclaimed,refaults");
			}
			put_phase(page, table, phase, i == 0);
			show_text(page, table, strchrnul(summary->scope, '/'), CGROUP_WIDTH);
			for (const char *const *figure = show_cgroup_figures; *figure; figure++) {
				const struct cell cell = show_row_cell(phase, summary, *figure,
								       page->options->per_second);

				put_cell(page, table, &cell, "-");
				page->has_dashes |= !cell.figure.measured;
			}
		}
	}
	if (table)
		table_close(table);
}

static void print_culprit(struct page *page, const struct culprit *culprit)
{
	struct table *table = NULL;

	for_each(const struct overview_phase *, phase, page->overview->phases) {
		g_autoptr(GPtrArray) top = overview_top_labels(phase, culprit->metric, TOP_COUNT);
		const double whole =
			summary_metric(phase->summaries->pdata[0], culprit->metric).value;

		for_each(const struct total *, total, top) {
			if (!table) {
				show_heading(page, "%s", culprit->title);
				table = show_table(page, "phase,name,total time,share");
			}
			put_phase(page, table, phase, total == top->pdata[0]);
			show_text(page, table, total->series->label, NAME_WIDTH);
			table_figure(table, "%s", format_ns(total->value).text);
			table_figure(table, "%s", format_share(100 * total->value / whole).text);
		}
	}
	if (table)
		table_close(table);
}

void show_top_labels(struct page *page)
{
	for (const struct culprit *culprit = show_culprits; culprit->metric; culprit++)
		print_culprit(page, culprit);
}
