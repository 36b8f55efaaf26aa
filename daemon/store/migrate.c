// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Format versions. Any change to a table or a view raises FORMAT_VERSION. It adds the files
 * schema/NNN_*.sql that lead to it and a fixture in tests/fixtures/, and makes each
 * schema/read_NNN.sql show its older format in the new shape.
 */
#include "base/assets.h"
#include "store/file.h"
#include "store/tables.h"

/*
 * A commit rewrites some ten pages in which only a few bytes have changed, so pages are small.
 * Chunks then take about a quarter more room than in 4 KiB, and profiles a tenth less. In 2 KiB,
 * both take more.
 */
#define NEW_FILE_SETUP "PRAGMA page_size = 1024; BEGIN; PRAGMA auto_vacuum = INCREMENTAL"

int store_format(struct store *store)
{
	int64_t version = 0;

	TRY(store_get_int(store, &version, "PRAGMA user_version", ""));
	if (version < 0 || version > FORMAT_VERSION)
		return fail(-EPROTO,
			    "%s has format %" PRId64 ", newer than the %d that this version of "
			    "reclaimscope reads; upgrade reclaimscope, or name another file",
			    store->path, version, FORMAT_VERSION);
	return (int)version;
}

static int run_scripts(struct store *store, const char *prefix, int version)
{
	g_autofree char *glob = g_strdup_printf("schema/%s%03d*.sql", prefix, version);
	g_autofree char *sql = assets_join(glob);

	return store_script(store, sql);
}

int store_view_as_current(struct store *store)
{
	const int version = store_format(store);

	if (version < 0 || version == FORMAT_VERSION)
		return MIN(version, 0);
	if (version == 0)
		return store_damaged(store, "it has no format number");

	g_autofree char *text = assets_join(VIEW_SCRIPTS);
	g_autoptr(GString) views = g_string_new(text);

	g_string_replace(views, "CREATE VIEW", "CREATE TEMP VIEW", 0);
	TRY(run_scripts(store, "read_", version));
	return store_script(store, views->str);
}

/* Drops the views that `views` makes; any that a user added stay. */
static int drop_views(struct store *store, const char *views)
{
	g_autoptr(GString) drops = g_string_new(NULL);
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT printf('DROP VIEW main.\"%w\";', name) FROM sqlite_master WHERE type = 'view' "
		"AND (name GLOB 'private_*' OR instr(?, 'CREATE VIEW ' || name || ' '))",
		"s", views);

	while (query_next(&q))
		g_string_append(drops, query_text(&q, 0));
	TRY(q.error);
	return store_script(store, drops->str);
}

static int fill_alphabet(struct store *store)
{
	uint8_t bytes[256];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)i;
	return store_exec(store, "INSERT INTO alphabet VALUES (?)", "b", bytes, sizeof(bytes));
}

/* This reads the whole file, and vouches only for what each run holds now. */
static int start_checksums(struct store *store)
{
	scoped(query_end) struct query q = store_query(store, "SELECT id FROM run", "");

	while (query_next(&q))
		TRY(checksum_start(store, query_int(&q, 0), 0));
	return q.error;
}

static int migrate_and_commit(struct store *store)
{
	/* Read again under the write lock: another program may have been here first. */
	const int version = store_format(store);
	g_autofree char *views = assets_join(VIEW_SCRIPTS);
	g_autofree char *stamp = g_strdup_printf(
		"PRAGMA incremental_vacuum; PRAGMA application_id = %d; PRAGMA user_version = %d",
		APPLICATION_ID, FORMAT_VERSION);

	if (version < 0 || version == FORMAT_VERSION)
		return MIN(version, 0);
	TRY(drop_views(store, views));
	for (int next = version + 1; next <= FORMAT_VERSION; next++)
		TRY(run_scripts(store, "", next));
	if (version == 0)
		TRY(fill_alphabet(store));
	if (version == 1)
		TRY(start_checksums(store));
	TRY(store_script(store, views));
	TRY(store_script(store, stamp));
	return store_commit(store);
}

int store_migrate(struct store *store)
{
	const uint64_t deadline_ns = deadline_in(LONG_WAIT_MS);
	int version;
	int locked = 0;

	/* The lock may also be that of a program that is migrating the file itself. */
	while ((version = store_format(store)) > 0 && version < FORMAT_VERSION &&
	       !(locked = file_try_recorder_lock(store)))
		if (!sleep_before(deadline_ns))
			return fail(-EBUSY,
				    "%s has format %d, and an older reclaimscope is recording into "
				    "it; restart or stop that one, and try again",
				    store->path, version);
	TRY(locked);
	if (version < 0 || version == FORMAT_VERSION)
		return MIN(version, 0);
	/*
	 * A new file is made in one transaction, so nobody sees it without its application id.
	 * BEGIN IMMEDIATE would fix its auto_vacuum first; here the pragma takes the write lock.
	 */
	const int result =
		(version ? store_begin(store, true) : store_script(store, NEW_FILE_SETUP))
			?: migrate_and_commit(store);

	store_rollback(store);
	if (locked && !store_is_recorder(store))
		file_drop_recorder_lock(store);
	return result;
}
