// SPDX-License-Identifier: GPL-2.0-or-later
/* What stands around the figures: OOM kills, the run, its results, its longest stalls and notes. */
#include "analyse/run/marks.h"
#include "analyse/run/scores.h"
#include "analyse/run/stalls.h"
#include "report/show/page.h"

#define heading(page, ...) document_add(&(page)->document, BLOCK_HEADING, __VA_ARGS__)
#define item(page, ...) document_add(&(page)->document, BLOCK_ITEM, __VA_ARGS__)

void show_oom_kills(struct page *page, const GPtrArray *findings)
{
	for_each(const struct finding *, finding, findings) {
		if (finding->kind != FINDING_OOM)
			continue;
		heading(page, "%.0f OOM KILL%s in run %" PRId64, finding->count,
			finding->count > 1 ? "S" : "", page->run->id);
		document_add_each(&page->document, BLOCK_ITEM, finding->details);
	}
}

/* A few words on MGLRU, or "" if the run doesn't say. */
static const char *describe_mglru(const struct overview *overview)
{
	const double share = measure_named(overview->totals->system, "mglru.enabled").value;

	if (share > 0)
		return share < 1 ? ", MGLRU on for part of the time" : ", MGLRU on";
	return share == 0 ? ", MGLRU off" : "";
}

void show_run(struct page *page)
{
	const struct run *run = page->run;
	const GArray *slices = page->overview->pick->slices;
	const struct slice *first = &g_array_index(slices, struct slice, 0);
	const struct slice *last = first + slices->len - 1;
	g_autoptr(GString) tags = g_string_new(NULL);

	heading(page, "Run %" PRId64 ": %s (%s)", run->id, run->name,
		run_status_names[run->status]);
	if (!isnan(run->started))
		item(page, "started %s UTC, %s %s", format_time(run->started).text,
		     run->status == RUN_RECORDING ? "so far" : "took",
		     format_ns((double)run_last_phase(run)->end_ns).text);
	if (run->host || run->kernel)
		item(page, "host %s, kernel %s%s", run->host ?: "unknown", run->kernel ?: "unknown",
		     describe_mglru(page->overview));
	for_each(const struct pair *, tag, run->tags)
		g_string_append_printf(tags, " %s=%s", tag->key, tag->value);
	if (tags->len)
		item(page, "tags:%s", tags->str);
	if (first->cut || last->cut)
		item(page, "cut: samples between %s and %s of the run",
		     format_ns((double)first->from_ns).text, format_ns((double)last->to_ns).text);
	else if (pick_part(page->overview->pick))
		item(page, "only %s", pick_part(page->overview->pick));
}

static void put_score(struct page *page, struct table *table, const struct score *score,
		      bool with_range)
{
	const char *range =
		text_phrase("%u: %s..%s", score->count, format_number(score->least).text,
			    format_number(score->most).text);

	table_text(table, show_fit(page, score->result.name, with_range ? 20 : 34));
	table_real(table, score->result.value);
	table_text(table, show_fit(page, score->result.unit ?: "", 8));
	table_text(table, show_phase(page, score->phase, score->phases, 12));
	if (with_range)
		table_text(table, score->count > 1 ? range : "");
}

static void note_extent(struct page *page, const GPtrArray *scores, const char *extent)
{
	g_autoptr(GPtrArray) names = strings_new();

	for_each(const struct score *, score, scores)
		if (g_strcmp0(score->extent, extent) == 0)
			strings_add_sorted(names, score->result.name);
	if (names->len)
		document_add(&page->document, BLOCK_ITEM, "of the %s, not of the chosen part: %s",
			     extent, text_keep(text_list(names, OVERVIEW_MOST_LISTED)));
}

int show_results(struct page *page)
{
	g_autoptr(GPtrArray) scores = NULL;
	bool repeats = false;

	TRY(scores_read(page->store, page->overview->pick,
			page->overview->pooled ? SCORES_BY_PHASE_NAME : SCORES_BY_PHASE, &scores));
	if (!scores->len)
		return 0;
	for_each(const struct score *, score, scores)
		repeats |= score->count > 1;
	heading(page, "Results");

	struct table *table =
		document_table(&page->document,
			       repeats ? "name,value,unit,phase,mean of" : "name,value,unit,phase");

	for_each(const struct score *, score, scores)
		put_score(page, table, score, repeats);
	table_close(table);
	note_extent(page, scores, EXTENT_PHASE);
	note_extent(page, scores, EXTENT_RUN);
	return 0;
}

int show_longest_stalls(struct page *page)
{
	struct longest_stalls longest = {};
	const struct stalls_query query = { page->overview->pick, page->overview->totals,
					    OVERVIEW_MOST_LISTED };
	const int result = stalls_read_longest(page->store, &query, &longest);
	g_autoptr(GPtrArray) stalls = longest.events;

	TRY(result);
	if (!stalls->len)
		return 0;
	heading(page, longest.missing.count > 0 ? "Long stalls" : "Longest stalls");

	struct table *table = document_table(&page->document, "phase,at,length,task,cgroup");

	for_each(const struct run_event *, stall, stalls) {
		table_text(table, show_phase(page, stall->phase, 1, 10));
		table_formatted(table, format_ns(stall->at_seconds * NS_PER_S));
		table_formatted(table, format_ns(event_number(stall, "ns")));
		table_text(table, show_fit(page, event_text(stall, "task"), 15));
		table_text(table, show_fit(page, event_text(stall, "cgroup"), 28));
	}
	table_close(table);
	if (longest.missing.count > 0)
		item(page, "%s", stalls_describe_missing(&longest));
	return 0;
}

static void explain_marks(const struct page *page, GPtrArray *notes)
{
	if (page->least_coverage < 1)
		strings_add(
			notes,
			"~ is sampled: scaled up from as little as %s%% of the events, and within a factor of two. `--format csv` gives each 95%% interval.",
			format_number(100 * page->least_coverage).text);
	if (page->has_vague)
		strings_add(
			notes,
			"unknown: too little was sampled to tell within a factor of two, or a kernel counter contradicts the estimate. A longer phase or a larger --budget would help.");
	if (page->has_partial)
		strings_add(notes, ">= marks a total for which part of the phase is unknown.");
	if (page->has_dashes)
		strings_add(notes, "- in the list of cgroups is not measured.");
	if (page->has_estimate)
		strings_add(notes,
			    "Spinning is an estimate from the CPU profile, and at most this much: "
			    "it includes the time for which the lock was held.");
	if (page->overview->pooled)
		strings_add(notes,
			    "Phases of one name are pooled; a selector such as @NAME#2 picks one.");
}

static void print_list(struct page *page, const char *title, const GPtrArray *items)
{
	if (items->len)
		heading(page, "%s", title);
	document_add_each(&page->document, BLOCK_ITEM, items);
}

static void print_overhead(struct page *page)
{
	const struct own_cost cost = overview_own_cost(page->overview);
	FILE *out = page->document.out;

	if (isnan(cost.daemon_percent))
		return;
	fprintf(out, "\nOverhead: daemon %.2f%%", cost.daemon_percent);
	if (!isnan(cost.probes_percent))
		fprintf(out, " + probes %.2f%%", cost.probes_percent);
	fputs(" of a CPU", out);
	if (!isnan(cost.rss_bytes))
		fprintf(out, ", %s RSS", format_bytes(cost.rss_bytes).text);
	if (!isnan(cost.written_bytes_per_s))
		fprintf(out, ", I/O %s/s", format_bytes(round(cost.written_bytes_per_s)).text);
	fputc('\n', out);
}

/* A summary that warns of nothing only repeats the tables, and is left out. */
void show_notes(struct page *page, const GPtrArray *findings)
{
	g_autoptr(GPtrArray) notes = strings_new();
	g_autoptr(GPtrArray) unmeasured = g_ptr_array_new();

	for_each(const struct finding *, finding, findings) {
		if (finding->kind == FINDING_UNMEASURED)
			g_ptr_array_add(unmeasured, finding->text->str);
		else if (finding->kind != FINDING_SUMMARY || finding->tone <= TONE_CAUTION)
			strings_add(notes, "%s",
				    text_both(finding->topic, ": ",
					      text_keep(finding_sentence(finding))));
	}
	explain_marks(page, notes);
	print_list(page, "Notes", notes);
	print_list(page, "Not measured", unmeasured);
	print_overhead(page);
}
