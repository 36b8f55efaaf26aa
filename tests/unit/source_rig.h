/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs one source on a generated tree, and stores its samples as the recorder would. */
#pragma once

#include "support.h"

#include <unistd.h>

#include "collect/cgroup/cgroups.h"
#include "store/runs.h"

struct rig {
	char *name;			/* of its root folder, for scratch_path() */
	struct collect_options options; /* a test may change them before rig_open() */
	struct sampler *sampler;
	struct collector *collector;
	struct store *store;
	struct tick *tick;
	int64_t run_id;
	uint64_t now_ns;
};

static struct rig rig;

static inline const char *rig_path(const char *path)
{
	g_autofree char *name = g_build_filename(rig.name, path, NULL);

	return scratch_path(name);
}

static inline void rig_write(const char *path, const char *text)
{
	g_autofree char *name = g_build_filename(rig.name, path, NULL);

	scratch_write(name, text);
}

static inline int rig_setup(void **state G_GNUC_UNUSED)
{
	static unsigned int count;
	const struct new_run run = { .name = "rig", .started = 1000, .status = RUN_RECORDING };

	rig = (struct rig){ .name = g_strdup_printf("root%u", count++), .now_ns = NS_PER_S };
	rig.options = (struct collect_options)COLLECT_DEFAULTS;
	rig.options.root = scratch_path(rig.name);
	rig.sampler = sampler_new();
	rig.tick = tick_new();
	rig.store = scratch_store();
	assert_ok(store_begin(rig.store, false));
	assert_ok(store_run_add(rig.store, &run, &rig.run_id));
	return 0;
}

static inline void rig_sample(void)
{
	collector_sample(rig.collector);
	sampler_finish(rig.sampler, rig.now_ns, rig.tick);
	rig.now_ns += NS_PER_S;
	assert_ok(store_tick_add(rig.store, rig.run_id, rig.tick, NULL));
}

/* Opens the source, and takes the opening snapshot. */
static inline void rig_open(const char *name)
{
	const struct source *list[2] = {};

	for (const struct source *const *source = sources; *source; source++)
		if (streq((*source)->name, name))
			list[0] = *source;
	rig.collector = collector_open(list, &rig.options, rig.sampler);
	rig_sample();
}

static inline int rig_teardown(void **state G_GNUC_UNUSED)
{
	collector_free(rig.collector);
	sampler_free(rig.sampler);
	tick_free(rig.tick);
	store_free(rig.store);
	g_free(rig.name);
	return 0;
}

/* The values of the whole of a metric, in order: "500;NULL;30". */
static inline const char *rig_values(const char *metric, const char *scope)
{
	g_autofree char *sql = g_strdup_printf("SELECT value FROM samples WHERE metric = '%s' AND "
					       "scope = '%s' AND node IS NULL AND label = '' "
					       "ORDER BY time",
					       metric, scope);

	return sql_rows(rig.store, sql);
}

#define assert_values(metric, scope, expected)                                                     \
	assert_string_equal(rig_values(metric, scope), expected)
#define assert_rows(sql, expected) assert_string_equal(sql_rows(rig.store, sql), expected)
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)
