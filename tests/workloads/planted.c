// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A closed loop whose every op does a little of each thing that is named, beside threads that only
 * doze. Each thing has a function of its own. It prints its rate, and what it timed itself.
 *
 * usage: planted [KEY=NUMBER]...
 *   seconds threads dozers       the shape of the run
 *   stop                         with 1, it stops itself before its work, until SIGCONT
 *   spin dearer locked           thousands of steps of work: always, in addition, under a mutex
 *   faults fsyncs reads          new pages; calls of fdatasync; direct reads of 64 KiB
 *   sleep                        microseconds
 *   memory mapped dirty          pages that an op touches of `mib` of anonymous memory, reads of
 *                                such a mapped file, or writes to such a file
 *   twice                        pages of a sparse file that an op reads twice, and then drops
 * Files are made in the working directory.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Each keeps a frame of its own: it is not inlined, and ends in no tail call. */
#define PLANTED __attribute__((noinline)) static void
#define KEEP_FRAME() __asm__ volatile("")

enum {
	READ_BYTES = 65536,
	THREADS_MAX = 64
};

enum key {
	SECONDS,
	THREADS,
	DOZERS,
	SPIN,
	DEARER,
	LOCKED,
	FAULTS,
	FSYNCS,
	READS,
	SLEEP,
	MEMORY,
	MAPPED,
	DIRTY,
	TWICE,
	MIB,
	STOP,
	KEYS
};

static const char *const names[KEYS] = { "seconds", "threads", "dozers", "spin",
					 "dearer",  "locked",  "faults", "fsyncs",
					 "reads",   "sleep",   "memory", "mapped",
					 "dirty",   "twice",   "mib",	 "stop" };
static double given[KEYS] = { [SECONDS] = 3, [THREADS] = 1, [DOZERS] = 3, [SPIN] = 50, [MIB] = 8 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static atomic_ulong ops, slept_ns, synced_ns;
static size_t page, pages;
static int file;
static volatile char *region;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void need(bool is_fine, const char *what)
{
	if (!is_fine) {
		perror(what);
		exit(1);
	}
}

__attribute__((always_inline)) static inline void work(double thousands, uint64_t factor)
{
	uint64_t value = 1;

	for (long step = (long)(1000 * thousands); step > 0; step--) {
		value = value * factor + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

PLANTED usual_work(void)
{
	work(given[SPIN], 6364136223846793005U);
}

PLANTED dearer_work(void)
{
	work(given[DEARER], 2862933555777941757U);
}

PLANTED work_under_mutex(void)
{
	pthread_mutex_lock(&mutex);
	work(given[LOCKED], 3202034522624059733U);
	pthread_mutex_unlock(&mutex);
	KEEP_FRAME();
}

PLANTED touch_new_pages(volatile char *own)
{
	for (size_t i = 0; i < given[FAULTS]; i++)
		own[i * page] = 1;
	madvise((void *)own, (size_t)given[FAULTS] * page, MADV_DONTNEED);
	KEEP_FRAME();
}

PLANTED commit_to_disk(const void *buffer)
{
	need(pwrite(file, buffer, page, 0) > 0, "write");

	const uint64_t before_ns = now_ns();

	need(fdatasync(file) == 0, "fdatasync");
	synced_ns += now_ns() - before_ns;
}

PLANTED read_directly(void *buffer, unsigned int *seed)
{
	const off_t place = (off_t)(rand_r(seed) % (pages * page / READ_BYTES)) * READ_BYTES;

	need(pread(file, buffer, READ_BYTES, place) == READ_BYTES, "read");
}

PLANTED take_a_nap(void)
{
	const uint64_t before_ns = now_ns();

	usleep((useconds_t)given[SLEEP]);
	slept_ns += now_ns() - before_ns;
}

PLANTED touch_old_pages(unsigned int *seed)
{
	for (int i = 0; i < given[MEMORY]; i++)
		region[rand_r(seed) % pages * page]++;
}

PLANTED read_mapped_file(unsigned int *seed)
{
	for (int i = 0; i < given[MAPPED]; i++)
		(void)region[rand_r(seed) % pages * page];
}

PLANTED dirty_pages(const void *buffer, unsigned int *seed)
{
	for (int i = 0; i < given[DIRTY]; i++)
		need(pwrite(file, buffer, page, (off_t)(rand_r(seed) % pages * page)) > 0, "write");
}

PLANTED read_twice(int holes, void *buffer)
{
	for (int pass = 0; pass < 2; pass++)
		for (off_t at = 0; at < (off_t)(given[TWICE] * page); at += READ_BYTES)
			need(pread(holes, buffer, READ_BYTES, at) > 0, "read");
	posix_fadvise(holes, 0, 0, POSIX_FADV_DONTNEED);
	KEEP_FRAME();
}

/* Without readahead its folios are small on every kernel. */
static int open_holes(void)
{
	const int holes = open(".", O_RDWR | O_TMPFILE, 0600);

	need(holes >= 0 && ftruncate(holes, (off_t)(given[TWICE] * page)) == 0, "a sparse file");
	posix_fadvise(holes, 0, 0, POSIX_FADV_RANDOM);
	return holes;
}

static void *map(size_t count, int fd)
{
	void *memory = mmap(NULL, count * page, fd < 0 ? PROT_READ | PROT_WRITE : PROT_READ,
			    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	need(memory != MAP_FAILED, "mmap");
	madvise(memory, count * page, MADV_NOHUGEPAGE);
	madvise(memory, count * page, MADV_RANDOM);
	return memory;
}

static void *run_ops(void *unused)
{
	char *own = map((size_t)given[FAULTS] + 1, -1), *buffer = map(READ_BYTES / page, -1);
	unsigned int seed = (unsigned int)gettid();
	const int holes = given[TWICE] > 0 ? open_holes() : -1;

	for (; !is_over; ops++) {
		usual_work();
		dearer_work();
		if (given[LOCKED] > 0)
			work_under_mutex();
		if (given[FAULTS] > 0)
			touch_new_pages(own);
		for (int i = 0; i < given[FSYNCS]; i++)
			commit_to_disk(buffer);
		for (int i = 0; i < given[READS]; i++)
			read_directly(buffer, &seed);
		if (given[SLEEP] > 0)
			take_a_nap();
		touch_old_pages(&seed);
		read_mapped_file(&seed);
		dirty_pages(buffer, &seed);
		if (holes >= 0)
			read_twice(holes, buffer);
	}
	return unused;
}

static void *doze(void *unused)
{
	while (!is_over)
		usleep(100000);
	return unused;
}

static void parse(const char *word)
{
	for (enum key key = 0; key < KEYS; key++) {
		const size_t length = strlen(names[key]);

		if (!strncmp(word, names[key], length) && word[length] == '=') {
			given[key] = strtod(word + length + 1, NULL);
			return;
		}
	}
	fprintf(stderr, "planted: '%s' is not KEY=NUMBER with a known key\n", word);
	exit(2);
}

/* It is kept, so that only the first run takes time to fill it. */
static void open_file(void)
{
	const char *block = map(1, -1);

	file = open("planted.data", O_RDWR | O_CREAT, 0600);
	need(file >= 0, "planted.data");
	while (lseek(file, 0, SEEK_END) < (off_t)(pages * page))
		need(write(file, block, page) > 0, "write");
	need(fdatasync(file) == 0, "fdatasync");
	need(!given[READS] || fcntl(file, F_SETFL, O_DIRECT) == 0, "O_DIRECT");
}

int main(int count, char **words)
{
	pthread_t threads[THREADS_MAX], dozer;

	for (int i = 1; i < count; i++)
		parse(words[i]);
	page = (size_t)getpagesize();
	pages = ((size_t)given[MIB] << 20) / page;
	if (given[FSYNCS] + given[READS] + given[MAPPED] + given[DIRTY] > 0)
		open_file();
	region = map(pages, given[MAPPED] > 0 ? file : -1);
	for (size_t i = 0; given[MEMORY] > 0 && i < pages; i++)
		region[i * page] = 1;
	for (int i = 0; i < given[DOZERS]; i++)
		need(!pthread_create(&dozer, NULL, doze, NULL), "thread");
	if (given[STOP] > 0)
		raise(SIGSTOP);

	const int workers = given[THREADS] < THREADS_MAX ? (int)given[THREADS] : THREADS_MAX;
	const uint64_t start_ns = now_ns();

	for (int i = 0; i < workers; i++)
		need(!pthread_create(&threads[i], NULL, run_ops, NULL), "thread");
	puts("ready");
	fflush(stdout);
	usleep((useconds_t)(given[SECONDS] * 1e6));
	is_over = true;
	for (int i = 0; i < workers; i++)
		pthread_join(threads[i], NULL);

	struct rusage usage;

	need(!getrusage(RUSAGE_SELF, &usage), "getrusage");
	printf("rate %.3f ops %lu slept_ns %lu synced_ns %lu user_us %ld\n",
	       (double)ops * 1e9 / (double)(now_ns() - start_ns), ops, slept_ns, synced_ns,
	       usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec);
	return 0;
}
