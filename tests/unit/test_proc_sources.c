// SPDX-License-Identifier: GPL-2.0-or-later
#include "source_rig.h"

#include "collect/keys.h"

static void sample_file(const char *path, const char *text)
{
	rig_write(path, text);
	rig_sample();
}

static void a_counter_that_falls_is_unknown_once_and_never_negative(void **state G_GNUC_UNUSED)
{
	rig_write("proc/vmstat", "pgfault 1000\npgfree 9223372036854775900\n");
	rig_open("vmstat");
	sample_file("proc/vmstat", "pgfault 1500\npgfree 9223372036854775907\n");
	sample_file("proc/vmstat", "pgfault 20\npgfree 9223372036854775908\n");
	sample_file("proc/vmstat", "pgfault 50\npgfree 18446744073709551615\n");
	assert_values("vmstat.pgfault", "system", "500;NULL;30");
	assert_rows("SELECT value FROM samples WHERE metric = 'vmstat.pgfree' AND time < 1003",
		    "7;1");
	assert_rows("SELECT count(*) FROM samples WHERE value < 0", "0");
	assert_rows("SELECT kind, detail ->> 'metric' FROM events", "reset|vmstat.pgfault");
	assert_rows("SELECT value FROM vmstat WHERE name = 'pgfault' ORDER BY time",
		    "1000;1500;20;50");
}

static void of_a_repeated_key_the_first_is_kept(void **state G_GNUC_UNUSED)
{
	rig_write("proc/vmstat", "pgfault 10\nnr_dirty 4\npgfault 900\nnr_dirty 70\npgfree 1\n");
	rig_open("vmstat");
	sample_file("proc/vmstat", "pgfault 13\nnr_dirty 5\npgfault 990\nnr_dirty 80\npgfree 3\n");
	assert_values("vmstat.pgfault", "system", "3");
	assert_values("vmstat.nr_dirty", "system", "5");
	assert_values("vmstat.pgfree", "system", "2");
}

static void keys_may_move_appear_and_go(void **state G_GNUC_UNUSED)
{
	rig_write("proc/vmstat", "pgfault 10\npgfree 100\npswpin 5\n");
	rig_open("vmstat");
	sample_file("proc/vmstat", "novel 7\npgfree 103\npgfault 11\n");
	sample_file("proc/vmstat", "pgfault 13\nnovel 9\npgfree 107");
	assert_values("vmstat.pgfault", "system", "1;2");
	assert_values("vmstat.pgfree", "system", "3;4");
	assert_values("vmstat.novel", "system", "NULL;2");
	assert_values("vmstat.pswpin", "system", "");
}

static void a_damaged_line_or_file_gives_unknown_values(void **state G_GNUC_UNUSED)
{
	rig_write("proc/vmstat", "nr_dirty 1\nnr_shmem 1\n");
	rig_open("vmstat");
	sample_file("proc/vmstat", "nr_dirty 18446744073709551616\nnr_shmem 2\n");
	sample_file("proc/vmstat", "nr_dirty -3\nnr_shmem 3\n");
	assert_int_equal(truncate(rig_path("proc/vmstat"), 0), 0);
	rig_sample();
	sample_file("proc/vmstat", "nr_dirty 5\nnr_shmem 5\n");
	assert_values("vmstat.nr_dirty", "system", "NULL;NULL;NULL;5");
	assert_values("vmstat.nr_shmem", "system", "2;3;NULL;5");
}

static void a_file_of_many_pages_is_read_whole(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; i < 1500; i++)
		g_string_append_printf(text, "nr_some_long_key_%d %d\n", i, i);
	rig_write("proc/vmstat", text->str);
	rig_open("vmstat");
	rig_sample();
	assert_rows("SELECT count(*), sum(value) FROM samples", "1500|1124250");
}

static void vmstat_keys_have_the_kernels_kinds_and_units(void **state G_GNUC_UNUSED)
{
	static const struct metric expected[] = {
		{ "nr_free_pages", METRIC_GAUGE, "pages" },
		{ "nr_zone_inactive_file", METRIC_GAUGE, "pages" },
		{ "workingset_nodes", METRIC_GAUGE, "nodes" },
		{ "nr_kernel_stack", METRIC_GAUGE, "KiB" },
		{ "nr_anon_transparent_hugepages", METRIC_GAUGE, "hugepages" },
		{ "nr_file_pmdmapped", METRIC_GAUGE, "hugepages" },
		{ "nr_writeback", METRIC_GAUGE, "pages" },
		{ "nr_dirtied", METRIC_COUNTER, "pages" },
		{ "nr_written", METRIC_COUNTER, "pages" },
		{ "nr_throttled_written", METRIC_COUNTER, "pages" },
		{ "nr_vmscan_write", METRIC_COUNTER, "pages" },
		{ "nr_vmscan_immediate_reclaim", METRIC_COUNTER, "pages" },
		{ "nr_foll_pin_released", METRIC_COUNTER, "pages" },
		{ "nr_tlb_remote_flush", METRIC_COUNTER, "events" },
		{ "pgpgin", METRIC_COUNTER, "KiB" },
		{ "pgscan_direct", METRIC_COUNTER, "pages" },
		{ "pgscan_direct_throttle", METRIC_COUNTER, "events" },
		{ "workingset_nodereclaim", METRIC_COUNTER, "nodes" },
		{ "nrswpin", METRIC_COUNTER, NULL },
		{ "nr_never_heard_of", METRIC_GAUGE, NULL },
		{ "never_heard_of", METRIC_COUNTER, NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		const struct key_line line = { expected[i].name, strlen(expected[i].name) };
		struct key_metric found;

		vmstat_metric(&line, &found);
		if (found.metric.kind != expected[i].kind ||
		    g_strcmp0(found.metric.unit, expected[i].unit) != 0)
			assert_string_equal(found.name, "of another kind or unit");
	}
}

static void meminfo_keeps_its_names_and_units(void **state G_GNUC_UNUSED)
{
	rig_write("proc/meminfo", "Active(anon):    68 kB\nHugePages_Free:  3\nNovel: 9\n");
	rig_open("meminfo");
	rig_sample();
	assert_rows("SELECT name, kind, unit, value FROM metrics JOIN samples ON metric = name "
		    "ORDER BY name",
		    "meminfo.Active(anon)|gauge|KiB|68;meminfo.HugePages_Free|gauge|hugepages|3;"
		    "meminfo.Novel|gauge|NULL|9");
}

static void a_missing_file_is_reported_and_records_nothing(void **state G_GNUC_UNUSED)
{
	rig_open("psi");
	rig_sample();

	const struct probe_status *probe = probe_list_find(rig.collector->probes, "psi");

	assert_int_equal(probe->state, PROBE_UNAVAILABLE);
	assert_non_null(strstr(probe->reason, "psi=1"));
	assert_rows("SELECT count(*) FROM samples", "0");
}

static void a_source_can_be_switched_off(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) globs = g_ptr_array_new();

	g_ptr_array_add(globs, "vm*");
	rig.options.probes_off = globs;
	rig_write("proc/vmstat", "nr_dirty 1\n");
	rig_open("vmstat");
	rig_sample();
	assert_int_equal(probe_list_find(rig.collector->probes, "vmstat")->state, PROBE_OFF);
	assert_rows("SELECT count(*) FROM samples", "0");
}

static void pressure_gives_totals_but_not_the_undefined_cpu_line(void **state G_GNUC_UNUSED)
{
	rig_write("proc/pressure/memory", "some avg10=1.00 total=100\nfull avg10=0.50 total=40\n");
	rig_write("proc/pressure/cpu", "some avg10=0.00 total=5\nfull avg10=0.00 total=0\n");
	rig_open("psi");
	sample_file("proc/pressure/memory",
		    "some avg10=1.00 total=350\nfull avg10=0.50 total=50\n");
	assert_rows("SELECT metric, value FROM samples ORDER BY metric",
		    "psi.cpu.some_us|0;psi.memory.full_us|10;psi.memory.some_us|250");
}

static void iowait_that_dips_is_no_reset(void **state G_GNUC_UNUSED)
{
	rig_write("proc/stat", "cpu  10 0 20 300 40 0 0 0 0 0\ncpu0 1\nctxt 5\nprocs_running 2\n");
	rig_open("cpu");
	sample_file("proc/stat",
		    "cpu  15 0 21 395 39 0 0 0 0 0\ncpu0 1\nctxt 9\nprocs_running 3\n");
	sample_file("proc/stat",
		    "cpu  15 0 21 490 44 0 0 0 0 0\ncpu0 1\nctxt 9\nprocs_running 1\n");
	assert_values("cpu.user", "system", "5;0");
	assert_values("cpu.iowait", "system", "0;4");
	assert_values("cpu.context_switches", "system", "4;0");
	assert_values("cpu.running", "system", "3;1");
	assert_rows("SELECT count(*) FROM events", "0");
}

static void cpu_hotplug_gives_no_spike_of_idle_time(void **state G_GNUC_UNUSED)
{
	rig_write("proc/stat", "cpu  10 0 0 300 0\ncpu0 1\n");
	rig_open("cpu");
	sample_file("proc/stat", "cpu  11 0 0 90000 0\ncpu0 1\ncpu1 1\n");
	sample_file("proc/stat", "cpu  12 0 0 90200 0\ncpu0 1\ncpu1 1\n");
	sample_file("proc/stat", "cpu  13 0 0 90400 0\ncpu0 1\ncpu1 1\n");
	assert_values("cpu.idle", "system", "NULL;NULL;200");
	assert_values("cpu.user", "system", "1;1;1");
	assert_values("cpu.online", "system", "2;2;2");
	assert_values("cpu.steal", "system", "");
}

static void add_block_device(const char *name, const char *target)
{
	g_autofree char *link = g_build_filename(rig_path("sys/block"), name, NULL);

	assert_int_equal(g_mkdir_with_parents(rig_path("sys/block"), 0755), 0);
	assert_int_equal(symlink(target, link), 0);
}

static void disk_totals_count_each_write_once(void **state G_GNUC_UNUSED)
{
	add_block_device("sda", "../devices/pci0000:00/block/sda");
	add_block_device("cciss!c0d0", "../devices/pci0000:00/block/cciss!c0d0");
	add_block_device("dm-0", "../devices/virtual/block/dm-0");
	add_block_device("loop0", "../devices/virtual/block/loop0");
	rig_write("proc/diskstats", "   8  0 sda 1 0 8 1 10 0 80 4294967290 0 5 5\n"
				    "   8  1 sda1 1 0 8 1 10 0 80 5 0 5 5\n"
				    " 104  0 cciss/c0d0 1 0 8 1 0 0 0 0 0 5 5\n"
				    " 253  0 dm-0 1 0 8 1 10 0 80 5 0 5 5\n"
				    "   7  0 loop0 0 0 0 0 0 0 0 0 0 0 0\n");
	rig_open("disk");
	sample_file("proc/diskstats", "   8  0 sda 1 0 8 1 13 0 104 4 0 5 5\n"
				      "   8  1 sda1 1 0 8 1 13 0 104 5 0 5 5\n"
				      " 104  0 cciss/c0d0 1 0 8 1 1 0 8 0 0 5 5\n"
				      " 253  0 dm-0 1 0 8 1 13 0 104 5 0 5 5\n"
				      "   7  0 loop0 0 0 0 0 0 0 0 0 0 0 0\n");
	assert_rows("SELECT label, value FROM samples WHERE metric = 'disk.write_sectors' "
		    "ORDER BY label",
		    "|32;cciss/c0d0|8;dm-0|24;sda|24");
	assert_values("disk.write_ms", "system", "10");
}

static void a_disk_that_is_replaced_or_removed_gives_no_false_value(void **state G_GNUC_UNUSED)
{
	add_block_device("sda", "../devices/pci0000:00/block/sda");
	add_block_device("sdb", "../devices/pci0000:00/block/sdb");
	rig_write("proc/diskstats",
		  "8 0 sda 5 0 0 0 0 0 0 0 0 0 0\n8 16 sdb 90 0 0 9 0 0 0 0 0 0 0\n");
	rig_open("disk");
	sample_file("proc/diskstats",
		    "8 0 sda 6 0 0 0 0 0 0 0 0 0 0\n8 16 sdb 2 0 0 1 0 0 0 0 0 0 0\n");
	sample_file("proc/diskstats", "8 0 sda 9 0 0 0 0 0 0 0 0 0 0\n");
	assert_values("disk.reads", "system", "NULL;3");
	assert_values("disk.read_ms", "system", "NULL;0");
}

static void each_node_has_its_own_vmstat_series(void **state G_GNUC_UNUSED)
{
	rig_write("sys/devices/system/node/node0/vmstat", "nr_free_pages 7\nnuma_miss 1\n");
	rig_write("sys/devices/system/node/node12/vmstat", "nr_free_pages 8\nnuma_miss 1\n");
	rig_write("sys/devices/system/node/online", "0,12\n");
	rig_open("node");
	sample_file("sys/devices/system/node/node12/vmstat", "nr_free_pages 9\nnuma_miss 5\n");
	assert_rows("SELECT metric, node, value FROM samples ORDER BY 1, 2",
		    "vmstat.nr_free_pages|0|7;vmstat.nr_free_pages|12|9;"
		    "vmstat.numa_miss|0|0;vmstat.numa_miss|12|4");
	assert_rows("SELECT count(*) FROM vmstat", "0");
}

static void a_node_that_comes_online_later_is_recorded_from_then_on(void **state G_GNUC_UNUSED)
{
	rig_write("sys/devices/system/node/node0/vmstat", "nr_free_pages 7\n");
	rig_write("sys/devices/system/node/online", "0\n");
	rig_open("node");
	rig_sample();
	rig_write("sys/devices/system/node/node1/vmstat", "nr_free_pages 8\n");
	sample_file("sys/devices/system/node/online", "0-1\n");
	assert_rows("SELECT node, value FROM samples ORDER BY time, node", "0|7;0|7;1|8");
}

static void own_cost_leaves_out_the_writes_of_a_child(void **state G_GNUC_UNUSED)
{
	g_autofree char *command = g_strdup_printf(
		"dd if=/dev/zero of=%s bs=1M count=8 status=none", scratch_path("written"));

	rig_open("self");
	assert_true(g_spawn_command_line_sync(command, NULL, NULL, NULL, NULL));
	rig_sample();
	assert_rows(
		"SELECT count(*) FROM samples WHERE metric = 'self.written_bytes' AND value > 4e6",
		"0");
	assert_rows("SELECT metric FROM samples WHERE metric <> 'self.written_bytes' AND "
		    "value > 1000 ORDER BY metric",
		    "self.cpu_ns;self.rss_bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_counter_that_falls_is_unknown_once_and_never_negative),
		RIG_TEST(of_a_repeated_key_the_first_is_kept),
		RIG_TEST(keys_may_move_appear_and_go),
		RIG_TEST(a_damaged_line_or_file_gives_unknown_values),
		RIG_TEST(a_file_of_many_pages_is_read_whole),
		cmocka_unit_test(vmstat_keys_have_the_kernels_kinds_and_units),
		RIG_TEST(meminfo_keeps_its_names_and_units),
		RIG_TEST(a_missing_file_is_reported_and_records_nothing),
		RIG_TEST(a_source_can_be_switched_off),
		RIG_TEST(pressure_gives_totals_but_not_the_undefined_cpu_line),
		RIG_TEST(iowait_that_dips_is_no_reset),
		RIG_TEST(cpu_hotplug_gives_no_spike_of_idle_time),
		RIG_TEST(disk_totals_count_each_write_once),
		RIG_TEST(a_disk_that_is_replaced_or_removed_gives_no_false_value),
		RIG_TEST(each_node_has_its_own_vmstat_series),
		RIG_TEST(a_node_that_comes_online_later_is_recorded_from_then_on),
		RIG_TEST(own_cost_leaves_out_the_writes_of_a_child),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
