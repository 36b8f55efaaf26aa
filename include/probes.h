/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the BPF programs and the daemon share.
 *
 * Programs add to aggregates in an array that the daemon has mapped, and empties with atomic swaps.
 * So a sample needs no system call, and a program takes no lock, which matters inside the spinlock
 * code. The array is a set-associative table: an aggregate's tag is a hash of its key, and lies in
 * one of the WAYS slots of the set that the tag picks. A second table of this kind holds timers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	WAYS = 16,
	GUARD_SETS = 32,
	BUCKETS = 36,
	FIRST_BUCKET_BITS = 6, /* the first bucket ends at 64 ns, and each next one at twice that */
	NODES_MAX = 64,
	ZONES_MAX = 5,
	COMM_BYTES = 16,
	CALLER_FRAMES = 8,
	STACK_FRAMES = 32,
	LONGEST_STALLS = 5,
	STALL_EVENTS_MAX = 96, /* the longest of each family, and room for those left by races */
	FAULT_SLOTS = 4096,
	MMAP_WAIT_SLOTS = 8192,
	ACQUISITION_SLOTS = 4,
	GENERATIONS = 4,
	CGROUP_NAME_BYTES = 256,
	SYMBOL_BYTES = 128,
	FUNCTIONS_MAX = 8, /* of --time-function */
	CALL_SETS = 1024,
	CALL_WAYS = 8,
	ALL_NODES = -1,
	REPLICATES = 32, /* a sample's windows are kept apart, since their spread gives the error */
};

/* What an aggregate counts. Each source's families are consecutive. */
enum family {
	FAMILY_NONE,
	FAULT_ANON,
	FAULT_THP,
	FAULT_COW,
	FAULT_SWAP,
	FAULT_SHMEM,
	FAULT_FILE,
	FAULT_OTHER,
	FAULT_UNTIMED,
	FAULT_ALL_COUNT,
	FAULT_ALL_TIME,
	SWAPIN_DISK,
	SWAPIN_ZRAM,
	SWAPIN_ZSWAP,
	SWAPIN_ZERO,
	STALL_DIRECT,
	STALL_MEMCG,
	STALL_NODE,
	STALL_COMPACT,
	STALL_HIGH,
	STALL_WAIT,
	RECLAIM_PROACTIVE,
	COMPACT_BACKGROUND,
	KSWAPD_WAKE,
	KSWAPD_RUN,
	KSWAPD_PAGES,
	PAGES_ANON,
	PAGES_FILE,
	PAGES_AT_LIMIT,
	SLAB,
	THROTTLE,
	KEPT_IN_USE, /* these two have a field of the kernel's reclaim_stat in each value */
	KEPT_DIRTY,
	SCAN_PRIORITY,
	LOCK_WAIT,
	ZONE_LOCK_WAIT,
	LOCK_ACQUIRE,
	MMAP_LOCK_WAIT,
	MGLRU_AGING,
	MGLRU_EVICT,
	MGLRU_PAGES,
	MGLRU_AGE,
	MGLRU_SEQUENCE,
	OOM_KILL,
	FIRST_FUNCTION,
	FAMILIES = FIRST_FUNCTION + FUNCTIONS_MAX
};

enum {
	FIRST_STALL = STALL_DIRECT,
	STALL_FAMILIES = STALL_WAIT - STALL_DIRECT + 1,
};

/* A tag is 0 where a slot is free. */
enum {
	TAG_FAMILY_MASK = 0x7f,
	TAG_RETIRED = 0x80, /* no program finds it any more, and the daemon will free it */
	TAG_HASH_SHIFT = 8,
};

struct tag_set {
	uint64_t tags[WAYS];
};

/* Where an event counts. With a label, it is the key of an aggregate. */
struct place {
	uint64_t cgroup; /* the memory cgroup's id; 0 counts for the system alone */
	int16_t node;
	uint8_t family;
	uint8_t sampled; /* 0, or the replicate, from 1, of the window in which it was seen */
	uint32_t ready;	 /* set last, once the place and its label are written */
};

union label {
	uint64_t frames[CALLER_FRAMES];
	uint64_t number;
	char comm[COMM_BYTES];
};

/* In place of a process's name. No name is like it, as its first byte is 0. */
enum {
	LABEL_RECORDER = 0x100
};

enum value {
	VALUE_COUNT,
	VALUE_NS,
	VALUE_DONE,  /* pages or objects freed */
	VALUE_TRIED, /* pages or objects scanned; a fault's retries */
	VALUES
};

struct sums {
	uint64_t values[VALUES];
	uint32_t buckets[BUCKETS];
};

struct aggregate {
	/* First, because the verifier forbids an offset from a pointer that may be NULL. */
	struct sums sums;
	struct place place;
	union label label;
};

/* The array starts with these, exact and sampled for each family, for keys whose set is full. */
enum {
	OVERFLOW_AGGREGATES = 2 * FAMILIES
};

/* What shows, in a task's own fields, that its timer's event is still under way. */
enum witness {
	WITNESS_NONE,
	WITNESS_MEMALLOC,
	WITNESS_RECLAIM_STATE,
	WITNESS_KILLABLE_SLEEP,
	WITNESS_SLEEP_BEFORE_RECLAIM, /* the note holds how often it had slept at the start */
};

/* An event that a task has begun and not ended, such as a stall. */
struct timer {
	/* Its time has been counted up to here; 0 once it is over. Both sides swap it. */
	uint64_t counted_ns;
	uint64_t start_ns;
	struct place place;
	uint64_t label[2];
	uint64_t task; /* its address */
	uint32_t note; /* what its end needs to know of its start */
	uint16_t witness;
	uint16_t doubted; /* the daemon's: the witness was missing when it last looked */
};

/* A task's page fault, in the slot that its thread id picks. One cache line each. */
struct fault_slot {
	uint64_t start_ns; /* 0 between faults */
	uint64_t earlier_ns;
	uint64_t address;
	uint64_t retry_address;
	uint32_t tid;
	uint32_t retries;
	uint32_t marks;
	uint32_t opening; /* of the gate, in which a fault last began or ended here */
	uint8_t gate;
	uint8_t write_protected;
	uint32_t sleeps;     /* the task's so far, and */
	uint64_t swap_entry; /* its page's, as a fault on swap began */
};

/* A call of a timed function that has not returned. */
struct call {
	uint64_t start_ns; /* 0 for a free place */
	uint64_t frame_and_gate;
};

struct call_set {
	struct call calls[CALL_WAYS];
};

/* The probes whose cost the governor limits, and then all others. */
enum probe_group {
	GROUP_FAULTS,
	GROUP_LOCK,
	GROUP_FIRST_FUNCTION,
	GROUP_OTHER = GROUP_FIRST_FUNCTION + FUNCTIONS_MAX,
	PROBE_GROUPS
};

/* Tells a group's programs whether to count new events, and whether they are a sample. */
enum gate {
	GATE_CLOSED,
	GATE_EXACT,
	GATE_SAMPLED, /* the first replicate; the others follow */
};

/* A word holds a gate below a kernel address, whose top byte is all ones and so can be dropped. */
enum {
	GATE_BITS = 8,
	GATE_MASK = (1 << GATE_BITS) - 1,
};

/*
 * The end of a wait for a lock runs with that lock held, so it only stores `end_ns`. The wait is
 * counted as the next one in its place begins, or when the daemon asks, by whoever clears that.
 */
struct spin_wait {
	uint64_t end_ns;
	uint64_t start_ns;
	uint64_t lock; /* 0 between waits */
	struct place place;
	uint64_t frames[CALLER_FRAMES];
	uint32_t tid;
	uint32_t is_in_reclaim;
	uint32_t guard; /* of end_ns; see replace() */
} __attribute__((aligned(64)));

/* Likewise, in the slot that its thread id picks. */
struct mmap_wait {
	uint64_t end_ns;
	uint64_t start_ns;
	uint64_t lock;
	uint32_t tid;
	uint32_t guard;
};

/* Likewise, a function that returns with an lru_lock held only leaves a note of which it was. */
struct acquisition {
	/* The lruvec's address and the gate; 0 once it is counted. */
	uint64_t note;
	uint32_t guard;
};

struct cpu_state {
	uint64_t cost_ns[PROBE_GROUPS];
	uint64_t wake_at_cost_ns[PROBE_GROUPS]; /* programs that can, wake their governor at this
						   cost */
	uint64_t mappings_told;	  /* faults in windows whose mapping told their kind, */
	uint64_t mappings_failed; /* and those whose mapping told none, or a wrong one */
	uint64_t acquired;	  /* how many notes there have been */
	/*
	 * An interrupt or another task can leave one between a task's call and its return. One is
	 * overwritten after so many of those, or if the kernel skips the program that counts them.
	 */
	struct acquisition acquisitions[ACQUISITION_SLOTS];
	struct spin_wait wait; /* those locks are taken with interrupts off, and so one at a time */
};

_Static_assert(sizeof(struct cpu_state) % 64 == 0, "no two CPUs share a cache line");

enum swap_sources_told {
	SWAP_SOURCES_NONE,
	SWAP_SOURCES_BUT_ZEROS,
	SWAP_SOURCES_ALL,
};

enum loss {
	LOST_AGGREGATE,	  /* no room for its key, so it counts without cgroup, node or label */
	LOST_TIMER,	  /* too many events were under way at once, so it has no time */
	LOST_UNPAIRED,	  /* an end without a start */
	LOST_SLOW_FAULT,  /* it outlasted its window by PACER_DRAIN_MAX_NS */
	LOST_STALL_EVENT, /* it was not among the longest; the counters have it */
	LOST_OOM_EVENT,	  /* the ring was full; the counter has it */
	LOST_GENERATIONS, /* there are far more cgroups than at the start */
	LOST_HOOK,	  /* the kernel skipped a program */
	LOST_END,	  /* a start whose end was not seen */
	LOSSES
};

/* A depth-first walk over all memory cgroups, between two of its parts. Zeros begin one. */
struct memcg_walk {
	uint64_t memcg;	 /* the next; 0 without memory cgroups */
	uint64_t cgroup; /* its id */
	uint32_t found;	 /* the `generations` that are filled in */
	uint32_t children_done;
};

enum walk_outcome {
	WALK_DONE,
	WALK_PAUSED,
	WALK_LOST, /* the cgroup at which it paused is gone */
};

struct shared {
	/* Read all the time, and seldom written. */
	uint64_t root_memcg;	    /* 0 without memory cgroups */
	uint64_t pgdats[NODES_MAX]; /* by node; 0 for a node without memory */
	uint64_t window_end_ns;	    /* a fault that begins later is not in the window */
	uint32_t opening;	    /* how often the faults' gate has been opened again */
	uint32_t nodes;
	uint32_t recorder_pid;
	uint8_t gates[PROBE_GROUPS];
	uint8_t asks_mappings;	 /* a sampled fault's mapping is looked up */
	uint8_t window_is_brief; /* the hook that tells a fault's kind is not attached */
	uint8_t mglru_on;
	uint8_t has_seen_penalty;
	uint8_t swap_sources;	/* enum swap_sources_told */
	uint8_t is_swapping_in; /* the hooks for those were passed between windows */
	uint8_t ignores_lru_lock;
	uint8_t ignores_zone_lock;

	char symbol[SYMBOL_BYTES]; /* also keeps what follows out of the cache line above */
	struct memcg_walk walk;
	uint64_t has_mmap_waits; /* one may be under way, or not yet counted */
	uint64_t lost[LOSSES];
	uint64_t untimed_calls[FUNCTIONS_MAX];
	uint64_t longest_ns[STALL_FAMILIES][LONGEST_STALLS]; /* of the stalls that are kept */
	uint32_t claim_guards[GUARD_SETS][WAYS];	     /* see replace() */
};

/* Fixed when a program is loaded. */
struct settings {
	uint64_t stall_threshold_ns;
	uint32_t set_mask; /* both tables have this many sets, plus one */
	uint32_t has_atomic_swaps;
	uint32_t has_budget;
	uint32_t function; /* which of the timed ones a copy of function.bpf.c is for */
};

/* In the section of a program whose function is given when it is loaded. */
#define CHOSEN_FUNCTION "chosen"

/* What a write to a node's `reclaim` file calls. */
#define REQUEST_FUNCTION "user_proactive_reclaim"

/* A sleep has none, and nor has compaction that was asked for through /proc. */
#define NO_ORDER UINT32_MAX

struct stall_event {
	uint64_t start_ns;
	uint64_t ns;
	uint64_t cgroup;
	uint32_t pid;
	uint32_t order;
	uint32_t family;
	uint32_t frames;
	char comm[COMM_BYTES];
	uint64_t stack[STACK_FRAMES];
};

struct oom_event {
	uint64_t at_ns;
	uint64_t cgroup;
	uint64_t limit_cgroup; /* 0 if the machine ran out */
	uint64_t rss_pages;
	uint32_t pid;
	uint32_t tid;
	char comm[COMM_BYTES];
};

struct cgroup_name {
	uint64_t parent;
	char name[CGROUP_NAME_BYTES];
};

/* MGLRU in one cgroup and node. Generations are in order of age, the youngest first. */
struct generations {
	uint64_t cgroup;
	uint64_t max_seq;
	uint64_t min_seq[2]; /* anon, file */
	uint64_t pages[GENERATIONS][2];
	uint64_t age_jiffies[GENERATIONS];
	uint32_t node;
	uint32_t is_root;
};
