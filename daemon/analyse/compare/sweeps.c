// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/sweeps.h"

#include "analyse/compare/steps.h"
#include "base/lists.h"

#define BY_SIDES UINT_MAX

/* 6.1 and 6.12 look like numbers, but are not 0.02 apart. */
static bool names_versions(const char *key)
{
	return strstr(key, "kernel") || strstr(key, "version") || strstr(key, "release");
}

/* How many different numbers the values are; 0 if any is none. A run may lack the tag. */
static unsigned int count_numbers(const char *key, const GPtrArray *values)
{
	g_autoptr(GHashTable) seen = by_text_new(NULL);
	double number;

	for_each(const char *, value, values) {
		if (value && parse_double(value, &number) < 0)
			return 0;
		if (value)
			g_hash_table_add(seen, (void *)value);
	}
	return names_versions(key) ? 0 : g_hash_table_size(seen);
}

/* The index of the group key with the most numbers, or BY_SIDES. False if there is no sweep. */
static bool choose_key(const struct comparison *comparison, unsigned int *chosen)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	unsigned int most = 1;

	for (unsigned int key = 0; key < comparison->group_keys->len; key++) {
		for_each(const struct compare_group *, group, comparison->groups)
			g_ptr_array_add(values, group->values->pdata[key]);

		const unsigned int count =
			count_numbers(comparison->group_keys->pdata[key], values);

		if (count > most)
			*chosen = key;
		most = MAX(most, count);
		g_ptr_array_set_size(values, 0);
	}
	if (most > 1 || !comparison->options.by)
		return most > 1;
	for_each(const struct compare_side *, side, comparison->sides)
		g_ptr_array_add(values, (void *)side->name);
	*chosen = BY_SIDES;
	/* Two numbers are mostly a switch, or a before and an after. */
	return count_numbers(comparison->options.by, values) > 2;
}

static void line_free(struct sweep_line *line)
{
	g_array_unref(line->points);
	g_free(line);
}

static void sweep_free(struct sweep *sweep)
{
	g_ptr_array_unref(sweep->lines);
	g_free(sweep);
}

static struct sweep *need_sweep(GPtrArray *sweeps, const char *key, const char *label)
{
	for_each(struct sweep *, sweep, sweeps)
		if (streq(sweep->label, label))
			return sweep;
	g_ptr_array_add(sweeps, g_memdup2(&(struct sweep){ key, label, list_owning(line_free) },
					  sizeof(struct sweep)));
	return sweeps->pdata[sweeps->len - 1];
}

static int by_x(const void *a, const void *b)
{
	return order_of(((const struct sweep_point *)a)->x, ((const struct sweep_point *)b)->x);
}

/* Lines get their first points in the order of their indexes. */
static void add_point(struct sweep *sweep, struct sweep_line like, struct sweep_point point)
{
	if (like.index == sweep->lines->len) {
		like.points = ARRAY_OF(struct sweep_point);
		g_ptr_array_add(sweep->lines, g_memdup2(&like, sizeof(like)));
	}

	const struct sweep_line *line = sweep->lines->pdata[like.index];

	if (point.value && parse_double(point.value, &point.x) == 0)
		g_array_sort(g_array_append_val(line->points, point), by_x);
}

GPtrArray *compare_sweeps(const struct comparison *comparison)
{
	GPtrArray *sweeps = list_owning(sweep_free);
	unsigned int key = 0;

	if (!choose_key(comparison, &key))
		return sweeps;
	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 0; side < comparison->sides->len; side++) {
			const char *name = comparison_side_name(comparison, side);

			if (key == BY_SIDES)
				add_point(need_sweep(sweeps, comparison->options.by, ""),
					  (struct sweep_line){ group->label, group->index },
					  (struct sweep_point){ 0, name, group, side });
			else if (group->values->pdata[key])
				add_point(need_sweep(sweeps, comparison->group_keys->pdata[key],
						     compare_group_label(comparison, group->values,
									 key)),
					  (struct sweep_line){ name, side },
					  (struct sweep_point){ 0, group->values->pdata[key], group,
								side });
		}
	return sweeps;
}
