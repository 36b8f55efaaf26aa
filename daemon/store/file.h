/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The database as a file, without SQLite: who may open it, whether it is ours, and who has it. */
#pragma once

#include "store/internal.h"

/* How long a writer waits for another. */
#define LONG_WAIT_MS 10000
/* For work that can be left undone, and for the lock of a recorder that is just ending. */
#define SHORT_WAIT_MS 2000

uint64_t deadline_in(unsigned int wait_ms);
/* Sleeps between two tries. False once the deadline has passed. */
bool sleep_before(uint64_t deadline_ns);

/* What SQLite adds to the name of a database for its log, and for that log's index. */
#define WAL "-wal"
#define WAL_INDEX "-shm"

/* Sets store->fd, takes the recorder's lock if the mode has it, and refuses a foreign file. */
int file_open(struct store *store, bool *log_given_up, off_t *bytes);
/* Returns 1, also if this store has it already, or 0 if another has. */
int file_try_recorder_lock(const struct store *store);
void file_drop_recorder_lock(const struct store *store);
bool file_has_other_recorder(const struct store *store);
/* Lets others see which -shm file a recorder uses, by a lock on the database that ends with it. */
int file_announce_index(const struct store *store);
bool file_is_wal(const struct store *store);
/* Whether WAL or WAL_INDEX is where SQLite looks for it: beside the file, with links resolved. */
bool file_stat_beside(const struct store *store, const char *suffix, struct stat *status);
/* Whether a file that was ours has been emptied, or has another program's content. */
bool file_is_overwritten(const struct store *store);
/* Fails with -EBUSY, and names the process that locks a file without a WAL. */
int file_fail_locked(const struct store *store);
