// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/totals.h"

#include "analyse/figures.h"
#include "analyse/metrics.h"
#include "analyse/run/histogram.h"
#include "base/lists.h"

static struct scope_totals *need_scope(struct totals *totals, const char *name)
{
	struct scope_totals *scope = VALUE_OF(struct scope_totals, totals->by_scope, name);

	if (!scope->scope) {
		*scope = (struct scope_totals){
			name, own(totals->owner, by_text_new(NULL), g_hash_table_unref),
			own(totals->owner, by_text_new(g_array_unref), g_hash_table_unref),
			totals->system ?: scope
		};
		g_ptr_array_add(totals->scopes, scope);
	}
	return scope;
}

static void add_total(struct scope_totals *scope, const struct total *total)
{
	char *name = (char *)series_name(total->series);

	if (total->series->metric->kind != METRIC_HISTOGRAM) {
		g_hash_table_insert(scope->by_metric, name, (void *)total);
		figures_learn(name, total->series->metric);
		return;
	}
	if (!g_hash_table_contains(scope->histograms, name))
		g_hash_table_insert(scope->histograms, name, histogram_new());
	histogram_add(g_hash_table_lookup(scope->histograms, name), total);
}

struct totals *totals_new(GArray *all)
{
	struct owner *owner = owner_new();
	struct totals *totals = OWNED(owner, struct totals, 1);

	*totals = (struct totals){ own(owner, all, g_array_unref), owned_list(owner),
				   own(owner, by_text_new(g_free), g_hash_table_unref),
				   .owner = owner };
	totals->system = need_scope(totals, SCOPE_SYSTEM);
	for_each_value(const struct total, total, all)
		if (series_is_whole(total->series) || series_is_item(total->series))
			add_total(need_scope(totals, total->series->scope), total);
	return totals;
}

void totals_free(struct totals *totals)
{
	if (totals)
		owner_free(totals->owner);
}

const struct total *totals_witness(const struct scope_totals *scope, const char *name)
{
	if (scope == scope->system || scope_type_of(scope->scope) == SCOPE_TYPE_WORKLOAD ||
	    !g_hash_table_size(scope->by_metric))
		return NULL;

	const struct total *own = g_hash_table_lookup(scope->by_metric, name);
	const struct total *system = g_hash_table_lookup(scope->system->by_metric, name);

	return system && metric_missing_is_zero((own ?: system)->series->metric) ? system : NULL;
}

bool totals_tell_proactive(const struct scope_totals *scope)
{
	return g_hash_table_contains(scope->system->by_metric, "reclaim.proactive.ns");
}

double total_scale(const struct total *total)
{
	/* A probe's series may begin long after its cgroup, which had no such events until then. */
	const bool watched = metric_missing_is_zero(total->series->metric);
	const double known = total->seconds + (watched ? total->absent_seconds : 0);

	return total->unknown_seconds > 0 ? (known + total->unknown_seconds) / known : 1;
}
