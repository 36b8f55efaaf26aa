// SPDX-License-Identifier: GPL-2.0-or-later
/* What is said of stalls, swap and settings, and the figures of kernels that count differently. */
#include "made_up_run.h"

#include "analyse/run/findings.h"
#include "analyse/run/marks.h"

static GPtrArray *findings;

static int finish(void **state)
{
	g_clear_pointer(&findings, g_ptr_array_unref);
	return made_up_finish(state);
}

/* The finding that has these words, or NULL. */
static const struct finding *finding_with(const char *words)
{
	scoped(pick_free) struct pick *pick = pick_whole_run(the_run());
	scoped(overview_free) struct overview *overview = NULL;

	g_clear_pointer(&findings, g_ptr_array_unref);
	assert_ok(overview_new(rig.store, pick,
			       &(struct overview_options){ PHASES_POOLED, .most_cgroups = 1 },
			       &overview));
	assert_ok(findings_summarise(rig.store, overview, &findings));
	for_each(const struct finding *, finding, findings)
		if (strstr(finding->text->str, words))
			return finding;
	return NULL;
}

#define assert_told(words) assert_non_null(finding_with(words))
#define assert_untold(words) assert_null(finding_with(words))

static double figure(const char *name)
{
	scoped(pick_free) struct pick *pick = pick_whole_run(the_run());
	scoped(totals_free) struct totals *totals = NULL;

	assert_ok(totals_read(rig.store, pick, NULL, &totals));
	return measure_named(totals->system, name).value;
}

static void add_event(const char *kind, const char *detail)
{
	sampler_event(rig.sampler, &(struct event){ kind, .detail = detail });
}

static void add_stall(const char *task, double ms)
{
	add_event("stall", text_phrase("{\"task\":\"%s\",\"ns\":%.0f}", task, ms * NS_PER_MS));
}

static void put_labelled(const char *metric, const char *label, uint64_t ms)
{
	track_put(sampler_track(rig.sampler, &(struct series){ metric_declaration(metric),
							       SCOPE_SYSTEM, NO_NODE, label }),
		  ms * NS_PER_MS);
}

static void penalty_sleeps_are_stalls_and_proactive_reclaim_is_not(void **state G_GNUC_UNUSED)
{
	sample("reclaim.direct.ns=0 reclaim.memcg.ns=1e9 memory_high.ns=7e9 reclaim.wait.ns=5e8 "
	       "reclaim.proactive.ns=30e9 reclaim.proactive.count=2 reclaim.proactive.pages=640 "
	       "/busy:reclaim.memcg.ns=1e9 /asleep:memory_high.ns=7e9 /agent:reclaim.proactive.ns=30e9");
	assert_told("Tasks waited 8.50 s");
	assert_told("7.00 s was sleep as a penalty");
	assert_told("/asleep suffered most");
	assert_int_equal(finding_with("freed 640 pages in 30.0 s")->tone, TONE_PLAIN);
}

static void requests_count_as_stalls_without_their_series(void **state G_GNUC_UNUSED)
{
	sample("reclaim.memcg.ns=1e9");
	assert_told("counts any reclaim on request");
}

static void an_unknown_time_of_requests_is_still_kept_apart(void **state G_GNUC_UNUSED)
{
	sample("reclaim.memcg.ns=1e9 reclaim.proactive.ns=?");
	assert_untold("counts any reclaim on request");
}

static void the_recorder_is_not_the_worst_stall(void **state G_GNUC_UNUSED)
{
	add_stall("(recorder)", 900);
	add_stall("writer", 40);
	put_labelled("reclaim.direct.ns", "(recorder)", 900);
	sample("reclaim.direct.ns=2e9 reclaim.memcg.ns=0 reclaim.proactive.ns=0");
	assert_told("on record held writer for 40.0 ms");
	assert_int_equal(finding_with("900 ms of the stall time (45.0%) is the recorder's")->tone,
			 TONE_CAUTION);
	sample("reclaim.direct.ns=20e9");
	assert_untold("is the recorder's");
}

static void an_old_recording_knows_its_recorder_by_name(void **state G_GNUC_UNUSED)
{
	add_stall("writer", 900);
	add_stall("dd", 40);
	put_labelled("reclaim.direct.ns", "reclaimscope", 900);
	sample("reclaim.direct.ns=2e9 reclaim.memcg.ns=0");
	assert_told("on record held dd for 40.0 ms");
	assert_told("(45.0%) is the recorder's");
}

static void no_event_is_the_longest_if_the_histogram_has_a_longer_stall(void **state G_GNUC_UNUSED)
{
	add_stall("dd", 38.9);
	put_bucket("reclaim.memcg", 1 << 26, 4);
	sample("reclaim.direct.ns=0 reclaim.memcg.ns=2e8");
	assert_told("The longest stall on record held dd");
	put_bucket("reclaim.memcg", 1 << 27, 1);
	sample("reclaim.memcg.ns=7e7");
	assert_untold("longest");
	assert_told("A stall of 67.1 ms or more has no event; a shorter one held dd for 38.9 ms");
}

static void a_storm_through_zswap_is_a_swap_storm(void **state G_GNUC_UNUSED)
{
	sample("vmstat.pswpin=0 vmstat.pswpout=500 vmstat.zswpin=30000 vmstat.zswpout=40000 vmstat.zswpwb=500");
	assert_string_equal(finding_with("40.0k pages went out")->topic, "Swap storm");
	assert_told("30.0k came in (of these, zswap took 40.0k");
	assert_near(figure("pages.swapped_in"), 0, 0);
	assert_near(figure("pages.swapped_out"), 500, 0);
}

static void a_changed_setting_is_told_and_gets_a_mark(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	add_event("setting", "{\"key\":\"zswap.enabled\",\"from\":\"N\",\"to\":\"Y\"}");
	sample("vmstat.pgfault=1");
	assert_false(
		finding_with("a setting changed in mid-run: zswap.enabled from N to Y")->spoils);

	scoped(pick_free) struct pick *pick = pick_whole_run(the_run());

	assert_ok(marks_read(rig.store, pick, 5, &marks, &more));
	assert_int_equal(marks->len, 1);
	assert_string_equal(text_keep(mark_text(marks->pdata[0])),
			    "Changed: zswap.enabled from N to Y");
}

static void missed_hooks_are_told_without_flagging_the_run(void **state G_GNUC_UNUSED)
{
	add_event("lost", "{\"what\":\"missed_hooks\",\"count\":3}");
	add_event("lost", "{\"what\":\"missed_ends\",\"count\":1}");
	add_event("lost", "{\"what\":\"results\",\"count\":2}");
	sample("vmstat.pgfault=1");
	assert_int_equal(finding_with("missed_hooks (3), missed_ends (1)")->tone, TONE_ASIDE);
	assert_false(finding_with("missed_hooks")->spoils);
	assert_true(finding_with("results (2)")->spoils);
}

/* kswapd scans 1000 pages, direct reclaim 200, limits 30 and memory.reclaim 4. */
#define SCANS                                                                                      \
	"vmstat.pgscan_anon=0 vmstat.pgscan_file=1234 vmstat.pgscan_kswapd=1000 vmstat.allocstall_normal=5 "
#define WITH_LIMITS SCANS "vmstat.pgscan_direct=230 vmstat.pgscan_proactive=4 reclaim.memcg.count=1"

static void assert_divided(double direct, double at_limits)
{
	assert_near(figure("pages.scanned.direct"), direct, 0);
	assert_near(figure("pages.scanned.limit"), at_limits, 0);
}

static void count_limits_as_direct(void)
{
	assert_ok(store_environment_set(rig.store, rig.run_id, "counter.pgscan_direct",
					"with_limits"));
}

static void direct_reclaim_is_global_where_the_counter_is(void **state G_GNUC_UNUSED)
{
	sample(SCANS "vmstat.pgscan_direct=200 reclaim.limit.scanned=30");
	assert_divided(200, 34);
}

static void the_probe_divides_a_counter_that_has_limits_too(void **state G_GNUC_UNUSED)
{
	count_limits_as_direct();
	sample(WITH_LIMITS " reclaim.limit.scanned=30");
	assert_divided(200, 34);
}

static void without_the_probe_it_is_divided_only_if_one_part_is_none(void **state G_GNUC_UNUSED)
{
	count_limits_as_direct();
	sample("vmstat.pgscan_direct=30 vmstat.pgscan_proactive=4 vmstat.allocstall_normal=0");
	assert_divided(0, 34);
	sample(WITH_LIMITS);
	assert_true(isnan(figure("pages.scanned.direct")) && isnan(figure("pages.scanned.limit")));
}

static void an_old_recording_tells_the_counters_meaning_by_its_nodes(void **state G_GNUC_UNUSED)
{
	struct metric direct = *metric_declaration("vmstat.pgscan_direct");

	direct.name = "vmstat.pgscan_direct";
	assert_ok(store_probe_set(rig.store, rig.run_id,
				  &(struct probe_status){ "node", PROBE_ON, "sysfs" }));
	track_put(sampler_track(rig.sampler, &(struct series){ &direct, SCOPE_SYSTEM, 0, "" }),
		  200);
	sample(SCANS "vmstat.pgscan_direct=200 vmstat.pgscan_proactive=34 reclaim.memcg.count=0");
	assert_divided(200, 34);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, made_up_start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(penalty_sleeps_are_stalls_and_proactive_reclaim_is_not),
		TEST(requests_count_as_stalls_without_their_series),
		TEST(an_unknown_time_of_requests_is_still_kept_apart),
		TEST(the_recorder_is_not_the_worst_stall),
		TEST(an_old_recording_knows_its_recorder_by_name),
		TEST(no_event_is_the_longest_if_the_histogram_has_a_longer_stall),
		TEST(a_storm_through_zswap_is_a_swap_storm),
		TEST(a_changed_setting_is_told_and_gets_a_mark),
		TEST(missed_hooks_are_told_without_flagging_the_run),
		TEST(direct_reclaim_is_global_where_the_counter_is),
		TEST(the_probe_divides_a_counter_that_has_limits_too),
		TEST(without_the_probe_it_is_divided_only_if_one_part_is_none),
		TEST(an_old_recording_tells_the_counters_meaning_by_its_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
