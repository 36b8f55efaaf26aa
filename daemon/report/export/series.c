// SPDX-License-Identifier: GPL-2.0-or-later
/* The views that have a row for each value, decoded in C. Text is escaped once, not in each row. */
#include <math.h>

#include "analyse/scope.h"
#include "base/text.h"
#include "base/units.h"
#include "report/export/export.h"

enum {
	MOST_LISTED = 12
};

struct exporter;

/* How one view lays out a value. */
struct layout {
	const char *columns;
	void (*put_row)(struct exporter *exporter, const struct column *column, unsigned int index);
};

struct series_cells {
	struct table_cell metric;
	struct table_cell scope;
	struct table_cell label;
	unsigned int place; /* its column in the wide form */
};

struct exporter {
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

bool export_wants_scope(const struct series *series, void *job)
{
	return scope_matches(((const struct export_job *)job)->scope, series->scope);
}

static struct exporter exporter_for(struct table *table, const struct export_job *job,
				    const struct layout *layout)
{
	return (struct exporter){
		.table = table,
		.job = job,
		.layout = layout,
		.filter = { .metric = job->metric,
			    .accept = export_wants_scope,
			    .context = (void *)job },
		.series = g_hash_table_new_full(NULL, NULL, NULL, series_cells_free),
		.order = g_ptr_array_new(),
	};
}

static void exporter_clear(struct exporter *exporter)
{
	g_hash_table_unref(exporter->series);
	g_ptr_array_unref(exporter->order);
	table_cell_clear(&exporter->phase);
	table_cell_clear(&exporter->time);
	table_cell_clear(&exporter->seconds);
}
#define exporter_clear_cleanup exporter_clear

static const char *shown_name(const struct exporter *exporter, const struct series *series)
{
	return series->metric->name + (exporter->filter.vmstat ? strlen(VMSTAT_PREFIX) : 0);
}

static struct series_cells *cells_of(struct exporter *exporter, const struct series *series)
{
	struct series_cells *cells = g_hash_table_lookup(exporter->series, series);

	if (cells)
		return cells;
	cells = NEW(struct series_cells, 1);
	table_cell_set_text(exporter->table, &cells->metric, shown_name(exporter, series));
	table_cell_set_text(exporter->table, &cells->scope, series->scope);
	table_cell_set_text(exporter->table, &cells->label, series->label);
	cells->place = exporter->order->len;
	g_hash_table_insert(exporter->series, (void *)series, cells);
	g_ptr_array_add(exporter->order, (void *)series);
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

static void put_moment(const struct exporter *exporter)
{
	table_int(exporter->table, exporter->run->id);
	table_put(exporter->table, &exporter->phase);
	table_put(exporter->table, &exporter->time);
}

static void put_series(const struct exporter *exporter, const struct series *series)
{
	table_put(exporter->table, &exporter->cells->metric);
	table_put(exporter->table, &exporter->cells->scope);
	if (series->node == NO_NODE)
		table_text(exporter->table, NULL);
	else
		table_int(exporter->table, series->node);
	table_put(exporter->table, &exporter->cells->label);
}

static void put_measure(const struct exporter *exporter, const struct column *column,
			unsigned int index)
{
	put_value(exporter->table, column, index);
	table_real(exporter->table, column_coverage(column, index));
	table_int(exporter->table, exporter->batch->phase->seq);
}

static void put_sample(struct exporter *exporter, const struct column *column, unsigned int index)
{
	put_moment(exporter);
	table_put(exporter->table, &exporter->seconds);
	put_series(exporter, column->series);
	put_measure(exporter, column, index);
}

static void put_bucket(struct exporter *exporter, const struct column *column, unsigned int index)
{
	if (!(column_value(column, index) > 0))
		return;
	put_moment(exporter);
	put_series(exporter, column->series);
	table_uint(exporter->table, column->series->low_ns);
	table_uint(exporter->table, column->series->high_ns);
	put_measure(exporter, column, index);
}

static void put_reading(struct exporter *exporter, const struct column *column, unsigned int index)
{
	put_moment(exporter);
	table_put(exporter->table, &exporter->cells->metric);
	put_value(exporter->table, column, index);
	table_int(exporter->table, exporter->batch->phase->seq);
}

static void start_moment(struct exporter *exporter, const struct batch *batch, unsigned int index)
{
	const struct moment *moment = &batch->moments[index];
	const double origin = run_time_origin(exporter->run);

	exporter->batch = batch;
	if (!index)
		table_cell_set_text(exporter->table, &exporter->phase, batch->phase->name);
	table_cell_set_real(&exporter->time, origin + (double)moment->at_ns / 1e9);
	if (exporter->run->untimed)
		table_cell_set_text(exporter->table, &exporter->seconds, NULL);
	else
		table_cell_set_real(&exporter->seconds, (double)moment->length_ns / 1e9);
}

static bool holds(const struct column *column, unsigned int index)
{
	return index >= column->first && index - column->first < column->count;
}

static const struct series_cells **cells_of_batch(struct exporter *exporter,
						  const struct batch *batch)
{
	const struct series_cells **cells = NEW(const struct series_cells *, batch->column_count);

	for (unsigned int i = 0; i < batch->column_count; i++)
		cells[i] = cells_of(exporter, batch->columns[i].series);
	return cells;
}

static int put_long_batch(const struct batch *batch, void *context)
{
	struct exporter *exporter = context;
	g_autofree const struct series_cells **cells = cells_of_batch(exporter, batch);

	for (unsigned int index = 0; index < batch->moment_count; index++) {
		start_moment(exporter, batch, index);
		for (unsigned int i = 0; i < batch->column_count; i++) {
			exporter->cells = cells[i];
			if (holds(&batch->columns[i], index))
				exporter->layout->put_row(exporter, &batch->columns[i], index);
		}
	}
	return table_error(exporter->table);
}

static int put_wide_batch(const struct batch *batch, void *context)
{
	struct exporter *exporter = context;
	g_autofree const struct series_cells **cells = cells_of_batch(exporter, batch);
	g_autofree const struct column **row = NEW(const struct column *, exporter->order->len);

	for (unsigned int index = 0; batch->column_count && index < batch->moment_count; index++) {
		for (unsigned int i = 0; i < batch->column_count; i++)
			if (holds(&batch->columns[i], index))
				row[cells[i]->place] = &batch->columns[i];
		start_moment(exporter, batch, index);
		put_moment(exporter);
		table_put(exporter->table, &exporter->seconds);
		table_int(exporter->table, batch->phase->seq);
		for (unsigned int place = 0; place < exporter->order->len; place++) {
			if (row[place])
				put_value(exporter->table, row[place], index);
			else
				table_text(exporter->table, NULL);
			row[place] = NULL;
		}
	}
	return table_error(exporter->table);
}

/* "memcg.anon[cgroup:/a][node=0][label=x]"; the whole of the system has the bare name. */
static char *wide_heading(const struct exporter *exporter, const struct series *series)
{
	GString *name = g_string_new(shown_name(exporter, series));

	if (!streq(series->scope, SCOPE_SYSTEM))
		g_string_append_printf(name, "[%s]", series->scope);
	if (series->node != NO_NODE)
		g_string_append_printf(name, "[node=%d]", series->node);
	if (*series->label)
		g_string_append_printf(name, "[label=%s]", series->label);
	return g_string_free(name, false);
}

static int add_wide_columns(struct exporter *exporter)
{
	table_columns(exporter->table, "run_id,phase,time,seconds,phase_seq");
	for_each(const struct pick *, pick, exporter->job->picks) {
		g_autoptr(GArray) totals = NULL;

		TRY(store_totals(exporter->job->store, pick, &exporter->filter, &totals));
		for_each_value(const struct total, total, totals)
			cells_of(exporter, total->series);
	}
	for_each(const struct series *, series, exporter->order) {
		g_autofree char *heading = wide_heading(exporter, series);

		table_column(exporter->table, heading);
	}
	return 0;
}

/* A pattern that matches nothing is more likely a slip than a wish for an empty file. */
static int check_matched(const struct exporter *exporter)
{
	const struct export_job *job = exporter->job;
	g_autoptr(GPtrArray) families = strings_new();
	g_autoptr(GPtrArray) scopes = strings_new();
	g_autoptr(GArray) totals = NULL;

	if (exporter->order->len || !job->picks->len || (!job->metric && !job->scope))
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

static int write_values(struct exporter *exporter)
{
	const struct export_job *job = exporter->job;

	if (job->wide)
		TRY(add_wide_columns(exporter));
	else
		table_columns(exporter->table, exporter->layout->columns);
	for_each(const struct pick *, pick, job->picks) {
		exporter->run = pick->run;
		TRY(store_scan(job->store, pick, &exporter->filter,
			       job->wide ? put_wide_batch : put_long_batch, exporter));
	}
	return check_matched(exporter);
}

int export_samples(struct table *table, const struct view *view G_GNUC_UNUSED,
		   const struct export_job *job)
{
	static const struct layout layout = {
		"run_id,phase,time,seconds,metric,scope,node,label,value,coverage,phase_seq",
		put_sample,
	};
	scoped(exporter_clear) struct exporter exporter = exporter_for(table, job, &layout);

	return write_values(&exporter);
}

static bool is_bucket(const struct series *series, void *job)
{
	return series->metric->kind == METRIC_HISTOGRAM && export_wants_scope(series, job);
}

int export_histograms(struct table *table, const struct view *view G_GNUC_UNUSED,
		      const struct export_job *job)
{
	static const struct layout layout = {
		"run_id,phase,time,metric,scope,node,label,low_ns,high_ns,count,coverage,phase_seq",
		put_bucket,
	};
	scoped(exporter_clear) struct exporter exporter = exporter_for(table, job, &layout);

	exporter.filter.histograms = true;
	exporter.filter.accept = is_bucket;
	return write_values(&exporter);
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
	scoped(exporter_clear) struct exporter exporter = exporter_for(table, job, &layout);

	exporter.filter = (struct series_filter){ .vmstat = true,
						  .accept = is_wanted_key,
						  .context = (void *)job->metric };
	return write_values(&exporter);
}

static int put_slice_totals(struct exporter *exporter, const struct run *run,
			    const struct slice *slice)
{
	scoped(pick_free) struct pick *pick = pick_new(run);
	g_autoptr(GArray) totals = NULL;
	struct table *table = exporter->table;

	g_array_append_vals(pick->slices, slice, 1);
	TRY(store_totals(exporter->job->store, pick, &exporter->filter, &totals));
	for_each_value(const struct total, total, totals) {
		exporter->cells = cells_of(exporter, total->series);
		table_int(table, run->id);
		table_text(table, slice->phase->name);
		table_real(table, isnan(total->value) ? total->unknown_seconds : total->seconds);
		put_series(exporter, total->series);
		table_real(table, total->value);
		table_real(table, total->coverage);
		table_int(table, slice->phase->seq);
	}
	return table_error(table);
}

int export_totals(struct table *table, const struct view *view G_GNUC_UNUSED,
		  const struct export_job *job)
{
	scoped(exporter_clear) struct exporter exporter = exporter_for(table, job, NULL);

	table_columns(table,
		      "run_id,phase,seconds,metric,scope,node,label,value,coverage,phase_seq");
	for_each(const struct pick *, pick, job->picks)
		for_each_value(const struct slice, slice, pick->slices)
			TRY(put_slice_totals(&exporter, pick->run, slice));
	return check_matched(&exporter);
}
