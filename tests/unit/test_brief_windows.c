// SPDX-License-Identifier: GPL-2.0-or-later
/* When a window may do without the hook that tells a fault's kind. */
#include "support.h"

#include "collect/probes/brief_windows.h"

static struct mapping_counts counts_of(char outcome)
{
	return (struct mapping_counts){ outcome == '0' ? 0 : 99,
					outcome == 'x' ? 10 : outcome == '~' };
}

/*
 * One letter of `outcomes` is for the onset, and one for each window: `.` if the mappings told all
 * faults, `~` if all but one, `x` if many failed, `0` without faults, and `s` while the kernel's
 * counters rule out a brief window. `expected` has `b` for each brief window and `F` for a full
 * one.
 */
static void check_windows(const char *outcomes, const char *expected)
{
	struct brief_windows windows = {};
	g_autoptr(GString) opened = g_string_new("F");

	brief_windows_close(&windows, counts_of(*outcomes));
	while (*++outcomes) {
		g_string_append_c(opened,
				  brief_windows_open(&windows, *outcomes != 's') ? 'b' : 'F');
		brief_windows_close(&windows, counts_of(*outcomes));
	}
	assert_string_equal(opened->str, expected);
}

static void every_eighth_window_checks_the_mappings(void **state G_GNUC_UNUSED)
{
	check_windows("~..~....~.........", "FbbbbbbbFbbbbbbbFb");
}

static void a_window_without_faults_proves_nothing(void **state G_GNUC_UNUSED)
{
	check_windows("00.0......0..", "FFFbbbbbbbFFb");
}

static void a_failure_takes_eight_good_checks_in_a_row_to_make_up_for(void **state G_GNUC_UNUSED)
{
	check_windows("x...x.........", "FFFFFFFFFFFFFb");
	check_windows("..x.........", "FbbFFFFFFFFb");
}

static void no_window_is_brief_while_the_counters_rule_it_out(void **state G_GNUC_UNUSED)
{
	check_windows("..sss..", "FbFFFbb");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_eighth_window_checks_the_mappings),
		cmocka_unit_test(a_window_without_faults_proves_nothing),
		cmocka_unit_test(a_failure_takes_eight_good_checks_in_a_row_to_make_up_for),
		cmocka_unit_test(no_window_is_brief_while_the_counters_rule_it_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
