// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /proc/diskstats. Each block device that has done any I/O gets a label. The series without
 * a label adds up hardware devices only: I/O to a partition or a virtual device would count twice.
 */
#include "collect/proc/disk.h"

#include "collect/keys.h"
#include "collect/text_file.h"

#define PATH "/proc/diskstats"

enum {
	COLUMNS = 11, /* that every kernel has */
	FIELDS = 7,
	DEVICE_NAME_BYTES = 64,
};

static const struct metric metrics[FIELDS + 1] = {
	{ "disk.reads", METRIC_COUNTER, "events", "Completed reads.", "device" },
	{ "disk.read_sectors", METRIC_COUNTER, "sectors", "Data read, in units of 512 bytes.",
	  "device" },
	{ "disk.read_ms", METRIC_COUNTER, "ms", "Time that the reads took, added up.", "device" },
	{ "disk.writes", METRIC_COUNTER, "events", "Completed writes.", "device" },
	{ "disk.write_sectors", METRIC_COUNTER, "sectors", "Data written, in units of 512 bytes.",
	  "device" },
	{ "disk.write_ms", METRIC_COUNTER, "ms", "Time that the writes took, added up.", "device" },
	{ "disk.busy_ms", METRIC_COUNTER, "ms", "Time with any request in flight.", "device" },
};

/* Each metric's column after the name. The kernel prints times in 32 bits. */
static const struct {
	unsigned int column;
	bool wraps;
} fields[FIELDS] = { { 0 }, { 2 }, { 3, true }, { 4 }, { 6 }, { 7, true }, { 9, true } };

struct device {
	enum device_kind kind;
	uint64_t seen; /* the latest pass that listed it */
	uint64_t last[FIELDS];
	struct track *tracks[FIELDS]; /* NULL until it has done I/O */
};

struct disk {
	struct collector *collector;
	GHashTable *devices;	     /* by name */
	struct track *whole[FIELDS]; /* NULL until there is a hardware device */
	uint64_t pass;
	bool has_last; /* whether the last pass read the file */
};

static void device_free(void *device)
{
	for (size_t i = 0; i < FIELDS; i++)
		sampler_drop(((struct device *)device)->tracks[i]);
	g_free(device);
}

/* Makes the tracks if need be. NULL increases are unknown. */
static void put_fields(struct disk *disk, struct track **tracks, const char *label,
		       const uint64_t *increases)
{
	for (size_t i = 0; i < FIELDS; i++) {
		const struct series series = { &metrics[i], SCOPE_SYSTEM, NO_NODE, label };

		if (!tracks[i])
			tracks[i] = sampler_track(disk->collector->sampler, &series);
		if (increases)
			track_put(tracks[i], increases[i]);
		else
			track_put_unknown(tracks[i]);
	}
}

enum device_kind device_kind_at(const char *link)
{
	g_autofree char *target = g_file_read_link(link, NULL);

	if (!target)
		return DEVICE_PARTITION;
	return strstr(target, "/virtual/") ? DEVICE_VIRTUAL : DEVICE_HARDWARE;
}

static enum device_kind device_kind(const char *root, const char *name)
{
	g_autofree char *entry = g_strdelimit(g_strdup(name), "/", '!');
	g_autofree char *link = g_strconcat(root, "/sys/block/", entry, NULL);

	return device_kind_at(link);
}

static struct device *find_device(struct disk *disk, const char *name)
{
	struct device *device = g_hash_table_lookup(disk->devices, name);

	if (device)
		return device;
	device = NEW(struct device, 1);
	device->kind = device_kind(disk->collector->options.root, name);
	g_hash_table_insert(disk->devices, g_strdup(name), device);
	return device;
}

/* "MAJOR MINOR NAME NUMBER..." */
static bool parse_line(const char *line, char *name, uint64_t *columns)
{
	uint64_t major, minor;

	if (!key_scan_u64(&line, &major) || !key_scan_u64(&line, &minor) || *line++ != ' ')
		return false;

	const size_t bytes = strcspn(line, " \n");

	if (!bytes || bytes >= DEVICE_NAME_BYTES)
		return false;
	memcpy(name, line, bytes);
	name[bytes] = '\0';
	line += bytes;
	for (size_t i = 0; i < COLUMNS; i++)
		if (!key_scan_u64(&line, &columns[i]))
			return false;
	return true;
}

/* False if a count fell, which means that another device has taken the name. */
static bool advance(struct device *device, const uint64_t *columns, uint64_t *increases)
{
	bool known = true;

	for (size_t i = 0; i < FIELDS; i++) {
		const uint64_t total = columns[fields[i].column];

		increases[i] = total - device->last[i];
		if (total < device->last[i] && fields[i].wraps)
			increases[i] &= UINT32_MAX;
		else if (total < device->last[i])
			known = false;
		device->last[i] = total;
	}
	return known;
}

struct sum {
	uint64_t increases[FIELDS];
	bool any;
	bool unknown;
};

static void sample_line(struct disk *disk, const char *line, struct sum *sum)
{
	char name[DEVICE_NAME_BYTES];
	uint64_t columns[COLUMNS], increases[FIELDS];

	if (!parse_line(line, name, columns))
		return;

	struct device *device = find_device(disk, name);
	const bool repeated = device->seen == disk->pass;

	device->seen = disk->pass;
	if (repeated || device->kind == DEVICE_PARTITION)
		return;

	const bool known = advance(device, columns, increases) && disk->has_last;
	const bool used = columns[fields[0].column] || columns[fields[3].column];

	if (used || device->tracks[0])
		put_fields(disk, device->tracks, name, known ? increases : NULL);
	if (device->kind != DEVICE_HARDWARE)
		return;
	sum->any = true;
	sum->unknown |= !known;
	for (size_t i = 0; i < FIELDS; i++)
		sum->increases[i] += increases[i];
}

static gboolean is_gone(void *name G_GNUC_UNUSED, void *device, void *disk)
{
	return ((struct device *)device)->seen != ((struct disk *)disk)->pass;
}

static void put_diskstats(void *state, const char *text)
{
	struct disk *disk = state;
	struct sum sum = { .unknown = !text };

	disk->pass++;
	for (const char *line = text; line && *line; line = key_skip_line(line))
		sample_line(disk, line, &sum);
	if (sum.any || disk->whole[0])
		put_fields(disk, disk->whole, "", sum.unknown ? NULL : sum.increases);
	g_hash_table_foreach_remove(disk->devices, is_gone, disk);
	disk->has_last = text != NULL;
}

static void disk_open(struct collector *collector)
{
	struct disk *disk = COLLECTOR_NEW(collector, struct disk);

	disk->collector = collector;
	disk->devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, device_free);
	collector_own_table(collector, disk->devices);
	if (text_file_probe(collector, "disk", PATH, NULL))
		text_file_follow(collector, collector->options.root, PATH, put_diskstats, disk);
}

const struct source disk_source = { "disk", metrics, disk_open };
