// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads of one process that map memory, fill it and unmap it, and so fight over its mmap_lock
 * and over zone->lock. It prints how many rounds they did in a second.
 *
 * usage: mappers THREADS ROUNDS KILOBYTES
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define THREADS_MAX 64

static size_t rounds, bytes;

static void *map_and_unmap(void *unused)
{
	for (size_t round = 0; round < rounds; round++) {
		void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		if (memory == MAP_FAILED || munmap(memory, bytes) < 0)
			err(1, "mmap");
	}
	return unused;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	const size_t count = argc == 4 ? strtoul(argv[1], NULL, 10) : 0;
	const double start = seconds();
	pthread_t threads[THREADS_MAX];

	if (!count || count > THREADS_MAX)
		errx(2, "usage: mappers THREADS ROUNDS KILOBYTES");
	rounds = strtoul(argv[2], NULL, 10);
	bytes = strtoul(argv[3], NULL, 10) << 10;
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, map_and_unmap, NULL) != 0)
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("rate %.0f\n", (double)(count * rounds) / (seconds() - start));
	return 0;
}
