// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/fault_counter.h"

#include <unistd.h>

#include "collect/keys.h"

struct fault_counter {
	struct text_file file;
	GString *buffer;
	bool retries_count;
	bool doubts_mappings;
};

struct fault_counter *fault_counter_new(const struct collect_options *options, bool retries_count)
{
	struct fault_counter *counter = NEW(struct fault_counter, 1);
	g_autofree char *proc = g_strconcat(options->root, "/proc", NULL);

	*counter = (struct fault_counter){ text_file_at(proc, "vmstat", true), g_string_new(NULL),
					   retries_count };
	return counter;
}

void fault_counter_free(struct fault_counter *counter)
{
	if (!counter)
		return;
	text_file_clear(&counter->file);
	g_string_free(counter->buffer, true);
	g_free(counter);
}

/* The sum of the lines that start with `start`, which begins with a newline. */
static uint64_t sum_of(const char *text, const char *start)
{
	uint64_t sum = 0;
	struct key_line line;

	while ((text = strstr(text, start))) {
		const char *rest = ++text;

		if (key_line_next(&rest, &line) > 0)
			sum += line.value;
	}
	return sum;
}

bool fault_counter_read(struct fault_counter *counter, struct fault_counts *counts)
{
	const char *text = text_file_read(&counter->file, counter->buffer);
	const uint64_t all = text ? sum_of(text, "\npgfault ") : 0;

	if (!all)
		return false;

	const uint64_t huge = sum_of(text, "\nthp_fault_alloc ");
	/* A huge page is what one page of page table entries would map. */
	const uint64_t in_huge = huge * (getpagesize() / sizeof(uint64_t));
	const uint64_t allocated = sum_of(text, "\npgalloc_");

	counts->major = sum_of(text, "\npgmajfault ");
	counts->allocated = allocated - MIN(allocated, in_huge);
	counts->minor = all - MIN(all, counts->major * (1 + counter->retries_count) + huge);
	counter->doubts_mappings =
		sum_of(text, "\nnr_swapcached ") || sum_of(text, "\nnuma_pte_updates ");
	return true;
}

bool fault_counter_doubts_mappings(const struct fault_counter *counter)
{
	return counter->doubts_mappings;
}
