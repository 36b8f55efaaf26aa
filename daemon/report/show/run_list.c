// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/show/run_list.h"

#include <math.h>

#include "analyse/run/scores.h"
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

/* Lower for a score that says more about a run: a throughput, and best a well-known one. */
static int rank_of(const struct result *result)
{
	static const char *const well_known[] = { "tps", "nopm", "iops", NULL };

	return 2 * !result->higher_is_better + !g_strv_contains(well_known, result->name);
}

/* The run's main score, which is never its length. */
static int put_result(struct table *table, struct store *store, const struct run *run)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(run);
	g_autoptr(GPtrArray) scores = NULL;
	const int result = scores_read(store, whole, SCORES_OF_PICK, &scores);
	const struct score *chief = NULL;

	for_each(const struct score *, score, scores)
		if (!streq(score->result.name, RESULT_ELAPSED) &&
		    (!chief || ((rank_of(&score->result) - rank_of(&chief->result))
					?: strcmp(score->result.name, chief->result.name)) < 0))
			chief = score;

	g_autofree char *text = chief ? g_strdup_printf("%s %s%s", chief->result.name,
							format_number(chief->result.value).text,
							chief->count > 1 ? " (mean)" : "")
				      : NULL;

	table_text(table, text);
	return result;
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
