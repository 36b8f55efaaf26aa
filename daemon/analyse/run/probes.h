/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run noted of one of its probes. */
#pragma once

#include "store/facts.h"

/* One that the run doesn't list is unavailable, without a name or a reason. For any thread. */
int probe_status_read(struct store *store, const struct run *run, const char *name,
		      struct probe_status *status);
