// SPDX-License-Identifier: GPL-2.0-or-later
/* The multi-generational LRU: its aging and eviction passes, and a snapshot of its generations. */
#include "lruvec.h"
#include "timer.h"

SHARED_ARRAY(generations, struct generations);

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

/* lrugen's type has had two names. It needs none: libbpf ignores the name of a member's type. */
struct lruvec___mglru {
	struct {
		unsigned long max_seq;
		unsigned long min_seq[2];
		unsigned long timestamps[GENERATIONS];
		long nr_pages[1];
	} lrugen;
};

#pragma clang attribute pop

#define LRUGEN(field) OFFSET(lruvec___mglru, lrugen.field)

/* Without a branch, which would multiply the paths that the verifier walks. */
static __always_inline uint64_t at_least_zero(int64_t count)
{
	int64_t negative = count >> 63;

	barrier_var(negative);
	return count & ~negative;
}

static __always_inline int pass_begin(enum family family, uint64_t lruvec, uint64_t note)
{
	struct timer timer = { .place = { 0, ALL_NODES, family }, .note = note };

	lruvec_place(lruvec, &timer.place);
	timer_start(&timer);
	return 0;
}

SEC("fentry/try_to_inc_max_seq")
int aging_enter(uint64_t *args)
{
	return pass_begin(MGLRU_AGING, address_in(&args[0]), 0);
}

SEC("fexit/try_to_inc_max_seq")
int aging_exit(uint64_t *args)
{
	struct ended ended;

	timer_stop(MGLRU_AGING, &ended);
	return 0;
}

/* Later kernels put a number of pages before the arguments that we need. */
static __always_inline uint32_t lruvec_argument(const uint64_t *args)
{
	return (int64_t)address_in(&args[0]) >= 0;
}

static __always_inline uint64_t reclaimed_so_far(void)
{
	const uint64_t state = (uint64_t)BPF_CORE_READ(current_task(), reclaim_state);

	return peek(state - OFFSET(scan_control, reclaim_state) +
		    OFFSET(scan_control, nr_reclaimed));
}

SEC("fentry/evict_folios")
int evict_enter(uint64_t *args)
{
	const uint64_t lruvec = lruvec_argument(args) ? address_in(&args[1]) : address_in(&args[0]);

	return pass_begin(MGLRU_EVICT, lruvec, reclaimed_so_far());
}

SEC("fexit/evict_folios")
int evict_exit(uint64_t *args)
{
	struct ended ended;

	/* After skipped hooks, the timer may be that of an earlier pass, with a higher count. */
	if (timer_stop(MGLRU_EVICT, &ended))
		add(ended.sums, VALUE_DONE, at_least_zero(reclaimed_so_far() - ended.timer.note));
	return 0;
}

/*
 * Returns the pages of both types together. One read serves all of their zones.
 * The loops here and below are unrolled: Linux 6.1 rejects some shapes of loop as a "back-edge".
 */
static __always_inline uint64_t read_pages(uint64_t lruvec, uint64_t generation, uint64_t *pages)
{
	const uint64_t zones = bpf_core_enum_value(enum zone_type, __MAX_NR_ZONES);
	const uint64_t bytes = 2 * zones * sizeof(int64_t);
	int64_t counts[2 * ZONES_MAX];

	bpf_probe_read_kernel(counts, sizeof(counts),
			      (const void *)(lruvec + LRUGEN(nr_pages) + generation * bytes));
	pages[0] = pages[1] = 0;
#pragma unroll
	for (uint64_t zone = 0; zone < ZONES_MAX; zone++) {
		int64_t exists = (int64_t)(zone - zones) >> 63;

		barrier_var(exists);
		/* The kernel adds in batches, so a count can be negative for a while. */
		pages[0] += at_least_zero(counts[zone]) & exists;
		pages[1] += at_least_zero(counts[zones + zone]) & exists;
	}
	return pages[0] + pages[1];
}

/* Returns whether there are any pages. */
static __always_inline bool read_sizes(uint64_t lruvec, struct generations *out)
{
	uint64_t pages = 0;

	out->max_seq = peek(lruvec + LRUGEN(max_seq));
#pragma unroll
	for (int age = 0; age < GENERATIONS; age++)
		pages += read_pages(lruvec, (out->max_seq - age) % GENERATIONS, out->pages[age]);
	return pages;
}

static __always_inline void read_ages(uint64_t lruvec, struct generations *out)
{
	bpf_probe_read_kernel(out->min_seq, sizeof(out->min_seq),
			      (const void *)(lruvec + LRUGEN(min_seq)));
#pragma unroll
	for (int age = 0; age < GENERATIONS; age++) {
		const uint64_t generation = (out->max_seq - age) % GENERATIONS;
		const uint64_t born = peek(lruvec + LRUGEN(timestamps) + generation * 8);

		out->age_jiffies[age] = bpf_jiffies64() - born;
	}
}

struct walk {
	uint64_t memcg;
	uint32_t found;
	bool children_done;
	bool has_ended;
};

static long visit_node(uint32_t node, struct walk *walk)
{
	const struct shared *state = element(&shared, 0);
	struct generations *out = element(&generations, walk->found);
	uint64_t index = node;

	barrier_var(index);
	if (!state || index >= NODES_MAX || index >= state->nodes)
		return 1;
	if (!state->pgdats[index])
		return 0;
	if (!out) {
		lose(LOST_GENERATIONS);
		return 0;
	}

	uint64_t lruvec = state->pgdats[index] + OFFSET(pglist_data, __lruvec);

	if (has_memcg() && walk->memcg)
		lruvec = node_info(walk->memcg, node) + OFFSET(mem_cgroup_per_node, lruvec);
	out->is_root = !walk->memcg || walk->memcg == state->root_memcg;
	/* Most cgroups have no pages on most nodes, and all this runs with preemption off. */
	if (!read_sizes(lruvec, out) && !out->is_root)
		return 0;
	out->cgroup = has_memcg() && walk->memcg ? css_id(walk->memcg) : 0;
	out->node = node;
	read_ages(lruvec, out);
	walk->found++;
	return 0;
}

/* One move of a depth-first walk over all memory cgroups: down, sideways or up. */
static long walk_step(uint32_t step, struct walk *walk)
{
	const uint64_t children = OFFSET(cgroup_subsys_state, children);
	const uint64_t sibling = OFFSET(cgroup_subsys_state, sibling);
	const uint64_t parent = peek(walk->memcg + OFFSET(cgroup_subsys_state, parent));

	if (!walk->children_done) {
		const uint64_t first = peek(walk->memcg + children);

		bpf_loop(NODES_MAX, visit_node, walk, 0);
		if (first && first != walk->memcg + children) {
			walk->memcg = first - sibling;
			return 0;
		}
	}

	const uint64_t next = peek(walk->memcg + sibling);

	walk->children_done = next == parent + children;
	walk->memcg = walk->children_done ? parent : next - sibling;
	walk->has_ended = !parent || !next;
	return walk->has_ended;
}

/* The kernel unlinks a memory cgroup a grace period before it frees it. */
static __always_inline bool is_still_there(const struct memcg_walk *paused)
{
	const uint64_t link = paused->memcg + OFFSET(cgroup_subsys_state, sibling);
	const uint64_t previous = peek(link + sizeof(void *));

	return peek(previous) == link && css_id(paused->memcg) == paused->cgroup;
}

/*
 * Run by the daemon, with the most steps that it may take. Returns an enum walk_outcome. It runs
 * with preemption off, so no cgroup that it reaches is freed under it.
 */
SEC("raw_tp")
int snapshot(uint64_t *args)
{
	struct shared *state = element(&shared, 0);

	if (!state)
		return WALK_DONE;

	struct memcg_walk *kept = &state->walk;
	struct walk walk = { kept->memcg ?: state->root_memcg, kept->found, kept->children_done };

	if (has_memcg() && kept->memcg && !is_still_there(kept))
		return WALK_LOST;
	bpf_loop(args[0], walk_step, &walk, 0);
	kept->memcg = walk.memcg;
	kept->cgroup = has_memcg() ? css_id(walk.memcg) : 0;
	kept->found = walk.found;
	kept->children_done = walk.children_done;
	return walk.has_ended ? WALK_DONE : WALK_PAUSED;
}
