/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The maps that all programs share, and adding to aggregates. include/probes.h has the scheme. */
#pragma once

#include "atomic.h"

char LICENSE[] SEC("license") = "GPL";

/* The daemon makes each of these once, with its real size, and gives it to every object. */
#define SHARED_ARRAY(name, element)                                                                \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);                                                  \
		__uint(key_size, sizeof(uint32_t));                                                \
		__uint(value_size, sizeof(element));                                               \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses): a declarator */
#define SHARED_RING(name)                                                                          \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_RINGBUF);                                                \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses): a declarator */

SHARED_ARRAY(shared, struct shared);
SHARED_ARRAY(cpus, struct cpu_state);
SHARED_ARRAY(aggregate_tags, struct tag_set);
SHARED_ARRAY(aggregates, struct aggregate);

/* What a program is taken to cost, with the kernel's call of it: measured in a virtual machine. */
enum {
	COST_HOOK_NS = 100,
	COST_AGGREGATE_NS = 200,
	COST_STACK_NS = 1500,
};

enum {
	NO_WAY = WAYS,
	/* The program and the kernel's call of it, at the top of each stack. */
	OWN_FRAMES = 2,
};

static __always_inline void *element(void *array, uint32_t index)
{
	return bpf_map_lookup_elem(array, &index);
}

static __always_inline struct cpu_state *charge(enum probe_group group, uint64_t cost_ns)
{
	struct cpu_state *cpu = element(&cpus, bpf_get_smp_processor_id());

	if (cpu)
		cpu->cost_ns[group] += cost_ns;
	return cpu;
}

static __always_inline enum gate gate_of(enum probe_group group)
{
	const struct shared *state = element(&shared, 0);

	return state ? state->gates[group] : GATE_CLOSED;
}

/* What an event that passed an open gate has as its place's `sampled`. */
static __always_inline uint8_t replicate_of(enum gate gate)
{
	return gate - GATE_EXACT;
}

static __always_inline void lose(enum loss loss)
{
	struct shared *state = element(&shared, 0);

	if (state)
		ATOMIC_ADD(state->lost[loss], 1);
}

static __always_inline uint64_t hash_in(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static __always_inline uint64_t tag_of(uint64_t hash, enum family family)
{
	return hash << TAG_HASH_SHIFT | family;
}

static __always_inline uint32_t set_of(uint64_t tag)
{
	return tag >> TAG_HASH_SHIFT & settings.set_mask;
}

static __always_inline uint32_t find_way(const struct tag_set *set, uint64_t tag)
{
	uint32_t way = 0;

	while (way < WAYS && set->tags[way] != tag)
		way++;
	return way;
}

static __always_inline uint32_t claim_way(struct tag_set *set, uint64_t tag)
{
	struct shared *state = element(&shared, 0);
	uint32_t way = 0;

	if (!state)
		return NO_WAY;

	uint32_t *guards = state->claim_guards[set_of(tag) % GUARD_SETS];

	while (way < WAYS && (set->tags[way] || !replace(&set->tags[way], 0, tag, &guards[way])))
		way++;
	return way;
}

/*
 * The index of the aggregate of a place and a label of `words` words, made if need be. With
 * `by_cpu`, each CPU has its own, so that frequent events don't fight over a cache line.
 */
static __always_inline uint32_t aggregate_index(struct place place, const uint64_t *label,
						uint32_t words, bool by_cpu)
{
	const uint64_t cpu = by_cpu ? bpf_get_smp_processor_id() : 0;
	uint64_t hash = hash_in(place.family, place.cgroup);

	hash = hash_in(hash, cpu << 32 | (uint64_t)place.sampled << 16 | (uint16_t)place.node);
	for (uint32_t i = 0; i < words; i++)
		hash = hash_in(hash, label[i]);

	const uint64_t tag = tag_of(hash, place.family);
	const uint32_t first = OVERFLOW_AGGREGATES + set_of(tag) * WAYS;
	struct tag_set *set = element(&aggregate_tags, set_of(tag));

	if (!set)
		return UINT32_MAX;

	uint32_t way = find_way(set, tag);

	if (way != NO_WAY)
		return first + way;
	way = claim_way(set, tag);
	if (way == NO_WAY) {
		lose(LOST_AGGREGATE);
		return 2 * place.family + !!place.sampled;
	}

	struct aggregate *made = element(&aggregates, first + way);

	if (made) {
		made->place = place;
		for (uint32_t i = 0; i < CALLER_FRAMES; i++)
			made->label.frames[i] = i < words ? label[i] : 0;
		PUBLISH(made->place.ready, true);
	}
	return first + way;
}

static __always_inline struct sums *sums_at(uint32_t index)
{
	struct aggregate *found = element(&aggregates, index);

	return found ? &found->sums : NULL;
}

static __always_inline struct sums *sums_for(struct place place, const uint64_t *label,
					     uint32_t words, bool by_cpu)
{
	return sums_at(aggregate_index(place, label, words, by_cpu));
}

static __always_inline void add(struct sums *sums, enum value value, uint64_t amount)
{
	if (sums && amount)
		ATOMIC_ADD(sums->values[value], amount);
}

/* Without branches, which would multiply the paths that the verifier walks. */
static __always_inline uint64_t bucket_of(uint64_t ns)
{
	uint64_t bits = ns >> FIRST_BUCKET_BITS;

	for (int shift = 1; shift < 64; shift *= 2)
		bits |= bits >> shift;
	bits -= bits >> 1 & 0x5555555555555555;
	bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
	return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

/* Counts one event in the histogram. One that ended before it began is dropped: returns false. */
static __always_inline bool add_length(struct sums *sums, uint64_t ns)
{
	uint64_t bucket = bucket_of(ns);

	if ((int64_t)ns < 0) {
		lose(LOST_UNPAIRED);
		return false;
	}
	barrier_var(bucket);
	if (sums)
		ATOMIC_ADD(sums->buckets[bucket < BUCKETS ? bucket : BUCKETS - 1], 1);
	return true;
}

static __always_inline void add_event(struct sums *sums, uint64_t ns)
{
	add(sums, VALUE_COUNT, 1);
	if (add_length(sums, ns))
		add(sums, VALUE_NS, ns);
}
