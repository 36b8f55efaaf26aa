/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a task is to the benchmark, by its ancestors. A task is given by its address. */
#pragma once

#include "aggregate.h"
#include "threads.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct thread_settings);
} thread_settings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, ROOTS_MAX);
	__type(key, struct root);
	__type(value, uint32_t);
} roots SEC(".maps");

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct task_struct___family {
	struct task_struct *real_parent;
	struct pid *thread_pid;
	uint64_t start_boottime;
};

#pragma clang attribute pop

#define OF_TASK(task, field) peek((task) + OFFSET(task_struct___family, field))

static __always_inline uint64_t leader_of(uint64_t task)
{
	return peek(task + OFFSET(task_struct, group_leader));
}

static __always_inline uint64_t upid_at(uint64_t pid, uint32_t level)
{
	return pid + OFFSET(pid, numbers) + (uint64_t)level * bpf_core_type_size(struct upid);
}

/* 0 for a task outside the recorder's namespace. */
static __always_inline int id_of(const struct thread_settings *known, uint64_t task)
{
	if (!known->level)
		return (int)peek(task + OFFSET(task_struct, pid));

	const uint64_t upid = upid_at(OF_TASK(task, thread_pid), known->level);

	return peek(upid + OFFSET(upid, ns)) == known->namespace ? (int)peek(upid) : 0;
}

static __always_inline void name_task(char name[PROCESS_NAME_BYTES], uint64_t task)
{
	__builtin_memset(name, 0, PROCESS_NAME_BYTES);
	bpf_probe_read_kernel_str(name, PROCESS_NAME_BYTES,
				  (const void *)(task + OFFSET(task_struct, comm)));
}

static __always_inline enum role role_of_root(const struct root *root)
{
	const uint32_t *role = bpf_map_lookup_elem(&roots, root);

	return role ? *role : ROLE_NEIGHBOUR;
}

static __always_inline uint64_t cgroup_of(uint64_t task)
{
	const uint32_t index = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
	const uint64_t set = peek(task + OFFSET(task_struct, cgroups));

	return css_id(peek(set + OFFSET(css_set, subsys) + index * sizeof(void *)));
}

/* Not inlined, so that the verifier walks its loop once. */
__noinline int role_of(uint64_t task)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	uint64_t process = leader_of(task), child_started_ns = 0;

	if (!known || peek(task + OFFSET(task_struct, flags)) & PF_KTHREAD)
		return ROLE_KERNEL;
	for (int generation = 0; generation < GENERATIONS_MAX; generation++) {
		const int pid = id_of(known, process);
		struct root root = {};

		if (!pid)
			break;
		if (pid == known->holder && child_started_ns >= known->since_ns &&
		    !known->has_globs)
			return ROLE_COMMAND;
		if (pid == known->recorder || (pid == known->holder && !generation))
			return ROLE_RECORDER;
		root.id = pid;
		if (known->has_globs) {
			root.kind = ROOT_NAME;
			name_task(root.name, process);
		}

		const enum role role = role_of_root(&root);

		if (role)
			return role;
		child_started_ns = OF_TASK(process, start_boottime);
		process = leader_of(OF_TASK(process, real_parent));
	}
	if (!known->has_globs || !has_memcg())
		return ROLE_NEIGHBOUR;

	struct root root = {};

	root.kind = ROOT_CGROUP;
	root.id = cgroup_of(task);
	return role_of_root(&root);
}
