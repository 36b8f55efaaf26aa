/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts one scope's page faults, seen and estimated, into their series. */
#pragma once

#include "collect/probes/estimate.h"
#include "collect/probes/rollup.h"

/* The rollup of the fault metrics, with those measured that the probes can tell. */
struct rollup *fault_rollup_new(struct ebpf_context *ebpf, bool tells_kinds);

struct fault_margins;

/* One scope. Starts zeroed but for the first four. */
struct fault_series {
	struct sampler *sampler;
	struct rollup *rollup;
	const char *scope;
	bool tells_kinds;
	struct fault_amounts seen;     /* in this sample */
	struct fault_margins *margins; /* NULL until a value has had any */
};

void fault_series_add_seen(struct fault_series *series, const struct aggregate *aggregate);
/* Ends a sample throughout which the probe was attached. */
void fault_series_put_exact(struct fault_series *series, const struct kernel_faults *kernel,
			    const struct skipped_hooks *skipped);
/* Ends any other. */
void fault_series_put_estimate(struct fault_series *series, const struct estimate *estimate,
			       const struct kernel_faults *kernel);
void fault_series_clear(struct fault_series *series);
