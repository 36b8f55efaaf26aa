// SPDX-License-Identifier: GPL-2.0-or-later
/* When a window may do without the hook that tells a fault's kind. */
#include "support.h"

#include "collect/probes/brief_windows.h"

static struct mapping_counts counts_of(char outcome)
{
	return (struct mapping_counts){ outcome == '0' ? 0 : 99, outcome == 'x' };
}

/*
 * One letter of `outcomes` is for the onset, and one for each window: `.` if the mappings told all
 * faults, `p` the same in a new phase, `x` if one failed, `0` without faults, and `s` while the
 * kernel's counters rule out a brief window. `expected` has `b` for a brief window, else `F`.
 */
static void check_windows(const char *outcomes, const char *expected)
{
	struct brief_windows windows = {};
	g_autoptr(GString) opened = g_string_new("F");

	brief_windows_close(&windows, counts_of(*outcomes));
	while (*++outcomes) {
		if (*outcomes == 'p')
			brief_windows_forget(&windows);
		g_string_append_c(opened,
				  brief_windows_open(&windows, *outcomes != 's') ? 'b' : 'F');
		brief_windows_close(&windows, counts_of(*outcomes));
	}
	assert_string_equal(opened->str, expected);
}

static void every_eighth_window_checks_the_mappings(void **state G_GNUC_UNUSED)
{
	check_windows("..................", "FbbbbbbbFbbbbbbbFb");
}

static void a_window_without_faults_proves_nothing(void **state G_GNUC_UNUSED)
{
	check_windows("00.0......0..", "FFFbbbbbbbFFb");
}

static void each_failure_doubles_the_checks_that_must_agree(void **state G_GNUC_UNUSED)
{
	check_windows("..x.....", "FbbFFFFb");
	check_windows("x..x.........", "FFFFFFFFFFFFb");
}

/* One fault in 10,000, which only a full window can find. */
static void rare_failures_that_keep_coming_end_brief_windows(void **state G_GNUC_UNUSED)
{
	struct brief_windows windows = {};
	unsigned int full = 0, last_brief = 0;

	for (unsigned int window = 0; window < 10000; window++) {
		const bool is_brief = brief_windows_open(&windows, true);

		last_brief = is_brief ? window : last_brief;
		brief_windows_close(&windows, counts_of(is_brief || ++full % 100 ? '.' : 'x'));
	}
	assert_in_range(last_brief, 1, 5000);
}

static void a_new_phase_starts_with_a_check_and_owes_the_earlier_ones(void **state G_GNUC_UNUSED)
{
	check_windows("..p.", "FbFb");
	check_windows("xp.x.........", "FFFFFFFFFFFFb");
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
		cmocka_unit_test(each_failure_doubles_the_checks_that_must_agree),
		cmocka_unit_test(rare_failures_that_keep_coming_end_brief_windows),
		cmocka_unit_test(a_new_phase_starts_with_a_check_and_owes_the_earlier_ones),
		cmocka_unit_test(no_window_is_brief_while_the_counters_rule_it_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
