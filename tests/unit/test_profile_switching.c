// SPDX-License-Identifier: GPL-2.0-or-later
#include "compare_fixture.h"

#include "analyse/profile/excerpt.h"
#include "analyse/profile/switching.h"

#define CALL_OTHERS "smp_call_function_many_cond"

static void add_stack(struct profile *profile, const char *comm, const char *caller,
		      const char *leaf, double samples)
{
	const struct frame *frames[] = { profile_frame(profile, NULL, caller, true),
					 profile_frame(profile, NULL, leaf, true) };

	if (samples > 0)
		profile_add(profile,
			    &(struct stack){ NULL, comm, samples, samples * 1e7, frames, 2 });
}

/* The benchmark calls other CPUs as often in every run. */
static void add_profiled_run(const char *side, double switching, double interrupted)
{
	scoped(profile_free) struct profile *profile = profile_new();

	profile->seconds = 100;
	add_stack(profile, "bench", "flush_tlb_mm_range", CALL_OTHERS, 100);
	add_stack(profile, "reclaimscope", "bpf_trampoline_6442490485", "rcu_read_lock", 7);
	add_stack(profile, "reclaimscope", "text_poke_bp_batch", CALL_OTHERS, switching);
	add_stack(profile, "bench", "do_sync_core", "sync_core", interrupted);
	assert_ok(store_profile_add(store, add_run(side, 1), 2, 10 * NS_PER_S, profile));
}

static const struct diff_row *function_row(const struct profile_diff *diff, const char *function)
{
	for_each_value(const struct diff_row, row, diff->rows[MEASURE_SELF])
		if (streq(row->frame->function, function))
			return row;
	g_error("no row is named %s", function);
}

static void switching_probes_is_one_row_without_a_verdict(void **state G_GNUC_UNUSED)
{
	scoped(profile_diff_free) struct profile_diff *diff = NULL;
	scoped(profile_free) struct profile *excerpt = NULL;
	g_autofree char *note = NULL;

	add_profiled_run("a", 0, 5);
	add_profiled_run("b", 900, 30);
	compare();

	const struct compare_group *group = comparison->groups->pdata[0];
	g_autoptr(GPtrArray) picks = compare_picks(group, 1);

	assert_ok(compare_profiles(store, group, 1, &(struct diff_options){}, &diff));
	assert_int_equal(function_row(diff, CALL_OTHERS)->verdict, DIFF_UNCLEAR);
	assert_int_equal(function_row(diff, FUNCTION_SWITCHING)->verdict, DIFF_UNKNOWN);
	assert_near(function_row(diff, FUNCTION_SWITCHING)->samples[SIDE_B], 930, 0);
	/* Where the recorder switched nothing, someone else patched the kernel. */
	assert_near(function_row(diff, "sync_core")->samples[SIDE_A], 5, 0);
	assert_near(function_row(diff, "rcu_read_lock")->samples[SIDE_B], 7, 0);

	assert_ok(profile_excerpt_load(store, picks->pdata[0], 110, NULL, &excerpt, &note));
	assert_near(excerpt->weight, 1037, 0);
	assert_non_null(profile_find_frame(excerpt, OBJECT_KERNEL, FUNCTION_SWITCHING, true));
	assert_null(profile_find_frame(excerpt, OBJECT_KERNEL, "text_poke_bp_batch", true));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COMPARE_TEST(switching_probes_is_one_row_without_a_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
