// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "analyse/profile/excerpt.h"
#include "store/runs.h"

enum {
	CHUNK_S = 60
};

/* One sample a second: in `early` for the first quarter of the run, and in `late` after that. */
static void add_chunk(struct store *store, int64_t id, unsigned int start_s, unsigned int run_s,
		      bool timed)
{
	scoped(profile_free) struct profile *profile = profile_new();
	const struct frame *frame =
		profile_frame(profile, NULL, start_s < run_s / 4 ? "early" : "late", false);

	profile->seconds = CHUNK_S;
	for (unsigned int second = 0; second < CHUNK_S; second++) {
		const struct stack *stack =
			profile_add(profile, &(struct stack){ NULL, NULL, 1, 1e7, &frame, 1 });

		if (timed)
			profile_add_time(profile, stack, second, 1);
	}
	assert_ok(store_profile_add(store, id, 1, start_s * NS_PER_S, profile));
}

static struct profile *excerpt_of_run(unsigned int run_s, bool timed, char **note)
{
	scoped(store_free) struct store *store = scratch_store();
	struct profile *profile = NULL;
	const GPtrArray *runs;
	int64_t id = 0;

	assert_ok(store_begin(store, false));
	assert_ok(store_run_add(store, &(struct new_run){ .name = "test" }, &id));
	for (unsigned int start_s = 0; start_s < run_s; start_s += CHUNK_S)
		add_chunk(store, id, start_s, run_s, timed);
	assert_ok(store_run_end(store, id, RUN_OK, run_s * NS_PER_S));
	assert_ok(store_commit(store));
	assert_ok(store_runs(store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(profile_excerpt_load(store, pick, run_s, NULL, &profile, note));
	return profile;
}

static void an_hour_is_loaded_whole(void **state G_GNUC_UNUSED)
{
	g_autofree char *note = NULL;
	scoped(profile_free) struct profile *profile = excerpt_of_run(3600, true, &note);

	assert_near(profile->weight, 3600, 0);
	assert_null(note);
}

static void a_day_keeps_its_shares_in_a_small_part_and_says_so(void **state G_GNUC_UNUSED)
{
	g_autofree char *note = NULL;
	scoped(profile_free) struct profile *profile = excerpt_of_run(86400, true, &note);

	assert_near(profile->weight, 40 * 20, 0);
	assert_near(((struct stack *)profile->stacks->pdata[0])->weight / profile->weight, 0.25,
		    0.01);
	assert_non_null(strstr(note, "40 stretches"));
}

static void a_profile_without_times_is_loaded_whole(void **state G_GNUC_UNUSED)
{
	g_autofree char *note = NULL;
	scoped(profile_free) struct profile *profile = excerpt_of_run(7200, false, &note);

	assert_near(profile->weight, 7200, 0);
	assert_null(note);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_hour_is_loaded_whole),
		cmocka_unit_test(a_day_keeps_its_shares_in_a_small_part_and_says_so),
		cmocka_unit_test(a_profile_without_times_is_loaded_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
