// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/prune.h"

#include "store/tables.h"

struct erasure {
	struct store *store;
	const char *kept;
};

static int erase_table(const struct run_table *table, int64_t owner_id, void *context)
{
	const struct erasure *erasure = context;
	g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", table->name, table->rows);

	return g_strcmp0(table->name, erasure->kept)
		       ? store_exec(erasure->store, sql, "l", owner_id)
		       : 0;
}

int store_run_erase(struct store *store, int64_t run_id, const char *kept)
{
	TRY(run_tables_visit(store, run_id, erase_table, &(struct erasure){ store, kept }));
	return store_exec(store, "DELETE FROM checksum WHERE run_id = ?", "l", run_id);
}

int store_run_delete(struct store *store, int64_t run_id)
{
	int64_t ended = false;

	TRY(store_get_int(store, &ended, "SELECT status <> 'recording' FROM run WHERE id = ?", "l",
			  run_id));
	if (!ended)
		return fail(-EBUSY,
			    "run %" PRId64 " is being recorded, or is gone; try again later",
			    run_id);
	return store_run_erase(store, run_id, NULL);
}

int store_drop_unused(struct store *store)
{
	return store_script(store,
			    "DELETE FROM series WHERE id NOT IN "
			    "(SELECT series_id FROM span UNION SELECT series_id FROM point);"
			    "DELETE FROM scope WHERE id NOT IN (SELECT scope_id FROM series)");
}

int store_prune_idle(struct store *store, double before_unix_seconds)
{
	int64_t run_id = 0;
	const int found = store_get_int(store, &run_id,
					"SELECT run_id FROM runs WHERE name = ? AND ended < ? "
					"AND status <> 'recording'",
					"sd", RUN_NAME_IDLE, before_unix_seconds);

	if (found <= 0)
		return found;
	TRY(store_run_delete(store, run_id));
	TRY(store_drop_unused(store));
	return 1;
}
