// SPDX-License-Identifier: GPL-2.0-or-later
/* The pacer in a simulated machine, whose clock moves in small steps. */
#include "support.h"

#include <math.h>

#include "collect/probes/pacer.h"

#define SHARE 0.007
#define STORM_LOAD 0.3
#define STEP_NS (50 * NS_PER_US)
#define START_NS (1000 * NS_PER_S + 123456789)

struct machine {
	struct pacer pacer;
	struct pacer_news news;
	GRand *random;
	uint64_t switch_ns;
	uint64_t event_ns; /* how long events stay in flight */
	bool is_counted;   /* the kernel counts the events */
	unsigned int busy_cpus;
	unsigned int rare_cpus;
	double rare_load; /* what the rare hooks take while they alone are attached */

	double cost_ns;
	double demand_ns; /* since the counter was last read */
	uint64_t read_ns;
	uint64_t seen_ns; /* of the time under load */
	unsigned int steps;
	unsigned int windows;
	uint64_t window_ns;		 /* when the last one opened */
	unsigned int gaps_by_tenths[20]; /* of the mean distance between windows */
};

static struct machine machine;

static int setup(void **state G_GNUC_UNUSED)
{
	machine = (struct machine){
		.pacer = pacer_new(SHARE, START_NS),
		.news = { .now_ns = START_NS },
		.random = g_rand_new_with_seed(1),
		.switch_ns = 300 * NS_PER_US,
		.is_counted = true,
		.busy_cpus = 1,
	};
	return 0;
}

static int teardown(void **state G_GNUC_UNUSED)
{
	g_rand_free(machine.random);
	return 0;
}

static void step(void)
{
	struct pacer_news *news = &machine.news;
	const enum pace was = machine.pacer.pace;
	const bool lingered = pacer_lingers(&machine.pacer);
	const bool reads = was == PACE_REST && !news->switch_ns;

	news->random = g_rand_double(machine.random);
	news->in_flight = news->now_ns < machine.pacer.opened_ns + machine.event_ns;
	news->spent_all_ns =
		news->spent_ns * (was == PACE_REST ? machine.rare_cpus : machine.busy_cpus);
	news->demand = reads && machine.is_counted
			       ? machine.demand_ns / (news->now_ns - machine.read_ns)
			       : NAN;
	if (reads || was <= PACE_ONSET) {
		machine.demand_ns = 0;
		machine.read_ns = news->now_ns;
	}
	pacer_step(&machine.pacer, news);
	news->spent_ns = news->new_phase = 0;
	news->switch_ns = (was == PACE_REST) != (machine.pacer.pace == PACE_REST) ||
					  (lingered && !pacer_lingers(&machine.pacer))
				  ? machine.switch_ns
				  : 0;
	machine.cost_ns += news->switch_ns * (news->has_spare_cpu ? INTERRUPTED_PART : 1);
	machine.steps++;
	if (was != PACE_WINDOW && machine.pacer.pace == PACE_WINDOW) {
		const uint64_t tenths =
			(news->now_ns - machine.window_ns) * 10 / pacer_spacing_ns(&machine.pacer);

		machine.gaps_by_tenths[MIN(tenths, 19)] += machine.windows++ > 0;
		machine.window_ns = news->now_ns;
	}
}

/* `load` is what the probe would take of each busy CPU if it stayed attached. */
static void run(double load, uint64_t ms)
{
	for (uint64_t passed_ns = 0; passed_ns < ms * NS_PER_MS; passed_ns += STEP_NS) {
		const enum pace pace = machine.pacer.pace;
		const double at_rest = pacer_lingers(&machine.pacer) ? machine.rare_load : 0;
		const uint64_t spent_ns =
			(uint64_t)((pace == PACE_REST ? at_rest : load) * STEP_NS);

		machine.news.now_ns += STEP_NS;
		machine.news.spent_ns += spent_ns;
		machine.cost_ns += spent_ns;
		machine.demand_ns += load * STEP_NS * machine.busy_cpus;
		machine.seen_ns += load > 0 && pace == PACE_STEADY ? STEP_NS : 0;
		while (machine.news.now_ns >= machine.pacer.due_ns || machine.news.new_phase ||
		       machine.news.switch_ns || machine.news.spent_ns > machine.pacer.allowance_ns)
			step();
	}
}

static double cost_share(void)
{
	return machine.cost_ns / (machine.news.now_ns - START_NS);
}

static void a_cheap_probe_sees_everything_and_seldom_wakes(void **state G_GNUC_UNUSED)
{
	run(0, 10000);
	assert_int_equal(machine.steps, 0);
	run(SHARE * 0.9, 60000);
	assert_int_equal(machine.seen_ns, 60 * NS_PER_S);
	assert_in_range(machine.steps, 1, 3 * 60);
}

static void a_short_burst_is_seen_in_full(void **state G_GNUC_UNUSED)
{
	run(0, 1000);
	run(STORM_LOAD, 10);
	run(0, 1000);
	assert_int_equal(machine.seen_ns, 10 * NS_PER_MS);
	assert_int_equal(machine.windows, 0);
}

static void a_storm_detaches_the_probe_at_once(void **state G_GNUC_UNUSED)
{
	run(0, 5000);
	run(STORM_LOAD, 30);
	assert_int_equal(machine.pacer.pace, PACE_REST);
}

static void a_storm_costs_the_share_in_many_windows_that_keep_no_step(void **state G_GNUC_UNUSED)
{
	run(STORM_LOAD, 100000);
	assert_near(cost_share(), SHARE * 0.95, SHARE * 0.05);
	assert_in_range(machine.windows, 850, 1000);
	for (size_t tenths = 5; tenths < 15; tenths++)
		assert_in_range(machine.gaps_by_tenths[tenths], 60, 130);
}

static void costly_switching_makes_windows_rarer_not_dearer(void **state G_GNUC_UNUSED)
{
	machine.switch_ns = 5 * NS_PER_MS;
	run(STORM_LOAD, 300000);
	assert_near(cost_share(), SHARE * 0.95, SHARE * 0.07);
	assert_in_range(machine.windows, 155, 190);
}

static void a_dear_first_switch_is_soon_forgotten(void **state G_GNUC_UNUSED)
{
	machine.switch_ns = 900 * NS_PER_US;
	run(STORM_LOAD, 15);
	machine.switch_ns = 300 * NS_PER_US;
	while (machine.windows < 2)
		run(STORM_LOAD, 10);
	run(STORM_LOAD, 10);
	assert_near(machine.pacer.switch_ns, 2 * (900 + 4 * 300) / 5.0 * NS_PER_US, NS_PER_US);
}

static void work_on_a_spare_cpu_costs_the_busiest_only_its_interruptions(void **state G_GNUC_UNUSED)
{
	machine.news.has_spare_cpu = true;
	machine.news.own_ns = 100 * NS_PER_US;
	machine.switch_ns = 600 * NS_PER_US;
	run(STORM_LOAD, 100000);
	assert_near(cost_share(), SHARE * 0.95, SHARE * 0.05);
	assert_in_range(machine.windows, 850, 1000);
}

static void one_long_wait_on_a_spare_cpu_leaves_no_hole(void **state G_GNUC_UNUSED)
{
	machine.news.has_spare_cpu = true;
	machine.switch_ns = 600 * NS_PER_US;
	run(STORM_LOAD, 5000);

	const unsigned int before = machine.windows;

	machine.news.switch_ns = 40 * NS_PER_MS;
	run(STORM_LOAD, 2000);
	assert_in_range(machine.windows - before, 12, 20);
}

static void
the_kernels_count_brings_the_probe_back_before_a_window_is_due(void **state G_GNUC_UNUSED)
{
	machine.switch_ns = 100 * NS_PER_MS;
	run(STORM_LOAD, 200);
	run(SHARE / 2, 500);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
	assert_int_equal(machine.windows, 0);
}

static void a_load_that_is_spread_over_many_cpus_is_low_enough(void **state G_GNUC_UNUSED)
{
	machine.busy_cpus = 64;
	run(STORM_LOAD, 2000);
	run(SHARE / 2, 300);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

static void without_a_count_the_windows_bring_it_back(void **state G_GNUC_UNUSED)
{
	machine.is_counted = false;
	run(STORM_LOAD, 5000);
	run(0, 800);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

static void a_new_phase_starts_steady(void **state G_GNUC_UNUSED)
{
	run(STORM_LOAD, 5500);
	assert_int_not_equal(machine.pacer.pace, PACE_STEADY);
	machine.news.new_phase = true;
	run(0, 1);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

static void neither_markers_nor_bursts_get_round_the_share(void **state G_GNUC_UNUSED)
{
	for (int i = 0; i < 2000; i++) {
		machine.news.new_phase = i < 1000;
		run(i < 1000 || i % 3 == 0 ? STORM_LOAD : 0, i < 500 ? 10 : 100);
	}
	assert_true(cost_share() < SHARE * 1.05);
}

static void the_probe_stays_until_slow_events_have_ended(void **state G_GNUC_UNUSED)
{
	machine.event_ns = 500 * NS_PER_MS;
	run(STORM_LOAD, 15);
	run(SHARE, 450);
	assert_int_equal(machine.pacer.pace, PACE_DRAIN);
	run(SHARE, 100);
	assert_int_not_equal(machine.pacer.pace, PACE_DRAIN);
}

static void waiting_for_slow_events_does_not_get_round_the_share(void **state G_GNUC_UNUSED)
{
	machine.event_ns = 2 * NS_PER_S;
	run(STORM_LOAD, 5000);
	assert_true(cost_share() < SHARE * 1.4);
	assert_in_range(machine.windows, 3, 10);
	run(0, 2000);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

static void an_event_that_never_ends_is_given_up(void **state G_GNUC_UNUSED)
{
	machine.event_ns = 3600 * NS_PER_S;
	run(STORM_LOAD, 15);
	run(0, 1900);
	assert_int_equal(machine.pacer.pace, PACE_DRAIN);
	run(0, 500);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

static void rare_hooks_stay_attached_only_while_they_are_cheap(void **state G_GNUC_UNUSED)
{
	machine.rare_load = 0.001;
	run(STORM_LOAD, 5000);
	assert_true(pacer_lingers(&machine.pacer));
	machine.rare_load = 0.1;
	run(STORM_LOAD, 200);
	assert_false(pacer_lingers(&machine.pacer));
	run(STORM_LOAD, 100000);
	assert_near(cost_share(), SHARE * 0.95, SHARE * 0.05);

	machine.rare_load = 0;
	run(STORM_LOAD, 3000);
	assert_true(pacer_lingers(&machine.pacer));
}

static void rare_hooks_on_many_cpus_do_not_hide_a_storm_on_one(void **state G_GNUC_UNUSED)
{
	machine.rare_load = 0.001;
	machine.rare_cpus = 64;
	run(0.1, 60000);
	assert_in_range(machine.seen_ns, 1, 50 * NS_PER_MS);
}

static void a_failure_to_attach_is_tried_again(void **state G_GNUC_UNUSED)
{
	machine.news.attach_failed = true;
	step();
	machine.news.attach_failed = false;
	run(0, 900);
	assert_int_equal(machine.pacer.pace, PACE_REST);
	run(0, 200);
	assert_int_equal(machine.pacer.pace, PACE_STEADY);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cheap_probe_sees_everything_and_seldom_wakes),
		TEST(a_short_burst_is_seen_in_full),
		TEST(a_storm_detaches_the_probe_at_once),
		TEST(a_storm_costs_the_share_in_many_windows_that_keep_no_step),
		TEST(costly_switching_makes_windows_rarer_not_dearer),
		TEST(a_dear_first_switch_is_soon_forgotten),
		TEST(work_on_a_spare_cpu_costs_the_busiest_only_its_interruptions),
		TEST(one_long_wait_on_a_spare_cpu_leaves_no_hole),
		TEST(the_kernels_count_brings_the_probe_back_before_a_window_is_due),
		TEST(a_load_that_is_spread_over_many_cpus_is_low_enough),
		TEST(without_a_count_the_windows_bring_it_back),
		TEST(a_new_phase_starts_steady),
		TEST(neither_markers_nor_bursts_get_round_the_share),
		TEST(the_probe_stays_until_slow_events_have_ended),
		TEST(waiting_for_slow_events_does_not_get_round_the_share),
		TEST(an_event_that_never_ends_is_given_up),
		TEST(rare_hooks_stay_attached_only_while_they_are_cheap),
		TEST(rare_hooks_on_many_cpus_do_not_hide_a_storm_on_one),
		TEST(a_failure_to_attach_is_tried_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
