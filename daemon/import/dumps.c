// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/dumps.h"

#include "collect/environment/counters.h"
#include "store/runs.h"
#include "store/sampler.h"

struct key_tracks {
	struct track *value;
	struct track *reading; /* a vmstat counter as it was printed */
};

struct dumps *dumps_new(struct sample_clock clock)
{
	struct dumps *dumps = NEW(struct dumps, 1);

	dumps->keys = g_ptr_array_new_with_free_func(g_free);
	dumps->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	dumps->values = g_array_new(false, false, sizeof(uint64_t));
	dumps->times = g_array_new(false, false, sizeof(uint64_t));
	dumps->files = g_array_new(false, false, sizeof(struct dump_file));
	dumps->clock = clock;
	return dumps;
}

void dumps_free(struct dumps *dumps)
{
	if (!dumps)
		return;
	g_hash_table_unref(dumps->by_name);
	g_ptr_array_unref(dumps->keys);
	g_array_unref(dumps->values);
	g_array_unref(dumps->times);
	g_array_unref(dumps->files);
	g_free(dumps);
}

static struct key_tracks open_tracks(struct sampler *sampler, const struct dumps *dumps,
				     const struct dump_key *key)
{
	struct key_tracks tracks = {};

	if (!key->series || (key->initial && dumps->times->len == 1))
		return tracks;

	struct metric reading = *key->series->metric;

	tracks.value = sampler_track(sampler, key->series);
	reading.kind = METRIC_READING;
	if (!key->initial && key->series->metric->kind == METRIC_COUNTER)
		tracks.reading = sampler_track_whole(sampler, &reading, SCOPE_SYSTEM);
	return tracks;
}

/* Only the view `vmstat` shows a run's first tick, so the other first readings become points. */
static int save_first_readings(const struct dumps *dumps, struct store *store, int64_t run_id)
{
	for_each(const struct dump_key *, key, dumps->keys) {
		if (!key->initial)
			continue;

		const bool only_level =
			dumps->times->len == 1 && key->series->metric->kind == METRIC_GAUGE;

		TRY(store_point_add(store, run_id, only_level ? key->series : key->initial, 0, 0,
				    (double)g_array_index(dumps->values, uint64_t, key->index)));
	}
	return 0;
}

/*
 * Where pgscan_direct has reclaim at cgroup limits, /proc/vmstat lists it among the statistics of
 * nodes. No other order proves anything, as a dump may have been sorted or cut.
 */
static int save_counter_meaning(const struct dumps *dumps, struct store *store, int64_t run_id)
{
	static const char *const order[] = { "vmstat.nr_free_pages", "vmstat.pgscan_direct",
					     "vmstat.nr_dirty_threshold", "vmstat.pgpgin" };
	size_t found = 0;

	for_each(const struct dump_key *, key, dumps->keys)
		if (key->series && streq(key->series->metric->name, order[found]) &&
		    ++found == G_N_ELEMENTS(order))
			return store_environment_set(store, run_id, COUNTER_PGSCAN_DIRECT,
						     PGSCAN_DIRECT_WITH_LIMITS);
	return 0;
}

/* They go through a sampler, as live readings do: the same differences, and the same resets. */
int dumps_save(const struct dumps *dumps, struct store *store, int64_t run_id)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(tick_free) struct tick *tick = tick_new();
	g_autofree struct key_tracks *tracks = NEW(struct key_tracks, dumps->keys->len);
	const uint64_t *value = &g_array_index(dumps->values, uint64_t, 0);

	for_each(const struct dump_key *, key, dumps->keys)
		tracks[key->index] = open_tracks(sampler, dumps, key);
	for_each_value(const uint64_t, at_ns, dumps->times) {
		for (unsigned int i = 0; i < dumps->keys->len; i++, value++) {
			if (tracks[i].value)
				track_put_reading(tracks[i].value, *value);
			if (tracks[i].reading)
				track_put(tracks[i].reading, *value);
		}
		/* To the sampler, a clock that reads 0 has not been read. */
		sampler_finish(sampler, NS_PER_S + *at_ns, tick);
		TRY(store_tick_add(store, run_id, tick, NULL));
		TRY(store_seal_next(store));
	}
	TRY(save_counter_meaning(dumps, store, run_id));
	return save_first_readings(dumps, store, run_id);
}
