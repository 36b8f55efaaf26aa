// SPDX-License-Identifier: GPL-2.0-or-later
/* The JSON reports of fio, by the queries in fio_json.sql. */
#include "scores/fio.h"

static double number_or_zero(sqlite3_stmt *row, const char *name)
{
	return fmax(json_row_number(row, name), 0);
}

/* An option without a value is "". */
static bool is_set(const char *option)
{
	return option && !streq(option, "0");
}

static void read_job(struct fio_job *job, sqlite3_stmt *row, sqlite3_stmt *heading)
{
	if (is_set(json_row_text(row, "verify") ?: json_row_text(heading, "verify")))
		job->verify = FIO_VERIFY_POSSIBLE;
	else if (json_row_text(row, "options"))
		job->verify = FIO_VERIFY_NO;
	g_strlcpy(job->waits_for, json_row_text(row, "wait_for") ?: "", sizeof(job->waits_for));
	job->delayed = is_set(json_row_text(row, "startdelay"));
	job->beside_previous =
		is_set(json_row_text(row, "new_group")) && !is_set(json_row_text(row, "stonewall"));
	job->started = number_or_zero(row, "started_ms") / 1000;
}

/* Each job repeats the times of the whole execution. Without a guess at the end, eta is INT_MAX. */
static void read_state(struct fio_report *report, sqlite3_stmt *row)
{
	const double eta = number_or_zero(row, "eta");

	if (eta < INT_MAX)
		report->eta = MAX(report->eta, eta ? FIO_ETA_LATER : FIO_ETA_ZERO);
	report->elapsed = fmax(report->elapsed, json_row_number(row, "elapsed"));
	report->setup_in_doubt = json_row_number(row, "elapsed") == 0;
	report->failed |= json_row_number(row, "error") > 0;
	report->pauses |=
		is_set(json_row_text(row, "startdelay")) || is_set(json_row_text(row, "ramp_time"));
	report->options = 31 * report->options + g_str_hash(json_row_text(row, "options") ?: "");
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
	report->options = g_str_hash(json_row_text(heading, "options") ?: "");
	report->pauses = is_set(json_row_text(heading, "pause"));
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		struct fio_flow flow = { json_row_number(rows, "iops"),
					 json_row_number(rows, "kib_per_s") / 1024,
					 json_row_number(rows, "latency_ns") / 1e6 ?: NAN,
					 number_or_zero(rows, "runtime_ms") / 1000 };

		if (isnan(flow.iops + flow.mib_per_s))
			return false;
		for (int i = 0; i < PERCENTILES; i++)
			flow.percentile_ms[i] = number_or_zero(rows, percentiles[i].name) / 1e6;
		if (index != (int)json_row_number(rows, "job_index")) {
			report->only_creates =
				(index < 0 || report->only_creates) &&
				is_set(json_row_text(rows, "create_only")
					       ?: json_row_text(heading, "create_only"));
			index = (int)json_row_number(rows, "job_index");
			job = fio_add_job(scraper, report, json_row_text(rows, "name"),
					  number_or_zero(rows, "group_id"));
			read_state(report, rows);
			if (job)
				read_job(job, rows, heading);
		}
		if (job)
			*fio_job_flow(job, json_row_text(rows, "direction")) = flow;
	}
	return status == SQLITE_DONE;
}

int fio_json_report(struct scraper *scraper, const char *json)
{
	if (!strstr(json, "\"fio version\""))
		return 0;

	scoped(fio_report_free) struct fio_report *report = fio_report_new(FIO_JSON);
	scoped(json_queries_clear) struct json_queries queries = {};

	TRY(json_queries_open(&queries, "daemon/scores/fio_json.sql", json));
	sqlite3_bind_text(queries.second, 2, FIO_SUM_OF_CLIENTS, -1, SQLITE_STATIC);
	if (!read_rows(scraper, report, queries.first, queries.second)) {
		benchmark_warn(scraper, "a report of fio in JSON is damaged, and is left out");
		/* The status report before it is no result either. */
		if (scraper->fio->latest && scraper->fio->latest->eta == FIO_ETA_LATER)
			g_clear_pointer(&scraper->fio->latest, fio_report_free);
		return 0;
	}
	report->position = benchmark_position(scraper);
	return fio_take_report(scraper, g_steal_pointer(&report));
}
