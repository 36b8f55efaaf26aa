/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel's counters meant in a run, also if it was recorded before that was noted. */
#pragma once

#include "store/store.h"

/*
 * The run's COUNTER_PGSCAN_DIRECT (see collect/environment/counters.h), from its environment or
 * else from its series. NULL if neither tells.
 */
int counter_meaning_of_pgscan_direct(struct store *store, const struct run *run,
				     const char **meaning);
/* Whether that is PGSCAN_DIRECT_WITH_LIMITS. */
int counter_meaning_has_limits(struct store *store, const struct run *run, bool *has_limits);
