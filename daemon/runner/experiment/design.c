// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/experiment/design.h"

#include "analyse/experiment.h"
#include "base/lists.h"

static void factor_free(struct factor *factor)
{
	g_ptr_array_unref(factor->values);
	g_free(factor);
}
DEFINE_CLEANUP(struct factor *, factor_free);

static GPtrArray *split_values(const char *list)
{
	g_autoptr(GString) value = g_string_new(NULL);
	GPtrArray *values = strings_new();

	for (const char *c = list;; c++) {
		if (c[0] == '\\' && c[1] == ',') {
			g_string_append_c(value, *++c);
		} else if (*c && *c != ',') {
			g_string_append_c(value, *c);
		} else {
			strings_add(values, "%s", value->str);
			g_string_truncate(value, 0);
			if (!*c || values->len > FACTOR_VALUES_MAX)
				return values;
		}
	}
}

/* Sets the key. */
static int check_values(struct factor *factor, const char *key)
{
	g_autoptr(GPtrArray) tags = pairs_new(), seen = g_ptr_array_new();

	if (factor->values->len > FACTOR_VALUES_MAX)
		return fail(-EUSAGE, "'%s' has more than %d values", key, FACTOR_VALUES_MAX);
	for_each(char *, value, factor->values) {
		TRY(tags_set(tags, key, value));
		if (strings_contain(seen, value))
			return fail(-EUSAGE,
				    "'%s' has the value '%s' twice; --rounds repeats a cell", key,
				    value);
		if (factor->is_set)
			TRY(machine_setting_check_value(&factor->setting, value));
		g_ptr_array_add(seen, value);
	}
	factor->key = text_intern(((struct pair *)tags->pdata[0])->key);
	return 0;
}

static bool are_the_same(const struct factor *a, const struct factor *b)
{
	return a->key == b->key || (a->setting.path && a->setting.path == b->setting.path);
}

int factors_add(GPtrArray **factors, const char *text, bool is_set)
{
	const char *equals = strchr(text, '=');

	if (!equals)
		return fail(-EUSAGE, "'%.200s' is not KEY=VALUE,VALUE", text);

	g_autofree char *key = g_strndup(text, (size_t)(equals - text));
	scoped(factor_free) struct factor *factor = NEW(struct factor, 1);

	*factor = (struct factor){ .values = split_values(equals + 1), .is_set = is_set };
	if (is_set)
		TRY(machine_setting_find(key, &factor->setting));
	TRY(check_values(factor, key));
	if (streq(factor->key, TAG_ROUND) || streq(factor->key, KEY_COPY) || strpbrk(key, "{}"))
		return fail(
			-EUSAGE,
			"a key is not 'round' or 'copy', and has no braces; choose another than '%s'",
			key);
	for_each(const struct factor *, earlier, *factors)
		if (are_the_same(earlier, factor))
			return fail(-EUSAGE, "'%s' is given twice; list all its values at once",
				    key);
	*factors = *factors ?: list_owning(factor_free);
	g_ptr_array_add(*factors, g_steal_pointer(&factor));
	return 0;
}

static void cell_free(struct cell *cell)
{
	g_ptr_array_unref(cell->values);
	g_free(cell);
}

static unsigned int sides_of(const struct design *design)
{
	return design->sides ? design->sides->values->len : 1;
}

static void add_cell(struct design *design)
{
	const unsigned int index = design->cells->len;
	struct cell *cell = NEW(struct cell, 1);
	unsigned int groups_apart = design->groups;

	*cell = (struct cell){ index, index / sides_of(design), pairs_new() };
	for_each(const struct factor *, factor, design->factors) {
		const unsigned int count = factor->values->len;
		const unsigned int step =
			factor == design->sides ? index : cell->group / (groups_apart /= count);

		pairs_add(cell->values, factor->key, factor->values->pdata[step % count]);
	}
	g_ptr_array_add(design->cells, cell);
}

int design_make(const GPtrArray *factors, struct design *design)
{
	unsigned int cells = 1;

	*design = (struct design){ factors, .cells = list_owning(cell_free) };
	for_each(const struct factor *, factor, factors) {
		if (!design->sides && factor->values->len > 1)
			design->sides = factor;
		cells *= factor->values->len;
		if (cells > CELLS_MAX)
			return fail(-EUSAGE,
				    "--vary and --set make more than %d cells; give fewer values",
				    CELLS_MAX);
	}
	design->groups = cells / sides_of(design);
	while (design->cells->len < cells)
		add_cell(design);
	return 0;
}

void design_clear(struct design *design)
{
	g_clear_pointer(&design->cells, g_ptr_array_unref);
}

const struct cell *design_find_cell(const struct design *design, const GPtrArray *values)
{
	for_each(const struct cell *, cell, design->cells) {
		bool is_it = cell->values->len == values->len;

		for_each(const struct pair *, value, cell->values)
			is_it = is_it && !g_strcmp0(pairs_get(values, value->key), value->value);
		if (is_it)
			return cell;
	}
	return NULL;
}

/* Fisher and Yates's. */
static unsigned int *shuffled(GRand *random, unsigned int count)
{
	unsigned int *order = NEW(unsigned int, count);

	for (unsigned int i = 0; i < count; i++) {
		const int other = g_rand_int_range(random, 0, (int)i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

GPtrArray *design_order(const struct design *design, uint32_t seed, unsigned int round)
{
	g_autoptr(GRand) random = g_rand_new_with_seed_array((const uint32_t[]){ seed, round }, 2);
	g_autofree unsigned int *groups = shuffled(random, design->groups);
	const unsigned int count = sides_of(design);
	GPtrArray *order = g_ptr_array_new();

	for (unsigned int i = 0; i < design->groups; i++) {
		g_autofree unsigned int *sides = shuffled(random, count);

		for (unsigned int j = 0; j < count; j++)
			g_ptr_array_add(order, design->cells->pdata[groups[i] * count + sides[j]]);
	}
	return order;
}

const char *design_label(const struct design *design, const struct cell *cell, bool of_group)
{
	g_autoptr(GPtrArray) parts = strings_new();

	for_each(const struct factor *, factor, design->factors)
		if (factor->values->len > 1 && !(of_group && factor == design->sides))
			strings_add(parts, "%s=%s", factor->key,
				    pairs_get(cell->values, factor->key));
	return joined(parts, " ");
}

static bool names_release(const char *tag, const char *release)
{
	return *tag && g_str_has_prefix(release, tag) && strchr(".", release[strlen(tag)]);
}

/* Beside 6.12.1-patched, 6.12 is some other kernel. */
bool design_fits_kernel(const struct design *design, const char *tag, const char *release)
{
	for_each(const struct factor *, factor, design->factors)
		for_each(const char *, other, factor->values)
			if (streq(factor->key, KEY_KERNEL) && strlen(other) > strlen(tag) &&
			    names_release(other, release))
				return false;
	return names_release(tag, release);
}
