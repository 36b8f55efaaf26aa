// SPDX-License-Identifier: GPL-2.0-or-later
/* hyperfine's --export-json, by the queries in hyperfine.sql. */
#include "scores/tools.h"

#define DAMAGED "a part of hyperfine's report is damaged, and is left out"

/* A text that is unfit for a tag is left out, as the command's number tells it apart too. */
static void read_tags(const struct json_queries *queries, struct tool_case *command)
{
	sqlite3_stmt *parameters = queries->second;

	sqlite3_reset(parameters);
	sqlite3_bind_text(parameters, 2, json_row_text(queries->first, "parameters"), -1,
			  SQLITE_TRANSIENT);
	while (sqlite3_step(parameters) == SQLITE_ROW)
		tags_set(command->tags, json_row_text(parameters, "key") ?: "",
			 json_row_text(parameters, "value") ?: "");
	if (tags_set(command->tags, "command", json_row_text(queries->first, "command")) < 0)
		tags_set(command->tags, "command", command->label);
}

static void read_command(struct scraper *scraper, const struct json_queries *queries)
{
	sqlite3_stmt *row = queries->first;
	struct tool_case *command = tool_add_case(scraper, json_row_text(row, "number"));

	if (!command)
		return;
	command->results[0] =
		(struct result){ "hyperfine.*.mean_s", json_row_number(row, "mean"), "s" };
	command->results[1] =
		(struct result){ "hyperfine.*.user_s", json_row_number(row, "user"), "s" };
	command->results[2] =
		(struct result){ "hyperfine.*.sys_s", json_row_number(row, "system"), "s" };
	read_tags(queries, command);
	if (json_row_number(row, "failed") > 0) {
		tags_set(command->tags, TAG_ABORTED, "yes");
		benchmark_warn(scraper, "a command that hyperfine timed has failed at least once");
	}
}

/* hyperfine may write its report again after each command, with one more in it. */
static bool continues_held_report(const struct tools *tools, sqlite3_stmt *first_row)
{
	return tools->cases->len &&
	       g_array_index(tools->cases, struct tool_case, 0).results[0].value ==
		       json_row_number(first_row, "mean");
}

int hyperfine_report(struct scraper *scraper, const char *json)
{
	scoped(json_queries_clear) struct json_queries queries = {};

	if (!strstr(json, "\"results\"") || !strstr(json, "\"stddev\"") ||
	    !strstr(json, "\"command\""))
		return 0;
	TRY(json_queries_open(&queries, "daemon/scores/hyperfine.sql", json));

	int status = sqlite3_step(queries.first);

	if (status == SQLITE_ROW && continues_held_report(scraper->tools, queries.first))
		tool_drop_cases(scraper->tools);
	TRY(tool_give_cases(scraper));
	for (; status == SQLITE_ROW; status = sqlite3_step(queries.first))
		if (json_row_text(queries.first, "command") &&
		    json_row_number(queries.first, "mean") >= 0)
			read_command(scraper, &queries);
		else
			benchmark_warn(scraper, DAMAGED);
	if (status != SQLITE_DONE)
		benchmark_warn(scraper, DAMAGED);
	return 0;
}
