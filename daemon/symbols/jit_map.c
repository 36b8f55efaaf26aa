// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit_map.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/rooted_file.h"

enum {
	MAP_MAX_BYTES = 32 << 20,  /* of memory */
	READ_MAX_BYTES = 16 << 20, /* in one update */
	ENTRY_OVERHEAD_BYTES = 96,
	CHECKED_BYTES = 2048,
};

struct entry {
	struct range range;
	char name[];
};

struct jit_map {
	GTree *entries;
	size_t bytes;
	off_t read_to;
	uLong checksum; /* of the start and the end of what was read */
};

struct jit_map *jit_map_new(void)
{
	struct jit_map *map = NEW(struct jit_map, 1);

	map->entries = ranges_new(g_free);
	return map;
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	g_tree_unref(map->entries);
	g_free(map);
}

static void add_line(struct jit_map *map, char *line)
{
	struct range range = { .start = strtoull(line, &line, 16) };
	struct entry *entry;
	size_t length;

	range.end = range.start + strtoull(line, &line, 16);
	if (range.end <= range.start || *line != ' ')
		return;
	while ((entry = ranges_overlap(map->entries, &range))) {
		map->bytes -= strlen(entry->name) + ENTRY_OVERHEAD_BYTES;
		g_tree_remove(map->entries, &range);
	}
	if (map->bytes >= MAP_MAX_BYTES)
		return;
	length = strnlen(++line, SYMBOL_MAX_BYTES);
	entry = zalloc(1, sizeof(*entry) + length + 1);
	entry->range = range;
	memcpy(entry->name, line, length);
	map->bytes += length + ENTRY_OVERHEAD_BYTES;
	ranges_put(map->entries, &entry->range);
}

static void read_lines(struct jit_map *map, int fd)
{
	const off_t stop = map->read_to + READ_MAX_BYTES;
	char buffer[4 * SYMBOL_MAX_BYTES];
	ssize_t bytes;

	while (map->read_to < stop &&
	       (bytes = pread(fd, buffer, sizeof(buffer), map->read_to)) > 0) {
		char *line = buffer, *end;

		for (; (end = memchr(line, '\n', (size_t)(buffer + bytes - line)));
		     line = end + 1) {
			*end = '\0';
			add_line(map, line);
		}
		/* A line that is still being written waits, and one that is too long is skipped. */
		if (line == buffer && (size_t)bytes < sizeof(buffer))
			return;
		map->read_to += line == buffer ? bytes : line - buffer;
	}
}

static uLong checksum_up_to(int fd, off_t end)
{
	const off_t bytes = MIN(end, CHECKED_BYTES);
	uint8_t ends[2][CHECKED_BYTES] = {};

	if (pread(fd, ends[0], (size_t)bytes, 0) != bytes ||
	    pread(fd, ends[1], (size_t)bytes, end - bytes) != bytes)
		return 0;
	return crc32(0, ends[0], sizeof(ends));
}

void jit_map_read(struct jit_map *map, int fd)
{
	/* Some runtimes write the whole file anew, when they are asked to. */
	if (map->read_to && checksum_up_to(fd, map->read_to) != map->checksum) {
		g_tree_unref(map->entries);
		*map = (struct jit_map){ ranges_new(g_free) };
	}
	read_lines(map, fd);
	map->checksum = checksum_up_to(fd, map->read_to);
}

struct owner {
	int pid; /* as the process itself knows it */
	uid_t uid;
};

static bool read_owner(int pid, struct owner *owner)
{
	g_autofree char *status = file_read("/proc/%d/status", pid);
	char *uids = status ? strstr(status, "\nUid:") : NULL, *pids;

	if (!uids)
		return false;
	/* The second is the effective one. */
	(void)strtoul(uids + strlen("\nUid:"), &uids, 10);
	owner->uid = (uid_t)strtoul(uids, NULL, 10);
	owner->pid = pid;
	pids = strstr(status, "\nNSpid:");
	for (pids = pids ? pids + strlen("\nNSpid:") : ""; *pids == '\t';)
		owner->pid = (int)strtol(pids, &pids, 10);
	return true;
}

void jit_map_update(struct jit_map *map, int pid, double started)
{
	struct owner owner = { pid, geteuid() };
	scoped(close) int root = rooted_file_root(pid);
	struct stat status;

	/* Once the process has gone, only a file in our own /tmp, by us or root, can be its own. */
	if (root < 0 || !read_owner(pid, &owner)) {
		close_cleanup(&root);
		root = rooted_file_root(0);
	}

	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", owner.pid);
	scoped(close) int fd = rooted_file_open(root, path);

	/* File times come from a coarse clock, so 2 s are allowed for. */
	if (fd < 0 || fstat(fd, &status) < 0 || (status.st_uid && status.st_uid != owner.uid) ||
	    (double)status.st_mtim.tv_sec + 2 < started)
		return;
	jit_map_read(map, fd);
}

const char *jit_map_function(const struct jit_map *map, uint64_t address)
{
	const struct entry *entry = ranges_find(map->entries, address);

	return entry ? entry->name : NULL;
}
