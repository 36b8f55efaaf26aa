/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes what the programs have counted out of their tables, while they go on counting. */
#pragma once

#include "collect/probes/ebpf.h"

/* The range of families that one source reads. */
struct readout {
	enum family first;
	enum family last;
	uint64_t retired_ns; /* when its aggregates were last retired */
};

typedef void aggregate_visitor(const struct aggregate *aggregate, void *context);

/*
 * Visits what each aggregate has gained since the last call, and the time that each running timer
 * has. A key may be visited many times. Aggregates that are no longer used become free.
 */
void readout_take(struct readout *readout, const struct ebpf_context *ebpf, uint64_t now_ns,
		  aggregate_visitor *visit, void *context);
