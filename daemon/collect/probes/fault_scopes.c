// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/fault_scopes.h"

#include <math.h>

#include "collect/keys.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/metrics.h"
#include "store/shelf.h"

enum {
	/* So many faults go unseen while the probe is attached again after a marker. They count as
	 * none. */
	MISSED_NEGLIGIBLE = 16,
	/* A cgroup's counts may be late by a batch of 64 on each CPU, and its descendants' add to
	 * that. */
	LAG_PER_CPU = 128,
	LAG_MIN = 1024,
};

enum counter {
	COUNTER_ALL,
	COUNTER_MAJOR,
	COUNTER_HUGE,
	COUNTER_SWAP, /* and those after it */
	COUNTERS = COUNTER_SWAP + 3
};

static const char *const counter_keys[COUNTERS] = { "pgfault", "pgmajfault", "thp_fault_alloc",
						    "pswpin",  "zswpin",     "swpin_zero" };

struct fault_scopes {
	struct ebpf_context *ebpf;
	struct rollup *rollup;
	GHashTable *scopes; /* struct one_scope */
	struct key_metric of_system[COUNTERS];
	struct key_metric of_cgroups[COUNTER_SWAP];
	struct track *coverage;

	/* Of the sample at hand. */
	const GArray *aggregates;
	struct sampling_round round;
	double swapped_in;
	double swaps_seen;
};

struct one_scope {
	struct estimator estimator;
	struct fault_series series;
};

static void scope_free(void *data)
{
	struct one_scope *scope = data;

	estimator_forget(&scope->estimator);
	fault_series_clear(&scope->series);
	g_free(scope);
}

static struct one_scope *scope_of(struct fault_scopes *faults, const char *name)
{
	struct one_scope *scope = g_hash_table_lookup(faults->scopes, name);

	if (!scope) {
		scope = NEW(struct one_scope, 1);
		scope->series =
			(struct fault_series){ faults->ebpf->collector->sampler, faults->rollup,
					       g_strdup(name), faults->round.tells_kinds };
		g_hash_table_insert(faults->scopes, (char *)scope->series.scope, scope);
	}
	return scope;
}

/* What an earlier source has put for this sample, or NAN. */
static double kernel_count(const struct fault_scopes *faults, const char *scope,
			   enum counter counter)
{
	const struct key_metric *key = streq(scope, SCOPE_SYSTEM) ? &faults->of_system[counter]
								  : &faults->of_cgroups[counter];
	uint64_t count;

	return sampler_peek(faults->ebpf->collector->sampler, &key->metric, scope, &count)
		       ? (double)count
		       : NAN;
}

static struct kernel_faults kernel_faults_of(const struct fault_scopes *faults, const char *scope)
{
	const double huge = kernel_count(faults, scope, COUNTER_HUGE);
	/* Version 1 has no count of huge pages for a cgroup, but it can't have more than the
	 * machine. */
	const bool has_none = !(kernel_count(faults, SCOPE_SYSTEM, COUNTER_HUGE) > 0);

	return (struct kernel_faults){ kernel_count(faults, scope, COUNTER_ALL),
				       kernel_count(faults, scope, COUNTER_MAJOR),
				       isnan(huge) && has_none ? 0 : huge,
				       faults->swapped_in,
				       faults->swaps_seen,
				       streq(scope, SCOPE_SYSTEM) };
}

/*
 * Weighs the windows by what they saw on the whole machine. Returns all that was seen, as counted.
 */
static double weigh_windows(struct fault_scopes *faults)
{
	struct sampling_round *round = &faults->round;
	struct slot_faults seen = {};
	double counted = 0;

	faults->swaps_seen = 0;
	for_each_value(const struct aggregate, aggregate, faults->aggregates) {
		const uint64_t *values = aggregate->sums.values;
		const unsigned int sampled = aggregate->place.sampled;
		const int slot = window_log_slot(&round->log, sampled);

		counted += faults_as_counted(round, aggregate);
		if (aggregate->place.family == FAULT_SWAP &&
		    fault_class_of(aggregate) == CLASS_MAJOR)
			faults->swaps_seen += values[VALUE_COUNT];
		if (sampled && fault_class_of(aggregate) == CLASS_MINOR)
			(slot < 0 ? seen.onset
				  : seen.counts[slot])[KIND_OF(aggregate->place.family)] +=
				values[VALUE_COUNT];
	}
	weights_of_slots(&round->log, &seen, &round->weights);
	round->onset_allocating = round->tells_kinds ? allocating_share(seen.onset) : NAN;
	return counted;
}

/* The share of the sample's faults that were seen or, without the kernel's count, of its time. */
static double coverage_of(const struct fault_scopes *faults, double seen)
{
	const struct window_log *log = &faults->round.log;
	const double blind_ns = (double)window_log_blind_ns(log);
	const double all_ns = (double)window_log_ns(log);
	const double counted = kernel_count(faults, SCOPE_SYSTEM, COUNTER_ALL);

	if (!blind_ns)
		return 1;
	if (isnan(counted))
		return 1 - blind_ns / all_ns;
	/*
	 * Even one major or huge fault is worth an estimate: it takes as long as a hundred others.
	 */
	return counted <= seen + (faults->round.gaps.counts.major ? 0 : MISSED_NEGLIGIBLE)
		       ? 1
		       : seen / counted;
}

/*
 * At least so many faults were seen after the machine's count was read. Retries are left out,
 * since some methods only guess them.
 */
static double lead_of(const struct fault_scopes *faults)
{
	const double counted = kernel_count(faults, SCOPE_SYSTEM, COUNTER_ALL);
	double seen = 0;

	for_each_value(const struct aggregate, aggregate, faults->aggregates)
		seen += aggregate->sums.values[VALUE_COUNT];
	return fmin(fmax(0, faults->round.lead + seen - counted), seen);
}

/* Returns whether the scope has gone. */
static gboolean finish_scope(void *name, void *data, void *context)
{
	const struct fault_scopes *faults = context;
	struct one_scope *scope = data;
	const bool exists = cgroup_lookup_exists(faults->ebpf->cgroup_lookup, name);

	if (!exists && !scope->estimator.counted && faults->round.is_complete)
		return true;

	const struct kernel_faults kernel = kernel_faults_of(faults, name);
	struct estimate estimate;

	if (estimator_finish(&scope->estimator, &faults->round, &kernel, &estimate))
		fault_series_put_estimate(&scope->series, &estimate, &kernel);
	else
		fault_series_put_exact(&scope->series, &kernel, &faults->round.skipped);
	if (faults->ebpf->collector->ends_phase)
		estimator_forget(&scope->estimator);
	return !exists;
}

/* A cgroup whose faults all fell between the windows, or were skipped, has an estimate too. */
static void add_unseen_scopes(struct fault_scopes *faults)
{
	for_each(const struct cgroup *, cgroup, cgroups_all(faults->ebpf->collector->cgroups))
		/* One on a shelf has no faults, and is slow to ask. */
		if (cgroup->kept &&
		    !shelf_exists(faults->ebpf->collector->sampler, cgroup->scope) &&
		    kernel_count(faults, cgroup->scope, COUNTER_ALL) > 0)
			scope_of(faults, cgroup->scope);
}

static void share_out(struct fault_scopes *faults)
{
	for_each_value(const struct aggregate, aggregate, faults->aggregates) {
		for_each(const char *, name,
			 cgroup_lookup_scopes(faults->ebpf->cgroup_lookup,
					      aggregate->place.cgroup)) {
			struct one_scope *scope = scope_of(faults, name);

			estimator_add(&scope->estimator, &faults->round, aggregate);
			fault_series_add_seen(&scope->series, aggregate);
		}
	}
}

void fault_scopes_sample(struct fault_scopes *faults, const struct window_log *log,
			 const GArray *aggregates, struct skipped_hooks skipped)
{
	faults->round.skipped = skipped;
	faults->round.log = *log;
	faults->round.gaps = window_log_gaps(log);
	faults->aggregates = aggregates;

	const double coverage = coverage_of(faults, weigh_windows(faults));

	faults->round.lead = lead_of(faults);
	faults->round.is_complete = coverage == 1;
	faults->swapped_in = 0;
	for (enum counter counter = COUNTER_SWAP; counter < COUNTERS; counter++)
		faults->swapped_in += fmax(0, kernel_count(faults, SCOPE_SYSTEM, counter));
	scope_of(faults, SCOPE_SYSTEM);
	share_out(faults);
	if (!faults->round.is_complete || sampling_may_be_late(&faults->round) || skipped.timing)
		add_unseen_scopes(faults);
	g_hash_table_foreach_remove(faults->scopes, finish_scope, faults);
	if (faults->ebpf->collector->ends_phase)
		faults->round.weights = (struct weights){};
	faults->round.unblinded_ns =
		window_log_blind_ns(log) ? 0 : faults->round.unblinded_ns + window_log_ns(log);
	rollup_finish(faults->rollup);
	sampler_set_coverage(faults->ebpf->collector->sampler, COVERAGE_FAULTS, coverage);
	track_put(faults->coverage, (uint64_t)(coverage * 1e6));
}

struct fault_scopes *fault_scopes_new(struct ebpf_context *ebpf, struct rollup *rollup,
				      bool tells_kinds, bool retries_count)
{
	struct collector *collector = ebpf->collector;
	struct fault_scopes *faults = COLLECTOR_NEW(collector, struct fault_scopes);

	*faults = (struct fault_scopes){
		.ebpf = ebpf,
		.rollup = rollup,
		.scopes = collector_own_table(
			collector,
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free)),
		.coverage = sampler_track_whole(collector->sampler,
						probe_metric(fault_metrics, "self.coverage_ppm"),
						SCOPE_SYSTEM),
		.round = { .retries_count = retries_count,
			   .tells_kinds = tells_kinds,
			   .unblinded_ns = INFINITY,
			   .lag_max = MAX(LAG_MIN, LAG_PER_CPU * ebpf->cpu_count) },
	};
	for (enum counter counter = 0; counter < COUNTERS; counter++) {
		const struct key_line line = { counter_keys[counter],
					       strlen(counter_keys[counter]) };

		vmstat_metric(&line, &faults->of_system[counter]);
		if (counter < COUNTER_SWAP)
			memcg_metric(&line, &faults->of_cgroups[counter]);
	}
	return faults;
}
