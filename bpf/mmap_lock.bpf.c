// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for the mmap_lock of any process. All are counted and timed. A stack costs as much as a
 * short wait, so where those are many only some get one, at random, and stand for the others.
 */
#include "aggregate.h"
#include "slow_path.h"

enum {
	/* On a CPU, a period's first so many waits get a stack; then one in 2, in 4 and so on. */
	STACKS_PER_STEP = 32,
	PERIOD_BITS = 28,
	/* Too much to leave to chance, and worth a stack even while the lock is held. */
	LONG_WAIT_NS = 1000000,
	/* The daemon frees an aggregate no sooner than ten times this long after it was found. */
	INDEX_LIFE_NS = 10000000,
};

SHARED_ARRAY(mmap_waits, struct mmap_wait);

struct period {
	uint64_t number;
	uint64_t waits;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct period);
} periods SEC(".maps");

/* Another process's is known by its owner, which a kernel without memory cgroups lacks. */
static __always_inline bool is_mmap_lock(uint64_t lock)
{
	const uint64_t mm = lock - OFFSET(mm_struct, mmap_lock);

	if (mm == peek(bpf_get_current_task() + OFFSET(task_struct, mm)))
		return true;
	return bpf_core_field_exists(struct mm_struct, owner) &&
	       mm == peek(peek(mm + OFFSET(mm_struct, owner)) + OFFSET(task_struct, mm));
}

/* One wait in 2 to this power gets a stack now. */
static __always_inline uint32_t rarity_now(void)
{
	const uint64_t number = bpf_ktime_get_boot_ns() >> PERIOD_BITS;
	struct period *period = element(&periods, 0);

	if (!period || !settings.has_budget)
		return 0;
	if (period->number != number)
		*period = (struct period){ number };
	return bucket_of(period->waits++ / STACKS_PER_STEP << FIRST_BUCKET_BITS);
}

/* The place's `sampled` holds the rarity. */
static __always_inline uint32_t find_aggregate(uint64_t *args, uint32_t rarity)
{
	const struct place place = { task_memcg_id(current_task()), ALL_NODES, MMAP_LOCK_WAIT,
				     rarity };
	uint64_t frames[CALLER_FRAMES] = {};

	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	if (!(bpf_get_prandom_u32() & ((1ULL << rarity) - 1))) {
		charge(GROUP_OTHER, COST_STACK_NS);
		bpf_get_stack(args, frames, sizeof(frames), OWN_FRAMES);
	}
	return aggregate_index(place, frames, CALLER_FRAMES, true);
}

static __always_inline void count_ended_wait(struct mmap_wait *wait)
{
	const uint64_t end_ns = *(volatile uint64_t *)&wait->end_ns;

	barrier();

	const uint64_t ns = end_ns - wait->start_ns;
	const uint32_t index = wait->index;

	barrier();
	if (end_ns && replace(&wait->end_ns, end_ns, 0, &wait->guard))
		add_event(sums_at(index), ns);
}

/* Run by the daemon, with a slot. */
SEC("raw_tp")
int count_mmap_wait(const uint64_t *args)
{
	struct mmap_wait *wait = element(&mmap_waits, args[0]);

	if (wait)
		count_ended_wait(wait);
	return 0;
}

static __always_inline int wait_begin(uint64_t *args)
{
	const uint64_t lock = address_in(&args[0]);
	const uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
	struct mmap_wait *wait = element(&mmap_waits, tid % MMAP_WAIT_SLOTS);
	struct shared *state = element(&shared, 0);

	charge(GROUP_OTHER, 2 * COST_HOOK_NS);
	if (!wait || !state || !is_mmap_lock(lock))
		return 0;
	if (wait->lock)
		lose(wait->tid == tid ? LOST_END : LOST_TIMER);
	count_ended_wait(wait);
	/* Before Linux 5.12, it and the daemon can both fail to take it. */
	if (wait->end_ns)
		lose(LOST_END);
	wait->end_ns = 0;
	wait->tid = tid;
	wait->rarity = rarity_now();
	wait->index = find_aggregate(args, wait->rarity);
	wait->start_ns = bpf_ktime_get_boot_ns();
	PUBLISH(wait->lock, lock);
	if (!state->has_mmap_waits)
		state->has_mmap_waits = true;
	return 0;
}

static __always_inline int wait_end(uint64_t *args)
{
	const uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
	struct mmap_wait *wait = element(&mmap_waits, tid % MMAP_WAIT_SLOTS);

	if (!wait || !wait->lock || wait->tid != tid || wait->lock != address_in(&args[0]))
		return 0;

	const uint64_t end_ns = bpf_ktime_get_boot_ns();

	if (end_ns - wait->start_ns >= (wait->rarity ? LONG_WAIT_NS : INDEX_LIFE_NS))
		wait->index = find_aggregate(args, 0);
	barrier();
	wait->end_ns = end_ns;
	PUBLISH(wait->lock, 0);
	return 0;
}

SLOW_PATH(reader, "rwsem_down_read_slowpath")
SLOW_PATH(writer, "rwsem_down_write_slowpath")

SEC("tp_btf/contention_begin")
int rwsem_begin(uint64_t *args)
{
	const uint32_t flags = args[1];

	return flags == LCB_F_READ || flags == LCB_F_WRITE ? wait_begin(args) : 0;
}

SEC("tp_btf/contention_end")
int rwsem_end(uint64_t *args)
{
	return wait_end(args);
}
