// SPDX-License-Identifier: GPL-2.0-or-later
/* How results and totals become one value a run. */
#include "compare_fixture.h"

static const struct metric stall = { "reclaim.memcg.ns", METRIC_COUNTER, "ns" };
static const struct metric latency = { "reclaim.memcg", METRIC_HISTOGRAM, "events" };
static const struct metric lock_wait = { "lru_lock.wait_ns", METRIC_COUNTER, "ns" };
static const struct metric faults = { "vmstat.pgfault", METRIC_COUNTER, "events" };
static const struct metric anon = { "memcg.anon", METRIC_GAUGE, "bytes" };

static void many_values_in_a_run_count_as_one(void **state G_GNUC_UNUSED)
{
	for (int i = 0; i < 4; i++) {
		const int64_t run = add_run(i < 2 ? "a" : "b", 1);

		add_result(run, LATEST_PHASE, "tps", 2);
		add_result(run, LATEST_PHASE, "tps", 9);
	}
	compare();
	assert_int_equal(score("tps")->baseline.n, 2);
	assert_near(score("tps")->baseline.mean, 4, 0);
	compare(.op.reduce = REDUCE_SUM);
	assert_near(score("tps")->baseline.mean, 12, 0);
	compare(.op.reduce = REDUCE_MEDIAN);
	assert_near(score("tps")->baseline.mean, 2, 0);
}

static void a_warm_up_score_is_not_averaged_in(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		add_result(run, 1, "tps", 10);
	compare();
	assert_near(score("tps@warmup")->baseline.mean, 10, 0);
	assert_near(score("tps@measure")->baseline.mean, 100, 0);
	compare(.phase = "measure");
	assert_int_equal(comparison->scores->len, 2);
	assert_near(score("phase_seconds@measure")->baseline.mean, 100, 0);
	assert_near(score("tps@measure")->pct, 100, 1e-9);
}

static void telemetry_is_per_second_or_per_unit_of_work(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		put_series(run, &(struct series){ &stall, SCOPE_SYSTEM, NO_NODE, "" }, 0, 10, 1e9);
		put(run, &stall, SCOPE_SYSTEM, 1e8);
		add_result(run, LATEST_PHASE, "rows", run <= 3 ? 5000 : 20000);
	}
	compare();
	assert_near(telemetry("reclaim.memcg.ns")->baseline.mean, 1.1e9 / 110, 1e-3);
	assert_says(compare(.phase = "measure"), "Nothing moved beyond noise");
	assert_near(telemetry("reclaim.memcg.ns@measure")->baseline.mean, 1e6, 1e-3);

	assert_says(compare(.phase = "measure", .op.result = "tps"), "us/op");
	assert_near(telemetry("reclaim.memcg.ns@measure")->variant.max, 1e8 / (197 * 100), 1e-6);
	assert_int_equal(telemetry("reclaim.memcg.ns@measure")->verdict, VERDICT_LOWER);
	compare(.phase = "measure", .op.result = "rows");
	assert_near(telemetry("reclaim.memcg.ns@measure")->variant.mean, 1e8 / 20000, 1e-6);
}

static void a_warm_up_is_not_divided_by_the_timed_score(void **state G_GNUC_UNUSED)
{
	scoped(pick_free) struct pick *pick = NULL;
	const GPtrArray *runs;
	double rate = 0;

	add_run("a", 100);
	add_run("a", 100, .seconds = 1);
	assert_ok(store_runs(store, &runs));
	for_each(const struct run *, run, runs) {
		g_clear_pointer(&pick, pick_free);
		pick = pick_new(run);
		pick_add_phase(pick, run->phases->pdata[0]);
		assert_ok(ops_per_second(store, pick, (struct op){ "tps" }, &(struct op_reading){},
					 &rate));
		/* In the second run the score comes just after the phase, so it is that phase's. */
		assert_true(run->id == 1 ? isnan(rate) : rate == 100);
	}
}

static void a_measured_side_is_never_set_against_an_unmeasured_one(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 4; run <= 6; run++)
		put(run, &lock_wait, SCOPE_SYSTEM, 1e6 + run);
	assert_says(compare(), "Not measured in a: lru_lock.wait_ns");

	const struct compare_row *row = telemetry("lru_lock.wait_ns");

	assert_int_equal(row->verdict, VERDICT_UNKNOWN);
	assert_true(isnan(row->baseline.mean) && isnan(row->change.diff) && isnan(row->q));
}

static void what_moved_is_ranked_by_effect(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		put(run, &faults, SCOPE_SYSTEM, (run <= 3 ? 1e6 : 1.1e6) + run);
		put(run, &stall, SCOPE_SYSTEM, (run <= 3 ? 1e9 : 1e8) + run * 1e7);
		put(run, &lock_wait, SCOPE_SYSTEM, run % 2 ? 1 : 1e6);
	}

	const char *page = compare();

	assert_ptr_equal(comparison->telemetry->pdata[0], telemetry("reclaim.memcg.ns"));
	assert_ptr_equal(comparison->telemetry->pdata[1], telemetry("vmstat.pgfault"));
	assert_int_equal(telemetry("vmstat.pgfault")->verdict, VERDICT_HIGHER);
	assert_says(page, "Not told apart from noise: lru_lock.wait_ns");
	assert_says(page, "need not be its cause");
}

/* Ids differ in every run, one container has a cgroup inside, and one lives for half the time. */
static void add_containers(int64_t run)
{
	g_autofree char *one = g_strdup_printf("cgroup:/docker/x%" PRId64, run);
	g_autofree char *inner = g_strconcat(one, "/inner", NULL);
	g_autofree char *brief = g_strconcat(one, "b", NULL);

	put(run, &stall, "cgroup:/docker", 9e9);
	put(run, &stall, one, 3e8);
	put(run, &stall, inner, 2e8);
	put(run, &anon, one, 1000);
	put_series(run, &(struct series){ &stall, brief, NO_NODE, "" }, 10, 60, 1e8);
	put_series(run, &(struct series){ &anon, brief, NO_NODE, "" }, 10, 60, 400);
	put_series(run, &(struct series){ &latency, one, NO_NODE, "", 1000, 2000 }, 10, 110, 980);
	put_series(run, &(struct series){ &latency, inner, NO_NODE, "", 1000, 2000 }, 10, 110, 900);
	put_series(run, &(struct series){ &latency, brief, NO_NODE, "", 8000, 16000 }, 10, 60, 20);
}

static void matching_cgroups_are_added_up_once_each(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		add_containers(run);
	assert_says(compare(.scope = "/docker/*", .phase = "measure"), "up to 2 cgroups a run");
	assert_near(telemetry("reclaim.memcg.ns@measure")->baseline.mean, 4e8 / 100, 1e-3);
	assert_near(telemetry("memory.anon@measure")->baseline.mean, 1200, 1e-9);
	/* The 990th of 1000 stalls is the middle one of the slow bucket. */
	assert_near(telemetry("reclaim.memcg.p99_ns@measure")->baseline.mean, 12000, 1e-6);
	compare(.scope = "cgroup:/docker*", .phase = "measure");
	assert_near(telemetry("reclaim.memcg.ns@measure")->baseline.mean, 9e9 / 100, 1e-3);
}

static void a_cgroup_that_a_working_probe_never_saw_counts_as_zero(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		put(run, &anon, "cgroup:/db", 1000);
		if (run != 3)
			put(run, &stall, SCOPE_SYSTEM, 7e8);
		if (run == 1)
			put(run, &stall, "cgroup:/db", 4e8);
	}
	compare(.scope = "/db", .phase = "measure");
	assert_int_equal(telemetry("reclaim.memcg.ns@measure")->baseline.n, 2);
	assert_near(telemetry("reclaim.memcg.ns@measure")->baseline.mean, 2e6, 1e-3);
	assert_near(telemetry("reclaim.memcg.ns@measure")->variant.mean, 0, 0);
}

static void a_side_without_stalls_has_no_percentile_but_was_measured(void **state G_GNUC_UNUSED)
{
	const struct series bucket = { &latency, SCOPE_SYSTEM, NO_NODE, "", 1000, 2000 };

	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		put(run, &stall, SCOPE_SYSTEM, run <= 3 ? 0 : 5);
		if (run > 3)
			put_series(run, &bucket, 10, 110, 5);
	}
	assert_says(compare(), "With events on one side only: reclaim.memcg.p99_ns");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COMPARE_TEST(many_values_in_a_run_count_as_one),
		COMPARE_TEST(a_warm_up_score_is_not_averaged_in),
		COMPARE_TEST(telemetry_is_per_second_or_per_unit_of_work),
		COMPARE_TEST(a_warm_up_is_not_divided_by_the_timed_score),
		COMPARE_TEST(a_measured_side_is_never_set_against_an_unmeasured_one),
		COMPARE_TEST(what_moved_is_ranked_by_effect),
		COMPARE_TEST(matching_cgroups_are_added_up_once_each),
		COMPARE_TEST(a_cgroup_that_a_working_probe_never_saw_counts_as_zero),
		COMPARE_TEST(a_side_without_stalls_has_no_percentile_but_was_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
