/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The longest stalls, as `stall` events. */
#pragma once

#include "collect/probes/ebpf.h"

/*
 * Adds a step that takes the stalls that programs have kept, about once a second and at the end of
 * each phase. Of those it keeps the LONGEST_STALLS longest, and the longest of each family.
 */
void stall_events_follow(struct ebpf_context *ebpf);
