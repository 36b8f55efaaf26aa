// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "analyse/compare/line_diff.h"
#include "base/text.h"

static void assert_diff(const char *old, const char *new, unsigned int most, const char *expected)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	line_diff(old, new, most, lines);

	g_autofree char *joined = text_list(lines, lines->len);

	assert_string_equal(joined, expected);
}

static void only_changed_lines_are_shown(void **state G_GNUC_UNUSED)
{
	assert_diff("a\nb\nc\nd\ne\n", "a\nx\nc\ne\nf\n", 9,
		    "@@ line 2, -b, +x, @@ line 4, -d, @@ line 6, +f");
	assert_diff("a\nb\n", "new\na\nb\n", 9, "@@ line 1, +new");
	assert_diff("", "a\n", 9, "@@ line 1, +a");
	assert_diff("a\n", "a\n", 9, "none");
}

static void a_missing_line_end_is_visible(void **state G_GNUC_UNUSED)
{
	assert_diff("a\n", "a", 9, "@@ line 1, -a, +a (no newline at the end)");
}

static void a_huge_change_is_cut_short(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) old = g_string_new(NULL);
	g_autoptr(GString) new = g_string_new(NULL);

	for (int i = 0; i < 16000; i++) {
		g_string_append(old, "a\n");
		g_string_append(new, "b\n");
	}
	assert_diff(old->str, new->str, 2, "@@ line 1, -a, -a, ... and 31998 more lines");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_changed_lines_are_shown),
		cmocka_unit_test(a_missing_line_end_is_visible),
		cmocka_unit_test(a_huge_change_is_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
