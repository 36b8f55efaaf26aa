/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's "key value" files: their lines, and the metric that each key stands for. */
#pragma once

#include "store/model.h"

enum {
	KEY_MAX_BYTES = 96,
	KEY_METRIC_BYTES = KEY_MAX_BYTES + 16, /* a family's prefix, a key and a NUL */
};

/* "pgfault 1195623" or "MemFree:   225472 kB". */
struct key_line {
	const char *key; /* points into the text, and has no colon and no NUL */
	size_t key_bytes;
	uint64_t value;
	bool kib; /* the line ends in "kB" */
};

/*
 * Parses the next line that isn't blank, and moves *text past it. Returns 1, 0 at the NUL, or
 * -EINVAL for a line of another form. It leaves no message, and the caller may go on.
 */
int key_line_next(const char **text, struct key_line *line);
/* Skips blanks, then takes a decimal number below 2^64. False leaves *text alone. */
bool key_scan_u64(const char **text, uint64_t *value);
/* Where the next line starts, or the NUL. */
const char *key_skip_line(const char *text);

/* What a key is recorded as. metric.name points into the structure, so don't copy it. */
struct key_metric {
	struct metric metric;
	char name[KEY_METRIC_BYTES];
};

/*
 * Each gives "FAMILY.KEY" with its kind, unit and description, also for a key that it has never
 * heard of. To feed the `vmstat` view, put each vmstat counter a second time, with track_put() and
 * the kind METRIC_READING.
 */
void vmstat_metric(const struct key_line *line, struct key_metric *out);
void meminfo_metric(const struct key_line *line, struct key_metric *out);
/* For a v2 cgroup's memory.stat and memory.events. */
void memcg_metric(const struct key_line *line, struct key_metric *out);
void memcg_events_metric(const struct key_line *line, struct key_metric *out);
/* For its cpu.stat, and the sums of its io.stat. */
void cgroup_cpu_metric(const struct key_line *line, struct key_metric *out);
void cgroup_io_metric(const struct key_line *line, struct key_metric *out);
/* For v1's memory.stat: total_KEY, which includes descendants, is recorded as KEY. */
void memcg_v1_metric(const struct key_line *line, struct key_metric *out);
extern const struct metric memcg_metrics[];
extern const struct metric *const zram_read_metric;

/*
 * The first of `declared` whose name, which may be a glob, matches PREFIX and the key. The list
 * must end in one that matches every key.
 */
void key_metric_find(const struct metric *declared, const char *prefix, const struct key_line *line,
		     struct key_metric *out);

/* The totals of a pressure file, such as /proc/pressure/memory. */
enum pressure_share {
	PRESSURE_SOME,
	PRESSURE_FULL,
	PRESSURE_SHARES
};

/* False if the text has no total for that share. */
bool pressure_total(const char *text, enum pressure_share share, uint64_t *total_us);
