/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a hot probe within the overhead budget, on a thread of its own, since attaching blocks. */
#pragma once

#include "collect/probes/fault_counter.h"
#include "collect/probes/probe.h"

struct governor;

/*
 * Opens the group's gate, and takes over the probes' paced programs and the counter; `second` and
 * `counter` may be NULL. With the budget off, the programs just stay attached. The collector owns
 * it, and stops it before the probes.
 */
struct governor *governor_start(struct ebpf_context *ebpf, enum probe_group group,
				struct probe *first, struct probe *second,
				struct fault_counter *counter);

/* From the sampling thread, once a sample. It never waits for attaching. */
void governor_sample(struct governor *governor, struct window_log *log);
