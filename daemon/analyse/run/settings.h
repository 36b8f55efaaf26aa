/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's environment for readers, and the few parts of it that they ask for first. */
#pragma once

#include "store/store.h"

enum settings_kind {
	SETTINGS_HARDWARE,
	SETTINGS_SOFTWARE
};

/* A new list of pairs: the environment, less what is withheld from a redacted store. */
int settings_read(struct store *store, const struct run *run, GPtrArray **environment);

/* Appends a pair for each such setting that the environment has. */
void settings_add(GPtrArray *pairs, enum settings_kind kind, const GPtrArray *environment);
