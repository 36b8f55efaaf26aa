/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The atomic operations that programs may use. Before Linux 5.12 the only atomic instruction is an
 * addition that returns nothing. The daemon allows such a kernel on x86 alone, where that addition
 * is a full barrier and stores keep their order.
 */
#pragma once

#include "kernel.h"
#include "probes.h"

const volatile struct settings settings SEC(".rodata.settings");

/* Relaxed, or else clang 20 makes it an instruction that fetches. */
#define ATOMIC_ADD(place, amount) ((void)__atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED))

/* Stores a value. Whoever sees it also sees all that was written before. */
#define PUBLISH(place, value)                                                                      \
	do {                                                                                       \
		barrier();                                                                         \
		if (settings.has_atomic_swaps)                                                     \
			__sync_lock_test_and_set(&(place), value);                                 \
		else                                                                               \
			*(volatile typeof(place) *)&(place) = (value);                             \
	} while (0)

/*
 * Sets a word if it is still what it was. All who may do so must name the same `guard`, a counter
 * that is 0 at rest. Where that is needed, this never waits for it, and so can fail although the
 * word is unchanged.
 */
static __always_inline bool replace(uint64_t *word, uint64_t was, uint64_t value, uint32_t *guard)
{
	if (settings.has_atomic_swaps)
		return __sync_val_compare_and_swap(word, was, value) == was;

	ATOMIC_ADD(*guard, 1);
	barrier();

	const bool is_ours = *(volatile uint32_t *)guard == 1 && *(volatile uint64_t *)word == was;

	if (is_ours)
		*(volatile uint64_t *)word = value;
	barrier();
	ATOMIC_ADD(*guard, -1);
	return is_ours;
}

/*
 * Reads a time and clears it, while the daemon may be moving it forward by compare-and-swap. The
 * daemon leaves a time in the future alone, so adding the top bit is as good as a swap.
 */
static __always_inline uint64_t take_time(uint64_t *time_ns)
{
	const uint64_t far_future = 1ULL << 63;

	if (settings.has_atomic_swaps)
		return __sync_lock_test_and_set(time_ns, 0);

	ATOMIC_ADD(*time_ns, far_future);
	barrier();

	const uint64_t taken_ns = *(volatile uint64_t *)time_ns - far_future;

	*(volatile uint64_t *)time_ns = 0;
	return taken_ns;
}
