/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The folder that `run` makes for one execution of its command. It holds the command's control
 * socket, and a link to this program for its PATH, which so gains nothing else.
 */
#pragma once

#include "base/base.h"

struct porch {
	char *folder;
	char *socket;
	int lock; /* a folder that nobody has locked is left from a `run` that was killed */
};

/* Returns the listening descriptor. Anyone can connect to it, so check each client. */
int porch_open(struct porch *porch);
/* Accepts a zeroed porch. */
void porch_close(struct porch *porch);
/* A new copy of this process's environment, for the command. */
char **porch_environment(const struct porch *porch);
/* Whether a path has the form of a porch's socket. */
bool porch_is_socket(const char *path);

/*
 * The socket of the nearest `run` that this process descends from, to be freed, or NULL. It serves
 * commands that have lost their environment to `sudo` or `su -`.
 */
char *porch_find_enclosing(void);
