// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/proc/slow_reads.h"

#include "base/thread.h"

#define PATIENCE_US (50 * G_TIME_SPAN_MILLISECOND)

enum {
	STACK_BYTES = 256 * 1024
};

struct slow_reads {
	pthread_t thread; /* 0 without one */
	GMutex lock;
	GCond changed;
	const GPtrArray *reads; /* NULL once they are done */
	bool stopping;
};

static void *work(void *state)
{
	struct slow_reads *slow = state;

	thread_wake_promptly();
	g_mutex_lock(&slow->lock);
	while (!slow->stopping) {
		const GPtrArray *reads = slow->reads;

		if (!reads) {
			g_cond_wait(&slow->changed, &slow->lock);
			continue;
		}
		g_mutex_unlock(&slow->lock);
		for_each(struct slow_read *, read, reads)
			read->has_failed = !text_file_read(&read->file, read->text);
		g_mutex_lock(&slow->lock);
		slow->reads = NULL;
		g_cond_broadcast(&slow->changed);
	}
	g_mutex_unlock(&slow->lock);
	return NULL;
}

struct slow_reads *slow_reads_new(void)
{
	struct slow_reads *slow = NEW(struct slow_reads, 1);

	g_mutex_init(&slow->lock);
	g_cond_init(&slow->changed);
	return slow;
}

void slow_reads_free(struct slow_reads *slow)
{
	g_mutex_lock(&slow->lock);
	slow->stopping = true;
	g_cond_broadcast(&slow->changed);
	g_mutex_unlock(&slow->lock);
	if (slow->thread)
		pthread_join(slow->thread, NULL);
	g_cond_clear(&slow->changed);
	g_mutex_clear(&slow->lock);
	g_free(slow);
}

bool slow_reads_do(struct slow_reads *slow, const GPtrArray *reads)
{
	if (!reads->len)
		return true;
	if (!slow->thread && thread_start(&slow->thread, NULL, STACK_BYTES, work, slow) < 0)
		return false;

	const int64_t until_us = g_get_monotonic_time() + PATIENCE_US;

	scoped_lock(&slow->lock);
	slow->reads = reads;
	g_cond_broadcast(&slow->changed);
	while (slow->reads && g_cond_wait_until(&slow->changed, &slow->lock, until_us))
		continue;
	return !slow->reads;
}

bool slow_reads_are_blocked(struct slow_reads *slow)
{
	scoped_lock(&slow->lock);
	return slow->reads;
}
