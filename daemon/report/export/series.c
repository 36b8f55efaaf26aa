// SPDX-License-Identifier: GPL-2.0-or-later
/* The views that have a row for each value, decoded in C. Text is escaped once, not in each row. */

#include "analyse/run/interval.h"
#include "analyse/run/measure.h"
#include "base/lists.h"
#include "report/export/export.h"
#include "report/export/points.h"
#include "store/scope.h"

enum {
	MOST_LISTED = 12
};

struct series_cells {
	struct table_cell metric;
	struct table_cell scope;
	struct table_cell label;
	unsigned int place; /* its column in the wide form */
};

/* The writing of one view. */
struct value_rows {
	struct table *table;
	const struct export_job *job;
	void (*put_row)(struct value_rows *rows, const struct column *column, unsigned int index);
	struct series_filter filter;
	GHashTable *series;	   /* struct series_cells by series */
	GPtrArray *order;	   /* those series, as they were first seen */
	unsigned int vague;	   /* totals that are too uncertain to give */
	struct point_queue points; /* of the pick at hand, for the wide form */
	/* The row at hand. */
	const struct run *run;
	const struct batch *batch;
	const struct series_cells *cells;
	const struct phase *named; /* by the next */
	struct table_cell phase;
	struct table_cell time;
	struct table_cell seconds;
	struct formatted digits[2]; /* of those two */
};

static bool wants_scope(const struct series *series, void *job)
{
	return scope_matches(((const struct export_job *)job)->scope, series->scope);
}

struct series_filter export_filter(const struct export_job *job)
{
	return (struct series_filter){ job->metric, .accept = wants_scope, .context = (void *)job };
}

static const char *shown_name(const struct value_rows *rows, const struct series *series)
{
	return series->metric->name + (rows->filter.vmstat ? strlen(VMSTAT_PREFIX) : 0);
}

static struct series_cells *cells_of(struct value_rows *rows, const struct series *series)
{
	struct series_cells *cells = g_hash_table_lookup(rows->series, series);

	if (cells)
		return cells;
	cells = NEW(struct series_cells, 1);
	cells->metric = table_cell_of_text(rows->table, shown_name(rows, series));
	cells->scope = table_cell_of_text(rows->table, series->scope);
	cells->label = table_cell_of_text(rows->table, series->label);
	cells->place = rows->order->len;
	g_hash_table_insert(rows->series, (void *)series, cells);
	g_ptr_array_add(rows->order, (void *)series);
	return cells;
}

static void put_value(struct table *table, const struct column *column, unsigned int index)
{
	uint64_t value;

	if (column_integer(column, index, &value))
		table_uint(table, value);
	else
		table_real(table, column_value(column, index));
}

static void put_moment(const struct value_rows *rows)
{
	table_int(rows->table, rows->run->id);
	table_put(rows->table, &rows->phase);
	table_put(rows->table, &rows->time);
}

static void put_series(const struct value_rows *rows, const struct series *series)
{
	table_put(rows->table, &rows->cells->metric);
	table_put(rows->table, &rows->cells->scope);
	if (series->node == NO_NODE)
		table_text(rows->table, NULL);
	else
		table_int(rows->table, series->node);
	table_put(rows->table, &rows->cells->label);
}

static void put_measure(const struct value_rows *rows, const struct column *column,
			unsigned int index)
{
	put_value(rows->table, column, index);
	table_real(rows->table, column_coverage(column, index));
	table_int(rows->table, rows->batch->phase->seq);
}

static void put_sample(struct value_rows *rows, const struct column *column, unsigned int index)
{
	put_moment(rows);
	table_put(rows->table, &rows->seconds);
	put_series(rows, column->series);
	put_measure(rows, column, index);
}

static void put_bucket(struct value_rows *rows, const struct column *column, unsigned int index)
{
	if (!(column_value(column, index) > 0))
		return;
	put_moment(rows);
	put_series(rows, column->series);
	table_uint(rows->table, column->series->low_ns);
	table_uint(rows->table, column->series->high_ns);
	put_measure(rows, column, index);
}

static void put_reading(struct value_rows *rows, const struct column *column, unsigned int index)
{
	put_moment(rows);
	table_put(rows->table, &rows->cells->metric);
	put_value(rows->table, column, index);
	table_int(rows->table, rows->batch->phase->seq);
}

static void start_moment(struct value_rows *rows, const struct batch *batch, unsigned int index)
{
	const struct moment *moment = &batch->moments[index];
	const double origin = run_time_origin(rows->run);

	rows->batch = batch;
	if (rows->named != batch->phase)
		rows->phase = table_cell_of_text(rows->table, batch->phase->name);
	rows->named = batch->phase;
	rows->time = table_cell_of_real(&rows->digits[0], origin + (double)moment->at_ns / 1e9);
	if (rows->run->untimed)
		rows->seconds = table_cell_of_text(rows->table, NULL);
	else
		rows->seconds =
			table_cell_of_real(&rows->digits[1], (double)moment->length_ns / 1e9);
}

static const struct series_cells **cells_of_batch(struct value_rows *rows,
						  const struct batch *batch)
{
	const struct series_cells **cells = NEW(const struct series_cells *, batch->column_count);

	for (unsigned int i = 0; i < batch->column_count; i++)
		cells[i] = cells_of(rows, batch->columns[i].series);
	return cells;
}

static int put_long_batch(const struct batch *batch, void *context)
{
	struct value_rows *rows = context;
	g_autofree const struct series_cells **cells = cells_of_batch(rows, batch);

	for (unsigned int index = 0; index < batch->moment_count; index++) {
		start_moment(rows, batch, index);
		for (unsigned int i = 0; i < batch->column_count; i++) {
			rows->cells = cells[i];
			if (export_column_holds(&batch->columns[i], index))
				rows->put_row(rows, &batch->columns[i], index);
		}
	}
	return table_error(rows->table);
}

/* `row` has a column or NULL for each place, and is left empty. */
static void put_wide_row(struct value_rows *rows, const struct batch *batch, unsigned int index,
			 const struct column **row, struct instant instant)
{
	const struct point *end = instant.count ? instant.first + instant.count : NULL;

	start_moment(rows, batch, index);
	put_moment(rows);
	table_put(rows->table, &rows->seconds);
	table_int(rows->table, batch->phase->seq);
	for (unsigned int place = 0; place < rows->order->len; place++) {
		const struct point *point = instant.first;

		while (point != end && point->series != rows->order->pdata[place])
			point++;
		if (point != end)
			table_real(rows->table, point->value);
		else if (row && row[place])
			put_value(rows->table, row[place], index);
		else
			table_text(rows->table, NULL);
		if (row)
			row[place] = NULL;
	}
}

/* The points that come before a sample, or with NULL all, on rows of their own. */
static void put_points_before(struct value_rows *rows, const struct phase *phase,
			      const struct moment *sample)
{
	for (struct instant instant;
	     (instant = points_take_before(&rows->points, phase, sample)).count;)
		put_wide_row(rows, &(struct batch){ instant.first->phase, &instant.first->moment },
			     0, NULL, instant);
}

static int put_wide_batch(const struct batch *batch, void *context)
{
	struct value_rows *rows = context;
	g_autofree const struct series_cells **cells = cells_of_batch(rows, batch);
	g_autofree const struct column **row = NEW(const struct column *, rows->order->len);

	for (unsigned int index = 0; batch->column_count && index < batch->moment_count; index++) {
		const struct moment *sample = &batch->moments[index];

		for (unsigned int i = 0; i < batch->column_count; i++)
			if (export_column_holds(&batch->columns[i], index))
				row[cells[i]->place] = &batch->columns[i];
		put_points_before(rows, batch->phase, sample);
		put_wide_row(rows, batch, index, row,
			     points_take_with(&rows->points, batch->phase, sample));
	}
	return table_error(rows->table);
}

static int put_wide_pick(struct value_rows *rows, const struct pick *pick)
{
	g_autoptr(GArray) points = ARRAY_OF(struct point);
	struct series_filter ticks = rows->filter;

	ticks.scan = SCAN_TICKS;
	rows->points = (struct point_queue){ points };
	TRY(points_read(rows->job->store, pick, rows->filter, points));
	TRY(store_scan(rows->job->store, pick, &ticks, put_wide_batch, rows));
	put_points_before(rows, NULL, NULL);
	return table_error(rows->table);
}

/* "memcg.anon[cgroup:/a][node=0][label=x]"; the whole of the system has the bare name. */
static const char *wide_heading(const struct value_rows *rows, const struct series *series)
{
	GString *name = g_string_new(shown_name(rows, series));

	if (!streq(series->scope, SCOPE_SYSTEM))
		g_string_append_printf(name, "[%s]", series->scope);
	if (series->node != NO_NODE)
		g_string_append_printf(name, "[node=%d]", series->node);
	if (*series->label)
		g_string_append_printf(name, "[label=%s]", series->label);
	return text_keep(g_string_free(name, false));
}

static int add_wide_columns(struct value_rows *rows)
{
	table_columns(rows->table, "run_id,phase,time,seconds,phase_seq");
	for_each(const struct pick *, pick, rows->job->picks) {
		g_autoptr(GArray) totals = NULL;

		TRY(store_totals(rows->job->store, pick, &rows->filter, &totals));
		for_each_value(const struct total, total, totals)
			cells_of(rows, total->series);
	}
	for_each(const struct series *, series, rows->order)
		table_column(rows->table, wide_heading(rows, series));
	return 0;
}

/* A pattern that matches nothing is more likely a slip than a wish for an empty file. */
static int check_matched(const struct value_rows *rows)
{
	const struct export_job *job = rows->job;
	g_autoptr(GPtrArray) families = strings_new();
	g_autoptr(GPtrArray) scopes = strings_new();
	g_autoptr(GArray) totals = NULL;

	if (rows->order->len || !job->picks->len || (!job->metric && !job->scope))
		return 0;
	TRY(store_totals(job->store, job->picks->pdata[0], NULL, &totals));
	for_each_value(const struct total, total, totals) {
		const char *name = total->series->metric->name;
		g_autofree char *family = g_strdup_printf("%.*s.*", (int)strcspn(name, "."), name);

		strings_add_sorted(families, strchr(name, '.') ? family : name);
		strings_add_sorted(scopes, total->series->scope);
	}

	g_autofree char *family_list = text_list(families, 2 * MOST_LISTED);
	g_autofree char *scope_list = text_list(scopes, MOST_LISTED);

	return fail(-ENOENT,
		    "nothing in this view matches --metric '%s' --scope '%s'\n"
		    "metrics (`export --view metrics` has them all): %s\nscopes: %s",
		    job->metric ?: "*", job->scope ?: "*", family_list, scope_list);
}

static bool is_bucket(const struct series *series, void *job)
{
	return series->metric->kind == METRIC_HISTOGRAM && wants_scope(series, job);
}

/* The pattern may be for the key, as in this view, or for the metric, as in the others. */
static bool is_wanted_key(const struct series *series, void *glob)
{
	const char *name = series->metric->name;

	return text_matches(glob, name) || text_matches(glob, name + strlen(VMSTAT_PREFIX));
}

/* The totals of one phase, with NAN for those that `show` has as unknown. */
static int read_totals(struct value_rows *rows, const struct slice *slice, GArray **totals)
{
	scoped(pick_free) struct pick *pick = pick_new(rows->run);
	scoped(totals_free) struct totals *all = NULL;

	g_array_append_vals(pick->slices, slice, 1);
	TRY(store_totals(rows->job->store, pick, &rows->filter, totals));
	for_each_value(struct total, total, *totals) {
		if (isnan(total->value) || !interval_applies(total->series->metric->name))
			continue;
		if (!all)
			TRY(totals_read(rows->job->store, pick, &(struct series_filter){}, &all));

		const struct measure measure =
			measure_named(g_hash_table_lookup(all->by_scope, total->series->scope),
				      total->series->metric->name);

		if (!measure_is_vague(&measure))
			continue;
		total->value = NAN;
		total->unknown_seconds += total->seconds;
		rows->vague++;
	}
	return 0;
}

static int warn_of_vague_samples(struct value_rows *rows)
{
	for_each(const struct pick *, pick, rows->job->picks) {
		rows->run = pick->run;
		for_each_value(const struct slice, slice, pick->slices) {
			g_autoptr(GArray) totals = NULL;

			TRY(read_totals(rows, slice, &totals));
			if (!rows->vague)
				continue;
			log_warn(
				"in run %" PRId64
				", and perhaps others, some sampled values add up "
				"to estimates too uncertain to use; `show --format csv` has the intervals",
				pick->run->id);
			return 0;
		}
	}
	return 0;
}

static int put_totals(struct value_rows *rows, const struct slice *slice)
{
	g_autoptr(GArray) totals = NULL;
	struct table *table = rows->table;

	TRY(read_totals(rows, slice, &totals));
	for_each_value(const struct total, total, totals) {
		rows->cells = cells_of(rows, total->series);
		table_int(table, rows->run->id);
		table_text(table, slice->phase->name);
		table_real(table, isnan(total->value) ? total->unknown_seconds : total->seconds);
		put_series(rows, total->series);
		table_real(table, total->value);
		table_real(table, total->coverage);
		table_int(table, slice->phase->seq);
	}
	return table_error(table);
}

static const struct {
	const char *columns;
	void (*put_row)(struct value_rows *rows, const struct column *column, unsigned int index);
} layouts[] = {
	[SOURCE_SAMPLES] = { "run_id,phase,time,seconds,metric,scope,node,label,value,coverage,phase_seq",
			     put_sample },
	[SOURCE_HISTOGRAMS] = { "run_id,phase,time,metric,scope,node,label,low_ns,high_ns,count,coverage,phase_seq",
				put_bucket },
	[SOURCE_VMSTAT] = { "run_id,phase,time,name,value,phase_seq", put_reading },
	[SOURCE_TOTALS] = { "run_id,phase,seconds,metric,scope,node,label,value,coverage,phase_seq" },
};

int export_values(struct table *table, enum view_source source, const struct export_job *job)
{
	g_autoptr(GHashTable) series = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	struct value_rows rows = { table,  job,	 layouts[source].put_row, export_filter(job),
				   series, order };

	if (source == SOURCE_HISTOGRAMS) {
		rows.filter.histograms = true;
		rows.filter.accept = is_bucket;
	} else if (source == SOURCE_VMSTAT) {
		rows.filter = (struct series_filter){ .vmstat = true,
						      .accept = is_wanted_key,
						      .context = (void *)job->metric };
	}
	if (job->wide)
		TRY(add_wide_columns(&rows));
	else
		table_columns(table, layouts[source].columns);
	for_each(const struct pick *, pick, job->picks) {
		rows.run = pick->run;
		if (source == SOURCE_TOTALS)
			for_each_value(const struct slice, slice, pick->slices)
				TRY(put_totals(&rows, slice));
		else if (job->wide)
			TRY(put_wide_pick(&rows, pick));
		else
			TRY(store_scan(job->store, pick, &rows.filter, put_long_batch, &rows));
	}
	if (source == SOURCE_SAMPLES)
		TRY(warn_of_vague_samples(&rows));
	return check_matched(&rows);
}
