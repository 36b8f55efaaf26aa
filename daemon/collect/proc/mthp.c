// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's counters for each size of large folio. */
#include "base/file.h"
#include "collect/proc/stat_files.h"

#define PARENT "/sys/kernel/mm/transparent_hugepage"
#define COUNTER(key, description)                                                                  \
	{                                                                                          \
		"mthp." key, METRIC_COUNTER, "events", description, "size"                         \
	}

static const struct metric metrics[] = {
	COUNTER("anon_fault_alloc", "Given to a fault on anonymous memory."),
	COUNTER("anon_fault_fallback", "Wanted by such a fault, which went on to a smaller size."),
	COUNTER("anon_fault_fallback_charge", "Those of them that a cgroup's limit refused."),
	COUNTER("shmem_alloc", "Given to shared memory or tmpfs."),
	COUNTER("shmem_fallback*", "Wanted for that in vain."),
	COUNTER("split", "Split, whether anonymous or of a file."),
	COUNTER("split_*", "Not split although that was tried, or queued to be split later."),
	COUNTER("swpout", "Written to swap in one piece."),
	COUNTER("swpout_fallback", "Split on the way to swap, which had no room for them whole."),
	COUNTER("zswpout", "Stored in zswap in one piece."),
	COUNTER("swpin", "Read from swap in one piece."),
	{ "mthp.nr_*", METRIC_GAUGE, "folios", "Anonymous folios in use, or partly mapped.",
	  "size" },
	COUNTER("*", "Any other file of hugepages-SIZE/stats."),
	{},
};

static void mthp_open(struct collector *collector)
{
	static const struct stat_file files[] = { { "*" }, {} };
	/* Most of some 200 files stay at 0, and reading one adds up a counter of every CPU. */
	static const char *const signs[] = { "anon_fault_alloc", "anon_fault_fallback",
					     "shmem_alloc",	 "split",
					     "nr_anon",		 NULL };
	static const struct stat_folders folders = {
		PARENT,	 "hugepages-*/stats", "hugepages-",  files, "mthp.",
		metrics, .keep_open = true,   .signs = signs
	};
	static const struct probe_status on = { "mthp", PROBE_ON, "sysfs" };
	static const struct probe_status missing = {
		"mthp", PROBE_UNAVAILABLE,
		.reason =
			"needs Linux 6.10 with transparent huge pages; vmstat.thp_* counts the largest size"
	};

	if (collector_switched_off(collector, on.name))
		return;

	g_autoptr(GPtrArray) found =
		file_glob("%s" PARENT "/%s", collector->options.root, folders.glob);

	collector_report(collector, found->len ? &on : &missing);
	if (found->len)
		stat_files_follow(collector, &folders);
}

const struct source mthp_source = { "mthp", metrics, mthp_open };
