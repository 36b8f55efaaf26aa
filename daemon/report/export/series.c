// SPDX-License-Identifier: GPL-2.0-or-later
/* The views that have a row for each value, decoded in C. Text is escaped once, not in each row. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/export/export.h"

enum {
	MOST_LISTED = 12
};

struct writer;

/* How one view lays out a value. */
struct layout {
	const char *columns;
	void (*put_row)(struct writer *writer, const struct column *column, unsigned int index);
};

struct series_cells {
	struct table_cell metric;
	struct table_cell scope;
	struct table_cell label;
	unsigned int place; /* its column in the wide form */
};

struct writer {
	struct table *table;
	const struct export_job *job;
	const struct layout *layout;
	struct series_filter filter;
	GHashTable *series; /* struct series_cells by series */
	GPtrArray *order;   /* those series, as they were first seen */
	/* The row at hand. */
	const struct run *run;
	const struct batch *batch;
	const struct series_cells *cells;
	struct table_cell phase;
	struct table_cell time;
	struct table_cell seconds;
};

static void series_cells_free(void *data)
{
	struct series_cells *cells = data;

	table_cell_clear(&cells->metric);
	table_cell_clear(&cells->scope);
	table_cell_clear(&cells->label);
	g_free(cells);
}

static struct writer writer_for(struct table *table, const struct export_job *job,
				const struct layout *layout)
{
	return (struct writer){
		.table = table,
		.job = job,
		.layout = layout,
		.filter = { .metric = job->metric, .scope = job->scope },
		.series = g_hash_table_new_full(NULL, NULL, NULL, series_cells_free),
		.order = g_ptr_array_new(),
	};
}

static void writer_clear(struct writer *writer)
{
	g_hash_table_unref(writer->series);
	g_ptr_array_unref(writer->order);
	table_cell_clear(&writer->phase);
	table_cell_clear(&writer->time);
	table_cell_clear(&writer->seconds);
}
#define writer_clear_cleanup writer_clear

static const char *shown_name(const struct writer *writer, const struct series *series)
{
	return series->metric->name + (writer->filter.vmstat ? strlen(VMSTAT_PREFIX) : 0);
}

static struct series_cells *cells_of(struct writer *writer, const struct series *series)
{
	struct series_cells *cells = g_hash_table_lookup(writer->series, series);

	if (cells)
		return cells;
	cells = NEW(struct series_cells, 1);
	table_cell_set_text(writer->table, &cells->metric, shown_name(writer, series));
	table_cell_set_text(writer->table, &cells->scope, series->scope);
	table_cell_set_text(writer->table, &cells->label, series->label);
	cells->place = writer->order->len;
	g_hash_table_insert(writer->series, (void *)series, cells);
	g_ptr_array_add(writer->order, (void *)series);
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

static void put_moment(const struct writer *writer)
{
	table_int(writer->table, writer->run->id);
	table_put(writer->table, &writer->phase);
	table_put(writer->table, &writer->time);
}

static void put_series(const struct writer *writer, const struct series *series)
{
	table_put(writer->table, &writer->cells->metric);
	table_put(writer->table, &writer->cells->scope);
	if (series->node == NO_NODE)
		table_text(writer->table, NULL);
	else
		table_int(writer->table, series->node);
	table_put(writer->table, &writer->cells->label);
}

static void put_measure(const struct writer *writer, const struct column *column,
			unsigned int index)
{
	put_value(writer->table, column, index);
	table_real(writer->table, column_coverage(column, index));
	table_int(writer->table, writer->batch->phase->seq);
}

static void put_sample(struct writer *writer, const struct column *column, unsigned int index)
{
	put_moment(writer);
	table_put(writer->table, &writer->seconds);
	put_series(writer, column->series);
	put_measure(writer, column, index);
}

static void put_bucket(struct writer *writer, const struct column *column, unsigned int index)
{
	if (!(column_value(column, index) > 0))
		return;
	put_moment(writer);
	put_series(writer, column->series);
	table_uint(writer->table, column->series->low_ns);
	table_uint(writer->table, column->series->high_ns);
	put_measure(writer, column, index);
}

static void put_reading(struct writer *writer, const struct column *column, unsigned int index)
{
	put_moment(writer);
	table_put(writer->table, &writer->cells->metric);
	put_value(writer->table, column, index);
	table_int(writer->table, writer->batch->phase->seq);
}

static void start_moment(struct writer *writer, const struct batch *batch, unsigned int index)
{
	const struct moment *moment = &batch->moments[index];
	const double origin = run_time_origin(writer->run);

	writer->batch = batch;
	if (!index)
		table_cell_set_text(writer->table, &writer->phase, batch->phase->name);
	table_cell_set_real(&writer->time, origin + (double)moment->at_ns / 1e9);
	if (writer->run->untimed)
		table_cell_set_text(writer->table, &writer->seconds, NULL);
	else
		table_cell_set_real(&writer->seconds, (double)moment->length_ns / 1e9);
}

static bool holds(const struct column *column, unsigned int index)
{
	return index >= column->first && index - column->first < column->count;
}

static const struct series_cells **cells_of_batch(struct writer *writer, const struct batch *batch)
{
	const struct series_cells **cells = NEW(const struct series_cells *, batch->column_count);

	for (unsigned int i = 0; i < batch->column_count; i++)
		cells[i] = cells_of(writer, batch->columns[i].series);
	return cells;
}

static int put_long_batch(const struct batch *batch, void *context)
{
	struct writer *writer = context;
	g_autofree const struct series_cells **cells = cells_of_batch(writer, batch);

	for (unsigned int index = 0; index < batch->moment_count; index++) {
		start_moment(writer, batch, index);
		for (unsigned int i = 0; i < batch->column_count; i++) {
			writer->cells = cells[i];
			if (holds(&batch->columns[i], index))
				writer->layout->put_row(writer, &batch->columns[i], index);
		}
	}
	return table_error(writer->table);
}

static int put_wide_batch(const struct batch *batch, void *context)
{
	struct writer *writer = context;
	g_autofree const struct series_cells **cells = cells_of_batch(writer, batch);
	g_autofree const struct column **row = NEW(const struct column *, writer->order->len);

	for (unsigned int index = 0; batch->column_count && index < batch->moment_count; index++) {
		for (unsigned int i = 0; i < batch->column_count; i++)
			if (holds(&batch->columns[i], index))
				row[cells[i]->place] = &batch->columns[i];
		start_moment(writer, batch, index);
		put_moment(writer);
		table_put(writer->table, &writer->seconds);
		table_int(writer->table, batch->phase->seq);
		for (unsigned int place = 0; place < writer->order->len; place++) {
			if (row[place])
				put_value(writer->table, row[place], index);
			else
				table_text(writer->table, NULL);
			row[place] = NULL;
		}
	}
	return table_error(writer->table);
}

/* "memcg.anon[cgroup:/a][node=0][label=x]"; the whole of the system has the bare name. */
static char *wide_heading(const struct writer *writer, const struct series *series)
{
	GString *name = g_string_new(shown_name(writer, series));

	if (!streq(series->scope, SCOPE_SYSTEM))
		g_string_append_printf(name, "[%s]", series->scope);
	if (series->node != NO_NODE)
		g_string_append_printf(name, "[node=%d]", series->node);
	if (*series->label)
		g_string_append_printf(name, "[label=%s]", series->label);
	return g_string_free(name, false);
}

static int add_wide_columns(struct writer *writer)
{
	table_columns(writer->table, "run_id,phase,time,seconds,phase_seq");
	for_each(const struct pick *, pick, writer->job->picks) {
		g_autoptr(GArray) totals = NULL;

		TRY(store_totals(writer->job->store, pick, &writer->filter, &totals));
		for_each_value(const struct total, total, totals)
			cells_of(writer, total->series);
	}
	for_each(const struct series *, series, writer->order) {
		g_autofree char *heading = wide_heading(writer, series);

		table_column(writer->table, heading);
	}
	return 0;
}

static int list_distinct(struct store *store, const char *sql, const struct export_job *job,
			 GPtrArray *names)
{
	const struct pick *pick = job->picks->pdata[0];
	scoped(query_end) struct query q = store_query(store, sql, "l", pick->run->id);

	while (query_next(&q))
		g_ptr_array_add(names, g_strdup(query_text(&q, 0) ?: ""));
	return q.error;
}

/* A pattern that matches nothing is more likely a slip than a wish for an empty file. */
static int check_matched(const struct writer *writer)
{
	const struct export_job *job = writer->job;
	g_autoptr(GPtrArray) families = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);

	if (writer->order->len || !job->picks->len || (!job->metric && !job->scope))
		return 0;
	TRY(list_distinct(
		job->store,
		"SELECT DISTINCT substr(metric, 1, instr(metric, '.')) || '*' FROM totals "
		"WHERE run_id = ? ORDER BY 1",
		job, families));
	TRY(list_distinct(job->store,
			  "SELECT DISTINCT scope FROM totals WHERE run_id = ? ORDER BY 1", job,
			  scopes));

	g_autofree char *family_list = text_list(families, 2 * MOST_LISTED);
	g_autofree char *scope_list = text_list(scopes, MOST_LISTED);

	return fail(-ENOENT,
		    "nothing in this view matches --metric '%s' --scope '%s'\n"
		    "metrics (`export --view metrics` has them all): %s\nscopes: %s",
		    job->metric ?: "*", job->scope ?: "*", family_list, scope_list);
}

static int write_values(struct writer *writer)
{
	const struct export_job *job = writer->job;

	if (job->wide)
		TRY(add_wide_columns(writer));
	else
		table_columns(writer->table, writer->layout->columns);
	for_each(const struct pick *, pick, job->picks) {
		writer->run = pick->run;
		TRY(store_scan(job->store, pick, &writer->filter,
			       job->wide ? put_wide_batch : put_long_batch, writer));
	}
	return check_matched(writer);
}

int export_samples(struct table *table, const struct view *view G_GNUC_UNUSED,
		   const struct export_job *job)
{
	static const struct layout layout = {
		"run_id,phase,time,seconds,metric,scope,node,label,value,coverage,phase_seq",
		put_sample,
	};
	scoped(writer_clear) struct writer writer = writer_for(table, job, &layout);

	return write_values(&writer);
}

static bool is_bucket(const struct series *series, void *context G_GNUC_UNUSED)
{
	return series->metric->kind == METRIC_HISTOGRAM;
}

int export_histograms(struct table *table, const struct view *view G_GNUC_UNUSED,
		      const struct export_job *job)
{
	static const struct layout layout = {
		"run_id,phase,time,metric,scope,node,label,low_ns,high_ns,count,coverage,phase_seq",
		put_bucket,
	};
	scoped(writer_clear) struct writer writer = writer_for(table, job, &layout);

	writer.filter.histograms = true;
	writer.filter.accept = is_bucket;
	return write_values(&writer);
}

/* The pattern may be for the key, as in this view, or for the metric, as in the others. */
static bool is_wanted_key(const struct series *series, void *glob)
{
	const char *name = series->metric->name;

	return text_matches(glob, name) || text_matches(glob, name + strlen(VMSTAT_PREFIX));
}

int export_vmstat(struct table *table, const struct view *view G_GNUC_UNUSED,
		  const struct export_job *job)
{
	static const struct layout layout = { "run_id,phase,time,name,value,phase_seq",
					      put_reading };
	scoped(writer_clear) struct writer writer = writer_for(table, job, &layout);

	writer.filter = (struct series_filter){ .vmstat = true,
						.accept = is_wanted_key,
						.context = (void *)job->metric };
	return write_values(&writer);
}

static int put_slice_totals(struct writer *writer, const struct run *run, const struct slice *slice)
{
	scoped(pick_free) struct pick *pick = pick_new(run);
	g_autoptr(GArray) totals = NULL;
	struct table *table = writer->table;

	g_array_append_vals(pick->slices, slice, 1);
	TRY(store_totals(writer->job->store, pick, &writer->filter, &totals));
	for_each_value(const struct total, total, totals) {
		writer->cells = cells_of(writer, total->series);
		table_int(table, run->id);
		table_text(table, slice->phase->name);
		table_real(table, isnan(total->value) ? total->unknown_seconds : total->seconds);
		put_series(writer, total->series);
		table_real(table, total->value);
		table_real(table, total->coverage);
		table_int(table, slice->phase->seq);
	}
	return table_error(table);
}

int export_totals(struct table *table, const struct view *view G_GNUC_UNUSED,
		  const struct export_job *job)
{
	scoped(writer_clear) struct writer writer = writer_for(table, job, NULL);

	table_columns(table,
		      "run_id,phase,seconds,metric,scope,node,label,value,coverage,phase_seq");
	for_each(const struct pick *, pick, job->picks)
		for_each_value(const struct slice, slice, pick->slices)
			TRY(put_slice_totals(&writer, pick->run, slice));
	return check_matched(&writer);
}
