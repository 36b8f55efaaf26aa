// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <bpf/btf.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "collect/environment/counters.h"
#include "collect/environment/environment.h"

DEFINE_CLEANUP(struct btf *, btf__free);

/* sha256sum of "abc" */
#define ABC_SHA256 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define SWAPS_HEADING "Filename\tType\tSize\tUsed\tPriority\n"

static void write_tree(const char *root, const struct pair *files)
{
	for (const struct pair *file = files; file->key; file++) {
		g_autofree char *path = g_build_filename(root, file->key, NULL);

		scratch_write(path, file->value);
	}
}

static GPtrArray *host_of(const char *root, const struct pair *files)
{
	GPtrArray *pairs = pairs_new();

	write_tree(root, files);
	environment_of_host(scratch_path(root), pairs);
	return pairs;
}

static void assert_value(const GPtrArray *pairs, const char *key, const char *expected)
{
	assert_string_equal(pairs_get(pairs, key) ?: "(missing)", expected ?: "(missing)");
}

static void host_settings_are_read(void **state G_GNUC_UNUSED)
{
	static const struct pair files[] = {
		{ "proc/sys/kernel/osrelease", "6.12.1\n" },
		{ "boot/config-6.12.1", "abc" },
		{ "proc/cmdline", "root=/dev/vda x=[1] quiet\n" },
		{ "proc/sys/vm/lowmem_reserve_ratio", "256\t256\t32\n" },
		{ "proc/sys/vm/drop_caches", "3\n" },
		{ "proc/cpuinfo", "model\t\t: 85\nmodel name\t: Some  CPU\n" },
		{ "proc/meminfo", "MemTotal:  2097152 kB\nMemFree: 5 kB\n" },
		{ "proc/swaps", SWAPS_HEADING },
		{ "sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n" },
		{ "sys/kernel/mm/transparent_hugepage/khugepaged/full_scans", "17\n" },
		{ "sys/kernel/mm/lru_gen/enabled", "0x0007\n" },
		{ "sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "powersave\n" },
		{ "sys/devices/system/cpu/cpufreq/policy1/scaling_governor", "performance\n" },
		{ "sys/devices/system/cpu/cpufreq/policy2/scaling_governor", "powersave\n" },
		{ "sys/devices/system/node/node1/cpulist", "4-7\n" },
		{ "sys/devices/system/node/node1/meminfo", "Node 1 MemTotal: 1048576 kB\n" },
		{},
	};
	g_autoptr(GPtrArray) pairs = host_of("host", files);

	assert_value(pairs, "kernel.release", "6.12.1");
	assert_value(pairs, "kernel.config_sha256", ABC_SHA256);
	assert_value(pairs, "kernel.cmdline", "root=/dev/vda x=[1] quiet");
	assert_value(pairs, "sysctl.vm.lowmem_reserve_ratio", "256 256 32");
	assert_value(pairs, "sysctl.vm.drop_caches", NULL);
	assert_value(pairs, "cpu.model", "Some CPU");
	assert_value(pairs, "memory.total", "2048 MiB");
	assert_value(pairs, "swap", "none");
	assert_value(pairs, "thp.enabled", "madvise");
	assert_value(pairs, "thp.khugepaged.full_scans", NULL);
	assert_value(pairs, "mglru.enabled", "0x0007");
	assert_value(pairs, "cpu.governor", "performance, powersave");
	assert_value(pairs, "numa.node1.cpulist", "4-7");
	assert_value(pairs, "numa.node1.memory", "1024 MiB");
}

static void a_compressed_config_has_the_hash_of_its_text(void **state G_GNUC_UNUSED)
{
	gzFile file = gzopen(scratch_write("packed/proc/config.gz", ""), "wb");

	gzputs(file, "abc");
	gzclose(file);

	g_autoptr(GPtrArray) pairs = host_of("packed", &(struct pair){});

	assert_value(pairs, "kernel.config_sha256", ABC_SHA256);
	assert_int_equal(pairs->len, 2); /* with the page size */
}

/* A kernel's BTF with one type, int, and these names beside it. */
static void write_btf(const char *root, const char *const *names)
{
	scoped(btf__free) struct btf *btf = btf__new_empty();
	uint32_t bytes;

	btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	for (; *names; names++)
		btf__add_str(btf, *names);

	const char *data = btf__raw_data(btf, &bytes);

	assert_true(g_file_set_contents(
		scratch_write(text_phrase("%s/sys/kernel/btf/vmlinux", root), ""), data, bytes,
		NULL));
}

static void what_counters_mean_is_told_by_features(void **state G_GNUC_UNUSED)
{
	static const struct pair old_files[] = {
		{ "proc/sys/kernel/osrelease", "7.9.0\n" },
		{ "sys/kernel/mm/lru_gen/enabled", "0x0000\n" },
		{ "sys/devices/system/node/node1/vmstat", "nr_free_pages 1\nnr_dirtied 2\n" },
		{},
	};
	static const struct pair new_files[] = {
		{ "proc/sys/kernel/osrelease", "5.14.0\n" },
		{ "sys/kernel/mm/lru_gen/enabled", "0x0007\n" },
		{ "sys/devices/system/node/node1/vmstat", "nr_free_pages 1\npgscan_direct 2\n" },
		{},
	};

	write_btf("old",
		  (const char *[]){ "FAULT_FLAG_VMA_LOCKED", "xworkingset_test_recent", NULL });
	write_btf("new", (const char *[]){ "FAULT_FLAG_VMA_LOCK", "workingset_test_recent", NULL });

	g_autoptr(GPtrArray) old = host_of("old", old_files);
	g_autoptr(GPtrArray) new = host_of("new", new_files);

	assert_value(old, "counter.pgfault", "attempts");
	assert_value(old, "counter.pgscan_direct", "global");
	assert_value(old, "counter.mglru_refault", "recent");
	assert_value(new, "counter.pgfault", "faults");
	assert_value(new, "counter.pgscan_direct", "with_limits");
	assert_value(new, "counter.mglru_refault", "all");
	assert_value(new, "kernel.page_size", text_phrase("%lu", getauxval(AT_PAGESZ)));
	assert_true(pgfault_counts_attempts(scratch_path("old")));
	assert_false(pgfault_counts_attempts(scratch_path("new")));
}

static void without_numa_or_whole_btf_only_what_is_sure_is_told(void **state G_GNUC_UNUSED)
{
	static const struct pair events[] = {
		{ "proc/vmstat", "nr_dirtied 1\npgpgin 2\npgscan_direct 3\n" }, {}
	};
	static const struct pair of_nodes[] = {
		{ "proc/vmstat", "nr_dirtied 1\npgscan_direct 3\npgpgin 2\n" }, {}
	};

	write_btf("cut", (const char *[]){ "FAULT_FLAG_VMA_LOCK", NULL });
	assert_int_equal(truncate(scratch_path("cut/sys/kernel/btf/vmlinux"), 45), 0);

	g_autoptr(GPtrArray) bare = host_of("bare", events);
	g_autoptr(GPtrArray) cut = host_of("cut", of_nodes);

	assert_value(bare, "counter.pgscan_direct", "global");
	assert_value(cut, "counter.pgscan_direct", "with_limits");
	assert_value(bare, "counter.pgfault", NULL);
	assert_value(cut, "counter.pgfault", NULL);
}

static void a_reboot_changes_nothing(void **state G_GNUC_UNUSED)
{
	static const struct pair before[] = {
		{ "proc/meminfo", "MemTotal: 2013700 kB\n" },
		{ "proc/sys/vm/user_reserve_kbytes", "60912\n" },
		{ "proc/swaps", SWAPS_HEADING "/dev/sda2 partition 1048572 0 -2\n"
					      "/dev/zram0 partition 524284 0 100\n" },
		{ "proc/1/mounts", "/dev/sda1 /my\\040data xfs rw,noatime 0 0\n"
				   "tmpfs /tmp tmpfs rw,size=1006848k,nr_inodes=251712 0 0\n" },
		{ "sys/fs/cgroup/system.slice/docker-0123456789abcdef.scope/memory.max", "4096\n" },
		{ "sys/fs/cgroup/session-1.scope/memory.max", "max\n" },
		{},
	};
	static const struct pair after[] = {
		{ "proc/meminfo", "MemTotal: 2012100 kB\n" },
		{ "proc/sys/vm/user_reserve_kbytes", "60870\n" },
		{ "proc/swaps", SWAPS_HEADING "/dev/zram1 partition 524284 77 100\n"
					      "/dev/sdb2 partition 1048572 900 -3\n" },
		{ "proc/1/mounts", "/dev/sdb1 /my\\040data xfs rw,noatime 0 0\n"
				   "tmpfs /run/user/1000 tmpfs rw 0 0\n"
				   "tmpfs /tmp tmpfs rw,size=1006048k,nr_inodes=251512 0 0\n" },
		{ "sys/fs/cgroup/system.slice/docker-fedcba9876543210.scope/memory.max", "4096\n" },
		{},
	};
	g_autoptr(GPtrArray) a = host_of("before", before);
	g_autoptr(GPtrArray) b = host_of("after", after);

	assert_value(a, "swap", "sd 1024 MiB, zram 512 MiB priority 100");
	assert_value(a, "mount:/my data", "xfs rw,noatime");
	assert_value(a, "cgroup:/system.slice/docker-*.scope/memory.max", "4096");
	assert_int_equal(a->len, b->len);
	for_each(const struct pair *, pair, a)
		assert_true(
			environment_same(pair->key, pair->value, pairs_get(b, pair->key) ?: ""));
}

static void settings_that_people_change_are_told_apart(void **state G_GNUC_UNUSED)
{
	assert_false(environment_same("sysctl.vm.swappiness", "199", "200"));
	assert_false(environment_same("memory.total", "2048 MiB", "1900 MiB"));
	assert_false(environment_same("mount:/", "ext4 rw", "ext4 rw,nobarrier"));
	assert_false(environment_same("mount:/", "ext4 commit=60", "ext4 commit=61"));
}

static void the_tightest_limit_above_the_process_binds_it(void **state G_GNUC_UNUSED)
{
	static const struct pair files[] = {
		{ "proc/self/status", "Cpus_allowed:\tf\nCpus_allowed_list:\t0-3\n" },
		{ "proc/self/cgroup", "4:cpu,cpuacct:/old\n0::/bench/run-7.scope\n" },
		{ "sys/fs/cgroup/bench/memory.max", "1000\n" },
		{ "sys/fs/cgroup/bench/memory.high", "max\n" },
		{ "sys/fs/cgroup/bench/run-7.scope/memory.max", "2000\n" },
		{ "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n" },
		{},
	};
	g_autoptr(GPtrArray) pairs = pairs_new();

	write_tree("process", files);
	environment_of_process(scratch_path("process"), (char *[]){ "sh", "-c", "a b", "", NULL },
			       pairs);
	assert_value(pairs, "command", "sh -c 'a b' ''");
	assert_value(pairs, "process.cpus", "0-3");
	assert_value(pairs, "process.cgroup.memory.max", "1000");
	assert_value(pairs, "process.cgroup.memory.high", NULL);
	assert_value(pairs, "process.cgroup.cpu.cfs_quota_us", "50000");
}

static void long_commands_stay_small_and_distinct(void **state G_GNUC_UNUSED)
{
	g_autofree char *word = g_strnfill(100000, 'x');
	g_autoptr(GPtrArray) a = pairs_new();
	g_autoptr(GPtrArray) b = pairs_new();

	environment_of_process("", (char *[]){ word, "1", NULL }, a);
	environment_of_process("", (char *[]){ word, "2", NULL }, b);
	assert_in_range(strlen(pairs_get(a, "command")), 1, 65535);
	assert_string_not_equal(pairs_get(a, "command"), pairs_get(b, "command"));
}

static void a_watched_folder_gives_hashes_and_small_texts(void **state G_GNUC_UNUSED)
{
	g_autofree char *large = g_strnfill(WATCH_TEXT_BYTES_MAX + 1, 'x');
	const struct pair files[] = {
		{ "sub/run.sh", "abc" }, { "large", large },	{ "binary", "\xff" },
		{ ".git/index", "1" },	 { "our.db-wal", "1" }, {},
	};
	g_autoptr(GPtrArray) pairs = pairs_new();

	write_tree("kit", files);
	assert_int_equal(chdir(scratch_path("")), 0);
	assert_int_equal(mkfifo("kit/fifo", 0600), 0);
	assert_int_equal(symlink("..", "kit/loop"), 0);
	assert_ok(environment_watch("./kit/", pairs));
	assert_value(pairs, "watch:kit", "folder");
	assert_value(pairs, "watch.sha256:kit/sub/run.sh", ABC_SHA256);
	assert_value(pairs, "watch.text:kit/sub/run.sh", "abc");
	assert_value(pairs, "watch.sha256:kit/loop", "link to ..");
	assert_non_null(pairs_get(pairs, "watch.sha256:kit/large"));
	assert_non_null(pairs_get(pairs, "watch.sha256:kit/binary"));
	assert_int_equal(pairs->len, 6);
	assert_fails_with(environment_watch("kit/fifo", pairs), "neither a file nor a folder");
}

static void a_watch_that_is_missing_or_too_large_is_refused(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) pairs = pairs_new();

	assert_fails_with(environment_watch(scratch_path("typo"), pairs), "typo");
	assert_int_equal(truncate(scratch_write("sparse", ""), WATCH_BYTES_MAX + 1), 0);
	assert_fails_with(environment_watch(scratch_path("sparse"), pairs), "more than 256 MiB");
	for (int i = 0; i <= WATCH_FILES_MAX; i++) {
		g_autofree char *name = g_strdup_printf("many/%d", i);

		scratch_write(name, "");
	}
	assert_fails_with(environment_watch(scratch_path("many"), pairs), "more than 1000 files");
}

static void command_lines_and_texts_are_private(void **state G_GNUC_UNUSED)
{
	assert_true(environment_is_private("command"));
	assert_true(environment_is_private("kernel.cmdline"));
	assert_true(environment_is_private("watch.text:a"));
	assert_false(environment_is_private("watch.sha256:a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(host_settings_are_read),
		cmocka_unit_test(a_compressed_config_has_the_hash_of_its_text),
		cmocka_unit_test(what_counters_mean_is_told_by_features),
		cmocka_unit_test(without_numa_or_whole_btf_only_what_is_sure_is_told),
		cmocka_unit_test(a_reboot_changes_nothing),
		cmocka_unit_test(settings_that_people_change_are_told_apart),
		cmocka_unit_test(the_tightest_limit_above_the_process_binds_it),
		cmocka_unit_test(long_commands_stay_small_and_distinct),
		cmocka_unit_test(a_watched_folder_gives_hashes_and_small_texts),
		cmocka_unit_test(a_watch_that_is_missing_or_too_large_is_refused),
		cmocka_unit_test(command_lines_and_texts_are_private),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
