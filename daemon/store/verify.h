/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "store/store.h"

/*
 * Reads the whole file: SQLite's structure, the links between rows, each run against its checksum,
 * every sample and profile, and each stored total against its samples. Adds a new string to
 * `problems` for each thing wrong. Returns how many runs have no checksum, as in format 1.
 */
int store_verify(struct store *store, GPtrArray *problems);
