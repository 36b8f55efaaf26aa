// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes to every page of some anonymous memory, several times over, and then splits the folio at
 * every `STEP`th 64 KiB of it. One page in 16 holds noise, which no compressor can shrink.
 *
 * usage: folios MEGABYTES PASSES [STEP]
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FOLIO_BYTES ((size_t)64 << 10)
#define HUGE_BYTES ((size_t)2 << 20)
#define NOISY_ONE_IN 16

static void fill(volatile uint64_t *page, size_t words, uint64_t seed)
{
	for (size_t i = 0; i < words; i++) {
		seed = seed * 6364136223846793005 + 1442695040888963407;
		page[i] = seed ^ seed >> 32;
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: folios MEGABYTES PASSES [STEP]");

	const size_t bytes = strtoul(argv[1], NULL, 10) << 20, page_bytes = getpagesize();
	const size_t passes = strtoul(argv[2], NULL, 10),
		     step = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	char *memory = mmap(NULL, bytes + HUGE_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	memory += -(uintptr_t)memory % HUGE_BYTES;
	/* This fails only on a kernel without huge pages. */
	madvise(memory, bytes, MADV_HUGEPAGE);
	for (size_t pass = 0; pass < passes; pass++)
		for (size_t page = 0; page < bytes / page_bytes; page++)
			fill((void *)(memory + page * page_bytes),
			     (pass || page % NOISY_ONE_IN ? 64 : page_bytes) / sizeof(uint64_t),
			     page + pass);
	/* Advice for a part of a folio splits it. */
	for (size_t at = 0; step && at < bytes; at += step * FOLIO_BYTES)
		if (madvise(memory + at, page_bytes, MADV_COLD) < 0)
			err(1, "madvise");
	return 0;
}
