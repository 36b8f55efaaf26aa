// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "analyse/run/histogram.h"
#include "analyse/run/lock_estimate.h"
#include "analyse/run/measure.h"
#include "analyse/run/ranking.h"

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

static struct measure figure_in(const char *scope, const char *name)
{
	scoped(totals_free) struct totals *indexed = totals_new(g_array_copy(totals));

	assert_non_null(figure_find(name));
	return measure_named(g_hash_table_lookup(indexed->by_scope, scope), name);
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
	assert_figure("pages.reclaimed", 100);
	assert_figure("pages.scanned", 200);
	assert_figure("reclaim.efficiency", 50);
	assert_figure("pages.scanned.limit", 0);
}

static void reclaim_at_cgroup_limits_is_included(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_kswapd", 10);
	add("vmstat.pgscan_direct", 0);
	add("vmstat.pgscan_khugepaged", 5);
	add("vmstat.pgscan_anon", 0);
	add("vmstat.pgscan_file", 915);
	assert_figure("pages.scanned", 915);
	assert_figure("pages.scanned.limit", 900);
}

static void old_kernels_count_by_zone(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_kswapd_dma32", 1);
	add("vmstat.pgscan_kswapd_normal", 20);
	add("vmstat.pgscan_direct_normal", 300);
	add("vmstat.pgscan_direct_movable", 4000);
	add("vmstat.pgscan_direct_throttle", 50000);
	add("vmstat.workingset_refault", 6);
	assert_figure("pages.scanned", 4321);
	assert_figure("pages.scanned.direct", 4300);
	assert_figure("pages.refaulted", 6);
	assert_false(figure_in(SCOPE_SYSTEM, "pages.scanned.limit").measured);
}

static void nothing_measured_gives_no_zero(void **state G_GNUC_UNUSED)
{
	add("vmstat.pgscan_anon", 5);
	add("vmstat.pgfault", NAN);
	for (unsigned int i = 0; i < figures_all()->len; i++) {
		const struct figure *figure = figures_all()->pdata[i];

		assert_false(figure_in(SCOPE_SYSTEM, figure->name).measured);
		assert_true(isnan(figure_in(SCOPE_SYSTEM, figure->name).value));
	}
}

static void a_share_of_nothing_is_measured_but_has_no_value(void **state G_GNUC_UNUSED)
{
	add_in("cgroup:/a", "memcg.pgscan", "pages", 0);
	add_in("cgroup:/a", "memcg.pgsteal", "pages", 0);
	assert_true(figure_in("cgroup:/a", "reclaim.efficiency").measured);
	assert_true(isnan(figure_in("cgroup:/a", "reclaim.efficiency").value));
}

static void a_cgroup_without_events_has_zero_where_the_probe_worked(void **state G_GNUC_UNUSED)
{
	add("reclaim.direct.ns", 700);
	add("reclaim.memcg.ns", 50);
	add("vmstat.pswpin", 9);
	add_in("cgroup:/calm", "memcg.pgfault", "events", 1);
	add_in("cgroup:/late", "reclaim.memcg.ns", "ns", 50)->seconds = 1;
	assert_near(figure_in("cgroup:/calm", "stall.ns").value, 0, 0);
	assert_near(figure_in("cgroup:/late", "stall.ns").value, 50, 0);
	assert_near(figure_in("cgroup:/late", "stall.ns").seconds, SECONDS, 0);
	assert_false(figure_in("cgroup:/calm", "pages.swapped_in").measured);
	add("reclaim.kswapd.ns", 300);
	assert_false(figure_in("cgroup:/calm", "reclaim.kswapd.ns").measured);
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
	assert_figure("memory.file", 80 * 1024);
	assert_figure("pressure.memory.some", 25);
	assert_figure("cpu.user_share", 15);
	assert_figure("cpu.system_share", 10);
}

static void percentiles_come_from_merged_buckets_and_carry_the_coverage(void **state G_GNUC_UNUSED)
{
	add_bucket("fault.all", 4000, 8000, 2);
	add_bucket("fault.all", 1000, 2000, 30);
	add_bucket("fault.all", 2000, 4000, 0);
	add_bucket("fault.all", 1000, 2000, 68);
	add("fault.all.ns", 1e5)->coverage = 0.25;
	assert_figure("fault.all.p50_ns", 1000 + 1000 * 50.0 / 98);
	assert_figure("fault.all.p99_ns", 6000);
	assert_near(figure_in(SCOPE_SYSTEM, "fault.all.p99_ns").coverage, 0.25, 0);
}

static void an_open_ended_bucket_gives_its_start(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) histogram = histogram_new();

	assert_true(isnan(histogram_percentile_ns(histogram, 0.5)));
	add_bucket("lru_lock", 1000, INT64_MAX, 3);
	histogram_add(histogram, &g_array_index(totals, struct total, 0));
	assert_near(histogram_percentile_ns(histogram, 0.99), 1000, 0);
}

/* A declaration for any further file of a folder is no metric's. */
static void no_figure_has_the_name_of_a_metric(void **state G_GNUC_UNUSED)
{
	for (const struct figure *figure = figure_rows; figure->name; figure++) {
		const struct metric *declared = metric_declaration(figure->name);

		if (!figure->each)
			assert_ptr_equal(figure_find(figure->name)->row, figure);
		if (figure->recipe && declared && !figure->each)
			assert_true(streq(declared->name, "zswap.*") ||
				    streq(declared->name, "mthp.*"));
	}
}

static void learn_a_member_of_each_pattern(void)
{
	static const char *const names[] = { "user.a.b", "function.f.count", "mthp.split:64kB",
					     "zone.free_pages:0/DMA" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		figures_learn(names[i], metric_declaration(names[i]));
}

/* A page looks them up among the figures, and would take any other name for zero. */
static void what_a_row_depends_on_is_a_figure(void **state G_GNUC_UNUSED)
{
	learn_a_member_of_each_pattern();
	assert_string_equal(figure_find("mthp.split_rate:64kB")->beside,
			    "mthp.anon_fault_alloc:64kB");
	assert_string_equal(figure_find("function.f.p99_ns")->parsed->histogram, "function.f");
	for_each(const struct figure *, figure, figures_all()) {
		assert_non_null(figure_find(figure->beside ?: figure->name));
		assert_non_null(figure_find(figure->only_if ?: figure->name));
	}
}

/* procps is an import's. */
static bool is_known(const char *name)
{
	return metric_declaration(name) || (figure_find(name) && figure_find(name)->recipe) ||
	       g_regex_match_simple("^procps\\.|^lru_lock.estimate_ns$", name, 0, 0);
}

static void every_recipe_names_what_exists(void **state G_GNUC_UNUSED)
{
	learn_a_member_of_each_pattern();
	for_each(const struct figure *, figure, figures_all()) {
		const char *over = figure->parsed->over;

		assert_true(!over || streq(over, RECIPE_OVER_TIME) || is_known(over));
		for_each_value(const struct recipe_sum, sum, figure->parsed->sums)
			for_each_value(const struct recipe_term, term, sum->terms)
				assert_string_equal(is_known(term->name) ? "" : term->name, "");
	}
}

static void the_stall_chart_has_a_line_for_each_part_of_stall_time(void **state G_GNUC_UNUSED)
{
	const struct recipe_sum *sum = (void *)figure_find("stall.ns")->parsed->sums->data;

	assert_int_equal(sum->terms->len, 5);
	for_each_value(const struct recipe_term, term, sum->terms)
		assert_string_equal(figure_find(term->name)->in[LIST_CHART].key ?: "none",
				    "stalls");
}

static void add_cgroup(const char *scope, double stall_ns, double lock_ns, double refaults)
{
	add_in(scope, "reclaim.direct.ns", "ns", 0);
	add_in(scope, "reclaim.memcg.ns", "ns", stall_ns);
	add_in(scope, "lru_lock.wait_ns", "ns", lock_ns);
	add_in(scope, "memcg.workingset_refault", "pages", refaults);
}

static void a_trifling_wait_does_not_outrank_many_refaults(void **state G_GNUC_UNUSED)
{
	static const char *const order[] = { "cgroup:/stalled", "cgroup:/refaults", "cgroup:/brief",
					     "cgroup:/lock", "cgroup:/calm" };
	unsigned int suffering;

	add_cgroup("cgroup:/calm", 0, 0, 0);
	add_cgroup("cgroup:/lock", 0, 7000, 0);
	add_cgroup("cgroup:/brief", 7000, 0, 2000);
	add_cgroup("cgroup:/refaults", 0, 0, 10000);
	add_cgroup("cgroup:/stalled", 2e9, 0, 0);
	add_cgroup(SCOPE_WORKLOAD, 9e9, 0, 0);

	scoped(totals_free) struct totals *indexed = totals_new(g_array_copy(totals));
	g_autoptr(GPtrArray) ranking = ranking_of_cgroups(indexed, &suffering);

	assert_int_equal(ranking->len, G_N_ELEMENTS(order));
	assert_int_equal(suffering, 3);
	for (unsigned int i = 0; i < ranking->len; i++)
		assert_string_equal(((struct scope_totals *)ranking->pdata[i])->scope, order[i]);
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
	add_stack(profile, "shrink_inactive_list;shrink_folio_list", 4000);
	add_stack(profile, "rmqueue_bulk;_raw_spin_unlock_irqrestore", 50000);
	assert_near(lru_lock_estimate_ns(profile), 21, 0);
	profile->user_only = true;
	assert_true(isnan(lru_lock_estimate_ns(profile)));
}

static void the_lock_estimate_stays_a_bound_where_the_unlock_is_inlined(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();

	add_stack(profile, "pagevec_lru_move_fn;_raw_spin_unlock_irqrestore", 1);
	add_stack(profile, "shrink_lruvec;shrink_inactive_list", 20);
	add_stack(profile, "shrink_inactive_list;shrink_page_list", 300);
	add_stack(profile, "page_add_file_rmap;__mod_lruvec_state", 4000);
	assert_near(lru_lock_estimate_ns(profile), 21, 0);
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
		TEST(what_a_row_depends_on_is_a_figure),
		TEST(every_recipe_names_what_exists),
		TEST(the_stall_chart_has_a_line_for_each_part_of_stall_time),
		TEST(a_trifling_wait_does_not_outrank_many_refaults),
		TEST(the_lock_estimate_counts_only_lru_lock),
		TEST(the_lock_estimate_stays_a_bound_where_the_unlock_is_inlined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
