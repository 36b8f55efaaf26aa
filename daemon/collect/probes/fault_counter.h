/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's count of page faults between samples, which costs the workload nothing. */
#pragma once

#include "collect/probes/window_log.h"
#include "collect/text_file.h"

/* For one thread at a time. */
struct fault_counter;

/* With `retries_count`, the kernel counts a fault again when it has waited for a disk. */
struct fault_counter *fault_counter_new(const struct collect_options *options, bool retries_count);
/* Accepts NULL. */
void fault_counter_free(struct fault_counter *counter);

/* The counts since boot. False if they can't be read. */
bool fault_counter_read(struct fault_counter *counter, struct fault_counts *counts);
/*
 * Whether, at the last reading, minor faults could be other than their mappings suggest: pages were
 * in the swap cache, or the kernel had been balancing NUMA nodes.
 */
bool fault_counter_doubts_mappings(const struct fault_counter *counter);
