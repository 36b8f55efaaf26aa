// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/block.h"

#include <math.h>

#include "store/packing.h"
#include "store/tick.h"

static void span_clear(void *data)
{
	g_clear_pointer(&((struct series_span *)data)->excess, g_free);
}

/* With a set of `slots`, only those and the spans that have a coverage. */
static int load_some_spans(struct store *store, int64_t run_id, struct tick_range ticks,
			   GHashTable *slots, GArray **loaded)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct series_span));
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT slot, is_gauge, coverage_group, level, first_tick, ifnull(last_tick, ?4), "
		"series_id FROM span WHERE run_id = ?1 AND first_tick <= ?3 "
		"AND ifnull(last_tick, ?4) >= ?2 ORDER BY slot",
		"llll", run_id, ticks.first, ticks.last, (int64_t)UINT32_MAX);

	g_array_set_clear_func(spans, span_clear);
	while (query_next(&q)) {
		if (slots && !g_hash_table_contains(slots, GUINT_TO_POINTER(query_int(&q, 0))) &&
		    !query_int(&q, 2))
			continue;

		const struct series_span span = {
			.slot = (uint32_t)query_int(&q, 0),
			.is_gauge = query_int(&q, 1),
			.coverage_group = (unsigned int)query_int(&q, 2),
			.level = (uint64_t)query_int(&q, 3),
			.ticks = { query_int(&q, 4), query_int(&q, 5) },
			.series_id = query_int(&q, 6),
		};

		g_array_append_val(spans, span);
	}
	TRY(q.error);
	*loaded = g_steal_pointer(&spans);
	return 0;
}

int spans_load_all(struct store *store, int64_t run_id, GArray **spans)
{
	const struct tick_range all = { 0, UINT32_MAX };

	if (!store_is_reader(store))
		return load_some_spans(store, run_id, all, NULL, spans);
	if (!store->spans || store->spans_run_id != run_id) {
		g_clear_pointer(&store->spans, g_array_unref);
		TRY(load_some_spans(store, run_id, all, NULL, &store->spans));
		store->spans_run_id = run_id;
	}
	*spans = g_array_copy(store->spans);
	g_array_set_clear_func(*spans, span_clear);
	return 0;
}

static int compare_slot(const void *slot, const void *element)
{
	const int64_t a = *(const int64_t *)slot, b = ((const struct series_span *)element)->slot;

	return (a > b) - (a < b);
}

struct series_span *spans_find(const GArray *spans, int64_t slot)
{
	return spans->len ? bsearch(&slot, spans->data, spans->len, sizeof(struct series_span),
				    compare_slot)
			  : NULL;
}

struct block block_from_row(const struct query *q)
{
	return (struct block){
		.id = query_int(q, 0),
		.run_id = query_int(q, 1),
		.phase_seq = (int)query_int(q, 2),
		.ticks = { (uint32_t)query_int(q, 3), (uint32_t)query_int(q, 4) },
		.sealed = query_int(q, 5),
	};
}

void block_clear(struct block *block)
{
	g_clear_pointer(&block->moments, g_array_unref);
	g_clear_pointer(&block->coverage, g_hash_table_unref);
}

static int load_moments(struct store *store, struct block *block)
{
	scoped(query_end) struct query q =
		store_query(store,
			    "SELECT at_ns, length_ns FROM tick "
			    "WHERE run_id = ? AND n BETWEEN ? AND ? ORDER BY n",
			    "lll", block->run_id, block->ticks.first, block->ticks.last);

	block->moments = g_array_new(false, false, sizeof(struct moment));
	while (query_next(&q)) {
		const struct moment moment = { (uint64_t)query_int(&q, 0),
					       (uint64_t)query_int(&q, 1) };

		g_array_append_val(block->moments, moment);
	}
	TRY(q.error);
	if (block->moments->len != range_size(block->ticks))
		return store_damaged(store, "samples are missing");
	return 0;
}

static int load_coverage(struct store *store, struct block *block)
{
	const unsigned int count = block->moments->len;
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT coverage_group, n - ?2, seen FROM coverage WHERE run_id = ?1 AND n BETWEEN ?2 AND ?3",
		"lll", block->run_id, block->ticks.first, block->ticks.last);

	block->coverage = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	while (query_next(&q)) {
		void *group = GUINT_TO_POINTER(query_int(&q, 0));
		double *coverage = g_hash_table_lookup(block->coverage, group);

		if ((uint64_t)query_int(&q, 1) >= count)
			return store_damaged(store, "a coverage belongs to no sample");
		if (!coverage) {
			coverage = NEW(double, count);
			for (unsigned int i = 0; i < count; i++)
				coverage[i] = 1;
			g_hash_table_insert(block->coverage, group, coverage);
		}
		coverage[query_int(&q, 1)] = query_double(&q, 2) / COVERAGE_STEPS;
	}
	return q.error;
}

const double *block_coverage(const struct block *block, const struct series_span *span)
{
	return g_hash_table_lookup(block->coverage, GUINT_TO_POINTER(span->coverage_group));
}

/* Reads one ",SLOT:EXCESS", and returns what follows it, or NULL if it is malformed. */
static const char *parse_change(const char *text, int64_t *slot, int64_t *excess)
{
	char *end;

	if (*text != ',')
		return NULL;
	*slot = strtoll(text + 1, &end, 10);
	if (*end != ':')
		return NULL;
	*excess = strtoll(end + 1, &end, 10);
	return *excess > -EXCESS_LIMIT && *excess < EXCESS_LIMIT ? end : NULL;
}

static bool apply_changes(const struct block *block, GArray *spans, int64_t n, const char *changes)
{
	while (changes && *changes) {
		int64_t slot = 0;
		int64_t excess = 0;

		changes = parse_change(changes, &slot, &excess);

		struct series_span *span = changes ? spans_find(spans, slot) : NULL;

		if (!span)
			continue;

		const struct tick_range ticks = range_overlap(span->ticks, block->ticks);

		if (n < ticks.first || n > ticks.last)
			return false;
		if (!span->excess)
			span->excess = NEW(int64_t, range_size(ticks));
		span->excess[n - ticks.first] = excess ?: EXCESS_UNKNOWN;
	}
	return changes != NULL;
}

/* Gives the tick and the changes of each of its rows. */
static struct query query_tail(struct store *store, const struct block *block)
{
	return store_query(
		store, "SELECT id - ?1, changes FROM tail WHERE id BETWEEN ?1 + ?2 AND ?1 + ?3",
		"lll", packed_id(block->run_id, 0), block->ticks.first, block->ticks.last);
}

int spans_load_changed(struct store *store, const struct block *block, GArray **spans)
{
	g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
	scoped(query_end) struct query q = query_tail(store, block);
	int64_t slot = 0, excess = 0;

	while (query_next(&q))
		for (const char *text = query_text(&q, 1) ?: "";
		     (text = parse_change(text, &slot, &excess));)
			g_hash_table_add(slots, GUINT_TO_POINTER(slot));
	TRY(q.error);
	return load_some_spans(store, block->run_id, block->ticks, slots, spans);
}

static int load_tail(struct store *store, const struct block *block, GArray *spans)
{
	scoped(query_end) struct query q = query_tail(store, block);
	unsigned int rows = 0;

	for (; query_next(&q); rows++)
		if (!apply_changes(block, spans, query_int(&q, 0), query_text(&q, 1) ?: ""))
			return store_damaged(store, "a sample is malformed");
	TRY(q.error);
	return rows == range_size(block->ticks) ? 0 : store_damaged(store, "samples are missing");
}

static int load_chunks(struct store *store, const struct block *block, GArray *spans,
		       uint32_t first_slot, uint32_t last_slot)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT id, base, step, bits, ifnull(hole, -1), data FROM chunk WHERE id BETWEEN ? AND ?",
		"ll", packed_id(block->id, first_slot), packed_id(block->id, last_slot));

	while (query_next(&q)) {
		struct series_span *span = spans_find(spans, (uint32_t)query_int(&q, 0));

		if (!span)
			continue;

		const size_t count = range_size(range_overlap(span->ticks, block->ticks));
		const struct packing packing = { query_int(&q, 1), query_int(&q, 2),
						 (int)query_int(&q, 3), query_int(&q, 4) };
		const uint8_t *data = sqlite3_column_blob(q.statement, 5);

		span->excess = NEW(int64_t, count);
		if (!unpack(&packing, data, (size_t)sqlite3_column_bytes(q.statement, 5),
			    span->excess, count))
			return store_damaged(store, "a block of samples is malformed");
	}
	return q.error;
}

int block_load(struct store *store, struct block *block, GArray *spans)
{
	/* Up to this many, looking each one up beats walking through the block. */
	enum {
		FEW_SPANS = 64
	};

	for_each_value(struct series_span, span, spans)
		span_clear(span);
	TRY(load_moments(store, block));
	TRY(load_coverage(store, block));
	if (!block->sealed)
		return load_tail(store, block, spans);
	if (spans->len > FEW_SPANS)
		return load_chunks(store, block, spans, 0, UINT32_MAX);
	for_each_value(const struct series_span, span, spans)
		TRY(load_chunks(store, block, spans, span->slot, span->slot));
	return 0;
}

void block_add_sums(const struct block *block, struct series_span *span, struct tick_range ticks)
{
	const struct tick_range held = range_overlap(span->ticks, block->ticks);
	const double *coverage = block_coverage(block, span);
	struct sums *sums = &span->sums;

	if (!span->excess && !coverage)
		return;
	ticks = range_overlap(ticks, held);
	for (int64_t n = ticks.first; n <= ticks.last; n++) {
		const struct moment *moment =
			&g_array_index(block->moments, struct moment, n - block->ticks.first);
		const int64_t excess = span->excess ? span->excess[n - held.first] : 0;
		const double missed = coverage ? 1 - coverage[n - block->ticks.first] : 0;

		if (excess == EXCESS_UNKNOWN) {
			sums->unknown_ns += moment->length_ns;
			sums->missed_ns += moment->length_ns;
			continue;
		}
		sums->excess += (long double)excess * (span->is_gauge ? moment->length_ns : 1);
		if (missed > 0)
			sums->missed_ns += (uint64_t)llround((double)moment->length_ns * missed);
	}
}
