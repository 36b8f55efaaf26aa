// SPDX-License-Identifier: GPL-2.0-or-later
/* Every figure that a command shows: how it is worked out, and where it appears. */
#include "analyse/figures.h"

enum {
	USER,
	FUNCTIONS,
	RECLAIM,
	KEPT,
	STALLS,
	LOCK,
	ZONE_LOCK,
	MMAP_LOCK,
	MGLRU,
	FAULTS,
	FOLIOS,
	ZSWAP,
	ZRAM,
	SWAP_IN,
	MEMORY,
	FREE,
	CPU,
	WORKLOAD,
	ACCOUNT,
	SECTIONS
};

const char *const figure_sections[SECTIONS + 1] = {
	[USER] = "Your measurements",
	[FUNCTIONS] = "Timed functions",
	[RECLAIM] = "Reclaim",
	[KEPT] = "Why pages stayed",
	[STALLS] = "Stalls",
	[LOCK] = "lru_lock",
	[ZONE_LOCK] = "zone->lock",
	[MMAP_LOCK] = "mmap_lock",
	[MGLRU] = "MGLRU",
	[FAULTS] = "Page faults",
	[FOLIOS] = "Large folios",
	[ZSWAP] = "zswap",
	[ZRAM] = "zram",
	[SWAP_IN] = "Swap-in latency",
	[MEMORY] = "Memory, mean",
	[FREE] = "Free pages, mean",
	[CPU] = "CPU and disks",
	[WORKLOAD] = "Use",
	[ACCOUNT] = "Its threads' time",
};

const char *const figure_topics[TOPICS] = {
	[TOPIC_USER] = "Your measurements",
	[TOPIC_FUNCTIONS] = "Timed functions",
	[TOPIC_FOLIOS] = "Large folios",
	[TOPIC_SWAP] = "Swap, zswap and zram",
};

/* clang-format off */
#define AMOUNT(name, unit, what) name, FIGURE_AMOUNT, unit, what
#define LEVEL(name, unit, what) name, FIGURE_LEVEL, unit, what
#define SHARE(name, what) name, FIGURE_SHARE, "%", what

/* A label of `show` has at most 22 columns, which leaves room for four phases. */
#define SHOW(in_section, place, label) .section = (in_section), .in[LIST_SHOW] = { place, label }
#define ALWAYS .always = true
#define COMPARED .compared = true
#define COMPARED_IF_ANY COMPARED, .if_any = true
#define SUFFERING(...) .in[LIST_SUFFERING] = { __VA_ARGS__ }
#define BY_LABEL(...) .in[LIST_BY_LABEL] = { __VA_ARGS__ }
#define COLUMN(...) .in[LIST_COLUMNS] = { __VA_ARGS__ }
#define CHART(id, place, label) .in[LIST_CHART] = { place, label, id }
#define OVERLAY(...) .in[LIST_OVERLAY] = { __VA_ARGS__ }
#define HEAT(...) .in[LIST_HEAT] = { __VA_ARGS__ }
#define MAIL(...) .in[LIST_MAIL] = { __VA_ARGS__ }
#define TOP(...) .in[LIST_TOP] = { __VA_ARGS__ }
#define TOP_CGROUPS(...) .in[LIST_TOP_CGROUPS] = { __VA_ARGS__ }
#define SPLIT(place) .in[LIST_SPLIT] = { place, "" }

#define RAISES(its_topic) .topic = (its_topic), .raises_topic = true
#define OF_SWAP .topic = TOPIC_SWAP

#define CAUSE(name) { "time." name ".ns", SHOW(ACCOUNT, 1, "  " name) }
#define TIME(section) SHOW(section, 1, "    time")
#define MEDIAN(section, family, time, what)                                                        \
	family ".p50_ns", FIGURE_LATENCY, "ns", "Median of " what ".", "p50 " family time, SHOW(section, 1, "    median")
#define P99(section, family, time, what)                                                           \
	family ".p99_ns", FIGURE_LATENCY, "ns", "99th percentile of " what ".", "p99 " family time,  \
	SHOW(section, 1, "    99th percentile")
/* Two rows; the further arguments go to the second. */
#define PERCENTILES(section, family, time, what, ...)                                              \
	{ MEDIAN(section, family, time, what) }, { P99(section, family, time, what), __VA_ARGS__ }
/* Any machine has a few short waits. */
#define LOCK_WAITS(section, family, lock)                                                          \
	{ family ".contended", SHOW(section, 1, "  waits"), .only_if = family ".wait_ns" },        \
	{ family ".wait_ns", TIME(section), .least = NS_PER_MS, COMPARED_IF_ANY, SPLIT(2),         \
	  BY_LABEL(1, lock " waits by caller"), CHART("mm_locks", 1, lock), HEAT(PLACE_IF_ANY, "Waits for " lock) }, \
	{ MEDIAN(section, family, ".wait_ns", "a wait for " lock), .only_if = family ".wait_ns" }, \
	{ P99(section, family, ".wait_ns", "a wait for " lock), .only_if = family ".wait_ns" }
#define MEAN(family, what) family ".mean_ns", FIGURE_LATENCY, "ns", "Mean of " what ".", family ".ns : " family ".count"

#define FOLIO(label) .each = "mthp.*:*", SHOW(FOLIOS, 1, label)
#define FOLIO_COMPARED(label) FOLIO(label), COMPARED_IF_ANY, .topic = TOPIC_FOLIOS
#define WITH_ALLOCATIONS .beside = "mthp.anon_fault_alloc:*"
#define FUNCTION(label) .each = "function.*.count", SHOW(FUNCTIONS, 1, label), .topic = TOPIC_FUNCTIONS
#define SWAPPED_IN(source, what)                                                                   \
	{ MEAN("swapin." source, "a fault that " what), SHOW(SWAP_IN, 1, "  " source ", mean"),    \
	  COMPARED_IF_ANY, OF_SWAP },                                                              \
	PERCENTILES(SWAP_IN, "swapin." source, ".ns", "a fault that " what, COMPARED_IF_ANY, OF_SWAP), \
	{ "swapin." source ".ns", HEAT(PLACE_IF_ANY, "Swap-in: " source) }
/* A machine with memory to spare has nothing to say of its zones. */
#define IF_SHORT .only_if = "memory.shortages"
#define ZONE .each = "zone.*:*", IF_SHORT
#define ORDER(n) " zone.free.order" #n
#define HUGE_ORDERS(zone) "zone.free.order9" zone " ?zone.free.order10" zone " ?zone.free.order11" zone \
	" ?zone.free.order12" zone " ?zone.free.order13" zone
#define ABOVE(mark) LEVEL("zone.above_" mark ":*", "pages", "Free pages of a zone, less its " mark " watermark."), \
	"zone.free_pages:* -zone." mark "_pages:*", ZONE, .is_signed = true

/* A counter that is kept for each zone; which zones there are depends on the machine. */
#define ZONES(key)                                                                                 \
	"vmstat." key "_normal ?vmstat." key "_dma ?vmstat." key "_dma32 ?vmstat." key             \
	"_high ?vmstat." key "_movable"
#define BY_ALL(key)                                                                                \
	"vmstat." key "_anon vmstat." key "_file | memcg." key " | vmstat." key "_kswapd vmstat."  \
	key "_direct | " ZONES(key "_kswapd") " " ZONES(key "_direct")
#define BY_ONE(key) "vmstat." key " | memcg." key " | " ZONES(key)
/*
 * Where the counter of direct reclaim has that at cgroup limits too, only a probe can divide it,
 * unless there was none of the one or none of the other.
 */
#define NONE_DIRECT "!allocation_stalls ?!vmstat.zone_reclaim_success ?!vmstat.zone_reclaim_failed"
#define DIRECTLY(key, verb)                                                                        \
	"with_limits: " NONE_DIRECT " | "                                                          \
	"with_limits: vmstat." key "_direct -reclaim.limit." verb " | "                            \
	"with_limits: vmstat." key "_direct !reclaim.memcg.count | "                               \
	"without_limits: " BY_ONE(key "_direct")
/* Elsewhere the counters by type of page include reclaim at limits, and those by reclaimer don't. */
#define AT_LIMITS(key, verb)                                                                       \
	"with_limits: vmstat." key "_direct ?vmstat." key "_proactive " NONE_DIRECT " | "          \
	"with_limits: reclaim.limit." verb " ?vmstat." key "_proactive | "                         \
	"with_limits: !reclaim.memcg.count ?vmstat." key "_proactive | "                           \
	"without_limits: vmstat." key "_anon vmstat." key "_file -vmstat." key "_kswapd -vmstat."  \
	key "_direct ?-vmstat." key "_khugepaged ?-vmstat." key "_proactive | "                    \
	"cgroups: reclaim." verb ".anon reclaim." verb ".file"
#define EITHER(key) "vmstat." key " | memcg." key

const struct figure figure_rows[] = {
	{ "user.*", .each = "user.*", SHOW(USER, 1, "  *"), ALWAYS, COMPARED, RAISES(TOPIC_USER),
	  CHART("user.*", 1, "*"), OVERLAY(17, "user.*", "user.*") },
	{ "function.*.count", FUNCTION("  *"), ALWAYS, COMPARED, .raises_topic = true,
	  CHART("function.*.count", 1, "calls") },
	{ "function.*.ns", FUNCTION("    time"), ALWAYS, COMPARED, CHART("function.*.ns", 1, "time"),
	  OVERLAY(16, "Time in *", "function.*"), HEAT(PLACE_IF_ANY, "Calls of *") },
	{ MEAN("function.*", "a call of a timed function"), FUNCTION("    mean"), COMPARED_IF_ANY },
	{ "function.*.p50_ns", FIGURE_LATENCY, "ns", "Median of such a call.", "p50 function.*.ns", FUNCTION("    median") },
	{ "function.*.p99_ns", FIGURE_LATENCY, "ns", "99th percentile of such a call.", "p99 function.*.ns",
	  FUNCTION("    99th percentile"), COMPARED_IF_ANY },

	{ AMOUNT("pages.scanned", "pages", "Pages scanned in all; with reclaim at cgroup limits from Linux 5.8."),
	  BY_ALL("pgscan"), SHOW(RECLAIM, 1, "  pages scanned"), ALWAYS, COMPARED, SPLIT(5),
	  COLUMN(6, "Scanned"), CHART("reclaim", 1, "scanned"), OVERLAY(4, "Pages scanned", "scanned"),
	  MAIL(4, "scan"), TOP(1, "pages scanned", "scan/s") },
	{ AMOUNT("pages.scanned.kswapd", "pages", "Pages scanned by kswapd."),
	  BY_ONE("pgscan_kswapd"), SHOW(RECLAIM, 1, "    by kswapd") },
	{ AMOUNT("pages.scanned.direct", "pages", "Pages scanned by direct reclaim; in a cgroup, at limits too."),
	  DIRECTLY("pgscan", "scanned"), SHOW(RECLAIM, 1, "    directly") },
	{ AMOUNT("pages.scanned.limit", "pages", "Pages scanned at cgroup limits or by memory.reclaim."),
	  AT_LIMITS("pgscan", "scanned"), SHOW(RECLAIM, 1, "    at cgroup limits") },
	{ AMOUNT("pages.reclaimed", "pages", "Pages reclaimed in all; with reclaim at cgroup limits from Linux 5.8."),
	  BY_ALL("pgsteal"), SHOW(RECLAIM, 1, "  pages reclaimed"), ALWAYS, COMPARED,
	  SUFFERING(3, "reclaimed"), COLUMN(7, "Reclaimed"), CHART("reclaim", 2, "reclaimed"),
	  OVERLAY(5, "Pages reclaimed", "reclaimed"), MAIL(5, "steal"), TOP(2, "reclaimed", "steal/s") },
	{ AMOUNT("pages.reclaimed.kswapd", "pages", "Pages reclaimed by kswapd."), BY_ONE("pgsteal_kswapd") },
	{ AMOUNT("pages.reclaimed.direct", "pages", "Pages reclaimed by direct reclaim; in a cgroup, at limits too."),
	  DIRECTLY("pgsteal", "reclaimed") },
	{ AMOUNT("pages.reclaimed.limit", "pages", "Pages reclaimed at cgroup limits or by memory.reclaim."),
	  AT_LIMITS("pgsteal", "reclaimed") },
	{ SHARE("reclaim.efficiency", "Pages reclaimed for each 100 scanned."),
	  "pages.reclaimed / pages.scanned", SHOW(RECLAIM, 1, "    efficiency"), COMPARED },
	{ AMOUNT("pages.refaulted", "pages", "Pages needed again after they were evicted."),
	  "vmstat.workingset_refault_anon vmstat.workingset_refault_file | "
	  "memcg.workingset_refault_anon memcg.workingset_refault_file | " EITHER("workingset_refault"),
	  SHOW(RECLAIM, 1, "  refaults"), ALWAYS, COMPARED, SUFFERING(4, "refaults"), COLUMN(8, "Refaults"),
	  CHART("all_refaults", 1, "all"), OVERLAY(11, "Refaults", "refaults"), MAIL(8, "refault"),
	  TOP_CGROUPS(4, "refaults"), SPLIT(6) },
	{ AMOUNT("pages.refaulted.anon", "pages", "Anonymous pages that refaulted."),
	  EITHER("workingset_refault_anon"), SHOW(RECLAIM, 1, "    anonymous"), CHART("refaults", 1, "anonymous") },
	{ AMOUNT("pages.refaulted.file", "pages", "File pages that refaulted."),
	  EITHER("workingset_refault_file"), CHART("refaults", 2, "file") },
	{ SHARE("reclaim.refault_share", "Refaults for each 100 pages reclaimed."),
	  "pages.refaulted / pages.reclaimed", SHOW(RECLAIM, 1, "    of pages reclaimed") },
	{ AMOUNT("pages.swapped_in", "pages", "Pages read from a swap device."), EITHER("pswpin"),
	  SHOW(RECLAIM, 3, "  pages swapped in"), CHART("swap", 1, "in"),
	  MAIL(6, "swpin"), TOP(7, "swap in", "swpin/s") },
	{ AMOUNT("pages.swapped_out", "pages", "Pages written to a swap device."), EITHER("pswpout"),
	  SHOW(RECLAIM, 2, "  pages swapped out"), CHART("swap", 2, "out"),
	  MAIL(7, "swpout"), TOP(8, "swap out", "swpout/s") },
	{ AMOUNT("pages.zswapped_in", "pages", "Pages loaded from zswap."), EITHER("zswpin"),
	  SHOW(RECLAIM, 3, "  loaded from zswap"), COMPARED_IF_ANY, OF_SWAP, CHART("swap", 3, "in from zswap"),
	  MAIL(11, "zswpin"), TOP(11, "zswap in") },
	{ AMOUNT("pages.zswapped_out", "pages", "Pages stored in zswap."), EITHER("zswpout"),
	  SHOW(RECLAIM, 2, "  stored in zswap"), COMPARED_IF_ANY, RAISES(TOPIC_SWAP), CHART("swap", 4, "out to zswap"),
	  MAIL(12, "zswpout"), TOP(12, "zswap out") },
	{ AMOUNT("pages.zero_swapped_in", "pages", "Pages of zeros that came back from swap without I/O."),
	  EITHER("swpin_zero"), SHOW(RECLAIM, 3, "  zero pages in") },
	{ AMOUNT("pages.zero_swapped_out", "pages", "Pages of zeros that went to swap without I/O."),
	  EITHER("swpout_zero"), SHOW(RECLAIM, 2, "  zero pages out") },
	{ AMOUNT("pages.swapped_in.all", "pages", "Pages that came back from a swap device, from zswap or as zeros."),
	  "vmstat.pswpin ?vmstat.zswpin ?vmstat.swpin_zero | memcg.pswpin ?memcg.zswpin ?memcg.swpin_zero",
	  COLUMN(9, "Swap in"), OVERLAY(9, "Swap in, with zswap", "swap_in") },
	/* What zswap writes back has left memory before, and is in pswpout too. */
	{ AMOUNT("pages.swapped_out.all", "pages", "Pages that went to a swap device, to zswap or as zeros."),
	  "vmstat.pswpout ?vmstat.zswpout ?vmstat.swpout_zero ?-vmstat.zswpwb | "
	  "memcg.pswpout ?memcg.zswpout ?memcg.swpout_zero ?-memcg.zswpwb",
	  COLUMN(10, "Swap out"), OVERLAY(10, "Swap out, with zswap", "swap_out") },
	{ "reclaim.proactive.pages", SHOW(RECLAIM, 4, "  freed on request") },
	{ "reclaim.proactive.ns", SHOW(RECLAIM, 4, "    time"), COMPARED_IF_ANY, BY_LABEL(8, "Reclaim on request by process"),
	  CHART("proactive", 1, "on request") },
	{ "reclaim.kswapd.ns", SHOW(RECLAIM, 4, "  time in kswapd"), COMPARED, SPLIT(4),
	  CHART("kswapd", 1, "kswapd"), HEAT(3, "kswapd passes") },
	{ "reclaim.slab.ns", SHOW(RECLAIM, 4, "  time in shrinkers"), BY_LABEL(4, "Slab reclaim by shrinker") },

	{ AMOUNT("pages.kept.referenced", "pages", "Pages that reclaim left on the inactive list, as they had been used."),
	  "reclaim.stat.ref_keep", SHOW(KEPT, 1, "  referenced"), COMPARED_IF_ANY, CHART("kept", 1, "referenced") },
	{ AMOUNT("pages.kept.dirty", "pages", "Dirty file pages that reclaim met before their writeback had begun."),
	  "reclaim.stat.unqueued_dirty", SHOW(KEPT, 1, "  dirty"), COMPARED_IF_ANY, CHART("kept", 2, "dirty") },
	{ AMOUNT("pages.kept.writeback", "pages", "Pages that reclaim passed over, as they were being written."),
	  "reclaim.stat.writeback reclaim.stat.immediate", SHOW(KEPT, 1, "  under writeback"), COMPARED_IF_ANY,
	  CHART("kept", 3, "under writeback") },
	{ AMOUNT("pages.kept.mapped", "pages", "Pages that reclaim failed to unmap."),
	  "reclaim.stat.unmap_fail", SHOW(KEPT, 1, "  not unmapped"), COMPARED_IF_ANY, CHART("kept", 4, "not unmapped") },
	{ AMOUNT("pages.kept.activated", "pages", "Pages that reclaim made active: those in use, and most that are dirty, under writeback or not unmapped."),
	  "reclaim.stat.activate", SHOW(KEPT, 1, "  made active"), COMPARED_IF_ANY, CHART("kept", 5, "made active") },
	{ "reclaim.priority.batches" },
	{ LEVEL("reclaim.priority.lowest", "", "The lowest scan priority reached. Reclaim starts at 12, and goes down while it frees too little."),
	  "least reclaim.priority.batches", SHOW(KEPT, 1, "  lowest priority"), .beside = "reclaim.priority.batches" },
	{ LEVEL("reclaim.priority.mean", "", "The mean scan priority of a batch of pages."),
	  "reclaim.priority.sum : reclaim.priority.batches", SHOW(KEPT, 1, "  mean priority"), .beside = "reclaim.priority.batches",
	  COMPARED_IF_ANY },

	{ "mthp.anon_fault_alloc:*", FOLIO_COMPARED("  * allocated"), .raises_topic = true, .beside = "mthp.anon_fault_fallback:*" },
	{ "mthp.anon_fault_fallback:*", FOLIO_COMPARED("  * fell back"), .raises_topic = true, WITH_ALLOCATIONS },
	{ AMOUNT("mthp.anon_faults:*", "events", NULL), "mthp.anon_fault_alloc:* mthp.anon_fault_fallback:*", .each = "mthp.*:*" },
	{ SHARE("mthp.fallback_rate:*", "Share of the faults that tried for an anonymous folio of a size, and got none."),
	  "mthp.anon_fault_fallback:* / mthp.anon_faults:*", FOLIO_COMPARED("    of attempts"), WITH_ALLOCATIONS },
	{ "mthp.anon_fault_fallback_charge:*", FOLIO_COMPARED("    at cgroup limits") },
	{ "mthp.shmem_alloc:*", FOLIO_COMPARED("  * for shmem"), .raises_topic = true, .beside = "mthp.shmem_fallback:*" },
	{ "mthp.shmem_fallback:*", FOLIO_COMPARED("    fell back"), .raises_topic = true, .beside = "mthp.shmem_alloc:*" },
	{ "mthp.split:*", FOLIO_COMPARED("  * split"), WITH_ALLOCATIONS },
	{ AMOUNT("mthp.made:*", "events", NULL), "mthp.anon_fault_alloc:* ?mthp.shmem_alloc:* ?mthp.swpin:* ?mthp.collapse_alloc:*",
	  .each = "mthp.*:*" },
	{ SHARE("mthp.split_rate:*", "Splits of any folio of a size, for each 100 anonymous or shmem ones made meanwhile."),
	  "mthp.split:* / mthp.made:*", FOLIO_COMPARED("    of those made"), WITH_ALLOCATIONS },
	{ "mthp.split_failed:*", FOLIO("  * split failed") },
	{ "mthp.swpout:*", FOLIO_COMPARED("  * to swap") },
	{ "mthp.zswpout:*", FOLIO_COMPARED("  * to zswap") },
	{ "mthp.swpout_fallback:*", FOLIO_COMPARED("  * split to swap"), .beside = "mthp.swpout:*" },
	{ "mthp.swpin:*", FOLIO_COMPARED("  * from swap") },
	{ "mthp.anon_fault_alloc", CHART("folios", 1, "allocated"), SPLIT(9) },
	{ "mthp.anon_fault_fallback", CHART("folios", 2, "fell back"), SPLIT(9) },
	{ "mthp.split", CHART("folios", 3, "split"), SPLIT(9) },

	{ AMOUNT("zswap.written_back", "pages", "Pages that zswap wrote on to the swap device."),
	  EITHER("zswpwb") " | zswap.written_back_pages", SHOW(ZSWAP, 1, "  written back"), .beside = "pages.zswapped_out",
	  COMPARED_IF_ANY, OF_SWAP },
	{ AMOUNT("zswap.rejected", "pages", "Pages that zswap did not take, for lack of memory or as they did not shrink."),
	  "zswap.reject_alloc_fail zswap.reject_kmemcache_fail zswap.reject_compress_poor ?zswap.reject_compress_fail",
	  SHOW(ZSWAP, 1, "  rejected"), .beside = "pages.zswapped_out", COMPARED_IF_ANY, OF_SWAP },
	{ "zswap.pool_limit_hit", SHOW(ZSWAP, 1, "  pool was full"), COMPARED_IF_ANY, OF_SWAP },
	{ LEVEL("zswap.held", "bytes", "What zswap holds, before compression."), "meminfo.Zswapped | memcg.zswapped",
	  SHOW(ZSWAP, 1, "  holds, mean"), CHART("compressed", 1, "held by zswap") },
	{ LEVEL("zswap.pool", "bytes", "The memory that zswap takes."), "meminfo.Zswap | memcg.zswap",
	  SHOW(ZSWAP, 1, "    in a pool of"), COMPARED_IF_ANY, OF_SWAP, CHART("compressed", 2, "zswap's pool") },
	{ "zswap.stored_incompressible_pages", SHOW(ZSWAP, 1, "    pages unshrunk"), COMPARED_IF_ANY, OF_SWAP },
	{ LEVEL("zswap.ratio", "x", "What zswap holds, over the memory that it takes."), "zswap.held : zswap.pool",
	  SHOW(ZSWAP, 1, "    ratio"), COMPARED_IF_ANY, OF_SWAP },
	{ AMOUNT("zram.written_bytes", "bytes", "Data written to zram."), "zram.write_sectors",
	  SHOW(ZRAM, 1, "  written"), COMPARED_IF_ANY, RAISES(TOPIC_SWAP) },
	{ AMOUNT("zram.read_bytes", "bytes", "Data read from zram."), "zram.read_sectors",
	  SHOW(ZRAM, 1, "  read"), COMPARED_IF_ANY, OF_SWAP },
	{ "zram.bd_writes", SHOW(ZRAM, 1, "  written back, 4 KiB"), COMPARED_IF_ANY, OF_SWAP },
	{ "zram.huge_pages_since", SHOW(ZRAM, 1, "  incompressible"), .beside = "zram.written_bytes", COMPARED_IF_ANY, OF_SWAP },
	{ "zram.failed_writes", SHOW(ZRAM, 1, "  failed writes"), COMPARED_IF_ANY, OF_SWAP },
	/* A device that is set up but unused holds the page with its swap header. */
	{ AMOUNT("zram.traffic", "bytes", NULL), "zram.read_sectors zram.write_sectors" },
	{ "zram.orig_data_size", SHOW(ZRAM, 1, "  holds, mean"), .only_if = "zram.traffic", CHART("compressed", 3, "held by zram") },
	{ "zram.mem_used_total", SHOW(ZRAM, 1, "    in a pool of"), .only_if = "zram.traffic", COMPARED_IF_ANY, OF_SWAP,
	  CHART("compressed", 4, "zram's pool") },
	{ LEVEL("zram.ratio", "x", "What zram holds, over the memory that it takes."), "zram.orig_data_size : zram.mem_used_total",
	  SHOW(ZRAM, 1, "    ratio"), .only_if = "zram.traffic", COMPARED_IF_ANY, OF_SWAP },
	{ "vmstat.pswpin", COMPARED, OF_SWAP }, { "vmstat.pswpout", COMPARED, OF_SWAP },
	{ "memcg.pswpin", COMPARED, OF_SWAP }, { "memcg.pswpout", COMPARED, OF_SWAP },
	SWAPPED_IN("disk", "read from a swap disk or file"),
	SWAPPED_IN("zram", "read from zram"),
	SWAPPED_IN("zswap", "loaded from zswap"),
	SWAPPED_IN("zero", "found zeros in swap"),

	{ AMOUNT("faults", "events", "Page faults, as the kernel counts them."), EITHER("pgfault"),
	  SHOW(FAULTS, 1, "  all"), ALWAYS, COLUMN(11, "Faults"), CHART("faults", 1, "all"),
	  OVERLAY(8, "Page faults", "faults"), TOP(5, "faults", "faults/s") },
	{ AMOUNT("faults.major", "events", "Page faults that waited for I/O."), EITHER("pgmajfault"),
	  SHOW(FAULTS, 1, "    major"), COLUMN(12, "Major"), CHART("faults", 2, "major"), MAIL(9, "majflt"),
	  TOP(6, "major faults", "majflt/s") },
	{ AMOUNT("oom_kills", "events", "Processes killed for lack of memory."),
	  EITHER("oom_kill") " | oom.kills", SHOW(RECLAIM, 4, "  OOM kills"), COLUMN(14, "OOM kills"), SPLIT(7) },

	{ AMOUNT("allocation_stalls", "events", "Passes of direct reclaim, as the kernel counts them."),
	  "vmstat.allocstall | " ZONES("allocstall") " ?vmstat.allocstall_device",
	  SHOW(STALLS, 2, "  allocstall (vmstat)"), COMPARED },
	{ AMOUNT("stall.count", "events", "Times that a task had to reclaim, directly or at a cgroup limit, or to sleep for memory."),
	  "reclaim.direct.count reclaim.memcg.count ?reclaim.node.count ?memory_high.count ?reclaim.wait.count" },
	{ AMOUNT("stall.ns", "ns", "Time that tasks spent so. Reclaim on request is no stall."),
	  "reclaim.direct.ns reclaim.memcg.ns ?reclaim.node.ns ?memory_high.ns ?reclaim.wait.ns",
	  SUFFERING(1, "stalled"), SPLIT(3),
	  COLUMN(1, "Stall time"), OVERLAY(6, "Stall time in reclaim", "stall"), MAIL(10, "stall"),
	  TOP(3, "stall time", "stall_ms/s"), TOP_CGROUPS(1, "stall") },
	{ "reclaim.direct.count", SHOW(STALLS, 1, "  direct reclaim"), ALWAYS },
	{ "reclaim.direct.ns", TIME(STALLS), COMPARED, BY_LABEL(2, "Direct reclaim by process"),
	  CHART("stalls", 1, "direct reclaim"), HEAT(1, "Direct reclaim stalls") },
	PERCENTILES(STALLS, "reclaim.direct", ".ns", "a stall in direct reclaim", COMPARED, COLUMN(2, "p99 direct")),
	{ "reclaim.memcg.count", SHOW(STALLS, 1, "  at cgroup limits"), ALWAYS },
	{ "reclaim.memcg.ns", TIME(STALLS), COMPARED, BY_LABEL(3, "Reclaim at cgroup limits by process"),
	  CHART("stalls", 2, "cgroup limit"), HEAT(2, "Stalls at cgroup limits") },
	PERCENTILES(STALLS, "reclaim.memcg", ".ns", "a stall at a cgroup limit", COMPARED, COLUMN(3, "p99 at limit")),
	{ "memory_high.count", SHOW(STALLS, 1, "  memory.high sleeps") },
	{ "memory_high.ns", TIME(STALLS), COMPARED_IF_ANY, BY_LABEL(6, "Sleeps at memory.high by process"),
	  CHART("stalls", 5, "memory.high sleep"), HEAT(2, "Sleeps at memory.high") },
	PERCENTILES(STALLS, "memory_high", ".ns", "a sleep at memory.high"),
	{ "reclaim.wait.count", SHOW(STALLS, 1, "  waits for kswapd") },
	{ "reclaim.wait.ns", TIME(STALLS), COMPARED_IF_ANY, BY_LABEL(7, "Waits for kswapd by process"),
	  CHART("stalls", 6, "wait for kswapd") },
	{ "reclaim.node.count", SHOW(STALLS, 1, "  node reclaim") },
	{ "reclaim.node.ns", TIME(STALLS), COMPARED_IF_ANY, BY_LABEL(5, "Node reclaim by process"),
	  CHART("stalls", 4, "node reclaim") },
	PERCENTILES(STALLS, "reclaim.node", ".ns", "a stall in node reclaim"),
	{ "compact.direct.count", SHOW(STALLS, 1, "  compaction") },
	{ "compact.direct.ns", TIME(STALLS), SPLIT(4), CHART("stalls", 3, "compaction"), HEAT(4, "Compaction stalls") },
	PERCENTILES(STALLS, "compact.direct", ".ns", "a stall in compaction"),
	{ "reclaim.throttle.count", SHOW(STALLS, 1, "  throttled") },
	{ "reclaim.throttle.ns", TIME(STALLS) },

	{ "lru_lock.contended", SHOW(LOCK, 1, "  waits"), ALWAYS },
	{ "lru_lock.wait_ns", TIME(LOCK), COMPARED, SPLIT(1), BY_LABEL(1, "lru_lock waits by caller"),
	  COLUMN(4, "lru_lock wait"), CHART("lock", 1, "wait"), OVERLAY(7, "lru_lock wait", "lock"),
	  HEAT(5, "Waits for lru_lock"), TOP(4, "lru_lock wait", "lock_ms/s"), TOP_CGROUPS(2, "lru_lock") },
	PERCENTILES(LOCK, "lru_lock", ".wait_ns", "a wait for lru_lock"),
	/* No file has this metric: analyse/run/overview.c works it out from the CPU profile. */
	{ "lru_lock.estimate_ns", SHOW(LOCK, 1, "  spin, at most (est.)") },
	{ "lru_lock.acquired", SHOW(LOCK, 1, "  acquisitions") },

	LOCK_WAITS(ZONE_LOCK, "zone_lock", "zone->lock"),
	LOCK_WAITS(MMAP_LOCK, "mmap_lock", "mmap_lock"),
	{ AMOUNT("vma_lock.fallbacks", "events", "Faults that could not be served under their mapping's own lock; needs CONFIG_PER_VMA_LOCK_STATS."),
	  "vmstat.vma_lock_abort vmstat.vma_lock_retry", SHOW(MMAP_LOCK, 1, "  VMA lock fallbacks"), COMPARED_IF_ANY },
	{ AMOUNT("vma_lock.attempts", "events", NULL), "vmstat.vma_lock_success vmstat.vma_lock_abort vmstat.vma_lock_retry" },
	{ SHARE("vma_lock.fallback_rate", "Their share of the faults that tried."), "vma_lock.fallbacks / vma_lock.attempts",
	  SHOW(MMAP_LOCK, 1, "    of attempts") },

	{ "mglru.aging.count", SHOW(MGLRU, 1, "  aging passes"), ALWAYS },
	{ "mglru.aging.ns", TIME(MGLRU) },
	{ "mglru.evict.count", SHOW(MGLRU, 1, "  eviction passes"), ALWAYS },
	{ "mglru.evict.ns", TIME(MGLRU) },
	{ "mglru.evict.pages", SHOW(MGLRU, 1, "    pages evicted") },

	{ "fault.all.ns", TIME(FAULTS), ALWAYS, COMPARED, HEAT(6, "All faults") },
	PERCENTILES(FAULTS, "fault.all", ".ns", "a page fault", COMPARED),
	{ "fault.anon.count", SHOW(FAULTS, 1, "  anonymous"), ALWAYS, COMPARED, CHART("fault_kinds", 1, "anonymous") },
	{ "fault.anon.ns", TIME(FAULTS), HEAT(7, "Anonymous faults") },
	PERCENTILES(FAULTS, "fault.anon", ".ns", "a first touch of anonymous memory"),
	{ "fault.thp.count", SHOW(FAULTS, 1, "  huge page"), CHART("fault_kinds", 5, "THP") },
	{ "fault.thp.ns", TIME(FAULTS) },
	{ "fault.cow.count", SHOW(FAULTS, 1, "  copy on write"), CHART("fault_kinds", 4, "copy on write") },
	{ "fault.cow.ns", TIME(FAULTS) },
	{ "fault.swap.count", SHOW(FAULTS, 1, "  swap"), CHART("fault_kinds", 6, "swap") },
	{ "fault.swap.ns", TIME(FAULTS), HEAT(8, "Swap faults") },
	{ "fault.shmem.count", SHOW(FAULTS, 1, "  shared memory"), CHART("fault_kinds", 2, "shared") },
	{ "fault.shmem.ns", TIME(FAULTS) },
	{ "fault.file.count", SHOW(FAULTS, 1, "  file"), CHART("fault_kinds", 3, "file") },
	{ "fault.file.ns", TIME(FAULTS) },

	{ SHARE("pressure.memory.some", "Share of the time in which some task waited for memory."),
	  "psi.memory.some_us / time", SHOW(STALLS, 2, "  memory pressure"), ALWAYS, COMPARED,
	  SUFFERING(2, "pressure"), COLUMN(5, "PSI some"), CHART("psi", 1, "memory some"),
	  OVERLAY(12, "Memory pressure (PSI some)", "psi"), TOP(9, "PSI memory", "psi_some%"), TOP_CGROUPS(3, "PSI") },
	{ SHARE("pressure.memory.full", "Share of the time in which all busy tasks waited for memory."),
	  "psi.memory.full_us / time", SHOW(STALLS, 2, "    full"), COMPARED, CHART("psi", 2, "memory full") },
	{ SHARE("pressure.io.some", "Share of the time in which some task waited for I/O."),
	  "psi.io.some_us / time", SHOW(CPU, 3, "  I/O pressure"), COMPARED, CHART("psi", 3, "I/O some") },
	{ SHARE("pressure.cpu.some", "Share of the time in which some task waited for a CPU."),
	  "psi.cpu.some_us / time", SHOW(CPU, 2, "  CPU pressure"), CHART("psi", 4, "CPU some") },

	{ LEVEL("memory.used", "bytes", "Memory that is not free, or that is charged to the cgroup."),
	  "meminfo.MemTotal -meminfo.MemFree | memcg.current", SHOW(MEMORY, 1, "  used"), ALWAYS,
	  COLUMN(13, "Mean memory"), TOP_CGROUPS(5, "memory"), SPLIT(8) },
	{ LEVEL("memory.anon", "bytes", "Anonymous memory."), "meminfo.AnonPages | memcg.anon | memcg.rss",
	  SHOW(MEMORY, 1, "    anonymous"), COMPARED, CHART("memory", 1, "anonymous"),
	  OVERLAY(1, "Anonymous memory", "anon"), MAIL(2, "anon", "vmstat.nr_anon_pages") },
	{ LEVEL("memory.file", "bytes", "Page cache, without shared memory."),
	  "meminfo.Cached meminfo.Buffers -meminfo.Shmem | memcg.file -memcg.shmem | memcg.cache -memcg.shmem",
	  SHOW(MEMORY, 1, "    page cache"), COMPARED, CHART("memory", 3, "file cache"),
	  OVERLAY(2, "File cache", "cache"), MAIL(3, "cache", "pages.cached") },
	{ LEVEL("memory.shmem", "bytes", "Shared memory and tmpfs."), "meminfo.Shmem | memcg.shmem",
	  SHOW(MEMORY, 1, "    shared memory"), CHART("memory", 2, "shared") },
	{ LEVEL("memory.slab", "bytes", "Kernel slab memory."), "meminfo.Slab | memcg.slab",
	  SHOW(MEMORY, 1, "    slab"), CHART("memory", 4, "slab") },
	{ LEVEL("memory.page_tables", "bytes", "Page tables."), "meminfo.PageTables | memcg.pagetables",
	  SHOW(MEMORY, 1, "    page tables"), CHART("memory", 5, "page tables") },
	{ LEVEL("memory.hugetlb", "bytes", "HugeTLB pools, or their use by the cgroup."),
	  "meminfo.Hugetlb | memcg.hugetlb", SHOW(MEMORY, 1, "    HugeTLB"), CHART("memory", 6, "HugeTLB") },
	{ LEVEL("memory.free", "bytes", "Free memory."), "meminfo.MemFree", SHOW(MEMORY, 1, "  free"),
	  CHART("memory", 7, "free"), OVERLAY(3, "Free memory", "free"), MAIL(1, "free", "vmstat.nr_free_pages"),
	  TOP(10, "free memory", "free_MiB") },
	{ LEVEL("memory.available", "bytes", "The kernel's estimate of what can be had without swapping."),
	  "meminfo.MemAvailable" },
	{ LEVEL("memory.swap", "bytes", "Swap in use."), "meminfo.SwapTotal -meminfo.SwapFree | memcg.swap",
	  SHOW(MEMORY, 1, "  in swap") },

	{ AMOUNT("memory.shortages", "events", NULL),
	  "vmstat.pageoutrun ?allocation_stalls ?vmstat.compact_stall ?vmstat.thp_fault_fallback ?-vmstat.thp_fault_fallback_charge "
	  "?mthp.anon_fault_fallback ?-mthp.anon_fault_fallback_charge" },
	{ "zone.free_pages" },
	{ "zone.free.order0", SHOW(FREE, 1, "  of order 0"), IF_SHORT, .beside = "zone.free_pages", CHART("orders", 1, "order 0") },
	{ LEVEL("pages.free.order1_3", "pages", "Free pages in blocks of order 1 to 3."), "zone.free.order1" ORDER(2) ORDER(3),
	  SHOW(FREE, 1, "  of order 1 to 3"), IF_SHORT, .beside = "zone.free_pages", CHART("orders", 2, "1 to 3") },
	{ LEVEL("pages.free.order4_8", "pages", "Free pages in blocks of order 4 to 8."),
	  "zone.free.order4" ORDER(5) ORDER(6) ORDER(7) ORDER(8),
	  SHOW(FREE, 1, "  of order 4 to 8"), IF_SHORT, .beside = "zone.free_pages", CHART("orders", 3, "4 to 8") },
	{ LEVEL("pages.free.order9_up", "pages", "Free pages in blocks of order 9 or more."), HUGE_ORDERS(""),
	  SHOW(FREE, 1, "  of order 9 or more"), IF_SHORT, .beside = "zone.free_pages", CHART("orders", 4, "9 or more") },
	{ "zone.free_pages:*", ZONE, SHOW(FREE, 1, "  in *"), ALWAYS },
	{ ABOVE("min"), CHART("watermarks", 1, "*") },
	{ ABOVE("low"), SHOW(FREE, 1, "    above low mark"), ALWAYS },
	{ ABOVE("high") },
	{ SHARE("zone.order9_share:*", "Share of a zone's free pages that are in blocks of order 9 or more."),
	  HUGE_ORDERS(":*") " / zone.free_pages:*", ZONE, SHOW(FREE, 1, "    order 9 or more"), ALWAYS },

	/* Guests' time is inside user and nice already. */
	{ AMOUNT("cpu.all", "ticks", NULL),
	  "cpu.user cpu.system cpu.idle ?cpu.nice ?cpu.iowait ?cpu.irq ?cpu.softirq ?cpu.steal" },
	{ SHARE("cpu.user_share", "Share of all CPU time spent in user space."), "cpu.user ?cpu.nice / cpu.all",
	  SHOW(CPU, 1, "  user"), CHART("cpu", 1, "user"), OVERLAY(13, "CPU in user space", "user") },
	{ SHARE("cpu.system_share", "Share of all CPU time spent in the kernel and its interrupts."),
	  "cpu.system ?cpu.irq ?cpu.softirq / cpu.all", SHOW(CPU, 1, "  system"), COMPARED,
	  CHART("cpu", 2, "kernel"), OVERLAY(14, "CPU in the kernel", "system") },
	{ SHARE("cpu.iowait_share", "Share of all CPU time spent idle with I/O under way."),
	  "cpu.iowait / cpu.all", SHOW(CPU, 1, "  iowait"), CHART("cpu", 3, "I/O wait") },
	{ SHARE("cpu.steal_share", "Share of all CPU time that the hypervisor took."), "cpu.steal / cpu.all",
	  SHOW(CPU, 1, "  steal"), COMPARED, CHART("cpu", 4, "stolen") },
	{ SHARE("cpu.idle_share", "Share of all CPU time spent idle otherwise."), "cpu.idle / cpu.all",
	  SHOW(CPU, 1, "  idle") },
	{ AMOUNT("disk.read_bytes", "bytes", "Data read from disks."), "disk.read_sectors | vmstat.pgpgin",
	  SHOW(CPU, 4, "  read"), COMPARED },
	{ AMOUNT("disk.written_bytes", "bytes", "Data written to disks."), "disk.write_sectors | vmstat.pgpgout",
	  SHOW(CPU, 4, "  written") },

	/* Of the workload's scope alone. */
	{ "workload.cpu_ns", SHOW(WORKLOAD, 1, "  CPU time"), COMPARED, SPLIT(10),
	  CHART("workload_cpu", 1, "on a CPU"), OVERLAY(1, "CPU time") },
	{ "workload.minor_faults", SHOW(WORKLOAD, 1, "  minor faults"), COMPARED,
	  CHART("workload_faults", 1, "minor"), OVERLAY(2, "Minor faults") },
	{ "workload.major_faults", SHOW(WORKLOAD, 1, "  major faults"), COMPARED_IF_ANY, SPLIT(10),
	  CHART("workload_faults", 2, "major"), OVERLAY(3, "Major faults") },
	{ "workload.read_bytes", SHOW(WORKLOAD, 1, "  read"), COMPARED_IF_ANY,
	  CHART("workload_io", 1, "read"), OVERLAY(4, "Read from disks") },
	{ "workload.written_bytes", SHOW(WORKLOAD, 1, "  written"), COMPARED_IF_ANY,
	  CHART("workload_io", 2, "written"), OVERLAY(5, "Written") },
	{ "workload.voluntary_switches", SHOW(WORKLOAD, 1, "  sleeps"), COMPARED,
	  CHART("workload_switches", 1, "sleeps"), OVERLAY(6, "Sleeps") },
	{ "workload.involuntary_switches", SHOW(WORKLOAD, 1, "  preemptions"),
	  CHART("workload_switches", 2, "preemptions") },
	{ "workload.rss_bytes", SHOW(WORKLOAD, 1, "  resident, mean"), COMPARED,
	  CHART("workload_memory", 1, "resident"), OVERLAY(7, "Resident memory") },
	{ "workload.swap_bytes", SHOW(WORKLOAD, 1, "  in swap, mean"), COMPARED_IF_ANY,
	  CHART("workload_memory", 2, "in swap") },
	CAUSE("user"), CAUSE("fault"), CAUSE("reclaim"), CAUSE("compaction"),
	CAUSE("lru_lock"), CAUSE("kernel_lock"), CAUSE("kernel"), CAUSE("runqueue"),
	CAUSE("swap_in"), CAUSE("read"), CAUSE("sync"), CAUSE("dirty_throttle"),
	CAUSE("memory_high"), CAUSE("user_lock"), CAUSE("sleep"), CAUSE("unknown"),
	CAUSE("stolen"), CAUSE("idle"),

	/* Counters that `compare` gives under the kernel's own names. */
	{ "vmstat.compact_stall", COMPARED },
	{ "vmstat.pgfault", COMPARED }, { "vmstat.pgmajfault", COMPARED },
	{ "memcg.pgfault", COMPARED }, { "memcg.pgmajfault", COMPARED },

	/* What is drawn for an import of /proc/vmstat alone. */
	{ "vmstat.nr_anon_pages", CHART("memory_pages", 1, "anonymous") },
	{ "vmstat.nr_shmem", CHART("memory_pages", 2, "shared") },
	{ LEVEL("pages.cached", "pages", NULL), "vmstat.nr_file_pages -vmstat.nr_shmem ?-vmstat.nr_swapcached",
	  CHART("memory_pages", 3, "file cache") },
	{ "vmstat.nr_free_pages", CHART("memory_pages", 4, "free") },

	/* And for an import of the vmstat tool's output. */
	{ LEVEL("procps.cached", "bytes", NULL), "procps.cache procps.buff", CHART("procps_memory", 1, "cache and buffers") },
	{ "procps.free", CHART("procps_memory", 2, "free") },
	{ "procps.si", CHART("procps_swap", 1, "in") },
	{ "procps.so", CHART("procps_swap", 2, "out") },
	{ "procps.us", CHART("procps_cpu", 1, "user") },
	{ "procps.sy", CHART("procps_cpu", 2, "kernel") },
	{ "procps.wa", CHART("procps_cpu", 3, "I/O wait") },
	{},
};
/* clang-format on */

#define PERCENT_OF_NS_PER_S 1e-7
#define CPUS_PER_TICK 0.01

const struct figure_chart figure_charts[] = {
	{ "memory", "Memory by kind", "", .stacked = true },
	{ "memory_pages", "Memory by kind", "", "pages", .stacked = true, .stands_in = true },
	{ "procps_memory", "Memory by kind", "only what vmstat(8) prints", "bytes", .stacked = true,
	  .stands_in = true },
	{ "reclaim", "Scan and steal", "" },
	{ "kept", "Why pages stayed", "a page may count twice", .if_any = true },
	{ "stalls", "Stall time", "summed over tasks" },
	{ "kswapd", "kswapd at work", "in the background" },
	{ "proactive", "Reclaim on request", "memory.reclaim; no stall" },
	{ "lock", "lru_lock wait", "summed over CPUs" },
	{ "mm_locks", "Waits for other locks", "summed over tasks", .if_any = true },
	{ "folios", "Large folios", "of all sizes", .if_any = true },
	{ "orders", "Free pages by order", "", .stacked = true, .if_any = true },
	{ "watermarks", "Free pages above the min watermark", "by node and zone", .if_any = true },
	{ "compressed", "zswap and zram", "", .if_any = true },
	{ "fault_kinds", "Faults by kind", "", "faults/s", .stacked = true },
	{ "faults", "Page faults", "as vmstat counts them", "faults/s" },
	{ "swap", "Swap", "" },
	{ "procps_swap", "Swap", "", "bytes/s", .stands_in = true, .factor = 1024 },
	{ "refaults", "Refaults", "evicted, then needed again" },
	{ "all_refaults", "Refaults", "evicted, then needed again", .stands_in = true },
	{ "psi", "Pressure (PSI)", "share of the time", .factor = PERCENT_OF_NS_PER_S },
	{ "cpu", "CPU", "", "CPUs", .stacked = true, .factor = CPUS_PER_TICK },
	{ "procps_cpu", "CPU", "share of all CPUs", "%", .stacked = true, .stands_in = true },
	{ "workload_cpu", "CPU", "", "CPUs", .factor = 1.0 / NS_PER_S },
	{ "workload_memory", "Memory", "a shared page counts in each process" },
	{ "workload_faults", "Page faults", "", "faults/s" },
	{ "workload_io", "Disks", "" },
	{ "workload_switches", "Context switches", "" },
	{},
};
