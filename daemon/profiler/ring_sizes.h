/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the memory for perf's buffers is divided. Each sample takes the full room for its stack. */
#pragma once

#include "base/base.h"

struct ring_sizes {
	size_t tasks_bytes; /* of each CPU's two rings; powers of two */
	size_t samples_bytes;
	size_t stack_bytes; /* that a sample copies at most */
};

/*
 * `stack_bytes` is what the user asked for, or 0. `most_bytes` limits a ring of samples where the
 * kernel has refused more, and is otherwise SIZE_MAX.
 */
struct ring_sizes ring_sizes_plan(unsigned int hz, unsigned int cpus, size_t stack_bytes,
				  size_t most_bytes);
