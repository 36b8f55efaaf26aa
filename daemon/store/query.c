// SPDX-License-Identifier: GPL-2.0-or-later
/* Statements and transactions. */
#include <math.h>

#include "store/file.h"
#include "store/rescue.h"

int store_fail(struct store *store)
{
	const char *path = store->path;
	const char *cause = sqlite3_errmsg(store->db);
	const int system_error = sqlite3_system_errno(store->db);

	if (sqlite3_extended_errcode(store->db) == SQLITE_READONLY_ROLLBACK)
		return fail(-EACCES,
			    "a program was killed while it changed %s; open it once with "
			    "write access, as by `sudo reclaimscope check`, to undo that change",
			    path);
	switch (sqlite3_errcode(store->db) & 0xff) {
	case SQLITE_BUSY:
		return file_fail_locked(store);
	case SQLITE_FULL:
		return fail(-ENOSPC, "cannot write %s: the disk is full; make room on it", path);
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return store_damaged(store, cause);
	case SQLITE_READONLY:
	case SQLITE_CANTOPEN:
		return fail(-EACCES, "cannot use %s: %s; check the access to it and to its folder",
			    path, cause);
	case SQLITE_IOERR:
		return fail(-EIO, "%s: %s (%s)", path, cause, g_strerror(system_error ?: EIO));
	default:
		return fail(-EINVAL, "%s: %s", path, cause);
	}
}

int store_script(struct store *store, const char *sql)
{
	return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : store_fail(store);
}

static int bind_parameter(sqlite3_stmt *statement, int index, char type, va_list *args)
{
	if (type == 'i')
		return sqlite3_bind_int(statement, index, va_arg(*args, int));
	if (type == 'l')
		return sqlite3_bind_int64(statement, index, va_arg(*args, int64_t));
	if (type == 'd')
		return sqlite3_bind_double(statement, index, va_arg(*args, double));
	if (type == 's')
		return sqlite3_bind_text(statement, index, va_arg(*args, const char *), -1,
					 SQLITE_TRANSIENT);
	g_assert(type == 'b');

	const void *data = va_arg(*args, const void *);
	const size_t bytes = va_arg(*args, size_t);

	return sqlite3_bind_blob64(statement, index, data ?: "", bytes, SQLITE_TRANSIENT);
}

struct query query_start(struct store *store, const char *sql, const char *types, va_list args)
{
	g_rec_mutex_lock(&store->lock);

	struct query query = { store, g_hash_table_lookup(store->statements, sql), 0 };
	int status = SQLITE_OK;
	va_list rest;

	/* Taken out while in use, so that a nested query of the same text gets one of its own. */
	if (query.statement)
		g_hash_table_steal(store->statements, sql);
	else
		status = sqlite3_prepare_v2(store->db, sql, -1, &query.statement, NULL);
	va_copy(rest, args);
	for (int i = 0;
	     status == SQLITE_OK && types[i] && i < sqlite3_bind_parameter_count(query.statement);
	     i++)
		status = bind_parameter(query.statement, i + 1, types[i], &rest);
	va_end(rest);
	if (status != SQLITE_OK)
		query.error = store_fail(store);
	if (!query.statement)
		g_rec_mutex_unlock(&store->lock);
	return query;
}

struct query store_query(struct store *store, const char *sql, const char *types, ...)
{
	return WITH_ARGS(types, query_start(store, sql, types, args));
}

bool query_next(struct query *query)
{
	if (query->error)
		return false;

	const int status = sqlite3_step(query->statement);

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		query->error = store_fail(query->store);
	return status == SQLITE_ROW;
}

void query_end(struct query *query)
{
	sqlite3_stmt *statement = g_steal_pointer(&query->statement);

	if (!statement)
		return;
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	g_hash_table_replace(query->store->statements, (void *)sqlite3_sql(statement), statement);
	g_rec_mutex_unlock(&query->store->lock);
}

int64_t query_int(const struct query *query, int column)
{
	return sqlite3_column_int64(query->statement, column);
}

double query_double(const struct query *query, int column)
{
	if (sqlite3_column_type(query->statement, column) == SQLITE_NULL)
		return NAN;
	return sqlite3_column_double(query->statement, column);
}

const char *query_text(const struct query *query, int column)
{
	return (const char *)sqlite3_column_text(query->statement, column);
}

int query_choice(const struct query *query, int column, const char *const *names, int last)
{
	int place = 0;

	while (place < last && g_strcmp0(names[place], query_text(query, column)) != 0)
		place++;
	return place;
}

int query_finish(struct query query, int64_t *value)
{
	while (!value && query_next(&query))
		;

	const bool found = value && query_next(&query) &&
			   sqlite3_column_type(query.statement, 0) != SQLITE_NULL;

	if (found)
		*value = query_int(&query, 0);
	query_end(&query);
	return query.error ?: found;
}

int store_exec(struct store *store, const char *sql, const char *types, ...)
{
	return WITH_ARGS(types, query_finish(query_start(store, sql, types, args), NULL));
}

int store_get_int(struct store *store, int64_t *value, const char *sql, const char *types, ...)
{
	return WITH_ARGS(types, query_finish(query_start(store, sql, types, args), value));
}

void store_forget_ids(struct store *store)
{
	g_hash_table_remove_all(store->metric_ids);
	g_clear_pointer(&store->last_scope, g_free);
}

int store_begin(struct store *store, bool durable)
{
	/* Only a WAL is safe from corruption without a sync at each commit. */
	durable |= !store_is_recorder(store);
	if (durable != store->durable)
		TRY(store_script(store, durable ? "PRAGMA synchronous=FULL"
						: "PRAGMA synchronous=NORMAL"));
	store->durable = durable;
	store_forget_ids(store);
	return store_exec(store, "BEGIN IMMEDIATE", "");
}

int store_commit(struct store *store)
{
	TRY(store_exec(store, "COMMIT", ""));
	/* A recorder makes this check itself, as it must write on until its runs are rescued. */
	if (!store->accepted || store_is_reader(store) || store_is_recorder(store))
		return 0;
	return store_check_in_place(store);
}

void store_rollback(struct store *store)
{
	if (!sqlite3_get_autocommit(store->db))
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
}
