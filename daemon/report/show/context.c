// SPDX-License-Identifier: GPL-2.0-or-later
/* What stands around the figures: OOM kills, the run, its results and its longest stalls. */
#include <math.h>

#include "analyse/run/scores.h"
#include "base/text.h"
#include "base/units.h"
#include "report/show/page.h"
#include "store/facts.h"

enum {
	MOST_OOM_KILLS = 10
};

static double system_total(const struct overview *overview, enum figure_id id)
{
	double total = 0;

	for_each(const struct overview_phase *, phase, overview->phases) {
		const struct summary *system = phase->summaries->pdata[0];

		total += isnan(system->figures[id].value) ? 0 : system->figures[id].value;
	}
	return total;
}

static void print_oom_kill(struct page *page, const struct run_event *kill)
{
	g_autofree char *phase = show_phase_title(kill->phase, page->run, 1);
	g_autoptr(GString) text = g_string_new(event_text(kill, "victim") ?: "a process");
	const char *limit = event_text(kill, "limit_cgroup");
	const char *constraint = event_text(kill, "constraint");

	if (event_text(kill, "pid"))
		g_string_append_printf(text, " (pid %s)", event_text(kill, "pid"));
	if (!isnan(event_number(kill, "rss_bytes")))
		g_string_append_printf(text, " with %s resident",
				       format_bytes(event_number(kill, "rss_bytes")).text);
	if (event_text(kill, "cgroup"))
		g_string_append_printf(text, ", in %s", event_text(kill, "cgroup"));
	if (!g_strcmp0(constraint, "global"))
		g_string_append(text, ", as the machine ran out of memory");
	else if (limit || constraint)
		g_string_append_printf(text, ", at the limit of %s", limit ?: "a cgroup");
	show_line(page, "%s, at %s: %s", phase, format_ns(kill->at_seconds * NS_PER_S).text,
		  text->str);
}

int show_oom_kills(struct page *page)
{
	g_autoptr(GPtrArray) kills = NULL;

	TRY(pick_events(page->store, page->overview->pick, "oom", &kills));

	/* The kernel's counter needs no probe. */
	const double count = MAX(system_total(page->overview, FIGURE_OOM_KILLS), kills->len);
	const unsigned int named = MIN(kills->len, MOST_OOM_KILLS);

	if (count < 1)
		return 0;
	show_heading(page, "%.0f OOM KILL%s in run %" PRId64, count, count > 1 ? "S" : "",
		     page->run->id);
	for (unsigned int i = 0; i < named; i++)
		print_oom_kill(page, kills->pdata[i]);
	if (kills->len > named)
		show_line(page, "%u more are in `reclaimscope export --view events`",
			  kills->len - named);
	if (count > kills->len)
		show_line(page, "%.0f counted in /proc/vmstat, but not named by the oom probe",
			  count - kills->len);
	return 0;
}

/* A few words on MGLRU, or "" if the run doesn't say. */
static const char *describe_mglru(const struct overview *overview)
{
	bool on = false, off = false;

	for_each(const struct overview_phase *, phase, overview->phases) {
		const double share =
			summary_metric(phase->summaries->pdata[0], "mglru.enabled").value;

		on |= share > 0;
		off |= share < 1;
	}
	if (on)
		return off ? ", MGLRU on for part of the time" : ", MGLRU on";
	return off ? ", MGLRU off" : "";
}

static void print_cut(struct page *page)
{
	const GArray *slices = page->overview->pick->slices;
	const struct slice *first = &g_array_index(slices, struct slice, 0);
	const struct slice *last = &g_array_index(slices, struct slice, slices->len - 1);

	if (first->cut || last->cut)
		show_line(page, "cut: samples between %s and %s of the run",
			  format_ns((double)first->from_ns).text,
			  format_ns((double)last->to_ns).text);
}

void show_run(struct page *page)
{
	const struct run *run = page->run;
	const struct phase *last = run->phases->pdata[run->phases->len - 1];
	g_autoptr(GString) tags = g_string_new(NULL);

	show_heading(page, "Run %" PRId64 ": %s (%s)", run->id, run->name,
		     run_status_names[run->status]);
	if (!isnan(run->started))
		show_line(page, "started %s UTC, %s %s", format_time(run->started).text,
			  run->status == RUN_RECORDING ? "so far" : "took",
			  format_ns((double)last->end_ns).text);
	if (run->host || run->kernel)
		show_line(page, "host %s, kernel %s%s", run->host ?: "unknown",
			  run->kernel ?: "unknown", describe_mglru(page->overview));
	for_each(const struct pair *, tag, run->tags)
		g_string_append_printf(tags, " %s=%s", tag->key, tag->value);
	if (tags->len)
		show_line(page, "tags:%s", tags->str);
	print_cut(page);
}

static void put_result(struct page *page, struct table *table, const struct result_group *result,
		       bool with_range)
{
	g_autofree char *phase = show_phase_title(result->phase, page->run, result->phases);

	show_text(page, table, result->name, with_range ? 20 : 34);
	table_real(table, result->mean);
	show_text(page, table, result->unit ?: "", 8);
	show_text(page, table, phase, 12);
	if (!with_range)
		return;

	g_autofree char *range =
		g_strdup_printf("%u: %s..%s", result->count, format_number(result->least).text,
				format_number(result->most).text);

	table_text(table, result->count > 1 ? range : "");
}

int show_results(struct page *page)
{
	g_autoptr(GPtrArray) results = NULL;
	bool repeats = false;

	TRY(pick_results(page->store, page->overview->pick, page->overview->pooled, &results));
	if (!results->len)
		return 0;
	for_each(const struct result_group *, result, results)
		repeats |= result->count > 1;
	show_heading(page, "Results");

	struct table *table = show_table(page, repeats ? "name,value,unit,phase,mean of"
						       : "name,value,unit,phase");

	for_each(const struct result_group *, result, results)
		put_result(page, table, result, repeats);
	table_close(table);
	return 0;
}

int show_longest_stalls(struct page *page)
{
	g_autoptr(GPtrArray) stalls = NULL;

	TRY(pick_top_events(page->store, page->overview->pick, "stall", "ns", TOP_COUNT, &stalls));
	if (!stalls->len)
		return 0;
	show_heading(page, "Longest stalls");

	struct table *table = show_table(page, "phase,at,length,task,cgroup");

	for_each(const struct run_event *, stall, stalls) {
		g_autofree char *phase = show_phase_title(stall->phase, page->run, 1);

		show_text(page, table, phase, 10);
		table_figure(table, "%s", format_ns(stall->at_seconds * NS_PER_S).text);
		table_figure(table, "%s", format_ns(event_number(stall, "ns")).text);
		show_text(page, table, event_text(stall, "task"), 15);
		show_text(page, table, event_text(stall, "cgroup"), 28);
	}
	table_close(table);
	return 0;
}
