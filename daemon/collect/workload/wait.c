// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/wait.h"

#include "base/lists.h"

struct wait *wait_new(const struct thread_stack *report, enum cause cause)
{
	struct wait *wait = g_atomic_rc_box_new0(struct wait);
	const bool is_blocked = report->report.kind == REPORT_BLOCKED;

	*wait = (struct wait){ cause,
			       cause == CAUSE_RUNQUEUE || report->flags & WAIT_COUNTED_AS_QUEUED,
			       NULL, report->report.pid, report->report.tid };
	g_strlcpy(wait->comm, is_blocked ? report->thread : report->report.process,
		  sizeof(wait->comm));
	if (is_blocked)
		wait->report = g_memdup2(report, report->report.bytes);
	if (cause == CAUSE_RUNQUEUE)
		wait->mark =
			report->flags & WAIT_CPU_LIMIT ? FUNCTION_CPU_LIMIT : FUNCTION_CPU_BUSY;
	else if ((cause == CAUSE_READ || cause == CAUSE_SWAP_IN) && report->flags & WAIT_REFAULT)
		wait->mark = FUNCTION_REFAULT;
	return wait;
}

static void free_names(void *names)
{
	profile_free(*(struct profile **)names);
}

void wait_names_release(void *names)
{
	if (names)
		g_atomic_rc_box_release_full(names, free_names);
}

static void clear_wait(void *data)
{
	struct wait *wait = data;

	g_free(wait->report);
	g_free(wait->frames);
	g_free(wait->scope);
	wait_names_release(wait->names);
}

void wait_release(struct wait *wait)
{
	if (wait)
		g_atomic_rc_box_release_full(wait, clear_wait);
}

static void clear_weighed(void *weighed)
{
	wait_release(((struct weighed_wait *)weighed)->wait);
}

GArray *weighed_waits_new(void)
{
	GArray *waits = ARRAY_OF(struct weighed_wait);

	g_array_set_clear_func(waits, clear_weighed);
	return waits;
}
