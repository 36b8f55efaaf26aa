// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * faults.bt the way bpftrace compiles it, for kernels on which bpftrace can't attach. And time off
 * the CPU by the method of BCC's offcputime. And the least that finding the threads that ran takes.
 */
#include "kernel.h"

char LICENSE[] SEC("license") = "GPL";

enum {
	BPF_MAP_TYPE_PERCPU_HASH = 5,
	STACK_MAP_TYPE = 7,
	USER_STACK_FLAG = 1 << 8,
	MAP_KEYS = 4096,
	STACK_DEPTH = 127,
};

struct bucket {
	uint64_t cgroup;
	uint64_t log2_ns;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAP_KEYS);
	__type(key, uint64_t);
	__type(value, uint64_t);
} starts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, MAP_KEYS);
	__type(key, struct bucket);
	__type(value, uint64_t);
} histogram SEC(".maps");

static __always_inline int start(void)
{
	const uint64_t tid = (uint32_t)bpf_get_current_pid_tgid(), now_ns = bpf_ktime_get_ns();

	bpf_map_update_elem(&starts, &tid, &now_ns, 0);
	return 0;
}

static __always_inline int finish(void)
{
	const uint64_t tid = (uint32_t)bpf_get_current_pid_tgid();
	const uint64_t *start_ns = bpf_map_lookup_elem(&starts, &tid);

	if (!start_ns)
		return 0;

	struct bucket bucket = { bpf_get_current_cgroup_id() };
	uint64_t ns = bpf_ktime_get_ns() - *start_ns;

	for (int bits = 32; bits; bits /= 2) {
		if (ns >> bits) {
			ns >>= bits;
			bucket.log2_ns += bits;
		}
	}

	const uint64_t *before = bpf_map_lookup_elem(&histogram, &bucket);
	const uint64_t count = before ? *before + 1 : 1;

	bpf_map_update_elem(&histogram, &bucket, &count, 0);
	bpf_map_delete_elem(&starts, &tid);
	return 0;
}

SEC("tp_btf/page_fault_user")
int exception(const uint64_t *args)
{
	return start();
}

SEC("tp_btf/count_memcg_events")
int counted(const uint64_t *args)
{
	return (uint32_t)args[1] == EVENT(PGFAULT) ? finish() : 0;
}

SEC("fentry/handle_mm_fault")
int handler_enter(const uint64_t *args)
{
	return start();
}

SEC("fexit/handle_mm_fault")
int handler_exit(const uint64_t *args)
{
	return finish();
}

struct sleep_place {
	uint64_t thread;
	int32_t kernel_stack;
	int32_t user_stack;
	char comm[16];
};

struct sleep {
	uint64_t start_ns;
	struct sleep_place place;
};

struct {
	__uint(type, STACK_MAP_TYPE);
	__uint(max_entries, MAP_KEYS);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, STACK_DEPTH * sizeof(uint64_t));
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAP_KEYS);
	__type(key, uint32_t);
	__type(value, struct sleep);
} sleeps SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAP_KEYS);
	__type(key, struct sleep_place);
	__type(value, uint64_t);
} slept_ns SEC(".maps");

SEC("tp_btf/sched_switch")
int offcpu(uint64_t *args)
{
	struct sleep begun = { bpf_ktime_get_ns() };
	const uint32_t leaving = bpf_get_current_pid_tgid();
	const uint32_t coming = ((const struct task_struct *)args[2])->pid;

	if (leaving) {
		begun.place.thread = bpf_get_current_pid_tgid();
		begun.place.kernel_stack = (int32_t)bpf_get_stackid(args, &stacks, 0);
		begun.place.user_stack = (int32_t)bpf_get_stackid(args, &stacks, USER_STACK_FLAG);
		bpf_get_current_comm(begun.place.comm, sizeof(begun.place.comm));
		bpf_map_update_elem(&sleeps, &leaving, &begun, 0);
	}

	const struct sleep *ended = bpf_map_lookup_elem(&sleeps, &coming);

	if (!ended)
		return 0;

	const uint64_t ns = begun.start_ns - ended->start_ns;
	uint64_t *sum_ns = bpf_map_lookup_elem(&slept_ns, &ended->place);

	if (sum_ns)
		__sync_fetch_and_add(sum_ns, ns);
	else
		bpf_map_update_elem(&slept_ns, &ended->place, &ns, 0);
	bpf_map_delete_elem(&sleeps, &coming);
	return 0;
}

struct bpf_iter__task {
	struct task_struct___timed {
		struct sched_entity {
			uint64_t sum_exec_runtime;
		} __attribute__((preserve_access_index)) se;
	} __attribute__((preserve_access_index)) * task;
} __attribute__((preserve_access_index));

uint64_t all_cpu_ns;

SEC("iter/task")
int visit(const struct bpf_iter__task *context)
{
	const struct task_struct___timed *task = context->task;

	if (task)
		all_cpu_ns += task->se.sum_exec_runtime;
	return 0;
}
