// SPDX-License-Identifier: GPL-2.0-or-later
/* Connecting to the file and leaving it: which journal it uses, and what a dead recorder left. */
#include "base/assets.h"
#include "store/file.h"
#include "store/rescue.h"
#include "store/runs.h"
#include "store/snapshot.h"

enum {
	/* Reading all of a larger file at each start would push the benchmark out of the cache. */
	CHECK_AT_OPEN_MAX_BYTES = 64 << 20,
	/* The WAL has room for a block's tail, which is packed before it would reach the file. */
	WAL_BYTES = 16 << 20,
	/* Giving the tail's pages back dirties them, and they must not spill into the WAL again. */
	SPILL_BYTES = 5 << 20,
};

/* Each statement is looked up by its text, and g_str_hash() is slow on texts this long. */
static guint statement_hash(const void *sql)
{
	const size_t bytes = strlen(sql);

	return g_str_hash((const char *)sql + bytes - MIN(bytes, 16)) + (guint)bytes;
}

static void finalize_statement(void *statement)
{
	sqlite3_finalize(statement);
}

static void disconnect(struct store *store)
{
	g_clear_pointer(&store->snapshot, snapshot_free);
	g_hash_table_remove_all(store->statements);
	g_clear_pointer(&store->db, sqlite3_close);
}

static void keep_wal_files(struct store *store, int keep)
{
	sqlite3_file_control(store->db, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

/* SQLite opens the file read-only by itself if it may not be written. */
static int connect_with(struct store *store, const char *parameters, const char *setup)
{
	g_autofree char *escaped = g_uri_escape_string(store->path, NULL, false);
	g_autofree char *uri = g_strdup_printf(
		"file:%s%s?%s", g_path_is_absolute(store->path) ? "" : "./", escaped, parameters);

	disconnect(store);
	if (sqlite3_open_v2(uri, &store->db,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL))
		return store_fail(store);
	/* The file may be someone else's, so its views and triggers are not trusted. */
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	store_set_busy_timeout(store, LONG_WAIT_MS);
	keep_wal_files(store, true);
	TRY(store_script(store, setup));
	return store_script(store, "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
				   "PRAGMA journal_size_limit = 4194304; PRAGMA mmap_size = 0;"
				   "SELECT count(*) FROM sqlite_master");
}

static int connect_file(struct store *store)
{
	/* A recorder's cache is small, as its memory is locked in RAM and it only appends. */
	static const char for_recorder[] = "PRAGMA cache_size = -512";
	const int result = connect_with(store, "", store_is_recorder(store) ? for_recorder : "");

	if (result != -EACCES || !store_is_reader(store) || !file_is_wal(store) ||
	    file_has_other_recorder(store))
		return result;

	/* A WAL file that was copied without its index, into a folder where none can be made. */
	struct stat log;

	if (!file_stat_beside(store, WAL, &log))
		return connect_with(store, "immutable=1", "");
	return connect_with(store, "mode=ro&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE");
}

static int check_pages(struct store *store)
{
	scoped(query_end) struct query q = store_query(store, "PRAGMA quick_check(1)", "");

	if (query_next(&q) && !streq(query_text(&q, 0), "ok"))
		return store_damaged(store, "`reclaimscope check` shows how");
	return q.error;
}

/* Returns whether a run says `recording` with nobody to record it, and gives its id. */
static int find_dead_run(struct store *store, int64_t *run_id)
{
	const int found =
		store_get_int(store, run_id, "SELECT id FROM run WHERE status = 'recording'", "");

	return found > 0 && file_has_other_recorder(store) ? 0 : found;
}

static int end_dead_runs(struct store *store)
{
	int64_t run_id = 0;
	int found = find_dead_run(store, &run_id);

	if (found <= 0)
		return found;
	TRY(store_begin(store, true));
	while ((found = find_dead_run(store, &run_id)) > 0)
		TRY(store_run_end(store, run_id, RUN_INTERRUPTED, 0));
	TRY(found);
	return store_commit(store);
}

/* Begins the transaction that lasts until the store is freed. */
static int start_reading(struct store *store)
{
	const bool had_recorder = file_has_other_recorder(store);
	int64_t run_id = 0;

	/* Users of plain SQL see the status only once it is stored. This may fail. */
	if (store->mode == STORE_READ && store_format(store) == FORMAT_VERSION) {
		store_set_busy_timeout(store, SHORT_WAIT_MS);
		end_dead_runs(store);
		store_rollback(store);
		store_set_busy_timeout(store, LONG_WAIT_MS);
	}
	TRY(store_script(store, "BEGIN"));
	TRY(store_view_as_current(store));

	/* A recorder that left after BEGIN has ended its run, though this snapshot has it open. */
	const int dead = had_recorder ? 0 : find_dead_run(store, &run_id);

	TRY(dead);
	if (dead)
		TRY(store_script(store, asset_text("schema/interrupted.sql")));
	if (!file_is_wal(store))
		store->snapshot = snapshot_start(store);
	return 0;
}

static int start_wal(struct store *store)
{
	scoped(query_end) struct query q = store_query(store, "PRAGMA journal_mode = WAL", "");

	if (query_next(&q) && !streq(query_text(&q, 0), "wal"))
		return fail(-ENOTSUP,
			    "the filesystem of %s cannot hold a database that is read while it is "
			    "written; record to a local disk",
			    store->path);
	/* The change is committed by the last step, which may fail. */
	query_next(&q);
	return q.error;
}

static int size_wal(struct store *store)
{
	int64_t page_bytes = 0;

	TRY(store_get_int(store, &page_bytes, "PRAGMA page_size", ""));

	/* SQLite reads a multiple of 256 as "never spill". */
	g_autofree char *sizes = g_strdup_printf(
		"PRAGMA wal_autocheckpoint = %" PRId64 "; PRAGMA cache_spill = %" PRId64,
		WAL_BYTES / page_bytes, SPILL_BYTES / page_bytes - 1);

	return store_script(store, sizes);
}

static int start_writing(struct store *store, off_t file_bytes)
{
	if (file_bytes <= CHECK_AT_OPEN_MAX_BYTES)
		TRY(check_pages(store));
	TRY(store_migrate(store));
	if (store_is_recorder(store))
		TRY(start_wal(store) ?: size_wal(store));
	TRY(end_dead_runs(store));
	store_note_wal(store);
	return store_is_recorder(store) && store->has_wal ? file_announce_index(store) : 0;
}

int store_open_again(const char *path, enum store_mode mode, bool *log_given_up,
		     struct store **opened)
{
	scoped(store_free) struct store *store = NEW(struct store, 1);
	off_t file_bytes = 0;

	store->path = g_strdup(path);
	store->fd = -1;
	store->mode = mode;
	store->durable = true;
	g_rec_mutex_init(&store->lock);
	store->statements =
		g_hash_table_new_full(statement_hash, g_str_equal, NULL, finalize_statement);
	store->series = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	store->metric_ids = g_hash_table_new(NULL, NULL);
	TRY(file_open(store, log_given_up, &file_bytes));
	TRY(connect_file(store));
	TRY(store_is_reader(store) ? start_reading(store) : start_writing(store, file_bytes));
	store->accepted = true;
	*opened = g_steal_pointer(&store);
	return 0;
}

int store_open(const char *path, enum store_mode mode, struct store **opened)
{
	return store_open_again(path, mode, &(bool){ false }, opened);
}

const char *store_path(const struct store *store)
{
	return store->path;
}

bool store_lacks_log(const struct store *store)
{
	return store->lacks_log;
}

void store_set_busy_timeout(struct store *store, int wait_ms)
{
	sqlite3_busy_timeout(store->db, wait_ms);
}

int store_release_pages(struct store *store)
{
	int64_t free_pages = 0;

	if (store->displacement)
		return 0;
	TRY(store_get_int(store, &free_pages, "PRAGMA freelist_count", ""));
	return free_pages ? store_script(store, "PRAGMA incremental_vacuum") : 0;
}

int store_tidy(struct store *store)
{
	if (store->displacement)
		return 0;
	TRY(store_release_pages(store));
	/* Waits for nobody. The next write starts the WAL over, and cuts it to its size limit. */
	sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
	return 0;
}

/* Shrinks the file and ends its WAL. That may fail, on a full disk or beside a reader: no harm. */
static void compact(struct store *store)
{
	store_set_busy_timeout(store, SHORT_WAIT_MS);
	sqlite3_exec(store->db, "PRAGMA incremental_vacuum", NULL, NULL, NULL);
	if (store->mode != STORE_RECORD)
		return;
	keep_wal_files(store, false);
	/* This pragma doesn't wait for readers by itself. */
	const uint64_t deadline_ns = deadline_in(SHORT_WAIT_MS);

	while (sqlite3_exec(store->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL) ==
		       SQLITE_BUSY &&
	       sleep_before(deadline_ns))
		store_set_busy_timeout(store, 0);
	keep_wal_files(store, true);
}

static void finish_writing(struct store *store)
{
	store_rollback(store);
	if (store_is_displaced(store))
		return;
	/* SQLite would remove the log by its old name, which may be another database's by now. */
	if (store->moved_to) {
		store_set_busy_timeout(store, SHORT_WAIT_MS);
		sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
		return;
	}
	if (store_is_recorder(store))
		compact(store);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}

void store_free(struct store *store)
{
	if (!store)
		return;
	if (store->accepted && !store_is_reader(store))
		finish_writing(store);
	disconnect(store);
	close_cleanup(&store->fd);
	g_clear_pointer(&store->runs, g_ptr_array_unref);
	g_clear_pointer(&store->spans, g_array_unref);
	g_hash_table_unref(store->statements);
	g_hash_table_unref(store->series);
	g_hash_table_unref(store->metric_ids);
	g_rec_mutex_clear(&store->lock);
	g_free(store->last_scope);
	g_free(store->moved_to);
	g_free(store->path);
	g_free(store);
}
