// SPDX-License-Identifier: GPL-2.0-or-later
/* What a diff makes of the recorder's own frames, and of stacks that were taken in two ways. */
#include "compare_fixture.h"

#include "analyse/profile/excerpt.h"
#include "analyse/profile/probe_frames.h"
#include "profiler/profiler.h"

#define OWN "bpf_prog_0123456789abcdef_handler_enter"
#define OTHERS "bpf_prog_0123456789abcdef_their_tracer"
#define UNWOUND "perf cpu-clock at 49 Hz, " PROFILE_UNWINDING " 32 KiB"
#define BY_FRAME_POINTERS "perf cpu-clock at 49 Hz"

static void add_stack(struct profile *profile, bool kernel, const char *path, double samples)
{
	g_auto(GStrv) names = g_strsplit(path, ";", -1);
	const struct frame *frames[16];
	struct stack stack = { NULL, "bench", samples, samples * 1e7, frames };

	for (char **name = names; *name; name++) {
		const bool is_code =
			kernel && (strstr(*name, "_0123") || strstr(*name, "trampoline"));

		frames[stack.depth++] =
			profile_frame(profile,
				      is_code					   ? "[bpf]"
				      : kernel || streq(*name, FUNCTION_CUT_SHORT) ? NULL
										   : "bench",
				      *name, kernel);
	}
	profile_add(profile, &stack);
}

/* The stacks of the profile that has these, once they are folded. */
static const char *folded(const char *paths)
{
	g_auto(GStrv) each = g_strsplit(paths, " ", -1);
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) text = g_string_new(NULL);

	for (char **path = each; *path; path++)
		add_stack(profile, true, *path, 1);
	profile_fold_probes(profile);
	assert_near(profile->weight, g_strv_length(each), 0);
	for_each(const struct stack *, stack, profile->stacks)
		for (unsigned int i = 0; i < stack->depth; i++)
			g_string_append_printf(text, "%s%c", stack->frames[i]->function,
					       i + 1 < stack->depth ? ';' : ' ');
	return g_intern_string(g_strchomp(text->str));
}

static void a_probe_with_its_dispatchers_and_helpers_is_one_frame(void **state G_GNUC_UNUSED)
{
	assert_string_equal(folded("f;bpf_trampoline_64;" OWN ";ktime_get f;bpf_trampoline_64 "
				   "f;bpf_trampoline_7;__bpf_prog_enter;migrate_disable "
				   "f;__bpf_trace_rss_stat;bpf_trace_run2;" OWN
				   " f;__bpf_trace_rss_stat"),
			    "f;" FUNCTION_PROBES);
	assert_string_equal(folded("f;bpf_prog_0123456789abcdef_kernel_protecti"),
			    "f;" FUNCTION_PROBES);
}

static void the_work_below_a_trampoline_or_an_interrupt_is_the_machines(void **state G_GNUC_UNUSED)
{
	assert_string_equal(folded("f;bpf_trampoline_64;handle_mm_fault;clear_page"),
			    "f;handle_mm_fault;clear_page");
	assert_string_equal(folded("evict_folios;" OWN ";evict_folios;shrink_folio_list"),
			    "evict_folios;evict_folios;shrink_folio_list");
	assert_string_equal(folded("f;" OWN ";asm_common_interrupt;net_rx_action"),
			    "f;" FUNCTION_PROBES ";asm_common_interrupt;net_rx_action");
}

static void another_tools_probes_keep_their_names(void **state G_GNUC_UNUSED)
{
	assert_string_equal(folded("f;bpf_trampoline_5;" OTHERS " f;bpf_trampoline_5 g;" OWN
				   " h;__bpf_trace_sched_switch h;bpf_prog_load"),
			    "f;bpf_trampoline_5;" OTHERS " f;bpf_trampoline_5 g;" FUNCTION_PROBES
			    " h;__bpf_trace_sched_switch h;bpf_prog_load");
}

/* Without a method it is an import. The profile is freed. */
static void add_profiled_run(const char *side, const char *method, struct profile *profile)
{
	const int64_t run_id = add_run(side, 1);

	profile->seconds = 100;
	assert_ok(store_profile_add(store, run_id, 2, 10 * NS_PER_S, profile));
	if (method)
		assert_ok(store_probe_set(
			store, run_id,
			&(struct probe_status){ PROFILE_PROBE_NAME, PROBE_ON, method }));
	profile_free(profile);
}

static struct profile *profile_of(bool kernel, const char *path, double samples, const char *other,
				  double others)
{
	struct profile *profile = profile_new();

	add_stack(profile, kernel, path, samples);
	add_stack(profile, kernel, other, others);
	return profile;
}

/* -1 if the diff of the two sides has no such row. */
static int callers_verdict(const char *callers, const char *function)
{
	scoped(profile_diff_free) struct profile_diff *diff = NULL;

	if (!comparison)
		compare();
	assert_ok(compare_profiles(store, comparison->groups->pdata[0], 1,
				   &(struct diff_options){ .callers = callers }, &diff));
	for_each_value(const struct diff_row, row, diff->rows[MEASURE_TOTAL])
		if (streq(row->frame->function, function))
			return (int)row->verdict;
	return -1;
}

static int total_verdict(const char *function)
{
	return callers_verdict(NULL, function);
}

static void the_probes_row_gets_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND, profile_of(true, "f;bpf_trampoline_1;g", 500, "f;" OWN, 10));
	add_profiled_run("b", UNWOUND,
			 profile_of(true, "f;bpf_trampoline_2;g", 500, "f;" OWN, 400));
	assert_int_equal(total_verdict(FUNCTION_PROBES), DIFF_UNKNOWN);
	assert_int_equal(total_verdict("g"), DIFF_UNCLEAR);
	assert_int_equal(total_verdict("bpf_trampoline_2"), -1);
}

static void an_import_is_folded_too(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL, profile_of(true, "f;bpf_trampoline_1;g", 500, "f;" OTHERS, 10));
	add_profiled_run("b", NULL, profile_of(true, "f;bpf_trampoline_2;g", 500, "f;" OWN, 400));
	assert_int_equal(total_verdict("bpf_trampoline_1"), -1);
	assert_int_equal(total_verdict("bpf_prog_handler_enter"), -1);
}

#define CUT FUNCTION_CUT_SHORT ";"
#define BY_ADDRESS "[unknown 12345678+0x10]"

static void a_cut_at_another_depth_gives_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND, profile_of(false, "main;f", 600, CUT "x;hot", 400));
	add_profiled_run("b", UNWOUND, profile_of(false, "main;f", 600, CUT "z;x;hot", 400));
	assert_int_equal(total_verdict("z"), DIFF_UNKNOWN);
	assert_int_equal(callers_verdict("hot", CUT "z;x;hot"), DIFF_UNKNOWN);
}

static void cuts_of_equal_weight_in_other_places_give_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND, profile_of(false, "main;z;y;hot", 1000, CUT "w;k", 900));
	add_profiled_run("b", UNWOUND, profile_of(false, CUT "y;hot", 900, "main;v;w;k", 1000));
	assert_int_equal(total_verdict("z"), DIFF_UNKNOWN);
	assert_int_equal(total_verdict("v"), DIFF_UNKNOWN);
}

static void a_cut_at_another_depth_of_a_recursion_gives_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND,
			 profile_of(false, "main;f", 5000, CUT "eval;outer;eval;hot", 1000));
	add_profiled_run("b", UNWOUND, profile_of(false, "main;f", 5000, CUT "eval;hot", 1000));
	assert_int_equal(total_verdict("outer"), DIFF_UNKNOWN);
}

static void paths_without_main_that_differ_only_at_the_start_are_one(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL,
			 profile_of(false, "__libc_start_call_main;run;hot", 500, "g;h", 1));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "_start;__libc_start_call_main;run;hot", 500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "run;hot"), DIFF_UNCLEAR);
}

static void a_stripped_start_is_left_out_of_paths_too(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL,
			 profile_of(false, "__libc_start_call_main;run;hot", 500, "g;h", 1));
	add_profiled_run("b", UNWOUND,
			 profile_of(false,
				    BY_ADDRESS ";__libc_start_main;__libc_start_call_main;run;hot",
				    500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "run;hot"), DIFF_UNCLEAR);
}

static void what_lies_above_the_start_is_left_out_on_both_sides(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL,
			 profile_of(false, "x;__libc_start_main;run;hot", 500, "g;h", 1));
	add_profiled_run("b", NULL,
			 profile_of(false, "x;_start;__libc_start_main;run;hot", 500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "run;hot"), DIFF_UNCLEAR);
}

static void a_call_of_clone_is_no_start_of_a_thread(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL, profile_of(false, "start_thread;clone3;hot", 500, "g;h", 1));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "clone3;start_thread;clone3;hot", 500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "start_thread;clone3;hot"), DIFF_UNCLEAR);
}

static void paths_with_and_without_a_call_of_clone_stay_apart(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL,
			 profile_of(false, "__libc_start_call_main;run;clone;hot", 900,
				    "__libc_start_call_main;run;hot", 100));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "_start;__libc_start_call_main;run;clone;hot", 100,
				    "_start;__libc_start_call_main;run;hot", 900));
	assert_int_equal(callers_verdict("hot", "run;clone;hot"), DIFF_LESS);
}

static void a_threads_start_below_one_other_frame_is_left_out(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL, profile_of(false, "worker;run;hot", 500, "g;h", 1));
	add_profiled_run("b", NULL, profile_of(false, "worker;clone3;run;hot", 500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "worker;run;hot"), DIFF_UNCLEAR);
}

static void the_programs_own_callers_of_a_main_stay_in_paths(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL, profile_of(false, "serve;main;hot", 900, "g;h", 1));
	add_profiled_run("b", NULL, profile_of(false, "batch;main;hot", 900, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "serve;main;hot"), DIFF_GONE);
}

static void a_change_below_the_same_cut_keeps_its_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND, profile_of(false, "main;f", 5000, CUT "x;hot", 400));
	add_profiled_run("b", UNWOUND, profile_of(false, "main;f", 5000, CUT "x;hot", 800));
	assert_int_equal(total_verdict("x"), DIFF_MORE);
}

static void paths_that_differ_only_above_main_are_one(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", NULL,
			 profile_of(false, "__libc_start_call_main;main;hot", 500, "g;h", 1));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "_start;" BY_ADDRESS ";main;hot", 500, "g;h", 1));
	assert_int_equal(callers_verdict("hot", "main;hot"), DIFF_UNCLEAR);
}

static void a_side_that_is_partly_symbolized_gives_no_verdict(void **state G_GNUC_UNUSED)
{
	for (int i = 0; i < 8; i++) {
		add_profiled_run("a", UNWOUND,
				 profile_of(false, i ? "main;" BY_ADDRESS : "main;hot", 500 + i,
					    "main;f", 100));
		add_profiled_run("b", UNWOUND,
				 profile_of(false, "main;hot", 500 + i, "main;f", 100));
	}
	assert_int_equal(total_verdict("hot"), DIFF_UNKNOWN);
	assert_int_equal(total_verdict(BY_ADDRESS), DIFF_UNKNOWN);
}

static void a_caller_that_frame_pointers_skipped_gets_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", BY_FRAME_POINTERS,
			 profile_of(false, "main;memcpy", 900, "main;copy", 100));
	add_profiled_run(
		"b", UNWOUND,
		profile_of(false, "_start;main;copy;memcpy", 900, "_start;main;copy", 100));
	assert_int_equal(total_verdict("copy"), DIFF_UNKNOWN);
	assert_int_equal(total_verdict("_start"), DIFF_UNKNOWN);
}

static void callers_that_were_cut_off_get_no_verdict(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND,
			 profile_of(false, "main;f;g;h", 999, FUNCTION_CUT_SHORT ";g;h", 1));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "main;f;g;h", 600, FUNCTION_CUT_SHORT ";g;h", 400));
	assert_int_equal(total_verdict("f"), DIFF_UNKNOWN);
	assert_int_equal(total_verdict(FUNCTION_CUT_SHORT), DIFF_UNKNOWN);
}

static void a_cut_above_main_takes_no_verdict_from_the_program(void **state G_GNUC_UNUSED)
{
	add_profiled_run("a", UNWOUND,
			 profile_of(false, FUNCTION_CUT_SHORT ";__libc_start_call_main;main;f", 400,
				    "_start;__libc_start_call_main;main;g", 100));
	add_profiled_run("b", UNWOUND,
			 profile_of(false, "_start;__libc_start_call_main;main;f", 800,
				    "_start;__libc_start_call_main;main;g", 100));
	assert_int_equal(total_verdict("f"), DIFF_MORE);
	assert_int_equal(total_verdict("_start"), DIFF_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_probe_with_its_dispatchers_and_helpers_is_one_frame),
		cmocka_unit_test(the_work_below_a_trampoline_or_an_interrupt_is_the_machines),
		cmocka_unit_test(another_tools_probes_keep_their_names),
		COMPARE_TEST(the_probes_row_gets_no_verdict),
		COMPARE_TEST(an_import_is_folded_too),
		COMPARE_TEST(a_cut_at_another_depth_gives_no_verdict),
		COMPARE_TEST(cuts_of_equal_weight_in_other_places_give_no_verdict),
		COMPARE_TEST(a_cut_at_another_depth_of_a_recursion_gives_no_verdict),
		COMPARE_TEST(paths_without_main_that_differ_only_at_the_start_are_one),
		COMPARE_TEST(a_stripped_start_is_left_out_of_paths_too),
		COMPARE_TEST(what_lies_above_the_start_is_left_out_on_both_sides),
		COMPARE_TEST(a_call_of_clone_is_no_start_of_a_thread),
		COMPARE_TEST(paths_with_and_without_a_call_of_clone_stay_apart),
		COMPARE_TEST(a_threads_start_below_one_other_frame_is_left_out),
		COMPARE_TEST(the_programs_own_callers_of_a_main_stay_in_paths),
		COMPARE_TEST(a_change_below_the_same_cut_keeps_its_verdict),
		COMPARE_TEST(paths_that_differ_only_above_main_are_one),
		COMPARE_TEST(a_side_that_is_partly_symbolized_gives_no_verdict),
		COMPARE_TEST(a_caller_that_frame_pointers_skipped_gets_no_verdict),
		COMPARE_TEST(callers_that_were_cut_off_get_no_verdict),
		COMPARE_TEST(a_cut_above_main_takes_no_verdict_from_the_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
