// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/findings.h"

#include <math.h>
#include <stdarg.h>

#include "analyse/run/marks.h"
#include "base/text.h"
#include "report/curves.h"
#include "scores/scrape_counts.h"

enum {
	MOST_NAMED = 3, /* kills or phases */
	MOST_SCORES = 6,
	STORM_PAGES_PER_S = 1000,
	STORM_MOST_BINS = 100000,
	HIGH_PRESSURE_PCT = 10,
};

#define add(text, ...) g_string_append_printf((text), __VA_ARGS__)

static void statement_free(void *statement)
{
	g_string_free(((struct statement *)statement)->text, true);
	g_free(statement);
}

/* Starts a statement, and gives its text for more to be added. */
G_GNUC_PRINTF(4, 5)
static GString *say(struct story *story, enum tone tone, const char *topic, const char *format, ...)
{
	struct statement *statement = NEW(struct statement, 1);
	va_list args;

	*statement = (struct statement){ tone, topic, g_string_new(NULL) };
	va_start(args, format);
	g_string_vprintf(statement->text, format, args);
	va_end(args);
	g_ptr_array_add(story->statements, statement);
	return statement->text;
}

static double value(const struct story *story, unsigned int figure)
{
	return digest_value(&story->system, figure);
}

static struct formatted shown(const struct story *story, unsigned int figure)
{
	return digest_format(&story->system, figure);
}

/* A time within the run, as the timelines' axis has it. */
static struct formatted format_clock(double seconds)
{
	const long whole = lround(fmax(0, seconds));
	struct formatted out;

	if (whole < 3600)
		snprintf(out.text, sizeof(out.text), "%ld:%02ld", whole / 60, whole % 60);
	else
		snprintf(out.text, sizeof(out.text), "%ld:%02ld:%02ld", whole / 3600,
			 whole / 60 % 60, whole % 60);
	return out;
}

static int tell_status(struct story *story)
{
	static const char *const troubles[] = {
		[RUN_RECORDING] = "The run is still being recorded; this is what it holds so far",
		[RUN_FAILED] = "The run failed",
		[RUN_INTERRUPTED] = "The run was interrupted, so its end is missing",
		[RUN_IMPORTED] = NULL,
	};
	const enum run_status status = story->pick->run->status;
	g_autoptr(GPtrArray) endings = NULL;

	if (!troubles[status])
		return 0;

	GString *text = say(story, status == RUN_RECORDING ? TONE_CAUTION : TONE_ALARM,
			    "Incomplete", "%s", troubles[status]);

	TRY(pick_events(story->store, story->pick, run_status_names[status], &endings));
	for_each(const struct run_event *, ending, endings)
		if (event_text(ending, "reason"))
			add(text, ": %s", event_text(ending, "reason"));
	add(text, ".");
	return 0;
}

static void add_mark(GString *text, const struct mark *mark)
{
	add(text, " %s (at %s, in %s).", mark->text, format_clock(mark->at_s).text,
	    mark->phase->name);
}

static int tell_events(struct story *story)
{
	static const struct {
		const char *kind;
		const char *topic;
		enum tone tone;
		unsigned int most;
	} kinds[] = {
		{ "oom", "OOM kill", TONE_ALARM, MOST_NAMED },
		{ "gap", "Gap", TONE_CAUTION, 1 },
		{ "late", "Late", TONE_CAUTION, 1 },
		{ "mglru", "MGLRU", TONE_CAUTION, 1 },
	};
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	TRY(marks_read(story->store, story->pick, MOST_NAMED, &marks, &more));
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GString) text = g_string_new(NULL);
		unsigned int named = 0;
		uint64_t count;

		TRY(pick_count_events(story->store, story->pick, kinds[i].kind, &count));
		for_each(const struct mark *, mark, marks)
			if (streq(mark->kind, kinds[i].kind) && named < kinds[i].most) {
				add_mark(text, mark);
				named++;
			}
		if (count > named)
			add(text, " There were %" PRIu64 " such events in all.", count);
		if (count)
			say(story, kinds[i].tone, kinds[i].topic, "%s", g_strchug(text->str));
		else if (kinds[i].tone == TONE_ALARM && value(story, FIGURE_OOM_KILLS) > 0)
			say(story, TONE_ALARM, kinds[i].topic,
			    "The kernel counted %s; the victims were not recorded.",
			    shown(story, FIGURE_OOM_KILLS).text);
	}
	return 0;
}

static int tell_losses(struct story *story)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) kinds = g_ptr_array_new();
	g_autoptr(GPtrArray) events = NULL;

	TRY(pick_events(story->store, story->pick, "lost", &events));
	for_each(const struct run_event *, event, events) {
		char *what = (char *)(event_text(event, "what") ?: "records");

		if (!g_hash_table_contains(sums, what)) {
			g_hash_table_insert(sums, what, NEW(double, 1));
			g_ptr_array_add(kinds, what);
		}
		*(double *)g_hash_table_lookup(sums, what) += event_number(event, "count");
	}
	for_each(const char *, what, kinds) {
		const struct formatted count =
			format_count(*(double *)g_hash_table_lookup(sums, what));

		if (streq(what, "stall_events"))
			say(story, TONE_ASIDE, "Not marked",
			    "%s long stalls have no event of their own; the totals include them.",
			    count.text);
		else
			say(story, streq(what, "unpaired_events") ? TONE_ASIDE : TONE_CAUTION,
			    "Lost data", "%s (%s).", what, count.text);
	}
	return 0;
}

static int tell_scores(struct story *story)
{
	scoped(query_end) struct query q = store_query(
		story->store,
		"SELECT phase_seq, phase, name, unit, avg(value), count(*), count(*) OVER (PARTITION BY name) "
		"FROM results WHERE run_id = ? GROUP BY phase_seq, name, unit ORDER BY phase_seq, name",
		"l", story->pick->run->id);
	g_autoptr(GPtrArray) scores = g_ptr_array_new_with_free_func(g_free);

	while (query_next(&q)) {
		if (!pick_has_phase(story->pick, (int)query_int(&q, 0)) ||
		    (query_double(&q, 4) == 0 && result_counts_failures(query_text(&q, 2))))
			continue;

		const char *unit = query_text(&q, 3);
		GString *score = g_string_new(query_text(&q, 2));

		add(score, " %s", format_number(query_double(&q, 4)).text);
		if (unit && g_str_has_prefix(unit, "1/"))
			add(score, "%s", unit + 1);
		else if (unit && !streq(unit, query_text(&q, 2)))
			add(score, " %s", unit);
		if (query_int(&q, 5) > 1)
			add(score, " (the mean of %" PRId64 ")", query_int(&q, 5));
		/* A score that is given once is mostly that of the whole run, not of its phase. */
		if (query_int(&q, 6) > 1)
			add(score, " in %s", query_text(&q, 1));
		g_ptr_array_add(scores, g_string_free(score, false));
	}

	g_autofree char *list = text_list(scores, MOST_SCORES);

	if (scores->len)
		say(story, TONE_PLAIN, scores->len > 1 ? "Scores" : "Score", "%s.", list);
	return q.error;
}

static int most_stalled_first(const void *a, const void *b)
{
	const double x = (*(const struct digest *const *)a)->own_stall_ns;
	const double y = (*(const struct digest *const *)b)->own_stall_ns;

	return (x < y) - (x > y);
}

static void add_stalls_by_phase(GString *text, const struct story *story)
{
	g_autoptr(GPtrArray) phases = g_ptr_array_new();
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_extend(phases, story->phases, NULL, NULL);
	g_ptr_array_sort(phases, most_stalled_first);
	for_each(const struct digest *, phase, phases) {
		const struct figure *stall = &phase->figures[FIGURE_STALL_NS];

		if (stall->value > 0)
			g_ptr_array_add(
				parts,
				g_strdup_printf("%s in %s (%s/s)", format_ns(stall->value).text,
						phase->name,
						format_ns(stall->value / stall->seconds).text));
	}

	g_autofree char *list = text_list(parts, MOST_NAMED);

	add(text, ": %s.", list);
}

static int tell_stalls(struct story *story)
{
	g_autoptr(GPtrArray) longest = NULL;

	if (value(story, FIGURE_STALL_NS) == 0)
		say(story, TONE_PLAIN, "Stalls", "No task stalled in reclaim.");
	else if (isnan(value(story, FIGURE_STALL_NS)) && value(story, FIGURE_ALLOC_STALLS) > 0)
		say(story, TONE_PLAIN, "Stalls",
		    "The kernel counted %s passes of direct reclaim; their time was not measured.",
		    shown(story, FIGURE_ALLOC_STALLS).text);
	if (!(value(story, FIGURE_STALL_NS) > 0))
		return 0;

	GString *text = say(story, TONE_PLAIN, "Stalls", "Tasks waited %s in reclaim",
			    shown(story, FIGURE_STALL_NS).text);

	add_stalls_by_phase(text, story);
	TRY(pick_top_events(story->store, story->pick, "stall", "ns", 1, &longest));
	for_each(const struct run_event *, event, longest)
		add(text, " The longest stall on record held %s for %s.",
		    event_text(event, "task") ?: "a task",
		    format_ns(event_number(event, "ns")).text);
	return 0;
}

static int tell_lock(struct story *story)
{
	const struct digest *worst = NULL;

	if (!(value(story, DIGEST_LOCK_WAIT_NS) > 0))
		return 0;

	GString *text = say(story, TONE_PLAIN, "lru_lock", "CPUs waited %s for it",
			    shown(story, DIGEST_LOCK_WAIT_NS).text);

	for_each(const struct digest *, cgroup, story->cgroups)
		if (cgroup->own_lock_wait_ns > (worst ? worst->own_lock_wait_ns : 0))
			worst = cgroup;
	if (worst)
		add(text, ", most for the lock of %s (%s)", worst->name,
		    format_ns(worst->own_lock_wait_ns).text);
	if (!isnan(value(story, FIGURE_LOCK_P99)))
		add(text, "; the 99th percentile is about %s", shown(story, FIGURE_LOCK_P99).text);
	add(text, ".");
	return 0;
}

static int tell_reclaim(struct story *story)
{
	if (value(story, FIGURE_SCANNED) == 0)
		say(story, TONE_PLAIN, "Reclaim", "No pages were scanned.");
	if (isnan(value(story, FIGURE_EFFICIENCY)))
		return 0;

	GString *text =
		say(story, TONE_PLAIN, "Reclaim", "%s pages were scanned and %s reclaimed (%s).",
		    shown(story, FIGURE_SCANNED).text, shown(story, FIGURE_RECLAIMED).text,
		    shown(story, FIGURE_EFFICIENCY).text);

	if (!isnan(value(story, FIGURE_REFAULT_SHARE)))
		add(text, " %s pages refaulted, %.0f for each 100 reclaimed.",
		    shown(story, FIGURE_REFAULTS).text, value(story, FIGURE_REFAULT_SHARE));
	return 0;
}

static int tell_pressure(struct story *story)
{
	const double some = value(story, FIGURE_PSI_MEMORY_SOME);

	if (!(some >= 0.1))
		return 0;

	GString *text = say(story, some >= HIGH_PRESSURE_PCT ? TONE_CAUTION : TONE_PLAIN,
			    "Pressure", "Some task waited for memory %s of the time",
			    shown(story, FIGURE_PSI_MEMORY_SOME).text);

	if (!isnan(value(story, FIGURE_PSI_MEMORY_FULL)))
		add(text, ", and all busy tasks %s", shown(story, FIGURE_PSI_MEMORY_FULL).text);
	add(text, ".");
	return 0;
}

/* The time in which pages went both ways at once, which is thrashing and not just eviction. */
static double storm_seconds(const struct trace *in, const struct trace *out, double *first_s)
{
	double seconds = 0;

	for (unsigned int i = MIN(in->bins->len, out->bins->len); i-- > 0;) {
		const struct bin *bin = &g_array_index(in->bins, struct bin, i);

		if (bin->mean >= STORM_PAGES_PER_S &&
		    g_array_index(out->bins, struct bin, i).mean >= STORM_PAGES_PER_S) {
			seconds += bin->known_s;
			*first_s = bin->start_s;
		}
	}
	return seconds;
}

static int tell_swap(struct story *story)
{
	g_autoptr(GPtrArray) traces = traces_new();
	g_autoptr(GArray) totals = NULL;
	double first_s = 0;

	if (!(value(story, FIGURE_SWAP_IN) + value(story, FIGURE_SWAP_OUT) > 0))
		return 0;
	if (story->pick->run->untimed) {
		say(story, TONE_PLAIN, "Swap", "%s pages went out, and %s came in.",
		    shown(story, FIGURE_SWAP_OUT).text, shown(story, FIGURE_SWAP_IN).text);
		return 0;
	}
	TRY(trace_totals(story->store, story->pick, &totals));
	g_ptr_array_add(traces, curve_trace(curve_find("swap_in"), totals));
	g_ptr_array_add(traces, curve_trace(curve_find("swap_out"), totals));
	for_each(struct trace *, trace, traces)
		trace->bin_s = pick_seconds(story->pick) / STORM_MOST_BINS;
	TRY(traces_read(story->store, story->pick, NULL, traces));

	const double storm_s = storm_seconds(traces->pdata[0], traces->pdata[1], &first_s);
	GString *text = say(story, storm_s > 0 ? TONE_CAUTION : TONE_PLAIN,
			    storm_s > 0 ? "Swap storm" : "Swap",
			    "%s pages went out, at up to %s a second, and %s came in.",
			    shown(story, FIGURE_SWAP_OUT).text,
			    format_count(trace_overall(traces->pdata[1]).max).text,
			    shown(story, FIGURE_SWAP_IN).text);

	if (storm_s > 0)
		add(text, " For %s in all, first at %s, over %d a second went each way at once.",
		    format_ns(storm_s * NS_PER_S).text, format_clock(first_s).text,
		    STORM_PAGES_PER_S);
	return 0;
}

static int tell_unmeasured(struct story *story)
{
	scoped(query_end) struct query q = store_query(
		story->store,
		"SELECT group_concat(name, ', '), status = 'sampled', reason FROM probes "
		"WHERE run_id = ? AND status != 'on' "
		"GROUP BY 2, CASE status WHEN 'sampled' THEN '' ELSE reason END",
		"l", story->pick->run->id);
	g_autoptr(GString) absent = g_string_new(NULL);

	while (query_next(&q)) {
		if (query_int(&q, 1))
			say(story, TONE_ASIDE, "Sampled",
			    "%s. Where they ran for part of the time, figures are scaled up and say so.",
			    query_text(&q, 0));
		else
			add(absent, "%s%s (%s)", absent->len ? "; " : "", query_text(&q, 0),
			    query_text(&q, 2) ?: "switched off");
	}
	if (absent->len)
		say(story, TONE_ASIDE, "Not measured", "%s.", absent->str);
	else if (story->pick->run->status == RUN_IMPORTED)
		say(story, TONE_ASIDE, "Imported", "What the files did not hold is not measured.");
	return q.error;
}

static int gravest_first(const void *a, const void *b)
{
	return (int)(*(struct statement *const *)a)->tone -
	       (int)(*(struct statement *const *)b)->tone;
}

int story_tell(struct store *store, const struct pick *pick, struct story *story)
{
	static int (*const tellers[])(struct story *) = {
		tell_status, tell_events,  tell_losses,	  tell_scores, tell_stalls,
		tell_lock,   tell_reclaim, tell_pressure, tell_swap,   tell_unmeasured,
	};

	*story = (struct story){ store, pick,
				 .statements = g_ptr_array_new_with_free_func(statement_free) };
	TRY(digest_phases(store, pick, &story->phases));
	TRY(digest_scopes(store, pick, &story->system, &story->cgroups));
	for (size_t i = 0; i < G_N_ELEMENTS(tellers); i++)
		TRY(tellers[i](story));
	g_ptr_array_sort(story->statements, gravest_first);
	return 0;
}

void story_clear(struct story *story)
{
	g_clear_pointer(&story->phases, g_ptr_array_unref);
	g_clear_pointer(&story->cgroups, g_ptr_array_unref);
	g_clear_pointer(&story->statements, g_ptr_array_unref);
}
