/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the servers that a workload is connected to, in a list of the machine's sockets. */
#pragma once

#include "base/base.h"
#include "threads.h"

/*
 * A new array of process ids, as int. Each is the topmost process that listens where the workload
 * has a connection, or else the one that has its other end.
 */
GArray *servers_find(const struct socket_report *sockets, size_t count);
