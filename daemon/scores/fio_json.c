// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the JSON reports of fio among other output, and reads them by the queries in fio_json.sql.
 */
#include <sqlite3.h>

#include "base/assets.h"
#include "scores/fio.h"

DEFINE_CLEANUP(sqlite3 *, sqlite3_close);
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize);

/* The query must have a column of this name. */
static int column(sqlite3_stmt *row, const char *name)
{
	int index = 0;

	while (!streq(sqlite3_column_name(row, index), name))
		index++;
	return index;
}

static double number(sqlite3_stmt *row, const char *name)
{
	const int index = column(row, name), type = sqlite3_column_type(row, index);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_double(row, index)
							      : NAN;
}

static double number_or_zero(sqlite3_stmt *row, const char *name)
{
	return fmax(number(row, name), 0);
}

static const char *text(sqlite3_stmt *row, const char *name)
{
	return (const char *)sqlite3_column_text(row, column(row, name));
}

/* An option without a value is "". */
static bool is_set(const char *option)
{
	return option && !streq(option, "0");
}

static void read_job(struct fio_job *job, sqlite3_stmt *row, sqlite3_stmt *heading)
{
	if (is_set(text(row, "verify") ?: text(heading, "verify")))
		job->verify = FIO_VERIFY_POSSIBLE;
	else if (text(row, "options"))
		job->verify = FIO_VERIFY_NO;
	g_strlcpy(job->waits_for, text(row, "wait_for") ?: "", sizeof(job->waits_for));
	job->delayed = is_set(text(row, "startdelay"));
	job->beside_previous = is_set(text(row, "new_group")) && !is_set(text(row, "stonewall"));
	job->started = number_or_zero(row, "started_ms") / 1000;
}

/* Each job repeats the times of the whole execution. Without a guess at the end, eta is INT_MAX. */
static void read_state(struct fio_report *report, sqlite3_stmt *row)
{
	const double eta = number_or_zero(row, "eta");

	if (eta < INT_MAX)
		report->eta = MAX(report->eta, eta ? FIO_ETA_LATER : FIO_ETA_ZERO);
	report->elapsed = fmax(report->elapsed, number(row, "elapsed"));
	report->setup_in_doubt = number(row, "elapsed") == 0;
	report->failed |= number(row, "error") > 0;
	report->pauses |= is_set(text(row, "startdelay")) || is_set(text(row, "ramp_time"));
	report->options = 31 * report->options + g_str_hash(text(row, "options") ?: "");
}

/* False if the report is damaged. */
static bool read_rows(struct scraper *scraper, struct fio_report *report, sqlite3_stmt *heading,
		      sqlite3_stmt *rows)
{
	struct fio_job *job = NULL;
	int status, index = -1;

	if (sqlite3_step(heading) != SQLITE_ROW)
		return false;
	report->printed = number_or_zero(heading, "printed_ms") / 1000;
	report->options = g_str_hash(text(heading, "options") ?: "");
	report->pauses = is_set(text(heading, "pause"));
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		const struct fio_flow flow = { number(rows, "iops"),
					       number(rows, "kib_per_s") / 1024,
					       number(rows, "latency_ns") / 1e6 ?: NAN,
					       number_or_zero(rows, "runtime_ms") / 1000 };

		if (isnan(flow.iops + flow.mib_per_s))
			return false;
		if (index != sqlite3_column_int(rows, column(rows, "job_index"))) {
			report->only_creates =
				(index < 0 || report->only_creates) &&
				is_set(text(rows, "create_only") ?: text(heading, "create_only"));
			index = sqlite3_column_int(rows, column(rows, "job_index"));
			job = fio_add_job(scraper, report, text(rows, "name"),
					  sqlite3_column_int(rows, column(rows, "group_id")));
			read_state(report, rows);
			if (job)
				read_job(job, rows, heading);
		}
		if (job)
			*fio_job_flow(job, text(rows, "direction")) = flow;
	}
	return status == SQLITE_DONE;
}

static int read_report(struct scraper *scraper, const char *json)
{
	scoped(fio_report_free) struct fio_report *report = fio_report_new(FIO_JSON);
	const char *sql = asset_text("daemon/scores/fio_json.sql");
	scoped(sqlite3_close) sqlite3 *db = NULL;
	scoped(sqlite3_finalize) sqlite3_stmt *heading = NULL;
	scoped(sqlite3_finalize) sqlite3_stmt *rows = NULL;

	if (sqlite3_open(":memory:", &db) || sqlite3_prepare_v2(db, sql, -1, &heading, &sql) ||
	    sqlite3_prepare_v2(db, sql, -1, &rows, NULL))
		return fail(-EIO, "cannot read fio's JSON: %s", sqlite3_errmsg(db));
	sqlite3_bind_text(heading, 1, json, -1, SQLITE_STATIC);
	sqlite3_bind_text(rows, 1, json, -1, SQLITE_STATIC);
	sqlite3_bind_text(rows, 2, FIO_SUM_OF_CLIENTS, -1, SQLITE_STATIC);
	if (!read_rows(scraper, report, heading, rows)) {
		benchmark_warn(scraper, "a report of fio in JSON is damaged, and is left out");
		/* The status report before it is no result either. */
		if (scraper->fio->latest && scraper->fio->latest->eta == FIO_ETA_LATER)
			g_clear_pointer(&scraper->fio->latest, fio_report_free);
		return 0;
	}
	report->position = benchmark_position(scraper);
	return fio_take_report(scraper, g_steal_pointer(&report));
}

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

int fio_json_line(struct scraper *scraper, const char *line, size_t length)
{
	struct fio *fio = scraper->fio;

	if (*line == '{') {
		g_string_truncate(fio->json, 0);
		fio->json_depth = 0;
	} else if (fio->json_depth <= 0 ||
		   !strchr("\"{}[]-0123456789", line[strspn(line, " \t")])) {
		/* fio prints its notes in between. */
		return 0;
	}
	if (fio->json->len + length > SCRAPE_JSON_MAX_BYTES) {
		fio->json_depth = 0;
		return 0;
	}
	g_string_append_len(fio->json, line, (gssize)length);
	fio->json_depth += depth_change(line);
	if (fio->json_depth || !strstr(fio->json->str, "\"fio version\""))
		return 0;
	return read_report(scraper, fio->json->str);
}
