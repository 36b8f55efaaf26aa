// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/split.h"

#include "analyse/metrics.h"
#include "analyse/run/cgroup_sum.h"
#include "analyse/run/interval.h"
#include "base/lists.h"
#include "store/scope.h"

/* Nodes and labels become scopes of their own, so that recipes work on them. Two more stand by. */
#define PART_PREFIX "="
#define ALL_PARTS "all"
#define NO_PART "none"

/* A smaller share of the whole is rounding. */
#define LEAST_REST 0.001

const char *const split_kind_names[SPLIT_KINDS + 1] = { "",	"cgroup", "node",
							"comm", "caller", "size" };

/* How the `label` of a metric's declaration starts. */
static const char *const labels[SPLIT_KINDS] = {
	[SPLIT_COMM] = "process", [SPLIT_CALLER] = "caller", [SPLIT_SIZE] = "size"
};

struct split {
	const struct split_options *options;
	const struct totals *totals;
	const struct scope_totals *whole;
	const struct totals *parts;
	GPtrArray *names; /* of the parts */
	struct owner *owner;
};

static bool is_divided(enum split_kind kind, const struct series *series)
{
	const char *metric = series->metric->name;

	/* The error of an estimate is not recorded for such parts. */
	if (interval_applies(metric) || metric_is_margin(metric))
		return false;
	if (kind == SPLIT_NODE)
		return series->node != NO_NODE && !*series->label;

	const struct metric *declared = metric_declaration(metric);

	return series->node == NO_NODE && *series->label && declared && declared->label &&
	       g_str_has_prefix(declared->label, labels[kind]);
}

static bool is_needed(const struct series *series, void *context)
{
	const struct split_options *options = context;
	const bool is_system = series->scope_type == SCOPE_TYPE_SYSTEM;

	if (options->kind == SPLIT_CGROUP)
		return series_is_whole(series) &&
		       (is_system || (series->scope_type == SCOPE_TYPE_CGROUP &&
				      scope_contains(options->scope, series->scope)));
	return (is_system || (streq(series->scope, SCOPE_WORKLOAD) &&
			      figure_is_of_workload(series->metric->name))) &&
	       (series_is_whole(series) || is_divided(options->kind, series));
}

static void add_total(struct split *split, GArray *all, struct total total, const char *scope,
		      double value)
{
	struct series *series = OWNED(split->owner, struct series, 1);

	*series = *total.series;
	series->scope = scope;
	series->node = NO_NODE;
	series->label = "";
	total.series = series;
	total.value = value;
	g_array_append_val(all, total);
}

static const char *part_of(const struct series *series)
{
	return *series->label ? text_intern(series->label) : text_phrase("%d", series->node);
}

static const char *scope_of_part(const char *part)
{
	return text_phrase(PART_PREFIX "%s", part);
}

/* A process holds nothing before it starts, so its level counts only for its time. */
static double share_of(const struct total *part, const struct total *whole)
{
	if (part->series->metric->kind != METRIC_GAUGE || !*part->series->label ||
	    !(whole->seconds > 0))
		return part->value;
	return part->value * fmin(1, part->seconds / whole->seconds);
}

/*
 * A metric in each part. `own` has the totals of those that have a series. That may begin with its
 * first event, so a part is known for as long as the whole is.
 */
static void add_metric(struct split *split, GArray *all, const struct total *whole, GHashTable *own)
{
	const bool lacking_is_zero =
		whole->series->metric->kind == METRIC_COUNTER || split->options->kind != SPLIT_NODE;

	add_total(split, all, *whole, ALL_PARTS, whole->value);
	if (lacking_is_zero)
		add_total(split, all, *whole, NO_PART, 0 * whole->value);
	for_each(const char *, part, split->names) {
		const struct total *total = own ? g_hash_table_lookup(own, part) : NULL;

		if (total || lacking_is_zero)
			add_total(split, all, *whole, scope_of_part(part),
				  total ? share_of(total, whole) : 0 * whole->value);
	}
}

static struct totals *divide(struct split *split)
{
	g_autoptr(GHashTable) by_metric =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	GArray *all = ARRAY_OF(struct total);

	for_each_value(const struct total, total, split->totals->all) {
		const struct metric *metric = total->series->metric;

		if (series_is_whole(total->series))
			continue;

		const char *part = part_of(total->series);

		if (!g_hash_table_contains(by_metric, metric))
			g_hash_table_insert(by_metric, (void *)metric, by_text_new(NULL));
		g_hash_table_insert(g_hash_table_lookup(by_metric, metric), (void *)part,
				    (void *)total);
		if (!g_ptr_array_find(split->names, part, NULL))
			g_ptr_array_add(split->names, (void *)part);
		if (metric->kind == METRIC_HISTOGRAM)
			add_total(split, all, *total, scope_of_part(part), total->value);
	}
	for_each_value(const struct total, total, split->totals->all) {
		const struct metric *metric = total->series->metric;
		GHashTable *own = g_hash_table_lookup(by_metric, metric);

		if (!series_is_whole(total->series) || interval_applies(metric->name))
			continue;
		if (metric->kind == METRIC_HISTOGRAM && own)
			add_total(split, all, *total, ALL_PARTS, total->value);
		else if (own || (metric->kind == METRIC_COUNTER && total->value == 0))
			add_metric(split, all, total, own);
	}
	return totals_new(all);
}

int split_read(struct store *store, const struct pick *pick, const struct split_options *options,
	       struct split **made)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = is_needed,
					      .context = (void *)options };
	struct owner *owner = owner_new();
	scoped(split_free) struct split *split = OWNED(owner, struct split, 1);
	struct totals *totals = NULL;
	struct cgroup_sum sum;

	*split = (struct split){ options, .names = owned_list(owner), .owner = owner };
	TRY(totals_read(store, pick, &filter, &totals));
	split->totals = split->parts = own(owner, totals, totals_free);
	split->whole = totals->system;
	if (options->scope) {
		TRY(cgroup_sum_read(store, pick, options->scope, &sum));
		own(owner, sum.totals, totals_free);
		split->whole = sum.scope;
	}
	if (options->kind != SPLIT_CGROUP)
		split->parts = own(owner, divide(split), totals_free);
	else
		for_each(const struct scope_totals *, scope, totals->scopes)
			if (scope != totals->system)
				g_ptr_array_add(split->names, (void *)text_intern(scope->scope));
	*made = g_steal_pointer(&split);
	return 0;
}

void split_free(struct split *split)
{
	if (split)
		owner_free(split->owner);
}

static struct measure measure_in(const struct totals *totals, const char *scope, const char *figure)
{
	const struct scope_totals *found = g_hash_table_lookup(totals->by_scope, scope);

	return found ? measure_named(found, figure) : measure_missing;
}

static struct measure rest_of(const struct split *split, const char *figure, struct measure whole)
{
	double rest = whole.value;

	if (whole.kind != FIGURE_AMOUNT)
		return measure_missing;
	for_each(const char *, part, split->names)
		rest -= measure_in(split->parts, scope_of_part(part), figure).value;
	whole.value = whole.low = whole.high = fabs(rest) <= LEAST_REST * whole.value ? 0 : rest;
	return whole;
}

struct measure split_measure(const struct split *split, const char *figure, const char *part)
{
	if (part && split->options->kind == SPLIT_CGROUP)
		return measure_in(split->parts, part, figure);

	const struct measure whole = figure_is_of_workload(figure)
					     ? measure_in(split->totals, SCOPE_WORKLOAD, figure)
					     : measure_named(split->whole, figure);

	if (!part)
		return whole;
	/*
	 * Unless the metrics that have parts give the whole, some of the figure's terms have none.
	 */
	if (measure_in(split->parts, ALL_PARTS, figure).value != whole.value)
		return measure_missing;
	if (streq(part, SPLIT_REST))
		return rest_of(split, figure, whole);
	return measure_in(split->parts,
			  strings_contain(split->names, part) ? scope_of_part(part) : NO_PART,
			  figure);
}

const struct scope_totals *split_scope(const struct split *split, const char *part)
{
	const bool is_cgroup = part && split->options->kind == SPLIT_CGROUP;

	return (is_cgroup ? g_hash_table_lookup(split->totals->by_scope, part) : NULL)
		       ?: split->whole;
}

const char *split_scope_name(const struct split_options *options, const char *figure,
			     const char *part)
{
	if (part && options->kind == SPLIT_CGROUP)
		return part;
	return options->scope ?: figure_is_of_workload(figure) ? SCOPE_WORKLOAD : SCOPE_SYSTEM;
}

const char *split_part_name(enum split_kind kind, const char *part)
{
	return part && kind == SPLIT_CGROUP ? scope_cgroup_path(part) : part;
}

const char *split_part_title(enum split_kind kind, const char *part)
{
	if (part && kind == SPLIT_NODE && !streq(part, SPLIT_REST))
		return text_phrase("node %s", part);
	return split_part_name(kind, part) ?: "in all";
}

const GPtrArray *split_parts(const struct split *split)
{
	return split->names;
}

GPtrArray *split_offered_names(const struct split *split)
{
	g_autoptr(GHashTable) seen = by_text_new(NULL);
	GPtrArray *names = g_ptr_array_new();

	for_each(const struct figure *, figure, figures_all())
		if (figure->description && g_hash_table_add(seen, (void *)figure->name))
			g_ptr_array_add(names, (void *)figure->name);
	for_each_value(const struct total, total, split->totals->all) {
		const struct metric *metric = total->series->metric;

		if (metric->kind != METRIC_HISTOGRAM && !metric_is_margin(metric->name) &&
		    g_hash_table_add(seen, (void *)metric->name))
			g_ptr_array_add(names, (void *)metric->name);
	}
	return names;
}
