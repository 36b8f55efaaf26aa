// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/prune.h"

#include "store/tables.h"

int store_run_delete(struct store *store, int64_t run_id)
{
	int64_t ended = false;

	TRY(store_get_int(store, &ended, "SELECT status <> 'recording' FROM run WHERE id = ?", "l",
			  run_id));
	if (!ended)
		return fail(-EBUSY,
			    "run %" PRId64 " is being recorded, or is gone; try again later",
			    run_id);
	return run_tables_erase(store, run_id, NULL);
}

int store_drop_unused(struct store *store)
{
	store_forget_ids(store);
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
