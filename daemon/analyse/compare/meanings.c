// SPDX-License-Identifier: GPL-2.0-or-later
/* How each aspect was in a run: from its environment, or else from its probes and series. */
#include "analyse/compare/meanings.h"

#include "analyse/counter_meaning.h"
#include "analyse/selector.h"
#include "base/lists.h"
#include "collect/environment/counters.h"
#include "store/facts.h"
#include "store/runs.h"

/* A method that misses a smaller share of the faults counts as well as another. */
#define MISSED_NEGLIGIBLE 0.01
/* A smaller share of the time under the other LRU is rounding, or the edge of a phase. */
#define LRU_NEGLIGIBLE 0.01
/* Two files of /proc are not read at one instant. */
#define PAGE_SIZE_TOLERANCE 0.1

const struct aspect_words aspect_words[ASPECTS] = {
	[ASPECT_PAGE_SIZE] = { "a page is", "the page size" },
	[ASPECT_LRU] = { "the counting is that of", "whether MGLRU was on" },
	[ASPECT_MGLRU_REFAULTS] = { "MGLRU counts", "which refaults MGLRU counts" },
	[ASPECT_ANON_REFAULTS] = { "refaults of anonymous pages are" },
	[ASPECT_PGFAULT] = { "pgfault counts", "whether pgfault counts retries" },
	[ASPECT_PROBED_RETRIES] = { "the fault probe counted",
				    "whether the sampled count has retries" },
	[ASPECT_LIMITS_IN_DIRECT] = { "vmstat's counter",
				      "whether vmstat's counter has cgroups' reclaim" },
	[ASPECT_LIMITS_IN_ALL] = { "the total" },
	[ASPECT_KHUGEPAGED] = { "khugepaged's reclaim counts" },
	[ASPECT_CGROUP_REQUESTS] = { "memory.reclaim counts" },
	[ASPECT_PROBED_REQUESTS] = { "reclaim on request counts" },
	[ASPECT_PENALTIES] = { "sleeps at memory.high are" },
	[ASPECT_WAITS] = { "waits for kswapd are" },
	[ASPECT_FAULT_METHOD] = { "faults are timed by" },
	[ASPECT_FAULTS_MISSED] = { "faults on a process's behalf are" },
	[ASPECT_KINDS_MISSED] = { "faults on a process's behalf have" },
	[ASPECT_SWAP_METHOD] = { "swap is told from shared memory by" },
	[ASPECT_LOCK_METHOD] = { "waits are timed by" },
	[ASPECT_WAITS_MISSED] = { "a lone waiter is" },
	[ASPECT_ZONE_LOCK_METHOD] = { "waits for zone->lock are seen by" },
	[ASPECT_MMAP_LOCK_METHOD] = { "waits for mmap_lock are seen by" },
	[ASPECT_INCOMPRESSIBLE] = { "a page that zswap can't shrink is" },
};

struct evidence {
	const GPtrArray *environment;
	const GArray *probes;
	const struct scope_totals *system;
	const struct scope_totals *scope;
	struct meaning *of;
};

static bool has(const struct scope_totals *scope, const char *name)
{
	return g_hash_table_contains(scope->by_metric, name);
}

static double value_of(const struct scope_totals *scope, const char *name)
{
	return measure_named(scope, name).value;
}

static bool has_any(const struct scope_totals *scope, const char *name)
{
	return measure_named(scope, name).high > 0;
}

static struct meaning meaning_of(const char *value, bool matters)
{
	return (struct meaning){ text_intern(value), .applies = true, .idle = !matters };
}

/* NULL unless it measured. */
static const struct probe_status *probe_of(const struct evidence *evidence, const char *name)
{
	for_each_value(const struct probe_status, probe, evidence->probes)
		if (streq(probe->name, name) && probe->method)
			return probe;
	return NULL;
}

/* An older recording has the free memory both in bytes and in pages. */
static double tell_page_bytes(const struct evidence *evidence)
{
	const char *noted = pairs_get(evidence->environment, ENVIRONMENT_PAGE_SIZE);
	const double ratio = value_of(evidence->system, "meminfo.MemFree") /
			     value_of(evidence->system, "vmstat.nr_free_pages");
	const double nearest = exp2(round(log2(ratio)));
	double bytes;

	if (noted && parse_double(noted, &bytes) == 0 && bytes > 0)
		return bytes;
	return nearest >= 4096 && fabs(ratio / nearest - 1) < PAGE_SIZE_TOLERANCE ? nearest : NAN;
}

/*
 * Whether the kernel has the changes to pgfault and to MGLRU's refaults: by the key, or else by
 * counters that came just before them or some time after. Returns `old`, `new` or NULL.
 */
static const char *tell_by_age(const struct evidence *evidence, const char *key,
			       const char *old_value, const char *old, const char *new)
{
	static const char *const later[] = { "vmstat.nr_unaccepted", "vmstat.zswpwb",
					     "vmstat.nr_iommu_pages", "vmstat.nr_memmap_pages",
					     "vmstat.pgscan_proactive" };
	const char *noted = pairs_get(evidence->environment, key);

	if (noted)
		return streq(noted, old_value) ? old : new;
	for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
		if (has(evidence->system, later[i]))
			return new;
	if (has(evidence->system, "vmstat.pgsteal_kswapd") &&
	    !has(evidence->system, "vmstat.pgsteal_khugepaged"))
		return old;
	return NULL;
}

/* The share of the time for which MGLRU was on, or NAN. */
static double tell_mglru_share(const struct evidence *evidence)
{
	const char *mask = pairs_get(evidence->environment, "mglru.enabled");
	const double share = value_of(evidence->system, "mglru.enabled");

	if (!isnan(share))
		return share;
	if (mask)
		return (double)(strtoul(mask, NULL, 16) & 1);
	/* A recording's environment would have the switch, if the kernel had it. */
	return pairs_get(evidence->environment, "kernel.release") ? 0 : NAN;
}

static void tell_lru(const struct evidence *evidence)
{
	const double share = tell_mglru_share(evidence);
	const char *lru = share < LRU_NEGLIGIBLE       ? "the classic LRU"
			  : share < 1 - LRU_NEGLIGIBLE ? "both LRUs in turn"
						       : "MGLRU";

	evidence->of[ASPECT_LRU] = meaning_of(isnan(share) ? NULL : lru, true);
	if (share >= LRU_NEGLIGIBLE)
		evidence->of[ASPECT_MGLRU_REFAULTS] = meaning_of(
			tell_by_age(evidence, COUNTER_MGLRU_REFAULT, MGLRU_REFAULT_RECENT,
				    "only recent refaults", "all refaults"),
			true);
}

static void tell_retries(const struct evidence *evidence)
{
	static const char once[] = "each fault once";
	const char *pgfault =
		tell_by_age(evidence, COUNTER_PGFAULT, PGFAULT_ATTEMPTS, "retries too", once);
	/* Before the key was noted, a sampled probe took its count from pgfault as it was. */
	const bool copied = !pairs_get(evidence->environment, COUNTER_PGFAULT) &&
			    measure_named(evidence->system, "fault.all.ns").coverage < 1 &&
			    has(evidence->system, "fault.all.ns");

	evidence->of[ASPECT_PGFAULT] = meaning_of(pgfault, true);
	evidence->of[ASPECT_PROBED_RETRIES] = meaning_of(copied ? pgfault : once, true);
}

/* For what only some runs count apart, in `metric`. Only those can tell that it happened. */
static struct meaning meaning_by_metric(const struct scope_totals *scope, const char *metric,
					const char *with, const char *without)
{
	return meaning_of(measure_named(scope, metric).measured ? with : without,
			  has_any(scope, metric));
}

static void tell_reclaim(const struct evidence *evidence, const char *direct)
{
	static const char with[] = "has cgroups' reclaim",
			  without[] = "leaves out cgroups' reclaim";
	const struct scope_totals *system = evidence->system, *scope = evidence->scope;
	struct meaning *of = evidence->of;

	/* The counters of proactive reclaim are older than the change. */
	if (!direct && has(system, "vmstat.pgscan_direct") &&
	    !has(system, "vmstat.pgscan_proactive"))
		direct = PGSCAN_DIRECT_GLOBAL;
	if (scope == system) {
		of[ASPECT_LIMITS_IN_DIRECT] =
			meaning_of(!direct				 ? NULL
				   : streq(direct, PGSCAN_DIRECT_GLOBAL) ? without
									 : with,
				   true);
		of[ASPECT_LIMITS_IN_ALL] =
			meaning_of(has(system, "vmstat.pgscan_anon") ? with : without,
				   has_any(system, "pages.scanned.limit"));
	}
	of[ASPECT_KHUGEPAGED] = meaning_by_metric(
		scope, scope == system ? "vmstat.pgscan_khugepaged" : "memcg.pgscan_khugepaged",
		"apart", "as direct");
	of[ASPECT_CGROUP_REQUESTS] =
		meaning_by_metric(scope, "memcg.pgscan_proactive", "apart", "as direct");
	of[ASPECT_PROBED_REQUESTS] =
		meaning_by_metric(scope, "reclaim.proactive.ns", "apart", "as a stall");
	of[ASPECT_ANON_REFAULTS] =
		meaning_by_metric(scope, "pages.refaulted.anon", "included", "missing");
	of[ASPECT_PENALTIES] = meaning_by_metric(scope, "memory_high.ns", "included", "missing");
	of[ASPECT_WAITS] = meaning_by_metric(scope, "reclaim.wait.ns", "included", "missing");
}

/* MAP_POPULATE and mlock take faults for a process, without an exception. */
static void tell_fault_methods(const struct evidence *evidence)
{
	const struct probe_status *all = probe_of(evidence, "fault");
	const struct probe_status *kinds = probe_of(evidence, "fault_kinds");
	const struct scope_totals *scope = evidence->scope;
	struct meaning *of = evidence->of;

	if (!all)
		return;

	const bool by_perf = streq(all->method, "perf_event");
	const double faults = value_of(scope, "fault.all.count");
	const double missed = by_perf ? value_of(scope, "faults") - faults
				      : measure_named(scope, "fault.untimed.count").high;
	const bool many_missed = !(missed <= MISSED_NEGLIGIBLE * faults);
	/* While it is sampled, the count is the kernel's and hides what the method misses. */
	const bool hidden = by_perf && measure_named(scope, "fault.all.ns").coverage < 1;
	const bool sees_kinds = streq(all->method, "fentry");

	of[ASPECT_FAULT_METHOD] = meaning_of(all->method, true);
	of[ASPECT_FAULTS_MISSED] =
		meaning_of(by_perf ? "missed" : "counted", by_perf && many_missed);
	of[ASPECT_KINDS_MISSED] = meaning_of(sees_kinds ? "a kind" : "no kind",
					     !sees_kinds && (many_missed || hidden));
	if (kinds)
		of[ASPECT_SWAP_METHOD] = meaning_of(
			kinds->method, has_any(evidence->system, "pages.swapped_out.all") ||
					       has_any(scope, "fault.swap.count"));
}

/* A method that has a limit to note misses some of the waits. */
static struct meaning way_of_seeing(const struct evidence *evidence, const char *name)
{
	const struct probe_status *probe = probe_of(evidence, name);

	if (!probe)
		return (struct meaning){};
	return meaning_of(text_both(probe->method, ", which ", probe->reason), true);
}

static void tell_zswap(const struct evidence *evidence)
{
	const struct scope_totals *system = evidence->system;

	if (has(system, "zswap.stored_pages"))
		evidence->of[ASPECT_INCOMPRESSIBLE] = meaning_of(
			has(system, "zswap.stored_incompressible_pages") ? "stored as it is"
									 : "rejected",
			has_any(system, "pages.zswapped_out"));
}

static void tell_lock_method(const struct evidence *evidence)
{
	const struct probe_status *lock = probe_of(evidence, "lru_lock");

	evidence->of[ASPECT_ZONE_LOCK_METHOD] = way_of_seeing(evidence, "zone_lock");
	evidence->of[ASPECT_MMAP_LOCK_METHOD] = way_of_seeing(evidence, "mmap_lock");
	if (!lock)
		return;
	evidence->of[ASPECT_LOCK_METHOD] = meaning_of(lock->method, true);
	/* The tracepoints have a limit to note just where the first waiter doesn't reach them. */
	evidence->of[ASPECT_WAITS_MISSED] = meaning_of(
		streq(lock->method, "tracepoint") && lock->reason ? "missed" : "seen", true);
}

/* Stands for the set of keys in /proc/vmstat, which is all that an import says of its kernel. */
static const char *vmstat_fingerprint(const struct scope_totals *system)
{
	g_autoptr(GList) names = g_hash_table_get_keys(system->by_metric);
	unsigned int sum = 0;

	for (const GList *name = names; name; name = name->next)
		if (g_str_has_prefix(name->data, VMSTAT_PREFIX))
			sum += g_str_hash(name->data);
	return has(system, "vmstat.nr_free_pages") ? text_phrase("%x", sum) : NULL;
}

int run_meanings_read(struct store *store, const struct pick *pick,
		      const struct scope_totals *system, const struct scope_totals *scope,
		      struct run_meanings *meanings)
{
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GArray) probes = NULL;
	const char *direct = NULL;

	TRY(store_environment(store, pick->run->id, &environment));
	TRY(store_probes(store, pick->run, &probes));
	TRY(counter_meaning_of_pgscan_direct(store, pick->run, &direct));

	const struct evidence evidence = { environment, probes, system, scope, meanings->of };
	const double page_bytes = tell_page_bytes(&evidence);

	*meanings = (struct run_meanings){
		.page_bytes = page_bytes,
		.kernel = { text_intern(pick->run->kernel),
			    text_intern(run_property(pick->run, "kernel")),
			    text_intern(pairs_get(environment, "kernel.build")),
			    vmstat_fingerprint(system) },
	};
	meanings->of[ASPECT_PAGE_SIZE] = meaning_of(
		isnan(page_bytes) ? NULL : format_text("%g KiB", page_bytes / 1024).text, true);
	tell_lru(&evidence);
	tell_retries(&evidence);
	tell_reclaim(&evidence, direct);
	tell_fault_methods(&evidence);
	tell_lock_method(&evidence);
	tell_zswap(&evidence);
	return 0;
}
