// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/figures.h"

#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "base/lists.h"
#include "base/units.h"

static GPtrArray *all;
static GPtrArray *lists[FIGURE_LISTS];
static GHashTable *by_name;

static struct figure *complete(const struct figure *row)
{
	struct figure *figure = g_memdup2(row, sizeof(*row));
	const struct metric *declared = row->recipe ? NULL : metric_declaration(row->name);

	figure->index = (unsigned int)(row - figure_rows);
	figure->parsed = recipe_parse(row->recipe ?: row->name);
	if (declared) {
		figure->kind = declared->kind == METRIC_GAUGE ? FIGURE_LEVEL : FIGURE_AMOUNT;
		figure->unit = base_unit_of(declared->unit).name;
	}
	return figure;
}

static int by_place(const void *left, const void *right, void *list_pointer)
{
	const enum figure_list list = *(enum figure_list *)list_pointer;
	const struct figure *a = *(struct figure *const *)left;
	const struct figure *b = *(struct figure *const *)right;

	if (list == LIST_SHOW && a->section != b->section)
		return order_of(a->section, b->section);
	return order_of(a->in[list].place, b->in[list].place);
}

const GPtrArray *figures_all(void)
{
	if (all)
		return all;
	all = g_ptr_array_new();
	by_name = by_text_new(NULL);
	for (const struct figure *row = figure_rows; row->name; row++) {
		struct figure *figure = complete(row);

		g_ptr_array_add(all, figure);
		g_hash_table_insert(by_name, (void *)row->name, figure);
	}
	return all;
}

const GPtrArray *figures_in(enum figure_list list)
{
	const GPtrArray *figures = figures_all();

	if (lists[list])
		return lists[list];
	lists[list] = g_ptr_array_new();
	for_each(struct figure *, figure, figures)
		if (figure->in[list].label)
			g_ptr_array_add(lists[list], figure);
	g_ptr_array_sort_with_data(lists[list], by_place, &list);
	return lists[list];
}

const struct figure *figure_find(const char *name)
{
	figures_all();
	return g_hash_table_lookup(by_name, name);
}

struct figure_chart figure_chart(const struct figure *figure)
{
	const char *id = figure->in[LIST_CHART].key;
	const struct figure_chart *planned = figure_charts;

	while (planned->id && g_strcmp0(planned->id, id) != 0)
		planned++;

	struct figure_chart chart = planned->id ? *planned : (struct figure_chart){ id, id, "" };
	const struct formatted own_unit =
		format_text("%s%s", figure->unit ?: "", figure->kind == FIGURE_AMOUNT ? "/s" : "");

	chart.unit = chart.unit ?: text_intern(own_unit.text);
	chart.factor = chart.factor ?: 1;
	return chart;
}

double figure_column_divisor(const struct figure *figure)
{
	const char *unit = figure_chart(figure).unit;

	if (g_str_has_prefix(unit, "ns"))
		return NS_PER_MS;
	return g_str_has_prefix(unit, "bytes") ? 0x1p20 : 1;
}

bool figure_is_of_workload(const char *name)
{
	return g_str_has_prefix(name, "workload.") || g_str_has_prefix(name, "time.");
}
