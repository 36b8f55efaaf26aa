// SPDX-License-Identifier: GPL-2.0-or-later
/* The format wants each family in one piece, and each series too: hence a scan for each family. */
#include "report/export/openmetrics.h"

#include <math.h>

#include "base/units.h"
#include "report/prometheus/exposition.h"

enum {
	FLUSH_BYTES = 64 * 1024
};

struct point {
	int64_t time_ms;
	double value;
};

/* A family, and the series that belong to it. */
struct group {
	struct family *family;
	GHashTable *members;
};

/* The writing of one family for one pick. */
struct family_pass {
	FILE *out;
	GString *text;
	const struct group *group;
	const struct pick *pick;
	GHashTable *points; /* a GArray for each series */
	GPtrArray *order;   /* of the series */
	struct exposed_histogram histogram;
	int64_t histogram_ms; /* the time of `histogram`, which is not written yet; or 0 */
};

static int64_t time_ms(const struct pick *pick, uint64_t at_ns)
{
	return llround(pick->run->started * 1000 + (double)at_ns / NS_PER_MS);
}

/* Prometheus truncates a product of doubles to milliseconds, so aim for the middle of one. */
static struct formatted line_end(int64_t ms)
{
	struct formatted end;

	snprintf(end.text, sizeof(end.text), " %" PRId64 ".%03d5\n", ms / 1000, (int)(ms % 1000));
	return end;
}

static void flush(struct family_pass *pass, size_t least_bytes)
{
	if (pass->text->len < least_bytes)
		return;
	fwrite(pass->text->str, 1, pass->text->len, pass->out);
	g_string_truncate(pass->text, 0);
}

static GString *run_labels(const struct run *run)
{
	GString *labels = g_string_new(NULL);

	if (run->host)
		labels_append(labels, "host", run->host);
	labels_append(labels, "run", run->name);
	labels_append(labels, "run_uuid", run->uuid);
	return labels;
}

/* Of two points in one millisecond, Prometheus would refuse the second; the first gives way. */
static void add_point(GArray *points, struct point point)
{
	struct point *last =
		points->len ? &g_array_index(points, struct point, points->len - 1) : NULL;

	if (last && last->time_ms >= point.time_ms)
		last->value = point.value;
	else
		g_array_append_val(points, point);
}

static GArray *series_points(struct family_pass *pass, const struct series *series)
{
	GArray *points = g_hash_table_lookup(pass->points, series);

	if (points)
		return points;
	points = g_array_new(false, false, sizeof(struct point));
	g_hash_table_insert(pass->points, (void *)series, points);
	g_ptr_array_add(pass->order, (void *)series);
	return points;
}

static void gather_column(struct family_pass *pass, const struct batch *batch,
			  const struct column *column)
{
	const bool counter = column->series->metric->kind == METRIC_COUNTER;
	GArray *points = series_points(pass, column->series);

	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const struct moment *moment = &batch->moments[i];
		const uint64_t start_ns = moment->at_ns - MIN(moment->length_ns, moment->at_ns);
		double value = column_value(column, i);

		if (isnan(value))
			continue;
		if (counter && !points->len)
			add_point(points, (struct point){ time_ms(pass->pick, start_ns), 0 });
		if (counter)
			value += g_array_index(points, struct point, points->len - 1).value;
		add_point(points, (struct point){ time_ms(pass->pick, moment->at_ns), value });
	}
}

static int gather_batch(const struct batch *batch, void *pass)
{
	for (unsigned int i = 0; i < batch->column_count; i++)
		gather_column(pass, batch, &batch->columns[i]);
	return 0;
}

static bool is_wanted(const struct series *series, void *context)
{
	const struct group *group = context;

	return g_hash_table_contains(group->members, series) ||
	       (group->family->kind == METRIC_HISTOGRAM &&
		histogram_is_summed_by(group->family, series));
}

static int write_values(struct store *store, struct family_pass *pass)
{
	const struct series_filter filter = { .accept = is_wanted, .context = (void *)pass->group };
	g_autoptr(GHashTable) gathered =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) order = g_ptr_array_new();

	pass->points = gathered;
	pass->order = order;
	TRY(store_scan(store, pass->pick, &filter, gather_batch, pass));
	for_each(const struct series *, series, order) {
		g_autoptr(GString) labels = run_labels(pass->pick->run);
		const GArray *points = series_points(pass, series);

		labels_append_series(labels, series);
		for_each_value(struct point, point, points) {
			family_append_value(pass->text, pass->group->family, labels->str,
					    point->value, line_end(point->time_ms).text);
			flush(pass, FLUSH_BYTES);
		}
	}
	return 0;
}

static void write_histogram_point(struct family_pass *pass)
{
	g_autoptr(GString) labels = run_labels(pass->pick->run);

	labels_append(labels, "scope", SCOPE_SYSTEM);
	family_append_histogram(pass->text, pass->group->family, labels->str, &pass->histogram,
				line_end(pass->histogram_ms).text);
	flush(pass, FLUSH_BYTES);
}

static void add_to_histogram(struct family_pass *pass, const struct column *column,
			     const struct moment *moment, double value)
{
	struct exposed_histogram *histogram = &pass->histogram;
	const bool is_sum = column->series->metric->kind == METRIC_COUNTER;
	const int64_t now_ms = time_ms(pass->pick, moment->at_ns);

	if (is_sum && isnan(histogram->sum_ns))
		histogram->sum_ns = 0;
	if (!pass->histogram_ms)
		pass->histogram_ms =
			time_ms(pass->pick, moment->at_ns - MIN(moment->length_ns, moment->at_ns));
	if (now_ms > pass->histogram_ms) {
		write_histogram_point(pass);
		pass->histogram_ms = now_ms;
	}
	if (is_sum)
		histogram->sum_ns += value;
	else
		histogram->counts[histogram_bound(column->series)] += value;
}

static int write_histogram_batch(const struct batch *batch, void *pass)
{
	for (unsigned int i = 0; i < batch->moment_count; i++) {
		for (unsigned int c = 0; c < batch->column_count; c++) {
			const struct column *column = &batch->columns[c];

			if (i >= column->first && i < column->first + column->count &&
			    !isnan(column_value(column, i)))
				add_to_histogram(pass, column, &batch->moments[i],
						 column_value(column, i));
		}
	}
	return 0;
}

static int write_histogram(struct store *store, struct family_pass *pass)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = is_wanted,
					      .context = (void *)pass->group };

	pass->histogram.sum_ns = NAN;
	TRY(store_scan(store, pass->pick, &filter, write_histogram_batch, pass));
	if (pass->histogram_ms)
		write_histogram_point(pass);
	return 0;
}

/* A point a minute keeps the series from going stale, and a 0 ends it. */
static void write_phases(GString *text, const struct pick *pick)
{
	for_each_value(struct slice, slice, pick->slices) {
		g_autoptr(GString) labels = run_labels(pick->run);
		const int64_t end_ms = time_ms(pick, slice->to_ns);

		labels_append(labels, "phase", slice->phase->name);
		g_string_append_printf(labels, ",phase_seq=\"%d\"", slice->phase->seq);
		for (int64_t ms = time_ms(pick, slice->from_ns); ms < end_ms; ms += 60 * 1000)
			family_append_value(text, &phase_family, labels->str, 1, line_end(ms).text);
		family_append_value(text, &phase_family, labels->str, 0, line_end(end_ms).text);
	}
}

static void group_free(void *pointer)
{
	struct group *group = pointer;

	family_free(group->family);
	g_hash_table_unref(group->members);
	g_free(group);
}

static int add_member(GHashTable *groups, const struct series *series)
{
	g_autofree char *name = family_name(series);
	struct group *group = g_hash_table_lookup(groups, name);

	if (!group) {
		group = NEW(struct group, 1);
		*group = (struct group){ family_new(series), g_hash_table_new(NULL, NULL) };
		g_hash_table_insert(groups, group->family->name, group);
	}
	if (!family_has_metric(group->family, series->metric))
		return fail(
			-EEXIST,
			"the metrics '%s' and '%s' would both be named %s; choose one with --metric",
			group->family->metric, series->metric->name, name);
	g_hash_table_add(group->members, (void *)series);
	return 0;
}

static int find_groups(struct store *store, const struct pick *pick,
		       const struct series_filter *filter, GHashTable *groups)
{
	struct series_filter with_histograms = filter ? *filter : (struct series_filter){};
	g_autoptr(GArray) totals = NULL;

	with_histograms.histograms = true;
	TRY(store_totals(store, pick, &with_histograms, &totals));
	for_each_value(struct total, total, totals)
		if (total->series->metric->kind != METRIC_HISTOGRAM ||
		    histogram_is_exposed(total->series))
			TRY(add_member(groups, total->series));
	return 0;
}

static int write_group(struct store *store, const GPtrArray *picks, struct family_pass start)
{
	const bool histogram = start.group->family->kind == METRIC_HISTOGRAM;

	family_append_header(start.text, start.group->family, true);
	for_each(const struct pick *, pick, picks) {
		struct family_pass pass = start;

		pass.pick = pick;
		TRY(histogram ? write_histogram(store, &pass) : write_values(store, &pass));
	}
	return ferror(start.out) ? fail_errno("cannot write the export") : 0;
}

int openmetrics_write(FILE *out, struct store *store, const GPtrArray *picks,
		      const struct series_filter *filter)
{
	g_autoptr(GHashTable) groups =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free);
	g_autoptr(GPtrArray) timed = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);
	struct family_pass pass = { out, text };

	for_each(struct pick *, pick, picks) {
		if (isnan(pick->run->started) || pick->run->started < 0) {
			log_warn("run %" PRId64 " has no times, so it is left out", pick->run->id);
			continue;
		}
		g_ptr_array_add(timed, pick);
		TRY(find_groups(store, pick, filter, groups));
	}
	if (picks->len && !timed->len)
		return fail(-ENODATA, "OpenMetrics needs runs with times; export these as CSV");

	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(groups), (GCompareFunc)strcmp);

	family_append_header(text, &phase_family, true);
	for_each(const struct pick *, pick, timed)
		write_phases(text, pick);
	for (const GList *name = names; name; name = name->next) {
		pass.group = g_hash_table_lookup(groups, name->data);
		TRY(write_group(store, timed, pass));
	}
	g_string_append(text, "# EOF\n");
	flush(&pass, 0);
	return 0;
}
