// SPDX-License-Identifier: GPL-2.0-or-later
/* What keeping a run's checksum costs. tests/cli/checksum.bats has what it finds. */
#include "support.h"

#include "store/internal.h"
#include "store/runs.h"
#include "store/sampler.h"

static int count_step(void *steps)
{
	++*(unsigned int *)steps;
	return 0;
}

/* How many instructions SQLite runs to end a run of this length, and then to tag it. */
static unsigned int steps_to_end_and_tag(unsigned int ticks)
{
	static const struct metric counter = { "c", METRIC_COUNTER };
	scoped(store_free) struct store *store = scratch_store();
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(tick_free) struct tick *tick = tick_new();
	struct track *track = sampler_track_whole(sampler, &counter, SCOPE_SYSTEM);
	unsigned int steps = 0;
	int64_t id;

	assert_ok(store_begin(store, false));
	assert_ok(store_run_add(store, &(struct new_run){ .name = "r" }, &id));
	for (unsigned int n = 0; n < ticks; n++) {
		track_put(track, n);
		sampler_finish(sampler, (n + 1) * NS_PER_S, tick);
		assert_ok(store_tick_add(store, id, tick, NULL));
		assert_ok(store_event_add(store, id, LATEST_PHASE, 0, "stall", NULL));
		assert_ok(store_seal_next(store));
	}
	sqlite3_progress_handler(store->db, 1, count_step, &steps);
	assert_ok(store_run_end(store, id, RUN_OK, 0));
	assert_ok(store_tag_set(store, id, "key", "value"));
	assert_ok(store_commit(store));
	sqlite3_progress_handler(store->db, 0, NULL, NULL);
	return steps;
}

static void ending_a_long_run_takes_no_more_than_a_short_one(G_GNUC_UNUSED void **state)
{
	const unsigned int steps = steps_to_end_and_tag(10);

	assert_in_range(steps_to_end_and_tag(10000), steps / 2, steps * 11 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ending_a_long_run_takes_no_more_than_a_short_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
