// SPDX-License-Identifier: GPL-2.0-or-later
/* Dividing threads' time among causes, from readings and samples whose truth is known. */
#include "support.h"

#include "base/lists.h"
#include "collect/workload/account.h"
#include "collect/workload/servers.h"

#define START_MS 5000

static struct thread_table *table;
static struct account *account;

static int start(void **state G_GNUC_UNUSED)
{
	table = thread_table_new(START_MS * NS_PER_MS);
	account = account_new();
	return 0;
}

static int finish(void **state G_GNUC_UNUSED)
{
	account_free(account);
	thread_table_free(table);
	return 0;
}

static struct thread_report thread(int tid, enum report_kind kind)
{
	return (struct thread_report){ sizeof(struct thread_stack), kind, ROLE_COMMAND, tid,
				       START_MS * NS_PER_MS,	    100,  tid,		"bench" };
}

/* Totals since the start, in ms. */
struct totals {
	uint64_t wall, user, system, queued, sleeps, lock_in_reclaim;
};

static struct thread_reading reading_of(int tid, struct totals totals)
{
	return (struct thread_reading){
		thread(tid, REPORT_READING), (START_MS + totals.wall) * NS_PER_MS,
		.counters = { [COUNTER_CPU_NS] = (totals.user + totals.system) * NS_PER_MS,
			      [COUNTER_USER_NS] = totals.user * NS_PER_MS,
			      [COUNTER_SYSTEM_NS] = totals.system * NS_PER_MS,
			      [COUNTER_QUEUED_NS] = totals.queued * NS_PER_MS,
			      [COUNTER_VOLUNTARY_SWITCHES] = totals.sleeps,
			      [COUNTER_LRU_LOCK_RECLAIM_NS] = totals.lock_in_reclaim * NS_PER_MS }
	};
}

static void read_thread(int tid, struct totals totals)
{
	const struct thread_reading reading = reading_of(tid, totals);

	thread_table_read(table, &reading);
}

/* One wait, which `samples` passes meet. */
static void see_weighed_wait(int tid, enum cause cause, int samples, uint32_t weight)
{
	const struct thread_stack stack = { thread(tid, REPORT_BLOCKED) };

	for (int i = 0; i < samples; i++)
		thread_table_sample_wait(table, &stack.report, i ? NULL : wait_new(&stack, cause),
					 weight);
}

static void see_wait(int tid, enum cause cause, int samples)
{
	see_weighed_wait(tid, cause, samples, 1);
}

static void see_running(int tid, enum cause cause, int samples)
{
	const struct thread_report report = thread(tid, REPORT_KERNEL);

	while (samples--)
		thread_table_sample_running(table, &report, cause);
}

/* "user 300, sync 700", in ms. */
static const char *divide_with(uint64_t at_ms, struct account_sample sample)
{
	g_autoptr(GPtrArray) parts = strings_new();

	sample.now_ns = (START_MS + at_ms) * NS_PER_MS;
	account_divide(account, table, &sample);
	thread_table_next(table, sample.now_ns);
	for_each_cause(cause)
		if (sample.ns[ROLE_COMMAND][cause] > 1)
			strings_add(parts, "%s %g", cause_names[cause],
				    sample.ns[ROLE_COMMAND][cause] / NS_PER_MS);
	return joined(parts, ", ");
}

#define assert_divided(at_ms, expected, ...)                                                       \
	assert_string_equal(divide_with(at_ms, (struct account_sample){ __VA_ARGS__ }), expected)

static void samples_divide_the_exact_times_and_add_none(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) waits = weighed_waits_new();

	see_wait(1, CAUSE_SYNC, 1);
	see_wait(1, CAUSE_SYNC, 2);
	see_wait(1, CAUSE_SLEEP, 1);
	see_running(1, CAUSE_FAULT, 3);
	see_running(1, CAUSE_KERNEL, 1);
	read_thread(1, (struct totals){ 1000, 300, 200, 100, 50 });
	assert_divided(1000, "user 300, fault 150, kernel 50, runqueue 100, sync 300, sleep 100",
		       .waits = waits);
	assert_int_equal(waits->len, 3);
	assert_near(g_array_index(waits, struct weighed_wait, 1).ns, 200e6, 1);
}

static void
blocked_time_without_a_sample_takes_the_last_mix_but_not_another_phases(void **state G_GNUC_UNUSED)
{
	see_wait(1, CAUSE_READ, 1);
	read_thread(1, (struct totals){ 1000, 950, .sleeps = 10 });
	assert_divided(1000, "user 950, read 50");
	read_thread(1, (struct totals){ 2000, 1920, .sleeps = 20 });
	assert_divided(2000, "user 970, read 30", .ends_phase = true);
	read_thread(1, (struct totals){ 3000, 2900, .sleeps = 30 });
	assert_divided(3000, "user 980, unknown 20");
}

static void passes_that_are_further_apart_count_for_more(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) waits = weighed_waits_new();

	see_weighed_wait(1, CAUSE_READ, 6, 50);
	see_weighed_wait(1, CAUSE_SLEEP, 2, 350);
	read_thread(1, (struct totals){ 1000, .sleeps = 2 });
	assert_divided(1000, "read 300, sleep 700", .waits = waits);
	assert_near(g_array_index(waits, struct weighed_wait, 1).ns, 700e6, 1);
}

static void stolen_time_is_not_taken_for_a_wait(void **state G_GNUC_UNUSED)
{
	see_wait(1, CAUSE_SYNC, 5);
	read_thread(1, (struct totals){ 1000, 500, .sleeps = 100 });
	assert_divided(1000, "user 500, sync 475, stolen 25", .stolen_ns = 50e6);
	read_thread(1, (struct totals){ 2000, 1420, .sleeps = 100 });
	assert_divided(2000, "user 920, unknown 30, stolen 50", .stolen_ns = 50e6);
}

static void the_end_of_a_long_wait_is_that_wait(void **state G_GNUC_UNUSED)
{
	see_wait(1, CAUSE_SYNC, 4);
	read_thread(1, (struct totals){ 1000, 800 });
	assert_divided(1000, "user 800, sync 200");
}

static void a_sleep_that_the_scheduler_counts_as_queued_keeps_its_cause(void **state G_GNUC_UNUSED)
{
	const struct thread_stack queued = { thread(1, REPORT_QUEUED) };
	const struct thread_stack asleep = { thread(1, REPORT_BLOCKED), WAIT_COUNTED_AS_QUEUED };

	thread_table_sample_wait(table, &queued.report, wait_new(&queued, CAUSE_RUNQUEUE), 1);
	thread_table_sample_wait(table, &asleep.report, wait_new(&asleep, CAUSE_SYNC), 1);
	read_thread(1, (struct totals){ 1000, 400, .queued = 600, .sleeps = 5 });
	assert_divided(1000, "user 400, runqueue 300, sync 300");
}

static void cpu_time_that_was_read_late_is_made_up_for(void **state G_GNUC_UNUSED)
{
	read_thread(1, (struct totals){ 1000, 1004 });
	assert_divided(1000, "user 1004");
	see_wait(1, CAUSE_SLEEP, 1);
	read_thread(1, (struct totals){ 2000, 1904, .sleeps = 1 });
	assert_divided(2000, "user 900, sleep 96");
}

static void a_thread_from_before_the_run_counts_from_its_first_reading(void **state G_GNUC_UNUSED)
{
	struct thread_reading first = reading_of(1, (struct totals){ 0, 70000 });
	struct thread_reading second = reading_of(1, (struct totals){ 1000, 71000 });

	first.report.started_ns = second.report.started_ns = 1;
	thread_table_read(table, &first);
	thread_table_read(table, &second);
	assert_divided(1000, "user 1000");
}

static void a_thread_that_ends_counts_until_then_and_is_forgotten(void **state G_GNUC_UNUSED)
{
	read_thread(1, (struct totals){ 400, 400 });
	read_thread(1, (struct totals){ 300, 300 });
	assert_divided(1000, "user 400");
	assert_divided(2000, "");
	assert_int_equal(table->threads->len, 0);
}

static void
dozers_are_idle_and_a_worker_that_is_stuck_for_a_second_is_not(void **state G_GNUC_UNUSED)
{
	for (uint64_t second = 1; second <= 3; second++) {
		const bool is_stuck = second == 3;

		read_thread(1, (struct totals){ 1000 * second, 1000 * second });
		read_thread(2, (struct totals){ 1000 * second, 1000 * (second - is_stuck),
						.sleeps = is_stuck });
		read_thread(3, (struct totals){ 1000 * second, 2 * second, .sleeps = 10 * second });
		see_wait(2, CAUSE_USER_LOCK, 20 * is_stuck);
		see_wait(3, CAUSE_SLEEP, 20);
		assert_divided(1000 * second, is_stuck ? "user 1002, user_lock 1000, idle 998"
						       : "user 2002, idle 998");
	}
}

static void workers_that_starve_together_are_no_bystanders(void **state G_GNUC_UNUSED)
{
	for (int tid = 1; tid <= 4; tid++) {
		see_wait(tid, CAUSE_USER_LOCK, 20);
		read_thread(tid, (struct totals){ 1000, 10, .sleeps = 50 });
	}
	assert_divided(1000, "user 40, user_lock 3960");
}

static void
a_worker_that_memory_holds_up_is_told_from_dozers_that_are_as_busy(void **state G_GNUC_UNUSED)
{
	for (int tid = 1; tid <= 3; tid++) {
		see_wait(tid, tid == 1 ? CAUSE_MEMORY_HIGH : CAUSE_SLEEP, 20);
		read_thread(tid, (struct totals){ 1000, tid == 1 ? 1 : 3, .sleeps = 10 });
	}
	assert_divided(1000, "user 7, memory_high 999, idle 1994");
}

static void spinning_on_lru_lock_is_taken_out_of_reclaim(void **state G_GNUC_UNUSED)
{
	see_running(1, CAUSE_RECLAIM, 8);
	see_running(1, CAUSE_KERNEL, 2);
	read_thread(1, (struct totals){ 1000, .system = 1000, .lock_in_reclaim = 300 });
	assert_divided(1000, "reclaim 500, lru_lock 300, kernel 200");
}

static void spinning_on_lru_lock_counts_where_no_sample_fell_in_reclaim(void **state G_GNUC_UNUSED)
{
	see_running(1, CAUSE_FAULT, 1);
	see_running(1, CAUSE_KERNEL, 1);
	read_thread(1, (struct totals){ 1000, .user = 900, .system = 100, .lock_in_reclaim = 30 });
	assert_divided(1000, "user 900, fault 35, lru_lock 30, kernel 35");
}

/* The frames are innermost first. With flags of -1 the thread is running. */
static const char *cause_of(const char *frames, int flags)
{
	g_auto(GStrv) names = g_strsplit(frames, " ", -1);
	const struct cause_hint *hints[16];
	size_t count = 0;

	for (; names[count]; count++)
		hints[count] = cause_hint_of(names[count]);
	return cause_names[flags < 0 ? cause_of_running(hints, count)
				     : cause_of_waiting(hints, count, flags)];
}

static void the_innermost_function_that_tells_a_cause_wins(void **state G_GNUC_UNUSED)
{
	static const int disk = WAIT_FOR_IO | WAIT_UNINTERRUPTIBLE;
	static const struct {
		const char *frames;
		int flags;
		const char *cause;
	} cases[] = {
		{ "clear_page_erms __handle_mm_fault handle_mm_fault", -1, "fault" },
		{ "shrink_folio_list shrink_node do_swap_page handle_mm_fault", -1, "reclaim" },
		{ "zram_read_page do_swap_page handle_mm_fault", -1, "fault" },
		{ "__pv_queued_spin_lock_slowpath shrink_node", -1, "kernel_lock" },
		{ "net_rx_action handle_softirqs handle_mm_fault", -1, "kernel" },
		{ "ext4_sync_file __x64_sys_fsync", -1, "kernel" },
		{ "folio_wait_bit_common do_swap_page handle_mm_fault", disk, "swap_in" },
		{ "rq_qos_wait shrink_node do_swap_page", disk, "reclaim" },
		{ "folio_wait_bit_common filemap_fault __do_fault handle_mm_fault", disk, "read" },
		{ "__iomap_dio_rw ext4_file_read_iter vfs_read", disk, "read" },
		{ "__iomap_dio_rw ext4_file_write_iter vfs_write", disk, "sync" },
		{ "folio_wait_writeback shrink_folio_list shrink_node", disk, "reclaim" },
		{ "pipe_read vfs_read ksys_read", 0, "sleep" },
		{ "balance_dirty_pages.constprop.0 generic_perform_write vfs_write", disk,
		  "dirty_throttle" },
		{ "__mem_cgroup_handle_over_high irqentry_exit asm_exc_page_fault",
		  WAIT_UNINTERRUPTIBLE, "memory_high" },
		{ "__do_semtimedop __x64_sys_semtimedop", 0, "user_lock" },
		{ "read_events do_io_getevents", WAIT_OF_WRITER, "sync" },
		{ "do_wait kernel_wait4", 0, "idle" },
		{ "__flush_work some_ioctl", WAIT_UNINTERRUPTIBLE, "unknown" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(cause_of(cases[i].frames, cases[i].flags), cases[i].cause);
}

#define LISTENER(name_, pid_, parent_, process_)                                                   \
	{                                                                                          \
		{ name_ }, .name = (name_), .pid = (pid_), .parent = (parent_), .listens = true,   \
			   .process = {                                                            \
				   process_                                                        \
			   }                                                                       \
	}
#define END(own, peer, name_, pid_, parent_, role_)                                                \
	{                                                                                          \
		{ own }, { peer }, name_, pid_, parent_, role_                                     \
	}
#define assert_servers(expected, ...)                                                              \
	assert_string_equal(                                                                       \
		servers_among((struct socket_report[]){ __VA_ARGS__ },                             \
			      G_N_ELEMENTS(((struct socket_report[]){ __VA_ARGS__ }))),            \
		expected)

static const char *servers_among(const struct socket_report *sockets, size_t count)
{
	g_autoptr(GArray) pids = servers_find(sockets, count);
	g_autoptr(GPtrArray) words = strings_new();

	for_each_value(const int, pid, pids)
		strings_add(words, "%d", *pid);
	return joined(words, " ");
}

static void the_server_is_the_listener_above_the_process_that_answers(void **state G_GNUC_UNUSED)
{
	assert_servers("50", LISTENER(5432, 50, 1, "postgres"), LISTENER(6379, 60, 1, "redis"),
		       END(5432, 40000, 5432, 51, 50, ROLE_NEIGHBOUR),
		       END(40000, 5432, 40000, 90, 80, ROLE_COMMAND),
		       END(6379, 40001, 6379, 60, 1, ROLE_NEIGHBOUR),
		       END(40001, 6379, 40001, 70, 1, ROLE_NEIGHBOUR));
	/* Started by process 1, which listens for it. */
	assert_servers("51", LISTENER(5432, 1, 0, "systemd"),
		       END(5432, 40000, 5432, 51, 1, ROLE_NEIGHBOUR),
		       END(40000, 5432, 40000, 90, 80, ROLE_COMMAND));
}

static void pairs_inherited_sockets_services_and_parents_are_no_servers(void **state G_GNUC_UNUSED)
{
	assert_servers("", END(7, 8, 0, 50, 1, ROLE_NEIGHBOUR), END(8, 7, 0, 90, 80, ROLE_COMMAND));
	assert_servers("", LISTENER(3, 50, 1, "harness"), END(7, 8, 3, 50, 1, ROLE_NEIGHBOUR),
		       END(8, 7, 0, 90, 80, ROLE_COMMAND), END(8, 7, 0, 80, 50, ROLE_RECORDER));
	assert_servers("", LISTENER(3, 50, 1, "dbus-broker"),
		       { { 7 }, { 8 }, 3, 50, 1, .process = "dbus-broker" },
		       END(8, 7, 0, 90, 80, ROLE_COMMAND));
	assert_servers("", LISTENER(3, 90, 80, "bench"), END(7, 8, 3, 90, 80, ROLE_COMMAND),
		       END(8, 7, 0, 91, 90, ROLE_COMMAND));
}

static void read_neighbour(int tid, struct totals totals)
{
	struct thread_reading reading = reading_of(tid, totals);

	reading.report.role = ROLE_NEIGHBOUR;
	thread_table_read(table, &reading);
}

static void a_sleeper_that_joins_the_workload_counts_from_that_sample(void **state G_GNUC_UNUSED)
{
	read_neighbour(1, (struct totals){ 1000, 200 });
	for (uint64_t at_ms = 1000; at_ms <= 5000; at_ms += 1000)
		assert_divided(at_ms, "");
	assert_int_equal(table->threads->len, 0);
	read_thread(1, (struct totals){ 6000, 500, .sleeps = 1 });
	see_wait(1, CAUSE_SLEEP, 1);
	assert_divided(6000, "user 300, sleep 700");
}

static void a_sleeper_is_forgotten_once_a_full_reading_lacks_it(void **state G_GNUC_UNUSED)
{
	read_neighbour(1, (struct totals){ 1000 });
	assert_divided(1000, "");
	assert_divided(2000, "");
	assert_int_equal(g_hash_table_size(table->by_id), 1);
	table->omits_dormant = false;
	assert_divided(3000, "");
	assert_int_equal(g_hash_table_size(table->by_id), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(samples_divide_the_exact_times_and_add_none),
		TEST(blocked_time_without_a_sample_takes_the_last_mix_but_not_another_phases),
		TEST(passes_that_are_further_apart_count_for_more),
		TEST(stolen_time_is_not_taken_for_a_wait),
		TEST(the_end_of_a_long_wait_is_that_wait),
		TEST(a_sleep_that_the_scheduler_counts_as_queued_keeps_its_cause),
		TEST(cpu_time_that_was_read_late_is_made_up_for),
		TEST(a_thread_from_before_the_run_counts_from_its_first_reading),
		TEST(a_thread_that_ends_counts_until_then_and_is_forgotten),
		TEST(a_sleeper_that_joins_the_workload_counts_from_that_sample),
		TEST(a_sleeper_is_forgotten_once_a_full_reading_lacks_it),
		TEST(dozers_are_idle_and_a_worker_that_is_stuck_for_a_second_is_not),
		TEST(workers_that_starve_together_are_no_bystanders),
		TEST(a_worker_that_memory_holds_up_is_told_from_dozers_that_are_as_busy),
		TEST(spinning_on_lru_lock_is_taken_out_of_reclaim),
		TEST(spinning_on_lru_lock_counts_where_no_sample_fell_in_reclaim),
		TEST(the_innermost_function_that_tells_a_cause_wins),
		TEST(the_server_is_the_listener_above_the_process_that_answers),
		TEST(pairs_inherited_sockets_services_and_parents_are_no_servers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
