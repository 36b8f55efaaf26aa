// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings, and those that say what went wrong with a run or was not measured. */
#include "analyse/run/findings.h"

#include "analyse/run/audit.h"
#include "analyse/run/audit_checks.h"
#include "analyse/run/marks.h"
#include "base/lists.h"

enum {
	MOST_VICTIMS = 3,
	MOST_EVENTS = 10,
	MOST_SETTINGS = 3,
	MOST_PLACES = 3,
};

struct search {
	struct store *store;
	const struct pick *pick;
	const struct pick *whole; /* the pick's run */
	GPtrArray *findings;
};

static void finding_free(void *data)
{
	struct finding *finding = data;

	g_string_free(finding->text, true);
	g_ptr_array_unref(finding->details);
	g_free(finding);
}

struct finding *findings_add(GPtrArray *findings, enum finding_kind kind, enum tone tone,
			     const char *format, ...)
{
	struct finding *finding = NEW(struct finding, 1);
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	*finding =
		(struct finding){ kind, tone, .text = g_string_new(text), .details = strings_new(),
				  .spoils = kind <= FINDING_MISHAP && tone != TONE_ASIDE };
	g_ptr_array_add(findings, finding);
	return finding;
}

char *finding_sentence(const struct finding *finding)
{
	char *sentence = g_strconcat(finding->text->str, ".", NULL);

	if (!finding->topic)
		*sentence = g_ascii_toupper(*sentence);
	return sentence;
}

/* NAN only if both are. */
static double add_known(double a, double b)
{
	return isnan(a) || isnan(b) ? fmax(a, b) : a + b;
}

#define add_mishap(search, ...) findings_add((search)->findings, FINDING_MISHAP, __VA_ARGS__)

/* Counts under a name in an array of `struct named_count`. */
static void count_under(GArray *counts, const char *name, double count)
{
	const struct named_count added = { text_intern(name), count };

	for_each_value(struct named_count, known, counts) {
		if (known->name == added.name) {
			known->count = add_known(known->count, count);
			return;
		}
	}
	g_array_append_val(counts, added);
}

static int commonest_first(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return order_of(b->count, a->count) ?: strcmp(a->name, b->name);
}

/* "postgres (2 times), dd" */
static const char *list_victims(const GPtrArray *kills)
{
	g_autoptr(GArray) victims = ARRAY_OF(struct named_count);
	g_autoptr(GPtrArray) names = strings_new();

	for_each(const struct run_event *, kill, kills)
		count_under(victims, event_text(kill, "victim") ?: "an unknown process", 1);
	g_array_sort(victims, commonest_first);
	for_each_value(const struct named_count, victim, victims)
		strings_add(names, "%s%s", victim->name,
			    victim->count > 1 ? format_text(" (%.0f times)", victim->count).text
					      : "");
	return listed(names, MOST_VICTIMS);
}

static void add_event_details(struct finding *finding, const struct run *run,
			      const GPtrArray *events)
{
	for (unsigned int i = 0; i < MIN(events->len, MOST_EVENTS); i++) {
		const struct run_event *event = events->pdata[i];
		g_autofree char *phase = phase_title(run, event->phase, 1);

		strings_add(finding->details, "%s, at %s: %s", phase,
			    format_ns(event->at_seconds * NS_PER_S).text, event_particulars(event));
	}
	if (events->len > MOST_EVENTS)
		strings_add(finding->details, "%u more are in `reclaimscope export --view events`",
			    events->len - MOST_EVENTS);
}

static int find_kills(const struct search *search)
{
	const struct series_filter filter = { .metric = "*oom*", .scope = SCOPE_SYSTEM };
	scoped(totals_free) struct totals *totals = NULL;
	g_autoptr(GPtrArray) kills = NULL;

	TRY(store_events(search->store, search->pick, (struct event_filter){ "oom" }, &kills));
	TRY(totals_read(search->store, search->pick, &filter, &totals));

	/* The kernel's counter needs no probe. */
	const double count = fmax(measure_named(totals->system, "oom_kills").value, kills->len);

	if (count < 1)
		return 0;

	struct finding *finding =
		findings_add(search->findings, FINDING_OOM, TONE_ALARM, "OOM kill ");

	finding->count = count;
	if (kills->len)
		g_string_append_printf(finding->text, "of %s", list_victims(kills));
	else
		g_string_append_printf(finding->text,
				       "(%.0f counted; the victims were not recorded)", count);
	add_event_details(finding, search->pick->run, kills);
	if (count > kills->len)
		strings_add(finding->details,
			    "%.0f counted in /proc/vmstat, but not named by the oom probe",
			    count - kills->len);
	return 0;
}

static int find_ending(const struct search *search)
{
	static const char *const endings[RUN_IMPORTED + 1] = {
		[RUN_RECORDING] = "is still being recorded",
		[RUN_FAILED] = "failed",
		[RUN_INTERRUPTED] = "was interrupted",
	};
	const struct run *run = search->pick->run;
	g_autoptr(GPtrArray) events = NULL;

	if (g_strcmp0(pairs_get(run->tags, TAG_ABORTED), "yes") == 0)
		add_mishap(search, TONE_ALARM, "its log says that it was aborted");
	if (!endings[run->status])
		return 0;
	TRY(store_events(search->store, search->whole,
			 (struct event_filter){ run_status_names[run->status] }, &events));

	const char *reason = events->len ? event_text(events->pdata[0], "reason") : NULL;

	add_mishap(search, run->status == RUN_RECORDING ? TONE_CAUTION : TONE_ALARM,
		   "the run %s%s%s", endings[run->status], reason ? ": " : "", reason ?: "");
	return 0;
}

int losses_read(struct store *store, const struct pick *pick, GArray **losses)
{
	g_autoptr(GPtrArray) events = NULL;

	TRY(store_events(store, pick, (struct event_filter){ "lost" }, &events));
	*losses = ARRAY_OF(struct named_count);
	for_each(const struct run_event *, event, events)
		count_under(*losses, event_text(event, "what") ?: "records",
			    event_number(event, "count"));
	return 0;
}

/* Each kind of loss has a finding of its own. */
enum loss_kind {
	LOSS_OF_DATA,
	LOSS_OF_HOOKS, /* a few are usual, and the audit tells if figures suffer */
	LOSS_HARMLESS, /* most runs under pressure have these, and no figure suffers */
	LOSS_KINDS
};

static const struct loss_type {
	const char *what;
	enum loss_kind kind;
	const char *why;
} loss_types[] = {
	{ "stall_events", LOSS_HARMLESS,
	  "Those stalls have no event of their own; the totals include them." },
	{ "setting_events", LOSS_HARMLESS,
	  "Those changes of settings have no event of their own." },
	{ "unpaired_events", LOSS_HARMLESS,
	  "Those events were under way when their probe was attached, or began at a hook that was skipped." },
	{ "missed_hooks", LOSS_OF_HOOKS,
	  "The kernel skipped a probe while another task was inside it, so counts may be low, and times low or high." },
	{ "missed_ends", LOSS_OF_HOOKS,
	  "Those events were not seen to end, so their count and most of their time are missing." },
	{ NULL, LOSS_OF_DATA },
};

static const struct loss_type *loss_type_of(const char *what)
{
	const struct loss_type *type = loss_types;

	while (type->what && !streq(type->what, what))
		type++;
	return type;
}

bool event_is_harmless_loss(const struct run_event *event)
{
	return streq(event->kind, "lost") &&
	       loss_type_of(event_text(event, "what") ?: "")->kind == LOSS_HARMLESS;
}

static int find_losses(const struct search *search)
{
	g_autoptr(GArray) losses = NULL;

	TRY(losses_read(search->store, search->pick, &losses));
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		struct finding *finding = NULL;

		for_each_value(const struct named_count, loss, losses) {
			const struct loss_type *type = loss_type_of(loss->name);
			const char *part = loss_particulars(loss->name, loss->count);

			if (type->kind != kind)
				continue;
			if (finding)
				g_string_append_printf(finding->text, ", %s", part);
			else
				finding = add_mishap(
					search, kind == LOSS_OF_DATA ? TONE_CAUTION : TONE_ASIDE,
					"lost data: %s", part);
			finding->spoils = kind == LOSS_OF_DATA;
			if (type->why)
				strings_add(finding->details, "%s", type->why);
		}
	}
	return 0;
}

/* A late boundary moves time between two phases, so it is told whichever of them is picked. */
static int find_lateness(const struct search *search)
{
	const struct event_filter latest_first = { "late", "seconds", INT_MAX };
	g_autoptr(GPtrArray) events = NULL;

	TRY(store_events(search->store, search->whole, latest_first, &events));
	if (!events->len)
		return 0;
	add_mishap(search, TONE_CAUTION, "%s, so phases are not cut where they should be%s",
		   event_particulars(events->pdata[0]),
		   events->len > 1
			   ? format_text(" (%u boundaries were late in all)", events->len).text
			   : "");
	return 0;
}

static int find_gaps(const struct search *search)
{
	g_autoptr(GPtrArray) gaps = NULL;
	double seconds = NAN;

	TRY(store_events(search->store, search->pick, (struct event_filter){ "gap" }, &gaps));
	for_each(const struct run_event *, gap, gaps)
		seconds = add_known(seconds, event_number(gap, "seconds"));
	if (gaps->len)
		add_mishap(search, TONE_CAUTION, "sampling had %u gap%s, of %s in all", gaps->len,
			   gaps->len > 1 ? "s" : "", format_ns(seconds * NS_PER_S).text);
	return 0;
}

static int find_other_events(const struct search *search)
{
	static const struct {
		const char *kind;
		enum tone tone;
		const char *text;
	} kinds[] = {
		{ "reset", TONE_ASIDE, "a counter was reset" },
		{ "clock_step", TONE_ASIDE,
		  "the wall clock, which no length depends on, was stepped" },
		{ "mglru", TONE_CAUTION, "MGLRU was switched" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autoptr(GPtrArray) events = NULL;

		TRY(store_events(search->store, search->pick,
				 (struct event_filter){ kinds[i].kind }, &events));
		if (events->len)
			add_mishap(search, kinds[i].tone, "%s %s", kinds[i].text,
				   events->len > 1 ? format_text("%u times", events->len).text
						   : "once");
	}
	return 0;
}

static int find_settings(const struct search *search)
{
	g_autoptr(GPtrArray) changes = strings_new();
	g_autoptr(GPtrArray) events = NULL;

	TRY(store_events(search->store, search->pick, (struct event_filter){ "setting" }, &events));
	if (!events->len)
		return 0;
	for_each(const struct run_event *, event, events)
		strings_add(changes, "%s", event_particulars(event));

	struct finding *finding = add_mishap(search, TONE_CAUTION, "%s changed in mid-run: %s",
					     events->len > 1 ? "settings" : "a setting",
					     listed(changes, MOST_SETTINGS));

	/* Every run of a benchmark may make the same change. `compare` tells where they don't. */
	finding->spoils = false;
	add_event_details(finding, search->pick->run, events);
	return 0;
}

/* NULL if it measured. */
static const char *why_missing(const struct probe_status *probe)
{
	return probe->state < PROBE_OFF ? NULL : probe->reason ?: probe_state_names[probe->state];
}

/* Probes that are missing for the same reason share a finding. */
static int find_missing_probes(const struct search *search)
{
	g_autoptr(GHashTable) told = by_text_new(NULL);
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(search->store, search->pick->run, &probes));
	for_each_value(const struct probe_status, first, probes) {
		const char *reason = why_missing(first);
		g_autoptr(GPtrArray) names = g_ptr_array_new();

		if (!reason || !g_hash_table_add(told, (void *)reason))
			continue;
		for_each_value(const struct probe_status, probe, probes)
			if (!g_strcmp0(why_missing(probe), reason))
				g_ptr_array_add(names, (void *)probe->name);
		findings_add(search->findings, FINDING_UNMEASURED, TONE_ASIDE, "%s: %s",
			     joined(names, ", "), reason)
			->topic = "Not measured";
	}
	return 0;
}

int findings_read(struct store *store, const struct pick *pick, GPtrArray **findings)
{
	static int (*const finders[])(const struct search *) = {
		find_kills, find_ending,       find_losses,   find_lateness,
		find_gaps,  find_other_events, find_settings, find_missing_probes,
	};
	scoped(pick_free) struct pick *whole = pick_whole_run(pick->run);
	const struct search search = { store, pick, whole, list_owning(finding_free) };

	*findings = search.findings;
	for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
		TRY(finders[i](&search));
	return 0;
}

/* Tells of the mismatches of one check, and gives the numbers of the largest. */
static void add_mismatch(GPtrArray *findings, const GArray *all, const struct audit_check *check)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	const struct mismatch *worst = NULL;

	for_each_value(const struct mismatch, one, all)
		if (one->check == check && (!worst || fabs(one->probed - one->counted) >
							      fabs(worst->probed - worst->counted)))
			worst = one;
	if (!worst)
		return;
	for_each_value(const struct mismatch, one, all)
		if (one->check == check && one != worst)
			g_ptr_array_add(others, (void *)mismatch_place(one));

	struct finding *finding = findings_add(findings, FINDING_MISMATCH, TONE_CAUTION, "%s",
					       mismatch_particulars(worst));

	finding->topic = "Audit";
	*finding->text->str = g_ascii_toupper(*finding->text->str);
	if (others->len)
		g_string_append_printf(finding->text, "; likewise in %s",
				       listed(others, MOST_PLACES));
	g_string_append_printf(finding->text, ". %s", mismatch_advice(worst));
}

int findings_add_mismatches(struct store *store, const struct pick *pick, GPtrArray *findings)
{
	scoped(audit_free) struct audit *audit = NULL;

	TRY(audit_read(store, pick, &audit));
	for (const struct audit_check *check = audit_checks; check->name; check++)
		add_mismatch(findings, audit->mismatches, check);
	return 0;
}
