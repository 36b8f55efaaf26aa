// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every thread's totals, samples of what the workload's threads are doing, and who holds sockets.
 */
#include "roles.h"
#include "task_state.h"

#define RECENT_NS 200000000

enum {
	RING_BYTES = 512 * 1024,
	WAITS_KNOWN = 16384,
	OTHERS_KNOWN = 32768,
	/* Pages are of this size or larger. */
	CHUNK_BYTES = 4096,
	/* Of a rw_semaphore: a writer has it, or somebody waits for it. */
	RWSEM_CONTENDED = 7,
	TASK_UNINTERRUPTIBLE = 2,
	PF_EXITING = 4,
	S_IFMT = 0170000,
	S_IFSOCK = 0140000,
	AF_UNIX = 1,
	AF_INET = 2,
	AF_INET6 = 10,
	SOCK_STREAM = 1,
	TCP_ESTABLISHED = 1,
	TCP_LISTEN = 10,
};

SHARED_ARRAY(lock_waits, struct lock_waits);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} thread_reports SEC(".maps");

/* One thread runs the passes that take stacks. The verifier takes a copy to run a chunk further. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct thread_stack) + CHUNK_BYTES);
} wait_scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, __builtin_offsetof(struct thread_stack, scheduler_words));
} cpu_scratch SEC(".maps");

/* A hash of the wait whose stack was reported last, in a slot that threads share by their ids. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WAITS_KNOWN);
	__type(key, uint32_t);
	__type(value, uint64_t);
} known_waits SEC(".maps");

/* Likewise of the last reading of a thread outside the workload. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, OTHERS_KNOWN);
	__type(key, uint32_t);
	__type(value, uint64_t);
} known_others SEC(".maps");

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__task_file {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	struct file *file;
};

struct rq {
	uint64_t clock;
	uint64_t clock_task;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
};

struct task_struct___counted {
	int exit_state;
	uint64_t utime;
	uint64_t stime;
	unsigned long nvcsw;
	unsigned long nivcsw;
	unsigned long min_flt;
	unsigned long maj_flt;
	unsigned int in_iowait : 1;
	unsigned int in_memstall : 1;
	struct sched_entity {
		uint64_t exec_start;
		uint64_t sum_exec_runtime;
		struct cfs_rq *cfs_rq;
	} se;
	struct sched_info {
		uint64_t run_delay;
		uint64_t last_arrival;
		uint64_t last_queued;
	} sched_info;
	struct task_io_accounting {
		uint64_t read_bytes;
		uint64_t write_bytes;
	} ioac;
	struct thread_struct {
#ifdef __TARGET_ARCH_arm64
		struct cpu_context {
			unsigned long sp;
		} cpu_context;
		struct {
			unsigned long tp_value;
		} uw;
#define THREAD_POINTER thread.uw.tp_value
#define SLEEPING_SP thread.cpu_context.sp
#else
		unsigned long sp;
		unsigned long fsbase;
#define THREAD_POINTER thread.fsbase
#define SLEEPING_SP thread.sp
#endif
	} thread;
};

struct task_struct___cpu_in_int {
	int on_cpu;
};

struct mm_struct___locked {
	struct rw_semaphore___counted {
		struct {
			int64_t counter;
		} count;
	} mmap_lock;
};

struct inode___mode {
	unsigned short i_mode;
};

struct file___private {
	void *private_data;
};

struct socket {
	short type;
	struct sock *sk;
};

struct sock_common {
	uint32_t skc_daddr;
	uint32_t skc_rcv_saddr;
	uint16_t skc_dport;
	uint16_t skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr {
		char unused;
	} skc_v6_daddr, skc_v6_rcv_saddr;
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

#pragma clang attribute pop

#define COUNTED(task, field) BPF_CORE_READ((const struct task_struct___counted *)(task), field)
#define HAS_COUNTED(field) bpf_core_field_exists(((struct task_struct___counted *)0)->field)
#define COUNTED_IF_ANY(task, field) (HAS_COUNTED(field) ? COUNTED(task, field) : 0)
#define FLAG_OF(task, field)                                                                       \
	BPF_CORE_READ_BITFIELD_PROBED((const struct task_struct___counted *)(task), field)

/* The verifier allows little arithmetic on a typed pointer, so this makes a number of it. */
static __always_inline uint64_t address_of(const void *pointer)
{
	return peek((uint64_t)&pointer);
}

static __always_inline void begin_report(const struct thread_settings *known, uint64_t task,
					 enum role role, struct thread_report *report)
{
	report->role = role;
	report->id = task;
	report->started_ns = OF_TASK(task, start_boottime);
	report->pid = id_of(known, leader_of(task));
	report->tid = id_of(known, task);
	name_task(report->process, leader_of(task));
}

/* NULL without group scheduling. */
static __always_inline const struct cfs_rq *queue_of(uint64_t task)
{
	return COUNTED_IF_ANY(task, se.cfs_rq);
}

static __always_inline const struct rq *cpu_queue_of(uint64_t task)
{
	return HAS_COUNTED(se.cfs_rq) ? BPF_CORE_READ(queue_of(task), rq) : NULL;
}

/* The kernel adds a wait for a CPU only when it ends. */
static __always_inline uint64_t queued_ns(uint64_t task)
{
	const uint64_t past_ns = COUNTED(task, sched_info.run_delay);
	const uint64_t since_ns = COUNTED(task, sched_info.last_queued);
	const uint64_t now_ns = BPF_CORE_READ(cpu_queue_of(task), clock);

	return past_ns + (since_ns && now_ns > since_ns ? now_ns - since_ns : 0);
}

static __always_inline struct lock_waits *lock_waits_of(uint64_t task)
{
	const uint32_t tid = (uint32_t)peek(task + OFFSET(task_struct, pid));
	struct lock_waits *waits = element(&lock_waits, tid % LOCK_WAIT_SLOTS);

	return waits && waits->tid == tid ? waits : NULL;
}

static __always_inline void read_thread(const struct thread_settings *known, uint64_t task,
					struct thread_reading *reading)
{
	const struct lock_waits *lock = lock_waits_of(task);
	uint64_t *counters = reading->counters;

	begin_report(known, task, role_of(task), &reading->report);
	reading->report.bytes = sizeof(*reading);
	reading->at_ns = bpf_ktime_get_boot_ns();
	reading->cgroup = known->has_globs && has_memcg() ? cgroup_of(task) : 0;
	counters[COUNTER_CPU_NS] = COUNTED(task, se.sum_exec_runtime);
	counters[COUNTER_QUEUED_NS] = queued_ns(task);
	counters[COUNTER_USER_NS] = COUNTED(task, utime);
	counters[COUNTER_SYSTEM_NS] = COUNTED(task, stime);
	counters[COUNTER_MINOR_FAULTS] = COUNTED(task, min_flt);
	counters[COUNTER_MAJOR_FAULTS] = COUNTED(task, maj_flt);
	counters[COUNTER_READ_BYTES] = COUNTED_IF_ANY(task, ioac.read_bytes);
	counters[COUNTER_WRITTEN_BYTES] = COUNTED_IF_ANY(task, ioac.write_bytes);
	counters[COUNTER_VOLUNTARY_SWITCHES] = COUNTED(task, nvcsw);
	counters[COUNTER_INVOLUNTARY_SWITCHES] = COUNTED(task, nivcsw);
	counters[COUNTER_LRU_LOCK_NS] = lock ? lock->ns[0] : 0;
	counters[COUNTER_LRU_LOCK_RECLAIM_NS] = lock ? lock->ns[1] : 0;
}

static __always_inline uint64_t memory_of(uint64_t task)
{
	return peek(task + OFFSET(task_struct, mm));
}

/* A thread outside the workload is left out while it doesn't run. That test must be cheap. */
SEC("iter/task")
int read_threads(struct bpf_iter__task *context)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	const struct task_struct *typed = context->task;

	if (!known || !typed)
		return 0;

	const uint64_t task = address_of(typed);
	const uint64_t cpu_ns = ((const struct task_struct___counted *)typed)->se.sum_exec_runtime;
	const uint64_t cgroup = known->has_globs && has_memcg() ? cgroup_of(task) : 0;
	const uint64_t tag = hash_in(hash_in(hash_in(known->census, task), cpu_ns), cgroup);
	uint64_t *last = element(&known_others, (uint32_t)typed->pid % OTHERS_KNOWN);

	if (!last || *last == tag || COUNTED(task, exit_state))
		return 0;

	struct thread_reading reading = {};

	read_thread(known, task, &reading);

	const uint64_t mm = task == leader_of(task) ? memory_of(task) : 0;

	if (mm) {
		reading.resident_pages = mm_pages(mm, MM_FILEPAGES) + mm_pages(mm, MM_ANONPAGES) +
					 mm_pages(mm, MM_SHMEMPAGES);
		reading.swapped_pages = mm_pages(mm, MM_SWAPENTS);
	}
	if (!bpf_seq_write(context->meta->seq, &reading, sizeof(reading)) &&
	    reading.report.role < FIRST_WORKLOAD_ROLE)
		*last = tag;
	return 0;
}

/* The daemon is woken only when the ring fills faster than it looks. */
static __always_inline bool send_report(void *report, uint64_t bytes)
{
	const bool is_urgent =
		bpf_ringbuf_query(&thread_reports, BPF_RB_AVAIL_DATA) > RING_BYTES / 2;

	return !bpf_ringbuf_output(&thread_reports, report, bytes,
				   is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline int read_exiting(void)
{
	struct thread_settings *known = element(&thread_settings, 0);
	struct thread_reading reading = {};

	charge(GROUP_OTHER, COST_HOOK_NS);
	if (!known || !known->is_active || !(FIELD(current_task(), flags) & PF_EXITING))
		return 0;
	charge(GROUP_OTHER, COST_STACK_NS);
	read_thread(known, bpf_get_current_task(), &reading);
	if (reading.report.pid && !send_report(&reading, sizeof(reading)))
		ATOMIC_ADD(known->lost_readings, 1);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int thread_exits(const uint64_t *args)
{
	return read_exiting();
}

/* On newer kernels, a process frees its memory after that tracepoint. Then it tells its parent. */
SEC("tp_btf/signal_generate")
int parent_told(const uint64_t *args)
{
	return read_exiting();
}

SEC("tp_btf/sched_process_free")
int thread_freed(const uint64_t *args)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	const uint64_t task = address_in(&args[0]);
	struct lock_waits *lock = lock_waits_of(task);
	struct freed_thread freed = {};

	charge(GROUP_OTHER, COST_HOOK_NS);
	/* The next thread with its id starts from nothing. */
	if (lock)
		lock->tid = 0;
	if (!known || !known->is_active)
		return 0;
	charge(GROUP_OTHER, COST_AGGREGATE_NS);
	freed.report.bytes = sizeof(freed);
	freed.report.kind = REPORT_FREED;
	freed.report.id = task;
	freed.report.started_ns = OF_TASK(task, start_boottime);
	freed.cpu_ns = COUNTED(task, se.sum_exec_runtime);
	send_report(&freed, sizeof(freed));
	return 0;
}

static __always_inline uint64_t depth_of(long bytes)
{
	return bytes > 0 ? (uint64_t)bytes / sizeof(uint64_t) : 0;
}

SEC("perf_event")
int perf_clock(void *context)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	struct thread_stack *stack = element(&cpu_scratch, 0);
	const uint64_t task = bpf_get_current_task();

	if (!known || !known->is_active || !stack || !(uint32_t)bpf_get_current_pid_tgid())
		return 0;
	charge(GROUP_OTHER, COST_STACK_NS);

	const enum role role = role_of(task);

	if (role < FIRST_WORKLOAD_ROLE)
		return 0;

	/* In user space it has no frames. */
	const uint64_t depth =
		depth_of(bpf_get_stack(context, stack->frames, sizeof(stack->frames), 0));

	if (!depth || depth > KERNEL_FRAMES)
		return 0;

	const uint64_t bytes = __builtin_offsetof(struct thread_stack, frames[depth]);

	begin_report(known, task, role, &stack->report);
	stack->report.kind = REPORT_KERNEL;
	stack->report.bytes = bytes;
	stack->depth = depth;
	send_report(stack, bytes);
	return 0;
}

static __always_inline uint64_t switches_of(uint64_t task)
{
	return COUNTED(task, nvcsw) + COUNTED(task, nivcsw);
}

static __always_inline bool is_on_cpu(uint64_t task)
{
	const struct task_struct___cpu_in_int *fields = (const void *)task;

	return bpf_core_field_exists(fields->on_cpu) ? BPF_CORE_READ_BITFIELD_PROBED(fields, on_cpu)
						     : task == bpf_get_current_task();
}

/*
 * While this pass holds a CPU, waits end there and none begins. So a thread that was woken onto it
 * meanwhile is taken as it was when the pass began, or short waits would be seen too seldom.
 */
static __always_inline bool woke_during_pass(uint64_t task)
{
	const uint64_t own = bpf_get_current_task();

	return cpu_queue_of(task) && cpu_queue_of(task) == cpu_queue_of(own) &&
	       COUNTED(task, sched_info.last_queued) > COUNTED(own, sched_info.last_arrival);
}

static __always_inline uint32_t flags_of_wait(uint64_t task)
{
	const uint64_t read = COUNTED_IF_ANY(task, ioac.read_bytes);
	const uint64_t written = COUNTED_IF_ANY(task, ioac.write_bytes);
	const bool is_io = FLAG_OF(task, in_iowait);
	const uint32_t state = task_state(task);

	return (state & TASK_UNINTERRUPTIBLE ? WAIT_UNINTERRUPTIBLE : 0) |
	       (state ? 0 : WAIT_WOKEN) |
	       (state && COUNTED(task, sched_info.last_queued) ? WAIT_COUNTED_AS_QUEUED : 0) |
	       (is_io ? WAIT_FOR_IO : 0) | (read > written ? WAIT_OF_READER : 0) |
	       (written > read ? WAIT_OF_WRITER : 0) |
	       (HAS_COUNTED(in_memstall) && FLAG_OF(task, in_memstall) ? WAIT_REFAULT : 0);
}

/*
 * Copying would bring a swapped page in, and would queue for the lock on the mappings. The count
 * of swapped pages lags by a few for each CPU, so with any swap in use the thread must also have
 * used its stack of late.
 */
static __always_inline bool may_copy_stack(const struct thread_settings *known, uint64_t task)
{
	const struct mm_struct___locked *mm = (const void *)memory_of(task);
	const uint64_t asleep_ns =
		BPF_CORE_READ(cpu_queue_of(task), clock_task) - COUNTED(task, se.exec_start);

	if (bpf_core_field_exists(mm->mmap_lock.count) &&
	    BPF_CORE_READ(mm, mmap_lock.count.counter) & RWSEM_CONTENDED)
		return false;
	return !mm_pages((uint64_t)mm, MM_SWAPENTS) &&
	       (!known->swap_is_used || asleep_ns < RECENT_NS);
}

/*
 * What lies above a stack may be any mapping, whose pages must not be brought in. A thread's ends
 * at its thread pointer. A copy past the main one's fails as a whole, so this goes page by page.
 */
static __always_inline uint64_t copy_stack(struct task_struct *task, struct thread_stack *stack)
{
	const uint64_t sp = stack->registers[SAVED_SP];
	const uint64_t to_pointer = COUNTED(address_of(task), THREAD_POINTER) - sp;
	const uint64_t most = to_pointer < USER_STACK_BYTES ? to_pointer : USER_STACK_BYTES;
	uint64_t bytes = 0;

	for (int i = 0; i <= USER_STACK_BYTES / CHUNK_BYTES && bytes < most; i++) {
		uint64_t chunk = CHUNK_BYTES - (sp + bytes) % CHUNK_BYTES;

		chunk = chunk < most - bytes ? chunk : most - bytes;
		barrier_var(chunk);
		barrier_var(bytes);
		if (bytes >= USER_STACK_BYTES || chunk > CHUNK_BYTES ||
		    bpf_copy_from_user_task(stack->user_stack + bytes, chunk,
					    (const void *)(sp + bytes), task, 0))
			break;
		bytes += chunk;
	}
	/* Whole words keep the next report aligned. */
	return bytes & ~7;
}

static __always_inline bool has_woken(uint64_t task, uint64_t switches)
{
	return is_on_cpu(task) || switches_of(task) != switches;
}

/*
 * Returns the report's size, which is as much as was taken before the thread woke. The kernel's
 * frames come first and take least time.
 */
static __always_inline uint64_t take_wait(const struct thread_settings *known,
					  struct task_struct *typed, uint64_t switches,
					  struct thread_stack *stack, bool can_copy)
{
	const uint64_t task = address_of(typed);

	stack->flags = flags_of_wait(task);
	bpf_probe_read_kernel(stack->scheduler_words, sizeof(stack->scheduler_words),
			      (const void *)COUNTED(task, SLEEPING_SP));
	stack->depth = depth_of(bpf_get_task_stack(typed, stack->frames, sizeof(stack->frames), 0));
	if (has_woken(task, switches))
		return 0;
	name_task(stack->thread, task);
	if (!can_copy || !known->wants_stacks)
		return __builtin_offsetof(struct thread_stack, registers);
	bpf_probe_read_kernel(stack->registers, sizeof(stack->registers),
			      (const void *)bpf_task_pt_regs(typed));
	if (has_woken(task, switches))
		return __builtin_offsetof(struct thread_stack, registers);

	const uint64_t copied = may_copy_stack(known, task) ? copy_stack(typed, stack) : 0;

	return __builtin_offsetof(struct thread_stack, user_stack) +
	       (has_woken(task, switches) ? 0 : copied);
}

static __always_inline int sample_thread(struct bpf_iter__task *context, bool can_copy)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	struct thread_stack *stack = element(&wait_scratch, 0);
	struct task_struct *typed = context->task;

	if (!known || !stack || !typed || typed->flags & PF_KTHREAD)
		return 0;

	const uint64_t task = address_of(typed);
	const enum role role = role_of(task);

	if (role < FIRST_WORKLOAD_ROLE || COUNTED(task, exit_state))
		return 0;
	begin_report(known, task, role, &stack->report);

	/* It may have joined the workload in its sleep, and must now be read. */
	uint64_t *as_other = element(&known_others, (uint32_t)typed->pid % OTHERS_KNOWN);

	if (as_other)
		*as_other = 0;

	const uint64_t switches = switches_of(task);
	const uint64_t tag =
		hash_in(hash_in(known->epoch, stack->report.started_ns ^ task), switches);
	uint64_t *last = element(&known_waits, (uint32_t)stack->report.tid % WAITS_KNOWN);
	uint64_t bytes = __builtin_offsetof(struct thread_stack, frames);

	if (!last || is_on_cpu(task))
		return 0;
	if (!task_state(task) && !woke_during_pass(task)) {
		const bool is_limited = bpf_core_field_exists(struct cfs_rq, throttle_count) &&
					BPF_CORE_READ(queue_of(task), throttle_count);

		stack->report.kind = REPORT_QUEUED;
		stack->flags = is_limited ? WAIT_CPU_LIMIT : 0;
	} else if (*last == tag) {
		stack->report.kind = REPORT_STILL_BLOCKED;
	} else {
		stack->report.kind = REPORT_BLOCKED;
		bytes = take_wait(known, typed, switches, stack, can_copy);
	}
	barrier_var(bytes);
	if (!bytes || bytes > sizeof(*stack))
		return 0;
	stack->report.bytes = bytes;
	/* If the reader's buffer is full, the kernel drops this, and comes to the task again. */
	if (!bpf_seq_write(context->meta->seq, stack, bytes) &&
	    stack->report.kind == REPORT_BLOCKED)
		*last = tag;
	return 0;
}

SEC("iter.s/task")
int sample_stacks(struct bpf_iter__task *context)
{
	return sample_thread(context, true);
}

SEC("iter/task")
int sample_threads(struct bpf_iter__task *context)
{
	return sample_thread(context, false);
}

/* An IPv4 address is written as IPv6 has it, since the two ends may differ in that. */
static __always_inline void read_tcp_ends(const struct sock_common *sock, bool is_v6,
					  struct socket_report *report)
{
	report->name = report->own.number = BPF_CORE_READ(sock, skc_num);
	report->peer.number = __builtin_bswap16(BPF_CORE_READ(sock, skc_dport));
	if (is_v6 && bpf_core_field_exists(sock->skc_v6_daddr)) {
		bpf_core_read(report->own.address, sizeof(report->own.address),
			      &sock->skc_v6_rcv_saddr);
		bpf_core_read(report->peer.address, sizeof(report->peer.address),
			      &sock->skc_v6_daddr);
		return;
	}
	report->own.address[2] = report->peer.address[2] = __builtin_bswap32(0xffff);
	report->own.address[3] = BPF_CORE_READ(sock, skc_rcv_saddr);
	report->peer.address[3] = BPF_CORE_READ(sock, skc_daddr);
}

SEC("iter/task_file")
int list_sockets(struct bpf_iter__task_file *context)
{
	const struct thread_settings *known = element(&thread_settings, 0);
	const struct file *file = (const void *)address_of(context->file);
	const struct inode___mode *inode = (const void *)BPF_CORE_READ(file, f_inode);

	if (!known || !file || (BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFSOCK)
		return 0;

	const struct socket *socket =
		BPF_CORE_READ((const struct file___private *)file, private_data);
	const struct sock_common *sock = (const void *)BPF_CORE_READ(socket, sk);
	const unsigned int family = BPF_CORE_READ(sock, skc_family);
	const unsigned int state = BPF_CORE_READ(sock, skc_state);
	const uint64_t process = leader_of(address_of(context->task));
	struct socket_report report = {};

	if (state != TCP_ESTABLISHED && state != TCP_LISTEN)
		return 0;
	if (family == AF_UNIX && bpf_core_type_exists(struct unix_sock)) {
		report.own.number = (uint64_t)sock;
		report.peer.number = (uint64_t)BPF_CORE_READ((const struct unix_sock *)sock, peer);
		report.name = (uint64_t)BPF_CORE_READ((const struct unix_sock *)sock, addr);
	} else if ((family == AF_INET || family == AF_INET6) &&
		   BPF_CORE_READ(socket, type) == SOCK_STREAM) {
		read_tcp_ends(sock, family == AF_INET6, &report);
	} else {
		return 0;
	}
	report.pid = id_of(known, process);
	report.parent = id_of(known, leader_of(OF_TASK(process, real_parent)));
	report.role = role_of(process);
	report.listens = state == TCP_LISTEN;
	name_task(report.process, process);
	bpf_seq_write(context->meta->seq, &report, sizeof(report));
	return 0;
}

/* Run by the daemon. */
SEC("raw_tp")
int own_namespace(const uint64_t *args)
{
	struct thread_settings *known = element(&thread_settings, 0);
	const uint64_t pid = OF_TASK(bpf_get_current_task(), thread_pid);

	if (!known)
		return 0;
	known->level = (uint32_t)peek(pid + OFFSET(pid, level));
	known->namespace = peek(upid_at(pid, known->level) + OFFSET(upid, ns));
	return 0;
}
