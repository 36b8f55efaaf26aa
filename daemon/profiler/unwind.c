// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/unwind.h"

#include <linux/perf_event.h>

void unwind_call_chain(const uint64_t *chain, uint64_t length, struct call_stack *stack)
{
	uint64_t context = 0;

	stack->depth = 0;
	for (uint64_t i = 0; i < length && stack->depth < STACK_MAX_DEPTH; i++) {
		const bool kernel = context == (uint64_t)PERF_CONTEXT_KERNEL;

		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
			context = chain[i];
		else if (kernel || context == (uint64_t)PERF_CONTEXT_USER)
			stack->frames[stack->depth++] =
				(struct call_frame){ chain[i], kernel, chain[i - 1] != context };
		else
			break;
	}
}
