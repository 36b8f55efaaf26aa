// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads that go on until they are ended, for measuring what a recorder takes from them.
 *
 * usage: steady faults FILE     first touches of anonymous pages
 *        steady pingpong FILE   two processes that pass a byte to and fro through pipes
 *        steady mappers FILE    two threads that map, touch and unmap memory
 *        steady sleepers COUNT  so many threads that sleep; prints "ready"
 *        steady thief PERCENT   takes that share of its CPU, in bursts
 *        steady reader FILE...  reads the files once a second, and does nothing else
 * The first three keep their count of operations in the 8 bytes of FILE.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGES = 256,
	MAPPED_PAGES = 64,
	SLEEPER_STACK_BYTES = 256 * 1024,
	THIEF_PERIOD_US = 50000,
};

static volatile uint64_t *map_count(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT, 0644);
	void *count = fd < 0 || ftruncate(fd, sizeof(uint64_t)) < 0
			      ? MAP_FAILED
			      : mmap(NULL, sizeof(uint64_t), PROT_WRITE, MAP_SHARED, fd, 0);

	if (count == MAP_FAILED)
		err(1, "cannot map %s", path);
	return count;
}

static void faults(char **words)
{
	const size_t page = (size_t)getpagesize();
	volatile uint64_t *count = map_count(*words);
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map memory");
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	while (madvise(memory, PAGES * page, MADV_DONTNEED) == 0) {
		for (size_t i = 0; i < PAGES; i++)
			memory[i * page] = 1;
		*count += PAGES;
	}
}

static void pingpong(char **words)
{
	volatile uint64_t *count = map_count(*words);
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) < 0 || pipe(back) < 0)
		err(1, "cannot make pipes");
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	while (write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1)
		++*count;
}

static void *map_and_unmap(void *count)
{
	const size_t page = (size_t)getpagesize(), bytes = MAPPED_PAGES * page;

	for (char *memory; (memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED;
	     munmap(memory, bytes)) {
		for (size_t at = 0; at < bytes; at += page)
			memory[at] = 1;
		__atomic_add_fetch((uint64_t *)count, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void mappers(char **words)
{
	void *count = (void *)map_count(*words);
	pthread_t other;

	if (pthread_create(&other, NULL, map_and_unmap, count) == 0)
		map_and_unmap(count);
}

static void *sleep_for_good(void *unused)
{
	pause();
	return unused;
}

static void sleepers(char **words)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SLEEPER_STACK_BYTES);
	for (long left = strtol(*words, NULL, 10); left > 0; left--)
		if (pthread_create(&thread, &small, sleep_for_good, NULL))
			errx(1, "cannot start the last %ld threads", left);
	puts("ready");
	fflush(stdout);
	pause();
}

static void reader(char **paths)
{
	static char text[16384];
	const int first = open(*paths, O_RDONLY);
	int last = first;

	while (*++paths && last >= 0)
		last = open(*paths, O_RDONLY);
	while (last >= 0 && sleep(1) == 0)
		for (int fd = first; fd <= last; fd++)
			if (pread(fd, text, sizeof(text), 0) < 0)
				*text = '\0';
}

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* By its own CPU time, which has the cost of waking in it. */
static void thief(char **words)
{
	const double share = strtod(*words, NULL) / 100;
	const double began = seconds_on(CLOCK_MONOTONIC),
		     used = seconds_on(CLOCK_THREAD_CPUTIME_ID);

	while (usleep(THIEF_PERIOD_US) == 0)
		while (seconds_on(CLOCK_THREAD_CPUTIME_ID) - used <
		       share * (seconds_on(CLOCK_MONOTONIC) - began))
			;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **words);
	} loads[] = {
		{ "faults", faults }, { "pingpong", pingpong }, { "sleepers", sleepers },
		{ "thief", thief },   { "mappers", mappers },	{ "reader", reader },
	};

	for (size_t i = 0; argc >= 3 && i < sizeof(loads) / sizeof(*loads); i++) {
		if (strcmp(argv[1], loads[i].name) == 0) {
			loads[i].run(argv + 2);
			err(1, "%s stopped", argv[1]);
		}
	}
	errx(2,
	     "usage: steady faults|pingpong|mappers FILE, sleepers COUNT, thief PERCENT or reader FILE...");
}
