/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Step 2 of profiling: from what was sampled of a thread to the addresses on its call stack. It
 * reads nothing but the copies that it is given, wherever those came from.
 */
#pragma once

#include "store/profile.h"
#include "symbols/unwind_rules.h"

enum {
	UNWIND_MAX_DEPTH = 1024
};

struct call_frame {
	uint64_t address;
	bool kernel;
	bool returns; /* a return address, rather than where the thread was interrupted */
};

struct call_stack {
	unsigned int depth;
	struct call_frame frames[UNWIND_MAX_DEPTH]; /* leaf first */
	bool cut_short; /* the last frame is in user space, and has callers that were not found */
};

/* A thread in user space, as it was at one moment. */
struct thread_state {
	uint64_t registers[REGISTERS];
	const void *stack; /* a copy, from its stack pointer up */
	size_t stack_bytes;
};

struct thread_sample {
	/*
	 * A call chain that the kernel made from frame pointers: addresses, leaf first, after a
	 * PERF_CONTEXT_* marker for each part. It ends at a part that is neither the kernel's nor
	 * the process's. Without a part for the process, the stack has no user frames.
	 */
	const uint64_t *chain;
	uint64_t length;
	const struct thread_state *user; /* NULL if unknown, as in a 32-bit process */
};

/*
 * The rules at an address, valid until the next call; NULL if it is in none of the thread's code.
 */
typedef const struct unwind_rules *rules_finder(uint64_t address, void *context);

/*
 * Follows the rules, and the frame pointer in code that has none. Past the end of the copy, it
 * goes on with the chain for as long as the rules say that this skips no caller. The kernel
 * ends that chain at kernel.perf_event_max_stack frames, and at a page that is swapped out.
 */
void unwind_sample(const struct thread_sample *sample, rules_finder *find, void *context,
		   struct call_stack *stack);
