// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for the mmap_lock of any process. All are counted and timed. A stack costs as much as a
 * short wait, so where those are many only some get one, at random, and stand for the others.
 * It is taken as a wait begins, since the lock is held when it ends.
 */
#include "aggregate.h"
#include "slow_path.h"

enum {
	/* On a CPU, a period's first so many waits get a stack; then one in 2, in 4 and so on. */
	STACKS_PER_STEP = 32,
	PERIOD_BITS = 28,
	/* Too long to stand for others, or to be put down to their callers. */
	LONG_WAIT_NS = 1000000,
	STACKS_EARNED_MAX = 32,
};

SHARED_ARRAY(mmap_waits, struct mmap_wait);

/* What the daemon need not see of the wait in the same slot. */
struct caller {
	struct place place; /* its `sampled` holds the rarity */
	uint64_t frames[CALLER_FRAMES];
	uint64_t stacks_earned; /* one for each LONG_WAIT_NS in a wait: long ones tend to recur */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MMAP_WAIT_SLOTS);
	__type(key, uint32_t);
	__type(value, struct caller);
} callers SEC(".maps");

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

static __always_inline void note_caller(uint64_t *args, struct caller *caller)
{
	const uint32_t rarity = caller->stacks_earned ? 0 : rarity_now();

	caller->stacks_earned -= !!caller->stacks_earned;
	caller->place =
		(struct place){ task_memcg_id(current_task()), ALL_NODES, MMAP_LOCK_WAIT, rarity };
	__builtin_memset(caller->frames, 0, sizeof(caller->frames));
	if (bpf_get_prandom_u32() & ((1ULL << rarity) - 1))
		return;
	charge(GROUP_OTHER, COST_STACK_NS);
	bpf_get_stack(args, caller->frames, sizeof(caller->frames), OWN_FRAMES);
}

static __always_inline void count_ended_wait(struct mmap_wait *wait, struct caller *caller)
{
	const uint64_t end_ns = *(volatile uint64_t *)&wait->end_ns;

	if (!end_ns)
		return;
	barrier();

	const uint64_t ns = end_ns - wait->start_ns;
	struct caller ended = *caller;

	barrier();
	if (!replace(&wait->end_ns, end_ns, 0, &wait->guard))
		return;
	if (ns >= LONG_WAIT_NS) {
		const uint64_t earned = ended.stacks_earned + ns / LONG_WAIT_NS;

		caller->stacks_earned = earned < STACKS_EARNED_MAX ? earned : STACKS_EARNED_MAX;
		ended.place.sampled = 0;
	}
	add_event(sums_for(ended.place, ended.frames, CALLER_FRAMES, true), ns);
}

/* Run by the daemon, with a slot. */
SEC("raw_tp")
int count_mmap_wait(const uint64_t *args)
{
	struct mmap_wait *wait = element(&mmap_waits, args[0]);
	struct caller *caller = element(&callers, args[0]);

	if (wait && caller)
		count_ended_wait(wait, caller);
	return 0;
}

static __always_inline int wait_begin(uint64_t *args)
{
	const uint64_t lock = address_in(&args[0]);
	const uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
	struct mmap_wait *wait = element(&mmap_waits, tid % MMAP_WAIT_SLOTS);
	struct caller *caller = element(&callers, tid % MMAP_WAIT_SLOTS);
	struct shared *state = element(&shared, 0);

	charge(GROUP_OTHER, 2 * COST_HOOK_NS);
	if (!wait || !caller || !state || !is_mmap_lock(lock))
		return 0;
	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	if (wait->lock)
		lose(wait->tid == tid ? LOST_END : LOST_TIMER);
	count_ended_wait(wait, caller);
	/* Before Linux 5.12, it and the daemon can both fail to take it. */
	if (wait->end_ns)
		lose(LOST_END);
	wait->end_ns = 0;
	wait->tid = tid;
	note_caller(args, caller);
	wait->start_ns = bpf_ktime_get_boot_ns();
	PUBLISH(wait->lock, lock);
	if (!state->has_mmap_waits)
		state->has_mmap_waits = true;
	return 0;
}

static __always_inline int wait_end(const uint64_t *args)
{
	const uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
	struct mmap_wait *wait = element(&mmap_waits, tid % MMAP_WAIT_SLOTS);

	if (!wait || !wait->lock || wait->tid != tid || wait->lock != address_in(&args[0]))
		return 0;
	wait->end_ns = bpf_ktime_get_boot_ns();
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
