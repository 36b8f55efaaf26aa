// SPDX-License-Identifier: GPL-2.0-or-later
/* A reader of format 1 must see what a writer would make of it. See also tests/cli/formats.bats. */
#include "support.h"

#include "base/assets.h"
#include "store/internal.h"

/* Rows of each table that format 2 changes. */
static const char rows[] =
	"INSERT INTO run VALUES (1, 'u', 'r', NULL, NULL, NULL, 1, 'ok', 0, 0, 0, 0);"
	"INSERT INTO tick VALUES (1, 0, 0, 0, 1, 1), (1, 1, 5, 5, 0.1, 1), (1, 2, 9, 4, 0, 1e-9);"
	"INSERT INTO scope VALUES (1, 'system'), (2, 'cgroup:/a');"
	"INSERT INTO result VALUES (1, 1, 'tps', 1234.5, NULL, 1);"
	"INSERT INTO profile_chunk VALUES (1, 1, -2, 0, NULL, 0, 1, 0), (1, 2, 2, 7, 9, 1, 0, 1);"
	"INSERT INTO profile_frame VALUES (1, 1, 1, 0, 'f');"
	"INSERT INTO profile_tree VALUES (1, 2, 1, 'p', 10, 'a', 'b', '[1]', NULL);"
	"PRAGMA user_version = 1; PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID);

static const char *format_1_file(const char *name)
{
	g_autofree char *tables = assets_join("schema/001_*.sql");
	sqlite3 *db = NULL;

	assert_int_equal(sqlite3_open(scratch_path(name), &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, tables, NULL, NULL, NULL), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, rows, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
	return scratch_path(name);
}

static const char *columns_and_rows(struct store *store, const char *table)
{
	g_autofree char *names = g_strdup_printf("SELECT name FROM pragma_table_info('%s')", table);
	g_autofree char *select = g_strdup_printf("SELECT * FROM %s", table);
	g_autoptr(GString) text = g_string_new(sql_rows(store, names));
	scoped(query_end) struct query q = store_query(store, select, "");

	/* Numbers by value, since a view gives 0.0 where a table gives 0. */
	while (query_next(&q))
		for (int i = 0; i < sqlite3_column_count(q.statement); i++)
			if (sqlite3_column_type(q.statement, i) <= SQLITE_FLOAT)
				g_string_append_printf(text, " %a", query_double(&q, i));
			else
				g_string_append_printf(text, " '%s'", query_text(&q, i) ?: "NULL");
	assert_ok(q.error);
	return g_intern_string(text->str);
}

static void a_reader_sees_each_table_and_view_as_if_migrated(void **state G_GNUC_UNUSED)
{
	scoped(store_free) struct store *old = NULL, *migrated = NULL;

	assert_ok(store_open(format_1_file("old.db"), STORE_READ, &old));
	assert_ok(store_open(format_1_file("migrated.db"), STORE_EDIT, &migrated));
	assert_int_equal(store_format(old), 1);
	assert_int_equal(store_format(migrated), FORMAT_VERSION);

	g_auto(GStrv) names = g_strsplit(
		sql_rows(
			migrated,
			"SELECT name FROM sqlite_master WHERE type <> 'index' AND name <> 'checksum'"),
		";", -1);

	for (char **name = names; *name; name++)
		assert_string_equal(columns_and_rows(old, *name),
				    columns_and_rows(migrated, *name));
	assert_string_equal(sql_rows(migrated, "SELECT phase_seq, kind, unit FROM profile_chunk"),
			    "2|children|other;2|cpu|samples");
	assert_string_equal(
		sql_rows(migrated, "SELECT n, coverage_group, seen / 8388608.0 FROM coverage"),
		"1|1|0.1;2|1|0.0;2|2|1.0e-09");
	assert_string_equal(sql_rows(migrated, "SELECT type FROM scope ORDER BY id"),
			    "system;cgroup");
}

static void a_reader_keeps_its_format_while_a_writer_migrates(void **state G_GNUC_UNUSED)
{
	const char *path = format_1_file("shared.db");
	scoped(store_free) struct store *reader = NULL, *recorder = NULL, *other = NULL;
	sqlite3 *db = NULL;

	assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
	assert_int_equal(sqlite3_exec(db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL),
			 SQLITE_OK);
	sqlite3_close(db);
	assert_ok(store_open(path, STORE_READ, &reader));
	assert_ok(store_open(path, STORE_EDIT, &other));
	assert_string_equal(sql_rows(reader, "SELECT count(*) FROM coverage"), "3");
	assert_int_equal(store_format(reader), 1);
	/* The writer has given the recorder's lock back. */
	assert_ok(store_open(path, STORE_SERVE, &recorder));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_sees_each_table_and_view_as_if_migrated),
		cmocka_unit_test(a_reader_keeps_its_format_while_a_writer_migrates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
