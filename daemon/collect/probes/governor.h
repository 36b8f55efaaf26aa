/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a hot probe within the overhead budget, on a thread of its own, since attaching blocks. */
#pragma once

#include "collect/probes/probe.h"

/* How a sample's time was divided, by the state of the probe's gate. */
struct gate_times {
	uint64_t exact_ns;  /* every event was seen */
	uint64_t window_ns; /* events were seen as a sample of those in the blind time */
	uint64_t blind_ns;
};

struct governor;

/*
 * Opens the group's gate, and takes over the probes' paced programs; `second` may be NULL. With
 * the budget off, they just stay attached. The collector owns it, and stops it before the probes.
 */
struct governor *governor_start(struct ebpf_context *ebpf, enum probe_group group,
				struct probe *first, struct probe *second);

/* From the sampling thread, once a sample. It never waits for attaching. */
struct gate_times governor_sample(struct governor *governor);
