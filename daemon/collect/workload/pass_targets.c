// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/pass_targets.h"

#include "collect/proc/loadavg.h"

enum {
	/* Visiting one process by itself takes about as long as passing so many threads. */
	THREADS_PER_VISIT = 8,
	VISITS_MAX = 256, /* each holds a descriptor */
};

struct pass_targets {
	struct loadavg *loadavg;
	int last_pid; /* at the last reading; 0 if that is not known */
};

static void pass_targets_free(void *data)
{
	struct pass_targets *targets = data;

	loadavg_free(targets->loadavg);
	g_free(targets);
}

struct pass_targets *pass_targets_new(struct collector *collector)
{
	struct pass_targets *targets = NEW(struct pass_targets, 1);

	targets->loadavg = loadavg_new(&collector->options);
	return collector_own(collector, targets, pass_targets_free);
}

void pass_targets_note_reading(struct pass_targets *targets)
{
	targets->last_pid = loadavg_last_pid(targets->loadavg);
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

	const int newest = loadavg_last_pid(targets->loadavg);

	/* Ids start over when they run out. */
	if (!targets->last_pid || newest < targets->last_pid ||
	    g_hash_table_size(pids) + (newest - targets->last_pid) > most)
		return false;
	for (int pid = newest; pid > targets->last_pid; pid--)
		g_hash_table_add(pids, GINT_TO_POINTER(pid));
	return true;
}
