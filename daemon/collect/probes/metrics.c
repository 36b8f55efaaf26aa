// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/metrics.h"

/* clang-format off */
/* A count that a cgroup has a series of from its first event on. A label and a coverage group may follow. */
#define COUNTED(name, unit, description, ...)                                                      \
	{ name, METRIC_COUNTER, unit, description, __VA_ARGS__ __VA_OPT__(,) .missing = MISSING_IS_ZERO }
#define COUNT_AND_TIME(family, what, label, coverage)                                              \
	COUNTED(family ".count", "events", "Number of " what ".", label, coverage),                \
	COUNTED(family ".ns", "ns", "Time in " what ".", label, coverage)
/* What kernel threads do is no cgroup's. */
#define OF_THE_SYSTEM(family, what)                                                                \
	{ family ".count", METRIC_COUNTER, "events", "Number of " what "." },                      \
	{ family ".ns", METRIC_COUNTER, "ns", "Time in " what "." }
#define TIMED(family, what, label, coverage)                                                       \
	COUNT_AND_TIME(family, what, label, coverage),                                             \
	{ family, METRIC_HISTOGRAM, "events", "Length of " what ".", NULL, coverage }
#define FAULTS(kind, what) TIMED("fault." kind, what, NULL, COVERAGE_FAULTS)
#define SWAP_INS(source, what) TIMED(SWAPIN_PREFIX source, "major faults that " what, NULL, SWAPIN_PREFIX source)
#define WAITS(name, lock) \
	COUNTED(name ".contended", "events", "Number of waits for " lock ".", "caller"), \
	COUNTED(name ".wait_ns", "ns", "Time spent waiting for " lock ".", "caller"), \
	{ name, METRIC_HISTOGRAM, "events", "Length of waits for " lock "." }
/* clang-format on */

const struct metric ebpf_metrics[] = {
	{ "self.probe_ns", METRIC_COUNTER, "ns",
	  "Estimated CPU time that the probes took on all CPUs, with attaching and detaching." },
	{ "self.lost", METRIC_COUNTER, "events", "Measurements that the probes had to drop.",
	  "what was lost" },
	{},
};

const struct metric fault_metrics[] = {
	COUNTED("fault.all.count", "events",
		"Number of page faults, without retries; from the kernel's own count while the probe is sampled."),
	COUNTED("fault.all.ns", "ns", "Time in page faults.", NULL, COVERAGE_FAULTS),
	{ "fault.all", METRIC_HISTOGRAM, "events", "Length of page faults.", NULL,
	  COVERAGE_FAULTS },
	FAULTS("anon", "faults that gave a new anonymous page"),
	FAULTS("thp", "faults that gave a new anonymous huge page"),
	FAULTS("cow", "faults on a write to a write-protected page"),
	FAULTS("swap", "faults on swapped anonymous or shared memory"),
	FAULTS("shmem", "faults on shared memory and tmpfs files"),
	FAULTS("file", "faults on mapped files"),
	COUNTED("fault.untimed.count", "events",
		"Page faults whose start was not seen, and so have no time and no kind.", NULL,
		COVERAGE_FAULTS),
	SWAP_INS("disk", "read from a swap disk or file"),
	SWAP_INS("zram", "read from swap on zram"),
	SWAP_INS("zswap", "loaded from zswap alone"),
	SWAP_INS("zero", "found only zeros in swap"),
	{ "self.coverage_ppm", METRIC_GAUGE, "ppm",
	  "Share of the sample's page faults that the probe saw, in millionths." },
	{},
};

const struct metric reclaim_metrics[] = {
	TIMED("reclaim.direct", "direct reclaim stalls", "process", COVERAGE_FULL),
	COUNTED("reclaim.direct.pages", "pages", "Pages that direct reclaim freed, slab included.",
		"process"),
	TIMED("reclaim.memcg", "reclaim stalls for a cgroup's limit", "process", COVERAGE_FULL),
	COUNTED("reclaim.memcg.pages", "pages", "Pages that reclaim for a cgroup's limit freed.",
		"process"),
	TIMED("reclaim.node", "stalls for vm.zone_reclaim_mode", "process", COVERAGE_FULL),
	COUNTED("reclaim.node.pages", "pages", "Pages that reclaim for vm.zone_reclaim_mode freed.",
		"process"),
	COUNT_AND_TIME("reclaim.proactive", "reclaim passes that no allocation waited for",
		       "process", COVERAGE_FULL),
	COUNTED("reclaim.proactive.pages", "pages",
		"Pages freed by reclaim that no allocation waited for.", "process"),
	TIMED("memory_high", "penalty sleeps for memory.high", "process", COVERAGE_FULL),
	TIMED("reclaim.wait", "sleeps until kswapd had refilled the reserves", "process",
	      COVERAGE_FULL),
	OF_THE_SYSTEM("reclaim.kswapd", "kswapd's runs"),
	{ "reclaim.kswapd", METRIC_HISTOGRAM, "events", "Length of kswapd's runs." },
	{ "reclaim.kswapd.pages", METRIC_COUNTER, "pages", "LRU pages that kswapd freed." },
	COUNTED("reclaim.scanned.anon", "pages",
		"Anonymous pages scanned by either LRU; in a cgroup, for its limit."),
	COUNTED("reclaim.scanned.file", "pages",
		"File pages scanned by either LRU; in a cgroup, for its limit."),
	COUNTED("reclaim.reclaimed.anon", "pages",
		"Anonymous pages freed by either LRU; in a cgroup, for its limit."),
	COUNTED("reclaim.reclaimed.file", "pages",
		"File pages freed by either LRU; in a cgroup, for its limit."),
	{ "reclaim.limit.scanned", METRIC_COUNTER, "pages",
	  "Pages scanned for cgroups' limits, but not for memory.reclaim." },
	{ "reclaim.limit.reclaimed", METRIC_COUNTER, "pages",
	  "Pages freed for cgroups' limits, but not for memory.reclaim." },
	COUNTED("reclaim.stat.ref_keep", "pages",
		"Left on the inactive list, as they had been used."),
	COUNTED("reclaim.stat.activate", "pages", "Made active by reclaim, for any reason."),
	COUNTED("reclaim.stat.unmap_fail", "pages",
		"Still mapped after reclaim had tried to unmap them."),
	COUNTED("reclaim.stat.dirty", "pages",
		"File pages that reclaim found dirty or under writeback."),
	COUNTED("reclaim.stat.unqueued_dirty", "pages",
		"Those of them whose writeback had not begun."),
	COUNTED("reclaim.stat.writeback", "pages", "Passed over for being under writeback."),
	COUNTED("reclaim.stat.immediate", "pages",
		"Passed over so by kswapd, which had met them before."),
	COUNTED("reclaim.priority.batches", "events",
		"Batches of pages that reclaim tried to free.", "scan priority"),
	COUNTED("reclaim.priority.sum", NULL, "Their priorities, added up.", "scan priority"),
	COUNT_AND_TIME("reclaim.slab", "runs of slab shrinkers", "shrinker", COVERAGE_FULL),
	COUNTED("reclaim.slab.objects", "objects", "Objects that slab shrinkers freed.",
		"shrinker"),
	COUNTED("reclaim.slab.scanned", "objects", "Objects that slab shrinkers scanned.",
		"shrinker"),
	COUNT_AND_TIME("reclaim.throttle", "sleeps of throttled reclaim", "reason", COVERAGE_FULL),
	TIMED("compact.direct", "compactions of a zone that stalled a process", "process",
	      COVERAGE_FULL),
	OF_THE_SYSTEM("compact.background", "compactions of a zone by a kernel thread"),
	{},
};

const struct metric lru_lock_metrics[] = {
	WAITS("lru_lock", "an lru_lock"),
	COUNTED("lru_lock.acquired", "events", "Times that an lru_lock was taken.", NULL,
		COVERAGE_LOCK),
	WAITS("zone_lock", "a zone->lock"),
	{},
};

const struct metric mmap_lock_metrics[] = {
	WAITS("mmap_lock", "an mmap_lock"),
	{},
};

const struct metric function_metrics[] = {
	TIMED(FUNCTION_PREFIX "*", "calls of a function that was given to --time-function", NULL,
	      FUNCTION_PREFIX),
	{},
};

const struct metric mglru_metrics[] = {
	{ "mglru.enabled", METRIC_GAUGE, NULL,
	  "1 while the multi-generational LRU is on, else 0." },
	TIMED("mglru.aging", "MGLRU aging passes", NULL, COVERAGE_FULL),
	TIMED("mglru.evict", "MGLRU eviction passes", NULL, COVERAGE_FULL),
	COUNTED("mglru.evict.pages", "pages",
		"Pages that MGLRU evicted, in the cgroup that held them."),
	{ "mglru.gen.anon", METRIC_GAUGE, "pages",
	  "Anonymous pages in a generation; 0 is the youngest.", "generation" },
	{ "mglru.gen.file", METRIC_GAUGE, "pages", "File pages in a generation; 0 is the youngest.",
	  "generation" },
	{ "mglru.gen.age_ms", METRIC_GAUGE, "ms",
	  "Age of a generation of the cgroup itself; for the system, of the root cgroup.",
	  "generation" },
	{ "mglru.seq.max", METRIC_GAUGE, NULL, "Sequence number of the youngest generation." },
	{ "mglru.seq.min_anon", METRIC_GAUGE, NULL,
	  "Sequence number of the oldest generation of anonymous pages." },
	{ "mglru.seq.min_file", METRIC_GAUGE, NULL,
	  "Sequence number of the oldest generation of file pages." },
	{},
};

const struct metric oom_metrics[] = {
	COUNTED("oom.kills", "events",
		"Processes that the OOM killer ended, in the victim's cgroup."),
	{},
};

const struct metric *probe_metric(const struct metric *list, const char *name)
{
	while (list->name && !streq(list->name, name))
		list++;
	g_assert(list->name);
	return list;
}
