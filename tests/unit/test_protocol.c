// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "base/text.h"
#include "control/client.h"
#include "control/protocol.h"

static int parse(const char *line, struct request *request)
{
	return request_parse(line, strlen(line), request);
}

static void every_byte_of_a_name_or_tag_survives_a_line(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) tags = pairs_new();
	scoped(request_clear) struct request request = {};
	char value[256] = {};

	for (int i = 1; i < 256; i++)
		value[i - 1] = (char)i;
	pairs_add(tags, "all", value);
	pairs_add(tags, "empty", "");

	g_autoptr(GString) line = line_for_start(VERB_BEGIN, "50% \n more", "tag=x", tags, NULL);

	assert_null(strchr(line->str, '\n'));
	assert_ok(parse(line->str, &request));
	assert_string_equal(request.name, "50% \n more");
	assert_string_equal(request.phase, "tag=x");
	assert_string_equal(pairs_get(request.tags, "all"), value);
	assert_string_equal(pairs_get(request.tags, "empty"), "");
}

static void a_result_keeps_every_digit(void **state G_GNUC_UNUSED)
{
	const struct result sent = { "p99 latency", -0.1 - 0.2, "ms", false };
	g_autoptr(GString) line = line_for_result(&sent);
	scoped(request_clear) struct request request = {};

	assert_ok(parse(line->str, &request));
	assert_string_equal(request.result.name, sent.name);
	assert_true(request.result.value == sent.value);
	assert_string_equal(request.result.unit, "ms");
	assert_false(request.result.higher_is_better);
}

static void blanks_and_a_carriage_return_are_passed_over(void **state G_GNUC_UNUSED)
{
	scoped(request_clear) struct request request = {};

	assert_ok(parse("  mark \t x\r", &request));
	assert_int_equal(request.verb, VERB_MARK);
	assert_string_equal(request.name, "x");
}

static void a_wrong_line_is_refused_with_its_cause(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "", "The requests are: status" },
		{ "mark", "usage: mark PHASE" },
		{ "mark a unit=ms", "unexpected 'unit=ms'" },
		{ "mark a%0", "two hex digits" },
		{ "mark a%00b", "two hex digits" },
		{ "mark a@b", "selectors" },
		{ "begin idle", "cannot be named" },
		{ "begin x tag=novalue", "KEY=VALUE" },
		{ "result tps 12x", "12x" },
		{ "result tps 1 better=maybe", "neither higher nor lower" },
		{ "progress progress.tps 1", "length_ns" },
		{ "end status=recording", "not one of" },
		{ "release elapsed=-1", "negative" },
		{ "result tps 1 more=2,,3", "not a number" },
		{ "lost sleep 1", "not one of" },
		{ "lost results 99999999999", "at most" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		scoped(request_clear) struct request request = {};

		assert_fails_with(parse(cases[i][0], &request), cases[i][1]);
	}
}

static void too_many_words_or_a_nul_byte_are_refused(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) line = g_string_new("begin x");
	scoped(request_clear) struct request many = {};
	scoped(request_clear) struct request cut = {};

	for (int i = 0; i < PROTOCOL_WORDS_MAX; i++)
		line_add_option(line, "tag", "a=b");
	assert_fails_with(parse(line->str, &many), "at most 128 words");
	assert_fails_with(request_parse("mark a\0b", 8, &cut), "NUL");
}

static void an_answer_ends_with_ok_or_a_readable_error(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) line = g_string_new(ANSWER_ERROR);

	line_add_message(line, "100% full\nmake room");
	assert_string_equal(line->str, "error 100%25 full%0Amake room");
	assert_fails_with(client_answer_outcome(line->str), "100% full\nmake room");
	assert_int_equal(client_answer_outcome("ok run_id=2"), 1);
	assert_int_equal(client_answer_outcome("okay"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_of_a_name_or_tag_survives_a_line),
		cmocka_unit_test(a_result_keeps_every_digit),
		cmocka_unit_test(blanks_and_a_carriage_return_are_passed_over),
		cmocka_unit_test(a_wrong_line_is_refused_with_its_cause),
		cmocka_unit_test(too_many_words_or_a_nul_byte_are_refused),
		cmocka_unit_test(an_answer_ends_with_ok_or_a_readable_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
