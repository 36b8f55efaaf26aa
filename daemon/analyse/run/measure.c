// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/measure.h"

#include <math.h>

#include "analyse/figures.h"
#include "analyse/run/histogram.h"

/* Guests' time is inside user and nice already. */
#define ALL_CPU_TIME                                                                               \
	"cpu.user cpu.system cpu.idle ?cpu.nice ?cpu.iowait ?cpu.irq ?cpu.softirq ?cpu.steal"

static const struct figure not_measured = { .value = NAN };

const struct figure_info *figure_info(enum figure_id id)
{
	return &recipes[id].info;
}

struct conversion {
	const char *from;
	const char *to;
	double scale;
};

static struct conversion find_conversion(const struct metric *metric)
{
	static const struct conversion conversions[] = {
		{ "KiB", "bytes", 1024 },
		{ "sectors", "bytes", 512 },
		{ "us", "ns", 1e3 },
		{ "ms", "ns", 1e6 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(conversions); i++)
		if (!g_strcmp0(metric->unit, conversions[i].from))
			return conversions[i];
	return (struct conversion){ metric->unit, metric->unit, 1 };
}

double summary_scale(const struct metric *metric)
{
	return find_conversion(metric).scale;
}

const char *summary_unit(const struct metric *metric)
{
	return find_conversion(metric).to;
}

const struct metric *summary_declaration(const struct summary *summary, const char *metric)
{
	const struct total *total = g_hash_table_lookup(summary->totals, metric)
					    ?: g_hash_table_lookup(summary->system_totals, metric);

	return total ? total->series->metric : NULL;
}

static struct figure figure_of(const struct total *total)
{
	if (!total || isnan(total->value))
		return not_measured;

	const double all_seconds = total->seconds + total->unknown_seconds;

	return (struct figure){
		.value = total->value * summary_scale(total->series->metric),
		.measured = true,
		.seconds = total->seconds,
		.unknown_seconds = total->unknown_seconds,
		.coverage = total->seconds > 0
				    ? MIN(total->coverage * all_seconds / total->seconds, 1)
				    : total->coverage,
	};
}

static bool counts_probe_events(const struct metric *metric)
{
	static const char *const families[] = { "reclaim.",  "compact.", "fault.",
						"lru_lock.", "mglru.",	 "oom." };

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		if (g_str_has_prefix(metric->name, families[i]))
			return metric->kind == METRIC_COUNTER;
	return false;
}

struct figure summary_metric(const struct summary *summary, const char *metric)
{
	const struct total *own = g_hash_table_lookup(summary->totals, metric);
	const struct total *system = g_hash_table_lookup(summary->system_totals, metric);

	if (!system || !counts_probe_events(system->series->metric) || !summary->has_series)
		return figure_of(own);

	/* The probe watched the cgroup for as long as it watched the system. */
	struct figure figure = figure_of(system);

	if (!figure.measured || (own && isnan(own->value)))
		return not_measured;
	figure.value = own ? figure_of(own).value : 0;
	return figure;
}

/* A figure made of two is known no better than the worse of them. */
static struct figure combine(struct figure a, struct figure b, double value)
{
	if (!a.measured || !b.measured)
		return not_measured;
	return (struct figure){ value, true, MIN(a.seconds, b.seconds),
				MAX(a.unknown_seconds, b.unknown_seconds),
				MIN(a.coverage, b.coverage) };
}

static struct figure add_up(const struct summary *summary, const char *terms)
{
	struct figure sum = { .measured = true, .seconds = INFINITY, .coverage = 1 };

	for (const char *at = terms; *at && sum.measured; at += strspn(at, " ")) {
		const bool optional = *at == '?';
		const bool minus = at[optional] == '-';
		char name[NAME_MAX_BYTES];

		at += optional + minus;
		at += snprintf(name, sizeof(name), "%.*s", (int)strcspn(at, " "), at);

		const struct figure term = summary_metric(summary, name);

		if (term.measured || !optional)
			sum = combine(sum, term, sum.value + (minus ? -term.value : term.value));
	}
	/* The kernel doesn't read its counters at one instant, so a difference may dip below 0. */
	if (sum.value < 0)
		sum.value = 0;
	return sum;
}

static struct figure first_sum(const struct summary *summary, const struct recipe *recipe)
{
	struct figure sum = not_measured;

	for (size_t i = 0; i < G_N_ELEMENTS(recipe->sums) && recipe->sums[i] && !sum.measured; i++)
		sum = add_up(summary, recipe->sums[i]);
	if (!sum.measured && recipe->cgroup_sum && !streq(summary->scope, SCOPE_SYSTEM))
		sum = add_up(summary, recipe->cgroup_sum);
	return sum;
}

static struct figure percent_of(struct figure part, struct figure whole)
{
	return combine(part, whole, whole.value > 0 ? 100 * part.value / whole.value : NAN);
}

struct figure summary_percentile(const struct summary *summary, const char *histogram, double share)
{
	static const char *const time_suffixes[] = { "ns", "wait_ns" };
	const GArray *buckets = g_hash_table_lookup(summary->histograms, histogram);
	struct figure figure = not_measured;

	/* Empty buckets aren't stored, so only the family's time tells "none" from "unknown". */
	for (size_t i = 0; i < G_N_ELEMENTS(time_suffixes) && !figure.measured; i++) {
		char name[NAME_MAX_BYTES];

		snprintf(name, sizeof(name), "%s.%s", histogram, time_suffixes[i]);
		figure = summary_metric(summary, name);
	}
	if (buckets && !figure.measured)
		figure = (struct figure){ .measured = true, .coverage = 1 };
	figure.value = buckets ? histogram_percentile_ns(buckets, share) : NAN;
	return figure;
}

static struct figure derive(const struct summary *summary, const struct recipe *recipe)
{
	const struct figure sum = first_sum(summary, recipe);

	switch (recipe->derive) {
	case DERIVE_TIME_SHARE:
		return percent_of(sum, combine(sum, sum, sum.seconds * NS_PER_S));
	case DERIVE_CPU_SHARE:
		return percent_of(sum, add_up(summary, ALL_CPU_TIME));
	case DERIVE_RATIO:
		return percent_of(summary->figures[recipe->of[0]], summary->figures[recipe->of[1]]);
	case DERIVE_PERCENTILE:
		return summary_percentile(summary, recipe->histogram, recipe->percentile);
	default:
		return sum;
	}
}

static struct summary *summary_start(const char *scope, const struct summary *system)
{
	struct summary *summary = NEW(struct summary, 1);

	summary->scope = scope;
	summary->totals = g_hash_table_new(g_str_hash, g_str_equal);
	summary->system_totals = g_hash_table_ref(system ? system->totals : summary->totals);
	summary->histograms =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	return summary;
}

static void summary_add(struct summary *summary, const struct total *total)
{
	const struct metric *metric = total->series->metric;

	if (metric->kind != METRIC_HISTOGRAM) {
		g_hash_table_insert(summary->totals, (void *)metric->name, (void *)total);
		return;
	}

	GArray *buckets = g_hash_table_lookup(summary->histograms, metric->name);

	if (!buckets) {
		buckets = histogram_new();
		g_hash_table_insert(summary->histograms, (void *)metric->name, buckets);
	}
	histogram_add(buckets, total);
}

static void summary_finish(struct summary *summary)
{
	summary->has_series = g_hash_table_size(summary->totals);
	for (enum figure_id id = 0; id < FIGURES; id++)
		summary->figures[id] = derive(summary, &recipes[id]);
}

struct summary *summary_new(const GArray *totals, const char *scope)
{
	scoped(summary_free) struct summary *system = summary_start(SCOPE_SYSTEM, NULL);
	struct summary *summary = summary_start(scope, system);

	for_each_value(const struct total, total, totals) {
		if (!series_is_whole(total->series))
			continue;
		if (streq(total->series->scope, scope))
			summary_add(summary, total);
		else if (streq(total->series->scope, SCOPE_SYSTEM))
			summary_add(system, total);
	}
	summary_finish(summary);
	return summary;
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	g_hash_table_unref(summary->totals);
	g_hash_table_unref(summary->system_totals);
	g_hash_table_unref(summary->histograms);
	g_free(summary);
}

static struct summary *scope_summary(GPtrArray *summaries, GHashTable *by_scope, const char *scope)
{
	struct summary *summary = g_hash_table_lookup(by_scope, scope);

	if (summary)
		return summary;
	summary = summary_start(scope, summaries->len ? summaries->pdata[0] : NULL);
	g_hash_table_insert(by_scope, (void *)scope, summary);
	g_ptr_array_add(summaries, summary);
	return summary;
}

GPtrArray *summary_of_each_scope(const GArray *totals)
{
	GPtrArray *summaries = g_ptr_array_new_with_free_func((GDestroyNotify)summary_free);
	g_autoptr(GHashTable) by_scope = g_hash_table_new(g_str_hash, g_str_equal);

	scope_summary(summaries, by_scope, SCOPE_SYSTEM);
	for_each_value(const struct total, total, totals)
		if (series_is_whole(total->series))
			summary_add(scope_summary(summaries, by_scope, total->series->scope),
				    total);
	for_each(struct summary *, summary, summaries)
		summary_finish(summary);
	return summaries;
}

void summaries_rebind(const GPtrArray *summaries, const GArray *totals)
{
	g_autoptr(GHashTable) by_scope = g_hash_table_new(g_str_hash, g_str_equal);

	for_each(struct summary *, summary, summaries) {
		g_hash_table_remove_all(summary->totals);
		g_hash_table_remove_all(summary->histograms);
		g_hash_table_insert(by_scope, (void *)summary->scope, summary);
	}
	for_each_value(const struct total, total, totals) {
		struct summary *summary = g_hash_table_lookup(by_scope, total->series->scope);

		if (summary && series_is_whole(total->series))
			summary_add(summary, total);
	}
}
