// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads that go on until they are ended, for measuring what a recorder takes from them.
 *
 * usage: steady faults          first touches of anonymous pages
 *        steady pingpong        two processes that pass a byte to and fro through pipes
 *        steady mappers         two threads that map, touch and unmap memory
 *        steady sleepers COUNT  so many threads that sleep; prints "ready"
 *        steady thief PERCENT   takes that share of its CPU, in bursts
 *        steady reader FILE...  reads the files once a second, and does nothing else
 * The first three count their operations as gauge.h says.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "gauge.h"

enum {
	PAGES = 64,
	PINGS = 16,
	SLEEPER_STACK_BYTES = 256 * 1024,
	THIEF_PERIOD_US = 50000,
};

static void faults(char **words __attribute__((unused)))
{
	const size_t page = (size_t)getpagesize();
	struct gauge *gauge = gauge_map();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map memory");
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	while (madvise(memory, PAGES * page, MADV_DONTNEED) == 0) {
		for (size_t i = 0; i < PAGES; i++)
			memory[i * page] = 1;
		gauge_step(gauge, PAGES);
	}
}

static void pingpong(char **words __attribute__((unused)))
{
	struct gauge *gauge = gauge_map();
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
	for (uint64_t pings = 1; write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;
	     pings++)
		if (pings % PINGS == 0)
			gauge_step(gauge, PINGS);
}

static uint64_t mappings;

/* The thread that has the gauge counts for both. */
static void *map_and_unmap(void *gauge)
{
	const size_t page = (size_t)getpagesize(), bytes = PAGES * page;

	for (char *memory; (memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED;
	     munmap(memory, bytes)) {
		for (size_t at = 0; at < bytes; at += page)
			memory[at] = 1;
		__atomic_add_fetch(&mappings, 1, __ATOMIC_RELAXED);
		if (gauge)
			gauge_step(gauge, __atomic_exchange_n(&mappings, 0, __ATOMIC_RELAXED));
	}
	return NULL;
}

static void mappers(char **words __attribute__((unused)))
{
	pthread_t other;

	if (pthread_create(&other, NULL, map_and_unmap, NULL) == 0)
		map_and_unmap(gauge_map());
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
	struct rlimit files = {};

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	const int first = open(*paths, O_RDONLY);
	int last = first;

	while (*++paths && last >= 0)
		last = open(*paths, O_RDONLY);
	while (last >= 0 && sleep(1) == 0)
		for (int fd = first; fd <= last; fd++)
			if (pread(fd, text, sizeof(text), 0) < 0)
				*text = '\0';
}

/* By its own CPU time, which has the cost of waking in it. */
static void thief(char **words)
{
	const double share = strtod(*words, NULL) / 100;
	const uint64_t began_ns = ns_on(CLOCK_MONOTONIC), used_ns = ns_on(CLOCK_THREAD_CPUTIME_ID);

	while (usleep(THIEF_PERIOD_US) == 0)
		while ((double)(ns_on(CLOCK_THREAD_CPUTIME_ID) - used_ns) <
		       share * (double)(ns_on(CLOCK_MONOTONIC) - began_ns))
			;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **words);
		int words; /* at least */
	} loads[] = {
		{ "faults", faults },  { "pingpong", pingpong }, { "sleepers", sleepers, 1 },
		{ "thief", thief, 1 }, { "mappers", mappers },	 { "reader", reader, 1 },
	};

	for (size_t i = 0; argc >= 2 && i < sizeof(loads) / sizeof(*loads); i++) {
		if (strcmp(argv[1], loads[i].name) == 0 && argc - 2 >= loads[i].words) {
			loads[i].run(argv + 2);
			err(1, "%s stopped", argv[1]);
		}
	}
	errx(2,
	     "usage: steady faults|pingpong|mappers, sleepers COUNT, thief PERCENT or reader FILE...");
}
