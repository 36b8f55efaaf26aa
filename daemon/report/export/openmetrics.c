// SPDX-License-Identifier: GPL-2.0-or-later
/* The format wants each family in one piece, and each series too: hence a scan for each family. */
#include "analyse/metrics.h"
#include "report/export/export.h"
#include "report/prometheus/exposition.h"

enum {
	FLUSH_BYTES = 64 * 1024
};

struct point {
	int64_t time_ms;
	double value;
};

/* The writing of one family for one pick. */
struct family_scan {
	FILE *out;
	GString *text;
	GHashTable *family_of; /* by series, for those that are exported */
	const struct family *family;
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
	return format_text(" %" PRId64 ".%03d5\n", ms / 1000, (int)(ms % 1000));
}

static void flush(struct family_scan *scan, size_t least_bytes)
{
	if (scan->text->len < least_bytes)
		return;
	fwrite(scan->text->str, 1, scan->text->len, scan->out);
	g_string_truncate(scan->text, 0);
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

static GArray *series_points(struct family_scan *scan, const struct series *series)
{
	GArray *points = g_hash_table_lookup(scan->points, series);

	if (points)
		return points;
	points = g_array_new(false, false, sizeof(struct point));
	g_hash_table_insert(scan->points, (void *)series, points);
	g_ptr_array_add(scan->order, (void *)series);
	return points;
}

static void gather_column(struct family_scan *scan, const struct batch *batch,
			  const struct column *column)
{
	const bool counter = column->series->metric->kind == METRIC_COUNTER;
	GArray *points = series_points(scan, column->series);

	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const struct moment *moment = &batch->moments[i];
		const uint64_t start_ns = moment->at_ns - MIN(moment->length_ns, moment->at_ns);
		double value = column_value(column, i);

		if (isnan(value))
			continue;
		if (counter && !points->len)
			add_point(points, (struct point){ time_ms(scan->pick, start_ns), 0 });
		if (counter)
			value += g_array_index(points, struct point, points->len - 1).value;
		add_point(points, (struct point){ time_ms(scan->pick, moment->at_ns), value });
	}
}

static int gather_batch(const struct batch *batch, void *scan)
{
	for (unsigned int i = 0; i < batch->column_count; i++)
		gather_column(scan, batch, &batch->columns[i]);
	return 0;
}

static bool is_wanted(const struct series *series, void *context)
{
	const struct family_scan *scan = context;

	return g_hash_table_lookup(scan->family_of, series) == scan->family ||
	       (scan->family->kind == METRIC_HISTOGRAM &&
		histogram_is_summed_by(scan->family, series));
}

static int write_values(struct store *store, struct family_scan *scan)
{
	const struct series_filter filter = { .accept = is_wanted, .context = scan };
	g_autoptr(GHashTable) gathered =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) order = g_ptr_array_new();

	scan->points = gathered;
	scan->order = order;
	TRY(store_scan(store, scan->pick, &filter, gather_batch, scan));
	for_each(const struct series *, series, order) {
		g_autoptr(GString) labels = run_labels(scan->pick->run);
		const GArray *points = series_points(scan, series);

		labels_append_series(labels, series);
		for_each_value(struct point, point, points) {
			family_append_value(scan->text, scan->family, labels->str, point->value,
					    line_end(point->time_ms).text);
			flush(scan, FLUSH_BYTES);
		}
	}
	return 0;
}

static void write_histogram_point(struct family_scan *scan)
{
	g_autoptr(GString) labels = run_labels(scan->pick->run);

	labels_append(labels, "scope", SCOPE_SYSTEM);
	family_append_histogram(scan->text, scan->family, labels->str, &scan->histogram,
				line_end(scan->histogram_ms).text);
	flush(scan, FLUSH_BYTES);
}

static void add_to_histogram(struct family_scan *scan, const struct column *column,
			     const struct moment *moment, double value)
{
	struct exposed_histogram *histogram = &scan->histogram;
	const bool is_sum = column->series->metric->kind == METRIC_COUNTER;
	const int64_t now_ms = time_ms(scan->pick, moment->at_ns);

	if (is_sum && isnan(histogram->sum_ns))
		histogram->sum_ns = 0;
	if (!scan->histogram_ms)
		scan->histogram_ms =
			time_ms(scan->pick, moment->at_ns - MIN(moment->length_ns, moment->at_ns));
	if (now_ms > scan->histogram_ms) {
		write_histogram_point(scan);
		scan->histogram_ms = now_ms;
	}
	if (is_sum)
		histogram->sum_ns += value;
	else
		histogram->counts[histogram_bound(column->series)] += value;
}

static int write_histogram_batch(const struct batch *batch, void *scan)
{
	for (unsigned int i = 0; i < batch->moment_count; i++) {
		for (unsigned int c = 0; c < batch->column_count; c++) {
			const struct column *column = &batch->columns[c];

			if (export_column_holds(column, i) && !isnan(column_value(column, i)))
				add_to_histogram(scan, column, &batch->moments[i],
						 column_value(column, i));
		}
	}
	return 0;
}

static int write_histogram(struct store *store, struct family_scan *scan)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = is_wanted,
					      .context = scan };

	scan->histogram.sum_ns = NAN;
	TRY(store_scan(store, scan->pick, &filter, write_histogram_batch, scan));
	if (scan->histogram_ms)
		write_histogram_point(scan);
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

static int find_families(const struct export_job *job, const struct pick *pick, GTree *families,
			 GHashTable *family_of)
{
	struct series_filter filter = export_filter(job);
	g_autoptr(GArray) totals = NULL;

	filter.histograms = true;
	TRY(store_totals(job->store, pick, &filter, &totals));
	for_each_value(struct total, total, totals) {
		const struct metric *metric = total->series->metric;

		if (metric->kind == METRIC_HISTOGRAM ? !histogram_is_exposed(total->series)
						     : metric_is_margin(metric->name))
			continue;

		struct family *family = families_get(families, total->series);

		if (!family_has_metric(family, metric))
			return fail(
				-EEXIST,
				"the metrics '%s' and '%s' would both be named %s; choose one with --metric",
				family->metric, metric->name, family->name);
		g_hash_table_insert(family_of, (void *)total->series, family);
	}
	return 0;
}

static int write_family(struct store *store, const GPtrArray *picks, struct family_scan start)
{
	const bool histogram = start.family->kind == METRIC_HISTOGRAM;

	family_append_header(start.text, start.family, true);
	for_each(const struct pick *, pick, picks) {
		struct family_scan scan = start;

		scan.pick = pick;
		TRY(histogram ? write_histogram(store, &scan) : write_values(store, &scan));
	}
	return ferror(start.out) ? fail_errno("cannot write the export") : 0;
}

int openmetrics_write(FILE *out, const struct export_job *job)
{
	g_autoptr(GTree) families = families_new();
	g_autoptr(GHashTable) family_of = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) timed = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);
	struct family_scan scan = { out, text, family_of };

	for_each(struct pick *, pick, job->picks) {
		if (isnan(pick->run->started) || pick->run->started < 0) {
			log_warn("run %" PRId64 " has no times, so it is left out", pick->run->id);
			continue;
		}
		g_ptr_array_add(timed, pick);
		TRY(find_families(job, pick, families, family_of));
	}
	if (job->picks->len && !timed->len)
		return fail(-ENODATA, "OpenMetrics needs runs with times; export these as CSV");
	if (timed->len && (job->metric || job->scope) && !g_hash_table_size(family_of))
		log_warn("no series matches --metric '%s' --scope '%s'", job->metric ?: "*",
			 job->scope ?: "*");
	family_append_header(text, &phase_family, true);
	for_each(const struct pick *, pick, timed)
		write_phases(text, pick);
	for (GTreeNode *node = g_tree_node_first(families); node; node = g_tree_node_next(node)) {
		scan.family = g_tree_node_value(node);
		TRY(write_family(job->store, timed, scan));
	}
	g_string_append(text, "# EOF\n");
	flush(&scan, 0);
	return 0;
}
