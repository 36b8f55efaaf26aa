// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings that put a run's scores and figures into sentences. */
#include "analyse/run/binned.h"
#include "analyse/run/findings.h"
#include "analyse/run/ranking.h"
#include "analyse/run/scores.h"
#include "analyse/run/stalls.h"
#include "base/lists.h"
#include "scores/scrape_counts.h"

enum {
	MOST_PHASES_NAMED = 3,
	MOST_SCORES = 6,
	STORM_PAGES_PER_S = 1000,
	STORM_MOST_BINS = 100000,
	HIGH_PRESSURE_PCT = 10,
	/* The recorder's own stalls are told from this share and this length on. */
	NOTABLE_OWN_PCT = 10,
	NOTABLE_OWN_MS = 10,
};

struct subject {
	struct store *store;
	const struct overview *overview;
	GPtrArray *findings;
};

#define add(text, ...) g_string_append_printf((text), __VA_ARGS__)

/* Starts a finding, and gives its text for more to be added. */
G_GNUC_PRINTF(4, 5)
static GString *say(const struct subject *run, enum tone tone, const char *topic,
		    const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);
	struct finding *finding = findings_add(run->findings, FINDING_SUMMARY, tone, "%s", text);

	finding->topic = topic;
	return finding->text;
}

static double value(const struct subject *run, const char *figure)
{
	return measure_named(run->overview->totals->system, figure).value;
}

static struct formatted shown(const struct subject *run, const char *figure)
{
	const struct measure measure = measure_named(run->overview->totals->system, figure);

	return format_measure(&measure);
}

static char *describe_score(const struct pick *pick, const struct score *score,
			    GHashTable *namesakes)
{
	const struct result *result = &score->result;
	const char *extent = result_extent(pick, result->name, score->phase);
	GString *text = g_string_new(result->name);

	add(text, " %s", format_number(result->value).text);
	if (result->unit && g_str_has_prefix(result->unit, "1/"))
		add(text, "%s", result->unit + 1);
	else if (result->unit && !streq(result->unit, result->name))
		add(text, " %s", result->unit);
	if (score->count > 1)
		add(text, " (the mean of %u)", score->count);
	/* A score that is given once is mostly that of the whole run, not of its phase. */
	if (*VALUE_OF(unsigned int, namesakes, result->name) > 1)
		add(text, " in %s", score->phase->name);
	if (extent)
		add(text, " [%s]", extent);
	return g_string_free(text, false);
}

static int tell_scores(const struct subject *run)
{
	const struct pick *pick = run->overview->pick;
	scoped(pick_free) struct pick *whole = pick_whole_run(pick->run);
	g_autoptr(GPtrArray) texts = strings_new();
	g_autoptr(GHashTable) namesakes = by_text_new(g_free);
	g_autoptr(GPtrArray) scores = NULL;

	TRY(scores_read(run->store, whole, SCORES_BY_PHASE, &scores));
	for_each(const struct score *, score, scores)
		++*VALUE_OF(unsigned int, namesakes, score->result.name);
	for_each(const struct score *, score, scores)
		if (pick_has_phase(pick, score->phase->seq) &&
		    !(score->result.value == 0 && result_counts_failures(score->result.name)))
			g_ptr_array_add(texts, describe_score(pick, score, namesakes));
	if (texts->len)
		say(run, TONE_PLAIN, texts->len > 1 ? "Scores" : "Score", "%s",
		    listed(texts, MOST_SCORES));
	return 0;
}

static struct measure stalls_of(const struct span *phase)
{
	return summary_measure(phase->summaries->pdata[0], "stall.ns");
}

static int most_stalled_first(const void *a, const void *b)
{
	return order_of(fmax(0, stalls_of(*(struct span *const *)b).value),
			fmax(0, stalls_of(*(struct span *const *)a).value));
}

static const char *list_stalls_by_phase(const struct overview *overview)
{
	g_autoptr(GPtrArray) phases = g_ptr_array_new();
	g_autoptr(GPtrArray) parts = strings_new();

	g_ptr_array_extend(phases, overview->phases, NULL, NULL);
	g_ptr_array_sort(phases, most_stalled_first);
	for_each(const struct span *, phase, phases) {
		const struct measure stalls = stalls_of(phase);

		if (stalls.value > 0)
			strings_add(parts, "%s in %s (%s/s)", format_ns(stalls.value).text,
				    phase->phase->name,
				    format_ns(measure_per_second(&stalls)).text);
	}
	return listed(parts, MOST_PHASES_NAMED);
}

static int add_longest_stall(const struct subject *run, GString *text)
{
	struct longest_stalls longest = {};
	const int result = stalls_read_longest(
		run->store, &(struct stalls_query){ run->overview->pick, run->overview->totals, 1 },
		&longest);
	g_autoptr(GPtrArray) events = longest.events;

	TRY(result);
	if (longest.missing.count > 0)
		add(text, ". A stall of %s or more has no event%s",
		    format_ns((double)longest.missing.low_ns).text,
		    longest.may_be_recorders ? ", and may be the recorder's own" : "");
	for_each(const struct run_event *, event, events) {
		const struct finding *finding = run->findings->pdata[run->findings->len - 1];

		add(text, "%s held %s for %s, at %s",
		    longest.missing.count > 0 ? "; a shorter one" : ". The longest stall on record",
		    event_text(event, "task") ?: "a task",
		    format_ns(event_number(event, "ns")).text,
		    format_clock(event->at_seconds, 0).text);
		if (event_text(event, "cgroup"))
			add(text, " in cgroup %s", event_text(event, "cgroup"));
		if (event_text(event, STALL_PATH))
			strings_add(finding->details, "%s", event_text(event, STALL_PATH));
	}
	return 0;
}

static int tell_stalls(const struct subject *run)
{
	if (value(run, "stall.ns") == 0)
		say(run, TONE_PLAIN, "Stalls", "No task stalled in reclaim");
	else if (isnan(value(run, "stall.ns")) && value(run, "allocation_stalls") > 0)
		say(run, TONE_PLAIN, "Stalls",
		    "The kernel counted %s passes of direct reclaim; their time was not measured",
		    shown(run, "allocation_stalls").text);
	if (!(value(run, "stall.ns") > 0))
		return 0;

	GString *text = say(run, TONE_PLAIN, "Stalls", "Tasks waited %s in reclaim: %s",
			    shown(run, "stall.ns").text, list_stalls_by_phase(run->overview));

	if (value(run, "memory_high.ns") > 0)
		add(text, ". Of that, %s was sleep as a penalty for passing memory.high",
		    shown(run, "memory_high.ns").text);
	if (value(run, "reclaim.wait.ns") > 0)
		add(text, ". Of that, %s was sleep until kswapd had refilled the reserves",
		    shown(run, "reclaim.wait.ns").text);
	return add_longest_stall(run, text);
}

static int tell_own_stalls(const struct subject *run)
{
	const double own_ns = stalls_of_recorder_ns(run->overview->totals);
	const double percent = 100 * own_ns / value(run, "stall.ns");

	if (percent >= NOTABLE_OWN_PCT && own_ns >= NOTABLE_OWN_MS * NS_PER_MS)
		say(run, TONE_CAUTION, "Recorder",
		    "%s of the stall time (%s) is the recorder's own. Its stalls count in the totals, "
		    "but not among the longest",
		    format_ns(own_ns).text, format_share(percent).text);
	return 0;
}

static int tell_proactive(const struct subject *run)
{
	if (value(run, "reclaim.proactive.count") > 0)
		say(run, TONE_PLAIN, "Proactive",
		    "Reclaim on request freed %s pages in %s, which is no stall",
		    shown(run, "reclaim.proactive.pages").text,
		    shown(run, "reclaim.proactive.ns").text);
	if (value(run, "reclaim.memcg.ns") > 0 &&
	    !totals_tell_proactive(run->overview->totals->system))
		say(run, TONE_CAUTION, "Proactive",
		    "This recording counts any reclaim on request, as by memory.reclaim, as stalls");
	return 0;
}

/* NULL if no cgroup suffered. */
static const char *worst_path(const struct span *span)
{
	return span->suffering
		       ? scope_cgroup_path(((struct summary *)span->cgroups->pdata[0])->scope)
		       : NULL;
}

static int tell_cgroups(const struct subject *run)
{
	const struct span *whole = run->overview->whole;
	const GPtrArray *figures = figures_in(LIST_SUFFERING);
	g_autoptr(GPtrArray) parts = strings_new();
	g_autoptr(GPtrArray) others = strings_new();

	if (!whole->suffering)
		return 0;
	for_each(const struct figure *, figure, figures) {
		const struct measure measure =
			summary_measure(whole->cgroups->pdata[0], figure->name);

		if (measure.measured)
			strings_add(parts, "%s %s", figure->in[LIST_SUFFERING].label,
				    format_measure(&measure).text);
	}
	for_each(const struct span *, phase, run->overview->phases)
		if (phase->suffering && !streq(worst_path(phase), worst_path(whole)))
			strings_add(others, "%s in %s", worst_path(phase), phase->phase->name);
	say(run, TONE_PLAIN, "Cgroups", "%s suffered most in all (%s)%s%s", worst_path(whole),
	    joined(parts, ", "), others->len ? ", but " : "",
	    others->len ? listed(others, MOST_PHASES_NAMED) : "");
	return 0;
}

static int tell_lock(const struct subject *run)
{
	double own_ns;

	if (!(value(run, FIGURE_LOCK_WAIT) > 0))
		return 0;

	GString *text = say(run, TONE_PLAIN, "lru_lock", "CPUs waited %s for it",
			    shown(run, FIGURE_LOCK_WAIT).text);
	const char *scope = ranking_most_contended(run->overview->totals, &own_ns);

	if (scope)
		add(text, ", most for the lock of %s (%s)", scope_cgroup_path(scope),
		    format_ns(own_ns).text);
	if (!isnan(value(run, "lru_lock.p99_ns")))
		add(text, "; the 99th percentile is about %s", shown(run, "lru_lock.p99_ns").text);
	return 0;
}

static int tell_reclaim(const struct subject *run)
{
	if (value(run, "pages.scanned") == 0)
		say(run, TONE_PLAIN, "Reclaim", "No pages were scanned");
	if (isnan(value(run, "reclaim.efficiency")))
		return 0;

	GString *text =
		say(run, TONE_PLAIN, "Reclaim", "%s pages were scanned and %s reclaimed (%s)",
		    shown(run, "pages.scanned").text, shown(run, "pages.reclaimed").text,
		    shown(run, "reclaim.efficiency").text);

	if (!isnan(value(run, "reclaim.refault_share")))
		add(text, ". %s pages refaulted, %.0f for each 100 reclaimed",
		    shown(run, "pages.refaulted").text, value(run, "reclaim.refault_share"));
	return 0;
}

static int tell_pressure(const struct subject *run)
{
	const double some = value(run, "pressure.memory.some");

	if (!(some >= 0.1))
		return 0;

	GString *text = say(run, some >= HIGH_PRESSURE_PCT ? TONE_CAUTION : TONE_PLAIN, "Pressure",
			    "Some task waited for memory %s of the time",
			    shown(run, "pressure.memory.some").text);

	if (!isnan(value(run, "pressure.memory.full")))
		add(text, ", and all busy tasks %s", shown(run, "pressure.memory.full").text);
	return 0;
}

/* The time in which pages went both ways at once, which is thrashing and not just eviction. */
static double storm_seconds(const struct binned *in, const struct binned *out, double *first_s)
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

/* How much of it went to zswap, which is cheaper than a device; "" if none did. */
static const char *through_zswap(const struct subject *run)
{
	if (!(value(run, "pages.zswapped_out") + value(run, "pages.zswapped_in") > 0))
		return "";
	return text_phrase(" (of these, zswap took %s and gave back %s)",
			   shown(run, "pages.zswapped_out").text,
			   shown(run, "pages.zswapped_in").text);
}

static int tell_swap(const struct subject *run)
{
	static const char in[] = "pages.swapped_in.all", out[] = "pages.swapped_out.all";
	const struct pick *pick = run->overview->pick;
	g_autoptr(GPtrArray) figures = g_ptr_array_new();
	g_autoptr(GPtrArray) series = NULL;
	double first_s = 0;

	if (!(value(run, in) + value(run, out) > 0))
		return 0;
	g_ptr_array_add(figures, (void *)figure_find(in));
	g_ptr_array_add(figures, (void *)figure_find(out));
	/* Damaged samples must not cost `show` its page, which the totals alone can fill. */
	if (pick->run->untimed ||
	    binned_read_figures(run->store, pick, figures, pick_seconds(pick) / STORM_MOST_BINS,
				&series) < 0) {
		const char *why = pick->run->untimed ? NULL : text_intern(error_text());

		say(run, why ? TONE_CAUTION : TONE_PLAIN, "Swap",
		    "%s pages went out, and %s came in%s%s%s", shown(run, out).text,
		    shown(run, in).text, through_zswap(run),
		    why ? ". Their samples can't be read: " : "", why ?: "");
		return 0;
	}

	const double storm_s = storm_seconds(series->pdata[0], series->pdata[1], &first_s);
	GString *text = say(
		run, storm_s > 0 ? TONE_CAUTION : TONE_PLAIN, storm_s > 0 ? "Swap storm" : "Swap",
		"%s pages went out, at up to %s a second, and %s came in%s", shown(run, out).text,
		format_count(binned_overall(series->pdata[1]).max).text, shown(run, in).text,
		through_zswap(run));

	if (storm_s > 0)
		add(text, ". For %s in all, first at %s, over %d a second went each way at once",
		    format_ns(storm_s * NS_PER_S).text, format_clock(first_s, 0).text,
		    STORM_PAGES_PER_S);
	return 0;
}

static int tell_method(const struct subject *run)
{
	g_autoptr(GPtrArray) sampled = g_ptr_array_new();
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(run->store, run->overview->pick->run, &probes));
	for_each_value(const struct probe_status, probe, probes)
		if (probe->state == PROBE_SAMPLED)
			g_ptr_array_add(sampled, (void *)probe->name);
	if (sampled->len)
		say(run, TONE_ASIDE, "Sampled",
		    "%s. Where they ran for part of the time, figures are scaled up and say so",
		    joined(sampled, ", "));
	if (run->overview->pick->run->status == RUN_IMPORTED)
		say(run, TONE_ASIDE, "Imported", "What the files did not hold is not measured");
	return 0;
}

static int gravest_first(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left,
			     *b = *(struct finding *const *)right;

	return order_of(a->tone, b->tone)
		       ?: (a->kind == FINDING_UNMEASURED) - (b->kind == FINDING_UNMEASURED);
}

int findings_summarise(struct store *store, const struct overview *overview, GPtrArray **findings)
{
	static int (*const tellers[])(const struct subject *) = {
		tell_scores,	tell_stalls,   tell_cgroups, tell_lock,	      tell_reclaim,
		tell_proactive, tell_pressure, tell_swap,    tell_own_stalls, tell_method,
	};

	TRY(findings_read(store, overview->pick, findings));
	TRY(findings_add_mismatches(store, overview->pick, *findings));
	for (size_t i = 0; i < G_N_ELEMENTS(tellers); i++)
		TRY(tellers[i](&(struct subject){ store, overview, *findings }));
	g_ptr_array_sort(*findings, gravest_first);
	return 0;
}
