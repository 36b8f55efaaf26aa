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
		{ RESULT_COUNT, 0, "count,rows,MiB,events,samples",
		  "transactions,rows,operations,rounds,jobs,steps,queries,loop_count,bytes_read" },
		{ RESULT_DURATION, 0, "s,ms,us,µs,seconds,min,h,us/op,ms per query",
		  "elapsed,build_time,runtime,latency_ms,seconds,p99,msecs" },
		{ RESULT_RATIO, 0, "%,x,ops/cycle", "" },
		{ RESULT_UNTOLD, 0, "score,points",
		  "dd,ops,score,rate,bogo_ops,throughput,rows_per_batch,max_rss,status,copy_s" },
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

static void a_duration_is_refused_unless_it_marks_one_job(void **state G_GNUC_UNUSED)
{
	add_runs_giving("copy", "s", 4, 2);
	assert_fails_with(try_op("copy", NULL), "'copy' is a duration (s), not an amount of work");
	assert_fails_with(try_op("copy", "count"), "'copy' was recorded in 's'");
	add_result(1, LATEST_PHASE, "copy", 4);
	assert_says(per("copy", "job"), "An op is all the work behind copy in one run");
	assert_near(stall_per_op()->baseline.min, 6e9, 1);
	assert_near(stall_per_op()->variant.mean, 6e9, 1);
}

static void a_result_that_cannot_be_told_needs_a_unit(void **state G_GNUC_UNUSED)
{
	add_runs_giving("ops", NULL, 30, 60);
	assert_fails_with(try_op("ops", NULL), "Add --per-unit count, or a rate's unit");
	assert_fails_with(try_op("ops", "points"), "tells neither a rate");
	assert_fails_with(try_op("ops", "ms"), "is a duration (ms)");
	assert_says(per("ops", "count"), "the work behind ops, which is a count.");
	assert_near(stall_per_op()->variant.mean, 6e9 / 60, 1e-3);
	assert_says(per("ops", "1/min"), "which is a rate (1/min).");
	assert_near(stall_per_op()->variant.mean, 6e9 / 100, 1e-3);
}

static void a_plural_is_a_count_only_while_its_values_are_whole(void **state G_GNUC_UNUSED)
{
	add_runs_giving("requests", NULL, 30, 60);
	assert_says(per("requests", NULL), "which is taken for a count by its name");
	assert_near(stall_per_op()->baseline.mean, 6e9 / 30, 1e-3);
	add_result(5, LATEST_PHASE, "requests", 0.5);
	assert_fails_with(try_op("requests", NULL), "has no unit that tells");
}

static void runs_that_disagree_on_the_unit_have_no_common_op(void **state G_GNUC_UNUSED)
{
	add_runs_giving("read", "MiB/s", 30, 60);
	assert_ok(store_result_add(store, add_run("b", 200), LATEST_PHASE,
				   &(struct result){ "read", 61440, "KiB/s", true }));
	assert_fails_with(try_op("read", NULL), "both in 'MiB/s' and in 'KiB/s'");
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
		COMPARE_TEST(a_duration_is_refused_unless_it_marks_one_job),
		COMPARE_TEST(a_result_that_cannot_be_told_needs_a_unit),
		COMPARE_TEST(a_plural_is_a_count_only_while_its_values_are_whole),
		COMPARE_TEST(runs_that_disagree_on_the_unit_have_no_common_op),
		COMPARE_TEST(a_score_that_is_not_of_the_chosen_part_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
