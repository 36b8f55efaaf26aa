// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves a block from the tail into chunks, and adds it to its phase's totals. */
#include "store/block.h"
#include "store/packing.h"
#include "store/sampler.h"
#include "store/tables.h"

static int write_chunk(struct store *store, const struct block *block,
		       const struct series_span *span, GByteArray *data)
{
	const struct packing packing =
		pack(span->excess, range_size(range_overlap(span->ticks, block->ticks)), data);

	return store_exec(store, "INSERT INTO chunk VALUES (?, ?, ?, ?, nullif(?, -1), ?)",
			  "lllilb", packed_id(block->id, span->slot), packing.base, packing.step,
			  packing.bits, packing.hole, data->data, (size_t)data->len);
}

static int add_to_total(struct store *store, const struct block *block,
			const struct series_span *span)
{
	static const char row[] = OF_RUN " AND phase_seq = ?2 AND slot = ?3";
	const struct sums sums = span->sums;

	if (sums.excess == 0 && !sums.missed_ns)
		return 0;
	/* A counter's sum is bound as an integer, to keep it exact. */
	return store_write(
		store, "total", row, row,
		"INSERT INTO total VALUES (?, ?, ?, CASE WHEN ? THEN ? ELSE ? END, ?, ?) "
		"ON CONFLICT (run_id, phase_seq, slot) DO UPDATE SET "
		"excess = excess + excluded.excess, "
		"unknown_ns = unknown_ns + excluded.unknown_ns, "
		"missed_ns = missed_ns + excluded.missed_ns",
		"lilidlll", block->run_id, block->phase_seq, (int64_t)span->slot, span->is_gauge,
		(double)sums.excess, span->is_gauge ? 0 : (int64_t)sums.excess,
		(int64_t)sums.unknown_ns, (int64_t)sums.missed_ns);
}

static int seal(struct store *store, struct block *block)
{
	g_autoptr(GArray) spans = NULL;
	g_autoptr(GByteArray) data = g_byte_array_new();

	TRY(spans_load_changed(store, block, &spans));
	TRY(block_load(store, block, spans));
	/* First, so that the chunks take the pages that this frees. */
	TRY(store_delete(store, "tail", "id BETWEEN ?2 AND ?3", "lll", block->run_id,
			 packed_id(block->run_id, (uint32_t)block->ticks.first),
			 packed_id(block->run_id, (uint32_t)block->ticks.last)));
	for_each_value(struct series_span, span, spans) {
		block_add_sums(block, span, block->ticks);
		if (span->excess)
			TRY(write_chunk(store, block, span, data));
		TRY(add_to_total(store, block, span));
	}
	TRY(checksum_add(store, "chunk", "id BETWEEN ?2 AND ?3", "lll", block->run_id,
			 packed_id(block->id, 0), packed_id(block->id, UINT32_MAX)));
	return store_update(store, "block", "sealed = 1", "id = ?2", "ll", block->run_id,
			    block->id);
}

int store_seal_next_from(struct store *store, int64_t first_run_id)
{
	scoped(query_end) struct query q = store_query(
		store,
		SELECT_BLOCKS
		"INDEXED BY block_unsealed WHERE sealed = 0 AND run_id >= ? AND last_tick IS NOT NULL",
		"l", first_run_id);

	if (!query_next(&q))
		return q.error;

	scoped(block_clear) struct block block = block_from_row(&q);

	query_end(&q);
	TRY(seal(store, &block));
	return 1;
}

int store_seal_next(struct store *store)
{
	return store_seal_next_from(store, 0);
}

int store_seal_all(struct store *store)
{
	int result;

	while ((result = store_seal_next(store)) > 0)
		;
	return result;
}
