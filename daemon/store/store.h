/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opening a database, transactions, and SQL on its public views. One thread uses a store. While
 * that only reads, others may call what says that it is for any thread: their queries take turns on
 * the one connection, so all see the same snapshot and the same temporary views.
 */
#pragma once

#include <sqlite3.h>

#include "store/model.h"

/* The first bytes of any SQLite file. */
#define SQLITE_MAGIC "SQLite format 3"

struct store;

enum store_mode {
	STORE_INSPECT, /* sees one snapshot; needs no write access to the file or its folder */
	STORE_READ,    /* the same, but stores `interrupted` if it may and the format is current */
	STORE_EDIT,    /* changes a file that exists, also while it is being recorded into */
	STORE_CREATE,  /* the same, and makes the file (mode 0640) if it is missing */
	STORE_RECORD,  /* STORE_CREATE as the file's one recorder: WAL, and one file once closed */
	STORE_SERVE,   /* STORE_RECORD that keeps its WAL files, for readers without write access */
};

/*
 * Refuses a foreign, damaged or newer file by name, untouched, and a second recorder (-EBUSY).
 * A writer migrates an older file, unless an older recorder has it (-EBUSY); a reader takes it as
 * it is. Runs whose recorder has died read `interrupted`. A file made under sudo belongs to the
 * user who called sudo.
 */
int store_open(const char *path, enum store_mode mode, struct store **store);
/*
 * The same for a reader that opens one file many times. If waiting for the recorder's log is in
 * vain, *log_given_up is set, and later calls neither wait nor warn.
 */
int store_open_again(const char *path, enum store_mode mode, bool *log_given_up,
		     struct store **store);
/* Whether another process is recording into the file now. */
bool store_has_recorder(const char *path);
/* Rolls back an open transaction. Accepts NULL. */
void store_free(struct store *store);
DEFINE_CLEANUP(struct store *, store_free);
const char *store_path(const struct store *store);
/* Whether a reader misses the latest data, as the recorder's -shm is not beside this name. */
bool store_lacks_log(const struct store *store);

/* Every write goes in a transaction. A durable one is on disk when store_commit() returns. */
int store_begin(struct store *store, bool durable);
/* After a failure, here or in any write, call store_rollback(); the writes can then be repeated. */
int store_commit(struct store *store);
void store_rollback(struct store *store);
/* How long to wait for another writer before failing with -EBUSY; 10 s at first. */
void store_set_busy_timeout(struct store *store, int wait_ms);
/* Between transactions: gives free pages back, and shrinks the WAL unless a reader needs it. */
int store_tidy(struct store *store);
/* Gives free pages back. What this transaction has put in their midst is then written once. */
int store_release_pages(struct store *store);

/*
 * SQL. Outside store/, use the public views only. `types` has a letter for each parameter:
 *   i int   l int64_t   d double (NAN is NULL)   s string (may be NULL)   b pointer, then size_t
 * Strings and blobs are copied. Statements are cached by their text. Other threads' queries wait
 * until query_end().
 *
 *	scoped(query_end) struct query q = store_query(store, "SELECT ... = ?", "l", run->id);
 *	while (query_next(&q))
 *		use(query_text(&q, 0));
 *	return q.error;
 */
struct query {
	struct store *store;
	sqlite3_stmt *statement;
	int error; /* 0, or a negative errno with its message set */
};

struct query store_query(struct store *store, const char *sql, const char *types, ...);
bool query_next(struct query *query);
void query_end(struct query *query);
#define query_end_cleanup query_end
int64_t query_int(const struct query *query, int column);
double query_double(const struct query *query, int column);    /* NAN for NULL */
const char *query_text(const struct query *query, int column); /* may be NULL; for this row only */

/* Runs one statement to its end. */
int store_exec(struct store *store, const char *sql, const char *types, ...);
/* The first column of the first row. Returns 1, or 0 with *value unchanged for no row or NULL. */
int store_get_int(struct store *store, int64_t *value, const char *sql, const char *types, ...);
