// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "record/schedule.h"

#define START_NS (1000 * NS_PER_S)
#define START_WALL 1.8e9

static struct clocks at_ms(uint64_t ms)
{
	return (struct clocks){ START_NS + ms * NS_PER_MS, START_NS + ms * NS_PER_MS,
				START_WALL + (double)ms / 1000 };
}

static struct schedule each_second(void)
{
	const struct clocks start = at_ms(0);
	struct schedule schedule;

	schedule_start(&schedule, NS_PER_S, &start);
	return schedule;
}

static struct schedule_anomalies sample(struct schedule *schedule, struct clocks now)
{
	return schedule_sampled(schedule, &now, now.boot_ns);
}

static void late_samples_do_not_drift(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();

	for (uint64_t second = 1; second <= 100000; second++) {
		assert_int_equal(schedule.due_ns, START_NS + second * NS_PER_S);
		assert_null(sample(&schedule, at_ms(second * 1000 + 300)).gap_reason);
	}
}

static void a_marker_keeps_the_grid_and_leaves_no_sliver(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();

	sample(&schedule, at_ms(400));
	assert_int_equal(schedule.due_ns, at_ms(1000).boot_ns);
	sample(&schedule, at_ms(990));
	assert_int_equal(schedule.due_ns, at_ms(2000).boot_ns);
	assert_null(sample(&schedule, at_ms(2001)).gap_reason);
}

static void a_stall_is_one_gap_with_no_burst_after_it(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();
	const struct schedule_anomalies anomalies = sample(&schedule, at_ms(30500));

	assert_string_equal(anomalies.gap_reason, "stalled");
	assert_near(anomalies.gap_seconds, 30.5, 1e-9);
	assert_near(anomalies.step_seconds, 0, 0);
	assert_int_equal(schedule.due_ns, at_ms(31000).boot_ns);
}

static void a_stall_within_a_sample_is_a_gap_too(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();
	const struct clocks midway = at_ms(1600);
	const struct schedule_anomalies first =
		schedule_sampled(&schedule, &midway, at_ms(2200).boot_ns);
	const struct schedule_anomalies second = sample(&schedule, at_ms(2201));

	assert_string_equal(first.gap_reason, "stalled");
	assert_string_equal(second.gap_reason, "stalled");
	assert_near(first.gap_seconds + second.gap_seconds, 2.201, 1e-9);
	assert_null(sample(&schedule, at_ms(3000)).gap_reason);
}

static void slow_samples_after_a_stall_are_no_gaps(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();
	unsigned int gaps = 0;

	for (uint64_t ms = 5000; ms < 15000; ms += 1000) {
		const struct clocks midway = at_ms(ms + 150);

		gaps += schedule_sampled(&schedule, &midway, at_ms(ms + 300).boot_ns).gap_reason !=
			NULL;
	}
	assert_int_equal(gaps, 2);
}

static void a_suspend_is_a_gap_and_not_a_step(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();
	struct clocks woken = at_ms(60000);

	woken.awake_ns = at_ms(800).awake_ns;

	const struct schedule_anomalies anomalies = sample(&schedule, woken);

	assert_string_equal(anomalies.gap_reason, "suspend");
	assert_near(anomalies.step_seconds, 0, 0);
}

static void a_wall_clock_that_steps_back_moves_no_sample(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();
	struct clocks stepped = at_ms(1000);

	stepped.wall -= 3600;

	const struct schedule_anomalies anomalies = sample(&schedule, stepped);

	assert_near(anomalies.step_seconds, -3600, 1e-6);
	assert_null(anomalies.gap_reason);
	assert_int_equal(schedule.due_ns, at_ms(2000).boot_ns);
}

static void skipped_samples_make_one_gap(void **state G_GNUC_UNUSED)
{
	struct schedule schedule = each_second();

	schedule_skip(&schedule, at_ms(1000).boot_ns);
	schedule_skip(&schedule, at_ms(2000).boot_ns);

	const struct schedule_anomalies anomalies = sample(&schedule, at_ms(3000));

	assert_string_equal(anomalies.gap_reason, "buffer full");
	assert_near(anomalies.gap_seconds, 3, 1e-9);
	assert_null(sample(&schedule, at_ms(4000)).gap_reason);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(late_samples_do_not_drift),
		cmocka_unit_test(a_marker_keeps_the_grid_and_leaves_no_sliver),
		cmocka_unit_test(a_stall_is_one_gap_with_no_burst_after_it),
		cmocka_unit_test(a_stall_within_a_sample_is_a_gap_too),
		cmocka_unit_test(slow_samples_after_a_stall_are_no_gaps),
		cmocka_unit_test(a_suspend_is_a_gap_and_not_a_step),
		cmocka_unit_test(a_wall_clock_that_steps_back_moves_no_sample),
		cmocka_unit_test(skipped_samples_make_one_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
