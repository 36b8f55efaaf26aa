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
 * Sets a word that is 0. All who may set it must name the same `guard`, a counter that is 0 at
 * rest. Where that is needed, this never waits for it, and so can fail although the word stays 0.
 */
static __always_inline bool claim(uint64_t *word, uint64_t value, uint32_t *guard)
{
	if (settings.has_atomic_swaps)
		return !__sync_val_compare_and_swap(word, 0, value);

	ATOMIC_ADD(*guard, 1);
	barrier();

	const bool is_ours = *(volatile uint32_t *)guard == 1 && !*(volatile uint64_t *)word;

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

/* Clears a time if it is still what it was. Of several who try, at most one succeeds. */
static __always_inline bool take_time_if(uint64_t *time_ns, uint64_t was_ns)
{
	if (settings.has_atomic_swaps)
		return __sync_val_compare_and_swap(time_ns, was_ns, 0) == was_ns;
	return take_time(time_ns) == was_ns;
}
