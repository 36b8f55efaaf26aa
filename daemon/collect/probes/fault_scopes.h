/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From what the fault programs saw in a sample to the series of the system and of each cgroup. */
#pragma once

#include "collect/probes/fault_series.h"

struct fault_scopes;

/* The collector owns it. With `retries_count`, the kernel counts a retried fault again. */
struct fault_scopes *fault_scopes_new(struct ebpf_context *ebpf, struct rollup *rollup,
				      bool tells_kinds, bool retries_count);

/* Takes an array of `struct aggregate`. vmstat and memcg must have put their counts already. */
void fault_scopes_sample(struct fault_scopes *faults, const struct window_log *log,
			 const GArray *aggregates, struct skipped_hooks skipped);
