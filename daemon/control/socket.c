// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/socket.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	FOLDER_LOCK_TRIES = 50,
	FOLDER_LOCK_PAUSE_US = 10000,
};

static int open_socket(const char *path, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (g_strlcpy(address->sun_path, path, sizeof(address->sun_path)) >=
	    sizeof(address->sun_path))
		return fail(-ENAMETOOLONG,
			    "the socket path %s is longer than %zu bytes; choose a shorter one",
			    path, sizeof(address->sun_path) - 1);

	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	return fd < 0 ? fail_errno("cannot make a socket") : fd;
}

int socket_connect(const char *path)
{
	struct sockaddr_un address;
	scoped(close) int fd = open_socket(path, &address);

	TRY(fd);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return g_steal_fd(&fd);
	if (errno == EACCES)
		return fail(-EACCES,
			    "no permission to use %s; use sudo, or join the group " SERVICE_GROUP,
			    path);
	return fail_errno("cannot connect to %s", path);
}

/*
 * Keeps two recorders that start together from each taking the other's socket for a stale one.
 * Anyone may lock a folder such as /tmp, so this gives up after a while.
 */
static int lock_folder_of(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int i = 0; fd >= 0 && i < FOLDER_LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) < 0; i++)
		usleep(FOLDER_LOCK_PAUSE_US);
	return fd;
}

static int remove_if_stale(const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return fail(-EEXIST, "%s exists and is not a socket; name another with --socket",
			    path);

	scoped(close) int fd = socket_connect(path);

	if (!socket_is_absent(fd))
		return fail(
			-EADDRINUSE,
			"another recorder is listening on %s; stop it, or name another socket with --socket",
			path);
	if (unlink(path) < 0 && errno != ENOENT)
		return fail_errno("cannot remove the stale socket %s", path);
	return 0;
}

int socket_listen(const char *path, mode_t mode)
{
	struct sockaddr_un address;
	scoped(close) int fd = open_socket(path, &address);
	scoped(close) int folder_lock = lock_folder_of(path);

	TRY(fd);
	TRY(remove_if_stale(path));

	const mode_t old_umask = umask(~mode & 0777);
	const int bound = bind(fd, (struct sockaddr *)&address, sizeof(address));

	umask(old_umask);
	if (bound < 0 || listen(fd, SOMAXCONN) < 0)
		return fail_errno("cannot listen on %s", path);
	return g_steal_fd(&fd);
}

int socket_listen_for_group(const char *path)
{
	const struct group *group = getgrnam(SERVICE_GROUP);

	if (!group ||
	    (geteuid() != 0 && !group_member(group->gr_gid) && getegid() != group->gr_gid))
		return socket_listen(path, 0600);

	const gid_t gid = group->gr_gid;
	scoped(close) int fd = socket_listen(path, 0660);

	TRY(fd);
	if (lchown(path, (uid_t)-1, gid) < 0)
		return fail_errno("cannot give %s to the group " SERVICE_GROUP, path);
	return g_steal_fd(&fd);
}
