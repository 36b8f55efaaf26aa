// SPDX-License-Identifier: GPL-2.0-or-later
/* Figures that don't compare: by their meaning, by the audit, or by the error of an estimate. */
#include "compare_fixture.h"

#include "analyse/metrics.h"
#include "collect/probes/margins.h"

static void put_in(int64_t run, const char *scope, const char *name, double value)
{
	struct metric metric = *(metric_declaration(name) ?: &(struct metric){});

	metric.name = name;
	put(run, &metric, scope, value);
}

/* With a little noise, unless it is zero. Side a gets `a`, and side b `b`; NAN is not measured. */
static void put_sides(const char *name, double a, double b)
{
	for (int64_t run = 1; run <= 6; run++)
		if (!isnan(run <= 3 ? a : b))
			put_in(run, SCOPE_SYSTEM, name,
			       (run <= 3 ? a : b) * (1 + (double)(run % 3 - 1) / 1000));
}

static void set_probe(const char *name, const char *a, const char *b)
{
	for (int64_t run = 1; run <= 6; run++)
		assert_ok(store_probe_set(
			store, run, &(struct probe_status){ name, PROBE_ON, run <= 3 ? a : b }));
}

static const char *compare_figures(const char *globs)
{
	static GPtrArray *metrics;
	g_auto(GStrv) words = g_strsplit(globs, " ", -1);

	metrics = metrics ?: g_ptr_array_new();
	g_ptr_array_set_size(metrics, 0);
	for (char **word = words; *word; word++)
		g_ptr_array_add(metrics, (void *)text_intern(*word));
	return compare(.metrics = metrics);
}

/* "higher", "meaning faults.major" or "unchecked higher" */
static const char *outcome(const char *name)
{
	const struct compare_row *row = telemetry(name);
	const char *text = doubt_names[row->doubt.kind];

	if (!doubt_withholds(row->doubt))
		return text_both(text, " ", compare_verdict_names[row->verdict]);
	assert_int_equal(row->verdict, VERDICT_UNKNOWN);
	assert_true(isnan(row->change.diff) && isnan(row->pct) && isnan(row->change.p) &&
		    isnan(row->q));
	for_each(const struct quantity *, other, row->instead)
		text = text_both(text, " ", telemetry(other->name)->quantity->name);
	return text;
}
#define assert_outcome(name, expected) assert_string_equal(outcome(name), expected)

static void refaults_do_not_compare_between_lrus(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("mglru.enabled", "0x0006", "0x0007");
	put_sides("vmstat.workingset_refault", 9000, 1000);
	put_sides("vmstat.pgsteal_anon", 0, 0);
	put_sides("vmstat.pgsteal_file", 10000, 20000);
	put_sides("vmstat.pgmajfault", 500, 500);
	put_sides("vmstat.pgpgin", 4000, 8000);

	const char *page = compare_figures("pages.refaulted reclaim.refault_share");

	assert_outcome("pages.refaulted", "meaning vmstat.pgmajfault disk.read_bytes");
	assert_outcome("reclaim.refault_share", "meaning vmstat.pgmajfault disk.read_bytes");
	assert_outcome("disk.read_bytes", "higher");
	assert_says(page, "that of the classic LRU in a, but MGLRU in b. Go by vmstat.pgmajfault, "
			  "disk.read_bytes instead.");
	assert_says(page, "over 2 tests");
	/* Of two tests, the lesser p is doubled. */
	assert_near(telemetry("disk.read_bytes")->q / telemetry("disk.read_bytes")->change.p, 2,
		    1e-9);
	assert_true(doubt_withholds(
		compare_doubt(comparison, comparison->groups->pdata[0], "pages.refaulted")));
}

static void mglru_compares_with_itself_unless_it_counts_differently(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("counter.mglru_refault", "recent", "all");
	put_sides("vmstat.workingset_refault", 1000, 9000);
	put_sides("vmstat.pgmajfault", 500, 500);
	set_by_side("mglru.enabled", "0x0000", "0x0000");
	compare_figures("pages.refaulted");
	assert_outcome("pages.refaulted", "higher");
	assert_int_equal(comparison->telemetry->len, 1);
	set_by_side("mglru.enabled", "0x0007", "0x0001");
	assert_says(compare(), "only recent refaults in a, but all refaults in b");
	set_by_side("counter.mglru_refault", "all", "all");
	compare();
	assert_outcome("pages.refaulted", "higher");
}

static void one_odd_run_is_named_and_spoils_only_its_own_side(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("counter.pgfault", "faults", "faults");
	set_environment(5, "counter.pgfault", "attempts");
	put_sides("vmstat.pgfault", 1000, 2000);
	put_sides("fault.all.count", 1000, 1500);
	for (int i = 0; i < 3; i++) {
		const int64_t run = add_run("c", 100 + i);

		set_environment(run, "counter.pgfault", "faults");
		put_in(run, SCOPE_SYSTEM, "vmstat.pgfault", 3000 + i);
	}
	assert_says(compare(), "each fault once in runs 1-4, 6, but retries too in run 5");
	assert_outcome("vmstat.pgfault", "meaning fault.all.count");
	assert_int_equal(comparison->telemetry->len, 3);
	assert_int_equal(((struct compare_row *)comparison->telemetry->pdata[2])->verdict,
			 VERDICT_HIGHER);
}

static void pages_of_two_sizes_compare_as_bytes(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("kernel.page_size", "4096", "65536");
	put_sides("vmstat.pgscan_anon", 0, 0);
	put_sides("vmstat.pgsteal_anon", 0, 0);
	put_sides("vmstat.pgscan_file", 11000, 1100);
	put_sides("vmstat.pgsteal_file", 5500, 1100);
	put_sides("vmstat.pswpin", 0, 0);
	assert_says(compare(), "a page is 4 KiB in a, but 64 KiB in b");
	assert_outcome("pages.scanned", "meaning pages.scanned.bytes");
	assert_outcome("pages.scanned.bytes", "higher");
	assert_near(telemetry("pages.scanned.bytes")->variant.mean, 1100.0 * 65536 / 100, 1e-3);
	assert_near(telemetry("reclaim.efficiency")->change.diff, 50, 1e-9);
	assert_outcome("vmstat.pswpin", "unclear");
	compare_figures("pages.scanned.bytes");
	assert_outcome("pages.scanned.bytes", "higher");
	assert_int_equal(comparison->telemetry->len, 1);
}

static void the_counter_of_direct_reclaim_gives_way_to_the_figures(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_by_side("counter.pgscan_direct", "global", "with_limits");
	put_sides("vmstat.pgscan_direct", 0, 9000);
	put_sides("vmstat.pgscan_kswapd", 0, 0);
	put_sides("vmstat.pgscan_anon", 0, 0);
	put_sides("vmstat.pgscan_file", 9000, 9000);
	put_sides("vmstat.allocstall_normal", 0, 0);
	compare_figures("vmstat.pgscan_direct pages.scanned.limit");
	assert_outcome("vmstat.pgscan_direct", "meaning pages.scanned.direct pages.scanned");
	assert_outcome("pages.scanned.limit", "unclear");
	assert_outcome("pages.scanned.direct", "unclear");
}

static void a_method_takes_the_times_and_leaves_the_counts(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_probe("fault", "fentry", "tracepoint");
	set_probe("lru_lock", "fentry", "tracepoint");
	put_sides("fault.all.ns", 1e9, 2e9);
	put_sides("fault.all.count", 1e6, 2e6);
	put_sides("fault.anon.count", 1e6, 2e6);
	put_sides("fault.untimed.count", 0, 10);
	put_sides("lru_lock.wait_ns", 1e6, 2e6);
	put_sides("lru_lock.contended", 100, 200);
	for (int64_t run = 1; run <= 6; run++)
		put_series(run,
			   &(struct series){
				   &(struct metric){ "fault.all", METRIC_HISTOGRAM, "events" },
				   SCOPE_SYSTEM, NO_NODE, "", 1024, 2048 },
			   10, 110, 1e6);
	assert_says(compare_figures("*"), "faults are timed by fentry in a, but tracepoint in b");
	assert_outcome("fault.all.ns", "meaning fault.all.count");
	assert_outcome("fault.all.p99_ns", "meaning fault.all.count");
	assert_outcome("lru_lock.wait_ns", "meaning");
	assert_outcome("fault.anon.count", "higher");
	assert_outcome("lru_lock.contended", "higher");

	/* Unless it misses events. */
	put_series(4,
		   &(struct series){ metric_declaration("fault.untimed.count"), SCOPE_SYSTEM,
				     NO_NODE, "" },
		   0, 10, 1e5);
	assert_ok(store_probe_set(
		store, 4,
		&(struct probe_status){ "lru_lock", PROBE_ON, "tracepoint", "misses some" }));
	compare_figures("*");
	assert_outcome("fault.anon.count", "meaning fault.all.count");
	assert_outcome("lru_lock.contended", "meaning");
}

static void a_part_that_one_side_lacks_matters_only_if_there_is_any(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	put_sides("reclaim.direct.ns", 0, 0);
	put_sides("reclaim.memcg.ns", 1e9, 2e9);
	put_sides("memory_high.ns", NAN, 0);
	compare_figures("stall.ns");
	assert_outcome("stall.ns", "higher");
	put_series(
		4,
		&(struct series){ metric_declaration("memory_high.ns"), SCOPE_SYSTEM, NO_NODE, "" },
		0, 10, 1e9);
	compare_figures("stall.ns");
	assert_outcome("stall.ns", "meaning reclaim.memcg.ns");
}

static void an_old_recording_tells_by_its_series(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	put_sides("vmstat.pgfault", 1000, 2000);
	put_sides("vmstat.pgsteal_kswapd", 0, 0);
	put_sides("vmstat.pgsteal_khugepaged", NAN, 0);
	put_sides("vmstat.zswpwb", NAN, 0);
	put_sides("vmstat.nr_free_pages", 1000, 1000);
	put_sides("meminfo.MemFree", 4000, 16100);
	put_sides("vmstat.pswpin", 10, 20);
	put_sides("mglru.enabled", 0, 0);
	put_sides("vmstat.workingset_refault", 1000, 9000);

	const char *page = compare();

	assert_says(page, "retries too in a, but each fault once in b");
	assert_says(page, "a page is 4 KiB in a, but 16 KiB in b");
	assert_outcome("pages.refaulted", "meaning pages.refaulted.bytes");
}

static void what_cannot_be_told_is_said_only_if_the_kernels_differ(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	put_sides("vmstat.pgfault", 1000, 2000);
	put_sides("vmstat.pgmajfault", 100, 200);
	set_by_side("counter.pgfault", NULL, "faults");
	set_by_side("kernel.build", "#1", "#1");
	assert_silent_on(compare(), "(?)");
	set_by_side("kernel.build", "#1", "#2");
	assert_says(compare(), "Not checked (?) for vmstat.pgfault: the kernels differ, and not "
			       "every run tells whether pgfault counts retries.");
	assert_outcome("vmstat.pgfault", "unchecked higher");
	assert_outcome("vmstat.pgmajfault", "higher");
}

static void a_mismatch_in_one_run_takes_the_verdict(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	set_probe("reclaim_pages", "tracepoint", "tracepoint");
	put_sides("vmstat.pgscan_anon", 0, 0);
	put_sides("reclaim.scanned.anon", 0, 0);
	for (int64_t run = 1; run <= 6; run++) {
		const double pages = (run <= 3 ? 1e6 : 2e6) + (double)run;

		put_in(run, SCOPE_SYSTEM, "vmstat.pgscan_file", pages);
		put_in(run, SCOPE_SYSTEM, "reclaim.scanned.file", run == 5 ? pages * 0.8 : pages);
	}

	const char *page = compare_figures("reclaim.scanned.file pages.scanned");

	assert_says(page,
		    "Take care: run 5 fails its audit: in phase measure, the probe reclaim_pages");
	assert_says(page, "the probe reclaim_pages disagrees with the kernel's counters in run 5");
	assert_outcome("reclaim.scanned.file", "mismatch");
	assert_outcome("pages.scanned", "higher");

	g_autoptr(GPtrArray) excludes = strings_new();
	g_autoptr(GPtrArray) metrics = strings_new();

	strings_add(excludes, "5");
	strings_add(metrics, "reclaim.scanned.file");
	assert_silent_on(compare(.excludes = excludes, .metrics = metrics), "audit");
	assert_outcome("reclaim.scanned.file", "higher");
}

static void a_vague_run_leaves_its_side_unknown(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	put_sides("fault.all.ns", 1e9, 2e9);
	put_in(6, SCOPE_SYSTEM, margin_name(MARGIN_ABOVE, "fault.all.ns"), 9e9);
	assert_says(compare_figures("*"), "fault.all.ns 10.0 ms/s unknown");
	assert_outcome("fault.all.ns", "imprecise");
	assert_true(isnan(telemetry("fault.all.ns")->variant.mean));
	assert_int_equal(telemetry("fault.all.ns")->variant.n, 3);
	for_each(const struct compare_row *, row, comparison->telemetry)
		assert_false(metric_is_margin(row->quantity->name));
}

static void a_change_within_the_sampling_error_is_unclear(void **state G_GNUC_UNUSED)
{
	add_six_runs();
	put_sides("fault.all.ns", 1e9, 1.1e9);
	put_sides("fault.file.ns", 1e9, 1.5e9);
	put_sides(margin_name(MARGIN_BELOW, "fault.all.ns"), NAN, 0.2e9);
	put_sides(margin_name(MARGIN_BELOW, "fault.file.ns"), NAN, 0.2e9);
	compare_figures("fault.*.ns");
	assert_outcome("fault.all.ns", "unclear");
	assert_outcome("fault.file.ns", "higher");
	/* R: 2 * pnorm(-qnorm(0.975) / 2) */
	assert_near(telemetry("fault.all.ns")->change.p, 0.3271, 1e-4);
	assert_near(telemetry("fault.all.ns")->pct_low, -10, 1e-3);
	assert_near(telemetry("fault.all.ns")->pct_high, 30, 1e-3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COMPARE_TEST(refaults_do_not_compare_between_lrus),
		COMPARE_TEST(mglru_compares_with_itself_unless_it_counts_differently),
		COMPARE_TEST(one_odd_run_is_named_and_spoils_only_its_own_side),
		COMPARE_TEST(pages_of_two_sizes_compare_as_bytes),
		COMPARE_TEST(the_counter_of_direct_reclaim_gives_way_to_the_figures),
		COMPARE_TEST(a_method_takes_the_times_and_leaves_the_counts),
		COMPARE_TEST(a_part_that_one_side_lacks_matters_only_if_there_is_any),
		COMPARE_TEST(an_old_recording_tells_by_its_series),
		COMPARE_TEST(what_cannot_be_told_is_said_only_if_the_kernels_differ),
		COMPARE_TEST(a_mismatch_in_one_run_takes_the_verdict),
		COMPARE_TEST(a_vague_run_leaves_its_side_unknown),
		COMPARE_TEST(a_change_within_the_sampling_error_is_unclear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
