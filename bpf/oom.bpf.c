// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * OOM kills. mark_victim alone says too little: some kernels give only a pid, none gives the cause,
 * and it also fires for a task that was dying anyway. So we keep what the killer did just before:
 * the reclaim that failed, and the SIGKILL that it sent.
 */
#include "aggregate.h"

SHARED_RING(oom_events);

enum {
	KILLER_SLOTS = 4096,
};

/* An older reclaim is not what led to a kill, such as one by SysRq. */
#define RECLAIM_AGE_MAX_NS 60000000000

struct killer {
	uint64_t reclaim_ns;
	uint64_t target;
	uint64_t victim_task; /* 0 unless a SIGKILL waits for its mark_victim */
	uint32_t tid;
	struct oom_event event;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, KILLER_SLOTS);
	__type(key, uint32_t);
	__type(value, struct killer);
} killers SEC(".maps");

static __always_inline uint32_t current_tid(void)
{
	return bpf_get_current_pid_tgid();
}

static __always_inline struct killer *current_killer(void)
{
	return element(&killers, current_tid() % KILLER_SLOTS);
}

/* Called at a reclaim's end: from its start, another thread would have longer to take the slot. */
static __always_inline int note_reclaim(void)
{
	struct killer *killer = current_killer();

	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	if (!killer)
		return 0;
	killer->tid = current_tid();
	killer->target = reclaim_target_id(current_task());
	killer->reclaim_ns = bpf_ktime_get_boot_ns();
	return 0;
}

SEC("tp_btf/mm_vmscan_direct_reclaim_end")
int direct_reclaimed(uint64_t *args)
{
	return note_reclaim();
}

SEC("tp_btf/mm_vmscan_memcg_reclaim_end")
int memcg_reclaimed(uint64_t *args)
{
	return note_reclaim();
}

SEC("tp_btf/signal_generate")
int signal_sent(uint64_t *args)
{
	const struct task_struct *victim = (const void *)args[2];

	charge(GROUP_OTHER, COST_HOOK_NS);
	if ((uint32_t)args[0] != SIGKILL || address_in(&args[1]) != SEND_SIG_PRIV)
		return 0;

	const uint64_t mm = (uint64_t)BPF_CORE_READ(victim, mm);
	const uint64_t now_ns = bpf_ktime_get_boot_ns();
	struct killer *killer = current_killer();

	if (!killer)
		return 0;

	const bool reclaimed =
		killer->tid == current_tid() && now_ns - killer->reclaim_ns < RECLAIM_AGE_MAX_NS;

	killer->victim_task = address_in(&args[2]);
	killer->event = (struct oom_event){
		.at_ns = now_ns,
		.cgroup = task_memcg_id(victim),
		.limit_cgroup = reclaimed ? killer->target : 0,
		.rss_pages = mm_pages(mm, MM_ANONPAGES) + mm_pages(mm, MM_FILEPAGES) +
			     mm_pages(mm, MM_SHMEMPAGES),
		.pid = victim->tgid,
		.tid = victim->pid,
	};
	bpf_probe_read_kernel_str(killer->event.comm, COMM_BYTES, victim->group_leader->comm);
	return 0;
}

SEC("tp_btf/mark_victim")
int victim_marked(uint64_t *args)
{
	const uint64_t task_or_tid = address_in(&args[0]);
	struct killer *killer = current_killer();

	if (!killer || !killer->victim_task ||
	    (task_or_tid != killer->victim_task && task_or_tid != killer->event.tid))
		return 0;
	killer->victim_task = 0;
	add(sums_for((struct place){ killer->event.cgroup, ALL_NODES, OOM_KILL }, NULL, 0, false),
	    VALUE_COUNT, 1);
	if (bpf_ringbuf_output(&oom_events, &killer->event, sizeof(killer->event),
			       BPF_RB_NO_WAKEUP))
		lose(LOST_OOM_EVENT);
	return 0;
}
