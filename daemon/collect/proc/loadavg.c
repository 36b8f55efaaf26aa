// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/proc/loadavg.h"

#include <sched.h>

struct loadavg {
	struct text_file file;
	GString *buffer;
};

enum field {
	RUNNABLE_THREADS = 3, /* the reader among them */
	LAST_PID,
};

struct loadavg *loadavg_new(const struct collect_options *options)
{
	struct loadavg *loadavg = NEW(struct loadavg, 1);

	*loadavg = (struct loadavg){ text_file_at(options->root, "proc/loadavg", true),
				     g_string_new(NULL) };
	return loadavg;
}

void loadavg_free(struct loadavg *loadavg)
{
	text_file_clear(&loadavg->file);
	g_string_free(loadavg->buffer, true);
	g_free(loadavg);
}

/* The number that starts a field of "0.20 0.18 0.12 1/80 11206", or 0. */
static int read_field(struct loadavg *loadavg, enum field field)
{
	const char *at = text_file_read(&loadavg->file, loadavg->buffer);

	for (unsigned int i = 0; at && i < field; i++)
		at = *at ? strchr(at + 1, ' ') : NULL;
	return at ? (int)MIN(g_ascii_strtoull(at, NULL, 10), INT_MAX) : 0;
}

bool loadavg_has_spare_cpu(struct loadavg *loadavg)
{
	const int runnable = read_field(loadavg, RUNNABLE_THREADS);
	cpu_set_t allowed;

	return runnable && !sched_getaffinity(0, sizeof(allowed), &allowed) &&
	       runnable <= CPU_COUNT(&allowed);
}

int loadavg_last_pid(struct loadavg *loadavg)
{
	return read_field(loadavg, LAST_PID);
}
