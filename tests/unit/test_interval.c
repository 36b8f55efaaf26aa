// SPDX-License-Identifier: GPL-2.0-or-later
/* Intervals from series that a test puts by hand, with and without those of the margins. */
#include "source_rig.h"

#include "analyse/metrics.h"
#include "analyse/run/binned.h"
#include "analyse/run/cgroup_sum.h"
#include "collect/probes/metrics.h"

static void put_in(const char *scope, const char *name, uint64_t value)
{
	struct metric metric = *metric_declaration(name);

	metric.name = name;

	struct track *track = sampler_track_whole(rig.sampler, &metric, scope);

	track_put(track, value);
	sampler_drop(track);
}

#define put(name, value) put_in(SCOPE_SYSTEM, name, value)

static void put_bucket(const char *name, uint64_t low_ns, uint64_t count)
{
	const struct metric metric = { name, METRIC_HISTOGRAM, "events" };
	struct track *track =
		sampler_track(rig.sampler, &(struct series){ &metric, SCOPE_SYSTEM, NO_NODE, "",
							     low_ns, 2 * low_ns });

	track_put(track, count);
	sampler_drop(track);
}

static struct pick *whole_run(void)
{
	const GPtrArray *runs = NULL;

	assert_ok(store_runs(rig.store, &runs));
	return pick_whole_run(runs->pdata[0]);
}

static struct measure figure_in(const char *glob, const char *name)
{
	scoped(pick_free) struct pick *pick = whole_run();
	struct cgroup_sum sum;

	assert_ok(cgroup_sum_read(rig.store, pick, glob, &sum));

	const struct measure measure = measure_named(sum.scope, name);

	totals_free(sum.totals);
	return measure;
}

#define figure(name) figure_in(NULL, name)

/* The caller frees it. */
static GPtrArray *chart_of(const char *name)
{
	scoped(pick_free) struct pick *pick = whole_run();
	g_autoptr(GPtrArray) figures = g_ptr_array_new();
	GPtrArray *series = NULL;

	g_ptr_array_add(figures, (void *)figure_find(name));
	assert_ok(binned_read_figures(rig.store, pick, figures, 0, &series));
	return series;
}

#define BIN(series, i) g_array_index(((struct binned *)(series)->pdata[0])->bins, struct bin, i)

/* 100 equal windows for 1,000,000 faults, of which a quarter are on files. */
static void put_storm(const char *scope, uint64_t variance)
{
	put_in(scope, "fault.all.count", 1000000);
	put_in(scope, "fault.all.ns", 1000000000);
	put_in(scope, "fault.file.count", 250000);
	put_in(scope, "estimate.unseen.fault.file.count", 250000);
	put_in(scope, "estimate.variance.fault.file.count", variance);
	put_in(scope, "estimate.unseen.fault.cow.count", 0);
	put_in(scope, "estimate.unseen.faults", 1000000);
	put_in(scope, "estimate.squares.faults", 100 * UINT64_C(10000) * 10000);
	sampler_set_coverage(rig.sampler, COVERAGE_FAULTS, 0.01);
}

static void the_interval_is_the_one_of_the_manual(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put_storm(SCOPE_SYSTEM, 100000000);
	put("fault.cow.count", 0);
	rig_sample();

	const struct measure file = figure("fault.file.count"), cow = figure("fault.cow.count");

	/* In R: 250000 + c(-1, 1) * sqrt(19600^2 + (0.03 * c(250000, 750000))^2) */
	assert_near(file.low, 229014, 1);
	assert_near(file.high, 279840, 1);
	assert_string_equal(format_measure(&file).text, "~250k");
	assert_true(measure_is_vague(&cow) && cow.low == 0 && cow.high == 30000);
}

static void the_intervals_of_cgroups_add_up_each_once(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	for (const char *const *scope = (const char *[]){ SCOPE_SYSTEM, "cgroup:/a", "cgroup:/a/in",
							  "cgroup:/b", NULL };
	     *scope; scope++)
		put_storm(*scope, 100000000);
	rig_sample();
	assert_near(figure_in("/*", "fault.file.count").value, 500000, 0);
	assert_near(figure_in("/*", "fault.file.count").low, 2 * 229014, 2);
	assert_near(figure_in("/*", "fault.file.count").high, 2 * 279840, 2);
}

/* As the first release recorded it. */
static void put_old_second(uint64_t anon, uint64_t file, uint64_t major, double coverage)
{
	put("vmstat.pgfault", anon + file);
	put("vmstat.pgmajfault", major);
	put("fault.all.count", anon + file);
	put("fault.all.ns", 1000 * (anon + file));
	put("fault.anon.count", anon);
	put("fault.file.count", file);
	sampler_set_coverage(rig.sampler, COVERAGE_FAULTS, coverage);
	rig_sample();
}

static void an_old_estimate_with_a_window_in_each_second_stands(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	for (int i = 0; i < 100; i++)
		put_old_second(75000, 25000, 0, 0.01);

	const struct measure anon = figure("fault.anon.count");

	assert_near(anon.value, 7500000, 0);
	/* 100 windows that each saw one kind give 1.96 * sqrt(0.75 * 0.25 / 100), or 8.5 points. */
	assert_near(anon.high - anon.value, 850000, 20000);
}

static void an_old_window_that_stood_in_for_all_is_unknown(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	for (int i = 0; i < 100; i++)
		put_old_second(75000, 25000, 0, i ? 0 : 0.01);

	const struct measure anon = figure("fault.anon.count");

	assert_true(measure_is_vague(&anon));
}

static void an_old_estimate_that_major_faults_contradict_is_unknown(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put_old_second(1000, 50, 10, 1);
	for (int i = 0; i < 100; i++)
		put_old_second(3000, 3, 2500, 0.01);

	const struct measure file = figure("fault.file.count"), time = figure("fault.all.ns");
	g_autoptr(GPtrArray) chart = chart_of("fault.file.count");

	assert_true(measure_is_vague(&file) && measure_is_vague(&time));
	assert_near(file.low, 250010, 0);
	assert_near(BIN(chart, 0).mean, 50, 0);
	assert_true(isnan(BIN(chart, 1).mean));
}

static void a_chart_tells_estimated_samples_from_exact_ones(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put_old_second(750000, 0, 0, 1);
	put_old_second(75000, 0, 0, 0.5);

	g_autoptr(GPtrArray) chart = chart_of("fault.anon.count");

	assert_true(!BIN(chart, 0).estimated && BIN(chart, 1).estimated);
}

static void no_percentile_passes_the_time_of_all_events(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put("lru_lock.wait_ns", 7230000);
	put_bucket("lru_lock", 4194304, 1);
	rig_sample();
	assert_near(figure("lru_lock.p99_ns").value, 7230000, 0);
}

static void pressure_is_at_most_all_of_the_time(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put("psi.memory.some_us", 1100000);
	rig_sample();

	g_autoptr(GPtrArray) chart = chart_of("pressure.memory.some");

	assert_near(figure("pressure.memory.some").value, 100, 1e-9);
	assert_near(BIN(chart, 0).mean, 100, 1e-9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(the_interval_is_the_one_of_the_manual),
		RIG_TEST(the_intervals_of_cgroups_add_up_each_once),
		RIG_TEST(an_old_estimate_with_a_window_in_each_second_stands),
		RIG_TEST(an_old_window_that_stood_in_for_all_is_unknown),
		RIG_TEST(an_old_estimate_that_major_faults_contradict_is_unknown),
		RIG_TEST(a_chart_tells_estimated_samples_from_exact_ones),
		RIG_TEST(no_percentile_passes_the_time_of_all_events),
		RIG_TEST(pressure_is_at_most_all_of_the_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
