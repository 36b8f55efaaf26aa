// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/ring_sizes.h"

#define KIB ((size_t)1024)
#define TASKS_MIN_BYTES (32 * KIB)
#define TASKS_MAX_BYTES (128 * KIB)
#define ALL_TASKS_BYTES (8 * KIB * KIB)
/* A ring of samples may have its share of this, and on a large machine at least the next. */
#define ALL_SAMPLES_BYTES (16 * KIB * KIB)
#define SAMPLES_FAIR_BYTES (256 * KIB)
/* That is four times as much above this rate, and where the user has chosen the stack's size. */
#define USUAL_HZ 100
#define SAMPLES_MIN_BYTES (128 * KIB)
#define SAMPLES_MAX_BYTES (8 * KIB * KIB)
#define STACK_MAX_BYTES (32 * KIB)
#define STACK_USUAL_BYTES (8 * KIB)
#define STACK_MIN_BYTES KIB
/* The registers, and a chain of some 50 frames. */
#define SAMPLE_REST_BYTES 700
/* A ring that holds this long is read by the timer, before it is half full. */
#define AMPLE_S 0.55
/* A stack is larger than usual only if the ring still holds this long. */
#define ENOUGH_S 0.3
/* One that holds less would overflow whenever its reader has to wait for a CPU. */
#define LEAST_S 0.1

static double seconds_held(const struct ring_sizes *sizes, unsigned int hz)
{
	return (double)sizes->samples_bytes / (double)(sizes->stack_bytes + SAMPLE_REST_BYTES) / hz;
}

struct ring_sizes ring_sizes_plan(unsigned int hz, unsigned int cpus, size_t stack_bytes,
				  size_t most_bytes)
{
	struct ring_sizes sizes = { TASKS_MAX_BYTES, SAMPLES_MAX_BYTES,
				    stack_bytes ?: STACK_MAX_BYTES };
	const size_t share = MAX(SAMPLES_FAIR_BYTES * (stack_bytes || hz > USUAL_HZ ? 4 : 1),
				 ALL_SAMPLES_BYTES / cpus);

	while (sizes.tasks_bytes > TASKS_MIN_BYTES && sizes.tasks_bytes * cpus > ALL_TASKS_BYTES)
		sizes.tasks_bytes /= 2;
	while (sizes.samples_bytes > MAX(SAMPLES_MIN_BYTES, MIN(share, most_bytes)))
		sizes.samples_bytes /= 2;
	while (!stack_bytes && sizes.stack_bytes > STACK_MIN_BYTES &&
	       seconds_held(&sizes, hz) <
		       (sizes.stack_bytes > STACK_USUAL_BYTES ? ENOUGH_S : LEAST_S))
		sizes.stack_bytes /= 2;
	while (sizes.samples_bytes > MAX(SAMPLES_MIN_BYTES, 8 * sizes.stack_bytes) &&
	       seconds_held(&sizes, hz) >= 2 * AMPLE_S)
		sizes.samples_bytes /= 2;
	return sizes;
}
