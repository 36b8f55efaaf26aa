// SPDX-License-Identifier: GPL-2.0-or-later
/* The paired tests, on simulated experiments whose truth is known. It prints the shares found. */
#include "support.h"

#include <math.h>

#include "analyse/paired.h"
#include "runner/experiment/experiment.h"

#define CONFIDENCE 0.95

enum {
	EXPERIMENTS = 2000
};

struct machine {
	const char *name;
	double noise; /* of the logarithm of a score */
	double drift; /* from the first run to the last that is planned */
	double walk;  /* a random step for each run */
	bool has_heavy_tails;
	double hiccups; /* the share of runs that lose a third of their speed */
};

static const struct machine machines[] = {
	{ "steady", 0.02 },
	{ "drift of 20%", 0.02, .drift = 0.2 },
	{ "random walk", 0.005, .walk = 0.02 },
	{ "heavy tails", 0.02, .has_heavy_tails = true },
	{ "hiccups", 0.02, .hiccups = 0.1 },
	{ "all of these", 0.02, 0.2, 0.02, true, 0.1 },
};

struct scores {
	double of[2][ROUNDS_UNTIL_DEFAULT];
};

static double normal(GRand *random)
{
	const double radius = sqrt(-2 * log(1 - g_rand_double(random)));

	return radius * cos(2 * M_PI * g_rand_double(random));
}

/* Heavy tails are Student's with two degrees of freedom, which have no variance. */
static double noise_of(const struct machine *machine, GRand *random)
{
	const double scale = machine->has_heavy_tails ? sqrt(-log(1 - g_rand_double(random))) : 1;
	const double hiccup = g_rand_double(random) < machine->hiccups ? log(2.0 / 3) : 0;

	return machine->noise * normal(random) / scale + hiccup;
}

/* The side that `run` would begin each round with, by the seed less one. */
static uint8_t first_side[EXPERIMENTS][ROUNDS_UNTIL_DEFAULT];

static int shuffle_rounds(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) factors = NULL;
	scoped(design_clear) struct design design = {};

	TRY(factors_add(&factors, "side=a,b", false));
	TRY(design_make(factors, &design));
	for (uint32_t seed = 1; seed <= EXPERIMENTS; seed++)
		for (unsigned int round = 0; round < ROUNDS_UNTIL_DEFAULT; round++) {
			g_autoptr(GPtrArray) order = design_order(&design, seed, round + 1);

			first_side[seed - 1][round] = order->pdata[0] != design.cells->pdata[0];
		}
	return 0;
}

static struct scores simulate(const struct machine *machine, uint32_t seed, unsigned int rounds,
			      double change)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct scores scores = {};
	double level = log(1000);

	for (unsigned int run = 0; run < 2 * rounds; run++) {
		const unsigned int side = (first_side[seed - 1][run / 2] + run) % 2;

		scores.of[side][run / 2] =
			exp(level + noise_of(machine, random)) * (1 + side * change);
		level += log1p(-machine->drift) / (2 * rounds - 1) + machine->walk * normal(random);
	}
	return scores;
}

static struct paired_test test_first(const struct scores *scores, size_t rounds,
				     enum stats_test test)
{
	return paired_test((struct paired_values){ scores->of[0], scores->of[1], rounds }, test,
			   true, CONFIDENCE);
}

static bool holds(const struct paired_test *test, double change)
{
	return !(change < test->share.low || change > test->share.high);
}

struct shares {
	double differ, agree, held, rounds; /* means over the experiments */
};

/* `test` is looked at after every round, as with --until 2. */
static struct shares run_until(const struct machine *machine, double change, enum stats_test test)
{
	struct shares shares = {};

	for (uint32_t seed = 1; seed <= EXPERIMENTS; seed++) {
		const struct scores scores = simulate(machine, seed, ROUNDS_UNTIL_DEFAULT, change);
		enum paired_answer answer = PAIRS_OPEN;
		struct paired_test latest = {};
		size_t rounds = 1;

		while (answer == PAIRS_OPEN && rounds < ROUNDS_UNTIL_DEFAULT) {
			latest = test_first(&scores, ++rounds, test);
			answer = paired_answer(&latest, 0.02, CONFIDENCE);
		}
		shares.differ += (answer == PAIRS_DIFFER) / (double)EXPERIMENTS;
		shares.agree += (answer == PAIRS_AGREE) / (double)EXPERIMENTS;
		shares.held += holds(&latest, change) / (double)EXPERIMENTS;
		shares.rounds += (double)rounds / EXPERIMENTS;
	}
	print_message("# %s, %+.0f%%: %.1f%% differ, %.1f%% within 2%%, %.1f%% held, %.1f rounds\n",
		      machine->name, 100 * change, 100 * shares.differ, 100 * shares.agree,
		      100 * shares.held, shares.rounds);
	return shares;
}

static void until_seldom_calls_equal_sides_different(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
		assert_true(run_until(&machines[i], 0, TEST_SEQUENTIAL).differ <= 0.06);
}

static void the_plain_test_would_if_it_were_looked_at_each_round(void **state G_GNUC_UNUSED)
{
	assert_true(run_until(&machines[0], 0, TEST_PAIRED).differ > 0.15);
}

static void the_interval_at_which_until_stops_holds_the_truth(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		const struct shares shares = run_until(&machines[i], 0.03, TEST_SEQUENTIAL);

		assert_true(shares.held >= 0.93);
		assert_true(shares.agree <= 0.05);
	}
}

static void until_stops_early_at_a_large_change_and_at_none(void **state G_GNUC_UNUSED)
{
	const struct machine quiet = { "quiet", 0.005 };
	const struct shares large = run_until(&machines[0], 0.2, TEST_SEQUENTIAL);
	const struct shares none = run_until(&quiet, 0, TEST_SEQUENTIAL);

	assert_true(large.differ > 0.999 && large.rounds < 6);
	assert_true(none.agree > 0.95 && none.rounds < 8);
}

static void paired_intervals_hold_the_truth(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
		for (unsigned int rounds = ROUNDS_DEFAULT; rounds <= 10; rounds += 4) {
			double held = 0;

			for (uint32_t seed = 1; seed <= EXPERIMENTS; seed++) {
				const struct scores scores =
					simulate(&machines[i], seed, rounds, 0.03);
				const struct paired_test test =
					test_first(&scores, rounds, TEST_PAIRED);

				assert_true(test.share.low < test.share.high);
				held += holds(&test, 0.03) / (double)EXPERIMENTS;
			}
			print_message("# %s, %u rounds: %.1f%% held\n", machines[i].name, rounds,
				      100 * held);
			assert_true(held >= 0.93);
		}
}

static void ten_rounds_find_3_percent_in_a_drift_of_20(void **state G_GNUC_UNUSED)
{
	const struct machine drifting = { "", 0.01, .drift = 0.2 };
	double paired = 0, unpaired = 0;

	for (uint32_t seed = 1; seed <= EXPERIMENTS; seed++) {
		const struct scores scores = simulate(&drifting, seed, 10, 0.03);
		const struct spread a = stats_spread(scores.of[0], 10);
		const struct spread b = stats_spread(scores.of[1], 10);

		paired +=
			(test_first(&scores, 10, TEST_PAIRED).share.low > 0) / (double)EXPERIMENTS;
		unpaired += (stats_welch(&a, &b, CONFIDENCE).low > 0) / (double)EXPERIMENTS;
	}
	print_message("# found by pairs in %.1f%%, and by Welch's test in %.1f%%\n", 100 * paired,
		      100 * unpaired);
	assert_true(paired > 0.95 && unpaired < 0.05);
}

/* R 4.2 integrates dt(t, 4, ncp = sqrt(5) * d) * dnorm(d, sd = 2) / dt(t, 4) over d. */
static void the_sequential_p_is_one_over_the_bayes_factor(void **state G_GNUC_UNUSED)
{
	const struct scores scores = { { { 0 }, { 3, 5, 4, 2, 6 } } };
	const struct paired_test test = test_first(&scores, 5, TEST_SEQUENTIAL);
	const struct paired_test at_p =
		paired_test((struct paired_values){ scores.of[0], scores.of[1], 5 },
			    TEST_SEQUENTIAL, false, 1 - test.change.p);

	assert_false(test.of_ratios);
	assert_near(test.change.p, 0.04226201, 1e-6);
	assert_near(at_p.change.low, 0, 1e-9);
}

static void pairs_that_never_vary_go_by_their_signs(void **state G_GNUC_UNUSED)
{
	const struct scores twice = { { { 1, 2, 3, 4, 5, 6 }, { 2, 4, 6, 8, 10, 12 } } };
	const struct paired_test six = test_first(&twice, 6, TEST_PAIRED);

	assert_near(six.share.diff, 1, 1e-12);
	assert_near(six.change.p, 2.0 / 64, 0);
	assert_true(isnan(six.share.low));
	assert_true(isnan(test_first(&twice, 1, TEST_PAIRED).change.p));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(until_seldom_calls_equal_sides_different),
		cmocka_unit_test(the_plain_test_would_if_it_were_looked_at_each_round),
		cmocka_unit_test(the_interval_at_which_until_stops_holds_the_truth),
		cmocka_unit_test(until_stops_early_at_a_large_change_and_at_none),
		cmocka_unit_test(paired_intervals_hold_the_truth),
		cmocka_unit_test(ten_rounds_find_3_percent_in_a_drift_of_20),
		cmocka_unit_test(the_sequential_p_is_one_over_the_bayes_factor),
		cmocka_unit_test(pairs_that_never_vary_go_by_their_signs),
	};

	return cmocka_run_group_tests(tests, shuffle_rounds, NULL);
}
