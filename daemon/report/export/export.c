// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of views, and the writer of those that are read with SQL. */
#include "report/export/export.h"

#include "collect/environment/environment.h"
#include "store/mask.h"
#include "store/scope.h"

#define BY_PHASE (VIEW_HAS_RUN | VIEW_HAS_PHASE)
#define BY_TIME (BY_PHASE | VIEW_CAN_CUT)

static const struct view views[] = {
	{ "samples", BY_TIME | VIEW_CAN_WIDEN, "metric", "scope", SOURCE_SAMPLES },
	{ "totals", BY_TIME, "metric", "scope", SOURCE_TOTALS },
	{ "vmstat", BY_TIME | VIEW_CAN_WIDEN, "name", NULL, SOURCE_VMSTAT },
	{ "histograms", BY_TIME, "metric", "scope", SOURCE_HISTOGRAMS },
	{ "events", BY_TIME },
	{ "stacks", BY_PHASE | VIEW_HAS_COMM, NULL, "scope" },
	{ "waits", BY_PHASE | VIEW_HAS_COMM, NULL, "scope" },
	{ "functions", BY_PHASE, NULL, "scope" },
	{ "results", BY_PHASE, "name" },
	{ "phases", BY_PHASE },
	{ "runs", VIEW_HAS_RUN | VIEW_IS_PRIVATE },
	{ "tags", VIEW_HAS_RUN },
	{ "environment", VIEW_HAS_RUN | VIEW_IS_PRIVATE },
	{ "probes", VIEW_HAS_RUN },
	{ "metrics", 0, "name" },
};

int view_find(const char *name, const struct view **view)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (*view = views; *view < views + G_N_ELEMENTS(views); ++*view) {
		if (streq((*view)->name, name))
			return 0;
		g_ptr_array_add(names, (void *)(*view)->name);
	}
	return fail(-EUSAGE, "there is no view '%s'. The views are: %s", name,
		    text_keep(text_join(names, ", ")));
}

static bool has_cut(const GPtrArray *picks)
{
	for_each(const struct pick *, pick, picks)
		for_each_value(const struct slice, slice, pick->slices)
			if (slice->cut)
				return true;
	return false;
}

int view_check(const struct view *view, const struct export_job *job)
{
	if (job->wide && !(view->traits & VIEW_CAN_WIDEN))
		return fail(-EUSAGE, "--wide is for the views samples and vmstat, not %s",
			    view->name);
	if ((job->metric && !view->metric_column) || (job->scope && !view->scope_column))
		return fail(-EUSAGE, "the view %s has nothing for %s to match; leave it out",
			    view->name,
			    job->metric && !view->metric_column ? "--metric" : "--scope");
	if (job->scope && scope_type_of(job->scope) == SCOPE_TYPE_WORKLOAD &&
	    (streq(view->name, "stacks") || streq(view->name, "functions")))
		return fail(-EUSAGE,
			    "the view %s is by cgroup; --format folded gives the workload's stacks",
			    view->name);
	if (job->comm && !(view->traits & VIEW_HAS_COMM))
		return fail(
			-EUSAGE,
			"--comm is for the views stacks and waits, and the formats folded, pprof and svg");
	if ((view->traits & BY_TIME) == BY_PHASE && has_cut(job->picks))
		return fail(-EUSAGE,
			    "the view %s holds whole phases, so it cannot be cut by time; select a "
			    "phase, or use --format folded for a part of a profile",
			    view->name);
	return 0;
}

/* The text of a column by its name; NULL if there is none. */
static const char *named_text(const struct query *q, const char *name)
{
	for (int i = 0; name && i < sqlite3_column_count(q->statement); i++)
		if (streq(sqlite3_column_name(q->statement, i), name))
			return query_text(q, i);
	return NULL;
}

/* Stacks that were imported from folded text have no `comm`; their root frame names the process. */
static bool is_of_process(const struct query *q, const char *glob)
{
	if (!glob)
		return true;

	const char *comm = named_text(q, "comm") ?: "";
	const char *stack = named_text(q, "stack") ?: "";
	g_autofree char *root = g_strndup(stack, strcspn(stack, ";"));

	return text_matches(glob, *comm ? comm : root);
}

static bool is_in_scope(const struct query *q, const struct view *view, const char *glob)
{
	const struct stack stack = { named_text(q, view->scope_column) ?: "",
				     .role = named_text(q, "role") };

	return scope_matches(glob, stack.scope) ||
	       (stack.role && scope_type_of(glob) == SCOPE_TYPE_WORKLOAD &&
		scope_has_stack(glob, &stack));
}

static bool is_wanted(const struct query *q, const struct view *view, const struct export_job *job)
{
	const char *key = named_text(q, "key");

	if (store_is_masked(job->store) && key && environment_is_private(key) &&
	    (view->traits & VIEW_IS_PRIVATE || streq(key, "host")))
		return false;
	return text_matches(job->metric, named_text(q, view->metric_column) ?: "") &&
	       is_in_scope(q, view, job->scope) && is_of_process(q, job->comm);
}

static void put_row(struct table *table, const struct query *q, bool redact)
{
	for (int i = 0; i < sqlite3_column_count(q->statement); i++) {
		const int type = sqlite3_column_type(q->statement, i);

		if (redact && streq(sqlite3_column_name(q->statement, i), "host"))
			table_text(table, NULL);
		else if (type == SQLITE_INTEGER)
			table_int(table, query_int(q, i));
		else if (type == SQLITE_FLOAT)
			table_real(table, query_double(q, i));
		else
			table_text(table, query_text(q, i));
	}
}

static int put_rows(struct table *table, const struct view *view, const struct export_job *job,
		    struct query query)
{
	scoped(query_end) struct query q = query;

	while (query_next(&q))
		if (is_wanted(&q, view, job))
			put_row(table, &q, store_is_masked(job->store));
	return q.error;
}

static int put_slice(struct table *table, const struct view *view, const struct export_job *job,
		     const struct run *run, const struct slice *slice)
{
	const double origin = run_time_origin(run);
	g_autofree char *sql =
		g_strdup_printf("SELECT * FROM %s WHERE run_id = ? AND phase_seq = ?%s%s",
				view->name, slice->cut ? " AND time > ? AND time <= ?" : "",
				view->traits & VIEW_CAN_CUT ? " ORDER BY time" : "");

	return put_rows(table, view, job,
			store_query(job->store, sql, slice->cut ? "lidd" : "li", run->id,
				    slice->phase->seq, origin + (double)slice->from_ns / 1e9,
				    origin + (double)slice->to_ns / 1e9));
}

static int write_rows(struct table *table, const struct view *view, const struct export_job *job)
{
	g_autofree char *all = g_strconcat("SELECT * FROM ", view->name, NULL);
	g_autofree char *of_run = g_strconcat(all, " WHERE run_id = ?", NULL);
	scoped(query_end) struct query shape = store_query(job->store, all, "");

	TRY(shape.error);
	for (int i = 0; i < sqlite3_column_count(shape.statement); i++)
		table_column(table, sqlite3_column_name(shape.statement, i));
	if (!(view->traits & VIEW_HAS_RUN))
		return put_rows(table, view, job, store_query(job->store, all, ""));
	for_each(const struct pick *, pick, job->picks) {
		if (!(view->traits & VIEW_HAS_PHASE)) {
			TRY(put_rows(table, view, job,
				     store_query(job->store, of_run, "l", pick->run->id)));
			continue;
		}
		for_each_value(const struct slice, slice, pick->slices)
			TRY(put_slice(table, view, job, pick->run, slice));
	}
	return 0;
}

int view_write(struct table *table, const struct view *view, const struct export_job *job)
{
	return view->source == SOURCE_SQL ? write_rows(table, view, job)
					  : export_values(table, view->source, job);
}
