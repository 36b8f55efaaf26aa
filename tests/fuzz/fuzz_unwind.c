// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives one input to all that the ELF reader does, and unwinds the input by its own rules. */
#include "support.h"

#include <fcntl.h>
#include <linux/perf_event.h>

#include "profiler/unwind.h"
#include "symbols/reader/debugdata.h"
#include "symbols/reader/eh_frame.h"

enum {
	MOST_ROWS = 256
};

static const struct unwind_rules *find(uint64_t address, void *table)
{
	static struct unwind_row row;

	eh_frame_row(table, address, &row);
	if (address < UINT64_MAX && (row.range.start > address || row.range.end <= address))
		abort();
	return &row.rules;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(close) int fd = open(fuzz_file(data, size), O_RDONLY),
			  null = open("/dev/null", O_WRONLY);
	scoped(eh_frame_free) struct eh_frame *table = eh_frame_read(fd);
	struct thread_state thread = { .stack = data, .stack_bytes = size };
	static struct call_stack stack;
	struct unwind_row row = {};

	debugdata_unpack(fd, null);
	for (int i = 0; table && i < MOST_ROWS && row.range.end < UINT64_MAX; i++) {
		const uint64_t chain[] = { PERF_CONTEXT_USER, row.range.end, row.range.start };

		thread.registers[REGISTER_PC] = row.range.end;
		thread.registers[REGISTER_FP] = 8 * (uint64_t)i;
		unwind_sample(&(struct thread_sample){ chain, G_N_ELEMENTS(chain), &thread }, find,
			      table, &stack);
		eh_frame_row(table, row.range.end, &row);
	}
	return 0;
}
