// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/socket_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process_tree.h"
#include "control/socket.h"

#define PROGRAM_NAME "reclaimscope"
#define SOCKET_NAME "control"
/* Not $TMPDIR, which a command that looks for its `run` may have lost. */
#define USUAL_PARENT "/tmp"
#define FOLDER_PREFIX "/reclaimscope-run-"

enum {
	ANCESTORS_MAX = 64,
	LEFTOVER_AGE_SECONDS = 60, /* a folder is not locked at the moment that it is made */
};

static void remove_folder(int fd, const char *path)
{
	unlinkat(fd, SOCKET_NAME, 0);
	unlinkat(fd, PROGRAM_NAME, 0);
	rmdir(path);
}

static void remove_if_left_over(const char *path)
{
	scoped(close) int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
	    status.st_mtime < time(NULL) - LEFTOVER_AGE_SECONDS &&
	    flock(fd, LOCK_EX | LOCK_NB) == 0)
		remove_folder(fd, path);
}

int socket_folder_open(struct socket_folder *folder)
{
	const char *parent = access(USUAL_PARENT, W_OK) == 0 ? USUAL_PARENT : g_get_tmp_dir();
	g_autofree char *path = g_strdup_printf("%s" FOLDER_PREFIX "%d-XXXXXX", parent, getpid());
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(GPtrArray) others = file_glob(USUAL_PARENT FOLDER_PREFIX "*");

	for_each(const char *, other, others)
		remove_if_left_over(other);
	if (!mkdtemp(path))
		return fail_errno("cannot make a folder for the command's socket in %s", parent);
	folder->socket = g_build_filename(path, SOCKET_NAME, NULL);
	folder->path = g_steal_pointer(&path);
	folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->lock < 0 || fchmod(folder->lock, 0711) < 0 ||
	    (program && symlinkat(program, folder->lock, PROGRAM_NAME) < 0))
		return fail_errno("cannot fill %s", folder->path);

	const int listener = socket_listen(folder->socket, 0666);

	flock(folder->lock, LOCK_EX | LOCK_NB);
	return listener;
}

void socket_folder_close(struct socket_folder *folder)
{
	if (!folder->path)
		return;
	remove_folder(folder->lock, folder->path);
	close_cleanup(&folder->lock);
	g_clear_pointer(&folder->path, g_free);
	g_clear_pointer(&folder->socket, g_free);
}

char **socket_folder_environment(const struct socket_folder *folder)
{
	g_autofree char *path =
		g_strconcat(folder->path, ":", getenv("PATH") ?: "/usr/bin:/bin", NULL);
	char **environment = g_environ_setenv(g_get_environ(), "PATH", path, true);

	return g_environ_setenv(environment, "RECLAIMSCOPE_SOCKET", folder->socket, true);
}

bool socket_folder_is_socket(const char *path)
{
	return strstr(path, FOLDER_PREFIX) && g_str_has_suffix(path, "/" SOCKET_NAME);
}

static bool is_folder_of(const char *folder, pid_t pid)
{
	g_autofree char *process = g_strdup_printf("/proc/%d", pid);
	struct stat theirs;
	struct stat ours;

	return lstat(folder, &ours) == 0 && S_ISDIR(ours.st_mode) && stat(process, &theirs) == 0 &&
	       ours.st_uid == theirs.st_uid;
}

static char *find_socket_of(pid_t pid)
{
	g_autoptr(GPtrArray) folders = file_glob(USUAL_PARENT FOLDER_PREFIX "%d-*", pid);

	for_each(const char *, folder, folders)
		if (is_folder_of(folder, pid))
			return g_build_filename(folder, SOCKET_NAME, NULL);
	return NULL;
}

char *socket_folder_find_enclosing(void)
{
	struct process ancestor = { .parent = getppid() };
	char *socket = NULL;

	for (int i = 0; !socket && i < ANCESTORS_MAX && process_read(ancestor.parent, &ancestor);
	     i++)
		if (g_str_has_prefix(ancestor.name, PROGRAM_NAME))
			socket = find_socket_of(ancestor.pid);
	return socket;
}
