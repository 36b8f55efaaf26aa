/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often lru_lock is taken, from a probe that is sampled when that is too often. */
#pragma once

#include "collect/probes/probe.h"

/* Keeps the probe within the budget, and adds the step that records its counts. */
void lock_acquisitions_follow(struct ebpf_context *ebpf, struct probe *probe);
