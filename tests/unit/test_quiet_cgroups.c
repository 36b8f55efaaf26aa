// SPDX-License-Identifier: GPL-2.0-or-later
/* A tree in which few cgroups are busy. Its files add up as the kernel's do. */
#include "cgroup_rig.h"

#include "base/file.h"
#include "base/units.h"

enum {
	FAMILIES = 10,
	CHILDREN = 30,
	QUIET_SAMPLES = 12, /* after so many, a cgroup that has stopped is on its shelf */
};

enum figure {
	FAULTS,
	SCANNED,
	DIRTY,
	CPU_US,
	BYTES,
	FIGURES
};

/* The last of a family is the parent. */
static uint64_t figures[FAMILIES][CHILDREN + 1][FIGURES];

static struct formatted path_of(int family, int child)
{
	return child == CHILDREN ? format_text("f%d", family)
				 : format_text("f%d/c%d", family, child);
}

static void write_files(int family, int child)
{
	const uint64_t *of = figures[family][child];
	const struct formatted path = path_of(family, child);
	g_autofree char *stat =
		g_strdup_printf("file_dirty %" PRIu64 "\npgfault %" PRIu64 "\npgscan %" PRIu64 "\n",
				of[DIRTY], of[FAULTS], of[SCANNED]);

	write_in(path.text, "memory.stat", stat);
	write_in(path.text, "cpu.stat", format_text("usage_usec %" PRIu64 "\n", of[CPU_US]).text);
	write_in(path.text, "memory.current", format_text("%" PRIu64 "\n", of[BYTES]).text);
}

static void add(int family, int child, enum figure figure, int64_t amount)
{
	figures[family][child][figure] += amount;
	figures[family][CHILDREN][figure] += amount;
	write_files(family, child);
	write_files(family, CHILDREN);
}

static void take_faults(int family, int child, int64_t faults)
{
	add(family, child, FAULTS, faults);
	add(family, child, CPU_US, 1);
}

static void take_samples(int count)
{
	while (count--)
		rig_sample();
}

static void open_tree(void)
{
	memset(figures, 0, sizeof(figures));
	mount_v2();
	for (int family = 0; family < FAMILIES; family++)
		for (int child = 0; child < CHILDREN; child++)
			add(family, child, FAULTS, 1000 + child);
	rig_open("memcg");
	rig_sample();
}

/* "SAMPLE|VALUE;..." for those that are not 0. The first sample after the snapshot is 1. */
static const char *changes(const char *metric, const char *path)
{
	g_autofree char *sql = g_strdup_printf(
		"SELECT CAST(time - 1000 AS INT), value FROM samples WHERE run_id = %" PRId64
		" AND metric = '%s' AND scope = 'cgroup:/%s' AND value IS NOT 0 ORDER BY 1",
		rig.run_id, metric, path);

	return sql_rows(rig.store, sql);
}

static uint64_t reads_so_far(void)
{
	g_autofree char *io = file_read("/proc/self/io");
	const char *line = io ? strstr(io, "syscr:") : NULL;

	if (!line) {
		print_message("this kernel does not count a process's reads\n");
		skip();
	}
	return line ? strtoull(line + strlen("syscr:"), NULL, 10) : 0;
}

static void a_quiet_tree_is_hardly_read_and_yet_has_every_value(void **state G_GNUC_UNUSED)
{
	open_tree();
	add(3, 4, BYTES, 8192);
	take_samples(QUIET_SAMPLES);

	const uint64_t before = reads_so_far();

	collector_sample(rig.collector);
	/* All files are 930 reads. These are the parents' signs, and 31 cgroups in their turn. */
	assert_in_range(reads_so_far() - before, 2 * FAMILIES, 130);
	assert_rows("SELECT count(*), count(value), sum(value) FROM samples", "20150|20150|196608");
}

static void a_burst_in_a_quiet_cgroup_keeps_its_time(void **state G_GNUC_UNUSED)
{
	open_tree();
	take_samples(3);
	take_faults(2, 7, 500);
	take_samples(2 * QUIET_SAMPLES);
	take_faults(2, 7, 60);
	take_faults(2, 8, 9);
	take_samples(2);
	assert_string_equal(changes("memcg.pgfault", "f2/c7"), "5|500;29|60");
	assert_string_equal(changes("memcg.pgfault", "f2/c8"), "29|9");
	assert_string_equal(changes("memcg.pgfault", "f2"), "5|500;29|69");
}

static void reclaim_from_a_cgroup_that_does_not_run_keeps_its_time(void **state G_GNUC_UNUSED)
{
	open_tree();
	for (int child = 0; child < 3; child++) {
		add(1, child, SCANNED, 40);
		add(1, child, BYTES, 4096);
	}
	take_samples(1);
	assert_rows("SELECT sum(value) FROM samples WHERE metric = 'memcg.pgscan'", "240");
}

static void writeback_in_a_cgroup_that_does_not_run_keeps_its_time(void **state G_GNUC_UNUSED)
{
	open_tree();
	for (int child = 0; child < 3; child++) {
		add(1, child, DIRTY, 1);
		take_faults(1, child, 1);
	}
	take_samples(2 * QUIET_SAMPLES);
	for (int child = 0; child < 3; child++)
		add(1, child, DIRTY, -1);
	take_samples(3);
	assert_rows("SELECT sum(value) FROM samples WHERE metric = 'memcg.file_dirty'", "144");
}

static void what_moves_no_sign_is_found_in_turn_or_as_its_phase_ends(void **state G_GNUC_UNUSED)
{
	static const char scanned[] =
		"SELECT sum(value) FROM samples WHERE metric = 'memcg.pgscan'";

	open_tree();
	for (int child = 0; child < CHILDREN; child++)
		add(5, child, SCANNED, 1);
	take_samples(10);
	assert_rows(scanned, "60");
	for (int child = 0; child < CHILDREN; child++)
		add(6, child, SCANNED, 1);
	rig.collector->ends_phase = true;
	rig_sample();
	assert_rows(scanned, "120");
}

static void a_level_lasts_through_a_long_rest_and_into_the_next_run(void **state G_GNUC_UNUSED)
{
	static const char levels[] = "SELECT run_id, value, count(*) FROM samples WHERE metric = "
				     "'memcg.current' AND scope = 'cgroup:/f0/c0' GROUP BY 1, 2";
	const struct new_run next = { .name = "next", .started = 1000, .status = RUN_RECORDING };

	open_tree();
	add(0, 0, BYTES, 4096);
	take_samples(400);
	assert_rows("SELECT changes FROM tail ORDER BY id DESC LIMIT 1", "");
	assert_ok(store_run_end(rig.store, rig.run_id, RUN_OK, 0));
	assert_ok(store_seal_all(rig.store));
	assert_ok(store_run_add(rig.store, &next, &rig.run_id));
	sampler_new_run(rig.sampler, rig.tick);
	assert_ok(store_tick_add(rig.store, rig.run_id, rig.tick, NULL));
	rig_sample();
	take_faults(0, 0, 7);
	rig_sample();
	assert_rows(levels, "1|0|1;1|4096|400;2|4096|2");
	assert_string_equal(changes("memcg.pgfault", "f0/c0"), "2|7");
}

static void other_sources_see_that_a_quiet_cgroup_gained_nothing(void **state G_GNUC_UNUSED)
{
	struct key_metric faults;
	uint64_t value = 1;

	open_tree();
	memcg_metric(&(struct key_line){ "pgfault", strlen("pgfault") }, &faults);
	collector_sample(rig.collector);
	assert_true(sampler_peek(rig.sampler, &faults.metric, "cgroup:/f4/c4", &value));
	assert_int_equal(value, 0);
}

static void a_kill_in_v1_counts_in_a_quiet_ancestor(void **state G_GNUC_UNUSED)
{
	mount_v1();
	write_in("a", "memory.stat", "total_rss 50\n");
	write_in("a", "memory.oom_control", "oom_kill 1\n");
	write_in("a/b", "memory.stat", "total_rss 50\n");
	write_in("a/b", "memory.oom_control", "oom_kill 5\n");
	rig_open("memcg");
	take_samples(2);
	write_in("a/b", "memory.oom_control", "oom_kill 7\n");
	take_samples(2);
	assert_values("memcg.oom_kill", "cgroup:/a", "0;0;2;0");
	assert_values("memcg.rss", "cgroup:/a", "50;50;50;50");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_quiet_tree_is_hardly_read_and_yet_has_every_value),
		RIG_TEST(a_burst_in_a_quiet_cgroup_keeps_its_time),
		RIG_TEST(reclaim_from_a_cgroup_that_does_not_run_keeps_its_time),
		RIG_TEST(writeback_in_a_cgroup_that_does_not_run_keeps_its_time),
		RIG_TEST(what_moves_no_sign_is_found_in_turn_or_as_its_phase_ends),
		RIG_TEST(a_level_lasts_through_a_long_rest_and_into_the_next_run),
		RIG_TEST(other_sources_see_that_a_quiet_cgroup_gained_nothing),
		RIG_TEST(a_kill_in_v1_counts_in_a_quiet_ancestor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
