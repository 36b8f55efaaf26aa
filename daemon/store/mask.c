// SPDX-License-Identifier: GPL-2.0-or-later
/* Each table with users' text is hidden by a temporary view of its name, which masks that text. */
#include "store/mask.h"

#include "base/assets.h"
#include "base/text.h"
#include "store/internal.h"

/* A column that is not listed holds numbers, packed data, or words of the program's own. */
static const struct masked_column {
	const char *table;
	const char *column;
	enum text_role role;
	const char *spared_if; /* an SQL condition */
} columns[] = {
	{ "run", "name" },
	{ "run", "host" },
	{ "run", "kernel" },
	{ "phase", "name" },
	{ "tag", "key", .spared_if = "key IN ('host', '" TAG_ABORTED "')" },
	{ "tag", "value" },
	{ "setting", "key", TEXT_SETTING_KEY },
	{ "setting", "value", TEXT_SETTING_VALUE },
	{ "probe", "reason" },
	{ "result", "name" },
	{ "result", "unit" },
	{ "event", "detail", TEXT_JSON },
	{ "metric", "name", TEXT_METRIC },
	{ "scope", "name", TEXT_SCOPE },
	{ "series", "label" },
	{ "profile_word", "text", TEXT_SCOPE },
	{ "profile_frame", "function", .spared_if = "kernel" },
	{ "profile_tree", "comm" },
	{ "profile_executable", "path" },
};

/* masked(ROLE, TEXT, KEY) */
static void sql_masked(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
	text_mask *mask = ((struct store *)sqlite3_user_data(context))->mask;
	const char *text = (const char *)sqlite3_value_text(values[1]);

	if (!text || !mask)
		sqlite3_result_value(context, values[1]);
	else
		sqlite3_result_text(context,
				    mask(sqlite3_value_int(values[0]), text,
					 (const char *)sqlite3_value_text(values[2])),
				    -1, g_free);
}

static void append_column(GString *sql, const char *table, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (streq(columns[i].table, table) && streq(columns[i].column, name))
			g_string_append_printf(
				sql, "CASE WHEN %s THEN %s ELSE masked(%d, %s, %s) END AS ",
				columns[i].spared_if ?: "0", name, columns[i].role, name,
				columns[i].role == TEXT_SETTING_VALUE ? "key" : "NULL");
	g_string_append(sql, name);
}

/* In a file of an older format, the table may be a temporary view already. */
static int append_view(struct store *store, GString *sql, const char *table)
{
	scoped(query_end) struct query older = store_query(
		store,
		"SELECT substr(sql, instr(sql, 'SELECT')) FROM sqlite_temp_master WHERE name = ?",
		"s", table);
	scoped(query_end) struct query names = store_query(
		store, "SELECT name FROM pragma_table_info(?) WHERE name NOT GLOB '*[^a-z_]*'", "s",
		table);
	const bool is_view = query_next(&older);

	g_string_append_printf(sql, "DROP VIEW IF EXISTS temp.%s; CREATE TEMP VIEW %s AS SELECT ",
			       table, table);
	for (bool first = true; query_next(&names); first = false) {
		g_string_append(sql, first ? "" : ", ");
		append_column(sql, table, query_text(&names, 0));
	}
	g_string_append_printf(sql, is_view ? " FROM (%s);" : " FROM main.%s;",
			       is_view ? query_text(&older, 0) : table);
	return older.error ?: names.error;
}

int store_mask(struct store *store, text_mask *mask)
{
	g_autofree char *views = assets_join(VIEW_SCRIPTS);
	g_autoptr(GString) sql = g_string_new(views);

	/* The file's own views would read its tables. */
	g_string_replace(sql, "CREATE VIEW", "CREATE TEMP VIEW IF NOT EXISTS", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (!i || !streq(columns[i].table, columns[i - 1].table))
			TRY(append_view(store, sql, columns[i].table));

	store->mask = mask;
	if (sqlite3_create_function(store->db, "masked", 3, SQLITE_UTF8 | SQLITE_INNOCUOUS, store,
				    sql_masked, NULL, NULL) != SQLITE_OK)
		return store_fail(store);
	g_hash_table_remove_all(store->statements);
	g_hash_table_remove_all(store->series);
	g_clear_pointer(&store->runs, g_ptr_array_unref);
	return store_script(store, sql->str);
}

bool store_is_masked(const struct store *store)
{
	return store->mask;
}

int store_host_names(struct store *store, bool (*is_name)(const char *), GPtrArray **names)
{
	scoped(query_end) struct query q =
		store_query(store,
			    "SELECT id, host, 0, 0 AS is_tag FROM run WHERE host IS NOT NULL "
			    "UNION ALL SELECT run_id, value, 0, 0 FROM setting WHERE key = 'host' "
			    "UNION ALL SELECT run_id, value, key <> 'host', 1 FROM tag "
			    "WHERE key IN ('host', 'hostname', 'machine') ORDER BY 3, 1",
			    "");

	*names = strings_new();
	while (query_next(&q))
		if (!query_int(&q, 3) || is_name(query_text(&q, 1)))
			g_ptr_array_add(*names, g_strdup(query_text(&q, 1)));
	return q.error;
}
