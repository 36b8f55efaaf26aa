/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of store/ share. */
#pragma once

#include <stdarg.h>
#include <sys/stat.h>

#include "store/mask.h"

#define FORMAT_VERSION 2
#define APPLICATION_ID 0x52534350 /* "RSCP" */
#define VIEW_SCRIPTS "schema/views*.sql"

struct store {
	sqlite3 *db;
	char *path;
	int fd; /* holds or tests the recorder's lock; closed last, as that drops SQLite's locks */
	enum store_mode mode;
	bool accepted;		/* the file is ours and sound, so it may be changed */
	bool durable;		/* what PRAGMA synchronous is set to */
	GRecMutex lock;		/* of `db` and `statements`; held while a query has a statement */
	GHashTable *statements; /* those not in use, by their text */
	GPtrArray *runs;	/* NULL until store_runs() */
	int runs_read_at;	/* the count of changed rows at that time */
	GArray *spans;		/* a reader's: those of the run that it read last, or NULL */
	int64_t spans_run_id;
	GHashTable *series;	/* by id */
	GHashTable *metric_ids; /* by interned metric; for one transaction, as are the next two */
	char *last_scope;
	int64_t last_scope_id;
	struct snapshot *snapshot; /* a reader's, on a file without a WAL */
	bool has_wal;		   /* it writes through the next two: -wal and -shm */
	struct stat wal;
	struct stat shm;
	const char *displacement; /* what store_is_displaced() has found, or NULL */
	char *moved_to;
	bool lacks_log;
	text_mask *mask; /* NULL unless store_mask() has set one */
};

static inline bool store_is_reader(const struct store *store)
{
	return store->mode <= STORE_READ;
}

static inline bool store_is_recorder(const struct store *store)
{
	return store->mode >= STORE_RECORD;
}

#define WAS_OVERWRITTEN "was overwritten" /* a displacement */

/* Notes which files are the WAL and its index, if it has those, for store_is_displaced(). */
void store_note_wal(struct store *store);

/* Fails with the connection's latest error, in words for the user. */
int store_fail(struct store *store);

static inline int store_damaged(const struct store *store, const char *how)
{
	return fail(-EBADMSG, "%s is damaged (%s); use a copy of it, or name another file",
		    store->path, how);
}

/* The value of `call`, in which `args` are the arguments of this function that follow `last`. */
#define WITH_ARGS(last, call)                                                                      \
	({                                                                                         \
		va_list args;                                                                      \
		va_start(args, last);                                                              \
		const __auto_type called = (call);                                                 \
		va_end(args);                                                                      \
		called;                                                                            \
	})

/* store_query() with a copy of `args`. Those that the statement has no use for are ignored. */
struct query query_start(struct store *store, const char *sql, const char *types, va_list args);
/* Runs a query to its end, or with `value` does as store_get_int(). It ends the query. */
int query_finish(struct query query, int64_t *value);
/* Runs any number of statements that have no parameters. */
int store_script(struct store *store, const char *sql);

static inline int64_t store_last_id(const struct store *store)
{
	return sqlite3_last_insert_rowid(store->db);
}

/* The place of a column's text in an array of names. Any other text gives the last place. */
int query_choice(const struct query *query, int column, const char *const *names, int last);

/* The file's format version; 0 for a new file. Fails for one newer than FORMAT_VERSION. */
int store_format(struct store *store);
/* For a writer: brings the file to FORMAT_VERSION in one transaction, under the recorder's lock. */
int store_migrate(struct store *store);
/* For a reader, inside its transaction: shows an older file as if it had been migrated. */
int store_view_as_current(struct store *store);

/* Finds or adds it. */
int store_intern_series(struct store *store, const struct series *series, int64_t *id);
/* For when the ids that it has found may have gone. */
void store_forget_ids(struct store *store);
/* The store's own copy of a series. */
int store_series(struct store *store, int64_t id, const struct series **series);
/* A copy that lives as long as the program. */
const struct metric *metric_intern(const struct metric *metric);

/* The two-part keys of the tables tail and chunk. */
static inline int64_t packed_id(int64_t high, uint32_t low)
{
	return (int64_t)((uint64_t)high << 32 | low);
}

/* In the table coverage, the value of `seen` for a whole tick. */
#define COVERAGE_STEPS (1 << 23)

/* SQL for the last phase of run ?1, and for its last block, which alone can take more ticks. */
#define LAST_SEQ "(SELECT max(seq) FROM phase WHERE run_id = ?1)"
#define LAST_BLOCK "id = (SELECT id FROM block WHERE run_id = ?1 ORDER BY first_tick DESC LIMIT 1)"
