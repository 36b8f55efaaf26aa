/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unix stream sockets by path. Descriptors are non-blocking, and closed on exec. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

#define SERVICE_GROUP "reclaimscope"

/* Returns a descriptor. -ENOENT and -ECONNREFUSED mean that nothing listens there. */
int socket_connect(const char *path);

static inline bool socket_is_absent(int error)
{
	return error == -ENOENT || error == -ECONNREFUSED;
}

/*
 * Returns a listening descriptor. It replaces a stale socket, and refuses a live one (-EADDRINUSE)
 * or any other file. Call it while the process has one thread: it changes the umask.
 */
int socket_listen(const char *path, mode_t mode);
/* The same for the owner, and for SERVICE_GROUP if the socket can be given to it. */
int socket_listen_for_group(const char *path);
