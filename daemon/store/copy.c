// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/copy.h"

#include "store/facts.h"
#include "store/runs.h"
#include "store/sampler.h"
#include "store/tables.h"

#define COUNT_TICKS "SELECT count(*) FROM tick WHERE " OF_RUN

struct run_copy {
	struct store *to;
	struct store *from;
	key_filter *redact;
	int64_t to_run;
	int64_t from_run;
	uint64_t block_offset;	/* from a block's id in `from` to its id in `to` */
	GHashTable *series_ids; /* in `to`, by the series of `from` */
	uint64_t checksum_error;
};

/* Gives a value its meaning in the other file, where runs, blocks and series have other ids. */
static int bind_column(const struct run_copy *copy, const struct run_table *table,
		       const struct query *row, int column, sqlite3_stmt *insert)
{
	const char *name = sqlite3_column_name(row->statement, column);
	const uint64_t offset = table->in_block || streq(table->name, "block")
					? copy->block_offset
					: (uint64_t)copy->to_run - (uint64_t)copy->from_run;
	const struct series *series = NULL;
	int64_t id = copy->to_run;

	if (streq(name, "series_id")) {
		TRY(store_series(copy->from, query_int(row, column), &series));
		id = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(copy->series_ids, series));
		if (!id)
			TRY(store_intern_series(copy->to, series, &id));
		g_hash_table_insert(copy->series_ids, (void *)series, GSIZE_TO_POINTER(id));
	} else if (column == 0) {
		id = (int64_t)((uint64_t)query_int(row, 0) + (offset << (table->packed ? 32 : 0)));
	} else if (!streq(name, "run_id")) {
		sqlite3_bind_value(insert, column + 1,
				   sqlite3_column_value(row->statement, column));
		return 0;
	}
	sqlite3_bind_int64(insert, column + 1, id);
	return 0;
}

static bool is_redacted(const struct run_copy *copy, const char *table, const struct query *row)
{
	if (!copy->redact)
		return false;
	if (streq(table, "setting"))
		return copy->redact(query_text(row, 1) ?: "");
	return streq(table, "tag") && streq(query_text(row, 1) ?: "", "host");
}

static int copy_table(struct store *from, const struct run_table *table, int64_t owner_id,
		      void *context)
{
	const struct run_copy *copy = context;

	if (streq(table->name, "run"))
		return 0;

	g_autofree char *select =
		g_strdup_printf("SELECT * FROM %s WHERE %s", table->name, table->rows);
	scoped(query_end) struct query in = store_query(from, select, "l", owner_id);
	const int columns = sqlite3_column_count(in.statement);
	g_autoptr(GString) insert = g_string_new(NULL);

	TRY(in.error);
	/* Tags that were given to a shorter copy stay. */
	g_string_printf(insert, "INSERT %s INTO %s VALUES (?",
			streq(table->name, "tag") ? "OR IGNORE" : "", table->name);
	for (int i = 1; i < columns; i++)
		g_string_append(insert, ", ?");
	g_string_append_c(insert, ')');

	scoped(query_end) struct query out = store_query(copy->to, insert->str, "");

	while (!out.error && query_next(&in)) {
		if (is_redacted(copy, table->name, &in))
			continue;
		for (int i = 0; i < columns; i++)
			TRY(bind_column(copy, table, &in, i, out.statement));
		query_next(&out);
		sqlite3_reset(out.statement);
	}
	return out.error ?: in.error;
}

/* A copy gets a new checksum, which must be as wrong as those of the runs that it is made of. */
static int inherit_damage(struct run_copy *copy, struct store *store, int64_t run_id)
{
	uint64_t error = 0;

	TRY(checksum_verify(store, run_id, &error));
	if (error)
		log_warn("run %" PRId64 " of %s does not match its checksum, so the copy won't "
			 "either; its numbers may be wrong",
			 run_id, store->path);
	copy->checksum_error += error;
	return 0;
}

/* Returns the outcome. If `to` has a shorter copy, it is emptied and its id is copy->to_run. */
static int look_for_copy(struct run_copy *copy, const struct run *run)
{
	int64_t ticks = 0, is_shorter = false;
	const int found = store_find_uuid(copy->to, run->uuid, &copy->to_run);

	if (found <= 0)
		return found ?: COPY_ADDED;
	TRY(store_get_int(copy->from, &ticks, COUNT_TICKS, "l", run->id));
	TRY(store_get_int(copy->to, &is_shorter,
			  "SELECT (" COUNT_TICKS
			  ") < ?2 FROM run WHERE id = ?1 AND status = 'interrupted'",
			  "ll", copy->to_run, ticks));
	if (!is_shorter)
		return COPY_KNOWN;
	TRY(inherit_damage(copy, copy->to, copy->to_run));
	TRY(run_tables_erase(copy->to, copy->to_run, "tag"));
	return COPY_EXTENDED;
}

static int copy_run(struct run_copy *copy, const struct run *run)
{
	const int outcome = look_for_copy(copy, run);
	int64_t interval_ns = 0, first_block = 0, last_block = 0;

	if (outcome < 0 || outcome == COPY_KNOWN)
		return outcome;
	TRY(inherit_damage(copy, copy->from, run->id));
	TRY(store_get_int(copy->from, &interval_ns, "SELECT interval_ns FROM run WHERE id = ?", "l",
			  run->id));
	TRY(store_exec(copy->to,
		       "INSERT INTO run VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, 0, ?, 0, ?)",
		       "lsssssdsli", copy->to_run, run->uuid, run->name,
		       copy->redact ? NULL : run->host, run->kernel, run->boot_id, run->started,
		       run_status_names[run->status], interval_ns, run->untimed));
	copy->to_run = store_last_id(copy->to);
	TRY(store_get_int(copy->from, &first_block, "SELECT min(id) FROM block WHERE run_id = ?",
			  "l", run->id));
	TRY(store_get_int(copy->to, &last_block, "SELECT max(id) FROM block", ""));
	copy->block_offset = (uint64_t)last_block + 1 - (uint64_t)first_block;
	TRY(run_tables_visit(copy->from, run->id, copy_table, copy));
	TRY(checksum_start(copy->to, copy->to_run, copy->checksum_error));
	TRY(store_run_end(copy->to, copy->to_run,
			  run->status == RUN_RECORDING ? RUN_INTERRUPTED : run->status, 0));
	TRY(store_seal_all(copy->to));
	TRY(store_commit(copy->to));
	return outcome;
}

int store_copy_run(struct store *to, struct store *from, const struct run *run, key_filter *redact)
{
	g_autoptr(GHashTable) series_ids = g_hash_table_new(NULL, NULL);
	struct run_copy copy = { to, from, redact, .from_run = run->id, .series_ids = series_ids };

	TRY(store_begin(to, true));

	const int outcome = copy_run(&copy, run);

	store_rollback(to);
	return outcome;
}
