// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analyse/profile/diff.h"
#include "base/file.h"
#include "base/units.h"
#include "profiler/naming.h"
#include "profiler/profiler.h"
#include "profiler/replay.h"
#include "profiler/ring_sizes.h"
#include "symbols/kallsyms.h"

static void online_cpus_may_have_gaps_and_any_number(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) gaps = perf_parse_cpu_list("0-11,16-27,30\n"),
			  many = perf_parse_cpu_list("0-4095");

	assert_int_equal(gaps->len, 25);
	assert_int_equal(g_array_index(gaps, unsigned int, 12), 16);
	assert_int_equal(g_array_index(gaps, unsigned int, 24), 30);
	assert_int_equal(many->len, 4096);
}

#define KERNEL_FIRST 0xffffffff81000000
#define KERNEL_SECOND 0xffffffff81000100

static struct elf_reader *reader;

/* The functions of this process's stack, root first. */
static void assert_names(const struct call_stack *stack, const char *expected)
{
	scoped(processes_free) struct processes *processes = processes_new(reader);
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) text = g_string_new(NULL);
	const struct frame *frames[8], **end = frames + G_N_ELEMENTS(frames);
	const struct thread_id thread = { getpid(), getpid() };

	for (unsigned int i = naming_stack(stack, processes, thread, profile, end); i; i--)
		g_string_append_printf(text, "%s ", (*(end - i))->function);
	assert_string_equal(g_strchomp(text->str), expected);
}

static void a_return_address_is_named_for_its_call(G_GNUC_UNUSED void **state)
{
	static const struct call_stack stack = {
		3,
		{ { KERNEL_SECOND, true },
		  { KERNEL_SECOND, true, true },
		  { KERNEL_FIRST, true, true } },
	};

	scratch_write("proc/kallsyms", "ffffffff81000000 T first\nffffffff81000100 T second\n"
				       "ffffffff81000200 T _etext\n");
	kallsyms_use_folder(scratch_path("proc"));
	/* No function lies before the last address, so an interrupt must return there. */
	assert_names(&stack, "first first second");
	kallsyms_use_folder(NULL);
}

static void a_stack_that_is_cut_short_has_a_mark_at_its_root(G_GNUC_UNUSED void **state)
{
	const uint64_t here = (uintptr_t)assert_names;
	const uint64_t there = (uintptr_t)a_return_address_is_named_for_its_call;

	assert_names(&(struct call_stack){ 2, { { here }, { there + 1, false, true } } },
		     "a_return_address_is_named_for_its_call assert_names");
	assert_names(&(struct call_stack){ 1, { { 42 } }, true }, "[cut short] [unknown]");
}

static void
a_sample_that_wraps_around_its_ring_keeps_only_the_stack_that_was_copied(G_GNUC_UNUSED void **state)
{
	enum {
		RING_WORDS = 64,
		FIRST = 50
	};
	uint64_t words[RING_WORDS] = { 0, UINT64_C(8) << 32 | 7,  99, 2, PERF_CONTEXT_USER,
				       5, PERF_SAMPLE_REGS_ABI_64 };
	uint64_t ring[RING_WORDS], *rest = words + 7;

	for (uint64_t i = 0; i < REGISTERS; i++)
		*rest++ = 100 + i;
	memcpy(rest, (uint64_t[]){ 32, 1, 2, 3, 4, 16, 1234 }, 7 * sizeof(*rest));
	for (size_t i = 0; i < RING_WORDS; i++)
		ring[(FIRST + i) % RING_WORDS] = words[i];

	g_autofree struct perf_sample *sample = perf_sample_copy(
		(struct ring_record){ (char *)ring, sizeof(ring), FIRST * sizeof(*ring) }, true,
		true);
	const struct thread_state *user = sample->thread.user;

	assert_true(sample->pid == 7 && sample->tid == 8 && sample->time_ns == 99);
	assert_true(sample->thread.length == 2 && sample->thread.chain[1] == 5);
	assert_int_equal(sample->cgroup_id, 1234);
	assert_int_equal(user->stack_bytes, 16);
	assert_memory_equal(user->stack, ((uint64_t[]){ 1, 2 }), 16);
	/* By <asm/perf_regs.h>, on both processors. */
	assert_int_equal(user->registers[REGISTER_SP], 100 + REGISTER_SP);
	assert_int_equal(user->registers[REGISTER_PC], REGISTERS == 17 ? 108 : 132);
}

static void assert_sizes(struct ring_sizes sizes, size_t samples_kib, size_t stack_kib)
{
	assert_int_equal(sizes.samples_bytes >> 10, samples_kib);
	assert_int_equal(sizes.stack_bytes >> 10, stack_kib);
}

static void more_cpus_or_samples_get_less_stack(G_GNUC_UNUSED void **state)
{
	assert_sizes(ring_sizes_plan(49, 2, 0, SIZE_MAX), 1024, 32);
	assert_sizes(ring_sizes_plan(49, 32, 0, SIZE_MAX), 512, 32);
	assert_sizes(ring_sizes_plan(49, 33, 0, SIZE_MAX), 256, 16);
	assert_sizes(ring_sizes_plan(49, 512, 0, SIZE_MAX), 256, 16);
	assert_sizes(ring_sizes_plan(49, 2, 0, 256 << 10), 256, 16);
	assert_sizes(ring_sizes_plan(999, 2, 0, SIZE_MAX), 8192, 16);
	assert_sizes(ring_sizes_plan(999, 64, 0, SIZE_MAX), 1024, 8);
	assert_sizes(ring_sizes_plan(999, 512, 32 << 10, SIZE_MAX), 1024, 32);
}

static void replay_header(struct replay *replay, bool from_samples,
			  struct perf_event_header *header)
{
	replay_record(replay, &(struct perf_record){ 1, from_samples, header });
}

static void samples_that_lose_their_stack_stay_in_the_total(G_GNUC_UNUSED void **state)
{
	scoped(processes_free) struct processes *processes = processes_new(reader);
	scoped(scopes_free) struct scopes *scopes = scopes_new(scratch_path("nothing"), 4);
	scoped(profile_free) struct profile *profile = profile_new();
	scoped(profile_diff_free) struct profile_diff *diff =
		profile_diff_new(&(struct diff_options){});
	struct replay replay = { &(struct perf_settings){ .period_ns = 10 }, processes, scopes,
				 profile };
	/* The last address is what a function without a frame pointer leaves behind. */
	const uint64_t chain[] = { PERF_CONTEXT_USER, (uintptr_t)replay_header, 42 };
	struct perf_sample empty = { { PERF_RECORD_SAMPLE }, getpid(), getpid() }, good = empty;
	struct perf_lost lost = { { PERF_RECORD_LOST }, .count = 20 };

	good.thread = (struct thread_sample){ chain, G_N_ELEMENTS(chain) };
	for (int i = 0; i < 80; i++)
		replay_header(&replay, true, i < 70 ? &good.header : &empty.header);
	replay_header(&replay, true, &lost.header);
	replay_header(&replay, false, &lost.header);
	assert_near(profile->weight, 100, 0);
	assert_near(profile->cpu_ns, 1000, 0);

	const struct stack *first = profile->stacks->pdata[0];

	assert_int_equal(first->depth, 2);
	assert_string_equal(stack_leaf(first)->function, "replay_header");
	assert_ok(profile_diff_add(diff, SIDE_A, profile));
	assert_ok(profile_diff_add(diff, SIDE_B, profile));
	assert_ok(profile_diff_finish(diff));
	g_ptr_array_add(diff->notes, NULL);

	g_autofree char *notes = g_strjoinv(" ", (char **)diff->notes->pdata);

	assert_non_null(strstr(notes, "30.0% of A and 30.0% of B lost their stack"));
}

static void on_a_hybrid_host_a_sample_is_in_its_memory_cgroup(G_GNUC_UNUSED void **state)
{
	scratch_write("v1/proc/self/mountinfo",
		      "1 1 0:1 / /unified rw - cgroup2 cgroup2 rw\n"
		      "2 1 0:2 / /memory rw - cgroup cgroup rw,cpu,memory\n");
	scratch_write("v1/proc/7/cgroup", "5:pids:/p\n4:cpu,memory:/a/b:c/d\n0::/init.scope\n");

	scoped(processes_free) struct processes *processes = processes_new(reader);
	scoped(scopes_free) struct scopes *scopes = scopes_new(scratch_path("v1"), 2);

	assert_false(scopes_use_ids(scopes));
	assert_string_equal(scopes_find(scopes, processes, 7, 0), "cgroup:/a/b:c");
	assert_null(scopes_find(scopes, processes, 9, 0));
	processes_fork(processes, (struct thread_id){ 8, 8 }, (struct thread_id){ 7, 7 }, 0);
	assert_string_equal(scopes_find(scopes, processes, 8, 0), "cgroup:/a/b:c");

	/* First it exits, which reads as the root; then another has really moved there. */
	scratch_write("v1/proc/7/cgroup", "4:cpu,memory:/\n");
	scratch_write("v1/proc/7/stat", "7 (a) b) R 1 7 7 0 -1 4194308 100 0\n");
	scopes_next_batch(scopes);
	assert_string_equal(scopes_find(scopes, processes, 7, 0), "cgroup:/a/b:c");
	scratch_write("v1/proc/7/stat", "7 (a) b) R 1 7 7 0 -1 4194304 100 0\n");
	scopes_next_batch(scopes);
	assert_string_equal(scopes_find(scopes, processes, 7, 0), "cgroup:/");
}

static void on_v2_a_sample_is_in_the_nearest_cgroup_with_the_controller(G_GNUC_UNUSED void **state)
{
	struct stat leaf;

	scratch_write("v2/proc/self/mountinfo", "1 1 0:1 / /cg rw - cgroup2 cgroup2 rw\n");
	scratch_write("v2/cg/cgroup.controllers", "cpu memory\n");
	scratch_write("v2/cg/cgroup.subtree_control", "cpu memory\n");
	scratch_write("v2/cg/a/cgroup.subtree_control", "cpu\n");
	scratch_write("v2/cg/a/leaf/cgroup.subtree_control", "");
	assert_int_equal(stat(scratch_path("v2/cg/a/leaf"), &leaf), 0);

	scoped(processes_free) struct processes *processes = processes_new(reader);
	scoped(scopes_free) struct scopes *scopes = scopes_new(scratch_path("v2"), 4);

	assert_true(scopes_use_ids(scopes));
	assert_string_equal(scopes_find(scopes, processes, 7, leaf.st_ino), "cgroup:/a");
	scopes_add_cgroup(scopes, UINT64_MAX, "/removed");
	assert_string_equal(scopes_find(scopes, processes, 7, UINT64_MAX), "cgroup:/removed");
}

struct deliveries {
	unsigned int count;
	bool in_order;
	double next_start_ns;
};

static void count_delivery(struct profile *profile, G_GNUC_UNUSED struct profile *waits,
			   uint64_t start_ns, void *cookie, void *context)
{
	struct deliveries *seen = context;

	seen->in_order &= GPOINTER_TO_UINT(cookie) == seen->count &&
			  (!seen->count || ABS((double)start_ns - seen->next_start_ns) < 2);
	seen->next_start_ns = (double)start_ns + profile->seconds * 1e9;
	seen->count++;
	profile_free(profile);
}

/* Frees a profiler that could not start, and skips the test with its reason. */
static void need_sampling(struct profiler *profiler)
{
	if (profiler_status(profiler)->state != PROBE_UNAVAILABLE)
		return;
	print_message("%s\n", profiler_status(profiler)->reason);
	profiler_free(profiler);
	skip();
}

static void every_cut_is_delivered_once_in_order_and_without_a_gap(G_GNUC_UNUSED void **state)
{
	struct deliveries seen = { .in_order = true };
	struct profiler *profiler = profiler_open(&(struct profiler_options){
		.hz = 999, .children_of = getpid(), .sink = count_delivery, .context = &seen });
	unsigned int cuts = 0;

	need_sampling(profiler);
	while (cuts < 500 && profiler_cut(profiler, GUINT_TO_POINTER(cuts)))
		cuts++;
	profiler_free(profiler);

	assert_int_equal(seen.count, 500);
	assert_true(seen.in_order);
}

struct stall {
	GMutex held;
	struct profile *profiles[2];
};

static void keep_after_stall(struct profile *profile, G_GNUC_UNUSED struct profile *waits,
			     G_GNUC_UNUSED uint64_t start_ns, void *cookie, void *context)
{
	struct stall *stall = context;

	g_mutex_lock(&stall->held);
	stall->profiles[GPOINTER_TO_UINT(cookie)] = profile;
	g_mutex_unlock(&stall->held);
}

/* Gives the profiles before and during a time in which the worker is held up. */
static void stall_for(unsigned int hz, uint64_t ns, struct stall *stall)
{
	struct profiler *profiler = profiler_open(
		&(struct profiler_options){ .hz = hz, .sink = keep_after_stall, .context = stall });

	need_sampling(profiler);
	g_mutex_lock(&stall->held);
	assert_true(profiler_cut(profiler, GUINT_TO_POINTER(0)));
	for (const uint64_t end_ns = clock_ns() + ns; clock_ns() < end_ns;)
		continue;
	profiler_cut(profiler, GUINT_TO_POINTER(1));
	g_mutex_unlock(&stall->held);
	profiler_free(profiler);
}

static void a_stall_that_is_longer_than_the_rings_hold_loses_nothing(G_GNUC_UNUSED void **state)
{
	struct stall stall = {};

	stall_for(PROFILE_DEFAULT_HZ, 2 * NS_PER_S, &stall);

	scoped(profile_free) struct profile *before = stall.profiles[0],
					    *during = stall.profiles[1];

	assert_true(during->weight > PROFILE_DEFAULT_HZ);
	assert_near(during->lost, 0, 0);
}

static void samples_lost_in_a_stall_count_in_the_profile_that_lost_them(G_GNUC_UNUSED void **state)
{
	g_autofree char *limit = file_read("/proc/sys/kernel/perf_event_max_sample_rate");
	const uint64_t allowed_hz = limit ? strtoull(limit, NULL, 10) : PROFILE_MAX_HZ;
	struct stall stall = {};

	/* What is set aside for the worker holds less than half as many samples. */
	stall_for(PROFILE_MAX_HZ, 40000 * NS_PER_S / CLAMP(allowed_hz, 1000, PROFILE_MAX_HZ),
		  &stall);

	scoped(profile_free) struct profile *before = stall.profiles[0],
					    *during = stall.profiles[1];

	assert_near(before->lost, 0, 0);
	assert_true(during->lost > 1000);
}

static void a_profiler_that_is_off_says_so_and_takes_no_cuts(G_GNUC_UNUSED void **state)
{
	scoped(profiler_free) struct profiler *profiler =
		profiler_open(&(struct profiler_options){});

	assert_int_equal(profiler_status(profiler)->state, PROBE_OFF);
	assert_false(profiler_cut(profiler, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(online_cpus_may_have_gaps_and_any_number),
		cmocka_unit_test(
			a_sample_that_wraps_around_its_ring_keeps_only_the_stack_that_was_copied),
		cmocka_unit_test(more_cpus_or_samples_get_less_stack),
		cmocka_unit_test(a_return_address_is_named_for_its_call),
		cmocka_unit_test(a_stack_that_is_cut_short_has_a_mark_at_its_root),
		cmocka_unit_test(samples_that_lose_their_stack_stay_in_the_total),
		cmocka_unit_test(on_a_hybrid_host_a_sample_is_in_its_memory_cgroup),
		cmocka_unit_test(on_v2_a_sample_is_in_the_nearest_cgroup_with_the_controller),
		cmocka_unit_test(every_cut_is_delivered_once_in_order_and_without_a_gap),
		cmocka_unit_test(a_stall_that_is_longer_than_the_rings_hold_loses_nothing),
		cmocka_unit_test(samples_lost_in_a_stall_count_in_the_profile_that_lost_them),
		cmocka_unit_test(a_profiler_that_is_off_says_so_and_takes_no_cuts),
	};
	scoped(elf_reader_free) struct elf_reader *own = reader = elf_reader_new();

	return cmocka_run_group_tests(tests, NULL, NULL);
}
