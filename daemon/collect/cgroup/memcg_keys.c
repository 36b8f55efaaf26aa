// SPDX-License-Identifier: GPL-2.0-or-later
/* The metrics that the keys of a memory cgroup's files stand for. */
#include "collect/keys.h"

#define PREFIX "memcg."

/* The first row that matches a key decides. */
const struct metric memcg_metrics[] = {
	/* Files that hold one number. */
	{ "memcg.current", METRIC_GAUGE, "bytes",
	  "Memory charged to the cgroup: memory.current, or v1's memory.usage_in_bytes." },
	{ "memcg.swap", METRIC_GAUGE, "bytes", "Swap charged to the cgroup." },
	{ "memcg.failcnt", METRIC_COUNTER, "events", "Charges that met a limit (v1)." },
	/* memory.events */
	{ "memcg.low", METRIC_COUNTER, "events",
	  "Times that it was reclaimed from although under memory.low." },
	{ "memcg.high", METRIC_COUNTER, "events",
	  "Times that its tasks were made to reclaim at memory.high." },
	{ "memcg.max", METRIC_COUNTER, "events",
	  "Times that its usage was about to pass memory.max." },
	{ "memcg.oom", METRIC_COUNTER, "events",
	  "Times that an allocation was about to fail at the limit." },
	{ "memcg.oom_kill", METRIC_COUNTER, "events",
	  "Processes in it that were killed for lack of memory." },
	{ "memcg.oom_group_kill", METRIC_COUNTER, "events",
	  "Times that it was killed as a group." },
	{ "memcg.sock_throttled", METRIC_COUNTER, "events",
	  "Times that its sockets were throttled." },
	/* Levels in memory.stat. */
	{ "memcg.anon", METRIC_GAUGE, "bytes", "Mapped anonymous memory (v2)." },
	{ "memcg.file", METRIC_GAUGE, "bytes", "Page cache, with shared memory (v2)." },
	{ "memcg.rss", METRIC_GAUGE, "bytes", "Anonymous memory and swap cache (v1)." },
	{ "memcg.cache", METRIC_GAUGE, "bytes", "Page cache, with shared memory (v1)." },
	{ "memcg.shmem", METRIC_GAUGE, "bytes", "Shared memory and tmpfs." },
	{ "memcg.kernel*", METRIC_GAUGE, "bytes", "Kernel memory, or its stacks." },
	{ "memcg.*pagetables", METRIC_GAUGE, "bytes", "Page tables." },
	{ "memcg.slab*", METRIC_GAUGE, "bytes", "Kernel slab memory." },
	{ "memcg.*active_*", METRIC_GAUGE, "bytes", "Size of an LRU list." },
	{ "memcg.unevictable", METRIC_GAUGE, "bytes", "Memory that reclaim can't take." },
	{ "memcg.*dirty", METRIC_GAUGE, "bytes", "Waiting to be written back." },
	{ "memcg.*writeback", METRIC_GAUGE, "bytes", "Being written back." },
	{ "memcg.*mapped*", METRIC_GAUGE, "bytes", "Page cache that is mapped." },
	{ "memcg.*_thp", METRIC_GAUGE, "bytes", "In transparent huge pages (v2)." },
	{ "memcg.rss_huge", METRIC_GAUGE, "bytes", "In transparent huge pages (v1)." },
	{ "memcg.swapcached", METRIC_GAUGE, "bytes", "In memory and in swap at once." },
	{ "memcg.zswap", METRIC_GAUGE, "bytes", "Taken by zswap." },
	{ "memcg.zswapped", METRIC_GAUGE, "bytes", "Stored in zswap, before compression." },
	{ "memcg.percpu", METRIC_GAUGE, "bytes", "Per-CPU kernel memory." },
	{ "memcg.sock", METRIC_GAUGE, "bytes", "Network buffers." },
	{ "memcg.vmalloc", METRIC_GAUGE, "bytes", "Kernel memory from vmalloc." },
	{ "memcg.hugetlb", METRIC_GAUGE, "bytes", "HugeTLB memory." },
	{ "memcg.hierarchical_*_limit", METRIC_GAUGE, "bytes",
	  "The tightest limit of the cgroup and its ancestors (v1)." },
	/* Counters in memory.stat. */
	{ "memcg.pgscan", METRIC_COUNTER, "pages", "Scanned by any reclaim (v2)." },
	{ "memcg.pgsteal", METRIC_COUNTER, "pages", "Taken by any reclaim (v2)." },
	{ "memcg.pgscan_*", METRIC_COUNTER, "pages",
	  "Scanned by one reclaimer; `direct` includes reclaim at a limit (v2)." },
	{ "memcg.pgsteal_*", METRIC_COUNTER, "pages",
	  "Taken by one reclaimer; `direct` includes reclaim at a limit (v2)." },
	{ "memcg.pgpgin", METRIC_COUNTER, "events", "Charges of a page or folio, not I/O (v1)." },
	{ "memcg.pgpgout", METRIC_COUNTER, "events",
	  "Uncharges of a page or folio, not I/O (v1)." },
	{ "memcg.*", METRIC_GAUGE, NULL,
	  "Any other key: a counter if /proc/vmstat has one of its kind, else a level." },
	/* cpu.stat and io.stat */
	{ "cgroup.cpu.usage_usec", METRIC_COUNTER, "us", "CPU time of the cgroup (v2)." },
	{ "cgroup.cpu.throttled_usec", METRIC_COUNTER, "us",
	  "Time that cpu.max held it back, summed over CPUs (v2)." },
	{ "cgroup.cpu.*_usec", METRIC_COUNTER, "us",
	  "Another time in cpu.stat, such as `user_usec` (v2)." },
	{ "cgroup.cpu.*", METRIC_COUNTER, "events",
	  "A count in cpu.stat, such as `nr_throttled` (v2)." },
	{ "cgroup.io.*bytes", METRIC_COUNTER, "bytes",
	  "Read (`rbytes`), written or discarded, on hardware devices (v2)." },
	{ "cgroup.io.*", METRIC_COUNTER, "events", "Requests for that, such as `rios` (v2)." },
	{},
};

/*
 * memory.stat borrows its counters from /proc/vmstat, names included. A key known to neither is
 * kept as a level: that loses nothing, as its increases can be worked out later.
 */
void memcg_metric(const struct key_line *line, struct key_metric *out)
{
	struct key_metric shared;

	key_metric_find(memcg_metrics, PREFIX, line, out);
	if (out->metric.unit)
		return;
	vmstat_metric(line, &shared);
	if (shared.metric.kind != METRIC_COUNTER ||
	    (!shared.metric.unit && !g_str_has_prefix(out->name, PREFIX "pg")))
		return;
	out->metric = shared.metric;
	out->metric.name = out->name;
}

void memcg_events_metric(const struct key_line *line, struct key_metric *out)
{
	key_metric_find(memcg_metrics, PREFIX, line, out);
	if (out->metric.kind != METRIC_COUNTER)
		out->metric = (struct metric){ out->name, METRIC_COUNTER, "events",
					       "A line of memory.events." };
}

void cgroup_cpu_metric(const struct key_line *line, struct key_metric *out)
{
	key_metric_find(memcg_metrics, "cgroup.cpu.", line, out);
}

void cgroup_io_metric(const struct key_line *line, struct key_metric *out)
{
	key_metric_find(memcg_metrics, "cgroup.io.", line, out);
}

void memcg_v1_metric(const struct key_line *line, struct key_metric *out)
{
	static const char total[] = "total_";
	struct key_line bare = *line;

	if (line->key_bytes > strlen(total) && g_str_has_prefix(line->key, total)) {
		bare.key += strlen(total);
		bare.key_bytes -= strlen(total);
	} else if (!g_str_has_prefix(line->key, "hierarchical_")) {
		return;
	}
	memcg_metric(&bare, out);
}
