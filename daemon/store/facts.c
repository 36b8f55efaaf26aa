// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/facts.h"

#include "base/text.h"
#include "base/units.h"
#include "store/internal.h"

/* Unix seconds in a double are no finer than this, and an event may lie right on a bound. */
#define TIME_SLACK_S 1e-6

int store_results(struct store *store, const struct run *run, GArray **results)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT name, value, unit, higher_is_better, phase_seq FROM results WHERE run_id = ?",
		"l", run->id);

	*results = g_array_new(false, false, sizeof(struct stored_result));
	while (query_next(&q)) {
		const int64_t seq = query_int(&q, 4);
		const struct result result = { text_intern(query_text(&q, 0)), query_double(&q, 1),
					       text_intern(query_text(&q, 2)), query_int(&q, 3) };

		if (result.name && isfinite(result.value) && seq >= 1 && seq <= run->phases->len)
			g_array_append_vals(
				*results,
				&(struct stored_result){ result, run->phases->pdata[seq - 1] }, 1);
	}
	return q.error;
}

int store_probes(struct store *store, const struct run *run, GArray **probes)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT name, status, method, reason FROM probes WHERE run_id = ? ORDER BY name",
		"l", run->id);

	*probes = g_array_new(false, false, sizeof(struct probe_status));
	while (query_next(&q)) {
		struct probe_status probe = {
			text_intern(query_text(&q, 0) ?: ""),
			query_choice(&q, 1, probe_state_names, PROBE_UNAVAILABLE),
			text_intern(query_text(&q, 2)), text_intern(query_text(&q, 3))
		};

		g_array_append_val(*probes, probe);
	}
	return q.error;
}

int store_find_uuid(struct store *store, const char *uuid, int64_t *run_id)
{
	return store_get_int(store, run_id, "SELECT id FROM run WHERE uuid = ?", "s", uuid);
}

int store_run_has_label(struct store *store, int64_t run_id, const char *key, const char *value)
{
	return store_get_int(
		store, &run_id,
		"SELECT 1 FROM run WHERE id = ?1 AND ?2 IS NULL AND name = ?3 "
		"UNION ALL SELECT 1 FROM tag WHERE run_id = ?1 AND key = ?2 AND value = ?3",
		"lss", run_id, key, value);
}

int store_run_lacks_value(struct store *store, int64_t run_id, double value)
{
	return store_get_int(store, &run_id,
			     "SELECT nullif(min(value IS NOT ?2), 0) FROM result WHERE run_id = ?1",
			     "ld", run_id, value);
}

static void event_free(void *event)
{
	g_ptr_array_unref(((struct run_event *)event)->detail);
	g_free(event);
}

static int read_detail(struct store *store, const char *json, GPtrArray *pairs)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT key, value FROM json_each(CASE WHEN json_valid(?1) THEN ?1 END) "
		"WHERE key IS NOT NULL AND value IS NOT NULL",
		"s", json);

	while (query_next(&q))
		pairs_add(pairs, query_text(&q, 0), query_text(&q, 1));
	return q.error;
}

/* `phases` is a JSON array of their numbers. With a `cut`, only the events within that. */
static int read_events(struct store *store, const struct run *run, const char *phases,
		       const struct slice *cut, const struct event_filter *filter,
		       GPtrArray *events)
{
	const double origin = run_time_origin(run);
	const double from =
		cut ? origin + (double)cut->from_ns / NS_PER_S + TIME_SLACK_S : -INFINITY;
	const double to = cut ? origin + (double)cut->to_ns / NS_PER_S + TIME_SLACK_S : INFINITY;
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT time, detail, phase_seq FROM events WHERE run_id = ? "
		"AND +phase_seq IN (SELECT value FROM json_each(?)) AND kind = ? AND time > ? "
		"AND time <= ? ORDER BY json_extract(detail, '$.' || ?) DESC, time LIMIT ?",
		"lssddsi", run->id, phases, filter->kind, from, to, filter->field,
		filter->field ? (int)filter->most : -1);

	while (query_next(&q)) {
		if (query_int(&q, 2) < 1 || query_int(&q, 2) > run->phases->len)
			continue;

		struct run_event *event = NEW(struct run_event, 1);

		*event = (struct run_event){ filter->kind, run->phases->pdata[query_int(&q, 2) - 1],
					     query_double(&q, 0) - origin, pairs_new() };
		g_ptr_array_add(events, event);
		TRY(read_detail(store, query_text(&q, 1), event->detail));
	}
	return q.error;
}

static int in_order(const void *left, const void *right, void *field)
{
	const struct run_event *a = *(struct run_event *const *)left;
	const struct run_event *b = *(struct run_event *const *)right;

	return (field ? order_of(event_number(b, field), event_number(a, field)) : 0) ?: (a->phase->seq - b->phase->seq) ?: order_of(a->at_seconds, b->at_seconds);
}

int store_events(struct store *store, const struct pick *pick, struct event_filter filter,
		 GPtrArray **events)
{
	/* No index has the phase, so all the whole ones share a query. There is no phase 0. */
	g_autoptr(GString) whole = g_string_new("[0");

	*events = g_ptr_array_new_with_free_func(event_free);
	for_each_value(const struct slice, slice, pick->slices) {
		if (slice->cut)
			TRY(read_events(store, pick->run,
					format_text("[%d]", slice->phase->seq).text, slice, &filter,
					*events));
		else
			g_string_append_printf(whole, ",%d", slice->phase->seq);
	}
	TRY(read_events(store, pick->run, g_string_append_c(whole, ']')->str, NULL, &filter,
			*events));
	g_ptr_array_sort_with_data(*events, in_order, (void *)filter.field);
	if (filter.field)
		g_ptr_array_set_size(*events, (int)MIN((*events)->len, filter.most));
	return 0;
}

const char *event_text(const struct run_event *event, const char *field)
{
	return pairs_get(event->detail, field);
}

double event_number(const struct run_event *event, const char *field)
{
	const char *text = event_text(event, field);
	double number;

	return text && parse_double(text, &number) == 0 ? number : NAN;
}

int event_list(struct store *store, const struct run_event *event, const char *field,
	       GPtrArray **elements)
{
	*elements = pairs_new();
	return read_detail(store, event_text(event, field), *elements);
}
