// SPDX-License-Identifier: GPL-2.0-or-later
/* `setting` events for the limits of cgroups, and the bounds on them. */
#include "source_rig.h"

#define CHANGES(what) "SELECT " what " FROM events WHERE kind = 'setting'"
#define LOSSES "SELECT detail FROM events WHERE kind = 'lost'"

static void write_number(unsigned int cgroup, const char *file, uint64_t number)
{
	g_autofree char *path = g_strdup_printf("cg/%u/%s", cgroup, file);
	g_autofree char *text = g_strdup_printf("%" PRIu64 "\n", number);

	rig_write(path, text);
}

static void open_v2(unsigned int cgroups)
{
	rig_write("proc/self/mountinfo", "30 20 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
	rig_write("cg/cgroup.controllers", "memory\n");
	for (unsigned int i = 0; i < cgroups; i++)
		write_number(i, "memory.stat", 0);
	rig_open("limits");
}

static void end_phase(void)
{
	rig.collector->ends_phase = true;
	rig_sample();
	rig.collector->ends_phase = false;
}

static void a_restless_limit_is_cut_off_until_the_next_phase(void **state G_GNUC_UNUSED)
{
	open_v2(2);
	for (unsigned int i = 1; i <= 25; i++) {
		write_number(0, "memory.high", i);
		rig_sample();
	}
	write_number(1, "memory.high", 7);
	end_phase();
	assert_rows(CHANGES("count(*)"), "21");
	assert_rows(LOSSES, "{\"what\":\"setting_events\",\"count\":5}");
	write_number(0, "memory.high", 26);
	end_phase();
	assert_rows(CHANGES("detail") " ORDER BY time DESC LIMIT 1",
		    "{\"key\":\"cgroup:/0/memory.high\",\"from\":\"25\",\"to\":\"26\"}");
}

static void a_phase_has_a_bounded_number_of_events(void **state G_GNUC_UNUSED)
{
	open_v2(230);
	for (unsigned int i = 0; i < 230; i++)
		write_number(i, "memory.max", 4096);
	end_phase();
	assert_rows(CHANGES("count(*)"), "200");
	assert_rows(LOSSES, "{\"what\":\"setting_events\",\"count\":30}");
}

static void the_huge_number_of_v1_is_no_limit(void **state G_GNUC_UNUSED)
{
	rig_write("proc/self/mountinfo", "40 36 0:36 / /cg rw - cgroup cgroup rw,memory\n");
	rig_write("cg/release_agent", "");
	write_number(0, "memory.stat", 0);
	write_number(0, "memory.limit_in_bytes", UINT64_C(9223372036854771712));
	rig_open("limits");
	write_number(0, "memory.limit_in_bytes", 4096);
	rig_sample();
	assert_rows(
		CHANGES("detail"),
		"{\"key\":\"cgroup:/0/memory.limit_in_bytes\",\"from\":\"max\",\"to\":\"4096\"}");
}

static void a_limit_written_just_after_its_cgroup_was_found_is_no_change(void **state G_GNUC_UNUSED)
{
	open_v2(0);
	write_number(0, "memory.stat", 0);
	rig_sample();
	write_number(0, "memory.max", 4096);
	rig_sample();
	write_number(0, "memory.max", 8192);
	rig_sample();
	assert_rows(CHANGES("detail"),
		    "{\"key\":\"cgroup:/0/memory.max\",\"from\":\"4096\",\"to\":\"8192\"}");
}

static void a_cgroup_that_cannot_be_read_has_not_lost_its_limits(void **state G_GNUC_UNUSED)
{
	write_number(0, "memory.max", 4096);
	open_v2(1);
	write_number(0, "memory.max", 4096);
	unlink(rig_path("cg/0/memory.max"));
	unlink(rig_path("cg/0/memory.stat"));
	rig_sample();
	assert_rows(CHANGES("count(*)"), "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_restless_limit_is_cut_off_until_the_next_phase),
		RIG_TEST(a_phase_has_a_bounded_number_of_events),
		RIG_TEST(the_huge_number_of_v1_is_no_limit),
		RIG_TEST(a_limit_written_just_after_its_cgroup_was_found_is_no_change),
		RIG_TEST(a_cgroup_that_cannot_be_read_has_not_lost_its_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
