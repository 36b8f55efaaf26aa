// SPDX-License-Identifier: GPL-2.0-or-later
/* The audit, on runs whose probes and counters are made up to agree or to differ. */
#include "made_up_run.h"

#include "analyse/recipe.h"
#include "analyse/run/audit.h"
#include "analyse/run/audit_checks.h"
#include "analyse/run/findings.h"

static struct audit *audit;

static int start(void **state)
{
	made_up_start(state);
	return store_probe_set(rig.store, rig.run_id,
			       &(struct probe_status){ "fault_kinds", PROBE_ON, "fentry" });
}

static int finish(void **state)
{
	g_clear_pointer(&audit, audit_free);
	return made_up_finish(state);
}

/* "slab in phase a, faults in phase b of /x" */
static const char *mismatches_of(const struct pick *pick)
{
	g_autoptr(GPtrArray) all = strings_new();

	g_clear_pointer(&audit, audit_free);
	assert_ok(audit_read(rig.store, pick, &audit));
	for_each_value(const struct mismatch, one, audit->mismatches)
		strings_add(all, "%s in %s", one->name, mismatch_place(one));
	return joined(all, ", ");
}

static const char *mismatches(void)
{
	scoped(pick_free) struct pick *pick = pick_whole_run(the_run());

	return mismatches_of(pick);
}

#define assert_flags(expected) assert_string_equal(mismatches(), expected)
#define SLAB "reclaim.slab.scanned=%d vmstat.slabs_scanned=%d"
#define NO_STALLS                                                                                  \
	"reclaim.direct.ns=0 reclaim.direct.count=0 reclaim.memcg.ns=0 reclaim.memcg.count=0"
#define NO_KINDS                                                                                   \
	"fault.anon.count=0 fault.thp.count=0 fault.cow.count=0 fault.swap.count=0 "               \
	"fault.shmem.count=0 fault.file.count=0"

/* The counters' side of each is as the kernel's source has it. */
static void each_check_passes_its_identity_and_fails_a_silent_probe(void **state)
{
	static const struct {
		const char *check, *both, *probe, *silent;
	} cases[] = {
		{ "pages_scanned",
		  "vmstat.pgscan_anon=4000 vmstat.pgscan_file=6000 reclaim.scanned.anon=0",
		  "reclaim.scanned.file=10000" },
		{ "pages_reclaimed",
		  "vmstat.pgsteal_anon=0 vmstat.pgsteal_file=9000 reclaim.reclaimed.anon=0",
		  "reclaim.reclaimed.file=9000" },
		{ "mglru_eviction",
		  "vmstat.pgsteal_anon=0 vmstat.pgsteal_file=9000 mglru.enabled=1",
		  "mglru.evict.pages=9000" },
		{ "kswapd_runs", "vmstat.pageoutrun=3", "reclaim.kswapd.count=3" },
		{ "slab", "vmstat.slabs_scanned=20000", "reclaim.slab.scanned=20000" },
		{ "oom_kills", "vmstat.oom_kill=1", "oom.kills=1" },
		{ "direct_reclaim", "vmstat.allocstall_normal=30 vmstat.allocstall_movable=10",
		  "reclaim.direct.count=10" },
		{ "limit_reclaim",
		  "vmstat.pgsteal_anon=0 vmstat.pgsteal_file=9000 vmstat.pgsteal_kswapd=1000 vmstat.pgsteal_direct=0 reclaim.proactive.pages=3000",
		  "reclaim.memcg.pages=5200" },
		{ "node_reclaim", "vmstat.zone_reclaim_success=20", "reclaim.node.count=500" },
		{ "waits", "vmstat.pgscan_direct_throttle=20", "reclaim.wait.count=19" },
		{ "compaction", "vmstat.compact_migrate_scanned=90000 compact.direct.count=0",
		  "compact.background.count=1" },
		{ "pressure", "psi.memory.some_us=2e6 " NO_STALLS, "memory_high.ns=2e9" },
		{ "faults", "vmstat.pgfault=5000", "fault.all.count=5000" },
		{ "faults_timed", "fault.all.count=5000", "fault.untimed.count=0",
		  "fault.untimed.count=4990" },
		{ "anonymous_faults", "fault.all.count=5000 vmstat.pgalloc_normal=5000 " NO_KINDS,
		  "fault.anon.count=5000" },
		{ "major_faults", "vmstat.pgmajfault=5000 " NO_KINDS, "fault.file.count=5000" },
		{ "swap_faults",
		  "vmstat.pgmajfault=900 vmstat.pswpin=0 vmstat.zswpin=900 fault.file.count=5000 " NO_KINDS,
		  "fault.swap.count=900" },
		{ "huge_faults", "vmstat.thp_fault_alloc=50", "fault.thp.count=50" },
		{ "write_faults", "vmstat.pgreuse=2000 fault.swap.count=0",
		  "fault.cow.count=2000" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *probe = cases[i].probe;

		sample("%s %s", cases[i].both, probe);
		assert_flags("");
		finish(state);
		start(state);
		sample("%s %s", cases[i].both,
		       cases[i].silent ?: text_phrase("%.*s=0", (int)strcspn(probe, "="), probe));
		assert_true(g_str_has_prefix(mismatches(),
					     text_phrase("%s in phase main", cases[i].check)));
		assert_int_equal(audit->mismatches->len, 1);
		finish(state);
		start(state);
	}
}

static void a_probe_that_counts_too_much_is_a_mismatch_too(void **state G_GNUC_UNUSED)
{
	sample(SLAB, 110000, 100000);
	assert_flags("slab in phase main");
}

static void what_moves_across_an_edge_is_made_up_for(void **state G_GNUC_UNUSED)
{
	sample(SLAB, 60000, 10000);
	next_phase("brief");
	sample_of(NS_PER_MS, text_phrase(SLAB, 0, 0));
	next_phase("after");
	sample(SLAB, 0, 50000);
	assert_flags("");
	next_phase("silent");
	sample(SLAB, 0, 50000);
	assert_flags("slab in phase silent");
}

static void one_event_may_be_counted_in_one_phase_and_probed_in_the_next(void **state G_GNUC_UNUSED)
{
	sample("compact.direct.count=1 compact.background.count=0 vmstat.compact_migrate_scanned=0");
	next_phase("after");
	sample("vmstat.compact_migrate_scanned=90000");
	assert_flags("");
}

static void the_edge_of_a_run_allows_for_a_slow_reading(void **state G_GNUC_UNUSED)
{
	sample_of(NS_PER_S, text_phrase(SLAB, 920000, 1000000));
	assert_flags("");
}

static void thousands_of_brief_phases_hide_nothing_and_flag_nothing(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int lead = 0;

	for (int i = 0; i < 3000; i++) {
		/* The probe is read later than the counter, by up to all of the next phase. */
		const int next_lead = g_rand_int_range(random, 0, 20000);

		sample_of(NS_PER_MS,
			  text_phrase(SLAB " vmstat.pageoutrun=%d reclaim.kswapd.count=%d",
				      20000 + next_lead - lead, 20000, i % 2,
				      i / 100 != 25 && i % 2));
		lead = next_lead;
		if (i == 2499)
			assert_flags("");
		next_phase(text_phrase("p%d", i + 1));
	}
	assert_true(g_str_has_prefix(mismatches(), "kswapd_runs in phases p2"));
	for_each_value(const struct mismatch, one, audit->mismatches) {
		assert_string_equal(one->name, "kswapd_runs");
		assert_in_range(one->first->seq, 2400, 2600);
	}
}

static void a_little_in_each_phase_adds_up(void **state G_GNUC_UNUSED)
{
	sample(SLAB, 0, 0);
	for (int i = 0; i < 5; i++) {
		next_phase("some");
		sample(SLAB, 0, 3000);
	}
	assert_flags("slab in phases main to some#5");
}

static void a_probe_that_was_off_or_unknown_for_a_while_is_not_blamed(void **state G_GNUC_UNUSED)
{
	sample("vmstat.slabs_scanned=50000");
	sample(SLAB, 50000, 50000);
	next_phase("unknown");
	sample("vmstat.slabs_scanned=50000 reclaim.slab.scanned=?");
	sample(SLAB, 50000, 50000);
	next_phase("reset");
	sample("vmstat.slabs_scanned=? reclaim.slab.scanned=50000");
	sample(SLAB, 50000, 50000);
	next_phase("beside_the_unknown");
	sample_of(NS_PER_S, text_phrase(SLAB, 920000, 1000000));
	next_phase("off");
	sample("vmstat.slabs_scanned=50000 reclaim.slab.scanned=?");
	assert_flags("");
}

static void a_switch_of_the_lru_excuses_eviction(void **state G_GNUC_UNUSED)
{
	sampler_event(rig.sampler, &(struct event){ "mglru", .detail = "{}" });
	sample("mglru.enabled=1 mglru.evict.pages=0 vmstat.pgsteal_anon=0 vmstat.pgsteal_file=9000");
	assert_flags("");
}

static void retries_are_allowed_for_unless_the_kernel_leaves_them_out(void **state G_GNUC_UNUSED)
{
	sample("fault.all.count=23358 vmstat.pgfault=34201");
	assert_flags("");
	assert_ok(store_environment_set(rig.store, rig.run_id, "counter.pgfault", "faults"));
	assert_flags("faults in phase main of the system");
}

static void reads_of_the_zero_page_need_no_kind(void **state G_GNUC_UNUSED)
{
	sample("fault.all.count=50000 vmstat.pgalloc_normal=100 " NO_KINDS);
	next_phase("hints");
	sample("fault.all.count=50000 vmstat.pgalloc_normal=90000 vmstat.numa_hint_faults=50000");
	assert_flags("");
}

static void pressure_has_other_causes_than_stalls(void **state G_GNUC_UNUSED)
{
	sample(NO_STALLS " psi.memory.some_us=5e6 reclaim.kswapd.ns=5e9");
	next_phase("worker");
	sample("psi.memory.some_us=5e6 reclaim.proactive.ns=5e9");
	next_phase("refaults");
	sample("psi.memory.some_us=5e6 vmstat.workingset_restore_file=900");
	next_phase("compaction_unprobed");
	sample("psi.memory.some_us=5e6 vmstat.compact_stall=1");
	assert_flags("");
	next_phase("kswapd_is_no_cgroups");
	sample("psi.memory.some_us=5e6 reclaim.kswapd.ns=5e9 /a/b:psi.memory.some_us=4e6");
	assert_flags("pressure in phase kswapd_is_no_cgroups of /a/b");
	assert_non_null(audit_doubt(audit, "stall.ns", NULL));
	assert_non_null(audit_doubt(audit, "stall.ns", "/a"));
	assert_null(audit_doubt(audit, "stall.ns", "/other"));
}

static void time_without_an_end_is_a_mismatch_unless_the_stall_is_real(void **state G_GNUC_UNUSED)
{
	put_bucket("reclaim.direct", 1 << 20, 9000);
	sample("reclaim.direct.ns=9e9 psi.memory.some_us=0");
	next_phase("hung");
	sample("reclaim.direct.ns=10e9 psi.memory.some_us=10e6");
	assert_flags("");
	next_phase("missed");
	sample("reclaim.direct.ns=10e9");
	assert_flags("direct_ends in phase missed");
}

static void miss_ends(uint64_t count)
{
	const struct series lost = { metric_declaration("self.lost"), SCOPE_SYSTEM, NO_NODE,
				     "missed_ends" };

	track_put(sampler_track(rig.sampler, &lost), count);
}

static void missed_ends_take_the_verdict_from_what_is_timed(void **state G_GNUC_UNUSED)
{
	miss_ends(50);
	sample("reclaim.direct.count=10000 reclaim.memcg.count=0");
	assert_flags("");
	miss_ends(7000);
	sample("reclaim.direct.count=3000");
	assert_flags("missed_ends in phase main");
	assert_non_null(audit_doubt(audit, "stall.ns", NULL));
}

static void shrinkers_do_not_hide_the_missed_ends_of_direct_reclaim(void **state G_GNUC_UNUSED)
{
	miss_ends(180);
	sample("reclaim.direct.count=480 reclaim.slab.count=50000 vmstat.allocstall_normal=480");
	assert_flags("");
	miss_ends(180);
	sample("reclaim.direct.count=300 reclaim.slab.count=50000 vmstat.allocstall_normal=480");
	assert_flags("direct_missed_ends in phase main");
}

static void missed_pages_must_not_pass_for_direct_reclaim(void **state G_GNUC_UNUSED)
{
	assert_ok(store_environment_set(rig.store, rig.run_id, "counter.pgscan_direct",
					"with_limits"));
	for (int missed = 0; missed <= 15000; missed += 15000) {
		sample("vmstat.pgscan_anon=0 vmstat.pgscan_file=1000100 vmstat.pgscan_direct=1000100 "
		       "vmstat.allocstall_normal=1 reclaim.scanned.anon=0 reclaim.scanned.file=%d reclaim.limit.scanned=%d",
		       1000100 - missed, 1000000 - missed);
		assert_flags(missed ? "direct_pages in phase main" : "");
	}
}

static void soft_limits_swapoff_and_busy_nodes_are_no_faults(void **state G_GNUC_UNUSED)
{
	sampler_event(rig.sampler, &(struct event){ "setting", .detail = "{\"key\":\"swap\"}" });
	put_bucket("reclaim.kswapd", 1 << 20, 40);
	sample("vmstat.pgsteal_anon=0 vmstat.pgsteal_file=9000 vmstat.pgsteal_kswapd=1000 "
	       "vmstat.pgsteal_direct=0 reclaim.memcg.pages=0 reclaim.kswapd.pages=9000 "
	       "vmstat.pswpin=50000 vmstat.pgmajfault=900 fault.swap.count=0 "
	       "vmstat.pageoutrun=48 reclaim.kswapd.ns=1 cpu.user=8000 cpu.system=0 cpu.idle=0");
	assert_flags("");
}

static void kswapd_must_be_seen_to_end_its_runs(void **state G_GNUC_UNUSED)
{
	put_bucket("reclaim.kswapd", 1 << 20, 20);
	sample("reclaim.kswapd.ns=2e7 vmstat.pageoutrun=20");
	next_phase("missed");
	sample("reclaim.kswapd.ns=10e9 vmstat.pageoutrun=20");
	assert_flags("kswapd_ends in phase missed");
}

static void
only_picked_phases_and_figures_made_from_the_probe_are_doubted(void **state G_GNUC_UNUSED)
{
	sample("vmstat.allocstall_normal=0 reclaim.direct.count=0 vmstat.oom_kill=0 oom.kills=0");
	next_phase("bad");
	sample("vmstat.allocstall_normal=500 vmstat.oom_kill=1");

	scoped(pick_free) struct pick *first = pick_new(the_run());

	pick_add_phase(first, first->run->phases->pdata[0]);
	assert_string_equal(mismatches_of(first), "");
	assert_flags("oom_kills in phase bad, direct_reclaim in phase bad");
	assert_non_null(audit_doubt(audit, "reclaim.direct.ns", NULL));
	assert_non_null(audit_doubt(audit, "reclaim.direct.p99_ns", "/a"));
	assert_non_null(audit_doubt(audit, "stall.ns", NULL));
	assert_null(audit_doubt(audit, "reclaim.memcg.ns", NULL));
	assert_null(audit_doubt(audit, "allocation_stalls", NULL));
	assert_null(audit_doubt(audit, "oom_kills", NULL));
}

static void a_finding_says_all_of_it_and_spoils_no_score(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) findings = NULL;

	sample("vmstat.thp_fault_alloc=50 fault.thp.count=0");
	next_phase("worse");
	sample("vmstat.thp_fault_alloc=700 fault.thp.count=3");

	scoped(pick_free) struct pick *pick = pick_whole_run(the_run());

	assert_ok(findings_read(rig.store, pick, &findings));
	g_ptr_array_set_size(findings, 0);
	assert_ok(findings_add_mismatches(rig.store, pick, findings));
	assert_int_equal(findings->len, 1);

	const struct finding *finding = findings->pdata[0];

	assert_false(finding->spoils);
	assert_string_equal(
		finding->text->str,
		"In phase worse, the probe fault_kinds has 3 huge page faults, against 700 in "
		"thp_fault_alloc; likewise in phase main. It hooks do_huge_pmd_anonymous_page. "
		"Don't trust fault.thp.*, fault.anon.*");
}

static void every_check_names_what_exists(void **state G_GNUC_UNUSED)
{
	/* A recipe is never freed, so it must stay reachable. */
	static GPtrArray *recipes;

	recipes = g_ptr_array_new();
	for (const struct audit_check *check = audit_checks; check->name; check++) {
		const struct recipe *recipe =
			recipe_parse(text_both(check->probed.recipe, " ", check->counted.recipe));

		g_ptr_array_add(recipes, (void *)recipe);
		for_each_value(const struct recipe_sum, sum, recipe->sums)
			for_each_value(const struct recipe_term, term, sum->terms)
				assert_true(metric_declaration(term->name) ||
					    figure_find(term->name));
		assert_true(check->least > 0 || check->most > 0 || check->not_silent);
		assert_true(!check->hooks[0].method || !check->hooks[1].method ||
			    !check->hooks[2].method);
	}
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_check_passes_its_identity_and_fails_a_silent_probe),
		TEST(a_probe_that_counts_too_much_is_a_mismatch_too),
		TEST(what_moves_across_an_edge_is_made_up_for),
		TEST(one_event_may_be_counted_in_one_phase_and_probed_in_the_next),
		TEST(the_edge_of_a_run_allows_for_a_slow_reading),
		TEST(thousands_of_brief_phases_hide_nothing_and_flag_nothing),
		TEST(a_little_in_each_phase_adds_up),
		TEST(a_probe_that_was_off_or_unknown_for_a_while_is_not_blamed),
		TEST(a_switch_of_the_lru_excuses_eviction),
		TEST(retries_are_allowed_for_unless_the_kernel_leaves_them_out),
		TEST(reads_of_the_zero_page_need_no_kind),
		TEST(pressure_has_other_causes_than_stalls),
		TEST(time_without_an_end_is_a_mismatch_unless_the_stall_is_real),
		TEST(missed_ends_take_the_verdict_from_what_is_timed),
		TEST(shrinkers_do_not_hide_the_missed_ends_of_direct_reclaim),
		TEST(missed_pages_must_not_pass_for_direct_reclaim),
		TEST(soft_limits_swapoff_and_busy_nodes_are_no_faults),
		TEST(kswapd_must_be_seen_to_end_its_runs),
		TEST(only_picked_phases_and_figures_made_from_the_probe_are_doubted),
		TEST(a_finding_says_all_of_it_and_spoils_no_score),
		TEST(every_check_names_what_exists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
