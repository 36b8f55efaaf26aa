// SPDX-License-Identifier: GPL-2.0-or-later
#include "compare_fixture.h"

#include "analyse/redaction.h"
#include "store/profile.h"

static void add_event(int64_t run, const char *kind, const char *detail)
{
	assert_ok(store_event_add(store, run, LATEST_PHASE, 20 * NS_PER_S, kind, detail));
}

static void add_executables(int64_t run, const struct executable *executables)
{
	scoped(profile_free) struct profile *profile = profile_new();

	profile->seconds = 1;
	for (const struct executable *executable = executables; executable->path; executable++)
		profile_add_executable(profile, executable);
	assert_ok(store_profile_add(store, run, 1, 0, profile));
}

static void a_fair_comparison_raises_no_alarm(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	add_event(2, "lost", "{\"what\":\"stall_events\",\"count\":30}");
	set_by_side("memory.total", "7950 MiB", "7948 MiB");
	for (int64_t run = 1; run <= 6; run++)
		assert_ok(store_tag_set(store, run, "rep", run % 3 ? "1" : "2"));
	assert_says(compare(), "The builds of the programs were not checked");
	assert_silent_on(compare(), "Nothing differs");
	for (int64_t run = 1; run <= 6; run++)
		add_executables(run, (struct executable[]){ { "/bin/postgres", "aaaa", 100 }, {} });
	assert_says(compare(), "Nothing differs in the recorded environment");
	assert_int_equal(comparison->caveats->len, 0);
}

static double normal(GRand *random)
{
	return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static void noise_alone_seldom_raises_an_alarm(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int alarms = 0;

	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < 12; i++)
			add_run(i % 2 ? "a" : "b", 1000 + 30 * normal(random));
		compare();
		alarms += comparison->caveats->len > 0;
		store_rollback(store);
		assert_ok(store_begin(store, false));
	}
	/* Outliers and trends have a chance of 1% each. */
	assert_in_range(alarms, 0, 10);
}

static void a_setting_is_named_between_the_sides_or_within_one(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("mglru.enabled", "0x0006", "0x0007");
	set_by_side("cgroup:/bench/memory.max", "4096", NULL);
	set_environment(5, "sysctl.vm.swappiness", "10");

	const char *page = compare();

	assert_says(page, "The sides differ in: cgroup /bench/memory.max: 4096 -> (no limit) "
			  "mglru.enabled: off (0x0006) -> on (0x0007)");
	assert_says(page, "Runs of one side differ in: sysctl.vm.swappiness a: 60 "
			  "b, runs 4, 6: 60 b, run 5: 10");
}

static void differences_are_found_group_by_group(void **state G_GNUC_UNUSED)
{
	for (int i = 0; i < 8; i++) {
		const int64_t run = add_run(i % 2 ? "b" : "a", 100);

		assert_ok(store_tag_set(store, run, "vu", i < 4 ? "12" : "4"));
		set_environment(run, "swap", i < 4 ? "none" : "zram 1 MiB");
		set_environment(run, "kernel.release", i % 2 ? "6.12" : "6.1");
		set_environment(run, "thp.enabled", i < 4 && i % 2 ? "never" : "always");
		if (i % 2)
			set_environment(run, "sysctl.vm.new_knob", "1");
	}

	const char *page = compare(.group = "vu");

	assert_says(page, "differ in: kernel.release: 6.1 -> 6.12");
	assert_says(page, "[vu=12] thp.enabled: always -> never");
	assert_says(page, "settings that not every kernel has: sysctl.vm.new_knob");
	assert_int_equal(comparison->caveats->len, 3);
	assert_says(compare(), "tag vu, whose values were pooled");
}

static void a_watched_file_is_named_with_its_diff(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("watch:kit", "folder", "folder");
	set_by_side("watch.sha256:kit/run.sh", "1111", "2222");
	set_by_side("watch.text:kit/run.sh", "set -e\nfsync=on\n", "set -e\nfsync=\033off\n");
	set_by_side("watch.sha256:kit/new.bin", NULL, "3333");

	const char *page = compare();

	assert_says(page,
		    "watched file kit/run.sh --- a +++ b @@ line 2 -fsync=on +fsync=\\x1boff");
	assert_says(page, "watched file kit/new.bin a: (absent) b: sha256 3333");
}

static void a_file_that_one_side_did_not_watch_is_not_called_new(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("watch:kit", NULL, "folder");
	set_by_side("watch.sha256:kit/run.sh", NULL, "2222");
	assert_says(compare(), "--watch kit: (not watched) -> folder");
	assert_int_equal(comparison->caveats->len, 1);
}

static void redacting_hides_the_values_but_not_the_difference(void **state G_GNUC_UNUSED)
{
	for (int i = 0; i < 6; i++)
		add_run(i < 3 ? "a" : "b", 100, .host = i < 4 ? "secret1" : "secret2");
	set_by_side("command", "psql secret", "psql -q secret");
	set_by_side("watch.sha256:conf", "1111", "2222");
	set_by_side("watch.text:conf", "secret\n", "secrets\n");
	assert_says(compare(),
		    "host, whose values were pooled; --group keeps them apart a: secret1");

	assert_ok(redaction_apply(store));

	const char *page = compare();

	assert_silent_on(page, "secret");
	assert_says(page, "command (redacted)");
	assert_says(page, "watched file conf");
	assert_silent_on(compare(.group = "host"), "secret");
	assert_silent_on(compare_with(&(struct compare_options){ .by = "host" }), "secret");
}

static void a_rebuilt_server_is_named_but_not_a_passing_program(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		add_executables(run, (struct executable[]){
					     { run <= 3 ? "/old/postgres" : "/new/postgres",
					       run <= 3 ? "aaaa" : "bbbb", 1000 },
					     { "/bin/sed", run <= 3 ? "cccc" : "dddd", 12 },
					     { run == 2 ? "/bin/gzip" : NULL, "eeee", 500 },
					     {},
				     });
	assert_says(compare(), "build id of postgres: aaaa -> bbbb");
	assert_says(compare(), "Not checked: the build of gzip, which no profile of b shows");
	assert_int_equal(comparison->caveats->len, 2);
}

static void a_server_without_a_build_id_is_told_by_its_path(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		add_executables(
			run,
			(struct executable[]){
				{ run <= 3 ? "/pg/15/postgres" : "/pg/16/postgres", "", 99 }, {} });
	assert_says(compare(), "path of postgres: /pg/15/postgres -> /pg/16/postgres");
}

static void builds_that_cannot_be_told_apart_are_not_called_equal(void **state G_GNUC_UNUSED)
{
	const struct probe_status confined = { "profile", PROBE_ON, "perf", "root would add more" };

	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		add_executables(run, (struct executable[]){ { "/bin/postgres", "", 99 }, {} });
		assert_ok(store_probe_set(store, run, &confined));
	}

	const char *page = compare();

	assert_silent_on(page, "Nothing differs");
	assert_says(page, "Not checked: the build of postgres: without a build id");
	assert_says(page, "the build of any server outside the command");
}

static void what_only_newer_recordings_note_is_no_difference(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("kernel.page_size", NULL, "4096");
	set_by_side("counter.pgfault", NULL, "faults");
	compare();
	assert_int_equal(comparison->caveats->len, 0);
}

static void a_setting_that_one_side_changes_in_mid_run_is_a_difference(void **state G_GNUC_UNUSED)
{
	static const char change[] =
		"{\"key\":\"thp.enabled\",\"from\":\"always\",\"to\":\"never\"}";

	add_six_runs();
	for (int64_t run = 4; run <= 6; run++)
		add_event(run, "setting", change);
	set_by_side("kernel.page_size", NULL, "4096");
	assert_silent_on(compare(), "mid-run value");
	set_by_side("kernel.page_size", "4096", "4096");
	assert_says(compare(), "mid-run value of thp.enabled: (unchanged) -> never");
	assert_says(compare(.phase = "measure+30s..40s"), "mid-run value");
	assert_silent_on(compare(.phase = "measure+0s..5s"), "mid-run value");
	assert_silent_on(compare(.phase = "warmup"), "mid-run value");
	for (int64_t run = 1; run <= 3; run++)
		add_event(run, "setting", change);
	assert_silent_on(compare(), "mid-run value");
}

static void runs_that_went_wrong_are_flagged_and_still_counted(void **state G_GNUC_UNUSED)
{
	const struct metric kills = { "vmstat.oom_kill", METRIC_COUNTER };

	add_six_runs();
	add_event(1, "oom", "{\"victim\":\"postgres\"}");
	add_event(2, "lost", "{\"what\":\"profile samples\",\"count\":30}");
	add_event(3, "gap", "{\"reason\":\"restart\",\"seconds\":12}");
	add_event(4, "mglru", "{}");
	assert_ok(store_point_add(store, 5, &(struct series){ &kills, SCOPE_SYSTEM, NO_NODE, "" },
				  NS_PER_S, NS_PER_S, 2));
	add_event(add_run("a", 0, .status = RUN_FAILED), "failed",
		  "{\"reason\":\"exit status 2\"}");
	add_run("b", 201, .seconds = 30, .status = RUN_INTERRUPTED);

	const char *page = compare();

	assert_says(page, "run 1 (a): OOM kill of postgres");
	assert_says(page, "run 2 (a): lost data: profile samples (30)");
	assert_says(page, "run 3 (a): sampling had 1 gap, of 12");
	assert_says(page, "run 4 (b): MGLRU was switched");
	assert_says(page, "run 5 (b): OOM kill (2 counted");
	assert_says(page, "run 7 (a): the run failed: exit status 2; missing score (tps)");
	assert_says(page, "run 8 (b): the run was interrupted; unusual length (40");
	assert_silent_on(page, "run 6");
	assert_says(page, "n=3 n=4");
}

static void a_late_marker_or_end_flags_the_run(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	add_event(1, "late", "{\"what\":\"marker\",\"name\":\"measure\",\"seconds\":2.5}");
	add_event(2, "late", "{\"what\":\"end\",\"name\":null,\"seconds\":0.25}");
	add_event(4, "late", "{\"what\":\"marker\",\"name\":\"load\",\"seconds\":1}");
	add_event(4, "late", "{\"what\":\"marker\",\"name\":\"warmup\",\"seconds\":3}");
	add_event(4, "late", "{\"what\":\"marker\",\"name\":\"measure\",\"seconds\":2}");
	add_event(5, "late", "{\"what\":\"marker\",\"name\":null,\"seconds\":4}");

	const char *page = compare();

	assert_says(page, "run 1 (a): the marker of phase measure fell up to 2.50 s late");
	assert_says(page, "run 2 (a): the end of the run fell up to 250 ms late");
	assert_says(page, "run 4 (b): the marker of phase warmup fell up to 3.00 s late");
	assert_says(page, "(3 boundaries were late in all)");
	assert_says(page, "run 5 (b): a marker fell up to 4.00 s late");
	assert_says(compare(.exclude_flagged = true), "n=1 n=1");
}

static void what_the_recorder_never_stored_flags_the_run(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	add_event(1, "lost", "{\"what\":\"results\",\"count\":600000}");
	add_event(1, "lost", "{\"what\":\"results\",\"count\":5}");
	add_event(2, "lost", "{\"what\":\"markers\",\"count\":1}");
	add_event(3, "lost", "{\"what\":\"progress\",\"count\":3}");
	add_event(4, "lost", "{\"what\":\"profiles\",\"count\":4}");
	add_event(5, "lost", "{\"what\":\"records\",\"count\":5}");
	add_event(6, "lost", "{\"what\":\"requests\",\"count\":6}");

	const char *page = compare();

	assert_says(page, "run 1 (a): lost data: results (600k)");
	assert_says(page, "run 2 (a): lost data: markers (1)");
	assert_says(page, "run 3 (a): lost data: progress (3)");
	assert_says(page, "run 4 (b): lost data: profiles (4)");
	assert_says(page, "run 5 (b): lost data: records (5)");
	assert_says(page, "run 6 (b): lost data: requests (6)");
}

static const char *compare_value_counts(const int counts[6])
{
	store_rollback(store);
	assert_ok(store_begin(store, false));
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		for (int i = 0; i < counts[run - 1]; i++)
			add_result(run, LATEST_PHASE, "dd", 10);
	return compare();
}

static void a_run_with_fewer_values_than_the_others_is_flagged(void **state G_GNUC_UNUSED)
{
	const char *page = compare_value_counts((int[]){ 8, 8, 8, 7, 8, 7 });

	assert_says(page, "run 4 (b): fewer values than other runs (dd: 7 against 8)");
	assert_says(page, "run 6 (b): fewer values than other runs (dd: 7 against 8)");
	assert_int_equal(comparison->caveats->len, 2);
	assert_says(compare_value_counts((int[]){ 2, 4, 2, 2, 2, 2 }),
		    "run 2 (a): more values than other runs (dd: 4 against 2)");
	assert_int_equal(comparison->caveats->len, 1);
}

static void counts_that_differ_by_design_flag_no_run(void **state G_GNUC_UNUSED)
{
	compare_value_counts((int[]){ 4, 4, 4, 8, 8, 8 });
	assert_int_equal(comparison->caveats->len, 0);
	assert_says(compare_value_counts((int[]){ 31, 35, 33, 60, 60, 60 }),
		    "some runs of a have fewer values of dd than others: from 31 to 35");
	assert_says(compare(.exclude_flagged = true), "n=3 n=3");
}

static void add_failures(int64_t run, int phase_seq, const char *name, double count)
{
	assert_ok(store_result_add(store, run, phase_seq, &(struct result){ name, count }));
}

static void failures_flag_a_run_from_one_percent_of_its_work(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		add_result(run, LATEST_PHASE, "transactions", 9900);
	add_failures(4, LATEST_PHASE, "failed_transactions", 60);
	add_failures(4, LATEST_PHASE, "skipped_transactions", 40);
	add_failures(5, LATEST_PHASE, "failed_transactions", 99);
	add_failures(6, LATEST_PHASE, "failed_transactions", 0);

	const char *page = compare();

	assert_says(page, "run 4 (b): 1.0% of its transactions did not succeed (of 10000, "
			  "60 failed, 40 were skipped)");
	assert_int_equal(comparison->caveats->len, 1);

	const struct compare_row *row = comparison->scores->pdata[2];

	assert_string_equal(row->quantity->name, "failed_transactions");
	assert_true(row->baseline.n == 0);
	assert_true(row->variant.n == 3 && row->variant.mean == 53);
}

static void failures_count_only_in_the_phase_that_is_compared(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		add_result(run, 1, "transactions", 100);
		add_result(run, 2, "transactions", 1000);
	}
	add_failures(2, 1, "ignored_errors", 100);
	assert_says(compare(), "run 2 (a): 50.0% of its transactions in warmup did not succeed");
	assert_silent_on(compare(.phase = "measure"), "ignored");
	assert_int_equal(comparison->caveats->len, 0);
}

static void an_outlier_is_left_out_only_on_request(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	add_run("a", 101);
	add_run("a", 60);
	assert_says(compare(), "leaves them out): run 8 (a): outlier (tps 60");
	assert_says(compare(), "n=5 n=3");

	const char *page = compare(.exclude_flagged = true);

	assert_says(page, "Left out: run 8 (a): outlier");
	assert_says(page, "100.25 200.00 +99.50%");
}

static void another_set_of_probes_is_named(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++) {
		const struct probe_status probes[] = {
			{ "fault", run == 1   ? PROBE_OFF
				   : run == 2 ? PROBE_SAMPLED
					      : PROBE_ON },
			{ "lru_lock", run <= 3 ? PROBE_ON : PROBE_UNAVAILABLE },
			{ "mglru_aging", run <= 3 ? PROBE_OFF : PROBE_ON },
		};

		for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
			assert_ok(store_probe_set(store, run, &probes[i]));
	}

	const char *page = compare();

	assert_says(page, "run 1 (a): another set of probes (without fault)");
	assert_says(page, "b had another set of probes than a (without lru_lock)");
	assert_int_equal(comparison->caveats->len, 2);
}

static void a_score_that_drifts_is_named(void **state G_GNUC_UNUSED)
{
	static const double falling[] = { 110, 108.5, 106, 104.2, 102, 100 };

	for (size_t i = 0; i < G_N_ELEMENTS(falling); i++) {
		add_run("a", falling[i]);
		add_run("b", 100 + (double)(i % 2));
	}
	assert_says(compare(), "a trend over run order: tps falls by 9.7% from the first run of a");
	assert_int_equal(comparison->caveats->len, 1);
}

static void a_drift_too_weak_to_see_in_one_side_is_seen_in_all(void **state G_GNUC_UNUSED)
{
	/* By R's lm(), p is 0.012 for each side alone. */
	static const double rising[] = { 100, 102, 101, 105, 104, 108 };

	for (size_t i = 0; i < G_N_ELEMENTS(rising); i++) {
		add_run("a", rising[i]);
		add_run("b", 2 * rising[i]);
	}
	assert_says(compare(), "tps rises by 6.9% from the first run of the average side");
	assert_int_equal(comparison->caveats->len, 1);
}

static void scores_in_two_units_are_not_tested(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	for (int64_t run = 1; run <= 6; run++)
		assert_ok(store_result_add(store, run, LATEST_PHASE,
					   &(struct result){ "latency", run <= 3 ? 900 + run : 1,
							     run <= 3 ? "us" : "ms" }));
	assert_says(compare(), "latency is not tested");
	assert_int_equal(((struct compare_row *)comparison->scores->pdata[1])->verdict,
			 VERDICT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COMPARE_TEST(a_fair_comparison_raises_no_alarm),
		COMPARE_TEST(noise_alone_seldom_raises_an_alarm),
		COMPARE_TEST(a_setting_is_named_between_the_sides_or_within_one),
		COMPARE_TEST(differences_are_found_group_by_group),
		COMPARE_TEST(a_watched_file_is_named_with_its_diff),
		COMPARE_TEST(a_file_that_one_side_did_not_watch_is_not_called_new),
		COMPARE_TEST(redacting_hides_the_values_but_not_the_difference),
		COMPARE_TEST(a_rebuilt_server_is_named_but_not_a_passing_program),
		COMPARE_TEST(a_server_without_a_build_id_is_told_by_its_path),
		COMPARE_TEST(builds_that_cannot_be_told_apart_are_not_called_equal),
		COMPARE_TEST(what_only_newer_recordings_note_is_no_difference),
		COMPARE_TEST(a_setting_that_one_side_changes_in_mid_run_is_a_difference),
		COMPARE_TEST(runs_that_went_wrong_are_flagged_and_still_counted),
		COMPARE_TEST(a_late_marker_or_end_flags_the_run),
		COMPARE_TEST(what_the_recorder_never_stored_flags_the_run),
		COMPARE_TEST(a_run_with_fewer_values_than_the_others_is_flagged),
		COMPARE_TEST(counts_that_differ_by_design_flag_no_run),
		COMPARE_TEST(failures_flag_a_run_from_one_percent_of_its_work),
		COMPARE_TEST(failures_count_only_in_the_phase_that_is_compared),
		COMPARE_TEST(an_outlier_is_left_out_only_on_request),
		COMPARE_TEST(another_set_of_probes_is_named),
		COMPARE_TEST(a_score_that_drifts_is_named),
		COMPARE_TEST(a_drift_too_weak_to_see_in_one_side_is_seen_in_all),
		COMPARE_TEST(scores_in_two_units_are_not_tested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
