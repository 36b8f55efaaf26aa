// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/audit_checks.h"

#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "analyse/run/histogram.h"
#include "base/lists.h"
#include "collect/probes/margins.h"

/* Where two counts are equal by definition, a difference of this share changes no conclusion. */
#define EQUAL .least = 0.98, .most = 1.02
#define AT_LEAST .least = 0.98

/* No probe times the wait for a page that refaults. This is what a busy disk may take. */
#define REFAULT_WAIT_NS 100e6
/* PSI starts before a stall's first hook and ends after its last, and may be preempted there. */
#define AROUND_A_STALL_NS 1e6

/* The share of a phase's pages that may fall between the readings of a counter and a probe. */
#define READ_APART 0.002

enum {
	/* Reclaim takes up to 64 pages at a time, or a huge page. */
	PAGES_UNDER_WAY = 1024,
	/* The kernel counts a shrinker's objects batch by batch, the probe at the end. */
	OBJECTS_UNDER_WAY = 4096,
	STALLS_UNDER_WAY = 4,
	FAULTS_UNDER_WAY = 256,
	/* Each CPU keeps this many events of a cgroup to itself until memory.stat is flushed. */
	MEMCG_BATCH = 64,
	/* And up to this many of a node's statistic, for up to a second. */
	NODE_BATCH = 125,
};

static struct measure follow(const struct scope_totals *scope, const char *recipe)
{
	static GHashTable *figures;

	figures = figures ?: by_text_new(g_free);

	struct figure *figure = VALUE_OF(struct figure, figures, recipe);

	if (!figure->recipe)
		*figure = (struct figure){ "", .recipe = recipe, .parsed = recipe_parse(recipe) };
	return measure_figure(scope, figure);
}

/* At most; 0 if it is not measured. */
static double amount(const struct scope_totals *scope, const char *recipe)
{
	return fmax(0, follow(scope, recipe).high);
}

struct measure audit_side_measure(const struct audit_side *side,
				  const struct audit_subject *subject)
{
	const struct measure measure = follow(subject->scope, side->recipe);

	return measure.measured && side->refine ? side->refine(subject, side, measure) : measure;
}

/* Where pgscan and pgsteal are statistics of a node, those of both types of page lag. */
static double lag_of_pages(const struct audit_subject *subject)
{
	return subject->limits_in_direct ? 2 * NODE_BATCH * subject->cpus : 0;
}

/* The probes learn of the switch only at the next sample. */
static double if_lru_switched(const struct audit_subject *subject)
{
	return subject->lru_switched ? INFINITY : lag_of_pages(subject);
}

static double unless_mglru_throughout(const struct audit_subject *subject)
{
	return amount(subject->scope, "mglru.enabled") < 1 ? INFINITY : if_lru_switched(subject);
}

static struct measure exactly(struct measure measure, double value)
{
	measure.value = measure.low = measure.high = value;
	return measure;
}

/* Of the histogram whose events the side's metric times: their number, or their most time. */
static double ended(const struct audit_subject *subject, const struct audit_side *side, bool in_ns)
{
	g_autofree char *name = g_strndup(side->recipe, strlen(side->recipe) - strlen(".ns"));
	const GArray *buckets = g_hash_table_lookup(subject->scope->histograms, name);
	double sum = 0;

	if (buckets)
		for_each_value(const struct bucket, bucket, buckets)
			sum += bucket->count * (in_ns ? (double)bucket->high_ns : 1);
	return sum;
}

static struct measure count_ended(const struct audit_subject *subject,
				  const struct audit_side *side, struct measure time)
{
	return exactly(time, ended(subject, side, false));
}

static struct measure longest_ended(const struct audit_subject *subject,
				    const struct audit_side *side, struct measure time)
{
	return exactly(time, ended(subject, side, true));
}

/*
 * A stall that truly goes on shows in PSI, which is a mean over the CPUs. A recorder that tells
 * proactive reclaim apart also stops a timer whose end it missed, and counts that instead.
 */
static double stalls_going_on(const struct audit_subject *subject)
{
	const struct measure pressure = follow(subject->scope, "psi.memory.some_us");

	if (!pressure.measured || totals_tell_proactive(subject->scope))
		return INFINITY;
	return subject->cpus * pressure.value;
}

static struct measure with_missed_ends(const struct audit_subject *subject,
				       const struct audit_side *side G_GNUC_UNUSED,
				       struct measure seen)
{
	return exactly(seen, seen.value + subject->missed_ends);
}

/* The recorder doesn't note whose ends it missed, but allocstall tells how many may be these. */
static struct measure with_missed_direct_ends(const struct audit_subject *subject,
					      const struct audit_side *side G_GNUC_UNUSED,
					      struct measure seen)
{
	return exactly(seen, fmin(seen.value + subject->missed_ends,
				  amount(subject->scope, "allocation_stalls")));
}

/*
 * Each node's kswapd may be at work when the run ends, and few machines have more nodes than CPUs.
 */
static double kswapds_at_work(const struct audit_subject *subject)
{
	return g_hash_table_contains(subject->scope->histograms, "reclaim.kswapd") ? subject->cpus
										   : 0;
}

/* Reclaim for cgroup v1's soft limits is part of kswapd's or a direct one, but has a target. */
static double soft_limits(const struct audit_subject *subject)
{
	return lag_of_pages(subject) +
	       amount(subject->scope, "reclaim.kswapd.pages -pages.reclaimed.kswapd") +
	       amount(subject->scope, "reclaim.direct.pages -pages.reclaimed.direct");
}

/* Pages that the probe missed pass for direct reclaim only if it found any at limits. */
static double unless_divided(const struct audit_subject *subject)
{
	if (amount(subject->scope, "reclaim.limit.scanned") == 0)
		return INFINITY;
	return if_lru_switched(subject) + READ_APART * amount(subject->scope, "pages.scanned");
}

/* The time of a probe, or any time at all if it is missing while its counters move. */
static double time_or_any(const struct scope_totals *scope, const char *time, const char *counters)
{
	if (follow(scope->system, time).measured)
		return amount(scope, time);
	return amount(scope->system, counters) > 0 ? INFINITY : 0;
}

/* What PSI counts besides the stalls in reclaim. */
static double other_pressure(const struct audit_subject *subject)
{
	const struct scope_totals *scope = subject->scope;
	const char *path = scope_cgroup_path(scope->scope);
	const double refaults = amount(
		scope->system, "?vmstat.workingset_restore ?vmstat.workingset_restore_anon "
			       "?vmstat.workingset_restore_file ?vmstat.pswpin ?vmstat.zswpin");
	double ns = time_or_any(scope, "compact.direct.ns", "vmstat.compact_stall") +
		    AROUND_A_STALL_NS * amount(scope, "stall.count ?compact.direct.count");

	/* Waits for kswapd are among the stalls only where function probes can time them. */
	if (!follow(scope->system, "reclaim.wait.ns").measured &&
	    amount(scope->system, "vmstat.pgscan_direct_throttle") > 0)
		return INFINITY;
	/* Those of the system, as a cgroup may wait for a page that is charged to another. */
	ns += REFAULT_WAIT_NS * refaults;
	if (path && !streq(path, "/"))
		return ns;
	/* The worker that reclaims for memory.high counts as proactive, and is in PSI. */
	return ns + amount(scope->system, "reclaim.proactive.ns") +
	       time_or_any(scope->system, "reclaim.kswapd.ns",
			   "vmstat.pageoutrun ?pages.scanned.kswapd") +
	       time_or_any(scope->system, "compact.background.ns", "vmstat.compact_daemon_wake");
}

/* Where pgfault counts attempts, a fault that waits makes two. */
static double retries(const struct audit_subject *subject)
{
	return subject->counts_retries ? amount(subject->scope, "faults") / 2 : 0;
}

/*
 * memory.stat lags, and has a fault in the cgroup of the memory's owner, not of the thread. So in a
 * cgroup the check is only that most faults are put down to it.
 */
static double retries_or_owners(const struct audit_subject *subject)
{
	if (subject->scope == subject->scope->system)
		return retries(subject);
	return amount(subject->scope, "faults") / 2 + MEMCG_BATCH * subject->cpus;
}

/* Faults that the probe missed or didn't time have no kind. Other checks are about those. */
static double faults_without_a_start(const struct audit_subject *subject)
{
	const double missed = amount(subject->scope, "faults -fault.all.count");

	return amount(subject->scope, "fault.untimed.count") +
	       (subject->counts_retries ? 0 : missed);
}

/* swapoff reads pages without faults, and a phase may have major faults on files besides. */
static double if_swap_changed(const struct audit_subject *subject)
{
	return subject->swap_changed ? INFINITY : faults_without_a_start(subject);
}

static struct measure lesser(struct measure a, struct measure b)
{
	return !b.measured || b.low < a.low ? b : a;
}

/* Swap is also read by swapoff and read(2), but those are no major faults. */
static struct measure within_major_faults(const struct audit_subject *subject,
					  const struct audit_side *side G_GNUC_UNUSED,
					  struct measure swap_ins)
{
	return lesser(swap_ins, follow(subject->scope, "faults.major"));
}

/* Without its interval: a hook that never fires is plain from the faults that were seen. */
static double recorded(const struct scope_totals *scope, const char *metric)
{
	const struct total *total = g_hash_table_lookup(scope->by_metric, metric);

	return total ? fmax(0, total->value) : 0;
}

static struct measure as_recorded(const struct audit_subject *subject,
				  const struct audit_side *side, struct measure estimate)
{
	/* A margin says how many faults went unseen in the time that is unknown. */
	if (recorded(subject->scope, margin_name(MARGIN_ABOVE, side->recipe)) > 0)
		estimate = (struct measure){ .measured = true, .seconds = INFINITY };
	return exactly(estimate, recorded(subject->scope, side->recipe));
}

/* Reads of the zero page have no kind either, but they allocate nothing. */
static struct measure allocating_without_a_kind(const struct audit_subject *subject,
						const struct audit_side *side G_GNUC_UNUSED,
						struct measure all)
{
	static const char *const kinds[] = { FAULT_KINDS(AS_ELEMENT,
							 "count") "fault.untimed.count" };
	double faults = all.low - recorded(subject->scope, margin_name(MARGIN_ABOVE, *kinds));

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		faults -= recorded(subject->scope, kinds[i]);
	return lesser(exactly(all, fmax(0, faults)),
		      follow(subject->scope, "vmstat.pgalloc_normal ?vmstat.pgalloc_dma "
					     "?vmstat.pgalloc_dma32 ?vmstat.pgalloc_movable"));
}

/* clang-format off */
#define HOOKS(names) { { NULL, names } }
#define DIRECT_HOOKS "mm_vmscan_direct_reclaim_begin and mm_vmscan_direct_reclaim_end"
#define MEMCG_HOOKS "mm_vmscan_memcg_reclaim_begin and mm_vmscan_memcg_reclaim_end"
#define NODE_HOOKS "mm_vmscan_node_reclaim_begin and mm_vmscan_node_reclaim_end"
#define COMPACTION_HOOKS "mm_compaction_begin and mm_compaction_end"
#define PENALTY_HOOKS "schedule_timeout_killable or timer_init"
#define TIMED_EVENTS                                                                               \
	"stall.count ?reclaim.proactive.count ?reclaim.kswapd.count ?reclaim.slab.count "          \
	"?compact.direct.count ?compact.background.count ?mglru.aging.count ?mglru.evict.count"
#define FAULT_HOOKS(by_tracepoints)                                                                \
	{ { "fentry", "handle_mm_fault" }, { "perf_event", "the perf events page-faults, minor-faults and major-faults" }, \
	  { NULL, by_tracepoints } }
#define KIND_HOOKS(by_functions, by_tracepoints) { { "fentry", by_functions }, { NULL, by_tracepoints } }
/* A fault that one kind loses, another may gain. */
#define ALL_KINDS "fault.anon.* fault.thp.* fault.cow.* fault.swap.* fault.shmem.* fault.file.*"

/* A timer whose end was missed runs on, but never reaches the histogram. */
#define ENDS(name, probe, hooks, family, what)                                                     \
	{ name, probe, HOOKS(hooks), "ns", { "in " what, family ".ns" },                           \
	  { "at most in the stalls that it saw end", family ".ns", longest_ended },                     \
	  .most = 1, .slack = NS_PER_S, .excuse = stalls_going_on, .doubted = family ".*" }

const struct audit_check audit_checks[] = {
	{ "pages_scanned", "reclaim_pages",
	  { { "*fentry", "mm_vmscan_lru_isolate and isolate_folios" }, { NULL, "mm_vmscan_lru_isolate" } }, "pages",
	  { "pages scanned", "reclaim.scanned.anon reclaim.scanned.file" },
	  { "in pgscan_anon and pgscan_file", "vmstat.pgscan_anon vmstat.pgscan_file" },
	  EQUAL, .slack = PAGES_UNDER_WAY, .excuse = if_lru_switched,
	  .doubted = "reclaim.scanned.* reclaim.limit.scanned" },
	{ "pages_reclaimed", "reclaim_pages",
	  { { "*fentry", "mm_vmscan_lru_shrink_inactive, isolate_folios and evict_folios" },
	    { NULL, "mm_vmscan_lru_shrink_inactive" } }, "pages",
	  { "pages reclaimed", "reclaim.reclaimed.anon reclaim.reclaimed.file" },
	  { "in pgsteal_anon and pgsteal_file", "vmstat.pgsteal_anon vmstat.pgsteal_file" },
	  EQUAL, .slack = PAGES_UNDER_WAY, .excuse = if_lru_switched,
	  .doubted = "reclaim.reclaimed.* reclaim.kswapd.pages reclaim.limit.reclaimed" },
	/* Where direct reclaim is the rest of a counter, a small error of the probe is a large one of it. */
	{ "direct_pages", "reclaim_pages", HOOKS("mm_vmscan_lru_isolate"), "pages",
	  { "pages left over as scanned directly", "with_limits: pages.scanned.direct" },
	  { "without those that it missed", "pages.scanned.direct reclaim.scanned.anon reclaim.scanned.file -pages.scanned" },
	  .most = 1.1, .slack = PAGES_UNDER_WAY, .excuse = unless_divided,
	  .doubted = "pages.scanned.direct pages.reclaimed.direct" },
	{ "mglru_eviction", "mglru_evict", HOOKS("evict_folios"), "pages",
	  { "pages evicted", "mglru.evict.pages" }, { "in pgsteal_anon and pgsteal_file", "pages.reclaimed" },
	  EQUAL, .slack = PAGES_UNDER_WAY, .excuse = unless_mglru_throughout, .doubted = "mglru.evict.*" },
	{ "kswapd_runs", "reclaim", HOOKS("mm_vmscan_kswapd_wake"), "events",
	  { "runs of kswapd", "reclaim.kswapd.count" }, { "in pageoutrun", "vmstat.pageoutrun" },
	  EQUAL, .slack = 1, .doubted = "reclaim.kswapd.count" },
	{ "kswapd_ends", "kswapd_time",
	  { { "fexit", "mm_vmscan_kswapd_wake and balance_pgdat" },
	    { NULL, "mm_vmscan_kswapd_wake and mm_vmscan_balance_pgdat_end" } }, "events",
	  { "runs of kswapd timed to their end", "reclaim.kswapd.ns", count_ended }, { "in pageoutrun", "vmstat.pageoutrun" },
	  AT_LEAST, .slack = STALLS_UNDER_WAY, .excuse = kswapds_at_work, .doubted = "reclaim.kswapd.ns" },
	{ "slab", "slab", HOOKS("mm_shrink_slab_start and mm_shrink_slab_end"), "objects",
	  { "objects scanned", "reclaim.slab.scanned" }, { "in slabs_scanned", "vmstat.slabs_scanned" },
	  EQUAL, .slack = OBJECTS_UNDER_WAY, .doubted = "reclaim.slab.*" },
	/* The kernel counts a victim again when it kills the victim's whole cgroup. */
	{ "oom_kills", "oom", HOOKS("signal_generate and mark_victim"), "events",
	  { "OOM kills", "oom.kills" }, { "in oom_kill", "vmstat.oom_kill" },
	  .least = 0.5, .most = 1, .doubted = "oom.kills" },

	/* A stall that frees nothing starts over up to three times, and allocstall counts each. */
	{ "direct_reclaim", "reclaim", HOOKS(DIRECT_HOOKS), "events",
	  { "stalls in direct reclaim", "reclaim.direct.count" }, { "in allocstall", "allocation_stalls" },
	  .least = 0.25, .most = 1.02, .slack = STALLS_UNDER_WAY, .doubted = "reclaim.direct.*" },
	/* What reclaim returns may include slab. */
	{ "limit_reclaim", "reclaim", HOOKS(MEMCG_HOOKS), "pages",
	  { "pages freed at cgroup limits or on request", "reclaim.memcg.pages ?reclaim.proactive.pages" },
	  { "in pgsteal", "pages.reclaimed.limit" },
	  AT_LEAST, .slack = PAGES_UNDER_WAY, .excuse = soft_limits, .doubted = "reclaim.memcg.* reclaim.proactive.*" },
	{ "node_reclaim", "reclaim", HOOKS(NODE_HOOKS), "events",
	  { "stalls in node reclaim", "reclaim.node.count" }, { "in zone_reclaim_success", "vmstat.zone_reclaim_success" },
	  AT_LEAST, .slack = STALLS_UNDER_WAY, .doubted = "reclaim.node.*" },
	/* compact_stall is no bound, as a stall may compact any number of zones, even none. */
	{ "compaction", "compact", HOOKS(COMPACTION_HOOKS), "pages",
	  { "compactions", "compact.direct.count compact.background.count" },
	  { "pages in compact_migrate_scanned", "vmstat.compact_migrate_scanned" },
	  .not_silent = true, .slack = PAGES_UNDER_WAY, .doubted = "compact.*" },
	{ "waits", "reclaim_wait", HOOKS("throttle_direct_reclaim"), "events",
	  { "waits for kswapd", "reclaim.wait.count" }, { "in pgscan_direct_throttle", "vmstat.pgscan_direct_throttle" },
	  .least = 0.5, .slack = STALLS_UNDER_WAY, .doubted = "reclaim.wait.*" },
	/* Among all timed events, the shrinkers' runs would hide these. */
	{ "direct_missed_ends", "reclaim", HOOKS(DIRECT_HOOKS), "events",
	  { "stalls in direct reclaim timed to their end", "reclaim.direct.count" },
	  { "that may have begun", "reclaim.direct.count", with_missed_direct_ends },
	  AT_LEAST, .slack = STALLS_UNDER_WAY, .doubted = "reclaim.direct.*" },
	{ "missed_ends", "reclaim", HOOKS("the start and the end of each event, as do the other probes that take times"), "events",
	  { "events timed to their end", TIMED_EVENTS }, { "that began", TIMED_EVENTS, with_missed_ends },
	  AT_LEAST, .slack = STALLS_UNDER_WAY,
	  .doubted = "reclaim.direct.* reclaim.memcg.* reclaim.node.* reclaim.proactive.* reclaim.wait.* "
		     "reclaim.kswapd.ns reclaim.slab.* memory_high.* compact.* mglru.aging.* mglru.evict.*" },
	ENDS("direct_ends", "reclaim", DIRECT_HOOKS, "reclaim.direct", "direct reclaim"),
	ENDS("limit_ends", "reclaim", MEMCG_HOOKS, "reclaim.memcg", "reclaim at cgroup limits"),
	ENDS("node_ends", "reclaim", NODE_HOOKS, "reclaim.node", "node reclaim"),
	ENDS("compaction_ends", "compact", COMPACTION_HOOKS, "compact.direct", "compaction"),
	/* Stalls add up over tasks and PSI doesn't, so they have no upper bound. */
	{ "pressure", "reclaim", HOOKS("mm_vmscan_*_reclaim_begin and _end; sleeps at memory.high need the probe memory_high, on " PENALTY_HOOKS), "ns",
	  { "in stalls", "stall.ns" }, { "of memory pressure", "psi.memory.some_us" },
	  .least = 0.5, .slack = 100 * NS_PER_MS, .excuse = other_pressure, .in_cgroups = true,
	  .exact_edges = true, .doubted = "stall.* memory_high.*",
	  .partner = "memory_high", .without_partner = "this run had no such probe" },

	/* A cgroup's last faults are missing from memory.stat if it is removed before a sample. */
	{ "faults", "fault", FAULT_HOOKS("count_memcg_events"), "events",
	  { "page faults", "fault.all.count" }, { "in pgfault", "faults" },
	  .least = 0.9, .slack = FAULTS_UNDER_WAY, .excuse = retries_or_owners, .in_cgroups = true,
	  .doubted = "fault.*" },
	{ "faults_timed", "fault", FAULT_HOOKS("page_fault_user and page_fault_kernel, which faults for MAP_POPULATE and mlock don't pass"), "events",
	  { "page faults with a time", "fault.all.count -fault.untimed.count" }, { "that it counted", "fault.all.count" },
	  .least = 0.5, .slack = FAULTS_UNDER_WAY, .doubted = "fault.all.ns " ALL_KINDS },
	{ "anonymous_faults", "fault_kinds",
	  KIND_HOOKS("folio_add_new_anon_rmap or page_add_new_anon_rmap", "rss_stat"), "events",
	  { "anonymous faults", "fault.anon.count", as_recorded },
	  { "faults of no kind while pages were allocated", "fault.all.count ?-vmstat.numa_hint_faults",
	    allocating_without_a_kind },
	  .not_silent = true, .slack = FAULTS_UNDER_WAY, .doubted = ALL_KINDS },
	/* Under thrashing, a page can be evicted and read again within one fault. */
	{ "major_faults", "fault_kinds", KIND_HOOKS("handle_mm_fault and do_swap_page", "mm_filemap_fault and rss_stat"), "events",
	  { "faults on files, shared memory and swap", "fault.file.count fault.shmem.count fault.swap.count" },
	  { "in pgmajfault", "faults.major" },
	  .least = 0.75, .slack = FAULTS_UNDER_WAY, .excuse = faults_without_a_start, .doubted = ALL_KINDS },
	{ "swap_faults", "fault_kinds", KIND_HOOKS("do_swap_page and swap_cache_get_folio", "rss_stat and mod_memcg_state"), "events",
	  { "swap faults", "fault.swap.count" }, { "in both pswpin and pgmajfault",
	  "vmstat.pswpin ?vmstat.zswpin ?-vmstat.swap_ra", within_major_faults },
	  .not_silent = true, .slack = FAULTS_UNDER_WAY, .excuse = if_swap_changed, .doubted = ALL_KINDS },
	/* Mapping the huge zero page allocates nothing. */
	{ "huge_faults", "fault_kinds", KIND_HOOKS("do_huge_pmd_anonymous_page", "count_memcg_events or mm_page_alloc"), "events",
	  { "huge page faults", "fault.thp.count" }, { "in thp_fault_alloc", "vmstat.thp_fault_alloc" },
	  .least = 0.75, .slack = STALLS_UNDER_WAY, .excuse = faults_without_a_start, .doubted = "fault.thp.* fault.anon.*" },
	/* A write to a swapped page may go on to reuse it. */
	{ "write_faults", "fault_kinds", KIND_HOOKS("do_wp_page", "page_fault_user and page_fault_kernel"), "events",
	  { "copy-on-write and swap faults", "fault.cow.count fault.swap.count" }, { "in pgreuse", "vmstat.pgreuse" },
	  .least = 0.75, .slack = FAULTS_UNDER_WAY, .excuse = faults_without_a_start, .doubted = ALL_KINDS },
	{},
};
/* clang-format on */

bool audit_checks_need(const struct series *series)
{
	const char *name = series->metric->name;

	if (!series_is_whole(series))
		return streq(series->label, AUDIT_MISSED_ENDS) && streq(name, "self.lost");
	if (series->metric->kind == METRIC_HISTOGRAM)
		return series->scope_type == SCOPE_TYPE_SYSTEM && !g_str_has_prefix(name, "fault.");
	if (series->metric->kind == METRIC_GAUGE)
		return streq(name, "mglru.enabled") || g_str_has_prefix(name, "meminfo.Swap");
	return !g_str_has_prefix(name, "memcg.") || streq(name, "memcg.pgfault");
}
