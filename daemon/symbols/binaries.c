// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A file is known by its inode. The kernel could add build ids to its records, but only since 5.12,
 * and it would then parse ELF notes inside each of the benchmark's mmap() calls.
 */
#include "symbols/binaries.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/units.h"
#include "symbols/rooted_file.h"
#include "symbols/vdso.h"

#define DELETED_SUFFIX " (deleted)"
#define CACHE_BYTES (16 << 20)
#define SWEEP_NS (5 * NS_PER_S)
#define KEEP_NS (300 * NS_PER_S)

struct binaries {
	struct elf_reader *reader;
	GHashTable *all;
	uint64_t now_ns;
	uint64_t swept_ns;
};

static guint binary_hash(const void *key)
{
	return (guint)((const struct binary *)key)->code.inode;
}

static gboolean binary_equal(const void *left, const void *right)
{
	const struct mapped_code *a = &((const struct binary *)left)->code;
	const struct mapped_code *b = &((const struct binary *)right)->code;

	return a->inode == b->inode && a->device == b->device && a->generation == b->generation &&
	       streq(a->path, b->path);
}

static void unload(struct binary *binary)
{
	g_clear_pointer(&binary->elf, elf_file_free);
	g_clear_pointer(&binary->table, unwind_table_free);
}

static void binary_free(void *data)
{
	struct binary *binary = data;

	unload(binary);
	g_free((char *)binary->code.path);
	g_free(binary);
}

struct binaries *binaries_new(struct elf_reader *reader)
{
	struct binaries *binaries = NEW(struct binaries, 1);

	binaries->reader = reader;
	binaries->all = g_hash_table_new_full(binary_hash, binary_equal, binary_free, NULL);
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	g_hash_table_unref(binaries->all);
	g_free(binaries);
}

struct binary *binaries_get(struct binaries *binaries, const struct mapped_code *code)
{
	g_autofree char *path = g_strdup(code->path);
	struct binary key = { .code = *code }, *binary;

	if (g_str_has_suffix(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	key.code.path = path;
	binary = g_hash_table_lookup(binaries->all, &key);
	if (!binary) {
		const char *slash = strrchr(path, '/');

		binary = NEW(struct binary, 1);
		binary->code = *code;
		binary->name = slash ? slash + 1 : path;
		binary->code.path = g_steal_pointer(&path);
		g_hash_table_add(binaries->all, binary);
	}
	/* An inode may hold new code: `cp` keeps it, and a new file often reuses its number. */
	binary->may_have_changed = true;
	binary->code.mapped_at = code->mapped_at;
	binary->users++;
	return binary;
}

static bool is_mapped_file(const struct binary *binary, int fd)
{
	struct statfs filesystem;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_ino != binary->code.inode)
		return false;
	if (status.st_dev == binary->code.device)
		return true;
	/* On these file systems, stat() and the list of mappings name different devices. */
	return fstatfs(fd, &filesystem) == 0 && (filesystem.f_type == OVERLAYFS_SUPER_MAGIC ||
						 filesystem.f_type == BTRFS_SUPER_MAGIC);
}

static bool changed_since_mapped(const struct binary *binary, int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return true;

	const double changed = (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9;

	/* A time in the future comes from another clock, and proves nothing. */
	return changed > binary->code.mapped_at && changed <= wall_time();
}

static int open_by_link(const struct binary *binary, const char *link)
{
	scoped(close) int fd = rooted_file_open_link(link);

	return is_mapped_file(binary, fd) ? g_steal_fd(&fd) : -1;
}

static int open_by_path(const struct binary *binary, int tid)
{
	scoped(close) int root = rooted_file_root(tid);
	scoped(close) int fd = rooted_file_open(root, binary->code.path);

	return is_mapped_file(binary, fd) && !changed_since_mapped(binary, fd) ? g_steal_fd(&fd)
									       : -1;
}

/* Sets *root_tid to the thread in whose root its debug file may be. */
static int open_binary(const struct binary *binary, const struct mapping_owner *owner,
		       int *root_tid)
{
	g_autofree char *mapping = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						   owner->tid, owner->start, owner->end);
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", owner->tid);
	int fd = open_by_link(binary, mapping);

	*root_tid = owner->tid;
	if (fd < 0)
		fd = open_by_link(binary, program);
	if (fd < 0)
		fd = open_by_path(binary, *root_tid);
	for (unsigned int i = 0; fd < 0 && *root_tid; i++) {
		*root_tid = i < OWNER_ANCESTORS ? owner->ancestors[i] : 0;
		fd = open_by_path(binary, *root_tid);
	}
	return fd;
}

static void load(struct elf_reader *reader, struct binary *binary, int fd, int root_tid)
{
	struct stat status;

	if (fstat(fd, &status) < 0 ||
	    (binary->elf && !memcmp(&status.st_ctim, &binary->modified, sizeof(status.st_ctim))))
		return;

	scoped(close) int their_root = rooted_file_root(root_tid), our_root = rooted_file_root(0);

	unload(binary);
	binary->elf = elf_file_read(fd);
	binary->modified = status.st_ctim;
	elf_file_find_debug(binary->elf, their_root, binary->code.path);
	elf_file_find_debug(binary->elf, our_root, binary->code.path);
	if (!binary->debugdata_failed)
		binary->debugdata_failed = elf_file_add_debugdata(binary->elf, fd, reader,
								  binary->code.path) == -EBADMSG;
	/* Last, so that the table is not stale at once if the reader has just been replaced. */
	binary->table = unwind_table_open(reader, fd, binary->code.path);
}

static void load_vdso(struct elf_reader *reader, struct binary *binary)
{
	scoped(close) int fd = vdso_open();

	if (fd < 0)
		return;
	load(reader, binary, fd, 0);
	if (binary->table)
		vdso_complete_table(binary->table);
}

struct elf_file *binary_symbols(struct binaries *binaries, struct binary *binary,
				const struct mapping_owner *owner)
{
	int root_tid;

	binary->used_ns = binaries->now_ns;
	if (binary->table && unwind_table_is_stale(binary->table))
		unload(binary);
	if (!binary->elf && streq(binary->code.path, "[vdso]"))
		load_vdso(binaries->reader, binary);
	/* A vdso below 4 GiB is that of a 32-bit process, and differs from ours. */
	if (binary->code.path[0] != '/')
		return owner->start > UINT32_MAX ? binary->elf : NULL;
	if (binary->elf && !binary->may_have_changed)
		return binary->elf;
	if (binary->failed_tid == owner->tid && binary->failed_ns == binaries->now_ns)
		return NULL;

	scoped(close) int fd = open_binary(binary, owner, &root_tid);

	if (fd < 0) {
		binary->failed_tid = owner->tid;
		binary->failed_ns = binaries->now_ns;
		return NULL;
	}
	load(binaries->reader, binary, fd, root_tid);
	binary->may_have_changed = false;
	return binary->elf;
}

/* True once, when a debug package turns up for a stripped file. */
static bool debug_file_appeared(struct binary *binary)
{
	if (!binary->elf->stripped || binary->debug_file_seen)
		return false;

	g_autofree char *path = elf_debug_path(binary->elf->build_id);

	binary->debug_file_seen = path && access(path, R_OK) == 0;
	return binary->debug_file_seen;
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;

	return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

void binaries_sweep(struct binaries *binaries, uint64_t now_ns)
{
	size_t kept_bytes = 0;

	binaries->now_ns = now_ns;
	elf_reader_tend(binaries->reader);
	if (now_ns - binaries->swept_ns < SWEEP_NS)
		return;

	g_autoptr(GList) all =
		g_list_sort(g_hash_table_get_keys(binaries->all), compare_latest_first);

	for (const GList *item = all; item; item = item->next) {
		struct binary *binary = item->data;
		const bool in_use = binary->used_ns >= binaries->swept_ns;

		if (binary->elf) {
			kept_bytes +=
				elf_file_bytes(binary->elf) + unwind_table_bytes(binary->table);
			if (now_ns - binary->used_ns > KEEP_NS ||
			    (in_use ? debug_file_appeared(binary) : kept_bytes > CACHE_BYTES))
				unload(binary);
		}
		if (!binary->elf && !binary->users)
			g_hash_table_remove(binaries->all, binary);
	}
	binaries->swept_ns = now_ns;
}
