/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The folder that `run` makes for one execution of its command. It holds the command's control
 * socket, and a link to this program, so that the command's PATH gains this program alone.
 */
#pragma once

#include "base/base.h"

struct socket_folder {
	char *path;
	char *socket;
	int lock; /* a folder that nobody has locked is left from a `run` that was killed */
};

/* Returns the listening descriptor. Anyone can connect to it, so check each client. */
int socket_folder_open(struct socket_folder *folder);
/* Accepts a zeroed folder. */
void socket_folder_close(struct socket_folder *folder);
/* A new copy of this process's environment, for the command. */
char **socket_folder_environment(const struct socket_folder *folder);
/* Whether a path has the form of such a folder's socket. */
bool socket_folder_is_socket(const char *path);

/*
 * The socket of the nearest `run` that this process descends from, to be freed, or NULL. It serves
 * commands that have lost their environment to `sudo` or `su -`.
 */
char *socket_folder_find_enclosing(void);
