// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/reader.h"

#include "base/text.h"

enum {
	POINTS_PER_BATCH = 1024
};

static bool is_wanted_kind(const struct series_filter *filter, const struct series *series)
{
	const enum metric_kind kind = series->metric->kind;

	if (!filter->vmstat)
		return kind != METRIC_READING && (kind != METRIC_HISTOGRAM || filter->histograms);
	return (kind == METRIC_READING || kind == METRIC_GAUGE) && series_is_whole(series) &&
	       g_str_has_prefix(series->metric->name, VMSTAT_PREFIX) &&
	       streq(series->scope, SCOPE_SYSTEM);
}

static bool passes(struct reader *reader, const struct series *series)
{
	const struct series_filter *filter = reader->filter;

	if (!is_wanted_kind(filter, series) ||
	    !text_matches(filter->metric, series->metric->name) ||
	    !text_matches(filter->scope, series->scope))
		return false;
	if (!filter->accept || g_hash_table_contains(reader->accepted, series))
		return true;
	if (g_hash_table_contains(reader->refused, series))
		return false;

	const bool accepted = filter->accept(series, filter->context);

	g_hash_table_add(accepted ? reader->accepted : reader->refused, (void *)series);
	return accepted;
}

int reader_open(struct store *store, const struct run *run, const struct series_filter *filter,
		struct reader *reader)
{
	static const struct series_filter everything;
	unsigned int kept = 0;

	*reader = (struct reader){
		.store = store,
		.run = run,
		.filter = filter ?: &everything,
		.refused = g_hash_table_new(NULL, NULL),
		.accepted = g_hash_table_new(NULL, NULL),
	};
	TRY(spans_load(store, run->id, (struct tick_range){ 0, UINT32_MAX }, &reader->spans));
	for_each_value(struct span, span, reader->spans) {
		TRY(store_series(store, span->series_id, &span->series));
		if (passes(reader, span->series))
			g_array_index(reader->spans, struct span, kept++) = *span;
	}
	g_array_set_size(reader->spans, kept);
	return 0;
}

void reader_close(struct reader *reader)
{
	g_clear_pointer(&reader->spans, g_array_unref);
	g_clear_pointer(&reader->refused, g_hash_table_unref);
	g_clear_pointer(&reader->accepted, g_hash_table_unref);
}

static int read_range(struct query *q, struct tick_range *ticks)
{
	*ticks = (struct tick_range){ 1, 0 };
	if (query_next(q) && query_text(q, 1))
		*ticks = (struct tick_range){ query_int(q, 0), query_int(q, 1) };
	return q->error;
}

int reader_ticks(const struct reader *reader, const struct slice *slice, struct tick_range *ticks)
{
	scoped(query_end) struct query whole = store_query(
		reader->store,
		"SELECT first_tick, last_tick FROM private_phase WHERE run_id = ? AND seq = ?",
		"li", reader->run->id, slice->phase->seq);

	TRY(read_range(&whole, ticks));
	if (!reader->filter->vmstat)
		ticks->first = MAX(ticks->first, 1);
	if (!slice->cut)
		return 0;

	scoped(query_end) struct query part = store_query(
		reader->store,
		"SELECT min(n), max(n) FROM tick WHERE run_id = ? AND n BETWEEN ? AND ? "
		"AND at_ns > ? AND at_ns <= ?",
		"lllll", reader->run->id, ticks->first, ticks->last, (int64_t)slice->from_ns,
		(int64_t)slice->to_ns);

	return read_range(&part, ticks);
}

int reader_visit_blocks(struct reader *reader, struct tick_range ticks, bool unsealed_only,
			block_visitor *visit, void *context)
{
	if (!range_size(ticks))
		return 0;

	scoped(query_end) struct query q = store_query(
		reader->store,
		SELECT_BLOCKS "WHERE run_id = ?1 AND NOT (sealed AND ?4) AND first_tick BETWEEN "
			      "(SELECT max(first_tick) FROM block WHERE run_id = ?1 AND "
			      "first_tick <= ?2) AND ?3 ORDER BY first_tick",
		"llli", reader->run->id, ticks.first, ticks.last, unsealed_only);

	while (query_next(&q)) {
		scoped(block_clear) struct block block = block_from_row(&q);

		TRY(block_load(reader->store, &block, reader->spans));
		TRY(visit(&block, context));
	}
	return q.error;
}

struct point_batch {
	struct batch batch;
	struct column column;
	struct moment moments[POINTS_PER_BATCH];
	double values[POINTS_PER_BATCH];
};

static int flush_points(struct point_batch *points, batch_visitor *visit, void *context)
{
	points->batch.moment_count = points->column.count;
	if (points->column.count)
		TRY(visit(&points->batch, context));
	points->column.count = 0;
	return 0;
}

int reader_visit_points(struct reader *reader, const struct slice *slice, batch_visitor *visit,
			void *context)
{
	g_autofree struct point_batch *points = NEW(struct point_batch, 1);
	struct column *column = &points->column;
	scoped(query_end) struct query q = store_query(
		reader->store,
		"SELECT series_id, at_ns, length_ns, value FROM point WHERE run_id = ? AND phase_seq = ? "
		"AND (NOT ? OR at_ns > ? AND at_ns <= ?) ORDER BY series_id, at_ns",
		"liill", reader->run->id, slice->phase->seq, slice->cut, (int64_t)slice->from_ns,
		(int64_t)slice->to_ns);

	points->batch = (struct batch){ slice->phase, points->moments, 0, column, 1 };
	column->points = points->values;
	while (query_next(&q)) {
		const struct series *series = NULL;

		TRY(store_series(reader->store, query_int(&q, 0), &series));
		if (!passes(reader, series))
			continue;
		if (series != column->series || column->count == POINTS_PER_BATCH)
			TRY(flush_points(points, visit, context));
		column->series = series;
		points->values[column->count] = query_double(&q, 3);
		points->moments[column->count++] =
			(struct moment){ (uint64_t)query_int(&q, 1), (uint64_t)query_int(&q, 2) };
	}
	TRY(q.error);
	return flush_points(points, visit, context);
}
