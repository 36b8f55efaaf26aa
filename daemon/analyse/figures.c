// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/figures.h"

#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "base/lists.h"
#include "base/units.h"

enum {
	FIGURES_MAX = 20000
};

static GPtrArray *all;
static GPtrArray *lists[FIGURE_LISTS];
static unsigned int sifted[FIGURE_LISTS]; /* how many of all have been considered for each list */
static GHashTable *by_name;

static void fill_in(const char **text, const char *member)
{
	if (!*text)
		return;

	g_auto(GStrv) parts = g_strsplit(*text, "*", -1);

	*text = text_keep(g_strjoinv(member, parts));
}

static void fill_in_all(struct figure *figure, const char *member)
{
	const char **texts[] = { &figure->name, &figure->recipe, &figure->beside,
				 &figure->only_if };

	figure->member = member;
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		fill_in(texts[i], member);
	for (enum figure_list list = 0; list < FIGURE_LISTS; list++) {
		fill_in(&figure->in[list].label, member);
		fill_in(&figure->in[list].key, member);
	}
}

/* `member` and `recorded` are NULL unless the row is a pattern. */
static void add_figure(const struct figure *row, const char *member, const struct metric *recorded)
{
	struct figure figure = *row;

	if (member)
		fill_in_all(&figure, member);
	if (g_hash_table_contains(by_name, figure.name))
		return;

	const struct metric *declared = row->recipe ? NULL
					: member && streq(row->name, row->each)
						? recorded
						: metric_declaration(figure.name);

	figure.index = all->len;
	figure.row = row;
	figure.parsed = recipe_parse(figure.recipe ?: figure.name);
	if (declared) {
		figure.kind = declared->kind == METRIC_GAUGE ? FIGURE_LEVEL : FIGURE_AMOUNT;
		figure.unit = base_unit_of(text_intern(declared->unit)).name;
	}
	g_ptr_array_add(all, g_memdup2(&figure, sizeof(figure)));
	g_hash_table_insert(by_name, (void *)figure.name, all->pdata[figure.index]);
}

/* What the last * of a glob stands for in a name that matches it. */
static const char *member_in(const char *glob, const char *name)
{
	const char *star = strrchr(glob, '*'), *item = strchr(name, ITEM_MARK);
	const char *start = item ? item + 1 : name + (star - glob);

	return text_phrase("%.*s", (int)(strlen(start) - strlen(star + 1)), start);
}

void figures_learn(const char *name, const struct metric *metric)
{
	static GHashTable *learnt;

	learnt = learnt ?: by_text_new(NULL);
	if (g_hash_table_contains(learnt, name))
		return;
	g_hash_table_add(learnt, (void *)text_intern(name));
	figures_all();
	/* A file may be anyone's, and a name must not pass for the words of a recipe. */
	if (strpbrk(name, " *") || all->len > FIGURES_MAX)
		return;
	for (const struct figure *row = figure_rows; row->name; row++)
		if (row->each && *row->each == *name && text_matches(row->each, name))
			add_figure(row, member_in(row->each, name), metric);
}

int figures_order(const struct figure *a, const struct figure *b)
{
	return text_compare_natural(a->member ?: "", b->member ?: "")
		       ?: (a->row > b->row) - (a->row < b->row);
}

static int by_place(const void *left, const void *right, void *list_pointer)
{
	const enum figure_list list = *(enum figure_list *)list_pointer;
	const struct figure *a = *(struct figure *const *)left;
	const struct figure *b = *(struct figure *const *)right;

	if (list == LIST_SHOW && a->section != b->section)
		return order_of(a->section, b->section);
	return order_of(a->in[list].place, b->in[list].place) ?: figures_order(a, b);
}

const GPtrArray *figures_all(void)
{
	if (all)
		return all;
	all = g_ptr_array_new();
	by_name = by_text_new(NULL);
	for (const struct figure *row = figure_rows; row->name; row++)
		if (!row->each)
			add_figure(row, NULL, NULL);
	return all;
}

const GPtrArray *figures_in(enum figure_list list)
{
	const GPtrArray *figures = figures_all();

	if (sifted[list] == figures->len)
		return lists[list];
	lists[list] = lists[list] ?: g_ptr_array_new();
	for (; sifted[list] < figures->len; sifted[list]++) {
		struct figure *figure = figures->pdata[sifted[list]];

		if (figure->in[list].label)
			g_ptr_array_add(lists[list], figure);
	}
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

	struct figure_chart chart =
		planned->id ? *planned
			    : (struct figure_chart){ id, id, "", .if_any = figure->member };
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
