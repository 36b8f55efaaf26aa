// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "analyse/run/histogram.h"
#include "analyse/run/lock_estimate.h"
#include "analyse/run/measure.h"
#include "collect/source.h"

#define SECONDS 10

static GArray *totals;
static GPtrArray *owned;

static int start(void **state G_GNUC_UNUSED)
{
	totals = g_array_new(false, false, sizeof(struct total));
	owned = g_ptr_array_new_with_free_func(g_free);
	return 0;
}

static int finish(void **state G_GNUC_UNUSED)
{
	g_array_unref(totals);
	g_ptr_array_unref(owned);
	return 0;
}

static struct total *add_series(struct metric metric, struct series series, double value)
{
	series.metric = g_memdup2(&metric, sizeof(metric));

	const struct total total = { g_memdup2(&series, sizeof(series)), value, SECONDS, 0, 1 };

	g_ptr_array_add(owned, (void *)series.metric);
	g_ptr_array_add(owned, (void *)total.series);
	g_array_append_val(totals, total);
	return &g_array_index(totals, struct total, totals->len - 1);
}

static struct total *add_in(const char *scope, const char *name, const char *unit, double value)
{
	return add_series((struct metric){ name, METRIC_COUNTER, unit },
			  (struct series){ NULL, scope, NO_NODE, "" }, value);
}

static struct total *add(const char *name, double value)
{
	return add_in(SCOPE_SYSTEM, name, NULL, value);
}

static void add_bucket(const char *name, uint64_t low_ns, uint64_t high_ns, double count)
{
	add_series((struct metric){ name, METRIC_HISTOGRAM },
		   (struct series){ NULL, SCOPE_SYSTEM, NO_NODE, "", low_ns, high_ns }, count);
}

static struct figure figure_in(const char *scope, enum figure_id id)
{
	scoped(summary_free) struct summary *summary = summary_new(totals, scope);

	return summary->figures[id];
}

#define assert_figure(id, expected) assert_near(figure_in(SCOPE_SYSTEM, id).value, expected, 1e-9)

static void reclaim_is_added_up_by_whole_names(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgsteal_kswapd", 90);
	add("vmstat.pgsteal_direct", 10);
	add("vmstat.pgsteal_anon", 30);
	add("vmstat.pgsteal_file", 70);
	add("vmstat.pgscan_kswapd", 150);
	add("vmstat.pgscan_direct", 50);
	add("vmstat.pgscan_anon", 60);
	add("vmstat.pgscan_file", 140);
	add("vmstat.pgscan_direct_throttle", 7);
	add_series((struct metric){ "vmstat.pgscan_anon", METRIC_COUNTER },
		   (struct series){ NULL, SCOPE_SYSTEM, 0, "" }, 33);
	assert_figure(FIGURE_RECLAIMED, 100);
	assert_figure(FIGURE_SCANNED, 200);
	assert_figure(FIGURE_EFFICIENCY, 50);
	assert_figure(FIGURE_SCANNED_LIMIT, 0);
}

static void reclaim_at_cgroup_limits_is_included(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_kswapd", 10);
	add("vmstat.pgscan_direct", 0);
	add("vmstat.pgscan_khugepaged", 5);
	add("vmstat.pgscan_anon", 0);
	add("vmstat.pgscan_file", 915);
	assert_figure(FIGURE_SCANNED, 915);
	assert_figure(FIGURE_SCANNED_LIMIT, 900);
}

static void old_kernels_count_by_zone(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_kswapd_dma32", 1);
	add("vmstat.pgscan_kswapd_normal", 20);
	add("vmstat.pgscan_direct_normal", 300);
	add("vmstat.pgscan_direct_movable", 4000);
	add("vmstat.pgscan_direct_throttle", 50000);
	add("vmstat.workingset_refault", 6);
	assert_figure(FIGURE_SCANNED, 4321);
	assert_figure(FIGURE_SCANNED_DIRECT, 4300);
	assert_figure(FIGURE_REFAULTS, 6);
	assert_false(figure_in(SCOPE_SYSTEM, FIGURE_SCANNED_LIMIT).measured);
}

static void nothing_measured_gives_no_zero(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_anon", 5);
	add("vmstat.pgfault", NAN);
	for (enum figure_id id = 0; id < FIGURES; id++) {
		assert_false(figure_in(SCOPE_SYSTEM, id).measured);
		assert_true(isnan(figure_in(SCOPE_SYSTEM, id).value));
	}
}

static void a_share_of_nothing_is_measured_but_has_no_value(void **state G_GNUC_UNUSED)
{
	add_in("cgroup:/a", "memcg.pgscan", "pages", 0);
	add_in("cgroup:/a", "memcg.pgsteal", "pages", 0);
	assert_true(figure_in("cgroup:/a", FIGURE_EFFICIENCY).measured);
	assert_true(isnan(figure_in("cgroup:/a", FIGURE_EFFICIENCY).value));
}

static void a_cgroup_without_events_has_zero_where_the_probe_worked(void **state G_GNUC_UNUSED)
{
	add("reclaim.direct.ns", 700);
	add("reclaim.memcg.ns", 50);
	add("vmstat.pswpin", 9);
	add_in("cgroup:/calm", "memcg.pgfault", "events", 1);
	add_in("cgroup:/late", "reclaim.memcg.ns", "ns", 50)->seconds = 1;
	assert_near(figure_in("cgroup:/calm", FIGURE_STALL_NS).value, 0, 0);
	assert_near(figure_in("cgroup:/late", FIGURE_STALL_NS).value, 50, 0);
	assert_near(figure_in("cgroup:/late", FIGURE_STALL_NS).seconds, SECONDS, 0);
	assert_false(figure_in("cgroup:/calm", FIGURE_SWAP_IN).measured);
	assert_false(figure_in("cgroup:/unheard-of", FIGURE_STALL_NS).measured);
}

static void memory_pressure_and_cpu_are_in_common_units(void **state G_GNUC_UNUSED)
{
	add_in(SCOPE_SYSTEM, "meminfo.Cached", "KiB", 100);
	add_in(SCOPE_SYSTEM, "meminfo.Buffers", "KiB", 10);
	add_in(SCOPE_SYSTEM, "meminfo.Shmem", "KiB", 30);
	add_in(SCOPE_SYSTEM, "psi.memory.some_us", "us", 2.5e6);
	add("cpu.user", 30);
	add("cpu.guest", 20);
	add("cpu.system", 15);
	add("cpu.softirq", 5);
	add("cpu.idle", 150);
	assert_figure(FIGURE_MEMORY_FILE, 80 * 1024);
	assert_figure(FIGURE_PSI_MEMORY_SOME, 25);
	assert_figure(FIGURE_CPU_USER, 15);
	assert_figure(FIGURE_CPU_SYSTEM, 10);
}

static void percentiles_come_from_merged_buckets_and_carry_the_coverage(void **state G_GNUC_UNUSED)
{
	add_bucket("fault.all", 4000, 8000, 2);
	add_bucket("fault.all", 1000, 2000, 30);
	add_bucket("fault.all", 2000, 4000, 0);
	add_bucket("fault.all", 1000, 2000, 68);
	add("fault.all.ns", 1e5)->coverage = 0.25;
	assert_figure(FIGURE_FAULT_P50, 1000 + 1000 * 50.0 / 98);
	assert_figure(FIGURE_FAULT_P99, 6000);
	assert_near(figure_in(SCOPE_SYSTEM, FIGURE_FAULT_P99).coverage, 0.25, 0);
}

static void an_open_ended_bucket_gives_its_start(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) histogram = histogram_new();

	assert_true(isnan(histogram_percentile_ns(histogram, 0.5)));
	add_bucket("lru_lock", 1000, INT64_MAX, 3);
	histogram_add_totals(histogram, totals, "lru_lock", SCOPE_SYSTEM);
	assert_near(histogram_percentile_ns(histogram, 0.99), 1000, 0);
}

static void no_figure_has_the_name_of_a_metric(void **state G_GNUC_UNUSED)
{
	for (const struct source *const *source = sources; *source; source++)
		for (const struct metric *metric = (*source)->metrics; metric->name; metric++)
			for (enum figure_id id = 0; id < FIGURES; id++)
				assert_string_not_equal(figure_info(id)->name, metric->name);
}

static void add_stack(struct profile *profile, const char *folded, double cpu_ns)
{
	g_auto(GStrv) names = g_strsplit(folded, ";", -1);
	const struct frame *frames[8];
	unsigned int depth = 0;

	for (; names[depth]; depth++)
		frames[depth] = profile_frame(profile, NULL, names[depth], true);
	profile_add(
		profile,
		&(struct stack){ .weight = 1, .cpu_ns = cpu_ns, .frames = frames, .depth = depth });
}

static void the_lock_estimate_counts_only_lru_lock(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();

	add_stack(profile, "[unknown]", 1e6);
	assert_true(isnan(lru_lock_estimate_ns(profile)));
	add_stack(profile,
		  "folio_lruvec_lock_irqsave;_raw_spin_lock_irqsave;"
		  "native_queued_spin_lock_slowpath",
		  1);
	add_stack(profile, "evict_folios.isra.0;_raw_spin_unlock_irq", 20);
	add_stack(profile, "shrink_inactive_list;__remove_mapping;_raw_spin_lock_irq", 300);
	add_stack(profile, "shrink_inactive_list", 4000);
	add_stack(profile, "rmqueue_bulk;_raw_spin_unlock_irqrestore", 50000);
	assert_near(lru_lock_estimate_ns(profile), 21, 0);
	profile->user_only = true;
	assert_true(isnan(lru_lock_estimate_ns(profile)));
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reclaim_is_added_up_by_whole_names),
		TEST(reclaim_at_cgroup_limits_is_included),
		TEST(old_kernels_count_by_zone),
		TEST(nothing_measured_gives_no_zero),
		TEST(a_share_of_nothing_is_measured_but_has_no_value),
		TEST(a_cgroup_without_events_has_zero_where_the_probe_worked),
		TEST(memory_pressure_and_cpu_are_in_common_units),
		TEST(percentiles_come_from_merged_buckets_and_carry_the_coverage),
		TEST(an_open_ended_bucket_gives_its_start),
		TEST(no_figure_has_the_name_of_a_metric),
		TEST(the_lock_estimate_counts_only_lru_lock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
