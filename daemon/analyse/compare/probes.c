// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the runs were measured alike. Probes cost time, so another set is another benchmark. */
#include "analyse/compare/steps.h"
#include "store/facts.h"

enum {
	PROBES_LISTED = 6
};

/* The names of the probes that measured, in order, apart by spaces; NULL for an import. */
static int read_probes(struct store *store, const struct trial *trial, const char **names)
{
	g_autoptr(GPtrArray) measuring = g_ptr_array_new();
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(store, trial->pick->run, &probes));
	/* MGLRU's go off with MGLRU itself, which is reported as the setting that it is. */
	for_each_value(const struct probe_status, probe, probes)
		if (probe->state < PROBE_OFF && !g_str_has_prefix(probe->name, "mglru"))
			g_ptr_array_add(measuring, (void *)probe->name);
	*names = probes->len ? joined(measuring, " ") : NULL;
	return 0;
}

/* `word` and the names that `others` lacks; NULL if there are none. */
static const char *list_extra(const char *word, const char *names, const char *others)
{
	g_auto(GStrv) these = g_strsplit(names, " ", -1);
	g_auto(GStrv) those = g_strsplit(others, " ", -1);
	g_autoptr(GPtrArray) extra = g_ptr_array_new();

	for (char **name = these; *name; name++)
		if (!g_strv_contains((const char *const *)those, *name))
			g_ptr_array_add(extra, *name);
	return extra->len ? text_phrase("%s %s", word, listed(extra, PROBES_LISTED)) : NULL;
}

/* "with fault; without mglru" */
static const char *describe_change(const char *usual, const char *names)
{
	return text_both(list_extra("with", names, usual), "; ",
			 list_extra("without", usual, names));
}

/* *usual becomes the side's commonest set of probes, unless it has only imports. */
static int flag_odd_runs(struct store *store, const GPtrArray *cell, const char **usual)
{
	g_autofree const char **sets = NEW(const char *, cell->len + 1);
	g_autoptr(GHashTable) counts = by_text_new(g_free);
	unsigned int most = 0;

	for (unsigned int i = 0; i < cell->len; i++) {
		TRY(read_probes(store, cell->pdata[i], &sets[i]));
		if (sets[i] && ++*VALUE_OF(unsigned int, counts, sets[i]) > most) {
			most++;
			*usual = sets[i];
		}
	}
	for (unsigned int i = 0; *usual && i < cell->len; i++)
		if (sets[i] && !streq(sets[i], *usual))
			trial_flag(cell->pdata[i], "another set of probes (%s)",
				   describe_change(*usual, sets[i]));
	return 0;
}

int compare_probes(struct store *store, struct comparison *comparison,
		   const struct compare_group *group)
{
	const char *of_baseline = NULL;

	TRY(flag_odd_runs(store, group->cells->pdata[0], &of_baseline));
	for (unsigned int side = 1; side < group->cells->len; side++) {
		const char *of_variant = NULL;

		TRY(flag_odd_runs(store, group->cells->pdata[side], &of_variant));
		if (!of_baseline || !of_variant || streq(of_baseline, of_variant))
			continue;
		comparison_add_caveat(comparison, CAVEAT_DOUBT, group, NULL,
				      "%s had another set of probes than %s (%s)",
				      comparison_side_name(comparison, side),
				      comparison_side_name(comparison, 0),
				      describe_change(of_baseline, of_variant));
	}
	return 0;
}
