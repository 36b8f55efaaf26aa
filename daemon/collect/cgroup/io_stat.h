/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cgroup's io.stat, summed over the disks. */
#pragma once

#include "base/base.h"

struct io_stat;

/* `root` holds sys/, and must outlive it. */
struct io_stat *io_stat_new(const char *root);
/* Takes a `struct io_stat`. */
void io_stat_free(void *data);

/*
 * The sums as "key value" lines, valid until the next call; NULL for NULL. A virtual device is left
 * out, as its I/O would count again on the disk below it.
 */
const char *io_stat_sum(struct io_stat *stat, const char *text);
