// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for lru_lock and zone->lock, and the acquisitions of the first. These programs run inside
 * the spinlock code, so they use nothing that takes a lock: no hash map and no ring buffer.
 */
#include "lruvec.h"
#include "slow_path.h"
#include "threads.h"

enum {
	/* The program and the kernel's call of it, at the top of each stack. */
	OWN_FRAMES = 2,
	/* The daemon frees an aggregate no sooner than ten times this long after it was found. */
	INDEX_LIFE_NS = 10000000,
};

struct wait {
	uint64_t lock;
	uint64_t start_ns;
	struct place place;
	uint64_t frames[CALLER_FRAMES];
	uint32_t index; /* of their aggregate */
	uint32_t tid;
	uint32_t is_in_reclaim;
};

SHARED_ARRAY(lock_waits, struct lock_waits);

/* These locks are only taken with interrupts off, so a CPU waits for one at a time. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct wait);
} waits SEC(".maps");

/* Whether any lock is an lru_lock, and whose. Until Linux 5.11 all cgroups share their node's. */
static __always_inline bool lock_place(uint64_t lock, struct place *place)
{
	if (bpf_core_field_exists(struct lruvec, lru_lock))
		return lruvec_place(lock - OFFSET(lruvec, lru_lock), place);
	place->node = node_at(lock - OFFSET(pglist_data, lru_lock));
	return place->node != ALL_NODES;
}

/* A zone belongs to no cgroup, so a wait for it counts in the waiter's. */
static __always_inline bool zone_place(uint64_t lock, struct place *place)
{
	const uint64_t zone = lock - OFFSET(zone, lock);
	const uint64_t pgdat = peek(zone + OFFSET(zone, zone_pgdat));
	const uint64_t offset = zone - pgdat - OFFSET(pglist_data, node_zones);
	const uint64_t zone_bytes = bpf_core_type_size(struct zone);

	if (offset >= zone_bytes * bpf_core_enum_value(enum zone_type, __MAX_NR_ZONES) ||
	    offset % zone_bytes)
		return false;
	place->node = node_at(pgdat);
	place->cgroup = task_memcg_id(current_task());
	return place->node != ALL_NODES;
}

/* FAMILY_NONE for a lock that is not watched. */
static __always_inline enum family family_of(uint64_t lock, struct place *place)
{
	const struct shared *state = element(&shared, 0);

	if (!state)
		return FAMILY_NONE;
	if (zone_place(lock, place))
		return state->ignores_zone_lock ? FAMILY_NONE : ZONE_LOCK_WAIT;
	place->cgroup = 0;
	return !state->ignores_lru_lock && lock_place(lock, place) ? LOCK_WAIT : FAMILY_NONE;
}

/* The slow work is done here, where the CPU would spin anyway, and not once it holds the lock. */
static __always_inline int wait_begin(uint64_t *args)
{
	const uint64_t lock = address_in(&args[0]);
	struct place place = {};
	struct wait *wait = element(&waits, 0);
	const enum family family = family_of(lock, &place);

	charge(GROUP_OTHER, 2 * COST_HOOK_NS);
	if (!wait || !family)
		return 0;
	charge(GROUP_OTHER, COST_STACK_NS + COST_AGGREGATE_NS);
	bpf_get_stack(args, wait->frames, sizeof(wait->frames), OWN_FRAMES);
	/* Not in the initialiser: clang 14 drops stores before a copy from a constant struct. */
	place.family = family;
	wait->lock = lock;
	wait->place = place;
	wait->index = aggregate_index(place, wait->frames, CALLER_FRAMES, true);
	wait->tid = (uint32_t)bpf_get_current_pid_tgid();
	wait->is_in_reclaim = !!(FIELD(current_task(), flags) & PF_MEMALLOC);
	wait->start_ns = bpf_ktime_get_boot_ns();
	return 0;
}

static __always_inline int wait_end(const uint64_t *args)
{
	struct wait *wait = element(&waits, 0);

	if (!wait || !wait->lock || wait->lock != address_in(&args[0]))
		return 0;

	const uint64_t ns = bpf_ktime_get_boot_ns() - wait->start_ns;
	struct lock_waits *own = wait->place.family == LOCK_WAIT
					 ? element(&lock_waits, wait->tid % LOCK_WAIT_SLOTS)
					 : NULL;

	if (own && own->tid != wait->tid)
		*own = (struct lock_waits){ wait->tid };
	if (own)
		own->ns[wait->is_in_reclaim & 1] += ns;
	if (ns > INDEX_LIFE_NS)
		wait->index = aggregate_index(wait->place, wait->frames, CALLER_FRAMES, true);
	add_event(sums_at(wait->index), ns);
	wait->lock = 0;
	return 0;
}

SEC("tp_btf/contention_begin")
int contention_begin(uint64_t *args)
{
	return (uint32_t)args[1] == LCB_F_SPIN ? wait_begin(args) : 0;
}

SEC("tp_btf/contention_end")
int contention_end(uint64_t *args)
{
	return wait_end(args);
}

/* The slow path has a name of its own for each way that the kernel can be built and run. */
SLOW_PATH(native, "native_queued_spin_lock_slowpath")
SLOW_PATH(paravirt, "__pv_queued_spin_lock_slowpath")
SLOW_PATH(plain, "queued_spin_lock_slowpath")

static __always_inline int acquired(uint64_t lock)
{
	const enum gate gate = gate_of(GROUP_LOCK);
	struct place place = { .family = LOCK_ACQUIRE, .sampled = replicate_of(gate) };

	charge(GROUP_LOCK, COST_HOOK_NS);
	if (gate == GATE_CLOSED || !lock_place(lock, &place))
		return 0;
	charge(GROUP_LOCK, COST_AGGREGATE_NS);
	add(sums_for(place, NULL, 0, true), VALUE_COUNT, 1);
	return 0;
}

/* Reclaim calls this directly, as do the users of all other locks, which lock_place() rejects. */
SEC("fentry/_raw_spin_lock_irq")
int lock_irq(uint64_t *args)
{
	return acquired(address_in(&args[0]));
}

/* Only for a node's lock, which has no helpers. */
SEC("fentry/_raw_spin_lock_irqsave")
int lock_irqsave(uint64_t *args)
{
	return acquired(address_in(&args[0]));
}

/* These return the lruvec, and are called far less often than the functions beneath them. */
#define LOCK_HELPER(name, function, arguments)                                                     \
	SEC("fexit/" function) int name(uint64_t *args)                                            \
	{                                                                                          \
		return acquired(address_in(&args[arguments]) + OFFSET(lruvec, lru_lock));          \
	}

LOCK_HELPER(folio_irqsave, "folio_lruvec_lock_irqsave", 2)
LOCK_HELPER(folio_plain, "folio_lruvec_lock", 1)
/* Their names until Linux 5.16. */
LOCK_HELPER(page_irqsave, "lock_page_lruvec_irqsave", 2)
LOCK_HELPER(page_plain, "lock_page_lruvec", 1)
