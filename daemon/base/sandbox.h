/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a process that parses other users' files. */
#pragma once

#include "base/base.h"

/*
 * From here on, the process can use its descriptors and up to `memory_bytes`, also in a file: it
 * has no capabilities, and opens, starts and signals nothing. Root becomes nobody, if it may. It
 * dies with the thread that started it. For a process of one thread.
 */
int sandbox_enter(size_t memory_bytes);
