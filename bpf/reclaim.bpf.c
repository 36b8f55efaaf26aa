// SPDX-License-Identifier: GPL-2.0-or-later
/* Reclaim and compaction: the stalls of tasks, kswapd, pages that are kept, and shrinkers. */
#include "reclaim.h"
#include "stall.h"
#include "task_state.h"

enum {
	NS_PER_US = 1000,
	/* From the program to the caller of __node_reclaim(), with room to spare. */
	NODE_RECLAIM_FRAMES = 8,
};

/* These stalls never nest. They share a timer, so that each gives up one whose end was missed. */
#define STALL_TIMER STALL_DIRECT

/* Some of the tracepoints come before the task gets PF_MEMALLOC. */
static __always_inline int reclaim_begin(struct place place, uint32_t order)
{
	return stall_begin(
		STALL_TIMER,
		&(struct timer){ .place = place, .note = order, .witness = WITNESS_MEMALLOC });
}

static __always_inline int stall_end(void *context, enum family family, uint64_t pages)
{
	struct ended stall;

	if (!timer_stop(STALL_TIMER, &stall))
		return 0;
	add(stall.sums, VALUE_DONE, pages);
	if (stall.timer.place.family == family)
		report_stall(context, family, &stall, stall.timer.note);
	return 0;
}

/* Kernels swap these two arguments. Flags that allow reclaim are larger than any order. */
static __always_inline uint32_t order_of(uint32_t order_or_flags, uint32_t flags_or_order)
{
	return order_or_flags < flags_or_order ? order_or_flags : flags_or_order;
}

SEC("tp_btf/mm_vmscan_direct_reclaim_begin")
int direct_begin(uint64_t *args)
{
	return reclaim_begin(task_place(STALL_DIRECT), order_of(args[0], args[1]));
}

SEC("tp_btf/mm_vmscan_direct_reclaim_end")
int direct_end(uint64_t *args)
{
	return stall_end(args, STALL_DIRECT, args[0]);
}

/*
 * No allocation waits for reclaim on request, for a limit that is being lowered, or by the worker
 * of memory.high. Those belong to the cgroup that loses the pages.
 */
SEC("tp_btf/mm_vmscan_memcg_reclaim_begin")
int memcg_begin(uint64_t *args)
{
	const uint64_t task = bpf_get_current_task();
	struct place place = task_place(STALL_MEMCG);

	if (is_marked_proactive() || psi_denies_stall(task) || works_in_background(task))
		place = (struct place){ reclaim_target_id(current_task()), ALL_NODES,
					RECLAIM_PROACTIVE };
	return reclaim_begin(place, order_of(args[0], args[1]));
}

SEC("tp_btf/mm_vmscan_memcg_reclaim_end")
int memcg_end(uint64_t *args)
{
	return stall_end(args, STALL_MEMCG, args[0]);
}

SEC("tp_btf/mm_vmscan_node_reclaim_begin")
int node_begin(uint64_t *args)
{
	return reclaim_begin(task_place(STALL_NODE), order_of(args[1], args[2]));
}

static __always_inline bool is_called_on_request(void *context)
{
	static const char format[] = "%ps";
	__u64 frames[NODE_RECLAIM_FRAMES] = {};

	charge(GROUP_OTHER, NODE_RECLAIM_FRAMES * COST_STACK_NS);
	bpf_get_stack(context, frames, sizeof(frames), 0);
	for (int i = 0; i < NODE_RECLAIM_FRAMES; i++) {
		char name[sizeof(REQUEST_FUNCTION)] = {};
		uint32_t difference = 0;

		bpf_snprintf(name, sizeof(name), format, &frames[i], sizeof(frames[i]));
#pragma unroll
		for (uint32_t at = 0; at < sizeof(name); at++)
			difference |= name[at] ^ REQUEST_FUNCTION[at];
		if (!difference)
			return true;
	}
	return false;
}

/*
 * For kernels whose nodes have a `reclaim` file. A write to it has no scan_control yet at this
 * point, so only the stack tells it from a plain kernel allocation of one page.
 */
SEC("tp_btf/mm_vmscan_node_reclaim_begin")
int node_or_request_begin(uint64_t *args)
{
	const uint32_t order = order_of(args[1], args[2]), flags = args[1] | args[2];
	struct place place = task_place(STALL_NODE);

	if (!order && !(flags & GFP_MOVABLE) && is_called_on_request(args))
		place = (struct place){ 0, ALL_NODES, RECLAIM_PROACTIVE };
	return reclaim_begin(place, order);
}

SEC("tp_btf/mm_vmscan_node_reclaim_end")
int node_end(uint64_t *args)
{
	return stall_end(args, STALL_NODE, args[0]);
}

/*
 * Before Linux 5.18 the first argument is a page frame number, and not the compact_control. A task
 * that compacts for an allocation points to that; any other compacts whole zones, with the order
 * -1.
 */
static __always_inline int compaction_order(const uint64_t *args)
{
	const struct compact_control *control = (const void *)address_in(&args[0]);

	if ((int64_t)control >= 0 && bpf_core_field_exists(struct capture_control, cc))
		control = BPF_CORE_READ(current_task(), capture_control, cc);
	return (int64_t)control < 0 ? BPF_CORE_READ(control, order) : -1;
}

SEC("tp_btf/mm_compaction_begin")
int compact_begin(uint64_t *args)
{
	if (!task_has(PF_KTHREAD))
		return stall_begin(STALL_TIMER, &(struct timer){ .place = task_place(STALL_COMPACT),
								 .note = compaction_order(args) });
	timer_start(&(struct timer){ .place = { 0, ALL_NODES, COMPACT_BACKGROUND } });
	return 0;
}

SEC("tp_btf/mm_compaction_end")
int compact_end(uint64_t *args)
{
	struct ended ended;

	if (!task_has(PF_KTHREAD))
		return stall_end(args, STALL_COMPACT, 0);
	timer_stop(COMPACT_BACKGROUND, &ended);
	return 0;
}

SEC("tp_btf/mm_vmscan_kswapd_wake")
int kswapd_wake(uint64_t *args)
{
	count((struct place){ 0, args[0], KSWAPD_WAKE }, VALUE_COUNT, 1);
	return 0;
}

/* This comes just before each balance_pgdat(). */
SEC("tp_btf/mm_vmscan_kswapd_wake")
int kswapd_begin(uint64_t *args)
{
	timer_start(&(struct timer){ .place = { 0, args[0], KSWAPD_RUN } });
	return 0;
}

static __always_inline int kswapd_stop(void)
{
	struct ended ended;

	timer_stop(KSWAPD_RUN, &ended);
	return 0;
}

SEC("tp_btf/mm_vmscan_balance_pgdat_end")
int kswapd_end(uint64_t *args)
{
	return kswapd_stop();
}

SEC("fexit/balance_pgdat")
int kswapd_exit(uint64_t *args)
{
	return kswapd_stop();
}

/* Most batches leave nothing behind, and then cost no search. */
static __always_inline void count_kept(struct place place, const uint64_t pages[VALUES])
{
	if (!(pages[0] | pages[1] | pages[2] | pages[3]))
		return;

	struct sums *sums = sums_for(place, NULL, 0, true);

	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	for (enum value value = 0; value < VALUES; value++)
		add(sums, value, pages[value]);
}

/*
 * Why a batch's other pages were not freed, and how hard reclaim was trying. Pages on their way to
 * a swap disk are in none of these fields, until reclaim meets them again.
 */
SEC("tp_btf/mm_vmscan_lru_shrink_inactive")
int kept(uint64_t *args)
{
	const struct reclaim_stat *stat = (const void *)args[3];
	const uint64_t target = reclaim_target_id(current_task()), priority = (uint8_t)args[4];
	struct sums *batches =
		sums_for((struct place){ target, ALL_NODES, SCAN_PRIORITY }, &priority, 1, true);

	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	add(batches, VALUE_COUNT, 1);
	add(batches, VALUE_DONE, priority);
	count_kept((struct place){ target, ALL_NODES, KEPT_IN_USE },
		   (uint64_t[VALUES]){ stat->nr_ref_keep,
				       stat->nr_activate[0] + stat->nr_activate[1],
				       stat->nr_unmap_fail });
	count_kept((struct place){ target, ALL_NODES, KEPT_DIRTY },
		   (uint64_t[VALUES]){ stat->nr_dirty, stat->nr_unqueued_dirty, stat->nr_writeback,
				       stat->nr_immediate });
	return 0;
}

SEC("tp_btf/mm_shrink_slab_start")
int slab_begin(uint64_t *args)
{
	const struct shrinker *shrinker = (const void *)args[0];

	timer_start(&(struct timer){ .place = task_place(SLAB),
				     .label = { (uint64_t)BPF_CORE_READ(shrinker, scan_objects) },
				     .note = args[5] });
	return 0;
}

SEC("tp_btf/mm_shrink_slab_end")
int slab_end(uint64_t *args)
{
	const uint32_t freed = args[2];
	const int64_t left_to_scan = (int64_t)args[5];
	const struct shrinker *shrinker = (const void *)args[0];
	struct ended ended;

	/* If an end and the next start were both skipped, the timer is that of another call. */
	if (!timer_take(SLAB, &ended.timer) || left_to_scan > (int64_t)ended.timer.note ||
	    ended.timer.label[0] != (uint64_t)BPF_CORE_READ(shrinker, scan_objects)) {
		lose(LOST_UNPAIRED);
		return 0;
	}
	if (!timer_count(&ended))
		return 0;
	add(ended.sums, VALUE_DONE, freed);
	add(ended.sums, VALUE_TRIED, ended.timer.note - left_to_scan);
	return 0;
}

/* The kernel gives the time in whole jiffies. */
SEC("tp_btf/mm_vmscan_throttled")
int throttled(uint64_t *args)
{
	const uint64_t slept_us = (uint32_t)args[2], reason = (uint32_t)args[3];

	add_event(sums_for(task_place(THROTTLE), &reason, 1, false), slept_us * NS_PER_US);
	return 0;
}
