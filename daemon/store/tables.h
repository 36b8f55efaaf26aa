/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables that hold a run, and the checksum over them: the sum of a hash of each row. A write
 * adds the difference that it makes. So ending a run rereads nothing, and a checksum that is wrong
 * stays wrong by the same amount.
 */
#pragma once

#include "store/internal.h"

struct run_table {
	const char *name;
	const char *rows; /* an SQL condition for the rows of the owner whose id is ?1 */
	bool in_block;	  /* the owner is a block of the run, and not the run itself */
	bool packed;	  /* the first column is packed_id(the owner's id, ...) */
	bool has_series;
};

typedef int table_visitor(struct store *store, const struct run_table *table, int64_t owner_id,
			  void *context);
/* Visits each table with each owner. The visitor may delete the rows. */
int run_tables_visit(struct store *store, int64_t run_id, table_visitor *visit, void *context);
/* Deletes all rows of a run, but for those in the table `kept`, which may be NULL. */
int run_tables_erase(struct store *store, int64_t run_id, const char *kept);

/*
 * store_exec() for any change to such a table; the first parameter is the run's id. `before` and
 * `after` are conditions on the same parameters: they choose the rows that it takes away or
 * changes, and those that it leaves in their place. NULL chooses none.
 */
int store_write(struct store *store, const char *table, const char *before, const char *after,
		const char *sql, const char *types, ...);

#define OF_RUN "run_id = ?1"
#define INTO(table, values) " INTO " table " VALUES (" values ")"
/* For a table with rowids. */
#define store_append(store, table, values, ...)                                                    \
	store_write(store, table, NULL, "t.rowid = last_insert_rowid()",                           \
		    "INSERT" INTO(table, values), __VA_ARGS__)
/* For one without. `key` is a condition for the rest of the row's key, after run_id. */
#define store_insert(store, table, key, values, ...)                                               \
	store_write(store, table, NULL, OF_RUN " AND " key, "INSERT" INTO(table, values),          \
		    __VA_ARGS__)
#define store_replace(store, table, key, values, ...)                                              \
	store_write(store, table, OF_RUN " AND " key, OF_RUN " AND " key,                          \
		    "REPLACE" INTO(table, values), __VA_ARGS__)
/* `rows` must choose the same rows after the change as before it. */
#define store_update(store, table, set, rows, ...)                                                 \
	store_write(store, table, rows, rows, "UPDATE " table " SET " set " WHERE " rows,          \
		    __VA_ARGS__)
#define store_delete(store, table, rows, ...)                                                      \
	store_write(store, table, rows, NULL, "DELETE FROM " table " WHERE " rows, __VA_ARGS__)
/* For many new rows it is cheaper to insert each with store_exec(), and then to call this once. */
#define checksum_add(store, table, rows, ...)                                                      \
	store_write(store, table, NULL, rows, NULL, __VA_ARGS__)

/* Reads a whole run. *error is 0 if it is intact. Returns 1, or 0 if its format has no checksum. */
int checksum_verify(struct store *store, int64_t run_id, uint64_t *error);
/* For a run that was not written with store_write(). `error` is that of its original, or 0. */
int checksum_start(struct store *store, int64_t run_id, uint64_t error);
