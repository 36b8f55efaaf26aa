// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Page faults. One hook starts a fault, others mark what the kernel did for it, and one ends it.
 * Which hooks those are depends on the kernel: daemon/collect/probes/fault_methods.c chooses.
 */
#include "budget.h"
#include "task_state.h"

SHARED_ARRAY(fault_slots, struct fault_slot);
SHARED_RING(wakeups);

enum mark {
	MARK_ANON = 1 << 0,
	MARK_THP = 1 << 1,
	MARK_COW = 1 << 2,
	MARK_SWAP = 1 << 3,
	MARK_SHMEM = 1 << 4,
	MARK_FILE = 1 << 5,
	MARK_MAJOR = 1 << 6,
	MARK_SWAP_FREED = 1 << 7,
	MARK_NUMA_HINT = 1 << 8,
	MARK_WRITE = 1 << 9,
	MARK_BRIEF = 1 << 10,	  /* it began in a brief window */
	MARK_ZSWAP_HIT = 1 << 11, /* for its own page, and not for one that it reads ahead */
	MARK_ZSWAP_MISS = 1 << 12,
	MARK_ON_ZRAM = 1 << 13, /* the swap area of the page that it wants */
	MARK_ON_DISK = 1 << 14,
};

enum {
	/* Larger than any folio short of a PMD's, with pages of 4 KiB. */
	HUGE_ORDER = 9,
	/* What a perf event costs beyond a tracepoint. */
	COST_PERF_NS = 100,
};

/* The first kind that fits. A read of the zero page, or a fault that lost a race, has no mark. */
static __always_inline enum family kind_of(uint32_t marks)
{
	if (marks & MARK_NUMA_HINT)
		return FAULT_OTHER;
	if (marks & MARK_SWAP || (marks & MARK_SHMEM && marks & (MARK_MAJOR | MARK_SWAP_FREED)))
		return FAULT_SWAP;
	if (marks & MARK_THP)
		return FAULT_THP;
	if (marks & MARK_COW)
		return FAULT_COW;
	if (marks & MARK_SHMEM)
		return FAULT_SHMEM;
	if (marks & MARK_FILE)
		return FAULT_FILE;
	return marks & MARK_ANON ? FAULT_ANON : FAULT_OTHER;
}

static __always_inline uint32_t marks_of(const struct vm_area_struct *vma)
{
	if (!vma->vm_ops)
		return 0;
	return vma->vm_file->f_inode->i_sb->s_magic == TMPFS_MAGIC ? MARK_SHMEM : MARK_FILE;
}

/* Two threads may share a slot. The later one takes it, and the other's fault goes untimed. */
static __always_inline struct fault_slot *slot_of(const struct task_struct *task)
{
	return element(&fault_slots, (uint32_t)FIELD(task, pid) % FAULT_SLOTS);
}

static __always_inline struct fault_slot *fault_of(const struct task_struct *task)
{
	struct fault_slot *slot = slot_of(task);

	return slot && slot->start_ns && slot->tid == (uint32_t)FIELD(task, pid) ? slot : NULL;
}

/* A window ends by the clock, so that all are equally long however late the governor wakes. */
static __always_inline enum gate gate_at(const struct shared *state, uint64_t now_ns)
{
	const enum gate gate = state->gates[GROUP_FAULTS];

	return gate >= GATE_SAMPLED && now_ns > state->window_end_ns ? GATE_CLOSED : gate;
}

static __always_inline uint64_t now_if_open(void)
{
	return gate_of(GROUP_FAULTS) == GATE_CLOSED ? 0 : bpf_ktime_get_boot_ns();
}

static __always_inline int begin(const struct task_struct *task, uint64_t address, uint32_t marks)
{
	const struct shared *state = element(&shared, 0);
	const uint64_t now_ns = now_if_open();
	const enum gate gate = state && now_ns ? gate_at(state, now_ns) : GATE_CLOSED;
	struct fault_slot *slot = gate == GATE_CLOSED ? fault_of(task) : slot_of(task);

	if (!slot || !state)
		return 0;
	slot->tid = FIELD(task, pid);
	slot->opening = state->opening;
	slot->gate = gate;
	slot->address = address;
	slot->marks = marks | (state->window_is_brief ? MARK_BRIEF : 0);
	slot->retries = 0;
	slot->earlier_ns = slot->retry_address = 0;
	slot->start_ns = gate == GATE_CLOSED ? 0 : now_ns;
	return 0;
}

static __always_inline int mark(uint32_t marks)
{
	struct fault_slot *slot = fault_of(current_task());

	if (slot)
		slot->marks |= marks;
	return 0;
}

/* For a hook that reclaim inside the fault may pass too. */
static __always_inline int mark_unless_reclaiming(uint32_t marks)
{
	return FIELD(current_task(), flags) & PF_MEMALLOC ? 0 : mark(marks);
}

/*
 * For a program that may stay attached between windows, and is paced only there. Elsewhere it must
 * not use up the budget: faults may be rare, and would then go unseen for its sake.
 */
static __always_inline void charge_rare_hook(void)
{
	if (gate_of(GROUP_FAULTS) == GATE_CLOSED)
		charge_and_wake(GROUP_FAULTS, &wakeups, COST_HOOK_NS);
	else
		charge(GROUP_OTHER, COST_HOOK_NS);
}

/*
 * The gate for a fault whose start was not seen. A thread's first since the gate opened began while
 * it was closed, and is left out. Any later one is a fault that passes no hook at its start.
 */
static __always_inline enum gate gate_of_untimed(const struct task_struct *task)
{
	const struct shared *state = element(&shared, 0);
	struct fault_slot *slot = slot_of(task);
	const uint64_t now_ns = now_if_open();

	if (!state || !slot || !now_ns)
		return GATE_CLOSED;
	if (slot->opening == state->opening)
		return gate_at(state, now_ns);
	slot->opening = state->opening;
	return GATE_CLOSED;
}

static __always_inline uint64_t time_so_far(const struct fault_slot *slot)
{
	return slot ? slot->earlier_ns + bpf_ktime_get_boot_ns() - slot->start_ns : 0;
}

/*
 * Zswap is not asked for a page of zeros, nor by a fault that sleeps while another reads its page.
 */
static __always_inline enum family swap_source_of(const struct fault_slot *slot,
						  enum swap_sources_told told)
{
	if (slot->marks & MARK_ZSWAP_HIT)
		return SWAPIN_ZSWAP;
	if (told == SWAP_SOURCES_ALL && !(slot->marks & MARK_ZSWAP_MISS) &&
	    slot->sleeps == (uint32_t)task_sleeps(bpf_get_current_task()))
		return SWAPIN_ZERO;
	return slot->marks & MARK_ON_ZRAM ? SWAPIN_ZRAM : SWAPIN_DISK;
}

static __always_inline void count_swap_in(const struct fault_slot *slot, struct place place,
					  uint64_t ns)
{
	const struct shared *state = element(&shared, 0);

	if (!state || !state->swap_sources || !(slot->marks & (MARK_ON_ZRAM | MARK_ON_DISK)))
		return;
	place.family = swap_source_of(slot, state->swap_sources);
	charge(GROUP_FAULTS, 2 * COST_HOOK_NS + COST_AGGREGATE_NS);
	add_event(sums_for(place, NULL, 0, true), ns);
}

/* Also charges the cost of all four hooks that a fault commonly passes. `slot` may be NULL. */
static __always_inline int end_after(const struct task_struct *task, struct fault_slot *slot,
				     uint64_t ns, uint64_t extra_cost_ns)
{
	const enum gate gate = slot ? slot->gate : gate_of_untimed(task);

	charge_and_wake(GROUP_FAULTS, &wakeups,
			4 * COST_HOOK_NS + (slot ? COST_AGGREGATE_NS : 0) + extra_cost_ns);
	if (slot)
		slot->start_ns = 0;
	if (gate == GATE_CLOSED)
		return 0;

	const struct place place = {
		.cgroup = task_memcg_id(task),
		.node = ALL_NODES,
		.family = slot ? kind_of(slot->marks) : FAULT_UNTIMED,
		.sampled = replicate_of(gate),
	};
	/* The label is 1 for a major fault, which the kernel counts too, and else 0. */
	const uint64_t is_major = slot && slot->marks & MARK_MAJOR;
	struct sums *sums = sums_for(place, &is_major, 1, true);

	if (!slot) {
		add(sums, VALUE_COUNT, 1);
		return 0;
	}
	add_event(sums, ns);
	add(sums, VALUE_TRIED, slot->retries);
	if (is_major && place.family == FAULT_SWAP)
		count_swap_in(slot, place, ns);
	return 0;
}

static __always_inline int end(const struct task_struct *task, uint64_t extra_cost_ns)
{
	struct fault_slot *slot = fault_of(task);

	return end_after(task, slot, time_so_far(slot), extra_cost_ns);
}

/* Tracepoints: from the exception to the kernel's counting of the fault. */

static __always_inline bool is_write_protected(uint64_t error_code)
{
	return (error_code & X86_PF_PRESENT_AND_WRITE) == X86_PF_PRESENT_AND_WRITE;
}

static __always_inline uint32_t marks_of_error(uint64_t error_code)
{
	return (is_write_protected(error_code) ? MARK_COW : 0) |
	       (error_code & X86_PF_WRITE ? MARK_WRITE : 0);
}

/* A profiler's interrupt may fault on a user address in the middle of a real fault. */
static __always_inline bool can_be_handled(const struct task_struct *task, uint64_t address)
{
	return (int64_t)address >= 0 && !FIELD(task, pagefault_disabled);
}

SEC("tp_btf/page_fault_user")
int user_fault(const uint64_t *args)
{
	return begin(current_task(), args[0], marks_of_error(args[2]));
}

SEC("tp_btf/page_fault_kernel")
int kernel_fault(const uint64_t *args)
{
	const struct task_struct *task = current_task();

	charge_rare_hook();
	if (!can_be_handled(task, args[0]))
		return 0;
	return begin(task, args[0], marks_of_error(args[2]));
}

struct guess {
	uint32_t marks;
	bool is_made;
};

/* Adds the marks that rss_changed() is to be expected to set for a fault in this mapping. */
static long guess_by_mapping(struct task_struct *task, const struct vm_area_struct *vma,
			     struct guess *guess)
{
	if (vma->vm_ops)
		guess->marks |= marks_of(vma);
	else if (guess->marks & MARK_MAJOR)
		guess->marks |= MARK_SWAP;
	else if (guess->marks & MARK_WRITE)
		guess->marks |= MARK_ANON;
	/* Nothing can be said of a device, or of hugetlb, which have no page cache to map. */
	guess->is_made = !vma->vm_ops || vma->vm_ops->map_pages;
	return 0;
}

/*
 * In a brief window the mapping tells the kind, and in a full one it is tried against the marks.
 * The search never waits: it fails while the process changes its mappings.
 */
static __always_inline void consult_mapping(struct fault_slot *slot)
{
	const uint32_t by_rss = MARK_ANON | MARK_SWAP | MARK_SHMEM | MARK_FILE;
	struct guess guess = { slot->marks & ~by_rss };
	/* In a brief window, this costs what the missing hook is charged. */
	struct cpu_state *cpu = charge(GROUP_FAULTS, slot->marks & MARK_BRIEF ? 0 : COST_HOOK_NS);

	bpf_find_vma(bpf_get_current_task_btf(), slot->address, guess_by_mapping, &guess, 0);
	if (slot->marks & MARK_BRIEF) {
		slot->marks = guess.marks;
		/* One of no known kind is left to be estimated, as if it had not been seen. */
		slot->gate = guess.is_made ? slot->gate : GATE_CLOSED;
	}
	if (!cpu)
		return;
	if (guess.is_made && kind_of(guess.marks) == kind_of(slot->marks))
		cpu->mappings_told++;
	else
		cpu->mappings_failed++;
}

static __always_inline int end_counted(const struct task_struct *task)
{
	const struct shared *state = element(&shared, 0);
	struct fault_slot *slot = fault_of(task);
	const uint64_t ns = time_so_far(slot);

	if (slot && slot->gate >= GATE_SAMPLED && state && state->asks_mappings)
		consult_mapping(slot);
	return end_after(task, slot, ns, 0);
}

SEC("tp_btf/count_memcg_events")
int memcg_event(const uint64_t *args)
{
	const uint32_t event = args[1];

	if (event == EVENT(PGFAULT))
		return end_counted(current_task());
	if (event == EVENT(PGMAJFAULT))
		return mark(MARK_MAJOR);
	if (bpf_core_enum_value_exists(enum vm_event_item, THP_FAULT_ALLOC) &&
	    event == EVENT(THP_FAULT_ALLOC))
		return mark(MARK_THP);
	return 0;
}

/* A fault on a bad address never ends, but leads to a signal. */
SEC("tp_btf/signal_deliver")
int signalled(const uint64_t *args)
{
	struct fault_slot *slot = fault_of(current_task());

	if (slot)
		slot->start_ns = 0;
	return 0;
}

/* Which of the process's page counts a fault changes tells what it mapped. */
SEC("tp_btf/rss_stat")
int rss_changed(const uint64_t *args)
{
	const struct task_struct *task = current_task();
	struct fault_slot *slot = fault_of(task);
	const uint32_t counter = args[1];

	/* Reclaim inside the fault changes them too. */
	if (!slot || FIELD(task, flags) & PF_MEMALLOC)
		return 0;
	slot->marks |= counter == MM_ANONPAGES	  ? MARK_ANON
		       : counter == MM_FILEPAGES  ? MARK_FILE
		       : counter == MM_SHMEMPAGES ? MARK_SHMEM
						  : MARK_SWAP;
	return 0;
}

/* Shared memory gives up its place in swap as it comes back, also from the swap cache. */
SEC("tp_btf/mod_memcg_state")
int swap_freed(const uint64_t *args)
{
	charge_rare_hook();
	if ((uint32_t)args[1] != bpf_core_enum_value(enum memcg_stat_item, MEMCG_SWAP) ||
	    (int32_t)args[2] >= 0)
		return 0;
	return mark_unless_reclaiming(MARK_SWAP_FREED);
}

/* The first write to a private mapping of a file adds an anonymous page, but is a file fault. */
SEC("tp_btf/mm_filemap_fault")
int file_read(const uint64_t *args)
{
	charge_rare_hook();
	return mark(MARK_FILE);
}

/* Functions: all of handle_mm_fault(), which the kernel may have to call again for one fault. */

SEC("fentry/handle_mm_fault")
int handler_enter(const uint64_t *args)
{
	const struct task_struct *task = current_task();
	struct fault_slot *slot = slot_of(task);

	if (!slot || slot->tid != (uint32_t)FIELD(task, pid) || slot->retry_address != args[1])
		return begin(task, args[1], marks_of((const struct vm_area_struct *)args[0]));
	slot->retry_address = 0;
	slot->start_ns = bpf_ktime_get_boot_ns();
	return 0;
}

SEC("fexit/handle_mm_fault")
int handler_exit(const uint64_t *args)
{
	const struct task_struct *task = current_task();
	struct fault_slot *slot = fault_of(task);

	/* The kernel skipped the end of an earlier fault, and the start of this one. */
	if (slot && slot->address != args[1]) {
		slot->start_ns = 0;
		slot = NULL;
	}
	if (slot && args[4] & VM_FAULT_MAJOR)
		slot->marks |= MARK_MAJOR;
	if (!(args[4] & VM_FAULT_RETRY))
		return end_after(task, slot, time_so_far(slot), 0);
	if (!slot)
		return 0;
	slot->earlier_ns = time_so_far(slot);
	slot->retry_address = args[1];
	slot->retries++;
	slot->start_ns = 0;
	return 0;
}

SEC("fentry/folio_add_new_anon_rmap")
int new_anon_folio(const uint64_t *args)
{
	return mark(MARK_ANON);
}

SEC("fentry/page_add_new_anon_rmap")
int new_anon_page(const uint64_t *args)
{
	return mark(MARK_ANON);
}

SEC("fexit/do_huge_pmd_anonymous_page")
int huge_page(const uint64_t *args)
{
	return args[1] & (VM_FAULT_FALLBACK | VM_FAULT_RETRY) ? 0 : mark(MARK_THP);
}

SEC("fentry/do_wp_page")
int protected_page(const uint64_t *args)
{
	return mark(MARK_COW);
}

SEC("fentry/do_huge_pmd_wp_page")
int protected_huge(const uint64_t *args)
{
	return mark(MARK_COW);
}

/* Such a fault maps nothing, whatever kind its mapping is of. */
SEC("fentry/task_numa_fault")
int numa_hint(const uint64_t *args)
{
	return mark(MARK_NUMA_HINT);
}

SEC("fentry/do_swap_page")
int swap_in(const uint64_t *args)
{
	return mark(MARK_SWAP);
}

/* Shared memory takes another way, whose own function has too many arguments to be probed. */
SEC("fentry/swap_cache_get_folio")
int swap_lookup(const uint64_t *args)
{
	return mark_unless_reclaiming(MARK_SWAP);
}

/* Before Linux 6.1 that lookup can't be probed either, as it takes a struct by value. */
SEC("fentry/delete_from_swap_cache")
int swap_cache_left(const uint64_t *args)
{
	return mark_unless_reclaiming(MARK_SWAP_FREED);
}

/* Where a page comes back from. These go with any of the methods. */

static __always_inline int mark_source(uint32_t marks)
{
	struct shared *state = element(&shared, 0);

	if (state && state->gates[GROUP_FAULTS] == GATE_CLOSED) {
		charge_rare_hook();
		if (!state->is_swapping_in)
			state->is_swapping_in = true;
	}
	return mark_unless_reclaiming(marks);
}

/* The first device that a fault asks for is its own page's. */
SEC("fexit/get_swap_device")
int swap_device(const uint64_t *args)
{
	const struct swap_info_struct *area = (const void *)address_in(&args[1]);
	struct fault_slot *slot = fault_of(current_task());
	char name[4] = {};

	if (!slot || !area || slot->marks & (MARK_ON_ZRAM | MARK_ON_DISK))
		return mark_source(0);
	slot->swap_entry = address_in(&args[0]);
	slot->sleeps = task_sleeps(bpf_get_current_task());
	BPF_CORE_READ_INTO(&name, area, bdev, bd_disk, disk_name);
	return mark_source(name[0] == 'z' && name[1] == 'r' && name[2] == 'a' && name[3] == 'm'
				   ? MARK_ON_ZRAM
				   : MARK_ON_DISK);
}

static __always_inline int mark_zswap(uint64_t folio, bool has_it)
{
	const struct fault_slot *slot = fault_of(current_task());
	const bool is_large = peek(folio) >> bpf_core_enum_value(enum pageflags, PG_head) & 1;

	if (!slot || slot->swap_entry - peek(folio + OFFSET(folio, private)) >=
			     (is_large ? 1 << HUGE_ORDER : 1))
		return mark_source(0);
	return mark_source(has_it ? MARK_ZSWAP_HIT : MARK_ZSWAP_MISS);
}

/* Kernels differ in what it returns. */
SEC("fexit/zswap_load")
int zswap_found(const uint64_t *args)
{
	return mark_zswap(address_in(&args[0]), (uint8_t)args[1]);
}

SEC("fexit/zswap_load")
int zswap_status(const uint64_t *args)
{
	return mark_zswap(address_in(&args[0]), (int32_t)args[1] != -NO_SUCH_ENTRY);
}

SEC("fexit/zswap_frontswap_load")
int frontswap_status(const uint64_t *args)
{
	const struct fault_slot *slot = fault_of(current_task());
	const bool is_own = slot && (uint32_t)slot->swap_entry == (uint32_t)args[1];

	return mark_source(is_own && !(int32_t)args[3] ? MARK_ZSWAP_HIT : 0);
}

/* Software perf events, which every kernel and architecture has. */

SEC("perf_event")
int perf_fault(const void *context)
{
	const struct task_struct *task = current_task();
	const struct fault_slot *slot = slot_of(task);

	return begin(task, 0, slot && slot->write_protected ? MARK_COW : 0);
}

SEC("perf_event")
int perf_minor(const void *context)
{
	return end(current_task(), 2 * COST_PERF_NS);
}

SEC("perf_event")
int perf_major(const void *context)
{
	const struct task_struct *task = current_task();
	struct fault_slot *slot = fault_of(task);

	/* Perf events show no retries, but a fault that waits for a disk nearly always has one. */
	if (slot) {
		slot->marks |= MARK_MAJOR;
		slot->retries = 1;
	}
	return end(task, 2 * COST_PERF_NS);
}

/* These two come just before perf_fault(). */
static __always_inline int note_protection(uint64_t error_code)
{
	struct fault_slot *slot = slot_of(current_task());

	if (slot)
		slot->write_protected = is_write_protected(error_code);
	return 0;
}

SEC("tp_btf/page_fault_user")
int user_protection(const uint64_t *args)
{
	return note_protection(args[2]);
}

SEC("tp_btf/page_fault_kernel")
int kernel_protection(const uint64_t *args)
{
	return note_protection(args[2]);
}

/* The last page that a fault allocates for the process is the one that it maps. */
SEC("tp_btf/mm_page_alloc")
int page_allocated(const uint64_t *args)
{
	struct fault_slot *slot = fault_of(current_task());

	if (!slot || !(args[2] & GFP_MOVABLE) || slot->marks & MARK_FILE)
		return 0;
	slot->marks &= ~MARK_THP;
	if (args[0] && (uint32_t)args[1] >= HUGE_ORDER)
		slot->marks |= MARK_THP;
	return 0;
}
