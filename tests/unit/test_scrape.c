// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "scores/benchmark.h"
#include "scores/result_name.h"

#define TPS_LINE "tps = 12.5 (without initial connection time)\n"
#define FIO_REPORT(iops)                                                                           \
	"j: (groupid=0, jobs=1): err= 0: pid=7: Mon\n"                                             \
	"  read: IOPS=" iops ", BW=1MiB/s (1MB/s)(1MiB/1000msec)\n"                                \
	"Run status group 0 (all jobs):\n"

struct watch {
	struct scraper *scraper;
	GString *seen;
};

static int note_result(const struct result *result, void *seen)
{
	if (!strchr(result->name, '_'))
		g_string_append_printf(seen, "%s=%g%s ", result->name, result->value,
				       result->higher_is_better ? "" : "(lower)");
	return 0;
}

static int note_progress(const struct progress *progress, void *seen)
{
	g_string_append_printf(seen, "%s=%g@%g/%g ", progress->metric->name, progress->value,
			       (double)progress->at_ns / 1e9, (double)progress->length_ns / 1e9);
	return 0;
}

static int note_mark(const char *phase, void *seen)
{
	g_string_append_printf(seen, "@%s ", phase);
	return streq(phase, "bad") ? fail(-EIO, "the mark failed") : 0;
}

static int note_tag(const char *key, const char *value, void *seen)
{
	g_string_append_printf(seen, "%s=%s ", key, value);
	return 0;
}

static int begin_watch(void **state)
{
	struct watch *watch = NEW(struct watch, 1);

	watch->seen = g_string_new(NULL);
	watch->scraper = scraper_new(&(struct scrape_handlers){ .result = note_result,
								.progress = note_progress,
								.mark = note_mark,
								.tag = note_tag,
								.context = watch->seen });
	*state = watch;
	return 0;
}

static int end_watch(void **state)
{
	struct watch *watch = *state;

	scraper_free(watch->scraper);
	g_string_free(watch->seen, true);
	g_free(watch);
	return 0;
}

static const char *feed(const struct watch *watch, enum scrape_stream stream, const char *text)
{
	g_string_truncate(watch->seen, 0);
	assert_ok(scraper_feed(watch->scraper, stream, text, strlen(text)));
	return watch->seen->str;
}

static const char *out(const struct watch *watch, const char *text)
{
	return feed(watch, SCRAPE_STDOUT, text);
}

static const char *finish(const struct watch *watch)
{
	g_string_truncate(watch->seen, 0);
	assert_ok(scraper_finish(watch->scraper));
	return watch->seen->str;
}

static void pieces_of_two_streams_are_kept_apart(void **state)
{
	assert_string_equal(out(*state, "tps = 1"), "");
	assert_string_equal(feed(*state, SCRAPE_STDERR, "progress: 2.0 s, 9.0 tps\r"),
			    "progress.tps=9@2/2 ");
	assert_string_equal(out(*state, "2.5 (without initial connection time)"), "");
	assert_string_equal(finish(*state), "tps=12.5 ");
}

static void an_endless_line_and_binary_output_are_passed_over(void **state)
{
	const struct watch *watch = *state;
	g_autofree char *bytes = NEW(char, 1 << 16);

	for (int i = 0; i < 100; i++)
		assert_ok(scraper_feed(watch->scraper, SCRAPE_STDOUT, bytes, 1 << 16));
	assert_string_equal(out(watch, TPS_LINE), "");
	for (int i = 0; i < 1 << 16; i++)
		bytes[i] = (char)(i * 37 >> 3);
	assert_ok(scraper_feed(watch->scraper, SCRAPE_STDOUT, bytes, 1 << 16));
	assert_string_equal(out(watch, "\n\xff\xfe" TPS_LINE), "tps=12.5 ");
}

static void other_programs_and_other_numbers_give_nothing(void **state)
{
	assert_string_equal(out(*state, "     avg:   3.5\nqueries:  5 (1.0 per sec.)\n"
					"{\"level\": \"info\"}\n"
					"tps = 12,5 (without initial connection time)\n"),
			    "");
}

static void progress_is_timed_by_the_benchmarks_clock(void **state)
{
	assert_string_equal(out(*state, "progress: 5.0 s, 1.0 tps\nprogress: 12.5 s, 2.0 tps\n"
					"progress: 12.5 s, 3.0 tps\nprogress: 5.0 s, 4.0 tps\n"),
			    "progress.tps=1@5/5 progress.tps=2@12.5/7.5 progress.tps=3@12.5/7.5 "
			    "progress.tps=4@5/5 ");
}

static void unix_times_in_progress_lines_count_from_the_first(void **state)
{
	assert_string_equal(out(*state, "progress: 1767607200.000 s, 1.0 tps\n"
					"progress: 1767607202.000 s, 2.0 tps\n"),
			    "progress.tps=1@0/0 progress.tps=2@2/2 ");
}

static void hammerdb_marks_its_phases_around_its_results(void **state)
{
	assert_string_equal(out(*state,
				"Vuser 1:Beginning rampup time of 2 minutes\n"
				"Vuser 1:Beginning rampup time of 2 minutes\n"
				"Vuser 1:Rampup complete, Taking start Transaction Count.\n"
				"TEST RESULT : System achieved 11 NOPM from 25 MySQL TPM\n"),
			    "@rampup @timed nopm=11 tpm=25 @finish ");
}

static void the_users_marks_replace_the_built_in_ones(void **state)
{
	const struct watch *watch = *state;

	assert_ok(scraper_add_mark_pattern(watch->scraper, "round=^Round \\d"));
	assert_ok(scraper_add_mark_pattern(watch->scraper, "bad=^Bad"));
	assert_string_equal(out(watch, "Beginning rampup time of 2 minutes\nRound 1\nRound 2\n"),
			    "@round @round ");
	assert_fails_with(scraper_feed(watch->scraper, SCRAPE_STDOUT, "Bad\n", 4), "mark failed");
}

static void the_users_results_have_a_direction_and_replace_built_in_ones(void **state)
{
	const struct watch *watch = *state;

	assert_ok(scraper_add_result_pattern(watch->scraper, "tps=mine: (.*)"));
	assert_ok(scraper_add_result_pattern(watch->scraper, "latency=took (\\S+)"));
	assert_ok(scraper_add_result_pattern(watch->scraper, "rss:lower=^\\d+$"));
	assert_string_equal(out(watch, TPS_LINE "mine: 1.234\ntook 2,5\n\033[1m7\033[0m\n"),
			    "tps=1.234 latency=2.5(lower) rss=7(lower) ");
	assert_string_equal(out(watch, "mine: 1,234\nmine: fast\n"), "");
}

static void bad_patterns_are_wrong_usage(void **state)
{
	struct scraper *scraper = ((struct watch *)*state)->scraper;

	assert_int_equal(scraper_add_result_pattern(scraper, "x=("), -EUSAGE);
	assert_fails_with(scraper_add_result_pattern(scraper, "x"), "NAME=RE");
	assert_fails_with(scraper_add_result_pattern(scraper, "=x"), "cannot be empty");
	assert_fails_with(scraper_add_mark_pattern(scraper, "a@b=x"), "selectors use");
}

static void fio_gives_its_results_at_once_so_they_stay_in_their_phase(void **state)
{
	assert_string_equal(out(*state, "fio-3.33\n" FIO_REPORT("10")), "iops=10 ");
	assert_string_equal(out(*state, "fio-3.33\n" FIO_REPORT("20")), "iops=20 ");
	assert_string_equal(finish(*state), "");
}

#define FIO_JSON(eta, iops)                                                                        \
	"{\"fio version\": \"fio-3.33\", \"jobs\": [{\"eta\": " eta ", \"read\": {\"iops\": " iops \
	", \"bw\": 1, \"runtime\": 1500}}]}\n"

static const char *end_phase(const struct watch *watch)
{
	g_string_truncate(watch->seen, 0);
	assert_ok(scraper_end_phase(watch->scraper));
	return watch->seen->str;
}

static void a_report_that_may_be_final_is_given_when_its_phase_ends(void **state)
{
	assert_string_equal(out(*state, FIO_JSON("2147483647", "10")), "");
	assert_string_equal(end_phase(*state), "iops=10 ");
	assert_string_equal(out(*state, FIO_JSON("7", "20")), "");
	assert_string_equal(end_phase(*state), "");
	assert_string_equal(out(*state, FIO_JSON("0", "30")), "");
	assert_string_equal(end_phase(*state), "iops=30 ");
	assert_string_equal(finish(*state), "");
}

static void another_benchmark_in_mid_test_does_not_abort_hammerdb(void **state)
{
	assert_string_equal(
		out(*state, "Vuser 1:Beginning rampup time of 2 minutes\n"
			    "Vuser 1:Rampup complete, Taking start Transaction Count.\n" TPS_LINE
			    "Vuser 1:TEST RESULT : System achieved 11 NOPM from 25 MySQL TPM\n"),
		"@rampup @timed tps=12.5 nopm=11 tpm=25 @finish ");
	assert_string_equal(finish(*state), "");
}

static void a_test_of_hammerdb_that_fails_ends_its_phase(void **state)
{
	assert_string_equal(out(*state, "Vuser 1:Beginning rampup time of 2 minutes\n"
					"Vuser 1:FINISHED FAILED\nALL VIRTUAL USERS COMPLETE\n"),
			    "@rampup aborted=yes @finish ");
}

static void the_counters_dates_time_it_also_live(void **state)
{
	assert_string_equal(out(*state, "5 MySQL tpm @ Sun Mar 29 01:59:55 CET 2026\n"
					"6 MySQL tpm @ Sun Mar 29 03:00:05 CEST 2026\n"),
			    "progress.tpm=5@0/0 progress.tpm=6@10/10 ");
}

static void numbers_are_read_by_one_decimal_mark(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *text;
		double by_point, by_comma;
	} cases[] = {
		{ "12", 12, 12 },
		{ "1.234", 1.234, 1234 },
		{ "1,234", 1234, 1.234 },
		{ "0.234", 0.234, NAN },
		{ "1234,567", NAN, 1234.567 },
		{ "1,234,567", 1234567, NAN },
		{ "1.234,5", NAN, 1234.5 },
		{ "1 234,5", NAN, 1234.5 },
		{ "1'234.5", 1234.5, NAN },
		{ "\u22121.5E3", -1500, NAN },
		{ ".5", 0.5, NAN },
		{ "12 34", NAN, NAN },
		{ ".", NAN, NAN },
		{ "1e999", NAN, NAN },
		{ "0x10", NAN, NAN },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *expected = g_strdup_printf("%s %.10g %.10g", cases[i].text,
							    cases[i].by_point, cases[i].by_comma);
		g_autofree char *actual = g_strdup_printf("%s %.10g %.10g", cases[i].text,
							  lex_number(cases[i].text, DECIMAL_POINT),
							  lex_number(cases[i].text, DECIMAL_COMMA));

		assert_string_equal(actual, expected);
	}
}

static void names_of_times_and_failures_are_costs(void **state G_GNUC_UNUSED)
{
	static const char *const costs[] = {
		"latency", "Elapsed (s)",	"runtime", "p99",      "build_ms",
		"ns/op",   "seconds per query", "errors",  "errors/s", "iops_latency"
	};
	static const char *const scores[] = { "tps",	 "score", "ops/s", "mib_per_s",
					      "ops_sec", "MB_s",  "items", "requests per second",
					      "plate" };

	for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
		assert_string_equal(result_name_is_cost(costs[i]) ? costs[i] : "a score", costs[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(scores); i++)
		assert_string_equal(result_name_is_cost(scores[i]) ? "a cost" : scores[i],
				    scores[i]);
}

static void every_rule_is_well_formed(void **state)
{
	const struct watch *watch = *state;

	for (const struct benchmark *const *each = watch->scraper->benchmarks; *each; each++) {
		for (const struct rule *rule = (*each)->rules; rule->key; rule++) {
			g_autoptr(GRegex) regex = g_regex_new(rule->pattern.text, 0, 0, NULL);

			assert_non_null(regex);
			assert_in_range(rule - (*each)->rules, 0, 63);
			for (int i = 0; i < (int)G_N_ELEMENTS(rule->fields); i++) {
				const struct field *field = &rule->fields[i];

				assert_true(!field->kind || i < g_regex_get_capture_count(regex));
				if (field->kind == FIELD_PROGRESS)
					assert_non_null(benchmark_progress_metric(field->name));
			}
		}
	}
}

#define WATCHED(test) cmocka_unit_test_setup_teardown(test, begin_watch, end_watch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WATCHED(pieces_of_two_streams_are_kept_apart),
		WATCHED(an_endless_line_and_binary_output_are_passed_over),
		WATCHED(other_programs_and_other_numbers_give_nothing),
		WATCHED(progress_is_timed_by_the_benchmarks_clock),
		WATCHED(unix_times_in_progress_lines_count_from_the_first),
		WATCHED(hammerdb_marks_its_phases_around_its_results),
		WATCHED(the_users_marks_replace_the_built_in_ones),
		WATCHED(the_users_results_have_a_direction_and_replace_built_in_ones),
		WATCHED(bad_patterns_are_wrong_usage),
		WATCHED(fio_gives_its_results_at_once_so_they_stay_in_their_phase),
		WATCHED(a_report_that_may_be_final_is_given_when_its_phase_ends),
		WATCHED(another_benchmark_in_mid_test_does_not_abort_hammerdb),
		WATCHED(a_test_of_hammerdb_that_fails_ends_its_phase),
		WATCHED(the_counters_dates_time_it_also_live),
		WATCHED(every_rule_is_well_formed),
		cmocka_unit_test(numbers_are_read_by_one_decimal_mark),
		cmocka_unit_test(names_of_times_and_failures_are_costs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
