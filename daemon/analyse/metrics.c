// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/metrics.h"

#include "base/lists.h"
#include "collect/probes/margins.h"

struct knowledge {
	const struct metric *declaration;
	bool has_family; /* some declaration starts with the same word */
};

static const struct knowledge *look_up(const char *name)
{
	static GHashTable *known;

	known = known ?: by_text_new(g_free);
	if (g_hash_table_contains(known, name))
		return g_hash_table_lookup(known, name);

	struct knowledge *found = VALUE_OF(struct knowledge, known, text_intern(name));
	g_autofree char *of_metric = g_strndup(name, strchrnul(name, ITEM_MARK) - name);

	for (const struct source *const *source = sources; *source; source++) {
		for (const struct metric *metric = (*source)->metrics; metric && metric->name;
		     metric++) {
			if (!found->declaration && metric->kind != METRIC_HISTOGRAM &&
			    text_matches(metric->name, of_metric))
				found->declaration = metric;
			found->has_family |= !strncmp(metric->name, name, strcspn(name, ".") + 1);
		}
	}
	return found;
}

bool series_is_item(const struct series *series)
{
	static const char *const families[] = { "mthp.", "zone.", "reclaim.priority.", NULL };

	return *series->label && series->scope_type == SCOPE_TYPE_SYSTEM &&
	       text_has_any_prefix(series->metric->name, families);
}

const char *series_name(const struct series *series)
{
	const char *metric = series->metric->name;

	if (!series_is_item(series))
		return metric;
	if (series->node == NO_NODE)
		return text_phrase("%s%c%s", metric, ITEM_MARK, series->label);
	return text_phrase("%s%c%d/%s", metric, ITEM_MARK, series->node, series->label);
}

const struct metric *metric_declaration(const char *name)
{
	return look_up(name)->declaration;
}

bool metric_missing_is_zero(const struct metric *metric)
{
	const struct metric *declared = metric_declaration(metric->name);

	return declared && declared->kind == metric->kind && declared->missing == MISSING_IS_ZERO;
}

bool metric_is_foreign(const char *name)
{
	return !look_up(name)->has_family;
}

bool metric_is_initial(const char *name)
{
	return g_str_has_prefix(name, "initial.");
}

bool metric_is_margin(const char *name)
{
	return g_str_has_prefix(name, MARGIN_PREFIX);
}
