// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/spare_cpu.h"

#include <sched.h>

struct spare_cpu {
	struct text_file loadavg;
	GString *buffer;
};

struct spare_cpu *spare_cpu_new(const struct collect_options *options)
{
	struct spare_cpu *spare = NEW(struct spare_cpu, 1);

	*spare = (struct spare_cpu){ text_file_at(options->root, "proc/loadavg", true),
				     g_string_new(NULL) };
	return spare;
}

void spare_cpu_free(struct spare_cpu *spare)
{
	text_file_clear(&spare->loadavg);
	g_string_free(spare->buffer, true);
	g_free(spare);
}

/* They come before the slash in "0.20 0.18 0.12 1/80 11206", and include the reader. */
static uint64_t runnable_threads(const char *loadavg)
{
	const char *slash = loadavg ? strchr(loadavg, '/') : NULL;
	const char *space = slash ? memrchr(loadavg, ' ', slash - loadavg) : NULL;

	return space ? g_ascii_strtoull(space, NULL, 10) : 0;
}

bool spare_cpu_exists(struct spare_cpu *spare)
{
	const uint64_t runnable = runnable_threads(text_file_read(&spare->loadavg, spare->buffer));
	cpu_set_t allowed;

	return runnable && !sched_getaffinity(0, sizeof(allowed), &allowed) &&
	       runnable <= (uint64_t)CPU_COUNT(&allowed);
}
