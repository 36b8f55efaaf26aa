// SPDX-License-Identifier: GPL-2.0-or-later
/* What sources put into a sampler, and what one series adds to a tick. */
#include "store/track.h"

#include "base/json.h"
#include "store/internal.h"

/* A device or cgroup that starts over resets dozens of counters at once. */
enum {
	RESET_EVENTS_PER_TICK = 20
};

static guint series_hash(const void *key)
{
	const struct series *series = key;
	guint hash = g_direct_hash(series->metric);

	hash = hash * 31 + g_str_hash(series->scope);
	hash = hash * 31 + g_str_hash(series->label);
	return hash * 31 + (guint)series->node + (guint)(series->low_ns % 1000003);
}

static gboolean series_equal(const void *a, const void *b)
{
	const struct series *x = a;
	const struct series *y = b;

	return x->metric == y->metric && series_are_of_one_thing(x, y);
}

static void track_free(void *data)
{
	struct track *track = data;

	g_ref_string_release((char *)track->series.scope);
	g_ref_string_release((char *)track->series.label);
	g_free(track);
}

GHashTable *track_table_new(void)
{
	return g_hash_table_new_full(series_hash, series_equal, NULL, track_free);
}

struct track *sampler_track(struct sampler *sampler, const struct series *series)
{
	struct series key = *series;

	key.metric = metric_intern(series->metric);
	key.label = series->label ?: "";

	struct track *track = g_hash_table_lookup(sampler->by_series, &key);

	if (!track) {
		key.scope = g_ref_string_new_intern(key.scope);
		key.label = g_ref_string_new_intern(key.label);
		key.scope_type = scope_type_of(key.scope);
		track = NEW(struct track, 1);
		*track = (struct track){ .index = sampler->tracks->len,
					 .kind = key.metric->kind,
					 .sampler = sampler,
					 .series = key };
		g_hash_table_insert(sampler->by_series, &track->series, track);
		g_ptr_array_add(sampler->tracks, track);
	}
	track->users++;
	return track;
}

struct track *sampler_track_whole(struct sampler *sampler, const struct metric *metric,
				  const char *scope)
{
	return sampler_track(sampler, &(struct series){ metric, scope, NO_NODE, "" });
}

void sampler_drop(struct track *track)
{
	if (track)
		track->users--;
}

void track_remove(struct track *track)
{
	GPtrArray *tracks = track->sampler->tracks;

	tracks->pdata[track->index] = NULL;
	while (tracks->len && !tracks->pdata[tracks->len - 1])
		g_ptr_array_set_size(tracks, (gint)tracks->len - 1);
	g_hash_table_remove(track->sampler->by_series, &track->series);
}

void track_put(struct track *track, uint64_t value)
{
	track->next.value += value;
	if (track->next.presence == ABSENT)
		track->next.presence = KNOWN;
}

void track_put_unknown(struct track *track)
{
	track->next.presence = UNKNOWN;
}

static void report_reset(const struct track *track, uint64_t total)
{
	if (track->sampler->resets++ >= RESET_EVENTS_PER_TICK)
		return;

	g_autoptr(GString) detail = g_string_new("{");

	json_text(detail, "metric", track->series.metric->name);
	json_text(detail, "scope", track->series.scope);
	json_uint(detail, "from", track->total);
	json_uint(detail, "to", total);
	json_close(detail, '}');
	sampler_event(track->sampler, &(struct event){ .kind = "reset", .detail = detail->str });
}

void track_put_reading(struct track *track, uint64_t total)
{
	if (!track_holds_increases(track)) {
		track_put(track, total);
		return;
	}
	if (track->has_total && total < track->total)
		report_reset(track, total);
	if (track->has_total && total >= track->total)
		track_put(track, total - track->total);
	else
		track_put_unknown(track);
	track->total = total;
	track->has_total = track->total_is_fresh = true;
}

void track_restart(struct track *track)
{
	track->total = 0;
	track->has_total = true;
	track->total_is_fresh = false;
}

bool track_peek(const struct track *track, uint64_t *value)
{
	*value = track->next.value;
	return track->next.presence == KNOWN;
}

/* The number of the group with this name, which is added if it is new. */
static unsigned int group_number(struct sampler *sampler, const char *name)
{
	const struct coverage_group group = { g_quark_from_string(name), 1 };

	for (unsigned int i = 0; i < sampler->groups->len; i++)
		if (g_array_index(sampler->groups, struct coverage_group, i).name == group.name)
			return i + 1;
	return g_array_append_val(sampler->groups, group)->len;
}

void sampler_set_coverage(struct sampler *sampler, const char *group, double coverage)
{
	const unsigned int number = group_number(sampler, group);

	g_array_index(sampler->groups, struct coverage_group, number - 1).coverage =
		coverage > 0 ? MIN(coverage, 1) : 0;
}

static size_t append_text(GString *texts, const char *text)
{
	const size_t offset = texts->len;

	g_string_append_len(texts, text, (gssize)strlen(text) + 1);
	return offset;
}

void sampler_event(struct sampler *sampler, const struct event *event)
{
	struct tick *tick = sampler->next;
	struct tick_event kept = {
		.clock_ns = event->clock_ns,
		.stack = tick->event_stacks->len,
		.stack_depth = event->kernel_stack ? event->kernel_stack_depth : 0,
	};

	kept.kind = append_text(tick->event_text, event->kind);
	kept.detail = append_text(tick->event_text, event->detail ?: "{}");
	g_array_append_vals(tick->event_stacks, event->kernel_stack, (guint)kept.stack_depth);
	g_array_append_val(tick->events, kept);
}

/* Writes digits backwards from `end`, and returns where they start. */
static char *put_digits(char *end, uint64_t number)
{
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

/* Not g_string_append_printf(), which allocates. */
static void append_change(struct tick *tick, uint32_t slot, int64_t excess)
{
	char text[40];
	char *const end = text + sizeof(text);
	char *start = put_digits(end, (uint64_t)ABS(excess));

	if (excess < 0)
		*--start = '-';
	*--start = ':';
	start = put_digits(start, slot);
	*--start = ',';
	g_string_append_len(tick->changes, start, end - start);
}

void track_close_span(struct track *track, struct tick *tick)
{
	if (track->slot)
		g_array_append_val(tick->closed, track->slot);
	track->slot = 0;
}

static void open_span(struct track *track, struct tick *tick, uint64_t level)
{
	const char *group = track->series.metric->coverage;

	track->slot = track->sampler->next_slot++;
	tick_open_span(tick, &(struct opened_span){ track->series, track->slot,
						    group ? group_number(track->sampler, group) : 0,
						    level });
	track->level = level;
}

/* SQL adds level and excess as signed integers, so the two must be on one side of 2^63. */
static bool is_near(uint64_t value, uint64_t level)
{
	return MAX(value, level) - MIN(value, level) < EXCESS_LIMIT && value >> 63 == level >> 63;
}

static void encode(struct track *track, struct tick *tick)
{
	const struct track_value now = track->latest;
	const bool known = now.presence == KNOWN;

	if (now.presence == ABSENT || (track_holds_increases(track) && track->level) ||
	    (known && !is_near(now.value, track->level)))
		track_close_span(track, tick);
	if (now.presence == ABSENT)
		return;
	if (!track->slot) {
		const bool from_zero =
			!known || (track_holds_increases(track) && is_near(now.value, 0));

		open_span(track, tick, from_zero ? 0 : now.value);
	}
	if (!known)
		append_change(tick, track->slot, 0);
	else if (now.value != track->level)
		append_change(tick, track->slot, (int64_t)(now.value - track->level));
}

/* What a tick stores of a value. The first tick, and the one after a gap, know no increases. */
static struct track_value value_in_tick(const struct track *track, struct track_value put,
					const struct tick *tick)
{
	const bool has_interval = tick->n > 0 && !track->sampler->resuming;

	if (track->kind == METRIC_HISTOGRAM) {
		const uint64_t count = has_interval && put.presence == KNOWN ? put.value : 0;

		return (struct track_value){ count, count || (track->slot && track->users)
							    ? KNOWN
							    : ABSENT };
	}
	if (track->kind != METRIC_COUNTER || has_interval || put.presence == ABSENT)
		return put;
	return (struct track_value){ 0, tick->n ? UNKNOWN : KNOWN };
}

void track_finish(struct track *track, struct tick *tick)
{
	track->latest = value_in_tick(track, track->next, tick);
	track->next = (struct track_value){};
	track->has_total = track->total_is_fresh;
	track->total_is_fresh = false;
	encode(track, tick);
}

void track_open_run(struct track *track, struct tick *tick)
{
	track->slot = 0;
	track->latest = value_in_tick(track, track->latest, tick);
	encode(track, tick);
}
