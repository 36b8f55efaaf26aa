/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Step 2 of profiling: from what was sampled of a thread to the addresses on its call stack. */
#pragma once

#include "store/profile.h"

struct call_frame {
	uint64_t address;
	bool kernel;
	bool returns; /* a return address, rather than where the thread was interrupted */
};

struct call_stack {
	unsigned int depth;
	struct call_frame frames[STACK_MAX_DEPTH]; /* leaf first */
};

/*
 * Takes apart a call chain that the kernel made from frame pointers: addresses, leaf first, after
 * a PERF_CONTEXT_* marker for each part. It ends at a part that is neither the kernel's nor the
 * process's. In code without frame pointers, the addresses after the first may be anything.
 */
void unwind_call_chain(const uint64_t *chain, uint64_t length, struct call_stack *stack);
