// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/json_report.h"

#include "base/assets.h"
#include "scores/scraper.h"

static int depth_change(const char *line)
{
	bool quoted = false;
	int change = 0;

	for (; *line; line++) {
		if (*line == '\\' && line[1])
			line++;
		else if (*line == '"')
			quoted = !quoted;
		else if (!quoted)
			change += (*line == '{') - (*line == '}');
	}
	return change;
}

/* fio prints its notes in between. */
static bool may_be_json(const char *line)
{
	line += strspn(line, " \t");
	return strchr("\"{}[]-0123456789", *line) || streq(line, "null") || streq(line, "null,");
}

const char *json_finder_line(struct json_finder *finder, const char *line, size_t length)
{
	if (*line == '{') {
		g_string_truncate(finder->text, 0);
		finder->depth = 0;
	} else if (finder->depth <= 0 || !may_be_json(line)) {
		return NULL;
	}
	if (finder->text->len + length > SCRAPE_JSON_MAX_BYTES) {
		finder->depth = 0;
		return NULL;
	}
	g_string_append_len(finder->text, line, (gssize)length);
	finder->depth += depth_change(line);
	return finder->depth ? NULL : finder->text->str;
}

int json_queries_open(struct json_queries *queries, const char *asset, const char *report)
{
	const char *sql = asset_text(asset);

	if (sqlite3_open(":memory:", &queries->db) ||
	    sqlite3_prepare_v2(queries->db, sql, -1, &queries->first, &sql) ||
	    sqlite3_prepare_v2(queries->db, sql, -1, &queries->second, NULL))
		return fail(-EIO, "cannot read a report in JSON: %s", sqlite3_errmsg(queries->db));
	sqlite3_bind_text(queries->first, 1, report, -1, SQLITE_STATIC);
	sqlite3_bind_text(queries->second, 1, report, -1, SQLITE_STATIC);
	return 0;
}

void json_queries_clear(struct json_queries *queries)
{
	sqlite3_finalize(queries->first);
	sqlite3_finalize(queries->second);
	sqlite3_close(queries->db);
}

static int column(sqlite3_stmt *row, const char *name)
{
	int index = 0;

	while (!streq(sqlite3_column_name(row, index), name))
		index++;
	return index;
}

double json_row_number(sqlite3_stmt *row, const char *name)
{
	const int index = column(row, name), type = sqlite3_column_type(row, index);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_double(row, index)
							      : NAN;
}

const char *json_row_text(sqlite3_stmt *row, const char *name)
{
	return (const char *)sqlite3_column_text(row, column(row, name));
}
