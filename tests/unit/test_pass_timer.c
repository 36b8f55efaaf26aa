// SPDX-License-Identifier: GPL-2.0-or-later
/* The times and weights of passes, on a made-up clock. */
#include "support.h"

#include "collect/workload/pass_timer.h"

#define SHARE 0.004
#define DEAR_NS (20.0 * NS_PER_MS) /* which that share pays for every 5 s */

struct passed {
	unsigned int count;
	double weight;
};

static struct pass_timer started(void)
{
	struct pass_timer timer = { SHARE, UINT64_MAX };

	g_random_set_seed(1);
	pass_timer_begin_phase(&timer, NS_PER_S, NS_PER_S);
	return timer;
}

static struct passed pass_until(struct pass_timer *timer, uint64_t second, double cost_ns)
{
	struct passed passed = {};

	for (; timer->due_ns < second * NS_PER_S; passed.count++) {
		passed.weight += pass_timer_weight(timer, timer->phase_began_ns);
		pass_timer_passed(timer, cost_ns, timer->due_ns);
	}
	return passed;
}

static void cheap_passes_come_at_20_hz_and_in_a_long_phase_at_8(void **state G_GNUC_UNUSED)
{
	struct pass_timer timer = started();

	assert_in_range(pass_until(&timer, 11, NS_PER_US).count, 190, 210);
	pass_until(&timer, 26, NS_PER_US);
	assert_in_range(pass_until(&timer, 126, NS_PER_US).count, 775, 825);
	timer.share = 0;
	assert_in_range(pass_until(&timer, 226, NS_PER_US).count, 1950, 2050);
}

static void dear_ones_keep_to_their_share_and_weigh_as_much_as_the_time(void **state G_GNUC_UNUSED)
{
	struct pass_timer timer = started();

	pass_until(&timer, 1000, DEAR_NS);

	const struct passed passed = pass_until(&timer, 11000, DEAR_NS);

	assert_in_range(passed.count, 1950, 2050);
	assert_in_range(passed.weight / 1000, 9750, 10250);
}

static void a_short_phase_gets_about_ten_whatever_they_cost(void **state G_GNUC_UNUSED)
{
	struct pass_timer timer = started();

	pass_until(&timer, 1000, DEAR_NS);
	pass_timer_begin_phase(&timer, 1000 * NS_PER_S, 1000 * NS_PER_S);
	assert_in_range(pass_until(&timer, 1001, DEAR_NS).count, 7, 14);
}

static void a_pass_across_a_mark_does_not_outweigh_the_new_phases_own(void **state G_GNUC_UNUSED)
{
	struct pass_timer timer = started();

	pass_until(&timer, 1000, DEAR_NS);
	assert_in_range(pass_timer_weight(&timer, NS_PER_S), 4900, 5000);
	assert_int_equal(pass_timer_weight(&timer, timer.due_ns), 1);
	pass_timer_begin_phase(&timer, timer.due_ns, timer.due_ns);
	assert_int_equal(pass_timer_weight(&timer, timer.phase_began_ns), 50);
}

/* Each costs what ten seconds allow. A client connects after `connect_ns`. Returns their number. */
static unsigned int search_during(struct search_timer *timer, uint64_t from_ns, uint64_t to_ns,
				  uint64_t connect_ns, uint64_t *found_ns)
{
	unsigned int count = 0;

	*found_ns = 0;
	for (search_timer_begin(timer, from_ns); timer->due_ns < to_ns; count++) {
		if (!*found_ns && timer->due_ns - from_ns > connect_ns)
			*found_ns = timer->due_ns - from_ns;
		search_timer_searched(timer, 10 * NS_PER_MS, *found_ns, timer->due_ns);
	}
	return count;
}

static void dear_searches_still_find_the_server_of_each_short_run(void **state G_GNUC_UNUSED)
{
	struct search_timer timer = { 0.001 };
	uint64_t found_ns;

	for (uint64_t at_ns = 100 * NS_PER_S; at_ns < 140 * NS_PER_S; at_ns += 2 * NS_PER_S) {
		assert_int_equal(search_during(&timer, at_ns, at_ns + 2 * NS_PER_S, 100 * NS_PER_MS,
					       &found_ns),
				 2);
		assert_in_range(found_ns, 100 * NS_PER_MS, 300 * NS_PER_MS);
	}
	assert_in_range(
		search_during(&timer, 200 * NS_PER_S, 1200 * NS_PER_S, UINT64_MAX, &found_ns), 99,
		102);
}

static void a_samples_search_puts_the_next_off_by_a_gap_and_no_more(void **state G_GNUC_UNUSED)
{
	struct search_timer timer = { 0 };
	uint64_t found_ns;

	search_during(&timer, 100 * NS_PER_S, 110 * NS_PER_S, 0, &found_ns);

	const uint64_t sample_ns = timer.due_ns - 100 * NS_PER_MS;

	search_timer_put_off(&timer, sample_ns);
	search_timer_put_off(&timer, sample_ns);
	assert_in_range(timer.due_ns - sample_ns, 1050 * NS_PER_MS, 1200 * NS_PER_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cheap_passes_come_at_20_hz_and_in_a_long_phase_at_8),
		cmocka_unit_test(dear_ones_keep_to_their_share_and_weigh_as_much_as_the_time),
		cmocka_unit_test(a_short_phase_gets_about_ten_whatever_they_cost),
		cmocka_unit_test(a_pass_across_a_mark_does_not_outweigh_the_new_phases_own),
		cmocka_unit_test(dear_searches_still_find_the_server_of_each_short_run),
		cmocka_unit_test(a_samples_search_puts_the_next_off_by_a_gap_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
