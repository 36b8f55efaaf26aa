/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a series of results on several threads, a few ahead of a caller who takes them in order. */
#pragma once

#include "base/base.h"

struct ahead_job {
	unsigned int count;
	size_t result_bytes;
	/* Fills a zeroed result. Calls run at the same time, and beside the caller's own work. */
	int (*make)(const void *context, unsigned int index, void *result);
	/* Frees what a result points to, also after `make` has failed. */
	void (*clear)(void *result);
	const void *context;
};

/* One for each CPU that the process may use, up to a few: each holds results in memory. */
unsigned int ahead_threads(void);
/*
 * `threads` includes the caller's. With 1, each result is made by ahead_next(). Threads that cannot
 * be started are done without.
 */
struct ahead *ahead_start(struct ahead_job job, unsigned int threads);
/*
 * Returns what `make` did for the next index, with its message if it failed. The result lasts until
 * the next call. Hold no lock that `make` takes, here or in ahead_free().
 */
int ahead_next(struct ahead *ahead, void **result);
/* May come before the last result. It waits for those that are being made. */
void ahead_free(struct ahead *ahead);
DEFINE_CLEANUP(struct ahead *, ahead_free);
