/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening files whose names and contents other processes control. */
#pragma once

#include "base/base.h"

/* The root folder of a thread, or ours for 0. Negative if it has gone or is not ours to see. */
int rooted_file_root(int tid);
/*
 * Opens a regular file for reading as if `root` were the root folder: no link and no `..` leads
 * out of it. A FIFO or device is never opened. Negative on failure, without a message.
 */
int rooted_file_open(int root, const char *path);
/* The same for a path whose links may lead anywhere, such as /proc/PID/exe. */
int rooted_file_open_link(const char *path);
