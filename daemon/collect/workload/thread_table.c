// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/thread_table.h"

#include "base/lists.h"

enum {
	/* In one sample. Later waits still count for their cause, but their stacks are dropped. */
	WAITS_MAX = 16384,
	/* Those that ended in this sample and the last count too. */
	THREADS_MAX = 131072,
};

static guint report_hash(const void *key)
{
	const struct thread_report *report = key;

	return (guint)(report->started_ns ^ report->id >> 6);
}

static gboolean report_equal(const void *left, const void *right)
{
	const struct thread_report *a = left, *b = right;

	return a->id == b->id && a->started_ns == b->started_ns;
}

static void thread_free(void *data)
{
	struct thread *thread = data;

	if (thread->samples) {
		g_ptr_array_unref(thread->samples->waits);
		wait_release(thread->samples->present);
	}
	g_free(thread->samples);
	g_free(thread);
}

struct thread_table *thread_table_new(uint64_t since_ns)
{
	struct thread_table *table = NEW(struct thread_table, 1);

	*table = (struct thread_table){
		g_ptr_array_new(),
		g_hash_table_new_full(report_hash, report_equal, NULL, thread_free), since_ns
	};
	return table;
}

void thread_table_free(struct thread_table *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->by_id);
	g_ptr_array_unref(table->threads);
	g_free(table);
}

void thread_table_set_role(struct thread_table *table, struct thread *thread, enum role role)
{
	table->members_changed |= role != thread_role(thread) &&
				  MAX(role, thread_role(thread)) >= FIRST_WORKLOAD_ROLE;
	table->has_recruit |= thread->last.at_ns && thread_role(thread) < FIRST_WORKLOAD_ROLE &&
			      role >= FIRST_WORKLOAD_ROLE;
	thread->last.report.role = role;
}

static struct thread *thread_of(struct thread_table *table, const struct thread_report *report)
{
	struct thread *thread = g_hash_table_lookup(table->by_id, report);

	if (!thread) {
		thread = NEW(struct thread, 1);
		thread->last.report = *report;
		thread->last.report.role = ROLE_NEIGHBOUR;
		g_hash_table_insert(table->by_id, &thread->last.report, thread);
		g_ptr_array_add(table->threads, thread);
	} else if (thread->is_dormant) {
		/* Its last reading held until this sample began. */
		thread->last.at_ns = MAX(thread->last.at_ns, table->since_ns);
		thread->is_dormant = false;
		g_ptr_array_add(table->threads, thread);
	}
	thread_table_set_role(table, thread, report->role);
	thread->is_seen = true;
	return thread;
}

void thread_table_read(struct thread_table *table, const struct thread_reading *reading)
{
	if (g_hash_table_size(table->by_id) >= THREADS_MAX &&
	    !g_hash_table_contains(table->by_id, &reading->report)) {
		table->lost_readings++;
		return;
	}

	struct thread *thread = thread_of(table, &reading->report);
	struct thread_reading last = thread->last;

	if (!last.at_ns && reading->report.started_ns >= table->since_ns)
		last.at_ns = MIN(reading->report.started_ns, reading->at_ns);
	else if (!last.at_ns)
		last = *reading;
	if (reading->at_ns < last.at_ns)
		return;
	thread->last = *reading;
	thread->is_read = true;
	thread->wall_ns += reading->at_ns - last.at_ns;
	for (enum thread_counter counter = 0; counter < THREAD_COUNTERS; counter++) {
		/* A wait for a CPU that is under way is read by a clock that may lag. */
		if (counter == COUNTER_QUEUED_NS)
			thread->last.counters[counter] =
				MAX(reading->counters[counter], last.counters[counter]);
		if (reading->counters[counter] > last.counters[counter])
			thread->gained[counter] +=
				reading->counters[counter] - last.counters[counter];
	}
}

void thread_table_read_freed(struct thread_table *table, const struct freed_thread *freed)
{
	struct thread *thread = g_hash_table_lookup(table->by_id, &freed->report);

	if (thread)
		thread->has_ended = true;
	if (!thread || thread->is_dormant || !thread->last.at_ns ||
	    freed->cpu_ns <= thread->last.counters[COUNTER_CPU_NS])
		return;
	thread->gained[COUNTER_CPU_NS] += freed->cpu_ns - thread->last.counters[COUNTER_CPU_NS];
	thread->last.counters[COUNTER_CPU_NS] = freed->cpu_ns;
	thread->last.resident_pages = thread->last.swapped_pages = 0;
	thread->is_read = true;
}

static struct thread_samples *samples_of(struct thread_table *table,
					 const struct thread_report *report)
{
	struct thread *thread = thread_of(table, report);

	if (!thread->samples) {
		thread->samples = NEW(struct thread_samples, 1);
		thread->samples->waits = list_owning(wait_release);
	}
	return thread->samples;
}

void thread_table_sample_running(struct thread_table *table, const struct thread_report *report,
				 enum cause cause)
{
	samples_of(table, report)->counts[STATE_IN_KERNEL][cause]++;
}

void thread_table_sample_wait(struct thread_table *table, const struct thread_report *report,
			      struct wait *wait, uint32_t weight)
{
	struct thread_samples *samples = samples_of(table, report);

	if (wait) {
		wait_release(samples->present);
		samples->present = wait;
	}
	wait = samples->present;
	if (!wait)
		return;
	samples->counts[wait_state(wait)][wait->cause] += weight;
	if (!wait->weight && table->waits == WAITS_MAX)
		return;
	if (!wait->weight) {
		g_ptr_array_add(samples->waits, g_atomic_rc_box_acquire(wait));
		table->waits++;
	}
	wait->weight += weight;
}

GHashTable *thread_table_members(const struct thread_table *table)
{
	GHashTable *roles = g_hash_table_new(NULL, NULL);

	for_each(const struct thread *, thread, table->threads)
		if (thread_role(thread) >= FIRST_WORKLOAD_ROLE)
			g_hash_table_insert(roles, GINT_TO_POINTER(thread->last.report.pid),
					    GINT_TO_POINTER(thread_role(thread)));
	return roles;
}

static void clear_sample(struct thread *thread)
{
	memset(thread->gained, 0, sizeof(thread->gained));
	thread->wall_ns = 0;
	thread->is_read = thread->is_seen = false;
	if (!thread->samples)
		return;
	memset(thread->samples->counts, 0, sizeof(thread->samples->counts));
	for_each(struct wait *, wait, thread->samples->waits)
		wait->weight = 0;
	g_ptr_array_set_size(thread->samples->waits, 0);
}

static gboolean is_dormant(void *key G_GNUC_UNUSED, void *thread, void *context G_GNUC_UNUSED)
{
	return ((const struct thread *)thread)->is_dormant;
}

void thread_table_next(struct thread_table *table, uint64_t now_ns)
{
	if (!table->omits_dormant)
		g_hash_table_foreach_remove(table->by_id, is_dormant, NULL);
	for (unsigned int i = table->threads->len; i-- > 0;) {
		struct thread *thread = table->threads->pdata[i];
		const bool is_seen = thread->is_seen;

		clear_sample(thread);
		if (thread->last.at_ns && thread_role(thread) < FIRST_WORKLOAD_ROLE)
			thread->last.at_ns = MAX(thread->last.at_ns, now_ns);
		if (is_seen)
			continue;
		g_ptr_array_remove_index_fast(table->threads, i);
		thread->is_dormant = table->omits_dormant && thread->last.at_ns &&
				     !thread->has_ended &&
				     thread_role(thread) < FIRST_WORKLOAD_ROLE;
		if (thread->is_dormant)
			continue;
		thread_table_set_role(table, thread, ROLE_NEIGHBOUR);
		g_hash_table_remove(table->by_id, &thread->last.report);
	}
	table->waits = table->lost_readings = 0;
	table->since_ns = now_ns;
	table->omits_dormant = true;
}
