/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spans and blocks in memory, for sealing and reading. schema/001_core.sql explains them. */
#pragma once

#include "store/internal.h"
#include "store/packing.h"
#include "store/samples.h"

/* Both ends count; it is empty if first > last. */
struct tick_range {
	int64_t first;
	int64_t last;
};

static inline struct tick_range range_overlap(struct tick_range a, struct tick_range b)
{
	return (struct tick_range){ MAX(a.first, b.first), MIN(a.last, b.last) };
}

static inline unsigned int range_size(struct tick_range range)
{
	return range.first > range.last ? 0 : (unsigned int)(range.last - range.first + 1);
}

/* A row of the table total. */
struct sums {
	long double excess; /* exact for a counter, whose sums are whole numbers below 2^64 */
	uint64_t unknown_ns;
	uint64_t missed_ns;
};

struct series_span {
	uint32_t slot;
	bool is_gauge;
	unsigned int coverage_group;
	uint64_t level;
	struct tick_range ticks;
	int64_t series_id;
	const struct series *series; /* NULL until a reader looks it up */
	int64_t *excess;  /* for its ticks in the block that is loaded; NULL if all are 0 */
	struct sums sums; /* what block_add_sums() has added */
};

/* A new array, by slot. A reader keeps the latest, as a run is read once for each phase. */
int spans_load_all(struct store *store, int64_t run_id, GArray **spans);
/* NULL if it isn't there. */
struct series_span *spans_find(const GArray *spans, int64_t slot);

struct block {
	int64_t id;
	int64_t run_id;
	int phase_seq;
	struct tick_range ticks;
	bool sealed;
	GArray *moments;      /* one for each tick, once it is loaded */
	GHashTable *coverage; /* likewise a double for each tick, by group */
};

/* The columns for block_from_row(). An open block reaches to its run's latest tick. */
#define SELECT_BLOCKS                                                                              \
	"SELECT id, run_id, phase_seq, first_tick, "                                               \
	"ifnull(last_tick, (SELECT max(n) FROM tick WHERE run_id = block.run_id)), sealed FROM block "

struct block block_from_row(const struct query *q);
/* Of a block that is not sealed: a new array of the spans that add to its totals, by slot. */
int spans_load_changed(struct store *store, const struct block *block, GArray **spans);
/* Reads its moments and coverage, and replaces each span's `excess` with that in this block. */
int block_load(struct store *store, struct block *block, GArray *spans);
/* For each tick of the loaded block; NULL if the span's coverage is 1 throughout. */
const double *block_coverage(const struct block *block, const struct series_span *span);
void block_clear(struct block *block);
#define block_clear_cleanup block_clear

/* Adds what a span has within `ticks` in the loaded block to its sums. */
void block_add_sums(const struct block *block, struct series_span *span, struct tick_range ticks);
