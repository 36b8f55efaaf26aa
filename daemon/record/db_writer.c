// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/db_writer.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "record/maintenance.h"
#include "store/rescue.h"

/* A sample waits this long for others. At 1 s, commits are 4 s apart, and a crash loses 4.5 s. */
#define COMMIT_DELAY_US (3500 * G_TIME_SPAN_MILLISECOND)
/* One commit in this time waits for the disk, which bounds what a power cut takes. */
#define DURABLE_EVERY_US (30 * G_TIME_SPAN_SECOND)
/* Markers come in bursts, so maintenance waits for a pause after one, up to a limit. */
#define QUIET_US (500 * G_TIME_SPAN_MILLISECOND)
#define MAINTENANCE_OVERDUE_US (30 * G_TIME_SPAN_SECOND)
#define STOP_TIMEOUT_US (5 * G_TIME_SPAN_SECOND)
#define RETRY_US (50 * G_TIME_SPAN_MILLISECOND)
#define NEVER INT64_MAX

enum {
	LOCK_TIMEOUT_MS = 500,
	EARLY_COMMIT_SHARE = 16, /* a commit does not wait once 1/16 of the buffer is in use */
};

struct db_writer {
	size_t buffer_bytes;
	pthread_t thread;
	int notice_fd;

	GMutex lock; /* guards this group, and is never held during I/O */
	GCond changed;
	GQueue queue;
	GQueue spare_ticks;
	GQueue notices;
	size_t queued_bytes; /* of the queue and the batch */
	size_t spare_bytes;
	int64_t commit_due_us;
	bool attempting;
	bool stopping;
	char *trouble;	   /* why the latest commit failed, or NULL */
	char *unreachable; /* why commits no longer reach the database, or NULL */
	bool is_moved;

	/* The thread's own. */
	struct store *store;
	GQueue batch;	    /* taken from the queue, and not committed yet */
	int64_t durable_us; /* when a commit last waited for the disk */
	struct maintenance maintenance;
	int64_t maintenance_due_us;
	int64_t maintenance_done_us;
};

static void commit_by(struct db_writer *writer, int64_t due_us)
{
	if (due_us >= writer->commit_due_us)
		return;
	writer->commit_due_us = due_us;
	g_cond_broadcast(&writer->changed);
}

void db_writer_push(struct db_writer *writer, struct job *job)
{
	job->queued_bytes = job_bytes(job);

	scoped_lock(&writer->lock);
	writer->queued_bytes += job->queued_bytes;
	g_queue_push_tail_link(&writer->queue, &job->link);

	const bool piled_up = !writer->trouble &&
			      writer->queued_bytes > writer->buffer_bytes / EARLY_COMMIT_SHARE;

	commit_by(writer, job->kind == JOB_COMMIT || piled_up
				  ? 0
				  : g_get_monotonic_time() + COMMIT_DELAY_US);
}

static struct job *pop_job(GQueue *queue)
{
	const GList *link = g_queue_pop_head_link(queue);

	return link ? link->data : NULL;
}

struct job *db_writer_tick_job(struct db_writer *writer, struct run_handle *run)
{
	scoped_lock(&writer->lock);
	struct job *job = pop_job(&writer->spare_ticks);

	if (job)
		writer->spare_bytes -= job->queued_bytes;
	else
		job = job_new((struct job){ JOB_TICK, .tick = tick_new() });
	job->run = run ? g_atomic_rc_box_acquire(run) : NULL;
	return job;
}

/* Takes a job out of the batch. A tick is kept for reuse, unless it is left from a backlog. */
static void release_job(struct db_writer *writer, struct job *job)
{
	g_queue_unlink(&writer->batch, &job->link);
	job_reset_tick(job);
	g_mutex_lock(&writer->lock);
	writer->queued_bytes -= job->queued_bytes;

	const bool reuse = job->kind == JOB_TICK &&
			   writer->spare_bytes <= 2 * writer->buffer_bytes / EARLY_COMMIT_SHARE;

	if (reuse) {
		writer->spare_bytes += job->queued_bytes;
		g_queue_push_head_link(&writer->spare_ticks, &job->link);
	}
	g_mutex_unlock(&writer->lock);
	if (!reuse)
		job_free(job);
}

static void tell_waiter(struct db_writer *writer, struct job *job, enum commit_outcome outcome,
			const char *trouble)
{
	if (!job->waiter || (outcome == COMMIT_DELAYED && job->told_delay))
		return;

	struct commit_notice *notice = zalloc(1, sizeof(*notice) + strlen(trouble) + 1);

	*notice = (struct commit_notice){ job->waiter, outcome, job->run ? job->run->id : 0,
					  job->run ? job->run->late : 0 };
	memcpy(notice->trouble, trouble, strlen(trouble) + 1);
	job->told_delay = true;
	if (outcome != COMMIT_DELAYED)
		job->waiter = NULL;

	scoped_lock(&writer->lock);
	g_queue_push_tail(&writer->notices, notice);
	eventfd_write(writer->notice_fd, 1);
}

static void tell_waiters(struct db_writer *writer, enum commit_outcome outcome, const char *trouble)
{
	for (GList *link = writer->batch.head; link; link = link->next)
		tell_waiter(writer, link->data, outcome, trouble);
}

static bool batch_is_awaited(const struct db_writer *writer)
{
	for (const GList *link = writer->batch.head; link; link = link->next)
		if (((const struct job *)link->data)->waiter)
			return true;
	return false;
}

/* Whether the fault lies with the disk or another program, rather than with what was written. */
static bool is_transient(int error)
{
	return error == -EBUSY || error == -ENOSPC || error == -EIO || error == -EROFS ||
	       error == -EACCES || error == -ENOMEM;
}

/* On failure, *culprit is the job that failed, if one did. */
static int write_batch(struct db_writer *writer, struct job **culprit)
{
	const int64_t now_us = g_get_monotonic_time();
	bool durable = now_us - writer->durable_us >= DURABLE_EVERY_US;

	for (GList *link = writer->batch.head; link; link = link->next) {
		struct job *job = link->data;

		job_prepare(job);
		durable |= job->durable;
	}
	TRY(store_begin(writer->store, durable));
	for (GList *link = writer->batch.head; link; link = link->next) {
		*culprit = link->data;
		TRY(job_apply(link->data, writer->store));
	}
	*culprit = NULL;
	TRY(store_commit(writer->store));
	if (durable)
		writer->durable_us = now_us;
	return 0;
}

static int commit_batch(struct db_writer *writer, char **trouble)
{
	for (;;) {
		struct job *culprit = NULL;
		const int error = write_batch(writer, &culprit);

		if (error >= 0)
			return 0;

		g_autofree char *message = g_strdup(error_text());

		store_rollback(writer->store);
		if (!culprit || is_transient(error) || !job_is_dispensable(culprit)) {
			*trouble = g_steal_pointer(&message);
			return error;
		}
		log_warn("left out a record that cannot be stored: %s", message);
		if (!job_become_loss(culprit))
			release_job(writer, culprit);
	}
}

/* Takes over `trouble`. */
static void note_trouble(struct db_writer *writer, char *trouble)
{
	if (trouble && !writer->trouble)
		log_warn("%s\nsamples wait in memory until writing works again", trouble);
	if (!trouble && writer->trouble)
		log_warn("writing to %s works again", store_path(writer->store));

	scoped_lock(&writer->lock);
	g_free(writer->trouble);
	writer->trouble = trouble;
}

static void check_in_place(struct db_writer *writer)
{
	if (writer->unreachable)
		return;

	const bool is_displaced = store_check_in_place(writer->store) < 0;
	const char *moved_to = store_moved_to(writer->store);

	if (is_displaced)
		log_warn("%s; the recorder stops after this run", error_text());
	else if (moved_to && !writer->is_moved)
		log_warn("%s was moved to %s; the recorder goes on there, and stops after this run",
			 store_path(writer->store), moved_to);
	else
		return;

	scoped_lock(&writer->lock);
	writer->unreachable = is_displaced ? g_strdup(error_text()) : NULL;
	writer->is_moved = true;
	eventfd_write(writer->notice_fd, 1);
}

/* Returns when to try again, or NEVER if the batch is stored. */
static int64_t attempt(struct db_writer *writer)
{
	char *trouble = NULL;

	/* Checked first too: a commit may checkpoint into a file that has been replaced. */
	check_in_place(writer);

	const int error = commit_batch(writer, &trouble);
	const int64_t now_us = g_get_monotonic_time();

	check_in_place(writer);
	note_trouble(writer, trouble);
	if (trouble) {
		tell_waiters(writer, error == -EBUSY ? COMMIT_DELAYED : COMMIT_FAILED, trouble);
		writer->maintenance_due_us = NEVER;
		return now_us + (batch_is_awaited(writer) ? RETRY_US : COMMIT_DELAY_US);
	}
	tell_waiters(writer, writer->unreachable ? COMMIT_UNREACHABLE : COMMIT_DONE,
		     writer->unreachable ?: "");

	bool was_awaited = false;

	while (writer->batch.head) {
		struct job *job = writer->batch.head->data;

		was_awaited |= job->kind == JOB_COMMIT;
		if (job->kind == JOB_BEGIN)
			maintenance_note_run(&writer->maintenance, job->run->id,
					     streq(job->name, RUN_NAME_IDLE));
		release_job(writer, job);
	}
	writer->maintenance_due_us = MIN(now_us + (was_awaited ? QUIET_US : 0),
					 writer->maintenance_done_us + MAINTENANCE_OVERDUE_US);
	return NEVER;
}

static void take_queue(struct db_writer *writer)
{
	for (struct job *job; (job = pop_job(&writer->queue));)
		g_queue_push_tail_link(&writer->batch, &job->link);
	writer->commit_due_us = NEVER;
}

static void do_maintenance(struct db_writer *writer)
{
	if (!maintenance_step(&writer->maintenance, writer->store))
		writer->maintenance_due_us = NEVER;
	writer->maintenance_done_us = g_get_monotonic_time();
}

static void *work(void *data)
{
	struct db_writer *writer = data;

	g_mutex_lock(&writer->lock);
	while (!writer->stopping) {
		const int64_t now_us = g_get_monotonic_time();

		if (now_us >= writer->commit_due_us) {
			take_queue(writer);
			writer->attempting = true;
			g_mutex_unlock(&writer->lock);

			const int64_t retry_us = attempt(writer);

			g_mutex_lock(&writer->lock);
			writer->commit_due_us = MIN(writer->commit_due_us, retry_us);
			writer->attempting = false;
			g_cond_broadcast(&writer->changed);
		} else if (now_us >= writer->maintenance_due_us) {
			g_mutex_unlock(&writer->lock);
			do_maintenance(writer);
			g_mutex_lock(&writer->lock);
		} else {
			g_cond_wait_until(
				&writer->changed, &writer->lock,
				MIN(MIN(writer->commit_due_us, writer->maintenance_due_us),
				    now_us + G_TIME_SPAN_HOUR));
		}
	}
	g_mutex_unlock(&writer->lock);
	return NULL;
}

int db_writer_start(struct store *store, size_t buffer_bytes, uint64_t keep_idle_ns,
		    struct db_writer **started)
{
	const int notice_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (notice_fd < 0)
		return fail_errno("cannot make an eventfd");

	struct db_writer *writer = NEW(struct db_writer, 1);

	*writer = (struct db_writer){
		.buffer_bytes = buffer_bytes,
		.notice_fd = notice_fd,
		.commit_due_us = NEVER,
		.store = store,
		.maintenance = { .keep_idle_ns = keep_idle_ns },
		.maintenance_due_us = NEVER,
		.maintenance_done_us = g_get_monotonic_time(),
	};
	g_mutex_init(&writer->lock);
	g_cond_init(&writer->changed);
	store_set_busy_timeout(store, LOCK_TIMEOUT_MS);

	const int result = thread_start(&writer->thread, "writer", 0, work, writer);

	if (result < 0)
		db_writer_free(writer);
	else
		*started = writer;
	return result;
}

int db_writer_stop(struct db_writer *writer)
{
	g_mutex_lock(&writer->lock);
	writer->stopping = true;
	g_cond_broadcast(&writer->changed);
	g_mutex_unlock(&writer->lock);
	pthread_join(writer->thread, NULL);
	take_queue(writer);

	const int64_t deadline_us = g_get_monotonic_time() + STOP_TIMEOUT_US;

	while (writer->batch.length && attempt(writer) != NEVER) {
		if (g_get_monotonic_time() >= deadline_us) {
			tell_waiters(writer, COMMIT_FAILED, writer->trouble);
			return fail(-EIO, "the last %s of the recording are lost: %s",
				    format_bytes((double)writer->queued_bytes).text,
				    writer->trouble);
		}
		g_usleep(RETRY_US);
	}
	maintenance_finish(&writer->maintenance, writer->store);
	return 0;
}

void db_writer_free(struct db_writer *writer)
{
	if (!writer)
		return;
	for (struct job *job; (job = pop_job(&writer->batch) ?: pop_job(&writer->spare_ticks));)
		job_free(job);
	g_queue_clear_full(&writer->notices, g_free);
	g_mutex_clear(&writer->lock);
	g_cond_clear(&writer->changed);
	close(writer->notice_fd);
	g_free(writer->trouble);
	g_free(writer->unreachable);
	g_free(writer);
}

void db_writer_await_attempt(struct db_writer *writer)
{
	scoped_lock(&writer->lock);
	while (writer->commit_due_us == 0 || writer->attempting)
		g_cond_wait(&writer->changed, &writer->lock);
}

size_t db_writer_queued_bytes(struct db_writer *writer)
{
	scoped_lock(&writer->lock);
	return writer->queued_bytes;
}

bool db_writer_has_room(struct db_writer *writer, enum buffer_limit limit)
{
	return db_writer_queued_bytes(writer) < writer->buffer_bytes / LIMIT_SAMPLES * limit;
}

char *db_writer_trouble(struct db_writer *writer)
{
	scoped_lock(&writer->lock);
	return g_strdup(writer->trouble ?: writer->unreachable);
}

bool db_writer_is_moved(struct db_writer *writer)
{
	scoped_lock(&writer->lock);
	return writer->is_moved;
}

int db_writer_notice_fd(const struct db_writer *writer)
{
	return writer->notice_fd;
}

struct commit_notice *db_writer_next_notice(struct db_writer *writer)
{
	scoped_lock(&writer->lock);
	eventfd_t count;

	if (!writer->notices.length)
		eventfd_read(writer->notice_fd, &count);
	return g_queue_pop_head(&writer->notices);
}
