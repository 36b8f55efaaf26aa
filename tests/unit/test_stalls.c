// SPDX-License-Identifier: GPL-2.0-or-later
/* Stalls in the running kernel: which become events, whose they are, and ends that are missed. */
#include "ebpf_rig.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/units.h"
#include "test_stalls.skel.h"

#define STALLS(what) "SELECT " what " FROM events WHERE kind = 'stall'"
#define LENGTHS_MS STALLS("json_extract(detail, '$.ns') / 1000000") " ORDER BY 1"
#define STALL_NS "reclaim.node.ns"

extern const struct source reclaim_source;

/* With all hooks skipped, no real stall is seen. */
static void open_stalls(void)
{
	rig_open_ebpf(test_stalls_bpf__elf_bytes, "begin end stall_for sleep_for stall_in");
	setenv("RECLAIMSCOPE_SKIP_HOOKS", "*", true);
	open_with_btf(&reclaim_source);
	unsetenv("RECLAIMSCOPE_SKIP_HOOKS");
	assert_int_equal(probe_list_find(rig.collector->probes, "reclaim")->state, PROBE_ON);
	rig.collector->ends_phase = true;
}

/* Runs programs in a process of that name, which has exited when this returns. */
static pid_t happen_in_child(const char *name, const char *first, const char *second,
			     uint64_t argument)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_NAME, name);
		_exit(probe_run(kernel, first, argument) < 0 ||
		      (second && probe_run(kernel, second, argument) < 0));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	return child;
}

/* Makes the running timers older, and returns how many slots are taken. */
static unsigned int age_timers(uint64_t ns)
{
	const struct map *maps = rig.collector->ebpf->maps;
	const uint64_t *tags = maps[MAP_TIMER_TAGS].memory;
	struct timer *timers = maps[MAP_TIMERS].memory;
	unsigned int taken = 0;

	for (size_t i = 0; i < maps[MAP_TIMERS].entries; i++) {
		taken += tags[i] != 0;
		if (timers[i].counted_ns) {
			timers[i].start_ns -= ns;
			timers[i].counted_ns -= ns;
		}
	}
	return taken;
}

static void a_stall_event_has_each_field_with_its_type(void **state G_GNUC_UNUSED)
{
	const uint64_t cgroup = make_cgroup("a");

	open_stalls();

	const pid_t first = happen_in_child("a\"b\xc3", "stall_in", NULL, cgroup);
	const pid_t second = happen_in_child("sleeper", "sleep_for", NULL, NS_PER_S);

	rig_sample();
	assert_rows(STALLS("json_remove(detail, '$.stack', '$.pid')") " ORDER BY 1",
		    "{\"task\":\"a\\\"b?\",\"cgroup\":\"/a\",\"order\":9,"
		    "\"reclaim\":\"memcg\",\"ns\":9007199254740993};"
		    "{\"task\":\"sleeper\",\"cgroup\":null,\"order\":null,"
		    "\"reclaim\":\"memory_high\",\"ns\":1000000000}");
	if (rig.collector->ebpf->shared->recorder_pid == (uint32_t)getpid())
		assert_rows(STALLS("json_extract(detail, '$.pid')") " ORDER BY detail",
			    format_text("%d;%d", first, second).text);
}

static void the_longest_stalls_are_kept_in_whatever_order_they_come(void **state G_GNUC_UNUSED)
{
	open_stalls();
	for (uint64_t ms = 1; ms <= 1000; ms++)
		happen("stall_for", ms * NS_PER_MS);
	rig_sample();
	assert_rows(LENGTHS_MS, "996;997;998;999;1000");
	assert_rows(LOST("stall_events"), "986");
	for (uint64_t ms = 20; ms > 0; ms--)
		happen("stall_for", ms * NS_PER_MS);
	rig_sample();
	assert_rows(LENGTHS_MS, "16;17;18;19;20;996;997;998;999;1000");
}

static void *stall_ever_longer(void *first_ms)
{
	for (uint64_t ms = GPOINTER_TO_SIZE(first_ms); ms <= 40000; ms += 2)
		probe_run(kernel, "stall_for", ms * NS_PER_MS);
	return NULL;
}

static void cpus_that_race_lose_none_of_the_longest(void **state G_GNUC_UNUSED)
{
	open_stalls();

	GThread *other = g_thread_new(NULL, stall_ever_longer, GSIZE_TO_POINTER(11));

	stall_ever_longer(GSIZE_TO_POINTER(10));
	g_thread_join(other);
	rig_sample();
	assert_rows(LENGTHS_MS, "39996;39997;39998;39999;40000");
	assert_rows(LOST("stall_events"), "39986");
}

static void each_kind_keeps_its_longest_beside_longer_ones(void **state G_GNUC_UNUSED)
{
	open_stalls();
	for (uint64_t ms = 11; ms <= 17; ms++) {
		happen("stall_for", ms * NS_PER_MS);
		happen("sleep_for", ms * 100 * NS_PER_MS);
	}
	rig_sample();
	assert_rows(LENGTHS_MS, "17;1300;1400;1500;1600;1700");
	assert_rows(LOST("stall_events"), "8");
}

static void the_recorder_is_known_by_its_id_and_not_its_name(void **state G_GNUC_UNUSED)
{
	rig.options.stall_threshold_ns = 0;
	open_stalls();
	happen("begin", WITNESS_NONE);
	happen("end", 0);
	happen_in_child("test_stalls", "begin", "end", WITNESS_NONE);
	happen_in_child("(recorder)", "begin", "end", WITNESS_NONE);
	rig_sample();
	assert_rows(
		"SELECT label, value FROM samples WHERE metric = 'reclaim.node.count' ORDER BY 1",
		"|3;(recorder)|1;[recorder]|1;test_stalls|1");
	assert_rows(STALLS("json_extract(detail, '$.task')") " ORDER BY 1",
		    "(recorder);[recorder];test_stalls");
}

static void a_timer_that_is_started_again_has_missed_its_end(void **state G_GNUC_UNUSED)
{
	open_stalls();
	happen("begin", WITNESS_NONE);
	happen("begin", WITNESS_NONE);
	happen("end", 0);
	rig_sample();
	assert_values("reclaim.node.count", SCOPE_SYSTEM, "1");
	assert_rows(LOST("missed_ends"), "1");
}

static void a_task_that_exits_leaves_no_timer(void **state G_GNUC_UNUSED)
{
	open_stalls();
	happen_in_child("brief", "begin", NULL, WITNESS_NONE);
	assert_int_equal(age_timers(0), 0);
	rig_sample();
	assert_values(STALL_NS, SCOPE_SYSTEM, "0");
	assert_rows(LOST("missed_ends"), "1");
}

static void a_task_that_has_left_reclaim_unseen_adds_no_time(void **state G_GNUC_UNUSED)
{
	open_stalls();
	happen("begin", WITNESS_MEMALLOC);
	for (int i = 0; i < 3; i++) {
		age_timers(3 * NS_PER_S);
		rig_sample();
	}
	assert_rows("SELECT time - 1000, value FROM samples WHERE label = 'missed_ends' AND value",
		    "2.0|1");

	/* The end of a later stall, whose start was missed. */
	assert_int_equal(happen("end", 0), 0);
	rig_sample();
	assert_values(STALL_NS, SCOPE_SYSTEM, "0;0;0;0");
	assert_rows(LOST("missed_ends"), "1");
}

static void without_a_witness_a_long_time_waits_for_its_end(void **state G_GNUC_UNUSED)
{
	open_stalls();
	happen("begin", WITNESS_NONE);
	age_timers(3 * NS_PER_S);
	rig_sample();
	rig_sample();

	const int length_us = happen("end", 0);

	rig_sample();
	assert_true(length_us >= 3000000);
	assert_rows("SELECT CAST(value / 1000 AS INTEGER) FROM samples WHERE metric = '" STALL_NS
		    "' AND label = '' ORDER BY time",
		    format_text("0;0;%d", length_us).text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_stall_event_has_each_field_with_its_type),
		RIG_TEST(the_longest_stalls_are_kept_in_whatever_order_they_come),
		RIG_TEST(cpus_that_race_lose_none_of_the_longest),
		RIG_TEST(each_kind_keeps_its_longest_beside_longer_ones),
		RIG_TEST(the_recorder_is_known_by_its_id_and_not_its_name),
		RIG_TEST(a_timer_that_is_started_again_has_missed_its_end),
		RIG_TEST(a_task_that_exits_leaves_no_timer),
		RIG_TEST(a_task_that_has_left_reclaim_unseen_adds_no_time),
		RIG_TEST(without_a_witness_a_long_time_waits_for_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
