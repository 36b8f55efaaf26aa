// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program that has just found an aggregate may still add to it, so freeing one takes two
 * readouts. The first retires it, which makes programs take a new one, and the second frees it. A
 * table thus needs room for the keys of two samples, however many come and go.
 */
#include "collect/probes/readout.h"

#include "base/units.h"
#include "collect/probes/probe.h"

/* How long a timer is trusted without a sign that its event is still under way. */
#define TRUST_NS (2 * NS_PER_S)
/* Far longer than a program runs, even on a virtual CPU that its host preempts. */
#define RETIRE_EVERY_NS (100 * NS_PER_MS)

struct pass {
	const struct readout *readout;
	const struct ebpf_context *ebpf;
	uint64_t now_ns;
	aggregate_visitor *visit;
	void *context;
};

static bool is_ours(const struct pass *pass, uint64_t tag)
{
	const enum family family = tag & TAG_FAMILY_MASK;

	return family >= pass->readout->first && family <= pass->readout->last;
}

static bool take_sums(struct sums *shared, struct sums *taken)
{
	uint64_t any = 0;

	for (size_t i = 0; i < VALUES; i++)
		any |= taken->values[i] = TAKE(shared->values[i]);
	for (size_t i = 0; i < BUCKETS; i++)
		any |= taken->buckets[i] = TAKE(shared->buckets[i]);
	return any;
}

static void take_overflow(const struct pass *pass, struct aggregate *overflow)
{
	for (size_t i = 2 * pass->readout->first; i < 2 * (pass->readout->last + 1); i++) {
		struct aggregate taken = { .place = { 0, ALL_NODES, i / 2, i % 2 } };

		if (take_sums(&overflow[i].sums, &taken.sums))
			pass->visit(&taken, pass->context);
	}
}

static void take_aggregate(const struct pass *pass, struct aggregate *aggregate, uint64_t *tag,
			   bool retires)
{
	if (!LOAD(aggregate->place.ready))
		return;

	struct aggregate taken = { .place = aggregate->place, .label = aggregate->label };

	if (take_sums(&aggregate->sums, &taken.sums))
		pass->visit(&taken, pass->context);
	if (retires && *tag & TAG_RETIRED) {
		aggregate->place.ready = false;
		STORE(*tag, 0);
	} else if (retires) {
		STORE(*tag, *tag | TAG_RETIRED);
	}
}

/* Fails if the timer has ended since we looked, and then its end has counted the time. */
static bool move_timer(struct timer *timer, uint64_t from_ns, uint64_t to_ns)
{
	return __atomic_compare_exchange_n(&timer->counted_ns, &from_ns, to_ns, false,
					   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/*
 * Time that is not counted now is left to the timer's end. A witness is also missing for a moment
 * at each end of an event, so it takes two looks to give a timer up.
 */
static bool may_count(const struct pass *pass, struct timer *timer, size_t index,
		      uint64_t counted_ns)
{
	const bool was_doubted = timer->doubted;

	if (timer->witness == WITNESS_NONE)
		return pass->now_ns - timer->start_ns <= TRUST_NS;
	timer->doubted = probe_run(pass->ebpf->timers, "is_under_way", index) <= 0;
	if (timer->doubted && was_doubted && pass->now_ns - counted_ns > TRUST_NS &&
	    move_timer(timer, counted_ns, 0))
		ebpf_lose(pass->ebpf, LOST_END);
	return !timer->doubted;
}

static void take_running_time(const struct pass *pass, struct timer *timer, size_t index)
{
	const uint64_t counted_ns = LOAD(timer->counted_ns);
	struct aggregate taken = { .place = timer->place,
				   .sums.values[VALUE_NS] = pass->now_ns - counted_ns };

	memcpy(&taken.label, timer->label, sizeof(timer->label));
	if (counted_ns && counted_ns < pass->now_ns && is_ours(pass, taken.place.family) &&
	    may_count(pass, timer, index, counted_ns) &&
	    move_timer(timer, counted_ns, pass->now_ns))
		pass->visit(&taken, pass->context);
}

void readout_take(struct readout *readout, const struct ebpf_context *ebpf, uint64_t now_ns,
		  aggregate_visitor *visit, void *context)
{
	const struct pass pass = { readout, ebpf, now_ns, visit, context };
	const size_t slots = ((size_t)ebpf->settings.set_mask + 1) * WAYS;
	const bool retires = now_ns - readout->retired_ns >= RETIRE_EVERY_NS;
	uint64_t *aggregate_tags = ebpf->maps[MAP_AGGREGATE_TAGS].memory;
	uint64_t *timer_tags = ebpf->maps[MAP_TIMER_TAGS].memory;
	struct aggregate *aggregates = ebpf->maps[MAP_AGGREGATES].memory;
	struct timer *timers = ebpf->maps[MAP_TIMERS].memory;

	take_overflow(&pass, aggregates);
	for (size_t i = 0; i < slots; i++) {
		if (is_ours(&pass, LOAD(timer_tags[i])))
			take_running_time(&pass, &timers[i], i);
		if (is_ours(&pass, LOAD(aggregate_tags[i])))
			take_aggregate(&pass, &aggregates[OVERFLOW_AGGREGATES + i],
				       &aggregate_tags[i], retires);
	}
	if (retires)
		readout->retired_ns = now_ns;
}
