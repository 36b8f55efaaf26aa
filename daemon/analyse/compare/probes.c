// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the runs were measured alike. Probes cost time, so another set is another benchmark. */
#include "analyse/compare/steps.h"
#include "store/facts.h"

enum {
	PROBES_LISTED = 6
};

/* The names of the probes that measured, in order, apart by spaces; NULL for an import. */
static int read_probes(struct store *store, const struct trial *trial, char **names)
{
	g_autoptr(GPtrArray) measuring = g_ptr_array_new();
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(store, trial->pick->run, &probes));
	/* MGLRU's go off with MGLRU itself, which is reported as the setting that it is. */
	for_each_value(const struct probe_status, probe, probes)
		if (probe->state < PROBE_OFF && !g_str_has_prefix(probe->name, "mglru"))
			g_ptr_array_add(measuring, (void *)probe->name);
	*names = probes->len ? text_join(measuring, " ") : NULL;
	return 0;
}

static void append_extra(GString *out, const char *word, const char *names, const char *others)
{
	g_auto(GStrv) these = g_strsplit(names, " ", -1);
	g_auto(GStrv) those = g_strsplit(others, " ", -1);
	g_autoptr(GPtrArray) extra = g_ptr_array_new();

	for (char **name = these; *name; name++)
		if (!g_strv_contains((const char *const *)those, *name))
			g_ptr_array_add(extra, *name);

	g_autofree char *list = text_list(extra, PROBES_LISTED);

	if (extra->len)
		g_string_append_printf(out, "%s%s %s", out->len ? "; " : "", word, list);
}

/* "with fault; without mglru" */
static char *describe_change(const char *usual, const char *names)
{
	GString *out = g_string_new(NULL);

	append_extra(out, "with", names, usual);
	append_extra(out, "without", usual, names);
	return g_string_free(out, false);
}

/* The first of the most frequent strings; NULL if all are. */
static const char *commonest(const GPtrArray *strings)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
	const char *best = NULL;
	unsigned int most = 0;

	for_each(char *, text, strings) {
		if (!text)
			continue;

		const unsigned int count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 1;

		g_hash_table_insert(counts, text, GUINT_TO_POINTER(count));
		if (count > most) {
			most = count;
			best = text;
		}
	}
	return best;
}

/* Sets *usual to the side's usual probes, a new string or NULL. */
static int flag_odd_runs(struct store *store, const GPtrArray *cell, char **usual)
{
	g_autoptr(GPtrArray) sets = strings_new();

	g_ptr_array_set_size(sets, (int)cell->len);
	for (unsigned int i = 0; i < cell->len; i++)
		TRY(read_probes(store, cell->pdata[i], (char **)&sets->pdata[i]));
	*usual = g_strdup(commonest(sets));
	for (unsigned int i = 0; *usual && i < cell->len; i++) {
		if (!sets->pdata[i] || streq(sets->pdata[i], *usual))
			continue;

		g_autofree char *change = describe_change(*usual, sets->pdata[i]);

		trial_flag(cell->pdata[i], "another set of probes (%s)", change);
	}
	return 0;
}

int compare_probes(struct store *store, struct comparison *comparison,
		   const struct compare_group *group)
{
	g_autofree char *of_baseline = NULL;

	TRY(flag_odd_runs(store, group->cells->pdata[0], &of_baseline));
	for (unsigned int side = 1; side < group->cells->len; side++) {
		g_autofree char *of_variant = NULL;

		TRY(flag_odd_runs(store, group->cells->pdata[side], &of_variant));
		if (!of_baseline || !of_variant || streq(of_baseline, of_variant))
			continue;

		g_autofree char *change = describe_change(of_baseline, of_variant);

		comparison_add_caveat(comparison, CAVEAT_DOUBT, group, NULL,
				      "%s had another set of probes than %s (%s)",
				      comparison_side_name(comparison, side),
				      comparison_side_name(comparison, 0), change);
	}
	return 0;
}
