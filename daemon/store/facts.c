// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/facts.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define IN_SLICE "run_id = ?1 AND phase_seq = ?2 AND kind = ?3 AND time > ?4 AND time <= ?5"

/* Unix seconds in a double are no finer than this, and an event may lie right on a bound. */
#define TIME_SLACK_S 1e-6

struct window {
	double origin;
	double from;
	double to;
};

static struct window slice_window(const struct run *run, const struct slice *slice)
{
	const double origin = run_time_origin(run);

	if (!slice->cut)
		return (struct window){ origin, -INFINITY, INFINITY };
	return (struct window){ origin, origin + (double)slice->from_ns / NS_PER_S + TIME_SLACK_S,
				origin + (double)slice->to_ns / NS_PER_S + TIME_SLACK_S };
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

/* Without a field, the order is that of time. A negative `most` takes all. */
static int read_slice(struct store *store, const struct run *run, const struct slice *slice,
		      const char *kind, const char *field, int most, GPtrArray *events)
{
	const struct window window = slice_window(run, slice);
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT time, detail FROM events WHERE " IN_SLICE
		" ORDER BY json_extract(detail, '$.' || ?6) DESC, time LIMIT ?7",
		"lisddsi", run->id, slice->phase->seq, kind, window.from, window.to, field, most);

	while (query_next(&q)) {
		struct run_event *event = NEW(struct run_event, 1);

		*event = (struct run_event){ slice->phase, query_double(&q, 0) - window.origin,
					     pairs_new() };
		g_ptr_array_add(events, event);
		TRY(read_detail(store, query_text(&q, 1), event->detail));
	}
	return q.error;
}

static int read_pick(struct store *store, const struct pick *pick, const char *kind,
		     const char *field, int most, GPtrArray **events)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(event_free);

	for_each_value(const struct slice, slice, pick->slices)
		TRY(read_slice(store, pick->run, slice, kind, field, most, found));
	*events = g_steal_pointer(&found);
	return 0;
}

int pick_events(struct store *store, const struct pick *pick, const char *kind, GPtrArray **events)
{
	return read_pick(store, pick, kind, NULL, -1, events);
}

static int by_field_descending(const void *a, const void *b, void *field)
{
	const double one = event_number(*(const struct run_event *const *)a, field);
	const double other = event_number(*(const struct run_event *const *)b, field);

	return (one < other) - (one > other);
}

int pick_top_events(struct store *store, const struct pick *pick, const char *kind,
		    const char *field, unsigned int most, GPtrArray **events)
{
	TRY(read_pick(store, pick, kind, field, (int)most, events));
	g_ptr_array_sort_with_data(*events, by_field_descending, (void *)field);
	g_ptr_array_set_size(*events, (int)MIN((*events)->len, most));
	return 0;
}

int pick_count_events(struct store *store, const struct pick *pick, const char *kind,
		      uint64_t *count)
{
	*count = 0;
	for_each_value(const struct slice, slice, pick->slices) {
		const struct window window = slice_window(pick->run, slice);
		int64_t found = 0;

		TRY(store_get_int(store, &found, "SELECT count(*) FROM events WHERE " IN_SLICE,
				  "lisdd", pick->run->id, slice->phase->seq, kind, window.from,
				  window.to));
		*count += found;
	}
	return 0;
}

static void add_loss(GArray *losses, struct loss added)
{
	for_each_value(struct loss, loss, losses) {
		if (loss->what == added.what) {
			loss->count += added.count;
			return;
		}
	}
	g_array_append_val(losses, added);
}

int pick_losses(struct store *store, const struct pick *pick, GArray **losses)
{
	g_autoptr(GPtrArray) events = NULL;

	TRY(pick_events(store, pick, "lost", &events));
	*losses = g_array_new(false, false, sizeof(struct loss));
	for_each(const struct run_event *, event, events)
		add_loss(*losses,
			 (struct loss){ g_intern_string(event_text(event, "what") ?: "data"),
					event_number(event, "count") });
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
