/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Step 3 of profiling: from the addresses of a call stack to functions and objects. */
#pragma once

#include "profiler/unwind.h"
#include "symbols/processes.h"

/*
 * Puts frames of `profile` just before `end`, root first, and returns how many: the stack's depth,
 * and FUNCTION_CUT_SHORT above it if it is that. The file that the process was running is noted in
 * the profile.
 */
unsigned int naming_stack(const struct call_stack *stack, struct processes *processes,
			  struct thread_id thread, struct profile *profile,
			  const struct frame **end);
