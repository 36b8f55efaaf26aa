// SPDX-License-Identifier: GPL-2.0-or-later
/* What --per takes for work, and what is said of scores when only part of each run is chosen. */
#include "compare_fixture.h"

#include "scores/result_unit.h"

static const struct metric stall = { "reclaim.memcg.ns", METRIC_COUNTER, "ns" };

/* Every run stalls for 6 s. Side a gives the value `a`, and side b the value `b`. */
static void add_runs_giving(const char *name, const char *unit, double a, double b)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		put(run, &stall, SCOPE_SYSTEM, 6e9);
		assert_ok(store_result_add(store, run, LATEST_PHASE,
					   &(struct result){ name, run <= 3 ? a : b, unit, true }));
	}
}

static int try_op(const char *result, const char *unit)
{
	const struct compare_options options = { .by = "side", .op = { result, .unit = unit } };

	g_clear_pointer(&comparison, comparison_free);
	return compare_runs(store, &options, (char *[]){ NULL }, &comparison);
}

#define per(name, stated) compare(.phase = "measure", .op = { name, .unit = (stated) })
#define stall_per_op() telemetry("reclaim.memcg.ns@measure")

static void assert_is_per_second(const char *name, const char *why)
{
	assert_says(per(name, NULL), why);
	assert_string_equal(stall_per_op()->quantity->unit, "ns/s");
}

static void units_and_names_tell_what_a_result_is(void **state G_GNUC_UNUSED)
{
	static const struct {
		enum result_kind kind;
		double per_seconds;
		const char *units, *names;
	} cases[] = {
		{ RESULT_RATE, 1, "1/s,MiB/s,ops/sec,req per second,Mbps,IOPS",
		  "tps,read_iops,mib_per_s,requests/sec,fps" },
		{ RESULT_RATE, 60, "1/min,tpm", "NOPM,tpmC,jobs_per_minute" },
		{ RESULT_RATE, 1e-3, "ops/ms", "ops_per_ms" },
		{ RESULT_RATE, 1, "", "rate,throughput,read_bw,ops_sec,mb_sec,mb_s" },
		{ RESULT_COUNT, 0, "count,rows,MiB,events,samples,ops/thread",
		  "bytes_read,gib_written,million_rows" },
		{ RESULT_DURATION, 0, "s,ms,us,µs,seconds,min,h",
		  "elapsed,build_time,runtime,seconds,msecs,real,real_time,copy_ms,wall_clock" },
		{ RESULT_LATENCY, 0, "us/op,ms per query",
		  "latency_ms,p99,avg_query_time,ns_per_op" },
		{ RESULT_RATIO, 0, "%,x,ops/cycle", "hit_rate,cached_pct" },
		{ RESULT_UNTOLD, 0, "score,points",
		  "dd,ops,score,bogo_ops,transactions,steps,rows_per_batch,max_rss,copy_s,runtime_ops,"
		  "real_ops,ns_lookups,ops_p1,realtime_ops,rows_in_10_seconds" },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		g_auto(GStrv) words =
			g_strsplit(i % 2 ? cases[i / 2].names : cases[i / 2].units, ",", -1);

		for (char **word = words; *word; word++) {
			const struct result_nature nature =
				(i % 2 ? result_nature_of_name : result_nature_of_unit)(*word);

			assert_string_equal(
				text_phrase("%s %d %g", *word, nature.kind, nature.per_seconds),
				text_phrase("%s %d %g", *word, cases[i / 2].kind,
					    cases[i / 2].per_seconds));
		}
	}
}

static void units_of_the_same_thing_are_told(void **state G_GNUC_UNUSED)
{
	assert_true(result_units_count_alike("1/s", "tpm"));
	assert_true(result_units_count_alike("ops/sec", "tps"));
	assert_true(result_units_count_alike("rows", "row"));
	assert_true(result_units_count_alike("MB/s", "MB per minute"));
	assert_false(result_units_count_alike("MB/s", "Mb/s"));
	assert_false(result_units_count_alike("kops/s", "ops/s"));
	assert_false(result_units_count_alike("rows", "bytes"));
	assert_true(result_units_same("tps", "1/s"));
	assert_false(result_units_same("tpm", "1/s"));
	assert_false(result_units_same("MB/s", "GB/s"));
	assert_false(result_units_same("s", "count"));
}

static void a_duration_marks_one_job(void **state G_GNUC_UNUSED)
{
	add_runs_giving("copy", "s", 4, 2);
	add_result(1, LATEST_PHASE, "copy", 4);
	assert_says(per("copy", NULL), "compare only if every run did the same work");
	assert_string_equal(stall_per_op()->quantity->unit, "ns/job");
	assert_near(stall_per_op()->baseline.min, 6e9, 1);
	assert_near(stall_per_op()->variant.mean, 6e9, 1);
	assert_fails_with(try_op("copy", "count"), "'copy' was recorded in 's'");
}

static void a_latency_is_no_work_unless_it_is_said_to_mark_a_job(void **state G_GNUC_UNUSED)
{
	add_runs_giving("p99", "ms", 4, 2);
	assert_is_per_second("p99", "'p99' is a latency");
	assert_says(per("p99", "job"), "A job is all the work behind p99 in one run");
	assert_near(stall_per_op()->variant.mean, 6e9, 1);
}

static void whole_values_without_a_unit_are_a_count(void **state G_GNUC_UNUSED)
{
	add_runs_giving("ops", NULL, 30, 60);
	assert_says(per("ops", NULL), "so it is taken for a count");
	assert_string_equal(stall_per_op()->quantity->unit, "ns/op");
	assert_near(stall_per_op()->variant.mean, 6e9 / 60, 1e-3);
	assert_fails_with(try_op("ops", "points"), "tells neither a rate");
	assert_silent_on(per("ops", "count"), "taken for");
	assert_says(per("ops", "1/min"), "which is a rate (1/min).");
	assert_near(stall_per_op()->variant.mean, 6e9 / 100, 1e-3);

	add_result(5, LATEST_PHASE, "ops", 0.5);
	assert_is_per_second("ops", "its values are not whole");
	assert_ok(try_op("ops", "count"));
}

static void whole_values_that_fall_as_runs_get_longer_are_no_count(void **state G_GNUC_UNUSED)
{
	for (unsigned int i = 0; i < 6; i++) {
		const int64_t run = add_run(i < 3 ? "a" : "b", 100, .seconds = i < 3 ? 100 : 50);

		put_series(run, &(struct series){ &stall, SCOPE_SYSTEM, NO_NODE, "" }, 10, 60, 6e9);
		add_result(run, LATEST_PHASE, "dd", i < 3 ? 30 : 60);
		add_result(run, LATEST_PHASE, "rows", i < 3 ? 50 : 30);
	}
	assert_is_per_second("dd", "as a rate would");
	per("dd", "count");
	assert_string_equal(stall_per_op()->quantity->unit, "ns/op");
	per("rows", NULL);
	assert_string_equal(stall_per_op()->quantity->unit, "ns/op");
}

static void an_amount_need_not_be_whole(void **state G_GNUC_UNUSED)
{
	add_runs_giving("gib_written", NULL, 1.5, 2.5);
	per("gib_written", NULL);
	assert_near(stall_per_op()->variant.mean, 6e9 / 2.5, 1e-3);
}

static void the_unit_of_one_run_stands_for_those_without(void **state G_GNUC_UNUSED)
{
	add_runs_giving("ops", NULL, 30.5, 60);
	assert_ok(store_result_add(store, add_run("b", 200), LATEST_PHASE,
				   &(struct result){ "ops", 60, "ops/s", true }));
	assert_says(per("ops", NULL), "which is a rate (ops/s)");
	assert_near(stall_per_op()->baseline.mean, 6e9 / 3050, 1e-3);
}

static void runs_may_differ_in_the_period_but_not_in_what_they_count(void **state G_GNUC_UNUSED)
{
	add_runs_giving("read", "MiB/s", 30, 60);

	const int64_t run = add_run("b", 200);

	put(run, &stall, SCOPE_SYSTEM, 6e9);
	assert_ok(store_result_add(store, run, LATEST_PHASE,
				   &(struct result){ "read", 3600, "MiB/min", true }));
	per("read", NULL);
	assert_int_equal(stall_per_op()->variant.n, 4);
	assert_near(stall_per_op()->variant.mean, 6e9 / 6000, 1e-3);
	assert_ok(store_result_add(store, add_run("b", 200), LATEST_PHASE,
				   &(struct result){ "read", 61440, "KiB/s", true }));
	assert_is_per_second("read", "both in 'MiB/s' and in 'KiB/s'");
}

static void a_score_that_is_not_of_the_chosen_part_says_so(void **state G_GNUC_UNUSED)
{
	add_runs_giving("rows", NULL, 30, 60);
	for (int64_t run = 1; run <= 6; run++)
		add_result(run, 1, "rows", 1);
	put_series(1, &(struct series){ &stall, SCOPE_SYSTEM, NO_NODE, "" }, 0, 10, 1e9);
	assert_silent_on(compare(), "[whole");
	assert_silent_on(compare(.phase = "measure"), "[whole");
	assert_says(compare(.phase = "+0s..1h"), "tps@+0s..1h");

	const char *page = compare(.phase = "warmup");

	assert_says(page, "6 runs, only @warmup");
	assert_says(page, "tps [whole run]");
	assert_says(page, "Not of the chosen part: tps.");
	assert_silent_on(page, "rows@warmup [whole");

	/* This cut has all of the warm-up, whose score is no score of the cut. */
	page = compare(.phase = "+0s..50s", .op.result = "rows");
	assert_says(page, "tps [whole run]");
	assert_says(page, "rows@measure [whole phase]");
	assert_says(page, "at the pace of its whole phase");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(units_and_names_tell_what_a_result_is),
		cmocka_unit_test(units_of_the_same_thing_are_told),
		COMPARE_TEST(a_duration_marks_one_job),
		COMPARE_TEST(a_latency_is_no_work_unless_it_is_said_to_mark_a_job),
		COMPARE_TEST(whole_values_without_a_unit_are_a_count),
		COMPARE_TEST(whole_values_that_fall_as_runs_get_longer_are_no_count),
		COMPARE_TEST(an_amount_need_not_be_whole),
		COMPARE_TEST(the_unit_of_one_run_stands_for_those_without),
		COMPARE_TEST(runs_may_differ_in_the_period_but_not_in_what_they_count),
		COMPARE_TEST(a_score_that_is_not_of_the_chosen_part_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
