// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/ahead.h"

#include <sched.h>

#include "base/thread.h"

enum {
	MOST_THREADS = 4,
	RESULTS_PER_THREAD = 2,
};

struct outcome {
	void *result; /* NULL until it is made, and once it is cleared */
	int status;
	char *message;
};

struct ahead {
	struct ahead_job job;
	unsigned int threads;
	pthread_t *helpers; /* 0 for one that has not started */
	GMutex lock;	    /* guards the rest */
	GCond changed;
	struct outcome *outcomes;
	unsigned int begun;
	unsigned int asked_for;
	unsigned int end; /* no result is begun from here on */
};

unsigned int ahead_threads(void)
{
	cpu_set_t cpus;

	/* It fails if the machine has more CPUs than a set holds. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return MOST_THREADS;
	return (unsigned int)MIN(CPU_COUNT(&cpus), MOST_THREADS);
}

/* With the lock held, which it gives up meanwhile. */
static void make_one_or_wait(struct ahead *ahead)
{
	if (ahead->begun >= ahead->end ||
	    ahead->begun + 1 >= ahead->asked_for + ahead->threads * RESULTS_PER_THREAD) {
		g_cond_wait(&ahead->changed, &ahead->lock);
		return;
	}

	const unsigned int index = ahead->begun++;

	g_mutex_unlock(&ahead->lock);

	void *result = zalloc(1, ahead->job.result_bytes);
	const int status = ahead->job.make(ahead->job.context, index, result);

	g_mutex_lock(&ahead->lock);
	ahead->outcomes[index] =
		(struct outcome){ result, status, status < 0 ? g_strdup(error_text()) : NULL };
	g_cond_broadcast(&ahead->changed);
}

static void *help(void *data)
{
	struct ahead *ahead = data;

	scoped_lock(&ahead->lock);
	while (ahead->begun < ahead->end)
		make_one_or_wait(ahead);
	return NULL;
}

struct ahead *ahead_start(struct ahead_job job, unsigned int threads)
{
	struct ahead *ahead = NEW(struct ahead, 1);

	*ahead = (struct ahead){ job, MIN(threads, job.count), NEW(pthread_t, threads),
				 .outcomes = NEW(struct outcome, job.count), .end = job.count };
	g_mutex_init(&ahead->lock);
	g_cond_init(&ahead->changed);
	for (unsigned int i = 1; i < ahead->threads; i++)
		if (thread_start(&ahead->helpers[i], NULL, 0, help, ahead) < 0)
			break;
	return ahead;
}

static void clear_outcome(const struct ahead *ahead, struct outcome *outcome)
{
	if (outcome->result)
		ahead->job.clear(outcome->result);
	g_clear_pointer(&outcome->result, g_free);
	g_clear_pointer(&outcome->message, g_free);
}

int ahead_next(struct ahead *ahead, void **result)
{
	g_assert(ahead->asked_for < ahead->job.count);

	struct outcome *outcome = &ahead->outcomes[ahead->asked_for];

	if (ahead->asked_for)
		clear_outcome(ahead, outcome - 1);

	scoped_lock(&ahead->lock);
	ahead->asked_for++;
	g_cond_broadcast(&ahead->changed);
	while (!outcome->result)
		make_one_or_wait(ahead);
	*result = outcome->result;
	return outcome->status < 0 ? fail(outcome->status, "%s", outcome->message)
				   : outcome->status;
}

void ahead_free(struct ahead *ahead)
{
	if (!ahead)
		return;
	g_mutex_lock(&ahead->lock);
	ahead->end = 0;
	g_cond_broadcast(&ahead->changed);
	g_mutex_unlock(&ahead->lock);
	for (unsigned int i = 1; i < ahead->threads; i++)
		if (ahead->helpers[i])
			pthread_join(ahead->helpers[i], NULL);
	for (unsigned int i = 0; i < ahead->begun; i++)
		clear_outcome(ahead, &ahead->outcomes[i]);
	g_mutex_clear(&ahead->lock);
	g_cond_clear(&ahead->changed);
	g_free(ahead->outcomes);
	g_free(ahead->helpers);
	g_free(ahead);
}
