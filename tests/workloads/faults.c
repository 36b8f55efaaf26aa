// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes a known number of page faults of each kind in turn, and prints the seconds that this took.
 * It reuses a small chunk of memory, however many faults are asked for; thp and the swap kinds
 * take a new one at each step.
 *
 * usage: faults [repeat TIMES] KIND COUNT [KIND COUNT]...
 * KIND is anon, thp, cow, file, major, shmem, swap or shmem-swap; or sleep, with COUNT in us.
 *
 * `file` and `major`, which reads it from the disk, make a temporary file in the current folder;
 * `swap` and `shmem-swap` need swap space. Starting the process takes about a hundred faults more,
 * and `cow` and the swap kinds first fill their chunk.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHUNK_PAGES 2048
#define HUGE_BYTES ((size_t)2 << 20)
#define PAGE_OUT_TRIES 100
#define STEPS_MAX 64

static size_t page_bytes;

static void advise(char *memory, size_t bytes, int advice)
{
	if (madvise(memory, bytes, advice) < 0)
		err(1, "madvise %d", advice);
}

static char *map(size_t bytes, int flags, int fd)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	/* This fails only on a kernel without huge pages. */
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	return memory;
}

static char *map_chunk(int sharing)
{
	return map(CHUNK_PAGES * page_bytes, sharing | MAP_ANONYMOUS, -1);
}

/* Writes to the pages of a chunk, `most` at most. Returns how many. */
__attribute__((noinline)) static size_t touch_pages(volatile char *chunk, size_t most)
{
	const size_t pages = most < CHUNK_PAGES ? most : CHUNK_PAGES;

	for (size_t i = 0; i < pages; i++)
		chunk[i * page_bytes] = 1;
	return pages;
}

/* Goes on from where the last call stopped, up to the chunk's end at most. Returns how many. */
static size_t touch_next(char *chunk, size_t *next, size_t most)
{
	const size_t pages = touch_pages(chunk + *next * page_bytes,
					 most < CHUNK_PAGES - *next ? most : CHUNK_PAGES - *next);

	*next = (*next + pages) % CHUNK_PAGES;
	return pages;
}

static void fault_anon(size_t count)
{
	static char *chunk;
	static size_t next;

	chunk = chunk ?: map_chunk(MAP_PRIVATE);
	while (count) {
		count -= touch_next(chunk, &next, count);
		if (!next)
			advise(chunk, CHUNK_PAGES * page_bytes, MADV_DONTNEED);
	}
}

static void fault_thp(size_t count)
{
	char *huge = map(2 * HUGE_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	huge += -(uintptr_t)huge % HUGE_BYTES;
	advise(huge, HUGE_BYTES, MADV_HUGEPAGE);
	while (count--) {
		touch_pages(huge, 1);
		advise(huge, HUGE_BYTES, MADV_DONTNEED);
	}
}

static pid_t sharer;

static void end_sharer(void)
{
	if (sharer && kill(sharer, SIGKILL) == 0)
		waitpid(sharer, NULL, 0);
	sharer = 0;
}

static void fault_cow(size_t count)
{
	static char *chunk;
	static size_t next;

	if (!chunk) {
		touch_pages(chunk = map_chunk(MAP_PRIVATE), CHUNK_PAGES);
		atexit(end_sharer);
	}
	while (count) {
		if (!sharer && (sharer = fork()) <= 0) {
			if (sharer < 0)
				err(1, "fork");
			_exit(pause());
		}
		count -= touch_next(chunk, &next, count);
		if (!next)
			end_sharer();
	}
}

static char *map_file(int fd, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		if (fd < 0 || pwrite(fd, "x", 1, (off_t)(i * page_bytes)) != 1)
			err(1, "cannot make a file to map");
	return map(pages * page_bytes, MAP_SHARED, fd);
}

/* One page, because the kernel would map the neighbours of a page that is read along with it. */
static void fault_one_page(char *page, size_t count)
{
	while (count--) {
		(void)*(volatile char *)page;
		advise(page, page_bytes, MADV_DONTNEED);
	}
}

static void fault_file(size_t count)
{
	static char *page;

	fault_one_page(page = page ?: map_file(open(".", O_TMPFILE | O_RDWR, 0600), 1), count);
}

static void fault_shmem(size_t count)
{
	static char *page;

	fault_one_page(page = page ?: map_file(memfd_create("faults", 0), 1), count);
}

static void fault_major(size_t count)
{
	static char *page;
	static int fd;

	if (!page) {
		page = map_file(fd = open(".", O_TMPFILE | O_RDWR, 0600), 1);
		advise(page, page_bytes, MADV_RANDOM);
		if (fsync(fd) < 0)
			err(1, "fsync");
	}
	while (count--) {
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
		fault_one_page(page, 1);
	}
}

static void take_no_faults(size_t us)
{
	usleep(us);
}

static size_t swapped_bytes(void)
{
	static char text[4096];
	const int fd = open("/proc/self/smaps_rollup", O_RDONLY);

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		err(1, "/proc/self/smaps_rollup");
	close(fd);

	const char *line = strstr(text, "\nSwap:");

	return line ? strtoull(line + strlen("\nSwap:"), NULL, 10) * 1024 : 0;
}

/* The kernel passes over pages that are busy, so this asks until all have gone. */
static void page_out(char *chunk)
{
	for (int tries = 0; tries < PAGE_OUT_TRIES; tries++) {
		advise(chunk, CHUNK_PAGES * page_bytes, MADV_PAGEOUT);
		if (swapped_bytes() >= CHUNK_PAGES * page_bytes)
			return;
		usleep(20000);
	}
	errx(1, "the pages do not go to swap; is swap on?");
}

static void fault_from_swap(char *chunk, size_t count)
{
	touch_pages(chunk, CHUNK_PAGES);
	while (count) {
		page_out(chunk);
		count -= touch_pages(chunk, count);
	}
}

static void fault_swap(size_t count)
{
	fault_from_swap(map_chunk(MAP_PRIVATE), count);
}

static void fault_shmem_swap(size_t count)
{
	fault_from_swap(map_chunk(MAP_SHARED), count);
}

static const struct {
	const char *name;
	void (*fault)(size_t count);
} kinds[] = {
	{ "anon", fault_anon },	  { "thp", fault_thp },	    { "cow", fault_cow },
	{ "file", fault_file },	  { "major", fault_major }, { "sleep", take_no_faults },
	{ "shmem", fault_shmem }, { "swap", fault_swap },   { "shmem-swap", fault_shmem_swap },
};

static double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

__attribute__((noreturn)) static void usage(void)
{
	errx(2,
	     "usage: faults [repeat TIMES] anon|thp|cow|file|major|shmem|swap|shmem-swap|sleep COUNT...");
}

static size_t count_of(const char *word)
{
	char *end = NULL;
	const long long count = strtoll(word, &end, 10);

	if (count <= 0 || *end)
		usage();
	return count;
}

struct step {
	void (*fault)(size_t count);
	size_t count;
};

static struct step step_of(char *const words[2])
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
		if (strcmp(words[0], kinds[i].name) == 0)
			return (struct step){ kinds[i].fault, count_of(words[1]) };
	usage();
}

int main(int argc, char **argv)
{
	const int first = argc > 3 && strcmp(argv[1], "repeat") == 0 ? 3 : 1;
	const int count = (argc - first) / 2;
	struct step steps[STEPS_MAX];

	if (argc % 2 == 0 || count < 1 || count > STEPS_MAX)
		usage();
	for (int i = 0; i < count; i++)
		steps[i] = step_of(&argv[first + 2 * i]);
	page_bytes = sysconf(_SC_PAGESIZE);

	const double started = now_seconds();

	for (size_t times = first == 3 ? count_of(argv[2]) : 1; times; times--)
		for (int i = 0; i < count; i++)
			steps[i].fault(steps[i].count);
	printf("%.6f\n", now_seconds() - started);
	return 0;
}
