// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Paths are walked name by name. openat2() with RESOLVE_IN_ROOT does the same from Linux 5.6, but
 * containers and systemd's sandbox often forbid it.
 */
#include "symbols/rooted_file.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

enum {
	MOST_LINKS = 16,
	MOST_FOLDERS = 64,
};

/* The open folders below the root. `..` goes back to one of them, and never asks the kernel. */
struct walk {
	int folders[MOST_FOLDERS];
	unsigned int depth;
};

static void walk_back(struct walk *walk, unsigned int depth)
{
	while (walk->depth > depth)
		close(walk->folders[--walk->depth]);
}

static void walk_end_cleanup(struct walk *walk)
{
	walk_back(walk, 0);
}

int rooted_file_root(int tid)
{
	return open(tid ? format_text("/proc/%d/root", tid).text : "/",
		    O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* O_NONBLOCK keeps a lease on the file from holding us up. */
static int reopen_regular(int handle)
{
	struct stat status;

	if (fstat(handle, &status) < 0 || !S_ISREG(status.st_mode))
		return -1;
	return open(format_text("/proc/self/fd/%d", handle).text,
		    O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int rooted_file_open_link(const char *path)
{
	scoped(close) int handle = open(path, O_PATH | O_CLOEXEC);

	return handle < 0 ? -1 : reopen_regular(handle);
}

/* Removes the first name from a path, and returns it. */
static char *take_name(GString *path)
{
	const size_t slashes = strspn(path->str, "/"), length = strcspn(path->str + slashes, "/");
	char *name = g_strndup(path->str + slashes, length);

	g_string_erase(path, 0, (gssize)(slashes + length));
	return name;
}

static bool follow_link(struct walk *walk, int link, GString *rest)
{
	char target[PATH_MAX];
	const ssize_t length = readlinkat(link, "", target, sizeof(target));

	if (length <= 0)
		return false;
	if (target[0] == '/')
		walk_back(walk, 0);
	g_string_prepend_len(rest, target, length);
	return true;
}

int rooted_file_open(int root, const char *path)
{
	scoped(walk_end) struct walk walk = {};
	g_autoptr(GString) rest = g_string_new(path);
	unsigned int links = 0;

	while (root >= 0 && rest->len) {
		g_autofree char *name = take_name(rest);
		struct stat status;

		if (streq(name, "..") && walk.depth)
			walk_back(&walk, walk.depth - 1);
		if (streq(name, "..") || streq(name, "."))
			continue;

		scoped(close) int handle = openat(walk.depth ? walk.folders[walk.depth - 1] : root,
						  name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

		if (handle < 0 || fstat(handle, &status) < 0)
			return -1;
		if (S_ISLNK(status.st_mode)) {
			if (++links > MOST_LINKS || !follow_link(&walk, handle, rest))
				return -1;
		} else if (S_ISDIR(status.st_mode) && walk.depth < MOST_FOLDERS) {
			walk.folders[walk.depth++] = g_steal_fd(&handle);
		} else {
			return rest->len ? -1 : reopen_regular(handle);
		}
	}
	return -1;
}
