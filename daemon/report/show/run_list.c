// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/main_score.h"
#include "report/show/show.h"

/* NAN for an import that has no times. */
static double run_seconds(const struct run *run)
{
	const struct phase *last = run_last_phase(run);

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

static int put_short_row(struct table *table, struct store *store, const struct run *run,
			 const char *tags)
{
	struct score score;

	TRY(main_score_read(store, run, &score));
	table_int(table, run->id);
	table_text(table, run->name);
	table_text(table, format_time(run->started).text);
	table_formatted(table, format_ns(run_seconds(run) * 1e9));
	table_text(table, run_status_names[run->status]);
	table_text(table, *tags ? tags : NULL);
	table_text(table, score.count ? text_phrase("%s %s%s", score.result.name,
						    format_number(score.result.value).text,
						    score.count > 1 ? " (mean)" : "")
				      : NULL);
	return 0;
}

int run_list_print(FILE *out, enum table_format format, struct store *store, const GPtrArray *picks)
{
	const bool for_people = format_is_for_people(format);
	scoped(table_close) struct table *table = table_open(
		out, format,
		for_people
			? "run,name,started (UTC),length,status,tags,result"
			: "run_id,uuid,name,host,kernel,boot_id,started,ended,status,seconds,tags");

	for_each(const struct pick *, pick, picks) {
		g_autofree char *tags = pairs_join(pick->run->tags);

		if (for_people)
			TRY(put_short_row(table, store, pick->run, tags));
		else
			put_full_row(table, pick->run, tags);
	}
	return 0;
}
