// SPDX-License-Identifier: GPL-2.0-or-later
/* The view `totals` in C, pooled over a pick. */
#include <math.h>

#include "store/reader.h"

/* One series so far. A gauge's sum is weighted by time, and taken over `level` to keep it exact. */
struct series_sum {
	const struct series *series;
	uint64_t level;
	uint64_t ns;
	struct sums sums;
};

struct pick_sums {
	struct reader reader;
	GArray *series_sums;
	GHashTable *index;	 /* from a series to its place in `series_sums`, plus 1 */
	struct tick_range ticks; /* of the slice at hand */
};

static void pick_sums_clear(struct pick_sums *all)
{
	reader_close(&all->reader);
	g_array_unref(all->series_sums);
	g_hash_table_unref(all->index);
}
#define pick_sums_clear_cleanup pick_sums_clear

static void add_to_series(struct pick_sums *all, const struct series *series, uint64_t level,
			  uint64_t ns, const struct sums *sums)
{
	unsigned int place = GPOINTER_TO_UINT(g_hash_table_lookup(all->index, series));

	if (!place) {
		g_array_append_vals(all->series_sums, &(struct series_sum){ series, level }, 1);
		place = all->series_sums->len;
		g_hash_table_insert(all->index, (void *)series, GUINT_TO_POINTER(place));
	}

	struct series_sum *sum = &g_array_index(all->series_sums, struct series_sum, place - 1);

	sum->ns += ns;
	sum->sums.unknown_ns += sums->unknown_ns;
	sum->sums.missed_ns += sums->missed_ns;
	sum->sums.excess += sums->excess;
	if (series->metric->kind == METRIC_GAUGE)
		sum->sums.excess += ((long double)level - sum->level) * (ns - sums->unknown_ns);
	else
		sum->sums.excess += level;
}

static int add_block(const struct block *block, void *context)
{
	const struct pick_sums *all = context;

	for_each_value(struct span, span, all->reader.spans)
		block_add_sums(block, span, all->ticks);
	return 0;
}

static int read_sealed_sums(const struct pick_sums *all, int phase_seq)
{
	scoped(query_end) struct query q =
		store_query(all->reader.store,
			    "SELECT slot, excess, unknown_ns, missed_ns FROM total "
			    "WHERE run_id = ? AND phase_seq = ?",
			    "li", all->reader.run->id, phase_seq);

	while (query_next(&q)) {
		struct span *span = spans_find(all->reader.spans, query_int(&q, 0));

		if (span)
			span->sums = (struct sums){ query_double(&q, 1), (uint64_t)query_int(&q, 2),
						    (uint64_t)query_int(&q, 3) };
	}
	return q.error;
}

static int range_length(const struct reader *reader, struct tick_range ticks, int64_t *ns)
{
	return store_get_int(reader->store, ns,
			     "SELECT z.at_ns - a.at_ns + a.length_ns FROM tick a, tick z "
			     "WHERE a.run_id = ?1 AND a.n = ?2 AND z.run_id = ?1 AND z.n = ?3",
			     "lll", reader->run->id, ticks.first, ticks.last);
}

static int add_spans(struct pick_sums *all)
{
	/* Consecutive spans nearly always have the same ticks, so one query serves many. */
	struct tick_range measured = { 1, 0 };
	int64_t ns = 0;

	for_each_value(const struct span, span, all->reader.spans) {
		const struct tick_range ticks = range_overlap(span->ticks, all->ticks);

		if (!range_size(ticks))
			continue;
		if (ticks.first != measured.first || ticks.last != measured.last)
			TRY(range_length(&all->reader, ticks, &ns));
		measured = ticks;
		add_to_series(all, span->series, span->level, (uint64_t)ns, &span->sums);
	}
	return 0;
}

static int add_points(const struct batch *batch, void *context)
{
	const struct column *column = batch->columns;
	const bool is_gauge = column->series->metric->kind == METRIC_GAUGE;

	for (unsigned int i = 0; i < column->count; i++) {
		const uint64_t ns = MAX(batch->moments[i].length_ns, 1);
		const long double value = column->points[i];
		const struct sums known = { value * (is_gauge ? ns : 1) };
		const struct sums unknown = { 0, ns, ns };

		add_to_series(context, column->series, 0, ns, isnan(value) ? &unknown : &known);
	}
	return 0;
}

static int add_slice(struct pick_sums *all, const struct slice *slice)
{
	for_each_value(struct span, span, all->reader.spans)
		span->sums = (struct sums){};
	TRY(reader_ticks(&all->reader, slice, &all->ticks));
	if (!slice->cut)
		TRY(read_sealed_sums(all, slice->phase->seq));
	TRY(reader_visit_blocks(&all->reader, all->ticks, !slice->cut, add_block, all));
	TRY(add_spans(all));
	return reader_visit_points(&all->reader, slice, add_points, all);
}

static struct total total_of(const struct series_sum *sum)
{
	const uint64_t known_ns = sum->ns - sum->sums.unknown_ns;
	struct total total = {
		.series = sum->series,
		.value = NAN,
		.seconds = (double)known_ns / 1e9,
		.unknown_seconds = (double)sum->sums.unknown_ns / 1e9,
		.coverage = 1 - (double)sum->sums.missed_ns / (double)MAX(sum->ns, 1),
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
	scoped(pick_sums_clear) struct pick_sums all = {
		.series_sums = g_array_new(false, false, sizeof(struct series_sum)),
		.index = g_hash_table_new(NULL, NULL),
	};

	TRY(reader_open(store, pick->run, filter, &all.reader));
	for_each_value(const struct slice, slice, pick->slices)
		TRY(add_slice(&all, slice));
	*totals = g_array_sized_new(false, false, sizeof(struct total), all.series_sums->len);
	for_each_value(const struct series_sum, sum, all.series_sums) {
		struct total total = total_of(sum);

		if (pick->run->untimed)
			total.seconds = total.unknown_seconds = NAN;
		g_array_append_val(*totals, total);
	}
	return 0;
}

const struct total *totals_find(const GArray *totals, const char *metric, const char *scope)
{
	for_each_value(const struct total, total, totals) {
		const struct series *series = total->series;

		if (series->metric->kind != METRIC_HISTOGRAM && series_is_whole(series) &&
		    streq(series->metric->name, metric) && streq(series->scope, scope))
			return total;
	}
	return NULL;
}
