// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "collect/probes/estimate.h"

#define MS(exact, window, blind)                                                                   \
	(&(struct gate_times){ (exact)*NS_PER_MS, (window)*NS_PER_MS, (blind)*NS_PER_MS })

static struct estimator estimator;

static int setup(void **state G_GNUC_UNUSED)
{
	estimator = (struct estimator){};
	return 0;
}

static void see(enum gate gate, enum family kind, uint64_t faults, uint64_t retries)
{
	const struct aggregate aggregate = {
		.sums.values = { [VALUE_COUNT] = faults, [VALUE_TRIED] = retries },
		.place = { .family = kind, .sampled = gate == GATE_SAMPLED },
	};

	estimator_add(&estimator, &aggregate, true);
}

static double scaled(const struct estimate *estimate, enum family kind)
{
	assert_non_null(estimate->mix);
	return estimate->scale * estimate->mix->kinds[kind - FAULT_ANON].values[VALUE_COUNT];
}

static void see_second_of_storm(bool ends_phase)
{
	see(GATE_SAMPLED, FAULT_ANON, 12000, 0);
	estimate_partial(&estimator, 300000, MS(0, 40, 960));
	estimator_next(&estimator, 300000, ends_phase);
}

static void a_storm_that_starts_in_mid_sample_scales_only_its_own_faults(void **state G_GNUC_UNUSED)
{
	see(GATE_EXACT, FAULT_FILE, 2000, 0);
	see(GATE_EXACT, FAULT_ANON, 10000, 0);
	see(GATE_SAMPLED, FAULT_ANON, 3000, 0);

	const struct estimate estimate = estimate_partial(&estimator, 92000, MS(730, 10, 260));

	assert_int_equal(estimate.faults, 92000);
	assert_near(scaled(&estimate, FAULT_ANON), 80000, 0.5);
	assert_near(scaled(&estimate, FAULT_FILE), 0, 0);
}

static void a_window_beside_the_storm_is_not_blown_up_to_its_size(void **state G_GNUC_UNUSED)
{
	see_second_of_storm(false);
	see(GATE_SAMPLED, FAULT_FILE, 20, 0);

	const struct estimate estimate = estimate_partial(&estimator, 100000, MS(300, 40, 660));

	assert_near(scaled(&estimate, FAULT_ANON), 100000, 500);
}

static void a_sample_without_a_window_borrows_from_its_own_phase_only(void **state G_GNUC_UNUSED)
{
	see_second_of_storm(false);

	struct estimate estimate = estimate_partial(&estimator, 30000, MS(0, 0, 100));

	assert_near(scaled(&estimate, FAULT_ANON), 30000, 0.5);
	estimator_next(&estimator, 30000, true);
	estimate = estimate_partial(&estimator, 30000, MS(0, 0, 100));
	assert_int_equal(estimate.faults, 30000);
	assert_null(estimate.mix);
}

static void a_small_cgroup_has_its_count_but_no_kinds_from_a_few_faults(void **state G_GNUC_UNUSED)
{
	see(GATE_SAMPLED, FAULT_FILE, 3, 0);

	const struct estimate estimate = estimate_partial(&estimator, 200, MS(0, 40, 960));

	assert_int_equal(estimate.faults, 200);
	assert_null(estimate.mix);
}

static void retries_in_the_kernels_count_are_not_taken_for_faults(void **state G_GNUC_UNUSED)
{
	see(GATE_SAMPLED, FAULT_SWAP, 1000, 1000);

	const struct estimate estimate = estimate_partial(&estimator, 50000, MS(0, 40, 960));

	assert_int_equal(estimate.faults, 25000);
}

static void faults_that_the_kernel_reports_late_count_once(void **state G_GNUC_UNUSED)
{
	see(GATE_EXACT, FAULT_ANON, 100, 0);
	assert_int_equal(estimate_complete(&estimator).faults, 100);
	estimator_next(&estimator, 0, false);

	const struct estimate estimate = estimate_partial(&estimator, 100, MS(0, 40, 960));

	assert_int_equal(estimate.faults, 0);
	assert_near(scaled(&estimate, FAULT_ANON), 0, 0);
}

#define TEST(test) cmocka_unit_test_setup(test, setup)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_storm_that_starts_in_mid_sample_scales_only_its_own_faults),
		TEST(a_window_beside_the_storm_is_not_blown_up_to_its_size),
		TEST(a_sample_without_a_window_borrows_from_its_own_phase_only),
		TEST(a_small_cgroup_has_its_count_but_no_kinds_from_a_few_faults),
		TEST(retries_in_the_kernels_count_are_not_taken_for_faults),
		TEST(faults_that_the_kernel_reports_late_count_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
