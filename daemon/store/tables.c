// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/tables.h"

/* Two checksums add up within SQL's signed integers. */
#define CHECKSUM_MASK ((UINT64_C(1) << 62) - 1)

#define PACKED "id BETWEEN ?1 << 32 AND (?1 << 32) + 0xffffffff"

/* Copying, deleting and the checksum follow this list. Chunks are found through their blocks. */
static const struct run_table tables[] = {
	{ "run", "id = ?1" },
	{ "phase", OF_RUN },
	{ "tag", OF_RUN },
	{ "setting", OF_RUN },
	{ "probe", OF_RUN },
	{ "result", OF_RUN },
	{ "event", OF_RUN },
	{ "imported_file", OF_RUN },
	{ "tick", OF_RUN },
	{ "coverage", OF_RUN },
	{ "span", OF_RUN, .has_series = true },
	{ "point", OF_RUN, .has_series = true },
	{ "total", OF_RUN },
	{ "tail", PACKED, .packed = true },
	{ "chunk", PACKED, .packed = true, .in_block = true },
	{ "block", OF_RUN },
	{ "profile_chunk", OF_RUN },
	{ "profile_word", OF_RUN },
	{ "profile_frame", OF_RUN },
	{ "profile_tree", OF_RUN },
	{ "profile_executable", OF_RUN },
};

int run_tables_visit(struct store *store, int64_t run_id, table_visitor *visit, void *context)
{
	for (const struct run_table *table = tables; table < tables + G_N_ELEMENTS(tables);
	     table++) {
		scoped(query_end) struct query owners = store_query(
			store, table->in_block ? "SELECT id FROM block WHERE " OF_RUN : "SELECT ?1",
			"l", run_id);

		while (query_next(&owners))
			TRY(visit(store, table, query_int(&owners, 0), context));
		TRY(owners.error);
	}
	return 0;
}

static int erase_table(struct store *store, const struct run_table *table, int64_t owner_id,
		       void *kept)
{
	g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", table->name, table->rows);

	return g_strcmp0(table->name, kept) ? store_exec(store, sql, "l", owner_id) : 0;
}

int run_tables_erase(struct store *store, int64_t run_id, const char *kept)
{
	TRY(run_tables_visit(store, run_id, erase_table, (void *)kept));
	return store_exec(store, "DELETE FROM checksum WHERE " OF_RUN, "l", run_id);
}

/* Each step can be undone, so a change to one number always changes the result. */
static uint64_t hash_number(uint64_t hash, uint64_t number)
{
	hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
		uint64_t number = 0;

		memcpy(&number, (const char *)data + at, MIN(bytes - at, sizeof(number)));
		hash = hash_number(hash, GUINT64_FROM_LE(number));
	}
	return hash_number(hash, bytes);
}

/* The hash is a part of the file's format: to change it, raise FORMAT_VERSION. */
static uint64_t hash_row(const char *table, sqlite3_stmt *row)
{
	uint64_t hash = hash_bytes(0, table, strlen(table));

	for (int i = 0; i < sqlite3_column_count(row); i++) {
		const int type = sqlite3_column_type(row, i);
		union {
			double real;
			int64_t bits;
		} value = {};

		if (type == SQLITE_FLOAT) {
			value.real = sqlite3_column_double(row, i);
		} else if (type == SQLITE_INTEGER) {
			value.bits = sqlite3_column_int64(row, i);
		} else {
			const void *data = sqlite3_column_blob(row, i);

			hash = hash_bytes(hash, data, (size_t)sqlite3_column_bytes(row, i));
		}
		hash = hash_number(hash_number(hash, (uint64_t)value.bits), (uint64_t)type);
	}
	return hash;
}

/* Runs share the names of their series, so a row is hashed together with those that it uses. */
static char *select_rows(const struct run_table *table, const char *rows)
{
	static const char names[] =
		" LEFT JOIN series e ON e.id = series_id LEFT JOIN metric m ON m.id = e.metric_id"
		" LEFT JOIN scope c ON c.id = e.scope_id";

	return g_strconcat("SELECT * FROM ", table->name, " t", table->has_series ? names : "",
			   " WHERE ", rows, NULL);
}

/* Ends the query. */
static int add_hashes(const char *table, struct query query, uint64_t *sum)
{
	while (query_next(&query))
		*sum += hash_row(table, query.statement);
	query_end(&query);
	return query.error;
}

static int write_rows(struct store *store, const struct run_table *table, const char *before,
		      const char *after, const char *sql, const char *types, va_list args)
{
	g_autofree char *old_rows = before ? select_rows(table, before) : NULL;
	g_autofree char *new_rows = after ? select_rows(table, after) : NULL;
	uint64_t removed = 0, added = 0;

	if (old_rows)
		TRY(add_hashes(table->name, query_start(store, old_rows, types, args), &removed));
	if (sql)
		TRY(query_finish(query_start(store, sql, types, args), NULL));
	if (new_rows)
		TRY(add_hashes(table->name, query_start(store, new_rows, types, args), &added));
	return store_exec(store, "UPDATE checksum SET sum = (sum + ?2) & ?3 WHERE " OF_RUN, "lll",
			  va_arg(args, int64_t), (added - removed) & CHECKSUM_MASK, CHECKSUM_MASK);
}

int store_write(struct store *store, const char *name, const char *before, const char *after,
		const char *sql, const char *types, ...)
{
	const struct run_table *table = tables;

	while (!streq(table->name, name)) {
		table++;
		g_assert(table < tables + G_N_ELEMENTS(tables));
	}
	return WITH_ARGS(types, write_rows(store, table, before, after, sql, types, args));
}

static int add_table(struct store *store, const struct run_table *table, int64_t owner_id,
		     void *sum)
{
	g_autofree char *select = select_rows(table, table->rows);

	return add_hashes(table->name, store_query(store, select, "l", owner_id), sum);
}

int checksum_verify(struct store *store, int64_t run_id, uint64_t *error)
{
	uint64_t sum = 0;
	int64_t stored = 0;
	/* The sum is of what the file holds, whatever its readers get to see. */
	text_mask *const mask = store->mask;
	/* A row that is missing reads as 0, and so is wrong. NULL is a format without checksums. */
	const int found = store_get_int(
		store, &stored, "SELECT sum FROM checksum WHERE " OF_RUN " UNION ALL SELECT 0", "l",
		run_id);

	store->mask = NULL;

	const int result = found > 0 ? run_tables_visit(store, run_id, add_table, &sum) : 0;

	store->mask = mask;
	*error = ((uint64_t)stored - sum) & CHECKSUM_MASK;
	return result ?: found;
}

int checksum_start(struct store *store, int64_t run_id, uint64_t error)
{
	uint64_t sum = error;

	TRY(run_tables_visit(store, run_id, add_table, &sum));
	return store_exec(store, "REPLACE INTO checksum VALUES (?, ?)", "ll", run_id,
			  sum & CHECKSUM_MASK);
}
