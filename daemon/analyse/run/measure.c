// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/measure.h"

#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "analyse/run/histogram.h"
#include "base/lists.h"

/* Less than this share of the time, unseen or unknown, doesn't show in three digits. */
#define NEGLIGIBLE 0.001

enum {
	LEVEL_WITH_UNIT_BYTES = 12
};

static const struct measure not_measured = { .value = NAN };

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
	char *name = (char *)total->series->metric->name;

	if (total->series->metric->kind != METRIC_HISTOGRAM) {
		g_hash_table_insert(scope->by_metric, name, (void *)total);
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
		if (series_is_whole(total->series))
			add_total(need_scope(totals, total->series->scope), total);
	return totals;
}

int totals_read(struct store *store, const struct pick *pick, const struct series_filter *filter,
		struct totals **totals)
{
	g_autoptr(GArray) all = NULL;

	TRY(store_totals(store, pick, filter, &all));
	*totals = totals_new(g_steal_pointer(&all));
	return 0;
}

void totals_free(struct totals *totals)
{
	if (totals)
		owner_free(totals->owner);
}

double total_scale(const struct total *total)
{
	/* A probe's series may begin long after its cgroup, which had no such events until then. */
	const bool watched = metric_missing_is_zero(total->series->metric);
	const double known = total->seconds + (watched ? total->absent_seconds : 0);

	return total->unknown_seconds > 0 ? (known + total->unknown_seconds) / known : 1;
}

static struct measure measure_total(const struct total *total)
{
	if (!total || isnan(total->value))
		return not_measured;

	const double all_seconds = total->seconds + total->unknown_seconds;

	return (struct measure){
		.value = total->value * base_unit_of(total->series->metric->unit).factor,
		.measured = true,
		.seconds = total->seconds,
		.unknown_seconds = total->unknown_seconds,
		.coverage = total->seconds > 0
				    ? MIN(total->coverage * all_seconds / total->seconds, 1)
				    : total->coverage,
		.rate_seconds = total->series->scope_type == SCOPE_TYPE_SYSTEM
					? total->seconds
					: total->pick_seconds / total_scale(total),
	};
}

static struct measure measure_metric(const struct scope_totals *scope, const char *name)
{
	const struct total *own = g_hash_table_lookup(scope->by_metric, name);
	const struct total *system = g_hash_table_lookup(scope->system->by_metric, name);
	struct measure measure = measure_total(own);

	if (!own && !system)
		return measure;

	const struct metric *metric = (own ?: system)->series->metric;

	/* The probe watched the cgroup for as long as it watched the system. */
	if (system && metric_missing_is_zero(metric) && g_hash_table_size(scope->by_metric) &&
	    (!own || measure.measured)) {
		const struct measure counted = measure;

		measure = measure_total(system);
		if (measure.measured)
			measure.value = own ? counted.value : 0;
		/* A sum takes the least time of its terms, which an absent one must not lower. */
		measure.rate_seconds = own ? counted.rate_seconds : INFINITY;
	}
	measure.kind = metric->kind == METRIC_GAUGE ? FIGURE_LEVEL : FIGURE_AMOUNT;
	measure.unit = base_unit_of(metric->unit).name;
	return measure;
}

/* A value made of two is known no better than the worse of them. */
static struct measure combine(struct measure a, struct measure b, double value)
{
	if (!a.measured || !b.measured)
		return not_measured;
	return (struct measure){ value,
				 true,
				 .seconds = MIN(a.seconds, b.seconds),
				 .unknown_seconds = MAX(a.unknown_seconds, b.unknown_seconds),
				 .coverage = MIN(a.coverage, b.coverage),
				 .rate_seconds = MIN(a.rate_seconds, b.rate_seconds) };
}

static struct measure add_up(const struct scope_totals *scope, const GArray *terms)
{
	struct measure sum = {
		.measured = true, .seconds = INFINITY, .coverage = 1, .rate_seconds = INFINITY
	};

	for_each_value(const struct recipe_term, term, terms) {
		const struct measure part = measure_named(scope, term->name);

		if (part.measured)
			sum = combine(sum, part, sum.value + term->sign * part.value);
		else if (!term->optional)
			return not_measured;
	}
	/* The kernel doesn't read its counters at one instant, so a difference may dip below 0. */
	if (sum.value < 0)
		sum.value = 0;
	return sum;
}

static struct measure follow_recipe(const struct scope_totals *scope, const struct recipe *recipe)
{
	struct measure sum = not_measured;

	for_each_value(const struct recipe_sum, way, recipe->sums)
		if (!sum.measured && !(way->cgroups_only && scope == scope->system))
			sum = add_up(scope, way->terms);

	if (recipe->over) {
		const struct measure whole = streq(recipe->over, RECIPE_OVER_TIME)
						     ? combine(sum, sum, sum.seconds * NS_PER_S)
						     : measure_named(scope, recipe->over);

		return combine(sum, whole, whole.value > 0 ? 100 * sum.value / whole.value : NAN);
	}
	if (recipe->percentile) {
		const GArray *buckets = g_hash_table_lookup(scope->histograms, recipe->histogram);

		/* Empty buckets aren't stored, so only the events' time tells none from unknown. */
		if (buckets && !sum.measured)
			sum = (struct measure){ .measured = true, .coverage = 1 };
		sum.value = buckets ? histogram_percentile_ns(buckets, recipe->percentile) : NAN;
	}
	return sum;
}

struct measure measure_figure(const struct scope_totals *scope, const struct figure *figure)
{
	if (!figure->recipe)
		return measure_metric(scope, figure->name);

	struct measure measure = follow_recipe(scope, figure->parsed);

	measure.kind = figure->kind;
	measure.unit = figure->unit;
	return measure;
}

struct measure measure_named(const struct scope_totals *scope, const char *name)
{
	const struct figure *figure = figure_find(name);

	return figure ? measure_figure(scope, figure) : measure_metric(scope, name);
}

double measure_per_second(const struct measure *measure)
{
	return measure->rate_seconds > 0 ? measure->value / measure->rate_seconds : NAN;
}

bool measure_is_sampled(const struct measure *measure)
{
	return !isnan(measure->value) && measure->coverage < 1 - NEGLIGIBLE;
}

bool measure_is_partial(const struct measure *measure)
{
	return !isnan(measure->value) && measure->kind == FIGURE_AMOUNT &&
	       measure->unknown_seconds > NEGLIGIBLE * measure->seconds;
}

static struct formatted format_value(const struct measure *measure)
{
	const char *unit = measure->unit ?: "";

	if (measure->kind == FIGURE_SHARE)
		return format_share(measure->value);
	if (streq(unit, "ns") || streq(unit, "bytes"))
		return format_in_unit(measure->value, unit);
	if (measure->kind == FIGURE_AMOUNT)
		return format_count(measure->value);

	const struct formatted number = format_number(measure->value);
	const struct formatted with_unit = format_text("%s %s", number.text, unit);

	return *unit && strlen(with_unit.text) <= LEVEL_WITH_UNIT_BYTES ? with_unit : number;
}

struct formatted format_measure(const struct measure *measure)
{
	return format_text("%s%s%s", measure_is_partial(measure) ? ">=" : "",
			   measure_is_sampled(measure) ? "~" : "", format_value(measure).text);
}
