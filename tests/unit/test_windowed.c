// SPDX-License-Identifier: GPL-2.0-or-later
/* Estimates that are scaled by time, from made-up windows on calls whose true number is known. */
#include "ebpf_rig.h"

#include "analyse/run/measure.h"
#include "collect/probes/windowed.h"

#define COUNT "function.f.count"
#define TIME "function.f.ns"
#define WINDOW_NS NS_PER_MS
#define CALL_NS 700

static struct windowed *windowed;
static struct window_log sample_log;
static size_t next_place;
static double true_calls;

static void open_function(void)
{
	static const struct metric metrics[] = {
		{ COUNT, METRIC_COUNTER, "events", "", .coverage = "function.f" },
		{ TIME, METRIC_COUNTER, "ns", "", .coverage = "function.f" },
		{ "function.f", METRIC_HISTOGRAM, "events", "", .coverage = "function.f" },
		{},
	};

	rig_open_context();
	windowed = windowed_new(
		rig.collector->ebpf, metrics,
		&(struct family_metrics){ FIRST_FUNCTION, { COUNT, TIME }, "function.f" });
	sample_log = (struct window_log){};
	true_calls = 0;
}

/* As a program would. */
static void see(uint64_t ns, double per_s, unsigned int sampled)
{
	const struct map *maps = rig.collector->ebpf->maps;
	const uint64_t calls = (uint64_t)(per_s * (double)ns / NS_PER_S);
	const size_t place = next_place++ % WAYS;

	true_calls += (double)calls;
	((struct aggregate *)maps[MAP_AGGREGATES].memory)[OVERFLOW_AGGREGATES + place] =
		(struct aggregate){ { { calls, calls * CALL_NS }, { [4] = calls } },
				    { 0, ALL_NODES, FIRST_FUNCTION, sampled, true } };
	((uint64_t *)maps[MAP_AGGREGATE_TAGS].memory)[place] = FIRST_FUNCTION;
}

static void blind(double seconds, double per_s)
{
	sample_log.after.ns += (uint64_t)(seconds * NS_PER_S);
	true_calls += seconds * per_s;
}

static void onset(double per_s)
{
	see(sample_log.exact_ns = 2 * WINDOW_NS, per_s, 0);
	see(sample_log.onset_ns = WINDOW_NS, per_s, SAMPLED_ONSET);
}

static void window(double per_s)
{
	see(WINDOW_NS, per_s, window_log_open(&sample_log));
	window_log_latest(&sample_log)->open_ns = sample_log.after.ns = WINDOW_NS;
}

static void end_sample(bool ends_phase, struct windowed_lack lack)
{
	rig.collector->ends_phase = ends_phase;
	windowed_sample(windowed, &sample_log, lack);
	rig_sample();
	sample_log = window_log_next(&sample_log);
}

static struct measure measured(const char *name)
{
	const GPtrArray *runs;
	scoped(totals_free) struct totals *totals = NULL;

	assert_ok(store_runs(rig.store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(totals_read(rig.store, pick, &(struct series_filter){ .histograms = true },
			      &totals));
	return measure_named(totals->system, name);
}

static void assert_holds_the_truth(void)
{
	const struct measure calls = measured(COUNT);

	assert_true(calls.low <= true_calls * 1.001 && calls.high >= true_calls * 0.999);
}

static void
windows_that_are_seconds_apart_give_the_whole_of_a_steady_load(void **state G_GNUC_UNUSED)
{
	open_function();
	onset(1e6);
	for (int second = 1; second <= 60; second++) {
		blind(0.5, 1e6);
		if (second % 3 == 0)
			window(1e6);
		blind(0.499, 1e6);
		end_sample(second == 60, (struct windowed_lack){});
	}
	assert_holds_the_truth();
	assert_float_equal(measured(COUNT).value / true_calls, 1, 0.01);
	assert_float_equal(measured("function.f.mean_ns").value, CALL_NS, 1);
	assert_in_range(measured("function.f.p50_ns").value, 512, 1024);
}

static void a_burst_that_ends_before_the_first_window_is_unknown(void **state G_GNUC_UNUSED)
{
	open_function();
	onset(1e6);
	blind(0.6, 1e6);
	blind(0.2, 0);
	window(0);
	end_sample(true, (struct windowed_lack){});
	assert_holds_the_truth();
	assert_true(isnan(measured(COUNT).value));
}

static void so_is_one_that_has_no_window_at_all(void **state G_GNUC_UNUSED)
{
	open_function();
	onset(1e6);
	blind(0.1, 1e6);
	blind(0.9, 0);
	end_sample(true, (struct windowed_lack){});
	assert_holds_the_truth();
	assert_true(isnan(measured(COUNT).value));
}

static void a_load_that_changes_between_windows_stays_in_the_interval(void **state G_GNUC_UNUSED)
{
	open_function();
	for (int second = 0; second < 40; second++) {
		const double per_s = second < 11 ? 1e5 : second < 31 ? 3e6 : 2e5;

		if (second % 5 == 0)
			window(per_s);
		blind(0.999, per_s);
		end_sample(second == 39, (struct windowed_lack){});
	}
	assert_holds_the_truth();
}

static void calls_that_were_given_up_leave_the_count_and_take_the_time(void **state G_GNUC_UNUSED)
{
	open_function();
	for (int second = 0; second < 30; second++) {
		window(1e6);
		blind(0.999, 1e6);
		end_sample(second == 29, (struct windowed_lack){ .given_up_ns = 50 * NS_PER_MS });
	}
	assert_float_equal(measured(COUNT).value / true_calls, 1, 0.01);
	assert_true(isnan(measured(TIME).value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(windows_that_are_seconds_apart_give_the_whole_of_a_steady_load),
		RIG_TEST(a_burst_that_ends_before_the_first_window_is_unknown),
		RIG_TEST(so_is_one_that_has_no_window_at_all),
		RIG_TEST(a_load_that_changes_between_windows_stays_in_the_interval),
		RIG_TEST(calls_that_were_given_up_leave_the_count_and_take_the_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
