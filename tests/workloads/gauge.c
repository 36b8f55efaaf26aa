// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: gauge FILE
 *
 * Tells how fast its CPU is from moment to moment. On a shared host that swings by a quarter, with
 * the clock rate and with what runs on the core's other thread. Every 2 ms it times a few short
 * tasks that pass none of the recorder's hooks, and takes each one's median over 50 ms, which an
 * interruption doesn't move. FILE holds doubles: the number of those medians, and for each task the
 * sum of their reciprocals.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	PAUSE_US = 2000,
	ROUNDS = 25,
	LANES = 6,
	MEMORY_BYTES = 1 << 20,
	PIECE_BYTES = 32 << 10,
};

#define KEEP(value) __asm__ volatile("" : "+r"(value) : : "memory")

/* Each step waits for the last, so this follows the clock rate alone. */
static void chain(void)
{
	uint64_t value = 3;

	for (int i = 0; i < 3000; i++) {
		value *= value;
		KEEP(value);
	}
}

/* This fills the core, and so feels its other thread. */
static void lanes(void)
{
	uint64_t values[LANES] = {};

	for (int i = 0; i < 4000; i++) {
#pragma GCC unroll LANES
		for (int lane = 0; lane < LANES; lane++) {
			values[lane] += (uint64_t)i;
			KEEP(values[lane]);
		}
	}
}

static void system_calls(void)
{
	for (int i = 0; i < 40; i++)
		syscall(SYS_getppid);
}

static void stores(void)
{
	static char memory[MEMORY_BYTES];
	static size_t next;
	char *piece = memory + next;

	memset(piece, 1, PIECE_BYTES);
	KEEP(piece);
	next = (next + PIECE_BYTES) % MEMORY_BYTES;
}

static void (*const tasks[])(void) = { chain, lanes, system_calls, stores };
#define TASKS (sizeof(tasks) / sizeof(*tasks))

static double seconds_of(void (*task)(void))
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	task();
	clock_gettime(CLOCK_MONOTONIC, &to);
	return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_nsec - from.tv_nsec) / 1e9;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	const size_t bytes = (1 + TASKS) * sizeof(double);
	const int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT, 0644) : -1;
	double *sums = fd < 0 || ftruncate(fd, (off_t)bytes) < 0
			       ? MAP_FAILED
			       : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (sums == MAP_FAILED)
		err(2, "usage: gauge FILE");
	for (double seconds[TASKS][ROUNDS];; sums[0]++) {
		for (int round = 0; round < ROUNDS; round++, usleep(PAUSE_US))
			for (size_t task = 0; task < TASKS; task++)
				seconds[task][round] = seconds_of(tasks[task]);
		for (size_t task = 0; task < TASKS; task++)
			qsort(seconds[task], ROUNDS, sizeof(double), by_value);
		for (size_t task = 0; task < TASKS; task++)
			sums[1 + task] += 1 / seconds[task][ROUNDS / 2];
	}
}
