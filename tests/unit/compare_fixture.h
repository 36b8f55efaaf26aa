/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A database that a test of comparisons fills run by run. Runs have the tag `side`. */
#pragma once

#include "support.h"

#include <math.h>

#include "base/text.h"
#include "report/compare/compare.h"
#include "store/runs.h"

static struct store *store;
static struct comparison *comparison;

static int fixture_open(void **state G_GNUC_UNUSED)
{
	store = scratch_store();
	return store_begin(store, false);
}

static int fixture_close(void **state G_GNUC_UNUSED)
{
	g_clear_pointer(&comparison, comparison_free);
	g_clear_pointer(&store, store_free);
	return 0;
}

#define COMPARE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

struct run_spec {
	const char *side;
	double tps;		/* 0 for no score */
	unsigned int seconds;	/* of the phase measure, after 10 of warmup; 100 if 0 */
	enum run_status status; /* ok if 0 */
	const char *host;
};

static inline void add_result(int64_t run, int phase_seq, const char *name, double value)
{
	assert_ok(store_result_add(store, run, phase_seq,
				   &(struct result){ name, value, NULL, true }));
}

static inline void set_environment(int64_t run, const char *key, const char *value)
{
	assert_ok(store_environment_set(store, run, key, value));
}

static inline int64_t add_run_from(const struct run_spec *spec)
{
	static double started;
	const struct new_run new = { .name = "bench",
				     .host = spec->host ?: "lab",
				     .started = started += 1000,
				     .status = RUN_IMPORTED,
				     .first_phase = "warmup" };
	int64_t run = 0;

	assert_ok(store_run_add(store, &new, &run));
	assert_ok(store_tag_set(store, run, "side", spec->side));
	assert_ok(store_phase_next(store, run, "measure", 10 * NS_PER_S));
	assert_ok(store_run_end(store, run, spec->status ?: RUN_OK,
				(10 + (spec->seconds ?: 100)) * NS_PER_S));
	set_environment(run, "sysctl.vm.swappiness", "60");
	if (spec->tps != 0)
		add_result(run, LATEST_PHASE, "tps", spec->tps);
	return run;
}
#define add_run(...) add_run_from(&(struct run_spec){ __VA_ARGS__ })

/* Over the seconds from `from` to `to`; measure lasts from 10 to 110. */
static inline void put_series(int64_t run, const struct series *series, unsigned int from,
			      unsigned int to, double value)
{
	assert_ok(
		store_point_add(store, run, series, to * NS_PER_S, (to - from) * NS_PER_S, value));
}

static inline void put(int64_t run, const struct metric *metric, const char *scope, double value)
{
	put_series(run, &(struct series){ metric, scope, NO_NODE, "" }, 10, 110, value);
}

static inline const struct compare_row *row_of(const GPtrArray *rows, const char *label)
{
	for_each(const struct compare_row *, row, rows) {
		g_autofree char *own = quantity_label(row->quantity);

		if (streq(own, label))
			return row;
	}
	g_error("no row is named %s", label);
}

#define score(label) row_of(comparison->scores, label)
#define telemetry(label) row_of(comparison->telemetry, label)

/* Runs 1 to 3 of side a and 4 to 6 of side b, which is twice as fast. */
static inline void add_six_runs(void)
{
	static const double scores[] = { 100, 102, 98, 200, 197, 203 };

	for (size_t i = 0; i < G_N_ELEMENTS(scores); i++)
		add_run(i < 3 ? "a" : "b", scores[i]);
}

static inline void set_by_side(const char *key, const char *of_a, const char *of_b)
{
	for (int64_t run = 1; run <= 6; run++)
		if (run <= 3 ? of_a : of_b)
			set_environment(run, key, run <= 3 ? of_a : of_b);
}

/* Compares by side, and gives the page with each run of white space as one space. */
static inline const char *compare_with(const struct compare_options *options)
{
	g_autofree char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);

	g_clear_pointer(&comparison, comparison_free);
	assert_ok(compare_runs(store, options, (char *[]){ NULL }, &comparison));
	compare_print(
		&(struct compare_page){ &(struct document){ out, FORMAT_TABLE, 72 }, comparison });
	fclose(out);
	assert_false(g_regex_match_simple("\\bnan\\b|\\binf\\b|[^\n]{73}", text, 0, 0));

	g_auto(GStrv) words = g_regex_split_simple("\\s+", text, 0, 0);
	g_autofree char *joined = g_strjoinv(" ", words);

	return g_intern_string(joined);
}
#define compare(...) compare_with(&(struct compare_options){ .by = "side", __VA_ARGS__ })

#define assert_says(page, part) check_page((page), (part), true, __FILE__, __LINE__)
#define assert_silent_on(page, part) check_page((page), (part), false, __FILE__, __LINE__)

static inline void check_page(const char *page, const char *part, bool wanted, const char *file,
			      int line)
{
	if (!!strstr(page, part) == wanted)
		return;
	print_error("%s '%s' in: %s\n", wanted ? "expected" : "did not expect", part, page);
	_fail(file, line);
}
