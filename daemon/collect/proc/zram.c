// SPDX-License-Identifier: GPL-2.0-or-later
/* The statistics of each zram device. */
#include "collect/keys.h"
#include "collect/proc/stat_files.h"

#define ZRAM(key, kind, unit, description)                                                         \
	{                                                                                          \
		"zram." key, METRIC_##kind, unit, description, "device"                            \
	}

static const struct metric metrics[] = {
	ZRAM("read_sectors", COUNTER, "sectors", "Data read, in units of 512 bytes."),
	ZRAM("write_sectors", COUNTER, "sectors", "Data written, in units of 512 bytes."),
	ZRAM("orig_data_size", GAUGE, "bytes", "Data held, before compression."),
	ZRAM("compr_data_size", GAUGE, "bytes", "The same after compression."),
	ZRAM("mem_used_total", GAUGE, "bytes", "Memory taken, with the allocator's waste."),
	ZRAM("same_pages", GAUGE, "pages", "Held without any memory, being one value throughout."),
	ZRAM("huge_pages", GAUGE, "pages", "Held uncompressed."),
	ZRAM("huge_pages_since", COUNTER, "pages", "Stored uncompressed, as they did not shrink."),
	ZRAM("failed_*", COUNTER, "events", "Reads or writes that failed, as at mem_limit."),
	ZRAM("bd_count", GAUGE, "blocks", "Held on the backing device, in units of 4 KiB."),
	ZRAM("bd_*", COUNTER, "blocks", "Read from it or written back to it, in units of 4 KiB."),
	{},
};

const struct metric *const zram_read_metric = &metrics[0];

/*
 * On Linux 7.3, all but `stat` wait for a writeback or a recompression to end. What their counters
 * gain meanwhile shows in the sample after, or is unknown if the phase ends first.
 */
static const struct stat_file files[] = {
	{ "stat", { [2] = "read_sectors", [6] = "write_sectors" } },
	{ "mm_stat",
	  { "orig_data_size", "compr_data_size",
	    "mem_used_total", [5] = "same_pages", [7] = "huge_pages", "huge_pages_since" },
	  .may_block = true },
	{ "io_stat", { "failed_reads", "failed_writes" }, .may_block = true },
	{ "bd_stat", { "bd_count", "bd_reads", "bd_writes" }, .may_block = true },
	{},
};

/* A device may be added at any time. */
static void zram_open(struct collector *collector)
{
	/* A device that has had no I/O holds nothing. */
	static const char *const signs[] = { "stat", NULL };
	static const struct stat_folders folders = { "/sys/devices/virtual/block",
						     "zram*",
						     "",
						     files,
						     "zram.",
						     metrics,
						     .keep_open = true,
						     .signs = signs };
	static const struct probe_status on = { "zram", PROBE_ON, "sysfs" };

	if (collector_switched_off(collector, on.name))
		return;
	collector_report(collector, &on);
	stat_files_follow(collector, &folders);
}

const struct source zram_source = { "zram", metrics, zram_open };
