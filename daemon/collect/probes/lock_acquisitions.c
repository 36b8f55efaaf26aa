// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel keeps no count of acquisitions, so windows are scaled by time. */
#include "collect/probes/lock_acquisitions.h"

#include <math.h>

#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/governor.h"
#include "collect/probes/margins.h"
#include "collect/probes/metrics.h"
#include "collect/probes/rollup.h"

#define METRIC "lru_lock.acquired"

struct acquisitions {
	struct ebpf_context *ebpf;
	struct probe *probe;
	struct governor *governor;
	struct rollup *rollup;
	GHashTable *scopes; /* struct scope_windows */
	struct margin_tracks group;
	uint64_t missed_hooks; /* up to the last sample */

	/* Of the sample at hand. */
	struct window_log log;
	double skipped; /* acquisitions that may be lacking, as the kernel skipped the program */
};

struct scope_windows {
	double unseen[SLOTS];  /* what each slot of this sample stands for */
	bool is_active;	       /* it was seen to take the lock in this sample */
	double earlier_per_ns; /* the rate in the latest sample that had a window */
	struct margin_tracks margins;
};

static void scope_free(void *scope)
{
	margins_drop(&((struct scope_windows *)scope)->margins);
	g_free(scope);
}

static struct scope_windows *scope_of(struct acquisitions *lock, const char *name)
{
	if (!g_hash_table_contains(lock->scopes, name))
		g_hash_table_insert(lock->scopes, g_strdup(name), NEW(struct scope_windows, 1));
	return g_hash_table_lookup(lock->scopes, name);
}

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	struct acquisitions *lock = context;
	const unsigned int sampled = aggregate->place.sampled;
	const int slot = window_log_slot(&lock->log, sampled);
	const double weight = slot < 0 ? 1 : fmax(1, window_log_weight(&lock->log, slot));

	rollup_add(lock->rollup, aggregate, weight);
	if (slot < 0 && !lock->skipped)
		return;
	for_each(const char *, name,
		 cgroup_lookup_scopes(lock->ebpf->cgroup_lookup, aggregate->place.cgroup)) {
		struct scope_windows *scope = scope_of(lock, name);

		scope->is_active = true;
		if (slot >= 0)
			scope->unseen[slot] += (weight - 1) * aggregate->sums.values[VALUE_COUNT];
	}
}

/* Returns whether the scope has gone. */
static gboolean put_margins(void *name, void *data, void *context)
{
	struct acquisitions *lock = context;
	struct scope_windows *scope = data;
	struct sampler *sampler = lock->ebpf->collector->sampler;
	const unsigned int slots = lock->log.count;
	const double blind_ns = (double)window_log_blind_ns(&lock->log);
	double own[MARGINS] = {}, group[MARGINS] = {};

	for (unsigned int slot = 0; slot < slots; slot++) {
		own[MARGIN_UNSEEN] += scope->unseen[slot];
		group[MARGIN_SQUARES] +=
			pow(scope->unseen[slot], 2) / lock->log.slots[slot].windows;
	}
	group[MARGIN_UNSEEN] = own[MARGIN_UNSEEN];
	own[MARGIN_ABOVE] = scope->is_active ? lock->skipped : 0;
	own[MARGIN_VARIANCE] =
		slots == 1 ? margin_variance((double[]){ scope->earlier_per_ns * blind_ns,
							 scope->unseen[0] },
					     2) /
				     2
			   : margin_variance(scope->unseen, slots);
	if (slots && blind_ns > 0)
		scope->earlier_per_ns = own[MARGIN_UNSEEN] / blind_ns;
	margins_put(&scope->margins, sampler, METRIC, name, own);
	if (streq(name, SCOPE_SYSTEM))
		margins_put(&lock->group, sampler, COVERAGE_LOCK, name, group);
	memset(scope->unseen, 0, sizeof(scope->unseen));
	scope->is_active = false;
	return !cgroup_lookup_exists(lock->ebpf->cgroup_lookup, name);
}

static void acquisitions_sample(void *state)
{
	struct acquisitions *lock = state;
	const struct window_log *log = &lock->log;

	governor_sample(lock->governor, &lock->log);

	const double blind_ns = (double)window_log_blind_ns(log);
	const double all_ns = (double)window_log_ns(log);
	const uint64_t missed = MAX(probe_missed_hooks(lock->probe, NULL), lock->missed_hooks);

	lock->skipped = (double)(missed - lock->missed_hooks) * window_log_top_weight(log);
	lock->missed_hooks = missed;
	if (lock->skipped)
		scope_of(lock, SCOPE_SYSTEM)->is_active = true;
	if (blind_ns > 0) {
		sampler_set_coverage(lock->ebpf->collector->sampler, COVERAGE_LOCK,
				     1 - blind_ns / all_ns);
		scope_of(lock, SCOPE_SYSTEM);
	}
	/* A short blind time without a window is that of attaching after a marker: ignore it. */
	if (!log->count && blind_ns > all_ns / 100)
		rollup_put_all_unknown(lock->rollup, LOCK_ACQUIRE);
	rollup_read(lock->rollup, take_aggregate, lock);
	rollup_finish(lock->rollup);
	g_hash_table_foreach_remove(lock->scopes, put_margins, lock);
}

static void release_group(void *group)
{
	margins_drop(group);
}

void lock_acquisitions_follow(struct ebpf_context *ebpf, struct probe *probe)
{
	static const struct family_metrics families[] = { { LOCK_ACQUIRE, { METRIC } }, {} };
	struct collector *collector = ebpf->collector;
	struct acquisitions *lock = COLLECTOR_NEW(collector, struct acquisitions);

	lock->ebpf = ebpf;
	lock->probe = probe;
	lock->governor = governor_start(ebpf, GROUP_LOCK, probe, NULL, NULL);
	lock->rollup = rollup_new(ebpf, lru_lock_metrics, families);
	lock->scopes = collector_own_table(
		collector, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free));
	collector_own(collector, &lock->group, release_group);
	rollup_measure(lock->rollup, LOCK_ACQUIRE, true);
	collector_add_step(collector, acquisitions_sample, lock);
}
