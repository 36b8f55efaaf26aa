// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Large folios, zswap, zram and zones on a generated tree, and the figures that are made of them.
 */
#include "source_rig.h"

#include "analyse/run/measure.h"

#define STATS(size, key) "sys/kernel/mm/transparent_hugepage/hugepages-" size "/stats/" key
#define ZRAM(device, file) "sys/devices/virtual/block/" device "/" file
#define LABELLED(metric)                                                                           \
	"SELECT label, value FROM totals WHERE metric = '" metric "' AND label != '' ORDER BY label"

static double figure(const char *name)
{
	const GPtrArray *runs;
	scoped(totals_free) struct totals *totals = NULL;

	assert_ok(store_runs(rig.store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(totals_read(rig.store, pick, NULL, &totals));
	return measure_named(totals->system, name).value;
}

static void each_size_has_its_counts_and_rates(void **state G_GNUC_UNUSED)
{
	static const char *const files[][3] = {
		{ STATS("64kB", "anon_fault_alloc"), "13\n", "1000\n" },
		{ STATS("64kB", "anon_fault_fallback"), "2\n", "40\n" },
		{ STATS("64kB", "split"), "0\n", "369\n" },
		{ STATS("64kB", "nr_anon"), "50\n", "7\n" },
		{ STATS("16kB", "anon_fault_alloc"), "0\n", "3\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		rig_write(files[i][0], files[i][1]);
	rig_open("mthp");
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		rig_write(files[i][0], files[i][2]);
	rig_sample();
	assert_rows(LABELLED("mthp.anon_fault_alloc"), "16kB|3;64kB|987");
	assert_values("mthp.anon_fault_alloc", SCOPE_SYSTEM, "990");
	assert_values("mthp.nr_anon", SCOPE_SYSTEM, "7");
	assert_float_equal(figure("mthp.fallback_rate:64kB"), 100.0 * 38 / 1025, 1e-4);
	assert_float_equal(figure("mthp.split_rate:64kB"), 100.0 * 369 / 987, 1e-4);
	assert_true(isnan(figure("mthp.fallback_rate:16kB")));
}

static void a_counter_at_zero_is_read_once_its_size_is_in_use(void **state G_GNUC_UNUSED)
{
	static const char *const files[] = {
		STATS("64kB", "anon_fault_fallback"),
		STATS("64kB", "anon_fault_fallback_charge"),
		STATS("16kB", "nr_anon"),
		STATS("16kB", "swpin"),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		rig_write(files[i], "0\n");
	rig_open("mthp");
	rig_sample();
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		rig_write(files[i], "5\n");
	rig_sample();
	rig_write(STATS("16kB", "swpin"), "7\n");
	rig_sample();
	assert_values("mthp.anon_fault_fallback_charge", SCOPE_SYSTEM, "0;5;0");
	assert_values("mthp.nr_anon", SCOPE_SYSTEM, "0;5;5");
	assert_values("mthp.swpin", SCOPE_SYSTEM, "0;5;2");
}

static void a_first_count_without_a_sign_is_late_but_in_its_phase(void **state G_GNUC_UNUSED)
{
	rig_write(STATS("16kB", "split_failed"), "0\n");
	rig_write(STATS("64kB", "split_failed"), "0\n");
	rig_open("mthp");
	rig_write(STATS("16kB", "split_failed"), "3\n");
	rig_sample();
	rig.collector->ends_phase = true;
	rig_sample();
	rig.collector->ends_phase = false;
	rig_write(STATS("16kB", "split_failed"), "4\n");
	rig_write(STATS("64kB", "split_failed"), "20\n");
	for (int i = 0; i < 8; i++)
		rig_sample();
	assert_values("mthp.split_failed", SCOPE_SYSTEM, "0;3;1;0;0;0;0;0;20;0");
}

static void zswaps_folder_is_found_when_it_appears(void **state G_GNUC_UNUSED)
{
	rig_write("sys/kernel/debug/other/file", "");
	rig_open("zswap");
	rig_sample();
	rig_write("sys/kernel/debug/zswap/reject_compress_poor", "4\n");
	rig_write("sys/kernel/debug/zswap/stored_pages", "9\n");
	rig_sample();
	rig_write("sys/kernel/debug/zswap/reject_compress_poor", "10\n");
	rig_sample();
	assert_values("zswap.reject_compress_poor", SCOPE_SYSTEM, "NULL;6");
	assert_values("zswap.stored_pages", SCOPE_SYSTEM, "9;9");
}

static void zram_has_its_columns_and_an_older_kernels_short_row(void **state G_GNUC_UNUSED)
{
	rig_write(ZRAM("zram0", "mm_stat"), "0 0 0 0 0 0 0 0\n");
	rig_write(ZRAM("zram0", "stat"), "1 0 8 0 1 0 8 0 0 0 0\n");
	rig_open("zram");
	rig_write(ZRAM("zram0", "mm_stat"), "  40960   9000  10240  0  10240  1  0  2\n");
	rig_write(ZRAM("zram0", "stat"), "3 0 24 0 11 0 88 0 0 0 0\n");
	rig_sample();
	assert_rows(LABELLED("zram.write_sectors"), "zram0|80");
	assert_values("zram.huge_pages", SCOPE_SYSTEM, "2");
	assert_values("zram.huge_pages_since", SCOPE_SYSTEM, "");
	assert_float_equal(figure("zram.read_bytes"), 8192, 0);
	assert_float_equal(figure("zram.ratio"), 4, 1e-6);
}

static void an_unused_zram_device_is_read_from_its_first_write_on(void **state G_GNUC_UNUSED)
{
	rig_write(ZRAM("zram0", "mm_stat"), "0 0 0\n");
	rig_write(ZRAM("zram0", "stat"), "0 0 0 0 0 0 0 0 0 0 0\n");
	rig_open("zram");
	/* No kernel does this. It shows that the file rests. */
	rig_write(ZRAM("zram0", "mm_stat"), "4096 1 1\n");
	rig_sample();
	rig_write(ZRAM("zram0", "stat"), "0 0 0 0 1 0 8 0 0 0 0\n");
	rig_sample();
	/* Swap frees its slots without any I/O. */
	rig_write(ZRAM("zram0", "mm_stat"), "0 0 0\n");
	rig_sample();
	assert_values("zram.orig_data_size", SCOPE_SYSTEM, "0;4096;0");
}

static void a_level_at_zero_is_read_while_its_size_is_in_use(void **state G_GNUC_UNUSED)
{
	rig_write(STATS("64kB", "nr_anon"), "3\n");
	rig_write(STATS("64kB", "nr_anon_partially_mapped"), "0\n");
	rig_open("mthp");
	rig_sample();
	rig_write(STATS("64kB", "nr_anon_partially_mapped"), "1\n");
	rig_sample();
	assert_values("mthp.nr_anon_partially_mapped", SCOPE_SYSTEM, "0;1");
}

static void a_zram_device_that_goes_leaves_no_zeros(void **state G_GNUC_UNUSED)
{
	rig_write(ZRAM("zram0", "mm_stat"), "4096 1 1\n");
	rig_open("zram");
	rig_sample();
	assert_int_equal(unlink(rig_path(ZRAM("zram0", "mm_stat"))), 0);
	assert_int_equal(rmdir(rig_path(ZRAM("zram0", ""))), 0);
	rig_sample();
	assert_values("zram.orig_data_size", SCOPE_SYSTEM, "4096");
}

static void write_zoneinfo(unsigned int boost, unsigned int min)
{
	g_autofree char *text = g_strdup_printf(
		"Node 0, zone   Normal\n  per-node stats\n      nr_inactive_anon 5\n  pages free     1\n"
		"        boost    %u\n        min      %u\n        low      %u\n        high     %u\n"
		"  pagesets\n    cpu: 0\n              high:  378\n"
		"Node 0, zone  Movable\n  pages free     0\n        min      32\n        low      32\n        high     32\n"
		"Node 1, zone   Normal\n  pages free     1\n        min      10\n        low      20\n        high     30\n",
		boost, min + boost, 2 * min + boost, 3 * min + boost);

	rig_write("proc/zoneinfo", text);
	rig_write("proc/sys/vm/min_free_kbytes", format_text("%u\n", min).text);
}

static void zones_have_their_orders_and_distances(void **state G_GNUC_UNUSED)
{
	rig_write("proc/buddyinfo", "Node 0, zone   Normal  8 0 0 0 2 0 0 0 0 1 1 \n"
				    "Node 1, zone   Normal  4 4 0 0 0 0 0 0 0 0 0 \n");
	write_zoneinfo(500, 100);
	rig_open("zones");
	rig_sample();
	assert_float_equal(figure("zone.free_pages:0/Normal"), 1576, 0);
	assert_float_equal(figure("zone.above_low:0/Normal"), 1376, 0);
	assert_float_equal(figure("zone.above_high:1/Normal"), -18, 0);
	assert_float_equal(figure("zone.order9_share:0/Normal"), 100.0 * 1536 / 1576, 1e-4);
	assert_float_equal(figure("pages.free.order1_3"), 8, 0);
	assert_values("zone.min_pages", SCOPE_SYSTEM, "110");

	write_zoneinfo(0, 300);
	rig_sample();
	assert_values("zone.min_pages", SCOPE_SYSTEM, "110;310");
}

static void zones_that_are_dear_to_read_are_unknown_between_readings(void **state G_GNUC_UNUSED)
{
	g_autofree char *padding = g_strnfill(15 << 20, ' ');
	g_autofree char *text = g_strconcat("Node 0, zone Normal 8\n", padding, NULL);

	rig_write("proc/buddyinfo", text);
	rig_open("zones");
	for (int i = 0; i < 20; i++)
		rig_sample();
	assert_true(g_str_has_suffix(rig_values("zone.free_pages", SCOPE_SYSTEM), "NULL;NULL"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(each_size_has_its_counts_and_rates),
		RIG_TEST(a_counter_at_zero_is_read_once_its_size_is_in_use),
		RIG_TEST(a_first_count_without_a_sign_is_late_but_in_its_phase),
		RIG_TEST(zswaps_folder_is_found_when_it_appears),
		RIG_TEST(zram_has_its_columns_and_an_older_kernels_short_row),
		RIG_TEST(an_unused_zram_device_is_read_from_its_first_write_on),
		RIG_TEST(a_level_at_zero_is_read_while_its_size_is_in_use),
		RIG_TEST(a_zram_device_that_goes_leaves_no_zeros),
		RIG_TEST(zones_have_their_orders_and_distances),
		RIG_TEST(zones_that_are_dear_to_read_are_unknown_between_readings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
