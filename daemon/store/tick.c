// SPDX-License-Identifier: GPL-2.0-or-later
/* A tick's memory, and storing it: as a row of the table tail, until its block is packed. */
#include "store/tick.h"

#include "base/json.h"
#include "store/profile.h"
#include "store/runs.h"
#include "store/tables.h"

enum {
	BLOCK_MAX_TICKS = 300,
	/* With thousands of busy cgroups, this bounds the memory that sealing takes. */
	BLOCK_MAX_TAIL_BYTES = 4 << 20,
};

static void opened_row_clear(void *data)
{
	const struct opened_row *row = data;

	g_ref_string_release((char *)row->first.series.scope);
	g_ref_string_release((char *)row->first.series.label);
}

static bool continues_row(const struct opened_row *row, const struct opened_span *span)
{
	return span->slot == row->first.slot + row->count &&
	       span->coverage_group == row->first.coverage_group &&
	       series_are_of_one_thing(&row->first.series, &span->series);
}

static void add_row(struct tick *tick, struct opened_row row)
{
	row.first.series.scope = g_ref_string_new_intern(row.first.series.scope);
	row.first.series.label = g_ref_string_new_intern(row.first.series.label);
	g_array_append_val(tick->opened, row);
}

void tick_open_span(struct tick *tick, const struct opened_span *span)
{
	const struct opened_metric metric = { span->series.metric, span->level };
	GArray *rows = tick->opened;
	struct opened_row *last =
		rows->len ? &g_array_index(rows, struct opened_row, rows->len - 1) : NULL;

	if (last && continues_row(last, span))
		last->count++;
	else
		add_row(tick, (struct opened_row){ *span, 1 });
	g_array_append_val(tick->opened_metrics, metric);
}

struct tick *tick_new(void)
{
	struct tick *tick = NEW(struct tick, 1);

	tick->opened = g_array_new(false, false, sizeof(struct opened_row));
	g_array_set_clear_func(tick->opened, opened_row_clear);
	tick->opened_metrics = g_array_new(false, false, sizeof(struct opened_metric));
	tick->closed = g_array_new(false, false, sizeof(uint32_t));
	tick->coverage = g_array_new(false, false, sizeof(double));
	tick->changes = g_string_sized_new(4096);
	tick->events = g_array_new(false, false, sizeof(struct tick_event));
	tick->event_text = g_string_new(NULL);
	tick->event_stacks = g_array_new(false, false, sizeof(uint64_t));
	return tick;
}

void tick_clear(struct tick *tick)
{
	g_array_set_size(tick->opened, 0);
	g_array_set_size(tick->opened_metrics, 0);
	g_array_set_size(tick->closed, 0);
	g_array_set_size(tick->coverage, 0);
	g_string_truncate(tick->changes, 0);
	g_array_set_size(tick->events, 0);
	g_string_truncate(tick->event_text, 0);
	g_array_set_size(tick->event_stacks, 0);
}

void tick_free(struct tick *tick)
{
	if (!tick)
		return;
	g_array_unref(tick->opened);
	g_array_unref(tick->opened_metrics);
	g_array_unref(tick->closed);
	g_array_unref(tick->coverage);
	g_string_free(tick->changes, true);
	g_array_unref(tick->events);
	g_string_free(tick->event_text, true);
	g_array_unref(tick->event_stacks);
	g_free(tick);
}

size_t tick_bytes(const struct tick *tick)
{
	return sizeof(*tick) + tick->changes->allocated_len +
	       tick->opened->len * sizeof(struct opened_row) +
	       tick->opened_metrics->len * sizeof(struct opened_metric) +
	       tick->closed->len * sizeof(uint32_t) + tick->event_text->len +
	       tick->event_stacks->len * sizeof(uint64_t);
}

void tick_add(struct tick *tick, const struct tick *beside)
{
	for_each_value(const struct opened_row, row, beside->opened)
		add_row(tick, *row);
	g_array_append_vals(tick->opened_metrics, beside->opened_metrics->data,
			    beside->opened_metrics->len);
	g_array_append_vals(tick->closed, beside->closed->data, beside->closed->len);
	g_string_append(tick->changes, beside->changes->str);
	for_each_value(const struct tick_event, event, beside->events) {
		const struct tick_event moved = { event->clock_ns,
						  event->kind + tick->event_text->len,
						  event->detail + tick->event_text->len };

		g_array_append_val(tick->events, moved);
	}
	g_string_append_len(tick->event_text, beside->event_text->str,
			    (gssize)beside->event_text->len);
}

static int write_row(struct store *store, int64_t run_id, uint32_t n, const struct opened_row *row,
		     const struct opened_metric *metrics)
{
	struct series series = row->first.series;

	for (unsigned int i = 0; i < row->count; i++) {
		int64_t series_id = 0;

		series.metric = metrics[i].metric;
		TRY(store_intern_series(store, &series, &series_id));
		TRY(store_exec(store, "INSERT INTO span VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
			       "llliill", run_id, (int64_t)row->first.slot + i, series_id,
			       series.metric->kind == METRIC_GAUGE, (int)row->first.coverage_group,
			       (int64_t)metrics[i].level, (int64_t)n));
	}
	return 0;
}

static int write_spans(struct store *store, int64_t run_id, const struct tick *tick)
{
	const struct opened_metric *metrics = (const void *)tick->opened_metrics->data;
	uint32_t lowest_slot = UINT32_MAX;

	for_each_value(const uint32_t, slot, tick->closed)
		TRY(store_update(store, "span", "last_tick = ?3", "run_id = ?1 AND slot = ?2",
				 "lll", run_id, (int64_t)*slot, (int64_t)tick->n - 1));
	if (!tick->opened->len)
		return 0;
	for_each_value(const struct opened_row, row, tick->opened) {
		TRY(write_row(store, run_id, tick->n, row, metrics));
		metrics += row->count;
		lowest_slot = MIN(lowest_slot, row->first.slot);
	}
	return checksum_add(store, "span", OF_RUN " AND slot >= ?2 AND first_tick = ?3", "lll",
			    run_id, (int64_t)lowest_slot, (int64_t)tick->n);
}

/* Leaves a block open for this tick, after ending one that is full. */
static int choose_block(struct store *store, int64_t run_id, const struct tick *tick)
{
	int64_t first = -1;

	TRY(store_get_int(store, &first,
			  "SELECT first_tick FROM block WHERE last_tick IS NULL AND " LAST_BLOCK,
			  "l", run_id));

	/* The opening snapshot is not counted, so that a phase of 300 samples is one block. */
	const int64_t held = (int64_t)tick->n - MAX(first, 1);

	if (first >= 0 && held < BLOCK_MAX_TICKS &&
	    held * (int64_t)tick->changes->len < BLOCK_MAX_TAIL_BYTES)
		return 0;
	if (first >= 0)
		TRY(store_update(store, "block", "last_tick = ?2 - 1", LAST_BLOCK, "ll", run_id,
				 (int64_t)tick->n));
	return store_append(store, "block", "NULL, ?1, " LAST_SEQ ", ?2, NULL, 0", "ll", run_id,
			    (int64_t)tick->n);
}

/* Puts "stack": [leaf, ..., root] into a JSON object. */
static void add_stack(GString *detail, const uint64_t *stack, size_t depth, kernel_namer *name)
{
	const char *end = strrchr(detail->str, '}');

	if (!end)
		return;
	g_string_truncate(detail, (size_t)(end - detail->str));
	json_open(detail, "stack", '[');
	for (size_t i = 0; i < depth; i++)
		json_text(detail, NULL, (name ? name(stack[i]) : NULL) ?: FUNCTION_UNKNOWN);
	g_string_append(detail, "]}");
}

static int write_events(struct store *store, int64_t run_id, const struct tick *tick,
			kernel_namer *name_kernel)
{
	for_each_value(const struct tick_event, event, tick->events) {
		g_autoptr(GString) detail = g_string_new(tick->event_text->str + event->detail);
		uint64_t at_ns = tick->moment.at_ns;

		if (event->clock_ns)
			at_ns = MIN(at_ns,
				    event->clock_ns - MIN(event->clock_ns, tick->run_clock_ns));
		if (event->stack_depth)
			add_stack(detail,
				  &g_array_index(tick->event_stacks, uint64_t, event->stack),
				  event->stack_depth, name_kernel);
		TRY(store_event_add(store, run_id, LATEST_PHASE, at_ns,
				    tick->event_text->str + event->kind, detail->str));
	}
	return 0;
}

int store_tick_add(struct store *store, int64_t run_id, const struct tick *tick,
		   kernel_namer *name_kernel)
{
	const int64_t n = tick->n;

	TRY(write_spans(store, run_id, tick));
	TRY(choose_block(store, run_id, tick));
	TRY(store_insert(store, "tick", "n = ?2", "?, ?, ?, ?", "llll", run_id, n,
			 (int64_t)tick->moment.at_ns, (int64_t)tick->moment.length_ns));
	for (unsigned int i = 0; i < tick->coverage->len; i++) {
		const int seen = (int)(g_array_index(tick->coverage, double, i) * COVERAGE_STEPS);

		if (seen < COVERAGE_STEPS)
			TRY(store_insert(store, "coverage", "n = ?2 AND coverage_group = ?3",
					 "?, ?, ?, ?", "llii", run_id, n, (int)i + 1, seen));
	}
	TRY(store_append(store, "tail", "(? << 32) + ?, ?", "llb", run_id, n, tick->changes->str,
			 tick->changes->len));
	return write_events(store, run_id, tick, name_kernel);
}
