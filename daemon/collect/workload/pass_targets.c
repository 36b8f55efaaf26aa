// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/pass_targets.h"

#include "collect/text_file.h"

enum {
	/* Visiting one process by itself takes about as long as passing so many threads. */
	THREADS_PER_VISIT = 8,
	VISITS_MAX = 256, /* each holds a descriptor */
};

struct pass_targets {
	struct text_file loadavg;
	GString *buffer;
	int last_pid; /* at the last reading; 0 if that is not known */
};

static void pass_targets_free(void *data)
{
	struct pass_targets *targets = data;

	text_file_clear(&targets->loadavg);
	g_string_free(targets->buffer, true);
	g_free(targets);
}

struct pass_targets *pass_targets_new(struct collector *collector)
{
	struct pass_targets *targets = NEW(struct pass_targets, 1);

	*targets =
		(struct pass_targets){ text_file_at(collector->options.root, "proc/loadavg", true),
				       g_string_new(NULL) };
	return collector_own(collector, targets, pass_targets_free);
}

/* The id that was given out last in our namespace ends "0.20 0.18 0.12 1/80 11206". */
static int last_pid(struct pass_targets *targets)
{
	const char *text = text_file_read(&targets->loadavg, targets->buffer);
	const char *space = text ? strrchr(text, ' ') : NULL;

	return space ? (int)MIN(g_ascii_strtoull(space, NULL, 10), INT_MAX) : 0;
}

void pass_targets_note_reading(struct pass_targets *targets)
{
	targets->last_pid = last_pid(targets);
}

bool pass_targets_list(struct pass_targets *targets, const struct thread_table *table,
		       GHashTable *pids)
{
	const unsigned int most =
		MIN(g_hash_table_size(table->by_id) / THREADS_PER_VISIT, VISITS_MAX);

	g_hash_table_remove_all(pids);
	for_each(const struct thread *, thread, table->threads)
		if (thread_role(thread) >= FIRST_WORKLOAD_ROLE && !thread->has_ended &&
		    g_hash_table_add(pids, GINT_TO_POINTER(thread->last.report.pid)) &&
		    (!thread->last.report.pid || g_hash_table_size(pids) > most))
			return false;

	const int newest = last_pid(targets);

	/* Ids start over when they run out. */
	if (!targets->last_pid || newest < targets->last_pid ||
	    g_hash_table_size(pids) + (newest - targets->last_pid) > most)
		return false;
	for (int pid = newest; pid > targets->last_pid; pid--)
		g_hash_table_add(pids, GINT_TO_POINTER(pid));
	return true;
}
