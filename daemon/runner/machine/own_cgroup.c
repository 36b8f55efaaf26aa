// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/machine/own_cgroup.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lists.h"
#include "collect/cgroup/mount.h"
#include "runner/machine/setting.h"

#define SUBTREE_CONTROL "%s/cgroup.subtree_control"
/* A process that was killed has all its memory to free. */
#define EMPTYING_NS (60 * NS_PER_S)

enum {
	EMPTYING_POLL_US = 10000,
	DEPTH_MAX = 32,
};

bool own_cgroup_has_controller(const char *controller)
{
	const struct cgroup_mount mount = cgroup_mount_find("");
	g_autofree char *text =
		mount.version == 2 ? file_read(SUBTREE_CONTROL, mount.directory) : NULL;
	g_auto(GStrv) words = g_strsplit_set(text ?: controller, " \n", -1);

	return g_strv_contains((const char *const *)words, controller);
}

static int hand_down(const char *folder, const char *controller, bool is_on)
{
	return setting_file_write(text_phrase(SUBTREE_CONTROL, folder),
				  text_phrase("%c%s", is_on ? '+' : '-', controller));
}

int own_cgroup_set_controller(const char *controller, bool is_on)
{
	if (own_cgroup_has_controller(controller) == is_on)
		return 0;
	return hand_down(cgroup_mount_find("").directory ?: "", controller, is_on);
}

static int make_folder(const char *folder)
{
	return mkdir(folder, 0755) < 0 ? fail_errno("cannot make the cgroup %s", folder) : 0;
}

static int make_leaf(const char *folder, const GPtrArray *limits, GPtrArray *folders)
{
	TRY(make_folder(folder));
	for_each(const struct pair *, limit, limits)
		TRY(setting_file_apply(text_phrase("%s/%s", folder, limit->key), limit->value));
	strings_add(folders, "%s", folder);
	return 0;
}

int own_cgroup_make(unsigned int count, const GPtrArray *limits, GPtrArray *folders)
{
	const struct cgroup_mount mount = cgroup_mount_find("");

	if (!mount.version)
		return fail(-ENOENT,
			    "the command's own cgroup needs the memory controller to be mounted");
	if (mount.version == 1 &&
	    (pairs_get(limits, "memory.max") || pairs_get(limits, "memory.high")))
		return fail(-ENOENT,
			    "this machine has cgroup v1, whose limit is memory.limit_in_bytes");

	const char *top = text_phrase("%s/" OWN_CGROUP, mount.directory);

	if (count == 1)
		return make_leaf(top, limits, folders);
	TRY(make_folder(top));
	if (mount.version == 2)
		TRY(hand_down(top, "memory", true));
	if (mount.version == 2 && pairs_get(limits, "cpu.max"))
		TRY(hand_down(top, "cpu", true));
	for (unsigned int i = 1; i <= count; i++)
		TRY(make_leaf(text_phrase("%s/%u", top, i), limits, folders));
	return 0;
}

/* Returns how many there were. */
static unsigned int kill_members(const char *folder)
{
	g_auto(GStrv) pids = file_lines("%s/cgroup.procs", folder);
	unsigned int count = 0;

	for (char **text = pids; *text; text++) {
		const pid_t pid = (pid_t)g_ascii_strtoll(*text, NULL, 10);

		count += pid > 1 && pid != getpid() && kill(pid, SIGKILL) == 0;
	}
	return count;
}

/* One try. It leaves errno. The command may have made cgroups of its own. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static bool remove_tree(const char *folder, int depth, unsigned int *killed)
{
	g_autoptr(GDir) entries = depth < DEPTH_MAX ? g_dir_open(folder, 0, NULL) : NULL;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *below = g_build_filename(folder, name, NULL);

		if (g_file_test(below, G_FILE_TEST_IS_DIR))
			remove_tree(below, depth + 1, killed);
	}
	*killed += kill_members(folder);
	return rmdir(folder) == 0 || errno == ENOENT;
}

int own_cgroup_remove(void)
{
	const struct cgroup_mount mount = cgroup_mount_find("");
	const uint64_t deadline_ns = clock_ns() + EMPTYING_NS;
	unsigned int left = 0, killed_again = 0;

	if (!mount.version)
		return 0;

	const char *top = text_phrase("%s/" OWN_CGROUP, mount.directory);

	for (unsigned int *killed = &left; !remove_tree(top, 0, killed); killed = &killed_again) {
		if (errno != EBUSY || clock_ns() > deadline_ns)
			return fail_errno("cannot remove the cgroup %s", top);
		g_usleep(EMPTYING_POLL_US);
	}
	if (left)
		log_warn("killed %u process%s that the command had left in its cgroup", left,
			 left == 1 ? "" : "es");
	return 0;
}
