/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Deleting runs, inside the caller's transaction. store_tidy() then gives the room back. */
#pragma once

#include "store/store.h"

#define KEEP_IDLE_DEFAULT_NS (NS_PER_S * 7 * 86400)

/* Refuses a run that is being recorded. Its id is never used again. */
int store_run_delete(struct store *store, int64_t run_id);
/* After deleting runs: drops the series and scopes that no run has any more. */
int store_drop_unused(struct store *store);
/* Does both for one idle run that ended before then. Returns 1, or 0 if there is none. */
int store_prune_idle(struct store *store, double before_unix_seconds);
