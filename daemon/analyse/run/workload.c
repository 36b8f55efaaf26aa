// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/workload.h"

#include "analyse/run/totals.h"
#include "base/lists.h"
#include "collect/workload/series.h"

/* Neighbours matter from this share of the CPU time that was used, and of one CPU. */
#define NOTABLE_SHARE 0.1
#define NOTABLE_CPUS 0.05

enum {
	NEIGHBOURS_NAMED = 3
};

const char *const account_block_names[ACCOUNT_BLOCKS] = { "workload", "client", "kernel" };

void named_times_add(GArray *times, const char *name, double ns)
{
	const struct named_time added = { text_intern(name), ns };

	for_each_value(struct named_time, time, times) {
		if (time->name == added.name) {
			time->ns += ns;
			return;
		}
	}
	g_array_append_val(times, added);
}

static int largest_first(const void *left, const void *right)
{
	const struct named_time *a = left, *b = right;

	return order_of(b->ns, a->ns) ?: strcmp(a->name, b->name);
}

void named_times_sort(GArray *times)
{
	g_array_sort(times, largest_first);
}

static bool is_of_account(const struct series *series, void *context G_GNUC_UNUSED)
{
	const char *name = series->metric->name;

	return g_str_has_prefix(name, "time.") || streq(name, METRIC_WORKLOAD_CPU) ||
	       streq(name, METRIC_NEIGHBOURS_CPU) || streq(name, METRIC_KERNEL_THREADS_CPU);
}

static void take_cpu(const struct total *total, double ns, double *whole_ns, GArray *names)
{
	if (*total->series->label)
		named_times_add(names, total->series->label, ns);
	else
		*whole_ns = ns;
}

static void take_total(struct workload_totals *totals, const struct total *total)
{
	const struct series *series = total->series;
	const char *metric = series->metric->name;
	const bool is_server = streq(series->scope, SCOPE_SERVER);
	const double ns = total->value * total_scale(total);
	const enum cause cause = cause_of_metric(series->metric);

	if (streq(metric, METRIC_NEIGHBOURS_CPU))
		take_cpu(total, ns, &totals->neighbours_ns, totals->neighbours);
	if (streq(metric, METRIC_KERNEL_THREADS_CPU))
		take_cpu(total, ns, &totals->kernel_threads_ns, totals->kernel_threads);
	if (series->scope_type != SCOPE_TYPE_WORKLOAD)
		return;
	if (cause)
		(is_server ? totals->server_ns : totals->ns)[cause] = ns;
	if (!streq(metric, METRIC_WORKLOAD_CPU))
		return;
	if (is_server)
		take_cpu(total, ns, &totals->server_cpu_ns, totals->servers);
	else
		take_cpu(total, ns, &totals->cpu_ns, totals->commands);
	if (!is_server && !*series->label)
		totals->seconds = total->pick_seconds;
}

int workload_totals_read(struct store *store, const struct pick *pick,
			 struct workload_totals **read)
{
	g_autoptr(GArray) all = NULL;

	TRY(store_totals(store, pick, &(struct series_filter){ .accept = is_of_account }, &all));

	struct workload_totals *totals = *read = NEW(struct workload_totals, 1);

	*totals = (struct workload_totals){ .neighbours_ns = NAN,
					    .kernel_threads_ns = NAN,
					    .commands = ARRAY_OF(struct named_time),
					    .servers = ARRAY_OF(struct named_time),
					    .neighbours = ARRAY_OF(struct named_time),
					    .kernel_threads = ARRAY_OF(struct named_time) };
	for_each_cause(cause)
		totals->ns[cause] = NAN;
	for_each_value(const struct total, total, all)
		if (total->seconds > 0)
			take_total(totals, total);
	for_each_value(const struct named_time, server, totals->servers)
		named_times_add(totals->commands, server->name, -server->ns);
	named_times_sort(totals->commands);
	named_times_sort(totals->servers);
	named_times_sort(totals->neighbours);
	named_times_sort(totals->kernel_threads);
	return 0;
}

void workload_totals_free(struct workload_totals *totals)
{
	if (!totals)
		return;
	g_array_unref(totals->commands);
	g_array_unref(totals->servers);
	g_array_unref(totals->neighbours);
	g_array_unref(totals->kernel_threads);
	g_free(totals);
}

int workload_is_in_all(struct store *store, const GPtrArray *picks)
{
	for_each(const struct pick *, pick, picks) {
		scoped(workload_totals_free) struct workload_totals *totals = NULL;

		TRY(workload_totals_read(store, pick, &totals));
		if (!(totals->seconds > 0))
			return 0;
	}
	return picks->len > 0;
}

double neighbours_cpus(const struct workload_totals *totals)
{
	return totals->neighbours_ns / (totals->seconds * NS_PER_S);
}

const char *neighbours_describe(const GPtrArray *totals)
{
	g_autoptr(GArray) names = ARRAY_OF(struct named_time);
	g_autoptr(GPtrArray) named = strings_new();
	double used_ns = 0, taken_ns = 0, seconds = 0;

	for_each(const struct workload_totals *, run, totals) {
		if (isnan(neighbours_cpus(run)))
			continue;
		seconds += run->seconds;
		taken_ns += run->neighbours_ns;
		used_ns += run->neighbours_ns + run->cpu_ns + run->kernel_threads_ns;
		for_each_value(const struct named_time, time, run->neighbours)
			named_times_add(names, time->name, time->ns);
	}
	if (!(taken_ns > NOTABLE_SHARE * used_ns && taken_ns > NOTABLE_CPUS * seconds * NS_PER_S))
		return NULL;
	named_times_sort(names);
	for_each_value(const struct named_time, time, names)
		if (named->len < NEIGHBOURS_NAMED && (!named->len || time->ns >= used_ns / 100))
			strings_add(named, "%s %.0f%%", time->name, 100 * time->ns / used_ns);
	return text_phrase("other processes took %.0f%% of the CPU time (%s)",
			   100 * taken_ns / used_ns, joined(named, ", "));
}
