// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/replay.h"

#include <sys/sysmacros.h>

#include "base/units.h"
#include "collect/workload/roles.h"
#include "profiler/naming.h"
#include "symbols/kallsyms.h"

/* <linux/perf_event.h> gives these layouts in comments only. */
struct perf_task {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct perf_comm {
	struct perf_event_header header;
	struct thread_id thread;
	char comm[];
};

struct perf_mmap2 {
	struct perf_event_header header;
	struct thread_id thread;
	uint64_t address, bytes, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct perf_ksymbol {
	struct perf_event_header header;
	uint64_t address;
	uint32_t bytes;
	uint16_t type, flags;
	char name[];
};

struct perf_cgroup {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

static void add_stack(struct replay *replay, struct stack *stack, uint64_t time_ns)
{
	/* A CPU may finish writing a sample only after the cut that it belongs before. */
	const uint64_t since_ns = time_ns > replay->start_ns ? time_ns - replay->start_ns : 0;

	stack->weight = 1;
	stack->cpu_ns = (double)replay->settings->period_ns;
	profile_add_time(replay->profile, profile_add(replay->profile, stack),
			 (uint32_t)(since_ns / NS_PER_S), 1);
}

/*
 * Pid 0 is the idle task, but from inside a container it is also every process outside. It counts
 * as idle if its stack is all in the kernel, and is no kernel thread's.
 */
static const char *comm_without_pid(const struct stack *stack)
{
	if (!stack->depth || !stack->frames[0]->kernel)
		return NULL;
	for (unsigned int i = 0; i < stack->depth; i++)
		if (streq(stack->frames[i]->function, "kthread"))
			return NULL;
	return COMM_IDLE;
}

struct sampled_thread {
	struct processes *processes;
	struct thread_id id;
};

static const struct unwind_rules *find_rules(uint64_t address, void *context)
{
	const struct sampled_thread *thread = context;

	return processes_rules(thread->processes, thread->id, address);
}

void replay_unwind(struct replay *replay, struct thread_id thread,
		   const struct thread_sample *sample, struct call_stack *calls)
{
	unwind_sample(sample, find_rules, &(struct sampled_thread){ replay->processes, thread },
		      calls);
}

/* A process that the account has yet to hear of has the role of its parent. */
static enum role role_of(const struct replay *replay, int pid)
{
	const struct members *members = &replay->members;

	for (int generation = 0; members->roles && pid && generation < GENERATIONS_MAX;
	     generation++) {
		const enum role role =
			GPOINTER_TO_INT(g_hash_table_lookup(members->roles, GINT_TO_POINTER(pid)));

		if (role)
			return role;
		pid = processes_parent(replay->processes, pid);
		if (pid && pid == members->holder)
			return ROLE_COMMAND;
	}
	return ROLE_NEIGHBOUR;
}

static void on_sample(struct replay *replay, const struct perf_record *record)
{
	const struct perf_sample *sample = (const void *)record->header;
	const uint64_t cgroup_id = sample->cgroup_id;
	const struct thread_id thread = { sample->pid, sample->tid };
	const unsigned int mode = sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	/* With room for the marks of a cut and of a guest. */
	const struct frame *frames[UNWIND_MAX_DEPTH + 2],
		**const end = frames + G_N_ELEMENTS(frames);
	struct call_stack calls;
	struct stack stack = { .role = role_name(role_of(replay, sample->pid), GRADE_WORKER) };

	replay_unwind(replay, thread, &sample->thread, &calls);
	stack.depth = naming_stack(&calls, replay->processes, thread, replay->profile, end);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		*(end - ++stack.depth) = profile_frame(replay->profile, "[guest]", NULL, false);
	stack.frames = end - stack.depth;
	stack.comm =
		sample->pid ? processes_comm(replay->processes, thread) : comm_without_pid(&stack);
	if (sample->pid || stack.comm || cgroup_id)
		stack.scope =
			scopes_find(replay->scopes, replay->processes, sample->pid, cgroup_id);
	add_stack(replay, &stack, record->time_ns);
}

static void on_lost(struct replay *replay, const struct perf_record *record)
{
	const struct perf_lost *lost = (const void *)record->header;

	/* An exec or an mmap may be among them, and old mappings would then give false names. */
	if (!record->from_samples)
		processes_forget_all(replay->processes);
	for (uint64_t i = 0; record->from_samples && i < lost->count; i++)
		add_stack(replay, &(struct stack){}, record->time_ns);
}

static double wall_time_of(const struct replay *replay, const struct perf_record *record)
{
	return replay->clock_to_wall + (double)record->time_ns / 1e9;
}

static void on_fork(struct replay *replay, const struct perf_record *record)
{
	const struct perf_task *task = (const void *)record->header;

	scopes_forget_process(replay->scopes, task->tid);
	processes_fork(replay->processes, (struct thread_id){ task->pid, task->tid },
		       (struct thread_id){ task->parent_pid, task->parent_tid },
		       wall_time_of(replay, record));
}

static void on_task_exit(struct replay *replay, const struct perf_record *record)
{
	const struct perf_task *task = (const void *)record->header;

	processes_exit(replay->processes, (struct thread_id){ task->pid, task->tid });
}

static bool is_exec(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void on_comm(struct replay *replay, const struct perf_record *record)
{
	const struct perf_comm *comm = (const void *)record->header;

	if (is_exec(record->header))
		processes_exec(replay->processes, comm->thread.pid);
	processes_rename(replay->processes, comm->thread, comm->comm);
}

static void on_mmap(struct replay *replay, const struct perf_record *record)
{
	const struct perf_mmap2 *map = (const void *)record->header;
	const struct mapped_code code = {
		.start = map->address,
		.end = map->address + map->bytes,
		.offset = map->offset,
		.path = map->path,
		.device = makedev(map->major, map->minor),
		.inode = map->inode,
		.generation = map->generation,
		.mapped_at = wall_time_of(replay, record),
	};

	/* The processes outside our pid namespace can't be told apart. */
	if (map->thread.pid)
		processes_map(replay->processes, map->thread, &code);
}

static void on_ksymbol(G_GNUC_UNUSED struct replay *replay, const struct perf_record *record)
{
	const struct perf_ksymbol *symbol = (const void *)record->header;

	if (symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		kallsyms_remove_code(symbol->address);
	else
		kallsyms_add_code(symbol->address, symbol->bytes, symbol->name,
				  symbol->type == PERF_RECORD_KSYMBOL_TYPE_BPF ? "[bpf]"
									       : OBJECT_KERNEL);
}

static void on_cgroup(struct replay *replay, const struct perf_record *record)
{
	const struct perf_cgroup *cgroup = (const void *)record->header;

	scopes_add_cgroup(replay->scopes, cgroup->id, cgroup->path);
}

void replay_record(struct replay *replay, const struct perf_record *record)
{
	static void (*const handlers[])(struct replay *, const struct perf_record *) = {
		[PERF_RECORD_SAMPLE] = on_sample,   [PERF_RECORD_LOST] = on_lost,
		[PERF_RECORD_FORK] = on_fork,	    [PERF_RECORD_EXIT] = on_task_exit,
		[PERF_RECORD_COMM] = on_comm,	    [PERF_RECORD_MMAP2] = on_mmap,
		[PERF_RECORD_KSYMBOL] = on_ksymbol, [PERF_RECORD_CGROUP] = on_cgroup,
	};
	const uint32_t type = record->header->type;

	if (type < G_N_ELEMENTS(handlers) && handlers[type])
		handlers[type](replay, record);
}

void replay_prepare(struct replay *replay, const GArray *queue, uint64_t now_ns)
{
	/* In this order, a delay between the two reads can only make a mapping seem later. */
	const double clock = (double)clock_ns() / 1e9;

	replay->clock_to_wall = wall_time() - clock;
	processes_sweep(replay->processes, now_ns);
	scopes_next_batch(replay->scopes);
	for_each_value(const struct perf_record, record, queue)
		if (is_exec(record->header))
			processes_expect_exec(
				replay->processes,
				((const struct perf_comm *)record->header)->thread.pid);
}

struct profile *replay_cut(struct replay *replay, uint64_t at_ns)
{
	struct profile *profile = replay->profile;

	profile->seconds = (double)(at_ns - replay->start_ns) / 1e9;
	profile->user_only = replay->settings->children_of;
	replay->profile = profile_new();
	replay->start_ns = at_ns;
	return profile;
}
