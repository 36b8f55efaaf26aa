/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a task's own fields say of why it waits. A task is given by its address. */
#pragma once

#include "kernel.h"

/* Macros, which BTF lacks. None has changed since Linux 4.14. */
enum {
	PF_WQ_WORKER = 0x20,
	TASK_KILLABLE = 0x102,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___waiting {
	unsigned int __state;
	unsigned long nvcsw;
	unsigned int psi_flags;
	unsigned int in_memstall : 1;
	struct mem_cgroup *active_memcg;
};

struct task_struct___until_5_13 {
	long state;
};

#pragma clang attribute pop

static __always_inline uint32_t task_state(uint64_t task)
{
	if (bpf_core_field_exists(struct task_struct___waiting, __state))
		return BPF_CORE_READ((const struct task_struct___waiting *)task, __state);
	return BPF_CORE_READ((const struct task_struct___until_5_13 *)task, state);
}

/* How often it has gone to sleep, modulo 2^32. */
static __always_inline uint32_t task_sleeps(uint64_t task)
{
	return BPF_CORE_READ((const struct task_struct___waiting *)task, nvcsw);
}

/*
 * Whether PSI is on, and does not take the task to be stalled for memory. It must be running: only
 * then does it always have a flag under PSI.
 */
static __always_inline bool psi_denies_stall(uint64_t task)
{
	const struct task_struct___waiting *fields = (const void *)task;

	return bpf_core_field_exists(fields->psi_flags) && BPF_CORE_READ(fields, psi_flags) &&
	       !BPF_CORE_READ_BITFIELD_PROBED(fields, in_memstall);
}

/* Whether it is a work queue's thread that is not allocating on behalf of a process or a cgroup. */
static __always_inline bool works_in_background(uint64_t task)
{
	const struct task_struct *plain = (const void *)task;
	const struct task_struct___waiting *fields = (const void *)task;

	return BPF_CORE_READ(plain, flags) & PF_WQ_WORKER && !BPF_CORE_READ(plain, mm) &&
	       !(bpf_core_field_exists(fields->active_memcg) &&
		 BPF_CORE_READ(fields, active_memcg));
}
