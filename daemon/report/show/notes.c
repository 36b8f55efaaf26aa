// SPDX-License-Identifier: GPL-2.0-or-later
/* What a reader must know before trusting the figures, and what recording them cost. */
#include <math.h>

#include "analyse/run/marks.h"
#include "base/text.h"
#include "base/units.h"
#include "report/show/page.h"
#include "store/facts.h"

#define add_note(notes, ...) g_ptr_array_add((notes), g_strdup_printf(__VA_ARGS__))

static void note_marks(const struct page *page, GPtrArray *notes)
{
	if (page->least_coverage < 1)
		add_note(notes, "~ is sampled: scaled up from as little as %s%% of the events.",
			 format_number(100 * page->least_coverage).text);
	if (page->has_partial)
		add_note(notes, ">= marks a total for which part of the phase is unknown.");
	if (page->has_dashes)
		add_note(notes, "- in the list of cgroups is not measured.");
	if (page->has_estimate)
		add_note(
			notes,
			"Spinning is an estimate from the CPU profile, and at most this much: it includes the time for which the lock was held.");
	if (page->overview->pooled)
		add_note(notes,
			 "Phases of one name are pooled; a selector such as @NAME#2 picks one.");
}

static int note_endings(const struct page *page, GPtrArray *notes)
{
	const struct run *run = page->run;
	scoped(pick_free) struct pick *whole = pick_whole_run(run);
	g_autoptr(GPtrArray) endings = NULL;

	if (run->status != RUN_FAILED && run->status != RUN_INTERRUPTED)
		return 0;
	TRY(pick_events(page->store, whole, run_status_names[run->status], &endings));

	const char *reason = endings->len ? event_text(endings->pdata[0], "reason") : NULL;

	add_note(notes, "The run %s%s%s.", run->status == RUN_FAILED ? "failed" : "was interrupted",
		 reason ? ": " : "", reason ?: "");
	return 0;
}

static int note_lost_data(const struct page *page, GPtrArray *notes)
{
	g_autoptr(GArray) losses = NULL;
	g_autoptr(GString) list = g_string_new(NULL);

	TRY(pick_losses(page->store, page->overview->pick, &losses));
	for_each_value(const struct loss, loss, losses)
		g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", loss->what,
				       format_count(loss->count).text);
	if (list->len)
		add_note(notes, "Lost data: %s.", list->str);
	return 0;
}

/* A late boundary moves time between two phases, so it is told whichever of them is shown. */
static int note_lateness(const struct page *page, GPtrArray *notes)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(page->run);
	g_autoptr(GPtrArray) latest = NULL;
	uint64_t count;

	TRY(pick_top_events(page->store, whole, "late", "seconds", 1, &latest));
	if (!latest->len)
		return 0;
	TRY(pick_count_events(page->store, whole, "late", &count));

	g_autofree char *text = mark_text("late", latest->pdata[0]);

	add_note(notes, "%s, so phases are not cut where they should be.", text);
	if (count > 1)
		add_note(notes, "%" PRIu64 " boundaries were late in all.", count);
	return 0;
}

static int note_gaps(const struct page *page, GPtrArray *notes)
{
	g_autoptr(GPtrArray) gaps = NULL;
	double seconds = 0;

	TRY(pick_events(page->store, page->overview->pick, "gap", &gaps));
	for_each(const struct run_event *, gap, gaps)
		seconds += event_number(gap, "seconds");
	if (gaps->len)
		add_note(notes, "Sampling had %u gap%s, of %s in all.", gaps->len,
			 gaps->len > 1 ? "s" : "", format_ns(seconds * NS_PER_S).text);
	return 0;
}

static int note_other_events(const struct page *page, GPtrArray *notes)
{
	static const struct {
		const char *kind;
		const char *text;
	} kinds[] = {
		{ "reset", "A counter was reset" },
		{ "clock_step", "The wall clock, which no length depends on, was stepped" },
		{ "mglru", "MGLRU was switched" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		uint64_t count;

		TRY(pick_count_events(page->store, page->overview->pick, kinds[i].kind, &count));
		if (count == 1)
			add_note(notes, "%s once.", kinds[i].text);
		else if (count)
			add_note(notes, "%s %" PRIu64 " times.", kinds[i].text, count);
	}
	return 0;
}

/* Probes that are missing for the same reason share a line. */
static int print_missing_probes(struct page *page)
{
	scoped(query_end) struct query q = store_query(
		page->store,
		"SELECT group_concat(name, ', '), ifnull(reason, status) FROM probes "
		"WHERE run_id = ? AND status IN ('off', 'unavailable') GROUP BY 2 ORDER BY 1",
		"l", page->run->id);

	for (bool first = true; query_next(&q); first = false) {
		if (first)
			show_heading(page, "Not measured");
		show_line(page, "%s: %s", query_text(&q, 0), query_text(&q, 1));
	}
	return q.error;
}

static double per_second(const struct summary *summary, const char *metric)
{
	const struct figure figure = summary_metric(summary, metric);

	return figure.seconds > 0 ? figure.value / figure.seconds : NAN;
}

static void print_overhead(struct page *page)
{
	const struct summary *own = page->overview->own_cost;
	const double cpu_percent = per_second(own, "self.cpu_ns") * 100 / NS_PER_S;
	const double probe_percent = per_second(own, "self.probe_ns") * 100 / NS_PER_S;
	const double rss_bytes = summary_metric(own, "self.rss_bytes").value;
	const double written_bytes = per_second(own, "self.written_bytes");
	g_autoptr(GString) line = g_string_new(NULL);

	if (isnan(cpu_percent))
		return;
	g_string_printf(line, "Overhead: daemon %.2f%%", cpu_percent);
	if (!isnan(probe_percent))
		g_string_append_printf(line, " + probes %.2f%%", probe_percent);
	g_string_append(line, " of a CPU");
	if (!isnan(rss_bytes))
		g_string_append_printf(line, ", %s RSS", format_bytes(rss_bytes).text);
	if (!isnan(written_bytes))
		g_string_append_printf(line, ", I/O %s/s", format_bytes(round(written_bytes)).text);
	fprintf(page->out, "\n%s\n", line->str);
}

int show_notes(struct page *page)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	TRY(note_endings(page, notes));
	TRY(note_lost_data(page, notes));
	TRY(note_lateness(page, notes));
	TRY(note_gaps(page, notes));
	TRY(note_other_events(page, notes));
	note_marks(page, notes);
	if (notes->len)
		show_heading(page, "Notes");
	for_each(const char *, note, notes)
		show_line(page, "%s", note);
	TRY(print_missing_probes(page));
	print_overhead(page);
	return 0;
}
