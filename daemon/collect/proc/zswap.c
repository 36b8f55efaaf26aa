// SPDX-License-Identifier: GPL-2.0-or-later
/* What only debugfs tells of zswap. Its traffic is in vmstat, and its size in meminfo. */
#include "base/file.h"
#include "collect/proc/stat_files.h"

#define PARENT "/sys/kernel/debug"

static const struct metric metrics[] = {
	{ "zswap.reject_reclaim_fail", METRIC_COUNTER, "pages",
	  "Not written back, although that was tried." },
	{ "zswap.reject_*", METRIC_COUNTER, "pages",
	  "Not stored, for the reason that the key names." },
	{ "zswap.pool_limit_hit", METRIC_COUNTER, "events", "Times that the pool was found full." },
	{ "zswap.written_back_pages", METRIC_COUNTER, "pages", "Written on to the swap device." },
	{ "zswap.pool_total_size", METRIC_GAUGE, "bytes", "Size of the pool." },
	{ "zswap.*_pages", METRIC_GAUGE, "pages", "Held in the pool, or a part of that." },
	{ "zswap.*", METRIC_COUNTER, NULL,
	  "Any other file of debugfs/zswap, taken for a counter." },
	{},
};

/* The folder appears when zswap is first switched on, which must not change the probe's status. */
static void zswap_open(struct collector *collector)
{
	static const struct stat_file files[] = { { "*" }, {} };
	static const struct stat_folders folders = {
		PARENT, "zswap", NULL, files, "zswap.", metrics
	};
	static const struct probe_status on = { "zswap", PROBE_ON, "debugfs" };
	static const struct probe_status missing = {
		"zswap", PROBE_UNAVAILABLE,
		.reason = "its rejects need root, and debugfs at " PARENT
	};

	if (collector_switched_off(collector, on.name))
		return;

	g_autoptr(GPtrArray) found = file_glob("%s" PARENT "/*", collector->options.root);

	collector_report(collector, found->len ? &on : &missing);
	if (found->len)
		stat_files_follow(collector, &folders);
}

const struct source zswap_source = { "zswap", metrics, zswap_open };
