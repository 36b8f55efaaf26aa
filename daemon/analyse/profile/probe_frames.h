/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's BPF programs run within the machine's own stacks, under names that vary. */
#pragma once

#include "store/profile.h"

#define FUNCTION_PROBES "[recorder: probes]"

/*
 * If the profile has such frames, each program, with the kernel code that calls it and that it
 * calls, becomes the one kernel frame FUNCTION_PROBES. A trampoline that only passes a call on is
 * left out. See profile_shorten_stacks().
 */
void profile_fold_probes(struct profile *profile);

/* Whether a kernel function is a BPF program, or is only there to call the probes of a hook. */
bool function_runs_probes(const char *function);
