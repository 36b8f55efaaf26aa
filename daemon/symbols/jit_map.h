/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /tmp/perf-PID.map, in which a JIT compiler names its code: "START SIZE name", in hex. */
#pragma once

#include "base/base.h"

struct jit_map *jit_map_new(void);
/* Accepts NULL. */
void jit_map_free(struct jit_map *map);
DEFINE_CLEANUP(struct jit_map *, jit_map_free);

/* Reads what a process has added to its file. One last written before `started` is another's. */
void jit_map_update(struct jit_map *map, int pid, double started);
/*
 * Reads the whole lines that a file has gained, or all of one that was rewritten. A later line
 * replaces those that it overlaps.
 */
void jit_map_read(struct jit_map *map, int fd);
/* NULL if unknown. Valid until the next update. */
const char *jit_map_function(const struct jit_map *map, uint64_t address);
