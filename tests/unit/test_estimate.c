// SPDX-License-Identifier: GPL-2.0-or-later
/* Estimates of sampled page faults and their intervals, on a simulated machine. */
#include "storm_rig.h"

#include "analyse/run/cgroup_sum.h"

#define ANON ((struct flow){ FAULT_ANON, 500, 1500 })
#define COW ((struct flow){ FAULT_COW, 300, 2500 })
#define MAPPED ((struct flow){ FAULT_FILE, 700, 900 })
#define SHMEM ((struct flow){ FAULT_SHMEM, 650, 1000 })
#define READS ((struct flow){ FAULT_FILE, 3, 300000, .major = true })
#define SWAPS ((struct flow){ FAULT_SWAP, 2, 400000, .major = true })
#define HUGE_PAGES ((struct flow){ FAULT_THP, 0.05, 200000 })
#define IDLE ((struct flow){ FAULT_ANON })
#define WINDOW_MS 0.2
#define BENCH "cgroup:/bench"

static struct measure figure(const char *name)
{
	return storm_measure(SCOPE_SYSTEM, name, 0);
}

static double in_last_sample(const char *metric, const char *scope)
{
	g_auto(GStrv) values = g_strsplit(rig_values(metric, scope), ";", -1);

	return g_strtod(values[g_strv_length(values) - 1], NULL);
}

static bool holds(struct measure measure, double truth)
{
	return measure.low <= truth && truth <= measure.high;
}

#define assert_estimate(measure, truth, share)                                                     \
	do {                                                                                       \
		assert_near((measure).value, truth, (share) * (truth));                            \
		assert_true(holds(measure, truth));                                                \
	} while (0)

/* One second with ten windows, in which only `flow` is; `hidden` is in the time between them. */
static void sampled_second(struct flow flow, struct flow hidden)
{
	for (int i = 0; i < 10; i++) {
		storm_pass(BLIND, 50, flow, hidden);
		pass(WINDOW, WINDOW_MS, flow);
		storm_pass(BLIND, 50 - WINDOW_MS, flow, hidden);
	}
	rig_sample();
}

static void what_was_all_seen_is_exact(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	storm_pass(SEEN, 1000, READS, SWAPS);
	rig_sample();

	const struct measure file = figure("fault.file.count");

	assert_true(file.value == 3000 && file.low == 3000 && file.high == 3000);
	assert_string_equal(format_measure(&file).text, "3.00k");
	assert_rows("SELECT count(*) FROM samples WHERE metric GLOB 'estimate.*'", "0");
}

static void a_burst_does_not_stand_in_for_the_major_faults_after_it(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 10, ANON);
	pass(ONSET, 0.5, ANON);
	pass(BLIND, 14.5, ANON);
	pass(BLIND, 175, READS);
	pass(SEEN, 800, READS);
	rig_sample();
	assert_estimate(figure("fault.anon.count"), 12500, 0.001);
	assert_estimate(figure("fault.file.count"), 2925, 0.001);
	assert_estimate(figure("fault.all.ns"), 12500 * 1500 + 2925 * 3e5, 0.001);
}

static void major_and_huge_faults_that_no_window_saw_are_counted(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	sampled_second(ANON, READS);
	sampled_second(ANON, SWAPS);
	sampled_second(ANON, HUGE_PAGES);
	assert_near(storm_measure(SCOPE_SYSTEM, "fault.file.count", 0).low,
		    figure("faults.major").value - 1996, 3);
	assert_rows(
		"SELECT value FROM samples WHERE metric = 'fault.file.count' ORDER BY time",
		sql_rows(
			rig.store,
			"SELECT value * (time < 1002) FROM samples WHERE metric = 'vmstat.pgmajfault' ORDER BY time"));
	assert_string_equal(rig_values("fault.swap.count", SCOPE_SYSTEM),
			    rig_values("vmstat.pswpin", SCOPE_SYSTEM));

	const struct measure huge = figure("fault.thp.count"), time = figure("fault.file.ns");

	assert_true(huge.value == figure("vmstat.thp_fault_alloc").value && huge.low == huge.high);
	assert_true(measure_is_vague(&time) && holds(time, 2994 * 3e5));
}

static void retries_are_not_counted_as_faults(void **state G_GNUC_UNUSED)
{
	const struct flow many_reads = { FAULT_FILE, 50, 20000, .major = true };

	storm_open(true);
	sampled_second(many_reads, (struct flow){});
	sampled_second(ANON, READS);
	assert_near(figure("faults").value, 2 * 50000 + 500000 + 2 * 2994, 5);
	assert_estimate(figure("fault.all.count"), 50000 + 500000 + 2994, 0.0001);
}

static void a_burst_between_windows_is_unknown_and_not_of_their_kind(void **state G_GNUC_UNUSED)
{
	const struct flow trickle = { FAULT_FILE, 10, 900 };

	storm_open(false);
	sampled_second(trickle, ANON);

	const struct measure anon = figure("fault.anon.count"), file = figure("fault.file.count");

	assert_values("fault.anon.count", SCOPE_SYSTEM, "NULL");
	assert_true(measure_is_vague(&anon) && holds(anon, 499000));
	assert_true(measure_is_vague(&file) && holds(file, 10000));
	assert_string_equal(format_measure(&anon).text, "unknown");
	assert_near(figure("fault.all.count").value, 509000, 1);
}

static void faults_whose_end_was_skipped_are_in_the_interval(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 10, 1500, .in_cgroup = true };

	storm_open(false);
	pass(SEEN, 900, own);
	storm.skipped.timing = storm_faults(own, 100, SEEN, true);
	rig_sample();
	for (const char *const *scope = (const char *[]){ SCOPE_SYSTEM, BENCH, NULL }; *scope;
	     scope++) {
		const struct measure anon = storm_measure(*scope, "fault.anon.count", 0);

		assert_true(anon.low == 9000 && anon.high == 10000);
		assert_string_equal(format_measure(&anon).text, "~9.00k");
		assert_true(holds(storm_measure(*scope, "fault.all.count", 0), 10000));
		assert_true(holds(storm_measure(*scope, "fault.anon.ns", 0), 10000 * 1500));
		assert_true(holds(storm_measure(*scope, "fault.all.ns", 0), 10000 * 1500));
	}
	pass(SEEN, 1000, own);
	rig_sample();

	const struct measure later = storm_measure(BENCH, "fault.anon.count", 1);

	assert_true(later.low == 10000 && later.high == 10000);
}

static void a_cgroup_whose_faults_were_all_skipped_has_unknown_ones(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 1000, READS);
	storm.skipped.timing = storm_faults((struct flow){ FAULT_COW, 1, 2500, .in_cgroup = true },
					    500, SEEN, true);
	rig_sample();

	const struct measure copies = storm_measure(BENCH, "fault.cow.count", 0);

	assert_true(measure_is_vague(&copies) && holds(copies, 500));
}

static void faults_that_lost_their_start_or_kind_are_in_the_interval(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 900, ANON);
	storm.skipped.timing = pass(SEEN, 50, ((struct flow){ FAULT_UNTIMED, 500 }));
	storm.skipped.naming = pass(SEEN, 50, ((struct flow){ FAULT_OTHER, 500, 1500 }));
	rig_sample();
	assert_true(figure("fault.anon.count").low == 450000);
	assert_true(figure("fault.anon.count").high == 500000);
	assert_true(holds(figure("fault.all.ns"), 500000 * 1500));
}

static void copies_that_passed_for_new_pages_are_in_both_intervals(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 900, COW);
	storm.skipped.refining = pass(SEEN, 100, ((struct flow){ FAULT_ANON, 300, 2500 }));
	rig_sample();

	const struct measure anon = figure("fault.anon.count"), all = figure("fault.all.count");

	assert_true(holds(figure("fault.cow.count"), 300000));
	assert_true(measure_is_vague(&anon) && holds(anon, 0));
	assert_true(holds(figure("fault.anon.ns"), 0));
	assert_true(all.low == 300000 && all.high == 300000);
	assert_true(figure("fault.all.p99_ns").low == figure("fault.all.p99_ns").high);
}

static void a_hook_that_windows_skipped_counts_for_all_they_stand_for(void **state G_GNUC_UNUSED)
{
	const struct flow named = { FAULT_ANON, 400, 1500 }, unnamed = { FAULT_OTHER, 100, 1500 };

	storm_open(false);
	for (int i = 0; i < 100; i++) {
		pass(BLIND, 99.8, ANON);
		storm_pass(WINDOW, WINDOW_MS, named, unnamed);
		storm.skipped.naming += unnamed.per_ms * WINDOW_MS;
		if (i % 10 == 9)
			rig_sample();
	}
	assert_estimate(figure("fault.anon.count"), 5000000, 0.21);
	assert_true(figure("fault.all.count").low == figure("fault.all.count").high);
}

static void a_hook_that_stays_between_windows_counts_once(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	storm.skipped.steady = 5000;
	sampled_second(ANON, (struct flow){});
	assert_values("estimate.below.fault.anon.count", SCOPE_SYSTEM, "5000");
}

static void faults_lost_before_a_storm_may_not_be_of_its_kind(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 500, ((struct flow){ FAULT_COW, 8, 2500 }));
	storm.skipped.timing = 1000;
	storm.counts[0][0] += 1000;
	sampled_second(ANON, (struct flow){});
	/* Nothing tells that the windows didn't lose them, where each would stand for 500. */
	assert_values("estimate.above.fault.cow.count", SCOPE_SYSTEM, "501000");
	assert_true(in_last_sample("estimate.above.fault.all.ns", SCOPE_SYSTEM) >=
		    1000 * (2500 - 1500));
}

static void a_window_that_serves_later_samples_brings_its_skipped_hooks(void **state G_GNUC_UNUSED)
{
	const struct flow timed = { FAULT_ANON, 400, 1500 }, untimed = { FAULT_UNTIMED, 100 };

	storm_open(false);
	storm.log.spacing_ns = 4 * NS_PER_S;
	for (int second = 0; second < 240; second++) {
		pass(BLIND, 1000 - WINDOW_MS, ANON);
		if (second % 4 == 0) {
			storm_pass(WINDOW, WINDOW_MS, timed, untimed);
			storm.skipped.timing = untimed.per_ms * WINDOW_MS;
		} else {
			pass(BLIND, WINDOW_MS, ANON);
		}
		rig_sample();
	}
	assert_estimate(figure("fault.anon.count"), 120e6, 0.21);
	assert_true(holds(figure("fault.all.ns"), 120e6 * 1500));
	pass(SEEN, 1000, ANON);
	rig_sample();
	assert_near(in_last_sample("estimate.above.fault.anon.count", SCOPE_SYSTEM), 0, 0);
}

static void an_onset_that_serves_a_burst_brings_its_skipped_hooks(void **state G_GNUC_UNUSED)
{
	const struct flow timed = { FAULT_ANON, 350, 1500 }, untimed = { FAULT_UNTIMED, 150 };

	storm_open(false);
	storm_pass(ONSET, WINDOW_MS, timed, untimed);
	storm.skipped.timing = untimed.per_ms * WINDOW_MS;
	pass(BLIND, 50 - WINDOW_MS, ANON);
	rig_sample();
	assert_true(holds(figure("fault.anon.count"), 25000));
	assert_true(holds(figure("fault.all.ns"), 25000 * 1500));
}

static void a_skipped_hook_weighs_more_where_the_probe_slows_faults(void **state G_GNUC_UNUSED)
{
	const struct flow named = { FAULT_ANON, 280, 1500 }, unnamed = { FAULT_OTHER, 70, 1500 };

	storm_open(false);
	for (int second = 0; second < 100; second++) {
		pass(BLIND, 1000 - WINDOW_MS, ANON);
		storm_pass(WINDOW, WINDOW_MS, named, unnamed);
		storm.skipped.naming = unnamed.per_ms * WINDOW_MS;
		rig_sample();
	}
	assert_estimate(figure("fault.anon.count"), 100 * (499900 + 70), 0.21);
}

/* Half of the copies in each window lose their end, and no new page does. */
static void ends_that_windows_lost_may_be_of_one_kind(void **state G_GNUC_UNUSED)
{
	const struct flow half = { FAULT_COW, COW.per_ms / 2, COW.each_ns };

	storm_open(false);
	for (int i = 0; i < 100; i++) {
		storm_pass(BLIND, 100 - WINDOW_MS, ANON, COW);
		storm_pass(WINDOW, WINDOW_MS, ANON, half);
		storm.skipped.timing += storm_faults(half, WINDOW_MS, SEEN, true);
		if (i % 10 == 9)
			rig_sample();
	}
	assert_true(holds(figure("fault.anon.count"), 5e6));
	assert_true(holds(figure("fault.cow.count"), 3e6));
	assert_true(holds(figure("fault.all.ns"), 5e6 * 1500 + 3e6 * 2500));
}

static void a_cgroups_faults_lost_after_a_storm_may_not_be_of_its_kind(void **state G_GNUC_UNUSED)
{
	const struct flow copies = { FAULT_COW, 5, 2500, .in_cgroup = true };

	storm_open(false);
	sampled_second((struct flow){ FAULT_ANON, 500, 1500, .in_cgroup = true }, (struct flow){});
	pass(SEEN, 900, copies);
	storm.skipped.timing = storm_faults(copies, 100, SEEN, true);
	rig_sample();
	assert_true(holds(storm_measure(BENCH, "fault.cow.count", 1), 5000));
	assert_true(holds(storm_measure(BENCH, "fault.anon.count", 1), 0));
}

static void a_swap_in_that_windows_could_not_name_is_in_the_interval(void **state G_GNUC_UNUSED)
{
	const struct flow named = { FAULT_SWAP, 1.6, 400000, .major = true };
	const struct flow unnamed = { FAULT_OTHER, 0.4, 400000, .major = true };

	storm_open(false);
	for (int i = 0; i < 100; i++) {
		pass(BLIND, 90, SWAPS);
		storm_pass(WINDOW, 10, named, unnamed);
		storm.skipped.naming += 4;
		storm.counts[0][3] += 4;
		if (i % 10 == 9)
			rig_sample();
	}
	assert_true(holds(figure("fault.swap.count"), 20000));
	assert_true(holds(figure("fault.file.count"), 0));
	assert_true(holds(figure("fault.swap.ns"), 20000 * 400000.0));
	assert_true(holds(figure("fault.file.ns"), 0));
}

static void a_cgroup_without_counters_may_get_the_ends_that_others_lost(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 500, 1500, .in_cgroup = true };
	const struct flow half = { FAULT_COW, COW.per_ms / 2, COW.each_ns };

	storm_open(false);
	storm.cgroup_is_gone = true;
	for (int i = 0; i < 1000; i++) {
		storm_pass(BLIND, 100 - WINDOW_MS, own, COW);
		storm_pass(WINDOW, WINDOW_MS, own, half);
		storm.skipped.timing += storm_faults(half, WINDOW_MS, SEEN, true);
		if (i % 10 == 9)
			rig_sample();
	}
	assert_true(holds(storm_measure(BENCH, "fault.anon.count", 0), 50e6));
	assert_true(holds(storm_measure(BENCH, "fault.all.count", 0), 50e6));
}

/* The second sample has no window. */
static const char *after_a_window(struct flow next, bool new_phase)
{
	storm_open(false);
	storm.log.spacing_ns = 2 * NS_PER_S;
	rig.collector->ends_phase = new_phase;
	sampled_second(ANON, (struct flow){});
	pass(BLIND, 1000, next);
	rig_sample();
	return rig_values("fault.anon.count", SCOPE_SYSTEM);
}

static void a_window_serves_until_the_next_is_due(void **state G_GNUC_UNUSED)
{
	assert_string_equal(after_a_window(ANON, false), "500000;500000");
	for (int i = 0; i < 4; i++) {
		pass(BLIND, 1000, ANON);
		rig_sample();
	}
	assert_values("fault.anon.count", SCOPE_SYSTEM, "500000;500000;500000;500000;500000;NULL");
}

static void a_window_is_stale_in_the_next_phase(void **state G_GNUC_UNUSED)
{
	assert_string_equal(after_a_window(ANON, true), "500000;NULL");
}

static void a_window_is_stale_once_the_rate_changes(void **state G_GNUC_UNUSED)
{
	assert_string_equal(after_a_window((struct flow){ FAULT_COW, 100, 2500 }, false),
			    "500000;NULL");
}

static void a_window_is_stale_once_allocations_change(void **state G_GNUC_UNUSED)
{
	assert_string_equal(after_a_window(MAPPED, false), "500000;NULL");
}

static void a_cgroup_is_scaled_by_its_own_count_even_if_that_is_late(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_SHMEM, 100, 1000, .in_cgroup = true };

	storm_open(false);
	for (int i = 0; i < 30; i++) {
		storm_pass(BLIND, 99.8, ANON, own);
		storm_pass(WINDOW, 0.2, ANON, own);
		if (i % 10 == 9)
			rig_sample();
	}
	storm.counts[1][0] += 100;
	pass(SEEN, 1000, IDLE);
	rig_sample();
	assert_estimate(storm_measure(BENCH, "fault.shmem.count", 0), 300100, 0.0001);
	assert_true(storm_measure(BENCH, "fault.anon.count", 0).low == 0);
	assert_estimate(figure("fault.anon.count"), 1500000, 0.0001);
}

static void a_cgroups_late_count_is_kept_across_a_marker(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	rig.collector->ends_phase = true;
	sampled_second((struct flow){ FAULT_ANON, 100, 1500, .in_cgroup = true }, (struct flow){});
	for (int i = 0; i < 5; i++) {
		storm.counts[1][0] += 1000 * (i % 4 == 0);
		pass(SEEN, 1000, IDLE);
		rig_sample();
	}
	/* The last is long after any blind time, so the probe has its own, exact count. */
	assert_values("fault.all.count", BENCH, "100000;1000;0;0;0;0");
}

/* The machine's counters are read first, then the cgroup's, and the probe's sums last. */
static void faults_between_two_readings_are_not_lost(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 100, 1500, .in_cgroup = true };

	storm_open(false);
	pass(SEEN, 50, own);
	pass(ONSET, 1, own);
	pass(BLIND, 2, own);
	storm.counts[0][0] -= 200;
	rig_sample();
	storm.counts[0][0] += 200;
	sampled_second(own, (struct flow){});
	assert_values("fault.all.count", SCOPE_SYSTEM, "5100;100200");
	assert_values("fault.all.count", BENCH, "5300;100000");
}

static void faults_after_the_kernels_counts_were_read_count_once(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 100, 1500, .in_cgroup = true };

	storm_open(false);
	for (int i = 0; i < 2; i++) {
		pass(SEEN, 50, own);
		storm.counts[0][0] = storm.counts[1][0] -= 3000;
		rig_sample();
		storm.counts[0][0] = storm.counts[1][0] = 3000;
	}
	sampled_second(own, (struct flow){});
	assert_values("fault.all.count", SCOPE_SYSTEM, "5000;5000;100000");
	assert_values("fault.all.count", BENCH, "5000;5000;100000");
}

/* The kernel charges them to the memory's owner, and the probe to the task. */
static void faults_in_anothers_memory_take_little_from_a_later_storm(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 100, 1500, .in_cgroup = true };

	storm_open(false);
	pass(SEEN, 80, own);
	storm.counts[1][0] = 0;
	rig_sample();
	sampled_second(own, (struct flow){});
	assert_near(storm_measure(BENCH, "fault.all.count", 0).value, 108000, 1100);
}

/* A perf event can't tell whether a major fault was retried, and takes it that each was. */
static void retries_that_never_happened_take_little_from_a_later_storm(void **state G_GNUC_UNUSED)
{
	storm_open(true);
	for (int i = 0; i < 3; i++) {
		storm.counts[0][0] -= pass(SEEN, 2000, SWAPS);
		rig_sample();
	}
	sampled_second(ANON, (struct flow){});
	assert_near(figure("fault.all.count").value, 512000, 1100);
}

static void a_long_sample_is_as_good_as_many_short_ones(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	for (int i = 0; i < 600; i++) {
		pass(BLIND, 99.8, i < 150 ? MAPPED : ANON);
		pass(WINDOW, 0.2, i < 150 ? MAPPED : ANON);
	}
	rig_sample();

	const struct measure file = figure("fault.file.count");

	assert_estimate(file, 10.5e6, 0.01);
	assert_true(file.high - file.low < 0.1 * file.value);
}

static void nothing_is_scaled_up_for_samples_without_an_estimate(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 500, 1500, .in_cgroup = true };
	const struct flow few = { FAULT_ANON, 0.1, 1500, .in_cgroup = true };
	struct cgroup_sum sum;

	storm_open(false);
	for (int i = 0; i < 10; i++)
		sampled_second(i < 7 ? own : MAPPED, i < 7 ? (struct flow){} : few);
	assert_estimate(measure_as_rate(storm_measure(BENCH, "fault.anon.count", 0)), 350029,
			0.001);

	scoped(pick_free) struct pick *pick = storm_pick(0);

	assert_ok(cgroup_sum_read(rig.store, pick, "/bench", &sum));
	assert_estimate(measure_named(sum.scope, "fault.anon.count"), 3500290, 0.001);
	totals_free(sum.totals);
}

static void an_onset_stands_in_for_a_short_burst_only(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	storm.log.spacing_ns = 3 * NS_PER_S;
	pass(SEEN, 10, ANON);
	pass(ONSET, 0.5, ANON);
	for (int i = 0; i < 3; i++) {
		pass(BLIND, i ? 1000 : 989.5, COW);
		rig_sample();
	}
	assert_values("fault.anon.count", SCOPE_SYSTEM, "NULL;NULL;NULL");
	assert_true(holds(figure("fault.anon.count"), 5250) &&
		    holds(figure("fault.cow.count"), 896850));
}

static void one_major_fault_does_not_excuse_any_number_of_allocations(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(ONSET, 0.5, MAPPED);
	storm_pass(BLIND, 50, ANON, (struct flow){ FAULT_FILE, 0.02, 300000, .major = true });
	pass(SEEN, 949.5, IDLE);
	rig_sample();
	assert_values("fault.file.count", SCOPE_SYSTEM, "NULL");
}

static void swap_faults_that_were_seen_use_up_the_swap_ins(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 800, SWAPS);
	pass(ONSET, 0.5, ANON);
	pass(BLIND, 199.5, READS);
	rig_sample();
	assert_values("fault.swap.count", SCOPE_SYSTEM, "1600");
}

static void a_removed_cgroup_is_scaled_by_the_windows_or_unknown(void **state G_GNUC_UNUSED)
{
	const struct flow own = { FAULT_ANON, 15, 1500, .in_cgroup = true };

	storm_open(false);
	storm.cgroup_is_gone = true;
	for (int i = 0; i < 10; i++) {
		pass(BLIND, 90, own);
		pass(WINDOW, 10, own);
	}
	rig_sample();
	assert_estimate(storm_measure(BENCH, "fault.anon.count", 0), 15000, 0.001);
	pass(ONSET, 10, own);
	pass(BLIND, 990, own);
	rig_sample();
	assert_values("fault.all.count", BENCH, "15000;NULL");
	assert_true(holds(storm_measure(BENCH, "fault.all.count", 0), 30000));
}

static void a_burst_on_a_steady_background_widens_the_interval(void **state G_GNUC_UNUSED)
{
	const struct flow steady = { FAULT_FILE, 40, 900 };

	storm_open(false);
	for (int i = 0; i < 300; i++) {
		pass(BLIND, 60, i == 155 ? ANON : steady);
		pass(BLIND, 38, steady);
		pass(WINDOW, 2, steady);
		if (i % 10 == 9)
			rig_sample();
	}
	assert_true(holds(figure("fault.anon.count"), 30000));
	assert_true(holds(figure("fault.file.count"), 1197600));
}

static void old_times_of_major_faults_do_not_stand_in(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	sampled_second((struct flow){ FAULT_FILE, 10, 100000, .major = true }, (struct flow){});
	for (int i = 0; i < 8; i++)
		sampled_second(ANON, (struct flow){ FAULT_FILE, 0.1, 4000000, .major = true });
	assert_true(holds(storm_measure(SCOPE_SYSTEM, "fault.file.ns", 3), 599 * 4e6));
}

static void
a_percentile_allows_for_faults_that_were_counted_but_not_timed(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	for (int i = 0; i < 60; i++)
		sampled_second(ANON, (struct flow){ FAULT_FILE, 8, 100000, .major = true });
	assert_true(holds(figure("fault.all.p99_ns"), 100000));
}

static void a_fault_that_was_given_up_leaves_room_in_the_time(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	sampled_second(ANON, (struct flow){});
	assert_estimate(figure("fault.all.ns"), 750e6, 0.001);
	storm.log.given_up_ns = 50 * NS_PER_MS;
	sampled_second(ANON, (struct flow){});

	const struct measure time = figure("fault.all.ns");

	assert_true(measure_is_vague(&time));
}

static void kinds_that_the_probe_slows_unevenly_stay_in_their_intervals(void **state G_GNUC_UNUSED)
{
	struct flow slowed = MAPPED;

	slowed.per_ms *= 0.75;
	storm_open(false);
	for (int i = 0; i < 20000; i++) {
		storm_pass(BLIND, 100 - WINDOW_MS, (struct flow){ FAULT_COW, COW.per_ms / 2 },
			   (struct flow){ FAULT_FILE, MAPPED.per_ms / 2 });
		pass(WINDOW, WINDOW_MS, i % 2 ? COW : slowed);
		if (i % 10 == 9)
			rig_sample();
	}
	assert_estimate(figure("fault.cow.count"), 300e6, 0.25);
	assert_estimate(figure("fault.file.count"), 700e6, 0.25);
}

static void windows_that_differ_in_time_alone_leave_a_percentile_known(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	for (int i = 0; i < 20000; i++) {
		pass(BLIND, 100 - WINDOW_MS, ANON);
		pass(WINDOW, WINDOW_MS, ((struct flow){ FAULT_ANON, 500, i % 2 ? 1100 : 1900 }));
		if (i % 10 == 9)
			rig_sample();
	}
	assert_rows("SELECT count(*) FROM samples WHERE metric GLOB 'estimate.below.*'", "0");
	assert_near(figure("fault.all.p99_ns").value, 1900, 200);
}

static void the_rate_places_a_change_between_kinds_that_both_allocate(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	for (int i = 0; i < 10; i++) {
		pass(BLIND, 10, i < 5 ? COW : ANON);
		pass(BLIND, 89.8, i < 4 ? COW : ANON);
		pass(WINDOW, 0.2, i < 4 ? COW : ANON);
	}
	rig_sample();
	assert_estimate(figure("fault.cow.count"), 410 * 300, 0.02);
}

/* Windows 0 to 6 meet `early`, and the others `late`, of which the first two see only a share. */
static void changing_second(struct flow early, struct flow late, double share, struct flow hidden)
{
	const struct flow slowed = { late.kind, share * late.per_ms, late.each_ns };

	for (int i = 0; i < 10; i++) {
		storm_pass(BLIND, 100 - WINDOW_MS, i < 7 ? early : late, i < 7 ? IDLE : hidden);
		pass(WINDOW, WINDOW_MS, i < 7 ? early : i < 9 ? slowed : late);
	}
	rig_sample();
}

static void windows_that_meet_pauses_do_not_shrink_their_stretch(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	changing_second(MAPPED, ANON, 0.1, IDLE);
	assert_near(in_last_sample("fault.anon.count", SCOPE_SYSTEM), 149820, 1500);
}

static void a_stretch_of_a_trickle_does_not_get_the_bursts_in_it(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	changing_second(ANON, (struct flow){ FAULT_COW, 50, 2500 }, 1, ANON);
	assert_true(holds(figure("fault.cow.count"), 300 * 50));
	changing_second(MAPPED, (struct flow){ FAULT_COW, 50, 2500 }, 1, ANON);
	assert_true(holds(storm_measure(SCOPE_SYSTEM, "fault.cow.count", 1), 300 * 50));
	assert_true(in_last_sample("fault.cow.count", SCOPE_SYSTEM) < 2 * 300 * 50);
}

/* So many times 100 ms, each of which ends with a window. */
static void pass_windows(struct flow flow, int windows)
{
	for (int i = 0; i < windows; i++) {
		pass(BLIND, 100 - WINDOW_MS, flow);
		pass(WINDOW, WINDOW_MS, flow);
	}
}

static void allocations_vouch_for_a_stretch_of_one_slow_window(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass_windows(MAPPED, 8);
	pass(BLIND, 100 - WINDOW_MS, ANON);
	pass(WINDOW, WINDOW_MS, ((struct flow){ FAULT_ANON, 50, 1500 }));
	pass(BLIND, 100, ANON);
	rig_sample();
	assert_near(in_last_sample("fault.anon.count", SCOPE_SYSTEM), 199.8 * 500, 2000);
}

/* File faults, and then two windows that see a trickle and none of the faults around them. */
static void second_with_a_hidden_burst(struct flow trickle)
{
	pass_windows(MAPPED, 8);
	for (int i = 0; i < 2; i++) {
		storm_pass(BLIND, 100 - WINDOW_MS, trickle, ANON);
		pass(WINDOW, WINDOW_MS, trickle);
	}
	rig_sample();
}

static void a_burst_that_allocates_alike_is_in_the_interval(void **state G_GNUC_UNUSED)
{
	const struct flow trickle = { FAULT_COW, 50, 2500 };

	storm_open(false);
	for (int second = 0; second < 10; second++)
		second_with_a_hidden_burst(trickle);
	assert_true(holds(figure("fault.cow.count"), 2000 * 50));
	assert_true(holds(figure("fault.anon.count"), 1996 * 500));
}

static void a_removed_cgroup_may_not_have_had_the_burst_in_its_stretch(void **state G_GNUC_UNUSED)
{
	const struct flow trickle = { FAULT_COW, 50, 2500, .in_cgroup = true };

	storm_open(false);
	for (int second = 0; second < 30; second++)
		sampled_second(trickle, IDLE);
	storm.cgroup_is_gone = true;
	second_with_a_hidden_burst(trickle);
	assert_true(holds(storm_measure(BENCH, "fault.all.count", 0), 30200 * 50));
}

static void allocations_that_fit_neither_side_place_no_change(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 10, ANON);
	pass(ONSET, 1, ANON);
	storm.log.after.counts.allocated += 3 * 100 * 700;
	pass_windows(MAPPED, 9);
	rig_sample();
	assert_values("fault.anon.count", SCOPE_SYSTEM, "5500");
}

static void the_kinds_of_an_onset_go_on_until_they_change(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass(SEEN, 10, ANON);
	pass(ONSET, 1, ANON);
	pass(BLIND, 89, ANON);
	pass_windows(MAPPED, 9);
	rig_sample();
	assert_near(in_last_sample("fault.anon.count", SCOPE_SYSTEM), 100 * 500, 1500);
	assert_estimate(figure("fault.file.count"), 900 * 700, 0.01);
}

/* A second of a cgroup's anonymous faults, which go on for 150 ms of the next. */
static void change_before_the_first_window(bool new_phase)
{
	const struct flow anon = { FAULT_ANON, 500, 1500, .in_cgroup = true };
	const struct flow mapped = { FAULT_FILE, 700, 900, .in_cgroup = true };

	storm_open(false);
	rig.collector->ends_phase = new_phase;
	sampled_second(anon, IDLE);
	pass(BLIND, 150, anon);
	pass_windows(mapped, 8);
	pass(BLIND, 50, mapped);
	rig_sample();
}

static void a_stretch_goes_on_into_the_next_sample(void **state G_GNUC_UNUSED)
{
	change_before_the_first_window(false);
	assert_near(in_last_sample("fault.anon.count", SCOPE_SYSTEM), 150 * 500, 1500);
	assert_near(in_last_sample("fault.anon.ns", BENCH), 150 * 500 * 1500, 1500 * 1500);
	assert_near(in_last_sample("fault.file.count", BENCH), 850 * 700, 1500);
	assert_values("fault.all.count", BENCH, "500000;670000");
	assert_estimate(figure("fault.anon.count"), 1150 * 500, 0.01);
}

static void a_stretch_does_not_go_on_into_the_next_phase(void **state G_GNUC_UNUSED)
{
	change_before_the_first_window(true);
	assert_values("fault.anon.count", SCOPE_SYSTEM, "500000;0");
}

static void a_stretch_ends_with_its_sample_if_nothing_tells_otherwise(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	sampled_second(ANON, IDLE);
	pass_windows((struct flow){ FAULT_COW, 500, 1500 }, 10);
	rig_sample();
	assert_values("fault.anon.count", SCOPE_SYSTEM, "500000;0");
}

static void a_pause_that_passes_for_the_last_stretch_is_in_the_interval(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	sampled_second(COW, IDLE);
	pass(BLIND, 40, IDLE);
	pass_windows(ANON, 5);
	pass_windows(MAPPED, 5);
	rig_sample();
	assert_true(holds(storm_measure(SCOPE_SYSTEM, "fault.cow.count", 1), 0));
}

static void a_stretch_that_went_on_does_not_stand_in_later(void **state G_GNUC_UNUSED)
{
	change_before_the_first_window(false);
	pass(BLIND, 200, MAPPED);
	storm.log.spacing_ns = 2 * NS_PER_S;
	rig_sample();
	assert_near(in_last_sample("fault.file.count", SCOPE_SYSTEM), 200 * 700, 1);
}

static void a_stretch_does_not_outlast_its_storm(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	pass_windows(MAPPED, 3);
	pass(SEEN, 600, IDLE);
	pass(ONSET, 1, ANON);
	rig_sample();
	pass(BLIND, 50, MAPPED);
	pass_windows(ANON, 9);
	rig_sample();
	assert_values("fault.file.count", SCOPE_SYSTEM, "210000;0");
}

/* Steps of so many ms, over and over. */
struct script {
	struct flow flows[6];
	double ms[6];
	unsigned int steps;
	double truth[FAULT_KINDS];
	unsigned int at;
	double into_ms;
};

static void play(struct script *script, enum sight sight, double ms)
{
	while (ms > 1e-9) {
		const struct flow flow = script->flows[script->at];
		const double part =
			sight == WINDOW ? ms : fmin(ms, script->ms[script->at] - script->into_ms);

		script->truth[flow.kind - FAULT_ANON] += pass(sight, part, flow);
		ms -= part;
		script->into_ms += part;
		if (script->into_ms >= script->ms[script->at] - 1e-9) {
			script->into_ms = 0;
			script->at = (script->at + 1) % script->steps;
		}
	}
}

/* With windows as the pacer places them. Returns the second at which it began. */
static uint64_t play_storm(struct script *script, GRand *random, unsigned int seconds)
{
	const uint64_t from_s = rig.now_ns / NS_PER_S - 2;
	const double spacing_ms = (double)storm.log.spacing_ns / NS_PER_MS;
	double next_ms = spacing_ms * g_rand_double(random);

	for (unsigned int second = 0; second < seconds; second++) {
		double now_ms = 0;

		while (next_ms < 1000 - WINDOW_MS) {
			play(script, BLIND, next_ms - now_ms);
			play(script, WINDOW, WINDOW_MS);
			now_ms = next_ms + WINDOW_MS;
			next_ms += spacing_ms * g_rand_double_range(random, 0.5, 1.5);
		}
		play(script, BLIND, 1000 - now_ms);
		next_ms = fmax(0, next_ms - 1000);
		rig.collector->ends_phase = second + 1 == seconds;
		rig_sample();
	}
	return from_s;
}

static const char *const counts[FAULT_KINDS] = { "fault.anon.count",  NULL,
						 "fault.cow.count",   NULL,
						 "fault.shmem.count", "fault.file.count" };

static struct flow any_flow(GRand *random)
{
	return (struct flow[]){ ANON, COW, MAPPED, SHMEM }[g_rand_int_range(random, 0, 4)];
}

static void intervals_hold_the_truth_in_storms_of_every_shape(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int cases = 0, held = 0, shown = 0;

	storm_open(false);
	for (int i = 0; i < 90; i++) {
		/* Some keep the very period of the windows, or of the samples. */
		const double period_ms = i % 5 < 2 ? pow(10, 2 + i % 5)
						   : pow(10, g_rand_double_range(random, 0.7, 3.5));
		const double share = g_rand_double_range(random, 0.1, 0.9);
		struct script script = { { any_flow(random), i % 3 ? any_flow(random) : IDLE },
					 { share * period_ms, (1 - share) * period_ms },
					 2 };
		const uint64_t from_s = play_storm(&script, random, i % 10 == 1 ? 30 : 3);

		for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
			if (!script.truth[kind])
				continue;

			const struct measure count =
				storm_measure(SCOPE_SYSTEM, counts[kind], from_s);

			cases++;
			held += holds(count, script.truth[kind]);
			shown += !measure_is_vague(&count);
		}
	}
	assert_in_range(100 * held / cases, 95, 100);
	assert_in_range(100 * shown / cases, 60, 100);
}

/* Both kinds' intervals hold, in a storm so long that only a bias is left of the error. */
static void check_long_storm(struct script script, uint64_t spacing_ms)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(spacing_ms);

	storm.log.spacing_ns = spacing_ms * NS_PER_MS;

	const uint64_t from_s = play_storm(&script, random, 600);

	for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
		if (!script.truth[kind])
			continue;

		const struct measure count = storm_measure(SCOPE_SYSTEM, counts[kind], from_s);

		assert_in_range(script.truth[kind], count.low, count.high);
	}
}

static void few_windows_favour_a_slow_kind_within_its_interval(void **state G_GNUC_UNUSED)
{
	const struct flow fast = { FAULT_ANON, 850, 900 };

	storm_open(false);
	for (uint64_t spacing_ms = 100; spacing_ms <= 3200; spacing_ms *= 2)
		check_long_storm((struct script){ { COW, fast }, { 17, 17 }, 2 }, spacing_ms);
}

static void a_pause_at_each_change_stays_within_the_interval(void **state G_GNUC_UNUSED)
{
	storm_open(false);
	for (unsigned int ms = 5; ms < 200; ms *= 3)
		check_long_storm(
			(struct script){ { COW, IDLE, ANON, IDLE }, { 1130, ms, 1130, ms }, 4 },
			100);
}

static void a_quarter_in_one_stretch_is_within_a_tenth(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int close = 0;

	storm_open(false);
	for (int i = 0; i < 100; i++) {
		struct flow rest = any_flow(random), quarter;

		do
			quarter = any_flow(random);
		while (quarter.kind == rest.kind);

		const double ms = 3000 / (1 + 3 * quarter.per_ms / rest.per_ms);
		struct script script = { { rest, quarter, rest },
					 { g_rand_double_range(random, 1, 3000 - ms), ms, 3000 },
					 3 };
		const uint64_t from_s = play_storm(&script, random, 3);
		const size_t kind = quarter.kind - FAULT_ANON;

		close += fabs(storm_measure(SCOPE_SYSTEM, counts[kind], from_s).value /
				      script.truth[kind] -
			      1) < 0.1;
	}
	assert_in_range(close, 90, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(what_was_all_seen_is_exact),
		RIG_TEST(a_burst_does_not_stand_in_for_the_major_faults_after_it),
		RIG_TEST(major_and_huge_faults_that_no_window_saw_are_counted),
		RIG_TEST(retries_are_not_counted_as_faults),
		RIG_TEST(a_burst_between_windows_is_unknown_and_not_of_their_kind),
		RIG_TEST(faults_whose_end_was_skipped_are_in_the_interval),
		RIG_TEST(a_cgroup_whose_faults_were_all_skipped_has_unknown_ones),
		RIG_TEST(faults_that_lost_their_start_or_kind_are_in_the_interval),
		RIG_TEST(copies_that_passed_for_new_pages_are_in_both_intervals),
		RIG_TEST(a_hook_that_windows_skipped_counts_for_all_they_stand_for),
		RIG_TEST(a_hook_that_stays_between_windows_counts_once),
		RIG_TEST(faults_lost_before_a_storm_may_not_be_of_its_kind),
		RIG_TEST(a_window_that_serves_later_samples_brings_its_skipped_hooks),
		RIG_TEST(an_onset_that_serves_a_burst_brings_its_skipped_hooks),
		RIG_TEST(a_skipped_hook_weighs_more_where_the_probe_slows_faults),
		RIG_TEST(ends_that_windows_lost_may_be_of_one_kind),
		RIG_TEST(a_cgroups_faults_lost_after_a_storm_may_not_be_of_its_kind),
		RIG_TEST(a_swap_in_that_windows_could_not_name_is_in_the_interval),
		RIG_TEST(a_cgroup_without_counters_may_get_the_ends_that_others_lost),
		RIG_TEST(a_window_serves_until_the_next_is_due),
		RIG_TEST(a_window_is_stale_in_the_next_phase),
		RIG_TEST(a_window_is_stale_once_the_rate_changes),
		RIG_TEST(a_window_is_stale_once_allocations_change),
		RIG_TEST(a_cgroup_is_scaled_by_its_own_count_even_if_that_is_late),
		RIG_TEST(a_cgroups_late_count_is_kept_across_a_marker),
		RIG_TEST(faults_between_two_readings_are_not_lost),
		RIG_TEST(faults_after_the_kernels_counts_were_read_count_once),
		RIG_TEST(faults_in_anothers_memory_take_little_from_a_later_storm),
		RIG_TEST(retries_that_never_happened_take_little_from_a_later_storm),
		RIG_TEST(a_long_sample_is_as_good_as_many_short_ones),
		RIG_TEST(nothing_is_scaled_up_for_samples_without_an_estimate),
		RIG_TEST(an_onset_stands_in_for_a_short_burst_only),
		RIG_TEST(one_major_fault_does_not_excuse_any_number_of_allocations),
		RIG_TEST(swap_faults_that_were_seen_use_up_the_swap_ins),
		RIG_TEST(a_removed_cgroup_is_scaled_by_the_windows_or_unknown),
		RIG_TEST(a_burst_on_a_steady_background_widens_the_interval),
		RIG_TEST(old_times_of_major_faults_do_not_stand_in),
		RIG_TEST(a_percentile_allows_for_faults_that_were_counted_but_not_timed),
		RIG_TEST(a_fault_that_was_given_up_leaves_room_in_the_time),
		RIG_TEST(kinds_that_the_probe_slows_unevenly_stay_in_their_intervals),
		RIG_TEST(windows_that_differ_in_time_alone_leave_a_percentile_known),
		RIG_TEST(the_rate_places_a_change_between_kinds_that_both_allocate),
		RIG_TEST(windows_that_meet_pauses_do_not_shrink_their_stretch),
		RIG_TEST(a_stretch_of_a_trickle_does_not_get_the_bursts_in_it),
		RIG_TEST(allocations_vouch_for_a_stretch_of_one_slow_window),
		RIG_TEST(a_burst_that_allocates_alike_is_in_the_interval),
		RIG_TEST(a_removed_cgroup_may_not_have_had_the_burst_in_its_stretch),
		RIG_TEST(allocations_that_fit_neither_side_place_no_change),
		RIG_TEST(the_kinds_of_an_onset_go_on_until_they_change),
		RIG_TEST(a_stretch_goes_on_into_the_next_sample),
		RIG_TEST(a_stretch_does_not_go_on_into_the_next_phase),
		RIG_TEST(a_stretch_ends_with_its_sample_if_nothing_tells_otherwise),
		RIG_TEST(a_pause_that_passes_for_the_last_stretch_is_in_the_interval),
		RIG_TEST(a_stretch_that_went_on_does_not_stand_in_later),
		RIG_TEST(a_stretch_does_not_outlast_its_storm),
		RIG_TEST(intervals_hold_the_truth_in_storms_of_every_shape),
		RIG_TEST(few_windows_favour_a_slow_kind_within_its_interval),
		RIG_TEST(a_pause_at_each_change_stays_within_the_interval),
		RIG_TEST(a_quarter_in_one_stretch_is_within_a_tenth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
