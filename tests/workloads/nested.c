// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: nested MILLISECONDS [CASE]...
 * Takes that much CPU time in each case, or in all of them: each is a call path of a known shape
 * that ends in a function named in_CASE. It is built without frame pointers.
 */
#include <alloca.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline)) static
#else
#define KEPT __attribute__((noipa)) static
#endif
/* After a call, this keeps it from becoming a jump. */
#define KEEP_FRAME(memory) __asm__ volatile("" : : "r"(memory) : "memory")
#define LEAF(name)                                                                                 \
	KEPT void name(void)                                                                       \
	{                                                                                          \
		for (const long end = cpu_ms() + case_ms; cpu_ms() < end;)                         \
			for (unsigned int i = 0; i < 1000000; i++)                                 \
				__asm__ volatile("");                                              \
	}

static long case_ms;
static volatile sig_atomic_t handled;

static long cpu_ms(void)
{
	struct timespec used = {};

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

LEAF(in_plain)
LEAF(in_callback)
LEAF(in_signal)
LEAF(in_thread)
LEAF(in_alloca)
LEAF(in_overload)
LEAF(in_deep)
LEAF(in_hole)

KEPT void middle(void)
{
	char secret[] = "only ever on the stack";

	in_plain();
	KEEP_FRAME(secret);
}

KEPT void plain(void)
{
	middle();
	KEEP_FRAME(0);
}

KEPT int compare(const void *a, const void *b)
{
	in_callback();
	return *(const int *)a - *(const int *)b;
}

KEPT void callback(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare);
	KEEP_FRAME(pair);
}

KEPT void handler(int number)
{
	in_signal();
	handled = number;
}

KEPT void interrupted(void)
{
	while (!handled)
		continue;
}

KEPT void with_signal(void)
{
	signal(SIGVTALRM, handler);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	interrupted();
	KEEP_FRAME(0);
}

KEPT void *thread_main(void *nothing)
{
	in_thread();
	KEEP_FRAME(0);
	return nothing;
}

KEPT void with_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

KEPT void in_vdso(void)
{
	struct timespec now;

	for (const long end = cpu_ms() + case_ms; cpu_ms() < end;)
		for (int i = 0; i < 2000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Much of its time is in the stub that leads to the C library. */
KEPT void in_stub(void)
{
	const char *volatile empty = "";

	for (const long end = cpu_ms() + case_ms; cpu_ms() < end;)
		for (int i = 0; i < 100000; i++)
			KEEP_FRAME(strlen(empty));
}

/* Assembly without a table or a frame. It counts its argument down. */
void in_assembly(long count);
#ifdef __aarch64__
#define COUNT_DOWN "1: subs x0, x0, #1; b.ne 1b; ret"
#else
#define COUNT_DOWN "1: dec %rdi; jnz 1b; ret"
#endif
__asm__(".pushsection .text; .balign 4; .type in_assembly, %function; in_assembly: " COUNT_DOWN
	"; .size in_assembly, . - in_assembly; .popsection");

KEPT void above_assembly(void)
{
	for (const long end = cpu_ms() + case_ms; cpu_ms() < end;)
		in_assembly(1000000);
}

/* Its frame pointer is still in the register, two calls further down. */
KEPT void with_assembly(void)
{
	char *varying = alloca((size_t)case_ms % 64 + 64);

	above_assembly();
	KEEP_FRAME(varying);
}

/* Its frame is of varying size, and more aligned than the stack. */
KEPT void with_alloca(void)
{
	_Alignas(128) char aligned[128] = {};
	char *varying = alloca((size_t)case_ms % 64 + 64);

	KEEP_FRAME(aligned);
	in_alloca();
	KEEP_FRAME(varying);
}

/* In C++ these are overload(char) and overload(int), which have one name in a profile. */
static void overload_of_char(void) __asm__("_Z8overloadc");
static void overload_of_int(void) __asm__("_Z8overloadi");

KEPT void overload_of_char(void)
{
	in_overload();
	KEEP_FRAME(0);
}

KEPT void overload_of_int(void)
{
	overload_of_char();
	KEEP_FRAME(0);
}

KEPT void below_large_frame(void)
{
	in_deep();
	KEEP_FRAME(0);
}

KEPT void deep(void)
{
	char large[40 << 10] = {};

	KEEP_FRAME(large);
	below_large_frame();
	KEEP_FRAME(large);
}

/* A page of its frame is not in memory, and must not come back by being sampled. */
KEPT void hole(void)
{
	const size_t page_bytes = (size_t)getpagesize();
	char *room = alloca(2 * page_bytes), *page = room + -(uintptr_t)room % page_bytes;
	unsigned char resident;

	if (madvise(page, page_bytes, MADV_DONTNEED) < 0)
		err(1, "madvise");
	in_hole();
	if (mincore(page, page_bytes, &resident) < 0 || resident & 1)
		errx(1, "the page is back");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "plain", plain },
		{ "callback", callback },
		{ "signal", with_signal },
		{ "thread", with_thread },
		{ "vdso", in_vdso },
		{ "alloca", with_alloca },
		{ "overload", overload_of_int },
		{ "deep", deep },
		{ "hole", hole },
		{ "stub", in_stub },
		{ "assembly", with_assembly },
	};

	if (argc < 2)
		errx(2, "usage: nested MILLISECONDS [CASE]...");
	case_ms = strtol(argv[1], NULL, 10);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		bool is_chosen = argc == 2;

		for (int word = 2; word < argc; word++)
			is_chosen |= !strcmp(argv[word], cases[i].name);
		if (is_chosen)
			cases[i].run();
	}
	return 0;
}
