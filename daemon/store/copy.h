/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying runs from one database to another. */
#pragma once

#include "store/store.h"

/* Says which keys of the environment to leave out. */
typedef bool key_filter(const char *key);

enum copy_outcome {
	COPY_ADDED,
	COPY_KNOWN,    /* `to` has its uuid, and is unchanged */
	COPY_EXTENDED, /* `to` had a shorter copy, which is replaced under the same id */
};

/*
 * Copies a whole run in a transaction of its own, and returns an `enum copy_outcome`. The copy of a
 * run that is being recorded reads `interrupted`. With `redact`, the host is left out too.
 */
int store_copy_run(struct store *to, struct store *from, const struct run *run, key_filter *redact);
