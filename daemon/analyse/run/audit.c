// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's counters and the probes are read one after the other, and count an event at
 * different points of it. So at a phase's edge one is ahead, and the next phase makes up for that.
 * A mismatch is a difference that the phases around it don't make up for.
 */
#include "analyse/run/audit.h"

#include "analyse/counter_meaning.h"
#include "analyse/run/audit_checks.h"
#include "base/lists.h"
#include "collect/environment/counters.h"
#include "store/facts.h"
#include "store/runs.h"

enum {
	/* In a run with more phases, short ones in a row are checked together, for speed. */
	MOST_STRETCHES = 64,
	/* How many stretches on either side may make up for a difference. */
	NEIGHBOURS = 3,
	CPU_TICKS_PER_S = 100,
};

/*
 * Nothing makes up for the edges of the run, or of a time without values. A busy recorder may be
 * this long over one sample.
 */
#define READING_S 0.1
/* A side that lacks less than this share of the time is taken as complete. */
#define NEGLIGIBLE 0.001

/* Phases in a row that are checked as one. */
struct stretch {
	const struct phase *first, *last;
	struct totals *totals;
	bool lru_switched;
	bool swap_changed;
	double missed_ends;
};

/* One check, in one scope and stretch. */
struct reading {
	double probed, counted;
	double lack, excess; /* of the probe beyond each bound, below 0 within it; NAN if unknown */
	double excuse;
	double seconds;
	bool at_run_edge;
};

struct auditor {
	const struct pick *pick;
	GArray *stretches;
	GArray *probes;		      /* struct probe_status */
	struct audit_subject machine; /* what holds for all subjects */
	GArray *mismatches;
};

static double seconds_of(const struct phase *first, const struct phase *last)
{
	return (double)(last->end_ns - first->start_ns) / NS_PER_S;
}

static void divide_run(const struct run *run, GArray *stretches)
{
	const double short_s = run->phases->len > MOST_STRETCHES
				       ? seconds_of(run->phases->pdata[0], run_last_phase(run)) /
						 (MOST_STRETCHES / 2.0)
				       : 0;
	struct stretch *open = NULL;

	for_each(const struct phase *, phase, run->phases) {
		if (open && seconds_of(open->first, open->last) < short_s &&
		    seconds_of(phase, phase) < short_s) {
			open->last = phase;
			continue;
		}
		g_array_append_vals(stretches, &(struct stretch){ phase, phase }, 1);
		open = &g_array_index(stretches, struct stretch, stretches->len - 1);
	}
}

static bool is_needed(const struct series *series, void *context G_GNUC_UNUSED)
{
	return audit_checks_need(series);
}

static int read_stretch(struct store *store, const struct run *run, const GPtrArray *events,
			struct stretch *stretch)
{
	const struct series_filter filter = { .histograms = true, .accept = is_needed };
	scoped(pick_free) struct pick *pick = pick_new(run);

	for (int seq = stretch->first->seq; seq <= stretch->last->seq; seq++)
		pick_add_phase(pick, run->phases->pdata[seq - 1]);
	for_each(const struct run_event *, event, events) {
		if (!pick_has_phase(pick, event->phase->seq))
			continue;
		stretch->lru_switched |= streq(event->kind, "mglru");
		stretch->swap_changed |= !g_strcmp0(event_text(event, "key"), "swap");
	}
	TRY(totals_read(store, pick, &filter, &stretch->totals));
	for_each_value(const struct total, total, stretch->totals->all)
		if (streq(total->series->label, AUDIT_MISSED_ENDS))
			stretch->missed_ends = fmax(0, total->value);
	return 0;
}

/* Whether a side lacks time that the other has, in which anything may have happened. */
static bool lacks_time(const struct measure *side, const struct measure *other)
{
	return measure_is_partial(side) || side->seconds < (1 - NEGLIGIBLE) * other->seconds;
}

static struct reading read_check(const struct auditor *auditor, const struct audit_check *check,
				 const struct stretch *stretch, const char *scope)
{
	struct audit_subject subject = auditor->machine;
	const struct run *run = auditor->pick->run;
	struct reading reading = { .lack = NAN, .excess = NAN };

	subject.scope = g_hash_table_lookup(stretch->totals->by_scope, scope);
	subject.lru_switched = stretch->lru_switched;
	subject.swap_changed = stretch->swap_changed;
	subject.missed_ends = stretch->missed_ends;
	if (!subject.scope)
		return reading;

	const struct measure probed = audit_side_measure(&check->probed, &subject);
	const struct measure counted = audit_side_measure(&check->counted, &subject);

	if (!probed.measured || !counted.measured)
		return reading;
	/* Of an estimate too wide to have a value, the end that is nearest the other side. */
	reading.probed = isnan(probed.value) ? fmin(probed.high, counted.high) : probed.value;
	reading.counted = isnan(counted.value) ? counted.low : counted.value;
	reading.excuse = check->excuse ? check->excuse(&subject) : 0;
	reading.seconds = seconds_of(stretch->first, stretch->last);
	reading.at_run_edge = (double)stretch->first->start_ns < READING_S * NS_PER_S ||
			      (double)(run_last_phase(run)->end_ns - stretch->last->end_ns) <
				      READING_S * NS_PER_S;
	if (check->not_silent && !lacks_time(&probed, &counted))
		reading.lack = probed.high > 0 ? -INFINITY : counted.low;
	if (check->least && !lacks_time(&probed, &counted))
		reading.lack = counted.low - probed.high / check->least;
	if (check->most && !lacks_time(&counted, &probed))
		reading.excess = probed.low - check->most * counted.high;
	return reading;
}

/* Past either end, the last one there. */
static const struct reading *reading_at(const GArray *readings, int index)
{
	return &g_array_index(readings, struct reading, CLAMP(index, 0, (int)readings->len - 1));
}

static double beyond(const struct reading *reading, bool excess)
{
	return excess ? reading->excess : reading->lack;
}

/* The most that the readings on one side of this one make up for. `step` is 1 or -1. */
static double made_up_for(const GArray *readings, int index, int step, bool excess)
{
	double sum = 0, most = 0;

	for (int i = index + step; i >= 0 && i < (int)readings->len && abs(i - index) <= NEIGHBOURS;
	     i += step) {
		const struct reading *other = reading_at(readings, i);

		sum += (other->probed - other->counted) * (excess ? -1 : 1);
		most = fmax(most, sum);
	}
	return most;
}

static bool is_unknown(const struct reading *reading)
{
	return isnan(reading->lack) && isnan(reading->excess);
}

static bool is_mismatch(const struct audit_check *check, const GArray *readings, int index)
{
	const struct reading *reading = reading_at(readings, index);
	const struct reading *before = reading_at(readings, index - 1);
	const struct reading *after = reading_at(readings, index + 1);
	double allowed = check->slack + reading->excuse;

	/* Its one event may have fallen on the other side of an edge. */
	if (check->not_silent && (before->probed > 0 || after->probed > 0))
		return false;
	if (reading->at_run_edge || is_unknown(before) || is_unknown(after))
		allowed += fmax(reading->probed, reading->counted) * READING_S / reading->seconds;
	for (int excess = false; excess <= true; excess++) {
		const double moved = check->exact_edges
					     ? 0
					     : made_up_for(readings, index, -1, excess) +
						       made_up_for(readings, index, 1, excess);

		if (beyond(reading, excess) > allowed + moved / (excess ? 1 : check->least ?: 1))
			return true;
	}
	return false;
}

static bool is_picked(const struct pick *pick, const struct phase *first, const struct phase *last)
{
	for_each_value(const struct slice, slice, pick->slices)
		if (slice->phase->seq >= first->seq && slice->phase->seq <= last->seq)
			return true;
	return false;
}

static void add_mismatch(const struct auditor *auditor, const struct audit_check *check,
			 const char *scope, const struct stretch *stretch,
			 const struct reading *reading)
{
	const struct audit_hooks *hooks = check->hooks;
	struct probe_status status = {};
	bool has_partner = !check->partner;

	if (!is_picked(auditor->pick, stretch->first, stretch->last))
		return;
	for_each_value(const struct probe_status, probe, auditor->probes) {
		if (streq(probe->name, check->probe) && probe->method)
			status = *probe;
		has_partner |= !g_strcmp0(probe->name, check->partner) && probe->method;
	}
	while (!text_matches(hooks->method, status.method ?: ""))
		hooks++;

	const struct mismatch mismatch = {
		.check = check,
		.name = check->name,
		.probe = check->probe,
		.hooks = hooks->names,
		.limits = has_partner ? status.reason : check->without_partner,
		.scope = text_intern(scope),
		.run = auditor->pick->run,
		.first = stretch->first,
		.last = stretch->last,
		.probed = reading->probed,
		.counted = reading->counted,
		.unit = check->unit,
		.limits_in_direct = auditor->machine.limits_in_direct,
	};

	g_array_append_val(auditor->mismatches, mismatch);
}

/* What is too little to tell in each phase may be plain over the whole run. */
static void add_up_readings(GArray *readings)
{
	struct reading sum = { .at_run_edge = true };

	for_each_value(const struct reading, reading, readings) {
		sum.probed += reading->probed;
		sum.counted += reading->counted;
		sum.lack += reading->lack;
		sum.excess += reading->excess;
		sum.excuse += reading->excuse;
		sum.seconds += reading->seconds;
	}
	g_array_append_val(g_array_set_size(readings, 0), sum);
}

static void check_scope(const struct auditor *auditor, const struct audit_check *check,
			const char *scope)
{
	const struct stretch *stretches = (const void *)auditor->stretches->data;
	const struct stretch whole = { stretches->first, run_last_phase(auditor->pick->run) };
	g_autoptr(GArray) readings = ARRAY_OF(struct reading);
	bool any = false;

	for_each_value(const struct stretch, stretch, auditor->stretches)
		g_array_append_vals(
			readings, (struct reading[]){ read_check(auditor, check, stretch, scope) },
			1);
	for (int i = 0; i < (int)readings->len; i++) {
		if (!is_mismatch(check, readings, i))
			continue;
		any = true;
		add_mismatch(auditor, check, scope, &stretches[i], reading_at(readings, i));
	}
	add_up_readings(readings);
	if (!any && is_mismatch(check, readings, 0))
		add_mismatch(auditor, check, scope, &whole, reading_at(readings, 0));
}

static void check_all(const struct auditor *auditor)
{
	g_autoptr(GHashTable) seen = by_text_new(NULL);
	g_autoptr(GPtrArray) cgroups = g_ptr_array_new();

	for_each_value(const struct stretch, stretch, auditor->stretches)
		for_each(const struct scope_totals *, scope, stretch->totals->scopes)
			if (scope_cgroup_path(scope->scope) &&
			    g_hash_table_add(seen, (void *)scope->scope))
				g_ptr_array_add(cgroups, (void *)scope->scope);
	for (const struct audit_check *check = audit_checks; check->name; check++) {
		check_scope(auditor, check, SCOPE_SYSTEM);
		for_each(const char *, scope, cgroups)
			if (check->in_cgroups)
				check_scope(auditor, check, scope);
	}
}

/* At least 1. */
static double count_cpus(const GArray *stretches)
{
	double ticks = 0, seconds = 0;

	for_each_value(const struct stretch, stretch, stretches) {
		const struct measure all = measure_named(stretch->totals->system, "cpu.all");

		ticks += all.measured ? all.value : 0;
		seconds += all.seconds;
	}
	return fmax(1, round(ticks / CPU_TICKS_PER_S / seconds));
}

static int audit_run(struct store *store, struct auditor *auditor)
{
	const struct run *run = auditor->pick->run;
	scoped(pick_free) struct pick *whole = pick_whole_run(run);
	scoped(owner_free) struct owner *owner = owner_new();
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GPtrArray) events = NULL;
	g_autoptr(GPtrArray) settings = NULL;

	TRY(store_environment(store, run->id, &environment));
	TRY(store_events(store, whole, (struct event_filter){ "mglru" }, &events));
	TRY(store_events(store, whole, (struct event_filter){ "setting" }, &settings));
	g_ptr_array_extend_and_steal(events, g_steal_pointer(&settings));
	TRY(counter_meaning_has_limits(store, run, &auditor->machine.limits_in_direct));
	auditor->machine.counts_retries =
		g_strcmp0(pairs_get(environment, COUNTER_PGFAULT), PGFAULT_FAULTS) != 0;
	auditor->stretches = owned_array(owner, struct stretch);
	divide_run(run, auditor->stretches);
	for_each_value(struct stretch, stretch, auditor->stretches) {
		TRY(read_stretch(store, run, events, stretch));
		own(owner, stretch->totals, totals_free);
	}
	auditor->machine.cpus = count_cpus(auditor->stretches);
	check_all(auditor);
	return 0;
}

static bool has_a_checked_probe(const GArray *probes)
{
	for_each_value(const struct probe_status, probe, probes)
		for (const struct audit_check *check = audit_checks; check->name; check++)
			if (probe->state != PROBE_UNAVAILABLE && streq(probe->name, check->probe))
				return true;
	return false;
}

int audit_read(struct store *store, const struct pick *pick, struct audit **result)
{
	scoped(audit_free) struct audit *audit = NEW(struct audit, 1);
	g_autoptr(GArray) probes = NULL;

	audit->mismatches = ARRAY_OF(struct mismatch);
	TRY(store_probes(store, pick->run, &probes));
	if (has_a_checked_probe(probes))
		TRY(audit_run(store, &(struct auditor){ pick, .probes = probes,
							.mismatches = audit->mismatches }));
	*result = g_steal_pointer(&audit);
	return 0;
}

void audit_free(struct audit *audit)
{
	if (audit)
		g_array_unref(audit->mismatches);
	g_free(audit);
}
