// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for lru_lock and zone->lock, and the acquisitions of the first. These programs run inside
 * the spinlock code, so they use nothing that takes a lock: no hash map and no ring buffer.
 */
#include "lruvec.h"
#include "slow_path.h"
#include "threads.h"

SHARED_ARRAY(lock_waits, struct lock_waits);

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

static __always_inline struct spin_wait *wait_of(uint32_t cpu)
{
	struct cpu_state *state = element(&cpus, cpu);

	return state ? &state->wait : NULL;
}

static __always_inline int count_ended_wait(uint32_t cpu)
{
	struct spin_wait *wait = wait_of(cpu);
	const uint64_t end_ns = wait ? *(volatile uint64_t *)&wait->end_ns : 0;
	uint64_t frames[CALLER_FRAMES];

	if (!wait || !end_ns)
		return 0;
	barrier();

	const uint64_t ns = end_ns - wait->start_ns;
	const struct place place = wait->place;

	__builtin_memcpy(frames, wait->frames, sizeof(frames));
	barrier();
	if (!replace(&wait->end_ns, end_ns, 0, &wait->guard))
		return 0;
	add_event(sums_for(place, frames, CALLER_FRAMES, true), ns);
	return 0;
}

/* Run by the daemon, with a CPU. */
SEC("raw_tp")
int count_wait(const uint64_t *args)
{
	return count_ended_wait(args[0]);
}

/* All the work is done here, where the CPU would spin anyway. */
static __always_inline int wait_begin(uint64_t *args)
{
	const uint64_t lock = address_in(&args[0]);
	const uint32_t cpu = bpf_get_smp_processor_id(), tid = bpf_get_current_pid_tgid();
	struct place place = {};
	struct spin_wait *wait = wait_of(cpu);
	struct lock_waits *own = element(&lock_waits, tid % LOCK_WAIT_SLOTS);
	const enum family family = family_of(lock, &place);

	charge(GROUP_OTHER, 2 * COST_HOOK_NS);
	if (!wait || !own || !family)
		return 0;
	charge(GROUP_OTHER, COST_STACK_NS + COST_AGGREGATE_NS);
	count_ended_wait(cpu);
	/* Before Linux 5.12, it and the daemon can both fail to take it. */
	if (wait->end_ns)
		lose(LOST_END);
	wait->end_ns = 0;
	if (family == LOCK_WAIT && own->tid != tid)
		*own = (struct lock_waits){ tid };
	bpf_get_stack(args, wait->frames, sizeof(wait->frames), OWN_FRAMES);
	/* Not in the initialiser: clang 14 drops stores before a copy from a constant struct. */
	place.family = family;
	wait->lock = lock;
	wait->place = place;
	wait->tid = tid;
	wait->is_in_reclaim = !!(FIELD(current_task(), flags) & PF_MEMALLOC);
	wait->start_ns = bpf_ktime_get_boot_ns();
	return 0;
}

/*
 * Runs with the lock held, so counting is left for later. Only the thread's own sum can't wait: the
 * thread may exit first. wait_begin() has brought that sum into this CPU's cache.
 */
static __always_inline int wait_end(const uint64_t *args)
{
	struct spin_wait *wait = wait_of(bpf_get_smp_processor_id());

	if (!wait || !wait->lock || wait->lock != address_in(&args[0]))
		return 0;

	const uint64_t end_ns = bpf_ktime_get_boot_ns();
	struct lock_waits *own = element(&lock_waits, wait->tid % LOCK_WAIT_SLOTS);

	if (own && own->tid == wait->tid && wait->place.family == LOCK_WAIT)
		own->ns[wait->is_in_reclaim & 1] += end_ns - wait->start_ns;
	wait->end_ns = end_ns;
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

static __always_inline void add_acquisition(struct place place, enum gate gate)
{
	place.family = LOCK_ACQUIRE;
	place.sampled = replicate_of(gate);
	charge(GROUP_LOCK, COST_AGGREGATE_NS);
	add(sums_for(place, NULL, 0, true), VALUE_COUNT, 1);
}

/* Before a lock is taken. */
static __always_inline int acquiring(uint64_t lock)
{
	const enum gate gate = gate_of(GROUP_LOCK);
	struct place place = {};

	charge(GROUP_LOCK, COST_HOOK_NS);
	if (gate != GATE_CLOSED && lock_place(lock, &place))
		add_acquisition(place, gate);
	return 0;
}

/* Reclaim calls this directly, as do the users of all other locks, which lock_place() rejects. */
SEC("fentry/_raw_spin_lock_irq")
int lock_irq(uint64_t *args)
{
	return acquiring(address_in(&args[0]));
}

/* Only for a node's lock, which has no helpers. */
SEC("fentry/_raw_spin_lock_irqsave")
int lock_irqsave(uint64_t *args)
{
	return acquiring(address_in(&args[0]));
}

static __always_inline void count_note(struct acquisition *slot)
{
	const uint64_t note = *(volatile uint64_t *)&slot->note;
	struct place place = { .node = ALL_NODES };

	if (!note || !replace(&slot->note, note, 0, &slot->guard))
		return;
	/* If its cgroup has been freed since, it counts for the system alone. */
	lruvec_place(note >> GATE_BITS | (uint64_t)GATE_MASK << (64 - GATE_BITS), &place);
	add_acquisition(place, note & GATE_MASK);
}

static __always_inline int count_notes(uint32_t cpu)
{
	struct cpu_state *state = element(&cpus, cpu);

	for (uint32_t i = 0; state && i < ACQUISITION_SLOTS; i++)
		count_note(&state->acquisitions[i]);
	return 0;
}

/* Run by the daemon, with a CPU. */
SEC("raw_tp")
int count_acquired(const uint64_t *args)
{
	return count_notes(args[0]);
}

static __always_inline int before_helper(void)
{
	charge(GROUP_LOCK, 2 * COST_HOOK_NS);
	return count_notes(bpf_get_smp_processor_id());
}

/* Runs with the lock held, and interrupts off. */
static __always_inline int after_helper(const uint64_t *lruvec)
{
	const enum gate gate = gate_of(GROUP_LOCK);
	struct cpu_state *state = element(&cpus, bpf_get_smp_processor_id());

	if (!state || gate == GATE_CLOSED)
		return 0;

	const uint64_t note = address_in(lruvec) << GATE_BITS | gate;

	state->acquisitions[state->acquired++ % ACQUISITION_SLOTS].note = note;
	return 0;
}

/* These return the lruvec, and are called far less often than the functions beneath them. */
#define LOCK_HELPER(name, function, arguments)                                                     \
	SEC("fentry/" function) int name##_enter(const uint64_t *args)                             \
	{                                                                                          \
		return before_helper();                                                            \
	}                                                                                          \
	SEC("fexit/" function) int name##_exit(const uint64_t *args)                               \
	{                                                                                          \
		return after_helper(&args[arguments]);                                             \
	}

LOCK_HELPER(folio_irqsave, "folio_lruvec_lock_irqsave", 2)
LOCK_HELPER(folio_plain, "folio_lruvec_lock", 1)
/* Their names until Linux 5.16. */
LOCK_HELPER(page_irqsave, "lock_page_lruvec_irqsave", 2)
LOCK_HELPER(page_plain, "lock_page_lruvec", 1)
