// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "import/import.h"
#include "store/profile.h"

#define FIXTURES "tests/fixtures/import/"

static struct profile *read_path(const char *path)
{
	struct profile *profile = NULL;

	assert_ok(import_read_profile(path, &profile, NULL, NULL));
	return profile;
}

static struct profile *read_text(const char *text)
{
	return read_path(scratch_write("profile", text));
}

static int try_text(const char *text)
{
	scoped(profile_free) struct profile *profile = NULL;

	return import_read_profile(scratch_write("profile", text), &profile, NULL, NULL);
}

/* Each stack as "comm: object!function object!function = weight", with * on kernel frames. */
static void assert_stacks(const struct profile *profile, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for_each(const struct stack *, stack, profile->stacks) {
		g_string_append_printf(text, "%s:", stack->comm);
		for (unsigned int i = 0; i < stack->depth; i++)
			g_string_append_printf(text, " %s!%s%s", stack->frames[i]->object,
					       stack->frames[i]->function,
					       stack->frames[i]->kernel ? "*" : "");
		g_string_append_printf(text, " = %g\n", stack->weight);
	}
	assert_string_equal(text->str, expected);
}

static void folded_lines_add_up_and_keep_their_kernel_frames(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = read_path(FIXTURES "stacks.folded");

	assert_stacks(profile, ": !db !main !query [kernel]!page_fault* = 30\n"
			       ": !db !main !query = 55\n"
			       ": !db !main !Worker 1 = 20\n");
	assert_true(profile->unit == WEIGHT_SAMPLES && isnan(profile->cpu_ns) &&
		    isnan(profile->seconds));
}

static void a_frame_may_end_in_a_number(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *one = read_text("a;b;Worker 1 100\n");
	scoped(profile_free) struct profile *two = read_text("a;Worker 1 100\nb;Worker 2 50\n");

	assert_stacks(one, ": !a !b !Worker 1 = 100\n");
	assert_stacks(two, ": !a !Worker 1 = 100\n: !b !Worker 2 = 50\n");
}

static void a_folded_line_without_a_count_is_named(void **state G_GNUC_UNUSED)
{
	assert_fails_with(try_text("a;b 1\n\na;c\n"), "profile:3: the line doesn't end in a count");
	assert_fails_with(try_text("a;b;c\n"), "profile:1: the line doesn't end in a count");
	assert_fails_with(try_text("a;b 1\na;c -5\n"), "profile:2");
	assert_fails_with(try_text("a;b 1\na;c 1,5\n"), "profile:2");
	assert_fails_with(try_text("a;b 0\n"), "holds no samples");
	assert_fails_with(try_text("Dear list, see below.\n"), "is not a profile");
}

static void two_counts_a_line_are_two_profiles(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *before = NULL, *after = NULL;

	assert_fails_with(import_read_profile(FIXTURES "stacks-diff.folded", &before, NULL, NULL),
			  "holds two profiles");
	assert_ok(import_read_profile(FIXTURES "stacks-diff.folded", &before, &after, NULL));
	assert_stacks(before, ": !db !main !query = 50\n: !db !main !gone = 10\n");
	assert_stacks(after, ": !db !main !query = 80\n: !db !main !fresh = 7\n");
}

static bool is_counted(const char *text)
{
	scoped(profile_free) struct profile *profile = read_text(text);

	return profile->unit == WEIGHT_SAMPLES;
}

static void fractions_periods_and_scaled_weights_are_not_counts(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) scaled = g_string_new(NULL);

	for (int i = 1; i <= 30; i++)
		g_string_append_printf(scaled, "a;f%d %d00\n", i, i);
	assert_true(is_counted("a;b 100\na;c 200\n"));
	assert_false(is_counted("a;b 1.5\na;c 2\n"));
	assert_false(is_counted("a;b 10101010\na;c 30303031\n"));
	assert_false(is_counted(scaled->str));
}

static void perf_script_gives_every_sample_of_its_cpu_event(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = read_path(FIXTURES "perf-script.txt");

	/* The last has no blank line after it. */
	assert_stacks(profile, "pg worker 1: db!main db!std::map<int, int>::at(int const&) "
			       "[ext4]!ext4_map_blocks* [kernel]!clear_page_erms* = 1\n"
			       "a;b: libc.so.6![unknown] = 1\n"
			       "db: ![lost] = 1\n"
			       "db: db!main db!spin = 1\n");
	assert_true(profile->unit == WEIGHT_SAMPLES && !profile->flat);
	assert_near(profile->cpu_ns, 40e6, 0);
	assert_near(profile->seconds, 0.04, 1e-9);
}

static void cycles_keep_their_shares_and_add_up_to_the_samples(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *even = read_path(FIXTURES "perf-script-flat.txt");

	assert_stacks(even, "dd: [kernel]!read_zero* = 2\n"
			    "dd: libc.so.6!write = 1.2\n"
			    "dd: libc.so.6!read = 0.8\n");
	assert_true(even->unit == WEIGHT_SAMPLES && even->flat && isnan(even->cpu_ns));
	assert_false(is_counted("a 1 1.0: 1 cycles:\n\t10 f (/a)\n\n"
				"a 1 1.1: 9999 cycles:\n\t20 g (/a)\n"));
}

static void other_events_weigh_their_period(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = read_text(
		"a 1 1.0: 7 page-faults:\n\t10 f (/a)\n\na 1 1.1: 2 page-faults:\n\t10 f (/a)");

	assert_stacks(profile, "a: a!f = 9\n");
	assert_false(profile->unit == WEIGHT_SAMPLES);
}

static void perf_script_is_read_with_any_usual_fields(void **state G_GNUC_UNUSED)
{
	static const char *const forms[] = {
		"my db 12 \n\t    4010 f (/bin/db)\n",
		"my db \n\t    4010 f (/bin/db)\n",
		"my db 12 cpu-clock: \n            4010 f (/bin/db)\n",
		"my db 12/13 [003] 5.123456789: \n\t    4010 f+0x1 (/bin/db)\n  db.c:12\n",
		"my db -1 [000] 5.1: sched:sched_switch: prev_comm=a\n\t    4010 f (/bin/db)\n",
		"           my db    12/13      7f0000004010 f (/bin/db)\n",
		"           my db      7f0000004010 f (/bin/db)\n",
		"x 0 0.0: PERF_RECORD_COMM: x:1/1\nmy db 12 5.1: 1 cpu-clock: \n\t4010 f (/bin/db)\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		scoped(profile_free) struct profile *profile = read_text(forms[i]);

		assert_stacks(profile, "my db: db!f = 1\n");
	}
	assert_fails_with(try_text("db 12 5.1: cpu-clock:\n"), "names no functions");
	assert_fails_with(try_text("db 12 5.1: cpu-clock:\n\t10 f (/a)\nrubbish\n"), "profile:3");
}

static void perf_report_gives_self_cost_and_what_it_left_out(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = read_path(FIXTURES "perf-report.txt");

	assert_stacks(profile, "pg worker: db!operator new[] = 100\n"
			       "pg worker: [kernel]!clear_page_erms* = 60\n"
			       "pg worker: libc.so.6![unknown] = 20\n"
			       ": ![unlisted] = 20\n");
	assert_true(profile->unit == WEIGHT_SAMPLES && profile->flat);
	assert_near(profile->cpu_ns, 2e9, 1);
}

static void rows_of_perf_report_from_a_mail_are_shares(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile =
		read_text("  75.00%  postgres  [kernel.vmlinux]  [k] _raw_spin_lock\n"
			  "  25,00%  postgres  postgres          [.] PinBuffer\n");

	assert_stacks(profile, "postgres: [kernel]!_raw_spin_lock* = 75\n"
			       "postgres: postgres!PinBuffer = 25\n");
	assert_false(profile->unit == WEIGHT_SAMPLES);
	assert_fails_with(try_text("  90.00%  [k] a\n  80.00%  [k] b\n"), "pass 100%");
	assert_fails_with(try_text("# Overhead  Shared Object\n 100.00%  libc\n"),
			  "needs the columns");
}

static void readprofile_gives_kernel_ticks(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = read_path(FIXTURES "readprofile.txt");
	scoped(profile_free) struct profile *verbose =
		read_text("ffffffff81000010 do_swap_page      12   0.0100\n"
			  "0000000000000000 total             12   0.0000\n");

	assert_stacks(profile, ": [kernel]!clear_page_erms* = 120\n"
			       ": [kernel]!shrink_folio_list* = 60\n"
			       ": [kernel]![unknown]* = 5\n"
			       ": ![unlisted] = 20\n");
	assert_stacks(verbose, ": [kernel]!do_swap_page* = 12\n");
	assert_true(profile->unit == WEIGHT_SAMPLES && profile->flat);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_lines_add_up_and_keep_their_kernel_frames),
		cmocka_unit_test(a_frame_may_end_in_a_number),
		cmocka_unit_test(a_folded_line_without_a_count_is_named),
		cmocka_unit_test(two_counts_a_line_are_two_profiles),
		cmocka_unit_test(fractions_periods_and_scaled_weights_are_not_counts),
		cmocka_unit_test(perf_script_gives_every_sample_of_its_cpu_event),
		cmocka_unit_test(cycles_keep_their_shares_and_add_up_to_the_samples),
		cmocka_unit_test(other_events_weigh_their_period),
		cmocka_unit_test(perf_script_is_read_with_any_usual_fields),
		cmocka_unit_test(perf_report_gives_self_cost_and_what_it_left_out),
		cmocka_unit_test(rows_of_perf_report_from_a_mail_are_shares),
		cmocka_unit_test(readprofile_gives_kernel_ticks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
