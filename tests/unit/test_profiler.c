// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analyse/profile/diff.h"
#include "base/units.h"
#include "profiler/naming.h"
#include "profiler/profiler.h"
#include "profiler/replay.h"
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

/* "k1 k2^ u3": kernel or user, the address, and ^ for a return address. */
static void assert_unwinds(const uint64_t *chain, size_t length, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	static struct call_stack stack;

	unwind_call_chain(chain, length, &stack);
	for (const struct call_frame *call = stack.frames; call < stack.frames + stack.depth;
	     call++)
		g_string_append_printf(text, "%c%" PRIu64 "%s ", call->kernel ? 'k' : 'u',
				       call->address, call->returns ? "^" : "");
	assert_string_equal(g_strchomp(text->str), expected);
}

static void only_the_first_address_of_each_part_is_no_return_address(G_GNUC_UNUSED void **state)
{
	const uint64_t both[] = { PERF_CONTEXT_KERNEL, 1, 2, PERF_CONTEXT_USER, 3, 4, 4 };
	const uint64_t guest[] = { PERF_CONTEXT_KERNEL, 1, PERF_CONTEXT_GUEST, 2,
				   PERF_CONTEXT_USER,	3 };
	const uint64_t unmarked[] = { 1, PERF_CONTEXT_USER, 2 };

	assert_unwinds(both, G_N_ELEMENTS(both), "k1 k2^ u3 u4^ u4^");
	assert_unwinds(guest, G_N_ELEMENTS(guest), "k1");
	assert_unwinds(unmarked, G_N_ELEMENTS(unmarked), "");
}

static void a_chain_that_is_too_deep_keeps_its_leaf(G_GNUC_UNUSED void **state)
{
	static uint64_t chain[STACK_MAX_DEPTH + 10] = { PERF_CONTEXT_USER, 7 };
	static struct call_stack stack;

	unwind_call_chain(chain, G_N_ELEMENTS(chain), &stack);
	assert_int_equal(stack.depth, STACK_MAX_DEPTH);
	assert_int_equal(stack.frames[0].address, 7);
}

/* The functions of this process's stack, root first. */
static void assert_names(const struct call_stack *stack, const char *expected)
{
	scoped(processes_free) struct processes *processes = processes_new();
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

static void naming_stops_where_a_stack_leaves_the_code(G_GNUC_UNUSED void **state)
{
	const uint64_t here = (uintptr_t)assert_names, there = (uintptr_t)assert_unwinds;

	assert_names(&(struct call_stack){ 4,
					   { { here },
					     { there + 1, false, true },
					     { 42, false, true },
					     { here + 1, false, true } } },
		     "assert_unwinds assert_names");
	assert_names(&(struct call_stack){ 2, { { 42 }, { here + 1, false, true } } }, "[unknown]");
}

static void replay_words(struct replay *replay, uint32_t type, bool from_samples, uint64_t *words)
{
	memcpy(words, &(struct perf_event_header){ type }, sizeof(*words));
	replay_record(replay, &(struct perf_record){ 1, from_samples, (void *)words });
}

static void samples_that_lose_their_stack_stay_in_the_total(G_GNUC_UNUSED void **state)
{
	scoped(processes_free) struct processes *processes = processes_new();
	scoped(scopes_free) struct scopes *scopes = scopes_new(scratch_path("nothing"), 4);
	scoped(profile_free) struct profile *profile = profile_new();
	scoped(profile_diff_free) struct profile_diff *diff =
		profile_diff_new(&(struct diff_options){});
	struct replay replay = { &(struct perf_settings){ .period_ns = 10 }, processes, scopes,
				 profile };
	const uint64_t us = (uint64_t)getpid() << 32 | (uint64_t)getpid();
	/* The last address is what a function without a frame pointer leaves behind. */
	uint64_t good[] = { 0, 0, us, 0, 3, PERF_CONTEXT_USER, (uintptr_t)replay_words, 42 };
	uint64_t empty[] = { 0, 0, us, 0, 0 }, lost[] = { 0, 0, 20 };

	for (int i = 0; i < 80; i++)
		replay_words(&replay, PERF_RECORD_SAMPLE, true, i < 70 ? good : empty);
	replay_words(&replay, PERF_RECORD_LOST, true, lost);
	replay_words(&replay, PERF_RECORD_LOST, false, lost);
	assert_near(profile->weight, 100, 0);
	assert_near(profile->cpu_ns, 1000, 0);

	const struct stack *first = profile->stacks->pdata[0];

	assert_int_equal(first->depth, 1);
	assert_string_equal(first->frames[0]->function, "replay_words");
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

	scoped(processes_free) struct processes *processes = processes_new();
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

	scoped(processes_free) struct processes *processes = processes_new();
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

static void count_delivery(struct profile *profile, uint64_t start_ns, void *cookie, void *context)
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

static void keep_after_stall(struct profile *profile, G_GNUC_UNUSED uint64_t start_ns, void *cookie,
			     void *context)
{
	struct stall *stall = context;

	g_mutex_lock(&stall->held);
	stall->profiles[GPOINTER_TO_UINT(cookie)] = profile;
	g_mutex_unlock(&stall->held);
}

static void samples_lost_in_a_stall_count_in_the_profile_that_lost_them(G_GNUC_UNUSED void **state)
{
	struct stall stall = {};
	struct profiler *profiler = profiler_open(&(struct profiler_options){
		.hz = PROFILE_MAX_HZ, .sink = keep_after_stall, .context = &stall });

	need_sampling(profiler);
	g_mutex_lock(&stall.held);
	assert_true(profiler_cut(profiler, GUINT_TO_POINTER(0)));

	/* The rings hold about a second at this rate. */
	for (const uint64_t end_ns = clock_ns() + 3 * NS_PER_S; clock_ns() < end_ns;)
		continue;
	profiler_cut(profiler, GUINT_TO_POINTER(1));
	g_mutex_unlock(&stall.held);
	profiler_free(profiler);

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
		cmocka_unit_test(only_the_first_address_of_each_part_is_no_return_address),
		cmocka_unit_test(a_chain_that_is_too_deep_keeps_its_leaf),
		cmocka_unit_test(a_return_address_is_named_for_its_call),
		cmocka_unit_test(naming_stops_where_a_stack_leaves_the_code),
		cmocka_unit_test(samples_that_lose_their_stack_stay_in_the_total),
		cmocka_unit_test(on_a_hybrid_host_a_sample_is_in_its_memory_cgroup),
		cmocka_unit_test(on_v2_a_sample_is_in_the_nearest_cgroup_with_the_controller),
		cmocka_unit_test(every_cut_is_delivered_once_in_order_and_without_a_gap),
		cmocka_unit_test(samples_lost_in_a_stall_count_in_the_profile_that_lost_them),
		cmocka_unit_test(a_profiler_that_is_off_says_so_and_takes_no_cuts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
