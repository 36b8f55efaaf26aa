// SPDX-License-Identifier: GPL-2.0-or-later
/* Page faults by kind and cgroup. It samples after vmstat and memcg, whose counts it scales by. */
#include "collect/keys.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/estimate.h"
#include "collect/probes/fault_methods.h"
#include "collect/probes/metrics.h"
#include "collect/probes/rollup.h"

/* So many faults go unseen while the probe is attached again after a marker. They count as none. */
#define MISSED_NEGLIGIBLE 16

#define KIND(family, name)                                                                         \
	{                                                                                          \
		family, { "fault." name ".count", "fault." name ".ns" }, "fault." name             \
	}

static const struct family_metrics families[] = {
	KIND(FAULT_ANON, "anon"),
	KIND(FAULT_THP, "thp"),
	KIND(FAULT_COW, "cow"),
	KIND(FAULT_SWAP, "swap"),
	KIND(FAULT_SHMEM, "shmem"),
	KIND(FAULT_FILE, "file"),
	{ FAULT_OTHER },
	{ FAULT_UNTIMED, { "fault.untimed.count" } },
	{ FAULT_ALL_COUNT, { "fault.all.count" } },
	{ FAULT_ALL_TIME, { [VALUE_NS] = "fault.all.ns" }, "fault.all" },
	{},
};

struct faults {
	struct ebpf_context *ebpf;
	struct governor *governor;
	struct rollup *rollup;
	GHashTable *estimators; /* by scope */
	struct key_metric system_count;
	struct key_metric cgroup_count;
	struct track *coverage;
	bool retries_count;

	struct gate_times times; /* of the sample at hand */
	bool complete;		 /* no fault of that sample was missed */
};

static struct estimator *estimator_of(struct faults *faults, const char *scope)
{
	struct estimator *estimator = g_hash_table_lookup(faults->estimators, scope);

	if (!estimator) {
		estimator = NEW(struct estimator, 1);
		g_hash_table_insert(faults->estimators, g_strdup(scope), estimator);
	}
	return estimator;
}

static bool kernel_count(const struct faults *faults, const char *scope, uint64_t *count)
{
	const struct key_metric *key =
		streq(scope, SCOPE_SYSTEM) ? &faults->system_count : &faults->cgroup_count;
	struct track *track =
		sampler_track_whole(faults->ebpf->collector->sampler, &key->metric, scope);
	const bool known = track_peek(track, count);

	sampler_drop(track);
	return known;
}

static void put_kind(const struct faults *faults, enum family kind, const char *scope,
		     const struct sums *sums, double scale)
{
	rollup_put(faults->rollup, &(struct row_key){ kind, scope, NO_NODE, "" }, sums, scale);
	rollup_put(faults->rollup, &(struct row_key){ FAULT_ALL_TIME, scope, NO_NODE, "" }, sums,
		   scale);
}

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	struct faults *faults = context;

	for_each(const char *, scope,
		 cgroup_lookup_scopes(faults->ebpf->cgroup_lookup, aggregate->place.cgroup)) {
		estimator_add(estimator_of(faults, scope), aggregate, faults->retries_count);
		if (!aggregate->place.sampled)
			put_kind(faults, aggregate->place.family, scope, &aggregate->sums, 1);
	}
}

static void put_estimate(const struct faults *faults, const char *scope,
			 const struct estimate *estimate)
{
	rollup_put(faults->rollup, &(struct row_key){ FAULT_ALL_COUNT, scope, NO_NODE, "" },
		   &(struct sums){ .values[VALUE_COUNT] = estimate->faults }, 1);
	if (!estimate->mix)
		rollup_put_unknown(faults->rollup, FAULT_ALL_TIME, scope);
	for (enum family kind = FAULT_ANON; kind <= FAULT_UNTIMED; kind++) {
		const struct sums *sums =
			estimate->mix ? &estimate->mix->kinds[kind - FAULT_ANON] : NULL;

		if (!sums)
			rollup_put_unknown(faults->rollup, kind, scope);
		else if (sums->values[VALUE_COUNT] || sums->values[VALUE_NS])
			put_kind(faults, kind, scope, sums, estimate->scale);
	}
}

/* Returns whether the scope has gone. */
static gboolean finish_scope(void *scope, void *estimator, void *context)
{
	const struct faults *faults = context;
	const bool exists = cgroup_lookup_exists(faults->ebpf->cgroup_lookup, scope);
	uint64_t count;
	const bool has_count = kernel_count(faults, scope, &count);

	if (!exists && !estimator_seen(estimator) && faults->complete)
		return true;
	if (faults->complete || has_count) {
		const struct estimate estimate =
			faults->complete ? estimate_complete(estimator)
					 : estimate_partial(estimator, count, &faults->times);

		put_estimate(faults, scope, &estimate);
	} else {
		for (enum family family = FAULT_ANON; family <= FAULT_ALL_TIME; family++)
			rollup_put_unknown(faults->rollup, family, scope);
	}
	estimator_next(estimator, has_count ? count : UINT64_MAX,
		       faults->ebpf->collector->ends_phase);
	return !exists;
}

/* A cgroup whose faults all fell between the windows has an estimate too. */
static void add_unseen_scopes(struct faults *faults)
{
	uint64_t count;

	for_each(const struct cgroup *, cgroup, cgroups_all(faults->ebpf->collector->cgroups))
		if (cgroup->kept && kernel_count(faults, cgroup->scope, &count) && count)
			estimator_of(faults, cgroup->scope);
}

/* The share of the sample's faults that were seen or, without the kernel's count, of its time. */
static double coverage_of(struct faults *faults)
{
	const struct gate_times *times = &faults->times;
	const uint64_t seen = estimator_seen(estimator_of(faults, SCOPE_SYSTEM));
	const double seen_ns = times->exact_ns + times->window_ns;
	uint64_t count;

	if (!times->blind_ns)
		return 1;
	if (!kernel_count(faults, SCOPE_SYSTEM, &count))
		return seen_ns / (seen_ns + times->blind_ns);
	return count <= seen + MISSED_NEGLIGIBLE ? 1 : (double)seen / count;
}

static void fault_sample(void *state)
{
	struct faults *faults = state;

	faults->times = governor_sample(faults->governor);
	rollup_read(faults->rollup, take_aggregate, faults);

	const double coverage = coverage_of(faults);

	faults->complete = coverage == 1;
	if (!faults->complete)
		add_unseen_scopes(faults);
	g_hash_table_foreach_remove(faults->estimators, finish_scope, faults);
	rollup_finish(faults->rollup);
	sampler_set_coverage(faults->ebpf->collector->sampler, COVERAGE_FAULTS, coverage);
	track_put(faults->coverage, (uint64_t)(coverage * 1e6));
}

static void fault_open(struct collector *collector)
{
	static const struct key_line pgfault = { "pgfault", sizeof("pgfault") - 1 };
	struct ebpf_context *ebpf = collector->ebpf;
	const struct fault_probes probes = fault_probes_open(ebpf);

	if (!probes.all)
		return;

	struct faults *faults = COLLECTOR_NEW(collector, struct faults);

	*faults = (struct faults){
		.ebpf = ebpf,
		.governor = governor_start(ebpf, GROUP_FAULTS, probes.all, probes.kinds),
		.rollup = rollup_new(ebpf, fault_metrics, families),
		.estimators = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.coverage = sampler_track_whole(collector->sampler,
						probe_metric(fault_metrics, "self.coverage_ppm"),
						SCOPE_SYSTEM),
		.retries_count = probes.retries_count,
	};
	vmstat_metric(&pgfault, &faults->system_count);
	memcg_metric(&pgfault, &faults->cgroup_count);
	for (enum family family = FAULT_ANON; family <= FAULT_ALL_TIME; family++)
		rollup_measure(faults->rollup, family,
			       family >= FAULT_UNTIMED || (probes.kinds && family != FAULT_OTHER));
	collector_own_table(collector, faults->estimators);
	collector_add_step(collector, fault_sample, faults);
}

const struct source fault_source = { "fault", fault_metrics, fault_open };
