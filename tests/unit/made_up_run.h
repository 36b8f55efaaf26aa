/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run whose samples a test writes as text. */
#pragma once

#include "source_rig.h"

#include "analyse/metrics.h"
#include "base/lists.h"

static GHashTable *tracks;

static inline int made_up_start(void **state)
{
	rig_setup(state);
	rig_open("none");
	tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return 0;
}

static inline int made_up_finish(void **state)
{
	g_hash_table_unref(tracks);
	return rig_teardown(state);
}

/* A word is "metric=number", or "/cgroup:metric=number". The number ? is unknown. */
static inline void put(const char *word)
{
	g_auto(GStrv) parts = g_strsplit_set(word, ":=", -1);
	const bool in_cgroup = *word == '/';
	const char *name = text_intern(parts[in_cgroup]), *number = parts[in_cgroup + 1];
	struct metric metric = *metric_declaration(name);

	metric.name = name;

	struct track *track = sampler_track_whole(
		rig.sampler, &metric,
		in_cgroup ? text_phrase(SCOPE_CGROUP_PREFIX "%s", parts[0]) : SCOPE_SYSTEM);

	g_hash_table_insert(tracks, g_strndup(word, strcspn(word, "=")), track);
	if (streq(number, "?"))
		track_put_unknown(track);
	else
		track_put(track, (uint64_t)g_ascii_strtod(number, NULL));
}

static inline void put_zero(void *name G_GNUC_UNUSED, void *track, void *context G_GNUC_UNUSED)
{
	track_put(track, 0);
}

/* A sample of this length. Series of earlier samples go on, with 0. */
static inline void sample_of(uint64_t ns, const char *values)
{
	g_auto(GStrv) words = g_strsplit(values, " ", -1);

	for (char **word = words; *word; word++)
		put(*word);
	g_hash_table_foreach(tracks, put_zero, NULL);
	rig.now_ns += ns - NS_PER_S;
	rig_sample();
}

#define sample(...) sample_of(10 * NS_PER_S, text_phrase(__VA_ARGS__))

static inline void next_phase(const char *name)
{
	assert_ok(store_phase_next(rig.store, rig.run_id, name, 0));
}

static inline const struct run *the_run(void)
{
	const GPtrArray *runs = NULL;

	assert_ok(store_runs(rig.store, &runs));
	return runs->pdata[0];
}

static inline void put_bucket(const char *name, uint64_t high_ns, uint64_t count)
{
	const struct metric metric = { name, METRIC_HISTOGRAM, "events" };

	track_put(sampler_track(rig.sampler, &(struct series){ &metric, SCOPE_SYSTEM, NO_NODE, "",
							       high_ns / 2, high_ns }),
		  count);
}
