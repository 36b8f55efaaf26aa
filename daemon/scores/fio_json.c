// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the JSON reports of fio among other output, and reads them with SQLite. */
#include <sqlite3.h>

#include "scores/fio.h"

DEFINE_CLEANUP(sqlite3 *, sqlite3_close);
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize);

static const char heading_sql[] =
	"SELECT json_extract(?1, '$.timestamp_ms'), json_extract(?1, '$.\"global options\"'),"
	" json_extract(?1, '$.\"global options\".verify'),"
	" coalesce(json_extract(?1, '$.\"global options\".ramp_time'),"
	"  json_extract(?1, '$.\"global options\".startdelay'))";

enum {
	HEADING_PRINTED_MS,
	HEADING_OPTIONS,
	HEADING_VERIFY,
	HEADING_PAUSE,
};

#define OF_JOB(path) " json_extract(job.value, '$." path "')"
#define OPTION(name) OF_JOB("\"job options\"." name)
#define OF_FLOW(path) " json_extract(flow.value, '$." path "')"

/* A row for each direction of each job. A client of fio servers lists jobs under client_stats. */
/* clang-format off */
static const char jobs_sql[] =
	"SELECT job.key, coalesce(" OF_JOB("jobname") ", 'job') AS name," OF_JOB("groupid") ","
	OF_JOB("eta") "," OF_JOB("elapsed") "," OF_JOB("error") "," OF_JOB("job_start") ","
	OF_JOB("\"job options\"") "," OPTION("verify") "," OPTION("wait_for") ","
	OPTION("startdelay") "," OPTION("ramp_time") "," OPTION("new_group") ","
	" coalesce(" OPTION("stonewall") "," OPTION("wait_for_previous") "),"
	" flow.key," OF_FLOW("iops") "," OF_FLOW("bw") "," OF_FLOW("runtime") ","
	" coalesce(" OF_FLOW("lat_ns.mean") "," OF_FLOW("lat.mean") " * 1000)"
	" FROM json_each(coalesce(json_extract(?1, '$.jobs'), json_extract(?1, '$.client_stats'))) job,"
	"  json_each(job.value) flow"
	" WHERE flow.key IN ('read', 'write', 'trim', 'mixed') AND name != '" FIO_SUM_OF_CLIENTS "'";
/* clang-format on */

enum {
	COLUMN_JOB,
	COLUMN_NAME,
	COLUMN_GROUP,
	COLUMN_ETA,
	COLUMN_ELAPSED,
	COLUMN_ERROR,
	COLUMN_STARTED_MS,
	COLUMN_OPTIONS,
	COLUMN_VERIFY,
	COLUMN_WAIT_FOR,
	COLUMN_STARTDELAY,
	COLUMN_RAMP_TIME,
	COLUMN_NEW_GROUP,
	COLUMN_STONEWALL,
	COLUMN_DIRECTION,
	COLUMN_IOPS,
	COLUMN_KIB_PER_S,
	COLUMN_RUNTIME_MS,
	COLUMN_LATENCY_NS,
};

static double number(sqlite3_stmt *row, int column)
{
	const int type = sqlite3_column_type(row, column);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_double(row, column)
							      : NAN;
}

static double number_or_zero(sqlite3_stmt *row, int column)
{
	return fmax(number(row, column), 0);
}

static const char *text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

/* An option without a value is "". */
static bool is_set(const char *option)
{
	return option && !streq(option, "0");
}

static void read_job(struct fio_job *job, sqlite3_stmt *row, sqlite3_stmt *heading)
{
	if (is_set(text(row, COLUMN_VERIFY) ?: text(heading, HEADING_VERIFY)))
		job->verify = FIO_VERIFY_POSSIBLE;
	else if (text(row, COLUMN_OPTIONS))
		job->verify = FIO_VERIFY_NO;
	g_strlcpy(job->waits_for, text(row, COLUMN_WAIT_FOR) ?: "", sizeof(job->waits_for));
	job->delayed = is_set(text(row, COLUMN_STARTDELAY));
	job->beside_previous =
		is_set(text(row, COLUMN_NEW_GROUP)) && !is_set(text(row, COLUMN_STONEWALL));
	job->started = number_or_zero(row, COLUMN_STARTED_MS) / 1000;
}

/* Each job repeats the times of the whole execution. Without a guess at the end, eta is INT_MAX. */
static void read_state(struct fio_report *report, sqlite3_stmt *row)
{
	const double eta = number_or_zero(row, COLUMN_ETA);

	if (eta < INT_MAX)
		report->eta = MAX(report->eta, eta ? FIO_ETA_LATER : FIO_ETA_ZERO);
	report->elapsed = fmax(report->elapsed, number(row, COLUMN_ELAPSED));
	report->setup_in_doubt = number(row, COLUMN_ELAPSED) == 0;
	report->failed |= number(row, COLUMN_ERROR) > 0;
	report->pauses |=
		is_set(text(row, COLUMN_STARTDELAY)) || is_set(text(row, COLUMN_RAMP_TIME));
	report->options = 31 * report->options + g_str_hash(text(row, COLUMN_OPTIONS) ?: "");
}

/* False if the report is damaged. */
static bool read_rows(struct scraper *scraper, struct fio_report *report, sqlite3_stmt *heading,
		      sqlite3_stmt *rows)
{
	struct fio_job *job = NULL;
	int status, index = -1;

	if (sqlite3_step(heading) != SQLITE_ROW)
		return false;
	report->printed = number_or_zero(heading, HEADING_PRINTED_MS) / 1000;
	report->options = g_str_hash(text(heading, HEADING_OPTIONS) ?: "");
	report->pauses = is_set(text(heading, HEADING_PAUSE));
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		const struct fio_flow flow = { number(rows, COLUMN_IOPS),
					       number(rows, COLUMN_KIB_PER_S) / 1024,
					       number(rows, COLUMN_LATENCY_NS) / 1e6 ?: NAN,
					       number_or_zero(rows, COLUMN_RUNTIME_MS) / 1000 };

		if (isnan(flow.iops + flow.mib_per_s))
			return false;
		if (index != sqlite3_column_int(rows, COLUMN_JOB)) {
			index = sqlite3_column_int(rows, COLUMN_JOB);
			job = fio_add_job(scraper, report, text(rows, COLUMN_NAME),
					  sqlite3_column_int(rows, COLUMN_GROUP));
			read_state(report, rows);
			if (job)
				read_job(job, rows, heading);
		}
		if (job)
			*fio_job_flow(job, text(rows, COLUMN_DIRECTION)) = flow;
	}
	return status == SQLITE_DONE;
}

static int read_report(struct scraper *scraper, const char *json)
{
	scoped(fio_report_free) struct fio_report *report = fio_report_new(FIO_JSON);
	scoped(sqlite3_close) sqlite3 *db = NULL;
	scoped(sqlite3_finalize) sqlite3_stmt *heading = NULL;
	scoped(sqlite3_finalize) sqlite3_stmt *rows = NULL;

	if (sqlite3_open(":memory:", &db) ||
	    sqlite3_prepare_v2(db, heading_sql, -1, &heading, NULL) ||
	    sqlite3_prepare_v2(db, jobs_sql, -1, &rows, NULL))
		return fail(-EIO, "cannot read fio's JSON: %s", sqlite3_errmsg(db));
	sqlite3_bind_text(heading, 1, json, -1, SQLITE_STATIC);
	sqlite3_bind_text(rows, 1, json, -1, SQLITE_STATIC);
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
