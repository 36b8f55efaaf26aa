// SPDX-License-Identifier: GPL-2.0-or-later
/* What `show` says of data that only a troubled machine gives. */
#include "source_rig.h"

#include "report/show/show.h"
#include "store/profile.h"

static struct track *track_of(struct metric metric, const char *scope, const char *label)
{
	return sampler_track(rig.sampler, &(struct series){ &metric, scope, NO_NODE, label });
}

static void put_ns(const char *name, const char *scope, const char *label, uint64_t ns)
{
	track_put(track_of((struct metric){ name, METRIC_COUNTER, "ns" }, scope, label), ns);
}

static void add_event(const char *kind, const char *detail)
{
	sampler_event(rig.sampler, &(struct event){ kind, .detail = detail });
}

/* The page for all samples so far, with each stretch of blanks and line ends as one space. */
static const char *page(void)
{
	g_autoptr(GPtrArray) picks = g_ptr_array_new_with_free_func((GDestroyNotify)pick_free);
	g_autoptr(GRegex) blanks = g_regex_new("\\s+", 0, 0, NULL);
	const GPtrArray *runs = NULL;
	g_autofree char *text = NULL;
	size_t bytes = 0;
	FILE *out = open_memstream(&text, &bytes);

	assert_ok(store_runs(rig.store, &runs));
	g_ptr_array_add(picks, pick_whole_run(runs->pdata[0]));
	assert_ok(show_print(out, rig.store, picks, &(struct show_options){}));
	fclose(out);

	g_autofree char *plain = g_regex_replace_literal(blanks, text, -1, 0, " ", 0, NULL);

	return g_intern_string(plain);
}

static void assert_says(const char *part)
{
	if (!strstr(page(), part))
		assert_string_equal(page(), part);
}

static void sampled_and_incomplete_figures_are_marked(void **state G_GNUC_UNUSED)
{
	const struct metric faults = { "fault.all.ns", METRIC_COUNTER, "ns", .coverage = "faults" };
	const struct metric stalls = { "reclaim.direct.count", METRIC_COUNTER, "events" };

	rig_open("none");
	for (int i = 0; i < 2; i++) {
		sampler_set_coverage(rig.sampler, "faults", 0.125);
		track_put(track_of(faults, SCOPE_SYSTEM, ""), 3 * NS_PER_MS);
		track_put(track_of(stalls, SCOPE_SYSTEM, ""), 7);
		if (i)
			track_put_unknown(track_of(stalls, SCOPE_SYSTEM, ""));
		rig_sample();
	}
	assert_says("time ~6.00 ms");
	assert_says("~ is sampled: scaled up from as little as 12.5% of the events");
	assert_says("direct reclaim >=7");
	assert_says("part of the phase is unknown");
}

static void a_parent_is_listed_only_if_no_child_explains_it(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *scope;
		uint64_t ms;
	} stalls[] = { { "system", 160 },    { "cgroup:/a", 100 },  { "cgroup:/a/job", 95 },
		       { "cgroup:/b", 60 },  { "cgroup:/b/x", 30 }, { "cgroup:/b/y", 29 },
		       { "cgroup:/calm", 0 } };

	rig_open("none");
	for (size_t i = 0; i < G_N_ELEMENTS(stalls); i++) {
		put_ns("reclaim.memcg.ns", stalls[i].scope, "", stalls[i].ms * NS_PER_MS);
		put_ns("reclaim.direct.ns", SCOPE_SYSTEM, "", 0);
	}
	rig_sample();
	assert_says("refaults main /a/job 95.0 ms - - - /b 60.0 ms - - - /b/x 30.0 ms");
	assert_null(strstr(page(), "/calm"));
}

static void the_callers_that_waited_longest_are_listed(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put_ns("lru_lock.wait_ns", SCOPE_SYSTEM, "", 4000);
	put_ns("lru_lock.wait_ns", SCOPE_SYSTEM, "evict_folios", 1000);
	put_ns("lru_lock.wait_ns", SCOPE_SYSTEM, "folio_batch_move_lru", 3000);
	rig_sample();
	assert_says("main folio_batch_move_lru 3.00 us 75.0% evict_folios 1.00 us 25.0%");
}

static void without_the_lock_probe_the_profile_gives_an_estimate(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();
	const struct frame *frames[] = { profile_frame(profile, NULL, "shrink_lruvec", true),
					 profile_frame(profile, NULL, "_raw_spin_lock_irq", true) };

	rig_open("none");
	rig_sample();
	profile->seconds = 1;
	profile_add(profile,
		    &(struct stack){ .weight = 2, .cpu_ns = 4e7, .frames = frames, .depth = 2 });
	assert_ok(store_profile_add(rig.store, rig.run_id, 1, 0, profile));
	assert_says("waits not measured spin, at most (est.) ~40.0 ms");
	assert_says("an estimate from the CPU profile");
}

static void lost_data_gaps_and_long_stalls_are_told(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	put_ns("reclaim.direct.ns", SCOPE_SYSTEM, "", 1);
	add_event("lost", "{\"what\":\"stall events\",\"count\":40}");
	add_event("lost", "{\"what\":\"stall events\",\"count\":2}");
	add_event("gap", "{\"seconds\":2.5}");
	add_event("lost", "{\"what\":\"stall events\"}");
	add_event("reset", "{}");
	add_event("stall", "{\"ns\":20000000,\"task\":\"short\",\"cgroup\":\"/a\"}");
	add_event("stall", "{\"ns\":900000000,\"task\":\"\\u001b[2J\",\"cgroup\":\"/a\"}");
	rig_sample();
	assert_says("Lost data: stall events (42).");
	assert_says("1 gap, of 2.50 s");
	assert_says("A counter was reset once.");
	assert_says("900 ms \\x1b[2J /a main 1.00 s 20.0 ms short /a");
}

static void an_oom_kill_is_told_even_without_the_probe(void **state G_GNUC_UNUSED)
{
	rig_write("proc/vmstat", "oom_kill 4\n");
	rig_open("vmstat");
	rig_write("proc/vmstat", "oom_kill 6\n");
	rig_sample();
	assert_true(g_str_has_prefix(page(), "2 OOM KILLS in run 1 2 counted in /proc/vmstat"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(sampled_and_incomplete_figures_are_marked),
		RIG_TEST(a_parent_is_listed_only_if_no_child_explains_it),
		RIG_TEST(the_callers_that_waited_longest_are_listed),
		RIG_TEST(without_the_lock_probe_the_profile_gives_an_estimate),
		RIG_TEST(lost_data_gaps_and_long_stalls_are_told),
		RIG_TEST(an_oom_kill_is_told_even_without_the_probe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
