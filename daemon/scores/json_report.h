/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports in JSON: finding them among other output, and reading them by SQLite's queries. */
#pragma once

#include <sqlite3.h>

#include "base/base.h"

struct json_finder {
	GString *text; /* the lines of an object so far */
	int depth;
};

/* Takes a line. Returns the object that it ends, until the next call; or NULL. */
const char *json_finder_line(struct json_finder *finder, const char *line, size_t length);

/* The two queries of an embedded file, on an empty database, with a report as their ?1. */
struct json_queries {
	sqlite3 *db;
	sqlite3_stmt *first;
	sqlite3_stmt *second;
};

/* The report must outlive them. Clear them either way. */
int json_queries_open(struct json_queries *queries, const char *asset, const char *report);
void json_queries_clear(struct json_queries *queries);
#define json_queries_clear_cleanup json_queries_clear

/* The query must have a column of that name. NAN and NULL stand for a missing value. */
double json_row_number(sqlite3_stmt *row, const char *name);
const char *json_row_text(sqlite3_stmt *row, const char *name);
