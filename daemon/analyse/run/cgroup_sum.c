// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/cgroup_sum.h"

#include "analyse/metrics.h"
#include "analyse/run/interval.h"
#include "base/lists.h"
#include "store/scope.h"

/* A sum leaves out a cgroup without any known value, if that lived for less than this share. */
#define FLEETING_SHARE 0.05

struct sums {
	const char *scope;
	const struct totals *parts;
	GArray *all;	   /* struct total */
	GPtrArray *series; /* made up for them */
	unsigned int cgroups;
};

/*
 * Of the system, a sum of cgroups needs what tells zero from not measured, and what intervals use.
 */
static bool accept_series(const struct series *series, void *glob)
{
	if (!series_is_whole(series))
		return !glob && series_is_item(series);
	if (streq(series->scope, SCOPE_SYSTEM))
		return !glob || metric_missing_is_zero(series->metric) ||
		       metric_is_margin(series->metric->name) ||
		       g_str_has_prefix(series->metric->name, VMSTAT_PREFIX) ||
		       g_str_has_prefix(series->metric->name, "meminfo.Swap");
	return glob && scope_matches(glob, series->scope);
}

/* For each scope, the set of its metrics. */
static GHashTable *index_metrics(const GArray *totals)
{
	GHashTable *by_scope = by_text_new(g_hash_table_unref);

	for_each_value(const struct total, total, totals) {
		GHashTable *metrics = g_hash_table_lookup(by_scope, total->series->scope);

		if (!metrics) {
			metrics = g_hash_table_new(NULL, NULL);
			g_hash_table_insert(by_scope, (void *)total->series->scope, metrics);
		}
		g_hash_table_add(metrics, (void *)total->series->metric);
	}
	return by_scope;
}

/* Asked for each metric, since the root cgroup lacks some that its children have. */
static bool counted_in_ancestor(GHashTable *by_scope, const struct series *series)
{
	g_autofree char *scope = g_strdup(series->scope);

	while (scope_to_parent(scope)) {
		GHashTable *metrics = g_hash_table_lookup(by_scope, scope);

		if (metrics && g_hash_table_contains(metrics, series->metric))
			return true;
	}
	return false;
}

static unsigned int hash_series(const void *data)
{
	const struct series *series = data;

	return g_direct_hash(series->metric) ^ g_int64_hash(&series->low_ns);
}

static gboolean same_metric_and_bucket(const void *left, const void *right)
{
	const struct series *a = left;
	const struct series *b = right;

	return a->metric == b->metric && a->low_ns == b->low_ns && a->high_ns == b->high_ns;
}

/* What a cgroup adds over the whole pick. Before it is made and after it goes, that is nothing. */
static double contribution(const struct totals *parts, const struct total *total)
{
	const double lifetime = total->seconds + total->unknown_seconds;

	switch (total->series->metric->kind) {
	case METRIC_GAUGE:
		/* An untimed run has no lengths to weigh by. */
		return isnan(lifetime) ? total->value
				       : total->value * lifetime / total->pick_seconds;
	case METRIC_COUNTER:
		return interval_scaled(g_hash_table_lookup(parts->by_scope, total->series->scope),
				       total);
	default:
		return isnan(total->value) ? 0 : total->value;
	}
}

static void add_to_sum(struct sums *sums, GHashTable *places, const struct total *total)
{
	unsigned int place = GPOINTER_TO_UINT(g_hash_table_lookup(places, total->series));

	if (!place) {
		struct series *series = g_memdup2(total->series, sizeof(*series));
		const struct total empty = { .series = series,
					     .seconds = total->pick_seconds,
					     .coverage = 1,
					     .pick_seconds = total->pick_seconds };

		series->scope = sums->scope;
		g_ptr_array_add(sums->series, series);
		place = g_array_append_val(sums->all, empty)->len;
		g_hash_table_insert(places, series, GUINT_TO_POINTER(place));
	}

	struct total *sum = &g_array_index(sums->all, struct total, place - 1);

	sum->value += contribution(sums->parts, total);
	sum->coverage = fmin(sum->coverage, total->coverage);
}

static void add_up(const GArray *totals, struct sums *sums)
{
	g_autoptr(GHashTable) by_scope = index_metrics(totals);
	g_autoptr(GHashTable) places = g_hash_table_new(hash_series, same_metric_and_bucket);
	g_autoptr(GHashTable) counted = by_text_new(NULL);

	for_each_value(const struct total, total, totals) {
		if (streq(total->series->scope, SCOPE_SYSTEM) ||
		    counted_in_ancestor(by_scope, total->series) ||
		    (isnan(total->value) &&
		     total->unknown_seconds < FLEETING_SHARE * total->pick_seconds))
			continue;
		add_to_sum(sums, places, total);
		g_hash_table_add(counted, (void *)total->series->scope);
	}
	sums->cgroups = g_hash_table_size(counted);
	/* If a probe counted for the system, a cgroup without its series had no such events. */
	for_each_value(const struct total, total, totals) {
		struct total zero = *total;

		zero.value = 0;
		if (sums->cgroups && streq(total->series->scope, SCOPE_SYSTEM) &&
		    metric_missing_is_zero(total->series->metric) && !isnan(total->value))
			add_to_sum(sums, places, &zero);
	}
}

int cgroup_sum_read(struct store *store, const struct pick *pick, const char *glob,
		    struct cgroup_sum *sum)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = accept_series,
					      .context = (void *)glob };
	struct totals *parts = NULL;

	TRY(totals_read(store, pick, &filter, &parts));
	*sum = (struct cgroup_sum){ parts, parts->system };
	if (!glob)
		return 0;

	struct sums sums = { glob, parts, ARRAY_OF(struct total), list_owning(g_free) };

	add_up(parts->all, &sums);
	sum->totals = totals_new(sums.all);
	sum->cgroups = sums.cgroups;

	struct scope_totals *scope = g_hash_table_lookup(sum->totals->by_scope, glob);

	if (scope)
		scope->parts = parts;
	sum->scope = scope ?: sum->totals->system;
	own(sum->totals->owner, parts, totals_free);
	own(sum->totals->owner, sums.series, g_ptr_array_unref);
	return 0;
}
