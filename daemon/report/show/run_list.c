// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/show/run_list.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

/* NAN for an import that has no times. */
static double run_seconds(const struct run *run)
{
	const struct phase *last = run->phases->pdata[run->phases->len - 1];

	if (run->untimed)
		return NAN;
	return last->end_ns || run->status != RUN_IMPORTED ? (double)last->end_ns / 1e9 : NAN;
}

static void put_full_row(struct table *table, const struct run *run, const char *tags)
{
	table_int(table, run->id);
	table_text(table, run->uuid);
	table_text(table, run->name);
	table_text(table, run->host);
	table_text(table, run->kernel);
	table_text(table, run->boot_id);
	table_real(table, run->started);
	table_real(table, run->ended);
	table_text(table, run_status_names[run->status]);
	table_real(table, run_seconds(run));
	table_text(table, tags);
}

/* The run's main score: a throughput if it has one, and never its length. */
static int put_result(struct table *table, struct store *store, const struct run *run)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT name, avg(value), count(*) FROM results WHERE run_id = ? "
		"AND name <> 'elapsed' GROUP BY name "
		"ORDER BY max(higher_is_better) DESC, name NOT IN ('tps', 'nopm', 'iops'), name LIMIT 1",
		"l", run->id);
	g_autofree char *text = NULL;

	if (query_next(&q))
		text = g_strdup_printf("%s %s%s", query_text(&q, 0),
				       format_number(query_double(&q, 1)).text,
				       query_int(&q, 2) > 1 ? " (mean)" : "");
	table_text(table, text);
	return q.error;
}

static void put_short_row(struct table *table, const struct run *run, const char *tags)
{
	table_int(table, run->id);
	table_text(table, run->name);
	table_text(table, format_time(run->started).text);
	table_figure(table, "%s", format_ns(run_seconds(run) * 1e9).text);
	table_text(table, run_status_names[run->status]);
	table_text(table, *tags ? tags : NULL);
}

int run_list_print(FILE *out, enum table_format format, struct store *store, const GPtrArray *picks)
{
	const bool for_people = format_is_for_people(format);
	struct table *table = table_open(out, format);
	int result = 0;

	table_columns(table, for_people
				     ? "run,name,started (UTC),length,status,tags,result"
				     : "run_id,uuid,name,host,kernel,boot_id,started,ended,status,"
				       "seconds,tags");
	for_each(const struct pick *, pick, picks) {
		g_autofree char *tags = pairs_join(pick->run->tags);

		if (!for_people) {
			put_full_row(table, pick->run, tags);
			continue;
		}
		put_short_row(table, pick->run, tags);
		result = put_result(table, store, pick->run);
		if (result < 0)
			break;
	}
	table_close(table);
	return result;
}
