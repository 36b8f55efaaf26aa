/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread that owns the store. Jobs are carried out in the order of their pushes. When the store
 * fails they stay queued and are repeated. No call here waits for the disk, unless it says so.
 */
#pragma once

#include "record/job.h"

struct db_writer;

/*
 * Uses the store until db_writer_stop(). Idle runs that ended more than `keep_idle_ns` ago are
 * deleted; 0 keeps them.
 */
int db_writer_start(struct store *store, size_t buffer_bytes, uint64_t keep_idle_ns,
		    struct db_writer **writer);
/* Stores what is queued, trying for a few seconds, and ends the thread. Fails if data is lost. */
int db_writer_stop(struct db_writer *writer);
/* After db_writer_stop(). Accepts NULL. */
void db_writer_free(struct db_writer *writer);

/* Takes over the job, also when the buffer is full: ask for room first. From any thread. */
void db_writer_push(struct db_writer *writer, struct job *job);
/* A JOB_TICK with its tick; a used one if there is any. */
struct job *db_writer_tick_job(struct db_writer *writer, struct run_handle *run);
/* Waits until the writer has tried to commit all that was pushed before a JOB_COMMIT. */
void db_writer_await_attempt(struct db_writer *writer);

/* How much may be queued when more is pushed, in quarters of the buffer. */
enum buffer_limit {
	LIMIT_SAMPLES = 4,
	LIMIT_BULK = 5,	    /* results and progress, which can come in floods */
	LIMIT_REQUESTS = 6, /* so a marker is still queued when sampling has paused */
};

bool db_writer_has_room(struct db_writer *writer, enum buffer_limit limit);
size_t db_writer_queued_bytes(struct db_writer *writer);
/* Why the latest commit failed, to be freed; NULL if it didn't. */
char *db_writer_trouble(struct db_writer *writer);

/* Whether the file was found moved, deleted or replaced. Finding that wakes the notice_fd. */
bool db_writer_is_moved(struct db_writer *writer);

enum commit_outcome {
	COMMIT_DONE,
	COMMIT_DELAYED, /* another program holds the lock; a further notice will follow */
	COMMIT_FAILED,
	COMMIT_UNREACHABLE, /* it is stored, in a file that nobody can open */
};

/* Tells the waiter of a JOB_COMMIT how that went. Release it with g_free(). */
struct commit_notice {
	void *waiter;
	enum commit_outcome outcome;
	int64_t run_id;
	unsigned int late; /* how many of the run's boundaries have been late */
	char trouble[];
};

/* A descriptor that polls readable while there may be notices. */
int db_writer_notice_fd(const struct db_writer *writer);
/* NULL if there is none. */
struct commit_notice *db_writer_next_notice(struct db_writer *writer);
