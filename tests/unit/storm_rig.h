/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A simulated machine whose faults are known one by one. Its kernel counts them all, and its probe
 * sees what a test lets it. What the probe saw goes through the estimator into a real database.
 */
#pragma once

#include "source_rig.h"

#include <math.h>
#include <sys/stat.h>

#include "analyse/run/measure.h"
#include "base/lists.h"
#include "collect/keys.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/fault_scopes.h"

/* Faults of one sort, at an even rate. */
struct flow {
	enum family kind;
	double per_ms;
	uint64_t each_ns;
	bool major;
	bool in_cgroup; /* /bench; all others are in no cgroup */
};

enum sight {
	SEEN = 0, /* the values are those of a place's `sampled` */
	ONSET = SAMPLED_ONSET,
	WINDOW,
	BLIND
};

static struct {
	struct ebpf_context ebpf;
	struct fault_scopes *scopes;
	uint64_t cgroup;
	bool retries_count;
	bool cgroup_is_gone; /* so it has no counters */

	struct window_log log;
	struct skipped_hooks skipped;
	GArray *aggregates;
	double counts[2]
		     [4]; /* of this sample, for the system and the cgroup, as in storm_sample() */
	double fraction;  /* of a fault, left over */
} storm;

static inline void storm_sample(void *unused G_GNUC_UNUSED)
{
	static const char *const keys[] = { "pgfault", "pgmajfault", "thp_fault_alloc", "pswpin" };

	for (size_t in_cgroup = 0; in_cgroup < 2u - storm.cgroup_is_gone; in_cgroup++) {
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
			struct key_metric key;

			(in_cgroup ? memcg_metric : vmstat_metric)(
				&(struct key_line){ keys[i], strlen(keys[i]) }, &key);

			struct track *track =
				sampler_track_whole(rig.sampler, &key.metric,
						    in_cgroup ? "cgroup:/bench" : SCOPE_SYSTEM);

			track_put(track, llround(storm.counts[in_cgroup][i]));
			sampler_drop(track);
			storm.counts[in_cgroup][i] = 0;
		}
	}
	fault_scopes_sample(storm.scopes, &storm.log, storm.aggregates, storm.skipped);
	storm.skipped = (struct skipped_hooks){};
	g_array_set_size(storm.aggregates, 0);
	storm.log = window_log_next(&storm.log);
}

static inline void storm_open(bool retries_count)
{
	static const struct source *const none[] = { NULL };
	struct stat status;

	rig_write("proc/self/mountinfo", "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
	rig_write("sys/fs/cgroup/cgroup.controllers", "memory\n");
	rig_write("sys/fs/cgroup/bench/memory.stat", "");
	assert_int_equal(stat(rig_path("sys/fs/cgroup/bench"), &status), 0);
	rig.collector = collector_open(none, &rig.options, rig.sampler);
	storm = (__typeof__(storm)){
		.ebpf = { rig.collector, .cpu_count = 2,
			  .cgroup_lookup = cgroup_lookup_new(rig.collector, -1) },
		.cgroup = status.st_ino,
		.retries_count = retries_count,
		.log.spacing_ns = 100 * NS_PER_MS,
		.aggregates = collector_own(rig.collector, ARRAY_OF(struct aggregate),
					    (GDestroyNotify)g_array_unref),
	};
	storm.scopes = fault_scopes_new(&storm.ebpf, fault_rollup_new(&storm.ebpf, true), true,
					retries_count);
	collector_add_step(rig.collector, storm_sample, NULL);
	rig_sample();
}

/* Lets faults happen without time passing, so that several flows can share it. Returns how many. */
static inline double storm_faults(struct flow flow, double ms, unsigned int sampled, bool is_blind)
{
	const double faults = floor(storm.fraction += flow.per_ms * ms);
	const double retries = flow.major ? faults : 0;
	const bool allocates = flow.kind == FAULT_ANON || flow.kind == FAULT_COW || flow.major;
	struct aggregate seen = { { { [VALUE_COUNT] = faults,
				      [VALUE_NS] = faults * flow.each_ns,
				      [VALUE_TRIED] = retries } },
				  { flow.in_cgroup ? storm.cgroup : 0, ALL_NODES, flow.kind,
				    sampled },
				  { .number = flow.major } };

	storm.fraction -= faults;
	seen.sums.buckets[g_bit_storage(flow.each_ns >> FIRST_BUCKET_BITS)] = faults;
	for (size_t scope = 0; scope <= flow.in_cgroup; scope++) {
		storm.counts[scope][0] += faults + (storm.retries_count ? retries : 0);
		storm.counts[scope][1] += retries;
		storm.counts[scope][2] += flow.kind == FAULT_THP ? faults : 0;
		storm.counts[scope][3] += flow.kind == FAULT_SWAP ? retries : 0;
	}
	if (is_blind || sampled > SAMPLED_ONSET)
		gap_add(&storm.log.after,
			&(struct gap){ 0,
				       { flow.major || flow.kind == FAULT_THP ? 0 : faults, retries,
					 allocates ? faults : 0 } });
	if (!is_blind && faults > 0)
		g_array_append_val(storm.aggregates, seen);
	return faults;
}

/* Lets time pass, with one flow of faults and, if its rate is above zero, a second. */
static inline double storm_pass(enum sight sight, double ms, struct flow flow, struct flow second)
{
	const unsigned int sampled = sight == WINDOW ? window_log_open(&storm.log) : sight;
	const uint64_t ns = (uint64_t)(ms * NS_PER_MS);

	*(sight == SEEN	   ? &storm.log.exact_ns
	  : sight == ONSET ? &storm.log.onset_ns
			   : &storm.log.after.ns) += ns;
	if (sight == WINDOW)
		window_log_latest(&storm.log)->open_ns += ns;
	if (second.per_ms > 0)
		storm_faults(second, ms, sampled, sight == BLIND);
	return storm_faults(flow, ms, sampled, sight == BLIND);
}

#define pass(sight, ms, only) storm_pass(sight, ms, only, (struct flow){})

/* A new pick of the samples that end after `from_s`. */
static inline struct pick *storm_pick(uint64_t from_s)
{
	const GPtrArray *runs = NULL;

	assert_ok(store_runs(rig.store, &runs));

	struct pick *pick = pick_new(runs->pdata[0]);

	g_array_append_vals(
		pick->slices,
		&(struct slice){ run_last_phase(pick->run), true, from_s * NS_PER_S, rig.now_ns },
		1);
	return pick;
}

static inline struct measure storm_measure(const char *scope, const char *figure, uint64_t from_s)
{
	scoped(pick_free) struct pick *pick = storm_pick(from_s);
	scoped(totals_free) struct totals *totals = NULL;

	assert_ok(totals_read(rig.store, pick, &(struct series_filter){ .histograms = true },
			      &totals));
	return measure_named(g_hash_table_lookup(totals->by_scope, scope), figure);
}
