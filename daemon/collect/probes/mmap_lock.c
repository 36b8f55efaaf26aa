// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for mmap_lock, with their callers. */
#include "base/lists.h"
#include "collect/probes/lock_callers.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "collect/probes/rollup.h"
#include "mmap_lock.skel.h"

struct mmap_lock {
	struct ebpf_context *ebpf;
	const struct probe *probe;
	struct rollup *rollup;
	/* Of the waits of this sample of which only some have a stack: */
	struct aggregate all;
	GArray *with_stacks; /* struct aggregate */
	double weighed[VALUES];
};

static double weighed(const struct aggregate *aggregate, enum value value)
{
	return ldexp((double)aggregate->sums.values[value], aggregate->place.sampled);
}

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	struct mmap_lock *lock = context;

	if (!aggregate->place.sampled) {
		rollup_add(lock->rollup, aggregate, 1);
		return;
	}
	rollup_add_to_scopes(lock->rollup, aggregate, 1);
	for (enum value value = 0; value < VALUES; value++) {
		lock->all.sums.values[value] += aggregate->sums.values[value];
		lock->weighed[value] += aggregate->label.number ? weighed(aggregate, value) : 0;
	}
	if (aggregate->label.number)
		g_array_append_vals(lock->with_stacks, aggregate, 1);
}

/* Each takes its part of what is left, so that the callers add up to the whole. */
static void divide_among_callers(struct mmap_lock *lock)
{
	for_each_value(struct aggregate, caller, lock->with_stacks) {
		for (enum value value = 0; value < VALUES; value++) {
			const double own = weighed(caller, value);
			uint64_t *left = &lock->all.sums.values[value];

			caller->sums.values[value] =
				own > 0 ? llround((double)*left *
						  fmin(1, own / lock->weighed[value]))
					: 0;
			*left -= caller->sums.values[value];
			lock->weighed[value] -= own;
		}
		rollup_add_to_label(lock->rollup, caller, 1);
	}
	if (lock->all.sums.values[VALUE_COUNT] || lock->all.sums.values[VALUE_NS])
		rollup_add_to_label(lock->rollup, &lock->all, 1);
}

static void count_ended_waits(const struct mmap_lock *lock)
{
	if (!TAKE(lock->ebpf->shared->has_mmap_waits))
		return;

	const struct mmap_wait *waits = ebpf_memory(lock->ebpf, MAP_MMAP_WAITS);

	for (uint64_t slot = 0; waits && slot < MMAP_WAIT_SLOTS; slot++)
		if (LOAD(waits[slot].lock))
			STORE(lock->ebpf->shared->has_mmap_waits, true);
		else if (LOAD(waits[slot].end_ns))
			probe_run(lock->probe, "count_mmap_wait", slot);
}

static void mmap_lock_sample(void *state)
{
	struct mmap_lock *lock = state;

	*lock = (struct mmap_lock){ lock->ebpf,
				    lock->probe,
				    lock->rollup,
				    { .place.family = MMAP_LOCK_WAIT },
				    g_array_set_size(lock->with_stacks, 0) };
	count_ended_waits(lock);
	rollup_read(lock->rollup, take_aggregate, lock);
	divide_among_callers(lock);
	rollup_finish(lock->rollup);
}

static void mmap_lock_open(struct collector *collector)
{
	static const struct family_metrics families[] = {
		{ MMAP_LOCK_WAIT,
		  { "mmap_lock.contended", "mmap_lock.wait_ns" },
		  "mmap_lock",
		  lock_caller_name },
		{},
	};
	struct ebpf_context *ebpf = collector->ebpf;
	const char *unfit = kernel_is_real_time(ebpf->types)
				    ? "a real-time kernel has another kind of mmap_lock"
				    : NULL;
	const struct method methods[] = {
		{ "fentry", "reader_exit reader_enter writer_exit writer_enter count_mmap_wait",
		  .unfit = unfit },
		{ "tracepoint", "rwsem_end rwsem_begin count_mmap_wait",
		  .limits = "misses the time in which a writer spins before it sleeps",
		  .unfit = unfit },
		{},
	};
	const struct probe *probe =
		probe_open(ebpf, "mmap_lock", mmap_lock_bpf__elf_bytes, methods);

	if (!probe)
		return;

	struct mmap_lock *lock = COLLECTOR_NEW(collector, struct mmap_lock);

	lock->ebpf = ebpf;
	lock->probe = probe;
	lock->rollup = rollup_new(ebpf, mmap_lock_metrics, families);
	lock->with_stacks =
		collector_own(collector, ARRAY_OF(struct aggregate), (GDestroyNotify)g_array_unref);
	rollup_measure(lock->rollup, MMAP_LOCK_WAIT, true);
	collector_add_step(collector, mmap_lock_sample, lock);
}

const struct source mmap_lock_source = { "mmap_lock", mmap_lock_metrics, mmap_lock_open };
