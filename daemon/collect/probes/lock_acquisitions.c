// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/lock_acquisitions.h"

#include "collect/probes/governor.h"
#include "collect/probes/metrics.h"
#include "collect/probes/rollup.h"

struct lru_lock {
	struct ebpf_context *ebpf;
	struct governor *governor; /* NULL unless acquisitions are measured */
	struct rollup *rollup;
	double window_scale; /* of the sample at hand */
};

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	const struct lru_lock *lock = context;

	rollup_add(lock->rollup, aggregate, aggregate->place.sampled ? lock->window_scale : 1);
}

/* The kernel keeps no count of acquisitions, so the windows are scaled by time. */
static void weigh_windows(struct lru_lock *lock)
{
	const struct gate_times times = governor_sample(lock->governor);
	const double seen_ns = times.exact_ns + times.window_ns;

	lock->window_scale = 1;
	if (!times.blind_ns)
		return;
	sampler_set_coverage(lock->ebpf->collector->sampler, COVERAGE_LOCK,
			     seen_ns / (seen_ns + times.blind_ns));
	/* A short blind time without a window is that of attaching after a marker: ignore it. */
	if (times.window_ns)
		lock->window_scale += (double)times.blind_ns / times.window_ns;
	else if (times.blind_ns > times.exact_ns / 10)
		rollup_put_all_unknown(lock->rollup, LOCK_ACQUIRE);
}

static void lru_lock_sample(void *state)
{
	struct lru_lock *lock = state;

	if (lock->governor)
		weigh_windows(lock);
	rollup_read(lock->rollup, take_aggregate, lock);
	rollup_finish(lock->rollup);
}

void lock_acquisitions_follow(struct ebpf_context *ebpf, struct probe *probe)
{
	static const struct family_metrics families[] = { { LOCK_ACQUIRE, { "lru_lock.acquired" } },
							  {} };
	struct lru_lock *lock = COLLECTOR_NEW(ebpf->collector, struct lru_lock);

	lock->ebpf = ebpf;
	lock->governor = governor_start(ebpf, GROUP_LOCK, probe, NULL);
	lock->rollup = rollup_new(ebpf, lru_lock_metrics, families);
	rollup_measure(lock->rollup, LOCK_ACQUIRE, true);
	collector_add_step(ebpf->collector, lru_lock_sample, lock);
}
