// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/document/table.h"

static void durations_are_read_whole_or_refused(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = { { "10ms", 10 },	   { "1.5s", 1500 },   { "2", 2000 },
		     { "1h30m", 5400000 }, { "5min", 300000 }, { "7d", 604800000 } };
	static const char *const bad[] = { "",	   "s",	    "-1s", "1x",  "1s ",
					   "1h30", "1..2s", "nan", "1e30" };
	uint64_t ns;

	for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
		assert_ok(parse_duration(good[i].text, &ns));
		assert_int_equal(ns, good[i].ms * NS_PER_MS);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_fails_with(parse_duration(bad[i], &ns), "is not a duration");
}

static void numbers_with_junk_or_no_size_are_refused(void **state G_GNUC_UNUSED)
{
	static const char *const bad[] = {
		"", "12abc", " 1", "1,5", "inf", "nan", "0x10", "1e999"
	};
	double real;
	uint64_t whole;

	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		assert_fails_with(parse_double(bad[i], &real), "is not a number");
		assert_fails_with(parse_u64(bad[i], &whole), "is not a whole number");
	}
	assert_fails_with(parse_u64("-1", &whole), "is not a whole number");
}

static void figures_take_the_unit_that_they_fill(void **state G_GNUC_UNUSED)
{
	assert_string_equal(format_count(999).text, "999");
	assert_string_equal(format_count(999960).text, "1.00M");
	assert_string_equal(format_bytes(1.5 * (1 << 30)).text, "1.50 GiB");
	assert_string_equal(format_ns(1250000).text, "1.25 ms");
	assert_string_equal(format_number(99.97).text, "100");
	assert_string_equal(format_number(NAN).text, "-");
	assert_string_equal(format_time(86400.9).text, "1970-01-02 00:00:00");
	assert_string_equal(format_exact(0.1 + 0.2).text, "0.30000000000000004");
}

static void natural_order_goes_by_value(void **state G_GNUC_UNUSED)
{
	static const char *const ordered[][2] = {
		{ "4", "12" },	       { "0.25", "0.5" }, { "-3", "-1" },
		{ "6.1.0", "6.12.0" }, { "vu9", "vu10" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(ordered); i++) {
		assert_true(text_compare_natural(ordered[i][0], ordered[i][1]) < 0);
		assert_true(text_compare_natural(ordered[i][1], ordered[i][0]) > 0);
	}
}

static void each_format_escapes_and_aligns(void **state G_GNUC_UNUSED)
{
	static const char *const expected[] = {
		[FORMAT_TABLE] = "name        n\n日<|\"\\x1b  -7\n-           -\n",
		[FORMAT_CSV] = "name,n\r\n\"日<|\"\"\\x1b\",-7\r\n,\r\n",
		[FORMAT_JSON] = "[\n{\"name\":\"日\\u003c|\\\"\\u001b\",\"n\":-7},\n"
				"{\"name\":null,\"n\":null}\n]\n",
		[FORMAT_MARKDOWN] = "| name         |  n |\n|--------------|---:|\n"
				    "| 日\\<\\|\"\\\\x1b | -7 |\n| -            |  - |\n",
	};

	for (enum table_format format = FORMAT_TABLE; format <= FORMAT_MARKDOWN; format++) {
		g_autofree char *text = NULL;
		size_t bytes;
		FILE *out = open_memstream(&text, &bytes);
		struct table *table = table_open(out, format, "name,n");

		table_text(table, "日<|\"\033");
		table_int(table, -7);
		table_text(table, NULL);
		table_real(table, INFINITY);
		table_close(table);
		fclose(out);
		assert_string_equal(text, expected[format]);
	}
}

static void shortened_text_fits_its_columns(void **state G_GNUC_UNUSED)
{
	assert_string_equal(text_keep(text_shorten("abcdefgh", 8, 2, "..")), "abcdefgh");
	assert_string_equal(text_keep(text_shorten("abcdefghi", 8, 2, "..")), "ab..fghi");
	assert_string_equal(text_keep(text_shorten("abcdefghi", 8, 0, "")), "bcdefghi");
	assert_string_equal(text_keep(text_shorten("日本語日本語", 7, 5, "..")), "日本..");
	assert_string_equal(text_keep(text_shorten("abcdefgh\xf0", 8, 2, "..")), "ab..\\xf0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_read_whole_or_refused),
		cmocka_unit_test(numbers_with_junk_or_no_size_are_refused),
		cmocka_unit_test(figures_take_the_unit_that_they_fill),
		cmocka_unit_test(natural_order_goes_by_value),
		cmocka_unit_test(shortened_text_fits_its_columns),
		cmocka_unit_test(each_format_escapes_and_aligns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
