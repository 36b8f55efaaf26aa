// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc/vmstat. The file doesn't say which keys count and which are levels, so this table does. */
#include "collect/key_source.h"
#include "collect/text_file.h"

#define PATH "/proc/vmstat"

/* The first row that matches a key decides. */
static const struct metric metrics[] = {
	/* Levels. */
	{ "vmstat.nr_free_pages", METRIC_GAUGE, "pages", "Free memory." },
	{ "vmstat.nr_*active_*", METRIC_GAUGE, "pages", "Size of an LRU list." },
	{ "vmstat.nr_*unevictable", METRIC_GAUGE, "pages", "Memory that reclaim can't take." },
	{ "vmstat.nr_isolated_*", METRIC_GAUGE, "pages",
	  "Taken off the LRU lists for the moment." },
	{ "vmstat.nr_anon_pages", METRIC_GAUGE, "pages", "Mapped anonymous memory." },
	{ "vmstat.nr_file_pages", METRIC_GAUGE, "pages",
	  "Page cache, with shared memory and the swap cache." },
	{ "vmstat.nr_mapped", METRIC_GAUGE, "pages", "Page cache that is mapped." },
	{ "vmstat.nr_shmem", METRIC_GAUGE, "pages", "Shared memory and tmpfs." },
	{ "vmstat.nr_dirty", METRIC_GAUGE, "pages", "Waiting to be written back." },
	{ "vmstat.nr_dirty_*threshold", METRIC_GAUGE, "pages",
	  "Dirty memory at which writeback or throttling starts." },
	{ "vmstat.nr_writeback*", METRIC_GAUGE, "pages", "Being written back." },
	{ "vmstat.nr_zone_write_pending", METRIC_GAUGE, "pages", "Dirty or being written back." },
	{ "vmstat.nr_slab_*", METRIC_GAUGE, "pages", "Kernel slab memory." },
	{ "vmstat.nr_mlock", METRIC_GAUGE, "pages", "Locked in memory." },
	{ "vmstat.nr_swapcached", METRIC_GAUGE, "pages", "In memory and in swap at once." },
	{ "vmstat.nr_zspages", METRIC_GAUGE, "pages", "Held by the allocator of zram and zswap." },
	{ "vmstat.nr_free_*", METRIC_GAUGE, "pages", "A part of the free memory." },
	{ "vmstat.nr_hugetlb", METRIC_GAUGE, "pages", "HugeTLB memory in use." },
	{ "vmstat.nr_*hugepages", METRIC_GAUGE, "hugepages",
	  "Transparent huge pages of one kind." },
	{ "vmstat.nr_*_pmdmapped", METRIC_GAUGE, "hugepages",
	  "Huge pages that are mapped as such." },
	{ "vmstat.nr_kernel_stack", METRIC_GAUGE, "KiB", "Kernel stacks." },
	{ "vmstat.nr_shadow_call_stack", METRIC_GAUGE, "KiB", "Shadow call stacks." },
	{ "vmstat.nr_*_pages", METRIC_GAUGE, "pages", "Memory of the kind that the key names." },
	{ "vmstat.workingset_nodes", METRIC_GAUGE, "nodes",
	  "Tree nodes that hold only traces of evicted pages." },
	/* Counters whose names look like levels. */
	{ "vmstat.nr_dirtied", METRIC_COUNTER, "pages", "Made dirty." },
	{ "vmstat.nr_written", METRIC_COUNTER, "pages", "Written back." },
	{ "vmstat.nr_throttled_written", METRIC_COUNTER, "pages",
	  "Written back while reclaim was throttled." },
	{ "vmstat.nr_vmscan_write", METRIC_COUNTER, "pages", "Written out by reclaim itself." },
	{ "vmstat.nr_vmscan_immediate_reclaim", METRIC_COUNTER, "pages",
	  "Marked to be reclaimed once written back." },
	{ "vmstat.nr_foll_pin_*", METRIC_COUNTER, "pages",
	  "Pinned or unpinned for direct access." },
	{ "vmstat.nr_tlb_*", METRIC_COUNTER, "events", "TLB flushes." },
	{ "vmstat.nr_*", METRIC_GAUGE, NULL,
	  "Any other key that starts with nr_, taken for a level." },
	/* Reclaim. */
	{ "vmstat.pgscan_direct_throttle", METRIC_COUNTER, "events",
	  "Times that direct reclaim was throttled." },
	{ "vmstat.pgscan_kswapd*", METRIC_COUNTER, "pages", "Scanned by kswapd." },
	{ "vmstat.pgscan_direct*", METRIC_COUNTER, "pages",
	  "Scanned by direct reclaim, leaving out reclaim at cgroup limits." },
	{ "vmstat.pgscan_anon", METRIC_COUNTER, "pages",
	  "Anonymous pages scanned by any reclaim, at cgroup limits too." },
	{ "vmstat.pgscan_file", METRIC_COUNTER, "pages",
	  "File pages scanned by any reclaim, at cgroup limits too." },
	{ "vmstat.pgscan_*", METRIC_COUNTER, "pages",
	  "Scanned by the reclaimer that the key names." },
	{ "vmstat.pgsteal_kswapd*", METRIC_COUNTER, "pages", "Reclaimed by kswapd." },
	{ "vmstat.pgsteal_direct*", METRIC_COUNTER, "pages",
	  "Reclaimed by direct reclaim, leaving out reclaim at cgroup limits." },
	{ "vmstat.pgsteal_anon", METRIC_COUNTER, "pages",
	  "Anonymous pages taken by any reclaim, at cgroup limits too." },
	{ "vmstat.pgsteal_file", METRIC_COUNTER, "pages",
	  "File pages taken by any reclaim, at cgroup limits too." },
	{ "vmstat.pgsteal_*", METRIC_COUNTER, "pages",
	  "Taken by the reclaimer that the key names." },
	{ "vmstat.allocstall*", METRIC_COUNTER, "events",
	  "Passes of direct reclaim, by the highest zone allowed." },
	{ "vmstat.pageoutrun", METRIC_COUNTER, "events", "Runs of kswapd." },
	{ "vmstat.pgrefill*", METRIC_COUNTER, "pages",
	  "Scanned on the active lists, or moved to a younger generation." },
	{ "vmstat.pgskip_*", METRIC_COUNTER, "pages",
	  "Passed over by reclaim for being in the wrong zone." },
	{ "vmstat.pg*activate", METRIC_COUNTER, "pages",
	  "Moved between the active and inactive lists." },
	{ "vmstat.pgrotate*", METRIC_COUNTER, "pages", "Moved to the other end of an LRU list." },
	{ "vmstat.pglazyfree*", METRIC_COUNTER, "pages",
	  "Marked with MADV_FREE, or freed after that." },
	{ "vmstat.pgdemote_*", METRIC_COUNTER, "pages", "Moved to a slower memory tier." },
	{ "vmstat.pgpromote_*", METRIC_COUNTER, "pages",
	  "Moved to a faster memory tier, or considered for it." },
	{ "vmstat.*inodesteal", METRIC_COUNTER, "pages", "Page cache freed along with its inode." },
	{ "vmstat.slabs_scanned", METRIC_COUNTER, "objects", "Scanned by slab shrinkers." },
	{ "vmstat.kswapd_*_quickly", METRIC_COUNTER, "events",
	  "Times that kswapd's sleep was cut short." },
	{ "vmstat.zone_reclaim_*", METRIC_COUNTER, "events",
	  "Attempts at reclaim within one NUMA node." },
	{ "vmstat.workingset_refault*", METRIC_COUNTER, "pages",
	  "Needed again after they were evicted." },
	{ "vmstat.workingset_activate*", METRIC_COUNTER, "pages",
	  "Refaulted soon enough to be made active at once." },
	{ "vmstat.workingset_restore*", METRIC_COUNTER, "pages",
	  "Refaulted, and part of the working set when evicted." },
	{ "vmstat.workingset_nodereclaim", METRIC_COUNTER, "nodes",
	  "Nodes of eviction traces that were freed." },
	{ "vmstat.oom_kill", METRIC_COUNTER, "events",
	  "Processes killed for lack of memory, at cgroup limits too." },
	{ "vmstat.drop_*", METRIC_COUNTER, "events", "Writes to /proc/sys/vm/drop_caches." },
	/* Faults, allocation and I/O. */
	{ "vmstat.pgfault", METRIC_COUNTER, "events", "Page faults, minor and major." },
	{ "vmstat.pgmajfault", METRIC_COUNTER, "events", "Page faults that waited for I/O." },
	{ "vmstat.pgreuse", METRIC_COUNTER, "events", "Write faults that needed no copy." },
	{ "vmstat.pgalloc_*", METRIC_COUNTER, "pages", "Allocated from one zone." },
	{ "vmstat.pgfree", METRIC_COUNTER, "pages", "Freed." },
	{ "vmstat.pgpgin", METRIC_COUNTER, "KiB", "Read from block devices." },
	{ "vmstat.pgpgout", METRIC_COUNTER, "KiB", "Written to block devices." },
	{ "vmstat.pswpin", METRIC_COUNTER, "pages", "Read from swap." },
	{ "vmstat.pswpout", METRIC_COUNTER, "pages", "Written to swap." },
	{ "vmstat.swap_ra*", METRIC_COUNTER, "pages", "Read ahead from swap, or used after that." },
	{ "vmstat.swp*_zero", METRIC_COUNTER, "pages", "Swapped without I/O, being all zeros." },
	{ "vmstat.zswp*", METRIC_COUNTER, "pages",
	  "Loaded from zswap, stored in it, or written back from it." },
	{ "vmstat.compact_*_scanned", METRIC_COUNTER, "pages", "Scanned by compaction." },
	{ "vmstat.compact_isolated", METRIC_COUNTER, "pages", "Isolated by compaction." },
	{ "vmstat.compact_*", METRIC_COUNTER, "events",
	  "Direct compactions, their outcomes, and wakeups of kcompactd." },
	{ "vmstat.pgmigrate_*", METRIC_COUNTER, "pages", "Migrated, or failed to." },
	{ "vmstat.numa_pages_migrated", METRIC_COUNTER, "pages", "Migrated by NUMA balancing." },
	{ "vmstat.numa_*", METRIC_COUNTER, "events",
	  "Allocations by locality, and the work of NUMA balancing." },
	{ "vmstat.thp_*", METRIC_COUNTER, "events",
	  "Allocations, splits and failures of transparent huge pages." },
	{ "vmstat.unevictable_pgs_*", METRIC_COUNTER, "pages",
	  "Moved to or from the unevictable list." },
	{ "vmstat.*", METRIC_COUNTER, NULL, "Any other key, taken for a counter." },
	{},
};

void vmstat_metric(const struct key_line *line, struct key_metric *out)
{
	key_metric_find(metrics, "vmstat.", line, out);
}

static void *vmstat_open(struct collector *collector)
{
	static const struct key_table_options options = { vmstat_metric, SCOPE_SYSTEM, NO_NODE,
							  .readings = true };

	if (!text_file_probe(collector, "vmstat", PATH, NULL))
		return NULL;

	struct key_source *source = key_source_new(collector);

	key_source_add(source, PATH, &options);
	return source;
}

const struct source vmstat_source = {
	.name = "vmstat",
	.metrics = metrics,
	.open = vmstat_open,
	.sample = key_source_sample,
	.close = key_source_close,
};
