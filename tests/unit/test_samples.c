// SPDX-License-Identifier: GPL-2.0-or-later
/* What is put into a sampler must come back unchanged from the views and from the C readers. */
#include "support.h"

#include <math.h>

#include "base/units.h"
#include "record/maintenance.h"
#include "store/runs.h"
#include "store/sampler.h"
#include "store/samples.h"
#include "store/verify.h"

static const struct metric counter = { "vmstat.c", METRIC_COUNTER };
static const struct metric reading = { "vmstat.c", METRIC_READING };
static const struct metric gauge = { "vmstat.g", METRIC_GAUGE };
static const struct metric sampled = { "fault.n", METRIC_COUNTER, .coverage = "faults" };
static const struct metric latency = { "fault", METRIC_HISTOGRAM };

struct recording {
	struct store *store;
	struct sampler *sampler;
	struct tick *tick;
	int64_t run_id;
	uint64_t now_ns;
};

static void add_run(struct recording *r)
{
	const struct new_run run = { .name = "test",
				     .boot_id = "boot",
				     .started = 1000,
				     .started_clock_ns = r->now_ns,
				     .resumable = true };

	assert_ok(store_run_add(r->store, &run, &r->run_id));
}

static int start(void **state)
{
	struct recording *r = NEW(struct recording, 1);

	*r = (struct recording){ scratch_store(), sampler_new(), tick_new(), .now_ns = NS_PER_S };
	assert_ok(store_begin(r->store, false));
	add_run(r);
	*state = r;
	return 0;
}

static int stop(void **state)
{
	struct recording *r = *state;
	g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);

	/* Whatever a test did, the checksum has followed it. */
	assert_int_equal(store_verify(r->store, problems), 0);
	assert_string_equal(problems->len ? problems->pdata[0] : "", "");
	store_free(r->store);
	sampler_free(r->sampler);
	tick_free(r->tick);
	g_free(r);
	return 0;
}

static struct track *track_of(const struct recording *r, const struct metric *metric)
{
	return sampler_track_whole(r->sampler, metric, SCOPE_SYSTEM);
}

static void take(struct recording *r, unsigned int seconds)
{
	r->now_ns += seconds * NS_PER_S;
	sampler_finish(r->sampler, r->now_ns, r->tick);
	assert_ok(store_tick_add(r->store, r->run_id, r->tick, NULL));
}

static void seal(const struct recording *r)
{
	assert_ok(store_run_end(r->store, r->run_id, RUN_OK, 0));
	assert_ok(store_seal_all(r->store));
	assert_string_equal(sql_rows(r->store, "SELECT count(*) FROM tail"), "0");
}

struct expectation {
	const char *sql;
	const char *rows;
};

/* Checks the queries on the tail, and again once it is sealed. */
static void expect(const struct recording *r, const struct expectation *expectations)
{
	for (int pass = 0; pass < 2; pass++) {
		for (const struct expectation *e = expectations; e->sql; e++)
			assert_string_equal(sql_rows(r->store, e->sql), e->rows);
		seal(r);
	}
}

#define EXPECT(r, ...) expect((r), (const struct expectation[]){ __VA_ARGS__, {} })

static void put_totals(struct recording *r, const uint64_t *totals, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		track_put_reading(track_of(r, &counter), totals[i]);
		track_put(track_of(r, &reading), totals[i]);
		take(r, i > 0);
	}
}

static void a_counter_that_falls_is_unknown_and_an_event(void **state)
{
	put_totals(*state, (const uint64_t[]){ 1000, 1500, 20, 50 }, 4);
	EXPECT(*state, { "SELECT value FROM samples", "500;NULL;30" },
	       { "SELECT name, value FROM vmstat", "c|1000;c|1500;c|20;c|50" },
	       { "SELECT value, seconds, round(coverage, 3) FROM totals", "530|2.0|0.667" },
	       { "SELECT time, kind, json_extract(detail, '$.metric') FROM events",
		 "1002.0|reset|vmstat.c" });
}

static void a_counter_past_2_to_the_63_has_exact_increases(void **state)
{
	const uint64_t half = UINT64_C(1) << 63;

	put_totals(*state, (const uint64_t[]){ half - 5, half + 5, half + 12, 20 }, 4);
	EXPECT(*state, { "SELECT value FROM samples", "10;7;NULL" },
	       { "SELECT value FROM vmstat", "9223372036854775803;9.22337203685478e+18;"
					     "9.22337203685478e+18;20" });
}

static void a_gauge_is_averaged_over_time(void **state)
{
	struct recording *r = *state;
	const uint64_t levels[] = { 999, 10, 40 };
	const unsigned int seconds[] = { 0, 1, 3 };

	for (size_t i = 0; i < 3; i++) {
		track_put(track_of(r, &gauge), levels[i]);
		take(r, seconds[i]);
	}
	EXPECT(r, { "SELECT time, seconds, value FROM samples", "1001.0|1.0|10;1004.0|3.0|40" },
	       { "SELECT seconds, value FROM totals", "4.0|32.5" });
}

static void a_series_has_rows_only_while_it_exists(void **state)
{
	struct recording *r = *state;
	struct track *track = track_of(r, &counter);

	take(r, 0);
	track_restart(track);
	track_put_reading(track, 7);
	take(r, 1);
	take(r, 1);
	track_restart(track);
	track_put_reading(track, 3);
	take(r, 1);
	track_put_reading(track, 3);
	take(r, 1);
	EXPECT(r, { "SELECT time, value FROM samples", "1001.0|7;1003.0|3;1004.0|0" },
	       { "SELECT seconds, value, coverage FROM totals", "3.0|10|1.0" },
	       { "SELECT count(*) FROM events", "0" });
}

static void coverage_goes_with_its_own_metrics(void **state)
{
	struct recording *r = *state;

	take(r, 0);
	for (int i = 0; i < 2; i++) {
		track_put(track_of(r, &sampled), 100);
		track_put(track_of(r, &counter), 1);
		if (i == 0)
			sampler_set_coverage(r->sampler, "faults", 0.25);
		take(r, 1);
	}
	EXPECT(r, { "SELECT value, coverage FROM samples", "100|0.25;100|1.0;1|1.0;1|1.0" },
	       { "SELECT metric, value, coverage FROM totals",
		 "fault.n|200|0.625;vmstat.c|2|1.0" });
}

static int note_coverages(const struct batch *batch, void *context)
{
	for (const struct column *c = batch->columns; c < batch->columns + batch->column_count; c++)
		for (unsigned int i = c->first; i < c->first + c->count; i++)
			g_string_append_printf(context, "%g;", column_coverage(c, i));
	return 0;
}

static void any_probe_can_bring_a_coverage_group(void **state)
{
	static const char *const groups[] = { "a", "b", "c", "d" };
	struct recording *r = *state;
	g_autoptr(GString) scanned = g_string_new(NULL);
	const GPtrArray *runs = NULL;

	take(r, 0);
	/* Each tick brings one more group. */
	for (unsigned int n = 0; n < 4; n++) {
		for (unsigned int i = 0; i <= n; i++) {
			const struct metric metric = { groups[i], METRIC_COUNTER,
						       .coverage = groups[i] };

			track_put(track_of(r, &metric), 1);
			if (n != 2)
				sampler_set_coverage(r->sampler, groups[i], (n + i) / 8.0);
		}
		take(r, 1);
	}
	EXPECT(r,
	       { "SELECT coverage FROM samples ORDER BY metric, time",
		 "0.0;0.125;1.0;0.375;0.25;1.0;0.5;1.0;0.625;0.75" },
	       { "SELECT coverage FROM totals WHERE metric <> 'b'", "0.375;0.8125;0.75" },
	       { "SELECT count(*) FROM coverage", "7" });
	assert_ok(store_runs(r->store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(store_scan(r->store, pick, NULL, note_coverages, scanned));
	assert_string_equal(scanned->str, "0;0.125;1;0.375;0.25;1;0.5;1;0.625;0.75;");
}

static void a_series_knows_the_type_of_its_scope(void **state)
{
	static const char *const scopes[] = { SCOPE_SYSTEM, "cgroup:/:workload", SCOPE_WORKLOAD };
	struct recording *r = *state;
	g_autoptr(GArray) totals = NULL;
	const GPtrArray *runs = NULL;

	take(r, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
		track_put(sampler_track_whole(r->sampler, &counter, scopes[i]), 1);
	take(r, 1);
	assert_string_equal(sql_rows(r->store, "SELECT scope, type FROM scopes ORDER BY type"),
			    "cgroup:/:workload|cgroup;system|system;:workload|workload");
	assert_ok(store_runs(r->store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(store_totals(r->store, pick, NULL, &totals));
	for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
		assert_int_equal(g_array_index(totals, struct total, i).series->scope_type, i);
	assert_string_equal(scope_cgroup_path(scopes[1]), "/:workload");
	assert_null(scope_cgroup_path(SCOPE_WORKLOAD));
}

static void empty_buckets_have_no_row(void **state)
{
	struct recording *r = *state;
	struct track *bucket = sampler_track(
		r->sampler, &(struct series){ &latency, SCOPE_SYSTEM, NO_NODE, "", 1024, 2048 });

	take(r, 0);
	track_put(bucket, 5);
	take(r, 1);
	take(r, 1);
	track_put(bucket, 2);
	take(r, 1);
	EXPECT(r,
	       { "SELECT time, low_ns, high_ns, count FROM histograms",
		 "1001.0|1024|2048|5;1003.0|1024|2048|2" },
	       { "SELECT count(*) FROM samples", "0" }, { "SELECT count(*) FROM totals", "0" });
}

static void a_new_run_opens_with_the_last_snapshot(void **state)
{
	struct recording *r = *state;

	put_totals(r, (const uint64_t[]){ 100, 130 }, 2);
	assert_ok(store_run_end(r->store, r->run_id, RUN_OK, 0));
	add_run(r);
	sampler_new_run(r->sampler, r->tick);
	assert_ok(store_tick_add(r->store, r->run_id, r->tick, NULL));
	track_put_reading(track_of(r, &counter), 135);
	track_put(track_of(r, &reading), 135);
	take(r, 2);
	EXPECT(r, { "SELECT run_id, seconds, value FROM totals", "1|1.0|30;2|2.0|5" },
	       { "SELECT run_id, value FROM vmstat", "1|100;1|130;2|130;2|135" });
}

static void a_resumed_run_has_an_unknown_gap(void **state)
{
	struct recording *r = *state;
	struct resumed_run resumed;

	put_totals(r, (const uint64_t[]){ 100, 130 }, 2);
	assert_ok(store_run_end(r->store, r->run_id, RUN_INTERRUPTED, 0));
	assert_int_equal(store_run_resume(r->store, "another boot", &resumed), 0);
	assert_int_equal(store_run_resume(r->store, "boot", &resumed), 1);
	sampler_free(r->sampler);
	r->sampler = sampler_new();
	sampler_resume(r->sampler, &resumed);
	r->now_ns += 8 * NS_PER_S;
	put_totals(r, (const uint64_t[]){ 900, 904 }, 2);
	EXPECT(r, { "SELECT seconds, value FROM samples", "1.0|30;8.0|NULL;1.0|4" },
	       { "SELECT seconds FROM phases", "10.0" },
	       { "SELECT seconds, value, round(coverage, 3) FROM totals", "2.0|34|0.2" });
	assert_int_equal(store_run_resume(r->store, "boot", &resumed), 0);
}

static void points_belong_to_the_phase_of_their_middle(void **state)
{
	struct recording *r = *state;
	const struct series series = { &gauge, "cgroup:/a", NO_NODE, "" };

	assert_ok(store_phase_next(r->store, r->run_id, "second", 10 * NS_PER_S));
	assert_ok(store_point_add(r->store, r->run_id, &series, 11 * NS_PER_S, 4 * NS_PER_S, 1.5));
	assert_ok(store_point_add(r->store, r->run_id, &series, 12 * NS_PER_S, NS_PER_S, 2));
	assert_ok(store_point_add(r->store, r->run_id, &series, 15 * NS_PER_S, 3 * NS_PER_S, 6));
	EXPECT(r, { "SELECT phase, value FROM samples", "main|1.5;second|2;second|6" },
	       { "SELECT phase, seconds, value FROM totals", "main|4.0|1.5;second|4.0|5.0" });
}

enum {
	SERIES = 24,
	TICKS = 700,
	MARK_AT = 340
};
enum state {
	IS_ABSENT,
	IS_UNKNOWN,
	IS_KNOWN
};

/* What the random test put, as plain arrays. Even series are counters, odd ones gauges. */
static struct {
	enum state state[SERIES][TICKS + 1];
	uint64_t value[SERIES][TICKS + 1];
	unsigned int ends_at[TICKS + 1];
	unsigned int rows;
	unsigned int seen;
} truth;

static void put_random(struct recording *r, GRand *random, int series, int n)
{
	static const int widths[] = { 0, 1, 3, 8, 13, 21, 30, 39, 46, 48, 62, 64 };
	const int bits = widths[series / 2];
	const uint64_t noise = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	const int luck = series % 3 ? 100 : g_rand_int_range(random, 0, 50);
	struct track *track = sampler_track(
		r->sampler, &(struct series){ series % 2 ? &gauge : &counter, "cgroup:/", series });

	truth.state[series][n] = MIN(luck, IS_KNOWN);
	truth.value[series][n] = bits ? noise >> (64 - bits) : 77;
	if (series % 5 == 0 && bits < 40)
		truth.value[series][n] *= 4096;
	truth.rows += n && luck != IS_ABSENT;
	if (luck == IS_UNKNOWN)
		track_put_unknown(track);
	else if (luck != IS_ABSENT)
		track_put(track, truth.value[series][n]);
	sampler_drop(track);
}

static int tick_ending_at(double second)
{
	int n = 0;

	while (n < TICKS && truth.ends_at[n] != second)
		n++;
	return n;
}

static void check_samples_view(const struct recording *r)
{
	scoped(query_end) struct query q = store_query(
		r->store, "SELECT node, time - 1000, value, phase_seq FROM samples", "");
	unsigned int rows = 0;

	for (; query_next(&q); rows++) {
		const int64_t series = query_int(&q, 0);
		const int n = tick_ending_at(query_double(&q, 1));
		const uint64_t value = truth.value[series][n];

		assert_int_equal(query_int(&q, 3), n <= MARK_AT ? 1 : 2);
		assert_int_equal(truth.state[series][n],
				 isnan(query_double(&q, 2)) ? IS_UNKNOWN : IS_KNOWN);
		if (truth.state[series][n] == IS_KNOWN && value <= INT64_MAX)
			assert_int_equal(query_int(&q, 2), value);
		else if (truth.state[series][n] == IS_KNOWN)
			assert_near(query_double(&q, 2), (double)value, 4096);
	}
	assert_ok(q.error);
	assert_int_equal(rows, truth.rows);
}

static int check_batch(const struct batch *batch, void *context G_GNUC_UNUSED)
{
	for (const struct column *c = batch->columns; c < batch->columns + batch->column_count; c++)
		for (unsigned int i = c->first; i < c->first + c->count; i++, truth.seen++) {
			const int n = tick_ending_at((double)batch->moments[i].at_ns / 1e9);
			uint64_t value;
			const bool known = column_integer(c, i, &value);

			assert_int_equal(truth.state[c->series->node][n],
					 known ? IS_KNOWN : IS_UNKNOWN);
			if (known)
				assert_int_equal(value, truth.value[c->series->node][n]);
		}
	return 0;
}

static void check_total(int series, int first, int last, double value, double seconds)
{
	long double sum = 0;
	unsigned int known = 0;

	for (int n = first; n <= last; n++) {
		const unsigned int length = truth.ends_at[n] - truth.ends_at[n - 1];

		if (truth.state[series][n] != IS_KNOWN)
			continue;
		sum += (long double)truth.value[series][n] * (series % 2 ? length : 1);
		known += length;
	}

	const double expected = (double)(series % 2 ? sum / known : sum);

	assert_near(seconds, known, 0);
	assert_near(value, expected, series % 2 || expected > 0x1p53 ? expected * 1e-12 : 0);
}

static void check_totals_view(const struct recording *r)
{
	scoped(query_end) struct query q =
		store_query(r->store, "SELECT node, phase_seq, value, seconds FROM totals", "");
	int rows = 0;

	for (; query_next(&q); rows++) {
		const bool first = query_int(&q, 1) == 1;

		check_total((int)query_int(&q, 0), first ? 1 : MARK_AT + 1, first ? MARK_AT : TICKS,
			    query_double(&q, 2), query_double(&q, 3));
	}
	assert_ok(q.error);
	assert_int_equal(rows, 2 * SERIES);
}

static void check_pick_totals(const struct recording *r, const struct pick *pick, int first,
			      int last)
{
	g_autoptr(GArray) totals = NULL;

	assert_ok(store_totals(r->store, pick, NULL, &totals));
	assert_int_equal(totals->len, SERIES);
	for_each_value(const struct total, total, totals)
		check_total(total->series->node, first, last, total->value, total->seconds);
}

static void check_readers(const struct recording *r)
{
	const GPtrArray *runs = NULL;

	assert_ok(store_runs(r->store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);
	struct slice *first = &g_array_index(pick->slices, struct slice, 0);

	truth.seen = 0;
	assert_ok(store_scan(r->store, pick, NULL, check_batch, NULL));
	assert_int_equal(truth.seen, truth.rows);
	check_pick_totals(r, pick, 1, TICKS);
	g_array_set_size(pick->slices, 1);
	*first = (struct slice){ first->phase, true, truth.ends_at[250] * NS_PER_S,
				 truth.ends_at[320] * NS_PER_S };
	check_pick_totals(r, pick, 251, 320);
}

static void random_samples_survive_the_store(void **state)
{
	struct recording *r = *state;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int n = 0; n <= TICKS; n++) {
		const unsigned int seconds = n ? (unsigned int)g_rand_int_range(random, 1, 4) : 0;

		for (int series = 0; series < SERIES; series++)
			put_random(r, random, series, n);
		truth.ends_at[n] = n ? truth.ends_at[n - 1] + seconds : 0;
		take(r, seconds);
		if (n == MARK_AT)
			assert_ok(store_phase_next(r->store, r->run_id, "second", 0));
	}
	/* With none of its four blocks sealed, then one, three and all. */
	for (int round = 0; round < 4; round++) {
		check_samples_view(r);
		check_totals_view(r);
		check_readers(r);
		if (round == 0)
			assert_int_equal(store_seal_next(r->store), 1);
		else if (round == 1)
			assert_ok(store_seal_all(r->store));
		else
			seal(r);
	}
}

/* Returns how many free pages the file has then. */
static const char *pack_a_long_tail(struct recording *r, struct maintenance maintenance)
{
	for (int n = 0; n <= 200; n++) {
		for (int node = 0; node < 50; node++)
			track_put(
				sampler_track(r->sampler,
					      &(struct series){ &counter, SCOPE_SYSTEM, node, "" }),
				1000000);
		take(r, n > 0);
	}
	assert_ok(store_run_end(r->store, r->run_id, RUN_OK, 0));
	assert_ok(store_commit(r->store));
	assert_true(maintenance_step(&maintenance, r->store));
	assert_string_equal(sql_rows(r->store, "SELECT count(*) FROM tail"), "0");
	return sql_rows(r->store, "PRAGMA freelist_count");
}

static void packing_gives_the_tails_pages_back_in_the_same_commit(void **state)
{
	assert_string_equal(pack_a_long_tail(*state, (struct maintenance){}), "0");
}

static void after_a_failure_packing_moves_no_pages(void **state)
{
	const char *free_pages =
		pack_a_long_tail(*state, (struct maintenance){ .has_failed = true });

	assert_string_not_equal(free_pages, "0");
}

#define RECORDING_TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RECORDING_TEST(a_counter_that_falls_is_unknown_and_an_event),
		RECORDING_TEST(a_counter_past_2_to_the_63_has_exact_increases),
		RECORDING_TEST(a_gauge_is_averaged_over_time),
		RECORDING_TEST(a_series_has_rows_only_while_it_exists),
		RECORDING_TEST(coverage_goes_with_its_own_metrics),
		RECORDING_TEST(any_probe_can_bring_a_coverage_group),
		RECORDING_TEST(a_series_knows_the_type_of_its_scope),
		RECORDING_TEST(empty_buckets_have_no_row),
		RECORDING_TEST(a_new_run_opens_with_the_last_snapshot),
		RECORDING_TEST(a_resumed_run_has_an_unknown_gap),
		RECORDING_TEST(points_belong_to_the_phase_of_their_middle),
		RECORDING_TEST(random_samples_survive_the_store),
		RECORDING_TEST(packing_gives_the_tails_pages_back_in_the_same_commit),
		RECORDING_TEST(after_a_failure_packing_moves_no_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
