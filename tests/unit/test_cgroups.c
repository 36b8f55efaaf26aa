// SPDX-License-Identifier: GPL-2.0-or-later
#include "cgroup_rig.h"

#include <sys/resource.h>
#include <sys/stat.h>

static void set_faults(const char *cgroup, unsigned int faults)
{
	g_autofree char *text = g_strdup_printf("anon 4096\npgfault %u\n", faults);

	write_in(cgroup, "memory.stat", text);
}

static void remove_cgroup(const char *cgroup)
{
	g_autofree char *directory = g_build_filename(rig_path("cg"), cgroup, NULL);
	g_autofree char *stat = g_build_filename(directory, "memory.stat", NULL);

	assert_int_equal(unlink(stat), 0);
	assert_int_equal(rmdir(directory), 0);
}

static uint64_t inode_of(const char *path)
{
	struct stat status = {};

	assert_int_equal(stat(rig_path(path), &status), 0);
	return status.st_ino;
}

#define SCOPES "SELECT DISTINCT scope FROM samples ORDER BY scope"

static void v2_files_become_metrics_of_the_right_kind(void **state G_GNUC_UNUSED)
{
	mount_v2();
	write_in("a", "memory.stat", "file 8192\npgscan 5\nzswpin 1\nnovel 70\npgnovel 1\n");
	write_in("a", "memory.events", "max 1\nfresh_event 2\n");
	write_in("a", "memory.current", "12288\n");
	write_in("a", "memory.pressure", "some avg10=0.00 total=10\nfull avg10=0.00 total=5\n");
	rig_open("memcg");
	write_in("a", "memory.stat", "file 4096\npgscan 8\nzswpin 5\nnovel 60\npgnovel 7\n");
	write_in("a", "memory.events", "max 3\nfresh_event 3\n");
	write_in("a", "memory.pressure", "some avg10=0.00 total=30\nfull avg10=0.00 total=6\n");
	rig_sample();
	assert_rows("SELECT metric, value FROM samples WHERE scope = 'cgroup:/a' ORDER BY metric",
		    "memcg.current|12288;memcg.file|4096;memcg.fresh_event|1;memcg.max|2;"
		    "memcg.novel|60;memcg.pgnovel|6;memcg.pgscan|3;memcg.zswpin|4;"
		    "psi.memory.full_us|1;psi.memory.some_us|20");
}

static void
cpu_and_io_are_recorded_and_a_virtual_device_counts_on_its_disk_alone(void **state G_GNUC_UNUSED)
{
	mount_v2();
	rig_write("sys/dev/block/other", "");
	assert_int_equal(
		symlink("../../devices/virtual/block/dm-0", rig_path("sys/dev/block/253:0")), 0);
	write_in("a", "memory.stat", "");
	write_in("a", "cpu.stat", "usage_usec 100\nnr_throttled 1\n");
	write_in("a", "cpu.pressure", "some avg10=0.00 total=10\nfull avg10=0.00 total=5\n");
	write_in("a", "io.stat", "");
	rig_open("memcg");
	write_in("a", "cpu.stat", "usage_usec 350\nnr_throttled 3\n");
	write_in("a", "cpu.pressure", "some avg10=0.00 total=17\nfull avg10=0.00 total=6\n");
	write_in(
		"a", "io.stat",
		"253:0 rbytes=4096 wbytes=0 rios=1\n8:0 rbytes=4096 wbytes=512 rios=1 wios=1 cost.usage=9\n8:16 \n8:32 rbytes=100 rios=2\n");
	rig_sample();
	assert_rows("SELECT metric, value FROM samples WHERE value > 0 ORDER BY metric",
		    "cgroup.cpu.nr_throttled|2;cgroup.cpu.usage_usec|250;cgroup.io.rbytes|4196;"
		    "cgroup.io.rios|3;cgroup.io.wbytes|512;cgroup.io.wios|1;psi.cpu.some_us|7");
}

static void a_hybrid_host_uses_the_hierarchy_with_the_controller(void **state G_GNUC_UNUSED)
{
	rig_write("proc/self/mountinfo",
		  "29 20 0:25 / /unified rw - cgroup2 cgroup2 rw,memory_recursiveprot\n"
		  "31 20 0:27 / /cpuset rw - cgroup cgroup rw,cpuset,name=memory\n"
		  "32 20 0:36 /a /bound rw - cgroup cgroup rw,memory\n"
		  "33 20 0:36 / /mem\\040ory rw - cgroup cgroup rw,memory\n");
	rig_write("proc/self/cgroup", "4:memory:/a\n0::/init.scope\n");
	rig_write("unified/cgroup.controllers", "hugetlb\n");
	rig_write("unified/init.scope/cgroup.procs", "");
	rig_write("mem ory/release_agent", "");
	rig_write("mem ory/a/memory.stat", "total_rss 4096\n");
	rig_open("memcg");
	rig_sample();
	assert_int_equal(cgroups_version(rig.collector->cgroups), 1);

	const struct cgroup *root = cgroups_all(rig.collector->cgroups)->pdata[0];

	assert_string_equal(root->directory, rig_path("mem ory"));
	assert_rows(SCOPES, "cgroup:/a");
}

static void v1_metrics_include_descendants(void **state G_GNUC_UNUSED)
{
	mount_v1();
	rig.options.cgroup_depth = 1;
	write_in("a", "memory.stat", "rss 1\npgfault 1\ntotal_rss 50\ntotal_pgfault 10\n");
	write_in("a", "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n");
	write_in("a/deep", "memory.stat", "total_rss 49\n");
	write_in("a/deep", "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 5\n");
	rig_open("memcg");
	write_in("a", "memory.stat", "rss 2\npgfault 2\ntotal_rss 60\ntotal_pgfault 17\n");
	write_in("a", "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
	write_in("a/deep", "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 7\n");
	rig_sample();
	assert_rows("SELECT scope, metric, value FROM samples ORDER BY 1, 2",
		    "cgroup:/a|memcg.oom_kill|3;cgroup:/a|memcg.pgfault|7;cgroup:/a|memcg.rss|60");
}

static void without_a_memory_controller_the_probe_says_so(void **state G_GNUC_UNUSED)
{
	rig_write("proc/self/mountinfo", V2_MOUNT);
	rig_write("cg/cgroup.controllers", "cpu pids\n");
	rig_open("memcg");
	assert_int_equal(probe_list_find(rig.collector->probes, "memcg")->state, PROBE_UNAVAILABLE);
	assert_int_equal(cgroups_all(rig.collector->cgroups)->len, 0);
}

static void a_cgroup_made_again_adds_up_under_its_path(void **state G_GNUC_UNUSED)
{
	mount_v2();
	rig_open("memcg");
	set_faults("bench", 7);
	rig_sample();
	remove_cgroup("bench");
	set_faults("bench", 3);
	rig_sample();
	remove_cgroup("bench");
	rig_sample();
	set_faults("bench", 20);
	rig_sample();
	assert_values("memcg.pgfault", "cgroup:/bench", "7;3;20");
	assert_values("memcg.anon", "cgroup:/bench", "4096;4096;4096");
	assert_rows("SELECT count(*) FROM events", "0");
}

static void a_reused_inode_number_is_still_a_new_cgroup(void **state G_GNUC_UNUSED)
{
	mount_v2();
	set_faults("a", 0);
	rig_open("none");
	remove_cgroup("a");
	set_faults("a", 0);
	rig_sample();

	const struct cgroup *again = cgroups_find(rig.collector->cgroups, inode_of("cg/a"));

	assert_true(again->fresh && !again->removed);
	assert_int_equal(cgroups_all(rig.collector->cgroups)->len, 3);
	rig_sample();
	assert_ptr_equal(cgroups_find(rig.collector->cgroups, inode_of("cg/a")), again);
	assert_int_equal(cgroups_all(rig.collector->cgroups)->len, 2);
}

static void a_renamed_cgroup_gives_no_spike(void **state G_GNUC_UNUSED)
{
	mount_v2();
	set_faults("old", 1000);
	set_faults("old/child", 500);
	rig_open("memcg");
	assert_int_equal(rename(rig_path("cg/old"), rig_path("cg/new")), 0);
	rig_sample();
	set_faults("new", 1004);
	set_faults("new/child/more", 2);
	rig_sample();
	assert_values("memcg.pgfault", "cgroup:/new", "NULL;4");
	assert_values("memcg.pgfault", "cgroup:/new/child", "NULL;0");
	assert_values("memcg.pgfault", "cgroup:/new/child/more", "2");
	assert_values("memcg.pgfault", "cgroup:/old", "");
}

static void a_removed_cgroup_is_found_for_one_more_sample(void **state G_GNUC_UNUSED)
{
	mount_v2();
	set_faults("a", 0);
	set_faults("a/b", 0);
	rig_open("memcg");

	const struct cgroups *cgroups = rig.collector->cgroups;
	const uint64_t id = inode_of("cg/a/b"), generation = cgroups_generation(cgroups);

	rig_sample();
	assert_int_equal(cgroups_generation(cgroups), generation);
	assert_string_equal(cgroups_find(cgroups, id)->parent->scope, "cgroup:/a");
	remove_cgroup("a/b");
	remove_cgroup("a");
	rig_sample();
	assert_true(cgroups_find(cgroups, id)->removed);
	assert_int_not_equal(cgroups_generation(cgroups), generation);
	rig_sample();
	assert_null(cgroups_find(cgroups, id));
}

static void a_directory_counts_while_it_has_the_controller(void **state G_GNUC_UNUSED)
{
	mount_v2();
	set_faults("a", 0);
	write_in("a/b", "memory.pressure", "some avg10=0.00 total=9000000\n");
	rig_open("memcg");
	rig_sample();
	assert_rows(SCOPES, "cgroup:/a");
	set_faults("a/b", 6);
	write_in("a", "cgroup.subtree_control", "+memory");
	rig_sample();
	assert_int_equal(unlink(rig_path("cg/a/b/memory.stat")), 0);
	write_in("a", "cgroup.subtree_control", "-memory");
	rig_sample();
	assert_values("memcg.pgfault", "cgroup:/a/b", "6");
	assert_values("psi.memory.some_us", "cgroup:/a/b", "NULL");
}

static void globs_and_depth_choose_what_is_kept(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) globs = g_ptr_array_new();

	mount_v2();
	rig.options.cgroup_depth = 2;
	rig_open("memcg");

	const struct cgroups *cgroups = rig.collector->cgroups;

	assert_true(cgroups_keeps(cgroups, "/a/b"));
	assert_false(cgroups_keeps(cgroups, "/a/b/c"));
	assert_false(cgroups_keeps(cgroups, "/"));
	rig.collector->options.cgroup_globs = globs;
	g_ptr_array_add(globs, "bench*");
	g_ptr_array_add(globs, "cgroup:/x/y/z*");
	g_ptr_array_add(globs, "/");
	assert_true(cgroups_keeps(cgroups, "/bench1/job"));
	assert_false(cgroups_keeps(cgroups, "/bench1/job/deeper"));
	assert_true(cgroups_keeps(cgroups, "/x/y/z"));
	assert_false(cgroups_keeps(cgroups, "/x/y"));
	assert_true(cgroups_keeps(cgroups, "/"));
	g_ptr_array_add(globs, "/slash/");
	assert_true(cgroups_keeps(cgroups, "/slash"));
}

static void in_a_container_the_root_is_an_ordinary_cgroup(void **state G_GNUC_UNUSED)
{
	rig_write("proc/self/mountinfo",
		  "40 36 0:36 /docker/abc /cg rw - cgroup cgroup rw,memory\n");
	write_in("", "memory.stat", "total_rss 1\n");
	write_in("job", "memory.stat", "total_rss 1\n");
	rig_open("memcg");
	rig_sample();
	assert_rows(SCOPES, "cgroup:/docker/abc;cgroup:/docker/abc/job");
}

static void more_cgroups_than_descriptors_are_all_read(void **state G_GNUC_UNUSED)
{
	struct rlimit before;

	mount_v2();
	for (int i = 0; i < 300; i++) {
		g_autofree char *name = g_strdup_printf("job%d", i);

		set_faults(name, 0);
	}
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 200, before.rlim_max }), 0);
	rig_open("memcg");
	rig_sample();
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
	assert_rows("SELECT count(value) FROM samples WHERE metric = 'memcg.pgfault'", "300");
}

static unsigned int open_descriptors(void)
{
	g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned int count = 0;

	while (g_dir_read_name(listing))
		count++;
	return count;
}

static void short_lived_cgroups_leave_nothing_behind(void **state G_GNUC_UNUSED)
{
	mount_v2();
	rig_open("memcg");

	const unsigned int descriptors = open_descriptors();

	for (int i = 0; i < 5000; i++) {
		g_autofree char *name = g_strdup_printf("job%d", i);

		set_faults(name, 1);
		if (i % 20 == 0)
			rig_sample();
		remove_cgroup(name);
	}
	rig_sample();
	rig_sample();
	assert_int_equal(cgroups_all(rig.collector->cgroups)->len, 1);
	assert_int_equal(open_descriptors(), descriptors);
	assert_rows("SELECT sum(value) FROM samples WHERE metric = 'memcg.pgfault'", "250");
}

static void a_cgroup_is_found_after_events_were_lost(void **state G_GNUC_UNUSED)
{
	g_autofree char *limit = NULL;

	assert_true(
		g_file_get_contents("/proc/sys/fs/inotify/max_queued_events", &limit, NULL, NULL));
	mount_v2();
	set_faults("quiet", 0);
	rig_open("memcg");

	const char *const noise[] = { rig_path("cg/one"), rig_path("cg/two") };

	/* Alternating names keep the kernel from merging the events. */
	for (uint64_t i = 0; i <= MIN(g_ascii_strtoull(limit, NULL, 10), 100000); i++)
		assert_int_equal(fclose(fopen(noise[i % 2], "ae")), 0);
	set_faults("quiet/late", 4);
	rig_sample();
	assert_values("memcg.pgfault", "cgroup:/quiet/late", "4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(v2_files_become_metrics_of_the_right_kind),
		RIG_TEST(cpu_and_io_are_recorded_and_a_virtual_device_counts_on_its_disk_alone),
		RIG_TEST(a_hybrid_host_uses_the_hierarchy_with_the_controller),
		RIG_TEST(v1_metrics_include_descendants),
		RIG_TEST(without_a_memory_controller_the_probe_says_so),
		RIG_TEST(a_cgroup_made_again_adds_up_under_its_path),
		RIG_TEST(a_reused_inode_number_is_still_a_new_cgroup),
		RIG_TEST(a_renamed_cgroup_gives_no_spike),
		RIG_TEST(a_removed_cgroup_is_found_for_one_more_sample),
		RIG_TEST(a_directory_counts_while_it_has_the_controller),
		RIG_TEST(globs_and_depth_choose_what_is_kept),
		RIG_TEST(in_a_container_the_root_is_an_ordinary_cgroup),
		RIG_TEST(more_cgroups_than_descriptors_are_all_read),
		RIG_TEST(short_lived_cgroups_leave_nothing_behind),
		RIG_TEST(a_cgroup_is_found_after_events_were_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
