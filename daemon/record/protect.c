// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/protect.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"

#define OOM_SCORE_PATH "/proc/self/oom_score_adj"
#define OOM_NEVER "-1000"

enum {
	SAMPLING_NICE = -5,
	DEVICE_STACK_MAX = 8, /* partitions, RAID, LVM and encryption on top of each other */
};

static char inherited_oom_score[16];

void protect_raise_limits(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }) < 0 &&
	    getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

void protect_memory(void)
{
	struct rlimit limit;

	malloc_trim(0);
	if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
		return;
	/*
	 * Under a limit that applies, MCL_FUTURE would make a later allocation fail. With the limit
	 * at zero, the call succeeds only for a process that is exempt from it.
	 */
	if (limit.rlim_cur != RLIM_INFINITY)
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, limit.rlim_max });
	mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
	setrlimit(RLIMIT_MEMLOCK, &limit);
}

void protect_priority(void)
{
	/* A priority that the user has set is kept. On Linux, 0 names the calling thread. */
	if (getpriority(PRIO_PROCESS, 0) == 0)
		setpriority(PRIO_PROCESS, 0, SAMPLING_NICE);
}

static bool write_oom_score(const char *score)
{
	scoped(close) int fd = open(OOM_SCORE_PATH, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, score, strlen(score)) > 0;
}

void protect_from_oom_killer(void)
{
	g_autofree char *score = file_read(OOM_SCORE_PATH);

	if (!*inherited_oom_score && score && write_oom_score(OOM_NEVER))
		g_strlcpy(inherited_oom_score, score, sizeof(inherited_oom_score));
}

void protect_undo_in_child(void)
{
	if (*inherited_oom_score)
		write_oom_score(inherited_oom_score);
}

/* Adds the sysfs folders of the whole disks that the device in `folder` lies on. */
static void add_disks(GHashTable *disks, const char *folder, int depth)
{
	g_autofree char *device = realpath(folder, NULL);

	if (!device || depth > DEVICE_STACK_MAX)
		return;

	g_autofree char *partition = g_build_filename(device, "partition", NULL);
	g_autofree char *parent = g_path_get_dirname(device);
	g_autofree char *below = g_build_filename(device, "slaves", NULL);
	g_autoptr(GDir) entries = g_dir_open(below, 0, NULL);

	if (access(partition, F_OK) == 0) {
		add_disks(disks, parent, depth + 1);
		return;
	}
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *lower = g_build_filename(below, name, NULL);

		add_disks(disks, lower, depth + 1);
	}
	g_hash_table_add(disks, g_steal_pointer(&device));
}

/* The devices under a file, or under a block device. */
static GHashTable *disks_of(const char *root, const char *path)
{
	GHashTable *disks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct stat status;

	if (stat(path, &status) < 0)
		return disks;

	const dev_t device = S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev;
	g_autofree char *folder =
		g_strdup_printf("%s/sys/dev/block/%u:%u", root, major(device), minor(device));

	add_disks(disks, folder, 0);
	return disks;
}

static gboolean is_in(void *disk, void *value G_GNUC_UNUSED, void *disks)
{
	return g_hash_table_contains(disks, disk);
}

char *protect_find_shared_swap(const char *root, const char *path)
{
	g_autoptr(GHashTable) ours = disks_of(root, path);
	g_auto(GStrv) lines = file_lines("%s/proc/swaps", root);

	for (char **line = lines; *line; line++) {
		if (**line != '/')
			continue;
		(*line)[strcspn(*line, " \t")] = '\0';

		g_autofree char *area = g_strcompress(*line);
		g_autoptr(GHashTable) theirs = disks_of(root, area);

		if (g_hash_table_find(theirs, is_in, ours))
			return g_steal_pointer(&area);
	}
	return NULL;
}
