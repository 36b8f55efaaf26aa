// SPDX-License-Identifier: GPL-2.0-or-later
/* What differs in the conditions of a group's runs, between the sides and within one. */
#include "analyse/compare/conditions.h"
#include "analyse/compare/line_diff.h"
#include "collect/environment/environment.h"
#include "store/mask.h"

enum {
	INLINE_BYTES_MAX = 60, /* longer values get a line each */
	VARIANTS_LISTED = 4,
	KEYS_LISTED = 6,
	FILES_LISTED = 20,
	DIFF_LINES_MAX = 24,
	HASH_DIGITS = 12,
	NEAR_MATCHES_TRIED = 16,
};

/* Stands for a missing value in a table; no stored text is like it. */
#define ABSENT "\x01"

/* How the keys of one prefix are worded. Differences come in this order, the likeliest first. */
static const struct wording {
	const char *prefix;
	const char *noun;
	const char *absent;
	bool of_kernel; /* which keys there are depends on the kernel */
} wordings[] = {
	{ ENVIRONMENT_WATCH_HASH, "watched file ", "absent" },
	{ ENVIRONMENT_WATCH, "--watch ", "not watched" },
	{ CONDITION_EXECUTABLE, "build id of ", "none" },
	{ CONDITION_PATH, "path of ", "none" },
	{ CONDITION_CHANGE, "mid-run value of ", "unchanged" },
	{ CONDITION_TAG, "tag ", "none" },
	{ "kernel.", "kernel.", "unknown" },
	{ "cgroup:", "cgroup ", "no limit" },
	{ "process.cgroup.", "process.cgroup.", "no limit" },
	{ "mount:", "mount ", "not mounted" },
	{ "sysctl.", "sysctl.", "absent", .of_kernel = true },
	{ "thp.", "thp.", "absent", .of_kernel = true },
	{ "zswap.", "zswap.", "absent", .of_kernel = true },
	{ "numa.", "numa.", "absent", .of_kernel = true },
	{ "pgbench.server", "pgbench.server", "as pgbench.version" },
	{ "", "", "absent" },
};

/* One value of a key, and the runs of one side that have it. */
struct variant {
	const char *value; /* NULL if the key is absent */
	unsigned int side;
	const struct conditions *first;
	GPtrArray *trials;
};

struct search {
	struct comparison *comparison;
	const struct compare_group *group;
	const GPtrArray *conditions;
	bool redacted; /* private values are stand-ins, which tell only whether they are equal */
	bool kernels_differ;
	GPtrArray *kernel_keys; /* that only some of the kernels have */
	GPtrArray *more_files;	/* that differ, past FILES_LISTED */
	unsigned int files;
};

static const struct wording *wording_of(const char *key)
{
	const struct wording *wording = wordings;

	while (!g_str_has_prefix(key, wording->prefix))
		wording++;
	return wording;
}

static bool is_file(const char *key)
{
	return g_str_has_prefix(key, ENVIRONMENT_WATCH_HASH);
}

static bool same(const char *key, const char *a, const char *b)
{
	return a && b ? environment_same(key, a, b) : a == b;
}

static void variant_clear(void *variant)
{
	g_ptr_array_unref(((struct variant *)variant)->trials);
}

/* The place of the variant, from `first` on, that a value belongs to; a new one if need be. */
static unsigned int place_of(GArray *variants, unsigned int first, const char *key,
			     const struct conditions *conditions)
{
	struct variant added = { g_hash_table_lookup(conditions->values, key),
				 conditions->trial->side, conditions };

	for (unsigned int i = first; i < MIN(variants->len, first + NEAR_MATCHES_TRIED); i++)
		if (same(key, g_array_index(variants, struct variant, i).value, added.value))
			return i;
	added.trials = g_ptr_array_new();
	return g_array_append_val(variants, added)->len - 1;
}

static void add_side_variants(const struct search *search, const char *key, unsigned int side,
			      GArray *variants)
{
	g_autoptr(GHashTable) places = by_text_new(g_free);
	const unsigned int first = variants->len;

	for_each(const struct conditions *, conditions, search->conditions) {
		if (conditions->trial->side != side || !conditions_cover(conditions, key))
			continue;

		char *value = g_hash_table_lookup(conditions->values, key) ?: ABSENT;
		unsigned int *place = VALUE_OF(unsigned int, places, value); /* from 1 */

		*place = *place ?: 1 + place_of(variants, first, key, conditions);
		g_ptr_array_add(g_array_index(variants, struct variant, *place - 1).trials,
				conditions->trial);
	}
}

/* Each side's distinct values of a key, in the order of the first run that has each. */
static GArray *variants_of(const struct search *search, const char *key)
{
	GArray *variants = ARRAY_OF(struct variant);

	g_array_set_clear_func(variants, variant_clear);
	for (unsigned int side = 0; side < search->comparison->sides->len; side++)
		add_side_variants(search, key, side, variants);
	return variants;
}

/* The first variant that differs from the very first, or NULL. */
static const struct variant *first_other(const char *key, const GArray *variants)
{
	for_each_value(const struct variant, variant, variants)
		if (!same(key, variant->value, g_array_index(variants, struct variant, 0).value))
			return variant;
	return NULL;
}

static unsigned int variants_on_side(const GArray *variants, unsigned int side)
{
	unsigned int count = 0;

	for_each_value(const struct variant, variant, variants)
		count += variant->side == side;
	return count;
}

/* "patched", or where its runs disagree "patched, runs 4-5". */
static const char *describe_holders(const struct search *search, const GArray *variants,
				    const struct variant *variant)
{
	const char *side = comparison_side_name(search->comparison, variant->side);

	return variants_on_side(variants, variant->side) > 1
		       ? text_phrase("%s, %s", side, trials_describe(variant->trials))
		       : side;
}

/* MGLRU's switch is a mask whose lowest bit alone says whether it is on. */
static const char *describe_value(const char *key, const char *value)
{
	if (!value)
		return text_phrase("(%s)", wording_of(key)->absent);
	if (streq(key, "mglru.enabled") && g_str_has_prefix(value, "0x"))
		return text_phrase("%s (%s)", strtoul(value, NULL, 16) & 1 ? "on" : "off", value);
	if (is_file(key) && !strchr(value, ' '))
		return text_phrase("sha256 %.*s", HASH_DIGITS, value);
	if (g_str_has_suffix(key, "sha256"))
		return text_phrase("%.*s", HASH_DIGITS, value);
	return *value ? value : "(empty)";
}

/* A line for each value. */
static void list_values(const struct search *search, const char *key, const GArray *variants,
			unsigned int side, GPtrArray *lines)
{
	unsigned int count = 0;

	for_each_value(const struct variant, variant, variants) {
		if (variant->side != side || ++count > VARIANTS_LISTED)
			continue;
		strings_add(lines, "%s: %s", describe_holders(search, variants, variant),
			    describe_value(key, variant->value));
	}
	if (count > VARIANTS_LISTED)
		strings_add(lines, "%s: and %u more",
			    comparison_side_name(search->comparison, side),
			    count - VARIANTS_LISTED);
}

/* One line: "patched: 4 (10 runs), 16 (9 runs)". */
static void list_pooled(const struct search *search, const char *key, const GArray *variants,
			unsigned int side, GPtrArray *lines)
{
	g_autoptr(GPtrArray) parts = strings_new();

	for_each_value(const struct variant, variant, variants) {
		const unsigned int runs = variant->trials->len;

		if (variant->side == side)
			strings_add(parts, "%s (%u run%s)", describe_value(key, variant->value),
				    runs, runs == 1 ? "" : "s");
	}
	if (parts->len)
		strings_add(lines, "%s: %s", comparison_side_name(search->comparison, side),
			    listed(parts, VARIANTS_LISTED));
}

static const char *watched_text(const char *key, const struct variant *variant)
{
	return g_hash_table_lookup(
		variant->first->values,
		text_phrase(ENVIRONMENT_WATCH_TEXT "%s", key + strlen(ENVIRONMENT_WATCH_HASH)));
}

/* Diffs the first version of a watched file against each other one. True if each got a diff. */
static bool list_diffs(const struct search *search, const char *key, const GArray *variants,
		       GPtrArray *lines)
{
	const struct variant *old = (void *)variants->data;
	g_autoptr(GHashTable) shown = by_text_new(NULL);

	if (!is_file(key) || search->redacted || !watched_text(key, old))
		return false;
	g_hash_table_add(shown, (void *)old->value);
	for_each_value(const struct variant, other, variants) {
		if (!watched_text(key, other) || g_hash_table_size(shown) >= VARIANTS_LISTED ||
		    !g_hash_table_add(shown, (void *)other->value))
			continue;
		strings_add(lines, "--- %s", describe_holders(search, variants, old));
		strings_add(lines, "+++ %s", describe_holders(search, variants, other));
		line_diff(watched_text(key, old), watched_text(key, other), DIFF_LINES_MAX, lines);
	}
	return g_hash_table_size(shown) == variants->len;
}

static enum caveat_kind kind_of(const GArray *variants)
{
	const struct variant *all = (void *)variants->data;

	for (unsigned int i = 1; i < variants->len; i++)
		if (all[i].side == all[i - 1].side)
			return CAVEAT_WITHIN;
	return CAVEAT_BETWEEN;
}

/* "60 -> 10" where two sides have one short value each; else NULL. */
static const char *describe_change(const struct search *search, const char *key,
				   const GArray *variants)
{
	const struct variant *all = (void *)variants->data;

	if (is_file(key) || search->comparison->sides->len != 2 ||
	    kind_of(variants) != CAVEAT_BETWEEN)
		return NULL;

	const char *from = describe_value(key, all[0].value);
	const char *to = describe_value(key, all[1].value);

	if (strlen(key) + strlen(from) + strlen(to) > INLINE_BYTES_MAX)
		return NULL;
	return text_phrase(": %s -> %s", from, to);
}

static void report_difference(struct search *search, const char *key, const GArray *variants)
{
	const struct wording *wording = wording_of(key);
	const bool hidden = search->redacted && environment_is_private(key);
	const enum caveat_kind kind = kind_of(variants);
	const bool pooled = kind == CAVEAT_WITHIN &&
			    (streq(key, CONDITION_HOST) || g_str_has_prefix(key, CONDITION_TAG));
	const char *change = hidden ? " (redacted)" : describe_change(search, key, variants);
	g_autoptr(GPtrArray) diffs = strings_new();
	GPtrArray *lines = strings_new();

	if (!change && !list_diffs(search, key, variants, diffs))
		for (unsigned int side = 0; side < search->comparison->sides->len; side++)
			(pooled ? list_pooled : list_values)(search, key, variants, side, lines);
	g_ptr_array_extend_and_steal(lines, g_steal_pointer(&diffs));
	comparison_add_caveat(search->comparison, kind, search->group, lines, "%s%s%s%s",
			      wording->noun, key + strlen(wording->prefix), change ?: "",
			      pooled ? ", whose values were pooled; --group keeps them apart" : "");
}

/* Whether the runs that have the key agree on it. */
static bool differs_by_absence(const char *key, const GArray *variants)
{
	const char *seen = NULL;

	for_each_value(const struct variant, variant, variants) {
		if (seen && variant->value && !same(key, seen, variant->value))
			return false;
		seen = seen ?: variant->value;
	}
	return true;
}

static void check_key(struct search *search, const char *key)
{
	g_autoptr(GArray) variants = variants_of(search, key);

	if (!first_other(key, variants))
		return;
	if (search->kernels_differ && wording_of(key)->of_kernel &&
	    differs_by_absence(key, variants))
		g_ptr_array_add(search->kernel_keys, (void *)key);
	else if (is_file(key) && ++search->files > FILES_LISTED)
		g_ptr_array_add(search->more_files, (char *)key + strlen(ENVIRONMENT_WATCH_HASH));
	else
		report_difference(search, key, variants);
}

static int by_wording(const void *left, const void *right)
{
	const char *a = *(char *const *)left;
	const char *b = *(char *const *)right;

	return (int)(wording_of(a) - wording_of(b)) ?: strverscmp(a, b);
}

static GPtrArray *all_keys(const GPtrArray *all_conditions)
{
	g_autoptr(GHashTable) seen = by_text_new(NULL);
	GPtrArray *keys = g_ptr_array_new();

	for_each(const struct conditions *, conditions, all_conditions) {
		GHashTableIter iterator;
		void *key;

		g_hash_table_iter_init(&iterator, conditions->values);
		while (g_hash_table_iter_next(&iterator, &key, NULL))
			if (g_hash_table_add(seen, key) &&
			    !g_str_has_prefix(key, ENVIRONMENT_WATCH_TEXT))
				g_ptr_array_add(keys, key);
	}
	g_ptr_array_sort(keys, by_wording);
	return keys;
}

static void report_list(const struct search *search, const char *what, const GPtrArray *names)
{
	if (names->len)
		comparison_add_caveat(search->comparison, CAVEAT_BETWEEN, search->group, NULL,
				      "%s: %s", what, listed(names, KEYS_LISTED));
}

static bool key_differs(const struct search *search, const char *key)
{
	g_autoptr(GArray) variants = variants_of(search, key);

	return first_other(key, variants);
}

static int check_group(struct store *store, struct comparison *comparison,
		       const struct compare_group *group, GPtrArray *unchecked)
{
	scoped(owner_free) struct owner *owner = owner_new();
	GPtrArray *all_conditions = owned_list(owner);
	struct search search = { comparison,
				 group,
				 all_conditions,
				 store_is_masked(store),
				 .kernel_keys = owned_list(owner),
				 .more_files = owned_list(owner) };

	TRY(conditions_load(store, comparison, group, owner, all_conditions));
	TRY(conditions_add_programs(store, comparison, group, all_conditions));

	g_autoptr(GPtrArray) keys = all_keys(all_conditions);

	search.kernels_differ =
		key_differs(&search, "kernel.release") || key_differs(&search, "kernel.build");
	for_each(const char *, key, keys)
		check_key(&search, key);
	report_list(&search, "more watched files", search.more_files);
	report_list(&search, "settings that not every kernel has", search.kernel_keys);
	for_each(const struct conditions *, conditions, all_conditions)
		if (!conditions->has_environment)
			g_ptr_array_add(unchecked, conditions->trial);
	return 0;
}

int compare_environments(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) unchecked = g_ptr_array_new();

	for_each(const struct compare_group *, group, comparison->groups)
		TRY(check_group(store, comparison, group, unchecked));
	if (unchecked->len)
		comparison_add_caveat(comparison, CAVEAT_NOTE, NULL, NULL,
				      "the environment of %s, which was not recorded",
				      trials_describe(unchecked));
	return 0;
}
