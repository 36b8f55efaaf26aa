/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notices changes of the machine's memory settings. It has a thread of its own, because reading a
 * setting waits for any process that is writing it. The sampling thread asks for a look, and the
 * writer takes what was found before it commits, and so before a marker is acknowledged.
 */
#pragma once

#include "base/base.h"

struct setting_watch;

/* Takes the first reading. `root` stands before /proc and /sys, and must outlive the watch. */
int setting_watch_open(const char *root, struct setting_watch **watch);
/* Accepts NULL. */
void setting_watch_free(struct setting_watch *watch);
DEFINE_CLEANUP(struct setting_watch *, setting_watch_free);

/*
 * For each sample. Returns the number of a look, or 0 if none is due: they are about a second
 * apart, but for the ends of phases. It neither waits nor allocates.
 */
uint64_t setting_watch_ask(struct setting_watch *watch, uint64_t now_ns, bool ends_phase);
/*
 * Waits up to a second for a look. Returns the events up to it, as pairs of kind and detail; NULL
 * if none. Those of a look that is overdue come with a later one.
 */
GPtrArray *setting_watch_take(struct setting_watch *watch, uint64_t look);
