// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc/meminfo, in which every line is a level. */
#include "collect/key_table.h"

#define PATH "/proc/meminfo"

static const struct metric metrics[] = {
	{ "meminfo.MemTotal", METRIC_GAUGE, "KiB", "Memory that the kernel can use." },
	{ "meminfo.MemFree", METRIC_GAUGE, "KiB", "Free memory." },
	{ "meminfo.MemAvailable", METRIC_GAUGE, "KiB",
	  "The kernel's estimate of what can be had without swapping." },
	{ "meminfo.Buffers", METRIC_GAUGE, "KiB", "Page cache of block devices." },
	{ "meminfo.Cached", METRIC_GAUGE, "KiB",
	  "Page cache of files, with shared memory and tmpfs." },
	{ "meminfo.AnonPages", METRIC_GAUGE, "KiB", "Mapped anonymous memory." },
	{ "meminfo.Shmem", METRIC_GAUGE, "KiB", "Shared memory and tmpfs." },
	{ "meminfo.Slab", METRIC_GAUGE, "KiB", "Kernel slab memory." },
	{ "meminfo.PageTables", METRIC_GAUGE, "KiB", "Page tables." },
	{ "meminfo.Dirty", METRIC_GAUGE, "KiB", "Waiting to be written back." },
	{ "meminfo.SwapTotal", METRIC_GAUGE, "KiB", "Size of the swap areas." },
	{ "meminfo.SwapFree", METRIC_GAUGE, "KiB", "Unused swap." },
	{ "meminfo.HugePages_*", METRIC_GAUGE, "hugepages",
	  "The HugeTLB pool of the default size." },
	{ "meminfo.*", METRIC_GAUGE, "KiB", "Any other line of /proc/meminfo." },
	{},
};

void meminfo_metric(const struct key_line *line, struct key_metric *out)
{
	key_metric_find(metrics, "meminfo.", line, out);
	if (!line->kib && streq(out->metric.unit, "KiB"))
		out->metric.unit = NULL;
}

static void meminfo_open(struct collector *collector)
{
	static const struct key_table_options options = { meminfo_metric, SCOPE_SYSTEM, NO_NODE };

	if (text_file_probe(collector, "meminfo", PATH, NULL))
		key_table_follow(collector, PATH, &options);
}

const struct source meminfo_source = { "meminfo", metrics, meminfo_open };
