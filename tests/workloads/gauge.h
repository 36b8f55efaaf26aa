/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts a load's operations, and tells how fast its CPU was meanwhile. On a shared host that jumps
 * by a quarter every few milliseconds, with what runs on the core's other thread. So every 0.1 ms
 * or so the load times two short tasks that pass none of the recorder's hooks. The median of the
 * last five counts, which an interruption doesn't move.
 */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	GAUGE_TASKS = 2,
	GAUGE_RECENT = 5,
	GAUGE_LANES = 6,
};

/* Running totals, in the file that $GAUGE names. */
struct gauge {
	uint64_t ops;
	uint64_t steps;
	uint64_t task_ns[GAUGE_TASKS];
};

static inline uint64_t ns_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline struct gauge *gauge_map(void)
{
	const int fd = open(getenv("GAUGE") ?: "", O_RDWR | O_CREAT, 0644);
	void *gauge = fd < 0 || ftruncate(fd, sizeof(struct gauge)) < 0
			      ? MAP_FAILED
			      : mmap(NULL, sizeof(struct gauge), PROT_WRITE, MAP_SHARED, fd, 0);

	if (gauge == MAP_FAILED)
		err(1, "cannot map the file that $GAUGE names");
	return gauge;
}

static inline void gauge_fill_the_core(void)
{
	uint64_t values[GAUGE_LANES] = {};

	for (uint64_t i = 0; i < 2000; i++) {
#pragma GCC unroll 6
		for (int lane = 0; lane < GAUGE_LANES; lane++) {
			values[lane] ^= i;
			__asm__ volatile("" : "+r"(values[lane]));
		}
	}
}

static inline void gauge_call_the_kernel(void)
{
	for (int i = 0; i < 16; i++)
		syscall(SYS_getppid);
}

static inline uint64_t gauge_median(const uint64_t values[GAUGE_RECENT])
{
	uint64_t median = UINT64_MAX;

	for (int i = 0; i < GAUGE_RECENT; i++) {
		int no_larger = 0;

		for (int j = 0; j < GAUGE_RECENT; j++)
			no_larger += values[j] <= values[i];
		if (no_larger > GAUGE_RECENT / 2 && values[i] < median)
			median = values[i];
	}
	return median;
}

/* For one thread, after so many operations. */
static inline void gauge_step(struct gauge *gauge, uint64_t ops)
{
	static void (*const tasks[GAUGE_TASKS])(void) = { gauge_fill_the_core,
							  gauge_call_the_kernel };
	static uint64_t recent_ns[GAUGE_TASKS][GAUGE_RECENT];

	for (int task = 0; task < GAUGE_TASKS; task++) {
		const uint64_t before_ns = ns_on(CLOCK_MONOTONIC);

		tasks[task]();
		recent_ns[task][gauge->steps % GAUGE_RECENT] = ns_on(CLOCK_MONOTONIC) - before_ns;
		gauge->task_ns[task] += gauge_median(recent_ns[task]);
	}
	gauge->steps++;
	gauge->ops += ops;
}
