// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "store/reader.h"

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

struct scan {
	const struct reader *reader;
	const struct phase *phase;
	struct tick_range ticks;
	batch_visitor *visit;
	void *context;
};

static int scan_block(const struct block *block, void *context)
{
	const struct scan *scan = context;
	const struct tick_range ticks = range_overlap(scan->ticks, block->ticks);
	g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));

	for_each_value(const struct span, span, scan->reader->spans) {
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
	if (!range_size(ticks))
		return 0;

	const struct batch batch = {
		.phase = scan->phase,
		.moments = &g_array_index(block->moments, struct moment,
					  ticks.first - block->ticks.first),
		.moment_count = range_size(ticks),
		.columns = (const void *)columns->data,
		.column_count = columns->len,
	};

	return scan->visit(&batch, scan->context);
}

int store_scan(struct store *store, const struct pick *pick, const struct series_filter *filter,
	       batch_visitor *visit, void *context)
{
	scoped(reader_close) struct reader reader = {};

	TRY(reader_open(store, pick->run, filter, &reader));
	for_each_value(const struct slice, slice, pick->slices) {
		struct scan scan = { &reader, slice->phase, {}, visit, context };

		TRY(reader_ticks(&reader, slice, &scan.ticks));
		TRY(reader_visit_blocks(&reader, scan.ticks, false, scan_block, &scan));
		TRY(reader_visit_points(&reader, slice, visit, context));
	}
	return 0;
}
