/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The causes that a thread's time is put down to, and telling them by the kernel's functions. */
#pragma once

#include "store/profile.h"

enum cause {
	CAUSE_NONE,
	CAUSE_USER,
	CAUSE_FAULT,
	CAUSE_RECLAIM,
	CAUSE_COMPACTION,
	CAUSE_LRU_LOCK,
	CAUSE_KERNEL_LOCK,
	CAUSE_KERNEL,
	CAUSE_RUNQUEUE,
	CAUSE_SWAP_IN,
	CAUSE_READ,
	CAUSE_SYNC,
	CAUSE_DIRTY_THROTTLE,
	CAUSE_MEMORY_HIGH,
	CAUSE_USER_LOCK,
	CAUSE_SLEEP,
	CAUSE_UNKNOWN,
	CAUSE_STOLEN,
	CAUSE_IDLE,
	CAUSES
};

#define for_each_cause(name) for (enum cause name = CAUSE_USER; (name) < CAUSES; (name)++)

extern const char *const cause_names[CAUSES];

/* Whether it is told by the stacks of threads that run in the kernel, */
static inline bool cause_is_in_kernel(enum cause cause)
{
	return cause > CAUSE_USER && cause < CAUSE_RUNQUEUE;
}

/* or only by those of blocked ones. */
static inline bool cause_is_wait(enum cause cause)
{
	return cause > CAUSE_RUNQUEUE && cause < CAUSE_UNKNOWN;
}

/* Where its time counts if it can't be told apart. */
static inline enum cause cause_catch_all(enum cause cause)
{
	return cause < CAUSE_RUNQUEUE ? CAUSE_KERNEL : CAUSE_UNKNOWN;
}

/* CAUSE_NONE for any other text. */
enum cause cause_named(const char *name);

/* What a kernel function on a stack says of the cause. */
struct cause_hint;

/* Never NULL. It takes some microseconds. */
const struct cause_hint *cause_hint_of(const char *function);
/* The same, kept in a table by the name's address, which must last as long. */
const struct cause_hint *cause_hint_kept(GHashTable *hints, const char *function);

/* Of a thread in the kernel, by a hint for each of its frames, the innermost first. */
enum cause cause_of_running(const struct cause_hint *const *hints, size_t count);
/* The same for one that is blocked. `flags` are of enum wait_flag. */
enum cause cause_of_waiting(const struct cause_hint *const *hints, size_t count, uint32_t flags);
/* Whether it is one of the functions in which a thread sleeps for a lock of the kernel. */
bool cause_hint_is_lock(const struct cause_hint *hint);
/* Or one of the scheduler's in which it sleeps for anything else. */
bool cause_hint_is_other_sleep(const struct cause_hint *hint);
