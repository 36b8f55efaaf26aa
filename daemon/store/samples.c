// SPDX-License-Identifier: GPL-2.0-or-later
/* The views `samples` and `totals` in C, over a pick. */
#include <math.h>

#include "base/lists.h"
#include "base/text.h"
#include "store/block.h"

enum {
	POINTS_PER_BATCH = 1024
};

struct sample_reader {
	struct store *store;
	const struct run *run;
	struct series_filter filter;
	GHashTable *verdicts;	   /* what the filter's accept() has said, by series */
	GArray *spans;		   /* those that pass the filter */
	const struct slice *slice; /* the one at hand */
	struct tick_range ticks;   /* of that slice */
	uint64_t entered_ns;	   /* the length of the samples of all slices so far */
	batch_visitor *visit;
	void *context;
	GArray *sums;	    /* struct series_sum, for totals */
	GHashTable *places; /* from a series to its place in `sums`, plus 1 */
};

static void reader_clear(struct sample_reader *reader)
{
	g_clear_pointer(&reader->verdicts, g_hash_table_unref);
	g_clear_pointer(&reader->spans, g_array_unref);
}
#define reader_clear_cleanup reader_clear

static bool is_wanted_kind(const struct series_filter *filter, const struct series *series)
{
	const enum metric_kind kind = series->metric->kind;

	if (!filter->vmstat)
		return kind != METRIC_READING && (kind != METRIC_HISTOGRAM || filter->histograms);
	return (kind == METRIC_READING || kind == METRIC_GAUGE) && series_is_whole(series) &&
	       g_str_has_prefix(series->metric->name, VMSTAT_PREFIX) &&
	       series->scope_type == SCOPE_TYPE_SYSTEM;
}

static bool passes(const struct sample_reader *reader, const struct series *series)
{
	const struct series_filter *filter = &reader->filter;

	if (!is_wanted_kind(filter, series) ||
	    !text_matches(filter->metric, series->metric->name) ||
	    !text_matches(filter->scope, series->scope))
		return false;
	if (filter->accept && !g_hash_table_contains(reader->verdicts, series))
		g_hash_table_insert(reader->verdicts, (void *)series,
				    GINT_TO_POINTER(filter->accept(series, filter->context)));
	return !filter->accept || g_hash_table_lookup(reader->verdicts, series);
}

static int choose_spans(struct sample_reader *reader, const struct series_filter *filter)
{
	unsigned int kept = 0;

	if (filter)
		reader->filter = *filter;
	reader->verdicts = g_hash_table_new(NULL, NULL);
	TRY(spans_load_all(reader->store, reader->run->id, &reader->spans));
	for_each_value(struct series_span, span, reader->spans) {
		TRY(store_series(reader->store, span->series_id, &span->series));
		if (passes(reader, span->series))
			g_array_index(reader->spans, struct series_span, kept++) = *span;
	}
	g_array_set_size(reader->spans, kept);
	return 0;
}

/* The first of some ticks that ends after a time, or the one past them. No index has the times. */
static int first_tick_after(const struct sample_reader *reader, struct tick_range ticks,
			    uint64_t ns, int64_t *first)
{
	while (range_size(ticks)) {
		const int64_t middle = ticks.first + (ticks.last - ticks.first) / 2;
		int64_t is_after = true;

		TRY(store_get_int(
			reader->store, &is_after,
			"SELECT at_ns > ? FROM tick WHERE run_id = ? AND n >= ? ORDER BY n LIMIT 1",
			"lll", (int64_t)ns, reader->run->id, middle));
		if (is_after)
			ticks.last = middle - 1;
		else
			ticks.first = middle + 1;
	}
	*first = ticks.first;
	return 0;
}

static int cut_ticks(struct sample_reader *reader)
{
	int64_t first = 0, end = 0, ns = 0;

	TRY(first_tick_after(reader, reader->ticks, reader->slice->from_ns, &first));
	TRY(first_tick_after(reader, reader->ticks, reader->slice->to_ns, &end));
	reader->ticks = (struct tick_range){ first, end - 1 };
	TRY(store_get_int(reader->store, &ns,
			  "SELECT sum(length_ns) FROM tick WHERE run_id = ? AND n BETWEEN ? AND ?",
			  "lll", reader->run->id, first, end - 1));
	reader->entered_ns += (uint64_t)ns;
	return 0;
}

/* Finds its ticks. The opening snapshot, tick 0, counts for the vmstat view alone. */
static int enter_slice(struct sample_reader *reader, const struct slice *slice)
{
	scoped(query_end) struct query q =
		store_query(reader->store,
			    "SELECT max(first_tick, ?3), last_tick FROM private_phase "
			    "WHERE run_id = ?1 AND seq = ?2",
			    "lii", reader->run->id, slice->phase->seq, !reader->filter.vmstat);

	reader->slice = slice;
	reader->ticks = (struct tick_range){ 1, 0 };
	if (!query_next(&q) || !query_text(&q, 1))
		return q.error;
	reader->ticks = (struct tick_range){ query_int(&q, 0), query_int(&q, 1) };
	if (slice->cut)
		return cut_ticks(reader);
	reader->entered_ns += slice->to_ns - slice->from_ns;
	return q.error;
}

typedef int block_visitor(const struct sample_reader *reader, const struct block *block);

/* Loads and visits each block that overlaps the slice. */
static int visit_blocks(const struct sample_reader *reader, bool unsealed_only,
			block_visitor *visit)
{
	scoped(query_end) struct query q = store_query(
		reader->store,
		SELECT_BLOCKS "WHERE run_id = ?1 AND NOT (sealed AND ?4) AND first_tick BETWEEN "
			      "(SELECT max(first_tick) FROM block WHERE run_id = ?1 AND "
			      "first_tick <= ?2) AND ?3 ORDER BY first_tick",
		"llli", reader->run->id, reader->ticks.first, reader->ticks.last, unsealed_only);

	while (range_size(reader->ticks) && query_next(&q)) {
		scoped(block_clear) struct block block = block_from_row(&q);

		TRY(block_load(reader->store, &block, reader->spans));
		TRY(visit(reader, &block));
	}
	return q.error;
}

static int flush_points(const struct sample_reader *reader, const struct moment *moments,
			struct column *column)
{
	const struct batch batch = { reader->slice->phase, moments, column->count, column, 1 };

	if (column->count)
		TRY(reader->visit(&batch, reader->context));
	column->count = 0;
	return 0;
}

/* Visits the slice's points of one series, in batches. */
static int visit_points_of(const struct sample_reader *reader, int64_t series_id,
			   const struct series *series)
{
	const struct slice *slice = reader->slice;
	struct moment moments[POINTS_PER_BATCH];
	double values[POINTS_PER_BATCH];
	struct column column = { series, .points = values };
	scoped(query_end) struct query q = store_query(
		reader->store,
		"SELECT at_ns, length_ns, value FROM point WHERE run_id = ? AND series_id = ? "
		"AND phase_seq = ? AND at_ns > ? AND at_ns <= ? ORDER BY at_ns",
		"llill", reader->run->id, series_id, slice->phase->seq,
		slice->cut ? (int64_t)slice->from_ns : INT64_MIN,
		slice->cut ? (int64_t)slice->to_ns : INT64_MAX);

	while (query_next(&q)) {
		if (column.count == POINTS_PER_BATCH)
			TRY(flush_points(reader, moments, &column));
		values[column.count] = query_double(&q, 2);
		moments[column.count++] =
			(struct moment){ (uint64_t)query_int(&q, 0), (uint64_t)query_int(&q, 1) };
	}
	return q.error ?: flush_points(reader, moments, &column);
}

/* Series by series, as the index then skips the unwanted ones, and what a cut leaves out. */
static int visit_points(const struct sample_reader *reader)
{
	for (int64_t id = INT64_MIN;;) {
		const int64_t previous = id;
		const struct series *series = NULL;
		const int found = store_get_int(
			reader->store, &id,
			"SELECT series_id FROM point WHERE run_id = ? AND series_id > ? "
			"ORDER BY series_id LIMIT 1",
			"ll", reader->run->id, id);

		if (found <= 0)
			return found;
		if (id <= previous)
			return store_damaged(reader->store, "a point belongs to no series");
		TRY(store_series(reader->store, id, &series));
		if (passes(reader, series))
			TRY(visit_points_of(reader, id, series));
	}
}

bool column_integer(const struct column *column, unsigned int index, uint64_t *value)
{
	const int64_t excess = column->excess ? column->excess[index - column->first] : 0;

	*value = column->level + (uint64_t)excess;
	return !column->points && excess != EXCESS_UNKNOWN;
}

double column_value(const struct column *column, unsigned int index)
{
	uint64_t value;

	if (column->points)
		return column->points[index - column->first];
	return column_integer(column, index, &value) ? (double)value : NAN;
}

double column_coverage(const struct column *column, unsigned int index)
{
	return column->coverage ? column->coverage[index - column->first] : 1;
}

static int scan_block(const struct sample_reader *reader, const struct block *block)
{
	const struct tick_range ticks = range_overlap(reader->ticks, block->ticks);
	g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));

	if (!range_size(ticks))
		return 0;
	for_each_value(const struct series_span, span, reader->spans) {
		const struct tick_range held = range_overlap(span->ticks, block->ticks);
		const struct tick_range shown = range_overlap(held, ticks);
		const double *coverage = block_coverage(block, span);

		if (!range_size(shown))
			continue;

		const struct column column = {
			.series = span->series,
			.first = (unsigned int)(shown.first - ticks.first),
			.count = range_size(shown),
			.coverage = coverage ? coverage + (shown.first - block->ticks.first) : NULL,
			.level = span->level,
			.excess = span->excess ? span->excess + (shown.first - held.first) : NULL,
		};

		g_array_append_val(columns, column);
	}

	const struct batch batch = {
		.phase = reader->slice->phase,
		.moments = &g_array_index(block->moments, struct moment,
					  ticks.first - block->ticks.first),
		.moment_count = range_size(ticks),
		.columns = (const void *)columns->data,
		.column_count = columns->len,
	};

	return reader->visit(&batch, reader->context);
}

int store_scan(struct store *store, const struct pick *pick, const struct series_filter *filter,
	       batch_visitor *visit, void *context)
{
	scoped(reader_clear) struct sample_reader reader = { store, pick->run, .visit = visit,
							     .context = context };

	TRY(choose_spans(&reader, filter));
	for_each_value(const struct slice, slice, pick->slices) {
		TRY(enter_slice(&reader, slice));
		if (reader.filter.scan != SCAN_POINTS)
			TRY(visit_blocks(&reader, false, scan_block));
		if (reader.filter.scan != SCAN_TICKS)
			TRY(visit_points(&reader));
	}
	return 0;
}

/* One series so far. A gauge's sum is weighted by time, and taken over `level` to keep it exact. */
struct series_sum {
	const struct series *series;
	uint64_t level;
	uint64_t ns;
	struct sums sums;
};

static void add_to_series(const struct sample_reader *reader, const struct series *series,
			  uint64_t level, uint64_t ns, const struct sums *sums)
{
	unsigned int place = GPOINTER_TO_UINT(g_hash_table_lookup(reader->places, series));

	if (!place) {
		place = g_array_append_vals(reader->sums, &(struct series_sum){ series, level }, 1)
				->len;
		g_hash_table_insert(reader->places, (void *)series, GUINT_TO_POINTER(place));
	}

	struct series_sum *sum = &g_array_index(reader->sums, struct series_sum, place - 1);

	sum->ns += ns;
	sum->sums.unknown_ns += sums->unknown_ns;
	sum->sums.missed_ns += sums->missed_ns;
	sum->sums.excess += sums->excess;
	if (series->metric->kind == METRIC_GAUGE)
		sum->sums.excess += ((long double)level - sum->level) * (ns - sums->unknown_ns);
	else
		sum->sums.excess += level;
}

static int add_block(const struct sample_reader *reader, const struct block *block)
{
	for_each_value(struct series_span, span, reader->spans)
		block_add_sums(block, span, reader->ticks);
	return 0;
}

static int read_sealed_sums(const struct sample_reader *reader)
{
	scoped(query_end) struct query q =
		store_query(reader->store,
			    "SELECT slot, excess, unknown_ns, missed_ns FROM total "
			    "WHERE run_id = ? AND phase_seq = ?",
			    "li", reader->run->id, reader->slice->phase->seq);

	while (query_next(&q)) {
		struct series_span *span = spans_find(reader->spans, query_int(&q, 0));

		if (span)
			span->sums = (struct sums){ query_double(&q, 1), (uint64_t)query_int(&q, 2),
						    (uint64_t)query_int(&q, 3) };
	}
	return q.error;
}

/* Moves the sums of each span to its series. */
static int add_spans(const struct sample_reader *reader)
{
	/* Consecutive spans nearly always have the same ticks, so one query serves many. */
	struct tick_range measured = { 1, 0 };
	int64_t ns = 0;

	for_each_value(struct series_span, span, reader->spans) {
		const struct tick_range ticks = range_overlap(span->ticks, reader->ticks);
		const struct sums sums = span->sums;

		span->sums = (struct sums){};
		if (!range_size(ticks))
			continue;
		if (ticks.first != measured.first || ticks.last != measured.last)
			TRY(store_get_int(
				reader->store, &ns,
				"SELECT z.at_ns - a.at_ns + a.length_ns FROM tick a, tick z "
				"WHERE a.run_id = ?1 AND a.n = ?2 AND z.run_id = ?1 AND z.n = ?3",
				"lll", reader->run->id, ticks.first, ticks.last));
		measured = ticks;
		add_to_series(reader, span->series, span->level, (uint64_t)ns, &sums);
	}
	return 0;
}

static int add_points(const struct batch *batch, void *reader)
{
	const struct column *column = batch->columns;
	const bool is_gauge = column->series->metric->kind == METRIC_GAUGE;

	for (unsigned int i = 0; i < column->count; i++) {
		const uint64_t ns = MAX(batch->moments[i].length_ns, 1);
		const long double value = column->points[i];
		const struct sums known = { value * (is_gauge ? ns : 1) };
		const struct sums unknown = { 0, ns, ns };

		add_to_series(reader, column->series, 0, ns, isnan(value) ? &unknown : &known);
	}
	return 0;
}

static struct total total_of(const struct sample_reader *reader, const struct series_sum *sum,
			     uint64_t scope_ns)
{
	const bool untimed = reader->run->untimed;
	const uint64_t known_ns = sum->ns - sum->sums.unknown_ns;
	struct total total = {
		.series = sum->series,
		.value = NAN,
		.seconds = untimed ? NAN : (double)known_ns / 1e9,
		.unknown_seconds = untimed ? NAN : (double)sum->sums.unknown_ns / 1e9,
		.coverage = 1 - (double)sum->sums.missed_ns / (double)MAX(sum->ns, 1),
		.pick_seconds = untimed ? NAN : (double)MAX(reader->entered_ns, sum->ns) / 1e9,
		.absent_seconds = untimed ? NAN : (double)(scope_ns - sum->ns) / 1e9,
	};

	if (known_ns && sum->series->metric->kind == METRIC_GAUGE)
		total.value = (double)(sum->level + sum->sums.excess / known_ns);
	else if (known_ns)
		total.value = (double)sum->sums.excess;
	return total;
}

int store_totals(struct store *store, const struct pick *pick, const struct series_filter *filter,
		 GArray **totals)
{
	g_autoptr(GArray) sums = g_array_new(false, false, sizeof(struct series_sum));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	scoped(reader_clear) struct sample_reader reader = {
		store,	      pick->run,       .visit = add_points, .context = &reader,
		.sums = sums, .places = places
	};

	TRY(choose_spans(&reader, filter));
	for_each_value(const struct slice, slice, pick->slices) {
		TRY(enter_slice(&reader, slice));
		if (!slice->cut)
			TRY(read_sealed_sums(&reader));
		TRY(visit_blocks(&reader, !slice->cut, add_block));
		TRY(add_spans(&reader));
		TRY(visit_points(&reader));
	}

	/* A scope is taken to have existed for as long as its longest series. */
	g_autoptr(GHashTable) lifetimes = by_text_new(g_free);

	for_each_value(const struct series_sum, sum, sums) {
		uint64_t *ns = VALUE_OF(uint64_t, lifetimes, sum->series->scope);

		*ns = MAX(*ns, sum->ns);
	}
	*totals = g_array_sized_new(false, false, sizeof(struct total), sums->len);
	for_each_value(const struct series_sum, sum, sums) {
		const struct total total =
			total_of(&reader, sum, *VALUE_OF(uint64_t, lifetimes, sum->series->scope));

		g_array_append_val(*totals, total);
	}
	return 0;
}
