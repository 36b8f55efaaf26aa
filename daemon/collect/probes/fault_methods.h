/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which programs time page faults, and tell their kinds, on the running kernel. */
#pragma once

#include "collect/probes/probe.h"
#include "collect/probes/skipped_hooks.h"

struct fault_probes {
	struct probe *all;   /* NULL if faults can't be timed */
	struct probe *kinds; /* NULL if they can't be told apart */
	bool retries_count;  /* the kernel's pgfault counts a fault again when it is retried */
};

struct fault_probes fault_probes_open(struct ebpf_context *ebpf);
/* Since they were loaded. */
struct skipped_hooks fault_probes_skipped(const struct fault_probes *probes);
