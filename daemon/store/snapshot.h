/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a reader from blocking writers. Without a WAL nobody can write while a read transaction
 * lasts, and one that feeds a pager lasts for as long as the pager is open. So when a writer waits,
 * a thread copies the file, has SQLite read on from the copy, and gives up the lock. Copying
 * several GB may take longer than the writer waits, and a reader that is stopped copies nothing.
 */
#pragma once

#include "store/internal.h"

/* Call it inside a read transaction on a file without a WAL. NULL if it can't be done. */
struct snapshot *snapshot_start(struct store *store);
/* Call it before that transaction ends. Accepts NULL. */
void snapshot_free(struct snapshot *snapshot);
