// SPDX-License-Identifier: GPL-2.0-or-later
/* The pages that reclaim scans and frees. */
#include "reclaim.h"

static __always_inline void count_pages(bool file, enum value value, uint64_t pages)
{
	const uint64_t target = reclaim_target_id(current_task());

	count((struct place){ target, ALL_NODES, file ? PAGES_FILE : PAGES_ANON }, value, pages);
	if (target && !is_marked_proactive())
		count((struct place){ 0, ALL_NODES, PAGES_AT_LIMIT }, value, pages);
}

static __always_inline void count_freed(bool file, int node, uint64_t pages)
{
	count_pages(file, VALUE_DONE, pages);
	if (task_has(PF_KSWAPD))
		count((struct place){ 0, node, KSWAPD_PAGES }, VALUE_DONE, pages);
}

/* As /proc/vmstat does, count what the classic LRU looked at, and what MGLRU took. */
SEC("tp_btf/mm_vmscan_lru_isolate")
int isolated(uint64_t *args)
{
	const struct shared *state = element(&shared, 0);
	const uint64_t scanned = args[3], taken = args[5];
	uint32_t lru;

	if (bpf_core_field_exists(struct trace_event_raw_mm_vmscan_lru_isolate___with_mode,
				  isolate_mode))
		lru = address_in(&args[7]);
	else
		lru = args[6];
	if (state && (lru == LRU_INACTIVE_ANON || lru == LRU_INACTIVE_FILE))
		count_pages(lru == LRU_INACTIVE_FILE, VALUE_TRIED,
			    state->mglru_on ? taken : scanned);
	return 0;
}

SEC("tp_btf/mm_vmscan_lru_shrink_inactive")
int shrunk(uint64_t *args)
{
	count_freed((uint32_t)args[5], args[0], args[2]);
	return 0;
}

/*
 * Before Linux 6.7, MGLRU has neither of those tracepoints. It isolates pages with interrupts off,
 * so the change in this CPU's own counters is exactly what one call took.
 */
extern const struct vm_event_state vm_event_states __ksym __weak;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, uint64_t[2]);
} scanned_before SEC(".maps");

static __always_inline uint64_t scanned_here(bool file)
{
	const uint64_t events = (uint64_t)bpf_this_cpu_ptr(&vm_event_states);

	return peek(events + (file ? EVENT(PGSCAN_FILE) : EVENT(PGSCAN_ANON)) * sizeof(long));
}

SEC("fentry/isolate_folios")
int isolate_enter(uint64_t *args)
{
	uint64_t *before = element(&scanned_before, 0);

	for (int file = 0; before && file < 2; file++)
		before[file] = scanned_here(file);
	return 0;
}

SEC("fexit/isolate_folios")
int isolate_exit(uint64_t *args)
{
	const struct scan_control *control = (const void *)args[1];
	const uint64_t *before = element(&scanned_before, 0);

	if (!before)
		return 0;

	const uint64_t anon = scanned_here(false) - before[0];
	const uint64_t file = scanned_here(true) - before[1];

	/* Only one type is taken. The timer is not counted: it carries these to evict_exit(). */
	count_pages(file, VALUE_TRIED, anon + file);
	timer_start(&(struct timer){ .place = { 0, ALL_NODES, PAGES_ANON },
				     .label = { file },
				     .note = control->nr_reclaimed });
	return 0;
}

SEC("fexit/evict_folios")
int evict_exit(uint64_t *args)
{
	const struct lruvec *lruvec = (const void *)args[0];
	const struct scan_control *control = (const void *)args[1];
	struct timer timer;

	if (timer_take(PAGES_ANON, &timer) && control->nr_reclaimed >= timer.note)
		count_freed(timer.label[0],
			    peek((uint64_t)lruvec->pgdat + OFFSET(pglist_data, node_id)),
			    control->nr_reclaimed - timer.note);
	return 0;
}
