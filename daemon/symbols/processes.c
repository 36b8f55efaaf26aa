// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/processes.h"

#include <math.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "symbols/jit_map.h"
#include "symbols/mappings.h"

/* A task goes on running, and being sampled, after its exit record. */
#define KEEP_EXITED_NS (2 * NS_PER_S)
/* A task that is dropped while it lives is read from /proc again. */
#define KEEP_QUIET_NS (120 * NS_PER_S)
#define SWEEP_NS NS_PER_S

struct task {
	char comm[16];
	bool comm_known;
	bool exited;
	uint64_t used_ns;

	/* The rest is for a process, which is the task whose tid is the pid. */
	int parent;
	double started;		   /* 0 if unknown */
	struct mappings *mappings; /* NULL if unread */
	struct jit_map *jit;
	uint64_t jit_read_ns;
};

struct processes {
	GHashTable *tasks; /* by tid */
	struct binaries *binaries;
	uint64_t now_ns;
	uint64_t swept_ns;
};

static void set_mappings(struct task *process, struct mappings *mappings)
{
	mappings_release(process->mappings);
	process->mappings = mappings;
}

static void task_free(void *data)
{
	struct task *task = data;

	set_mappings(task, NULL);
	jit_map_free(task->jit);
	g_free(task);
}

struct processes *processes_new(struct elf_reader *reader)
{
	struct processes *processes = NEW(struct processes, 1);

	processes->tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free);
	processes->binaries = binaries_new(reader);
	return processes;
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	g_hash_table_unref(processes->tasks);
	binaries_free(processes->binaries);
	g_free(processes);
}

static gboolean has_expired(G_GNUC_UNUSED void *tid, void *data, void *context)
{
	const struct processes *processes = context;
	const struct task *task = data;

	return processes->now_ns - task->used_ns > (task->exited ? KEEP_EXITED_NS : KEEP_QUIET_NS);
}

void processes_sweep(struct processes *processes, uint64_t now_ns)
{
	processes->now_ns = now_ns;
	if (now_ns - processes->swept_ns >= SWEEP_NS) {
		g_hash_table_foreach_remove(processes->tasks, has_expired, processes);
		processes->swept_ns = now_ns;
	}
	binaries_sweep(processes->binaries, now_ns);
}

void processes_forget_all(struct processes *processes)
{
	g_hash_table_remove_all(processes->tasks);
}

static struct task *task_of(struct processes *processes, int tid)
{
	struct task *task = g_hash_table_lookup(processes->tasks, GINT_TO_POINTER(tid));

	if (!task) {
		task = NEW(struct task, 1);
		g_hash_table_insert(processes->tasks, GINT_TO_POINTER(tid), task);
	}
	task->used_ns = processes->now_ns;
	return task;
}

static struct mapping mapping_of(struct processes *processes, const struct mapped_code *code)
{
	const bool anonymous = !*code->path || streq(code->path, "//anon");

	return (struct mapping){ { code->start, code->end },
				 code->offset,
				 anonymous ? NULL : binaries_get(processes->binaries, code) };
}

/* "55e0c2a00000-55e0c2a21000 r-xp 00002000 fe:01 1234    /usr/bin/x". False unless it is code. */
static bool parse_maps_line(char *line, struct mapped_code *code)
{
	char *fields[5];
	unsigned int major;

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		fields[i] = strsep(&line, " \n");
	if (!line || !strchr(fields[1], 'x') || !strchr(fields[0], '-') || !strchr(fields[3], ':'))
		return false;
	code->start = strtoull(fields[0], &fields[0], 16);
	code->end = strtoull(fields[0] + 1, NULL, 16);
	code->offset = strtoull(fields[2], NULL, 16);
	major = (unsigned int)strtoul(fields[3], &fields[3], 16);
	code->device = makedev(major, (unsigned int)strtoul(fields[3] + 1, NULL, 16));
	code->inode = strtoull(fields[4], NULL, 10);
	line += strspn(line, " ");
	code->path = strsep(&line, "\n");
	return true;
}

/* The thread's process, with its mappings read. */
static struct task *process_of(struct processes *processes, struct thread_id thread)
{
	struct task *process = task_of(processes, thread.pid);

	if (process->mappings)
		return process;

	scoped(fclose) FILE *maps = fopen(format_text("/proc/%d/maps", thread.tid).text, "re");
	struct mapped_code code = { .mapped_at = INFINITY };
	g_autofree char *line = NULL;
	size_t capacity = 0;

	process->mappings = mappings_new();
	while (maps && getline(&line, &capacity, maps) > 0)
		if (parse_maps_line(line, &code))
			mappings_add(&process->mappings, mapping_of(processes, &code));
	return process;
}

const char *processes_comm(struct processes *processes, struct thread_id thread)
{
	struct task *task = task_of(processes, thread.tid);

	if (task->comm_known)
		return task->comm;

	g_autofree char *text = file_read("/proc/%d/comm", thread.tid);

	/* The last byte is a newline, or past what the kernel's records hold of a long name. */
	if (text)
		g_strlcpy(task->comm, text, MIN(strlen(text), sizeof(task->comm)));
	task->comm_known = true;
	return task->comm;
}

void processes_rename(struct processes *processes, struct thread_id thread, const char *comm)
{
	struct task *task = task_of(processes, thread.tid);

	g_strlcpy(task->comm, comm, sizeof(task->comm));
	task->comm_known = true;
}

void processes_expect_exec(struct processes *processes, int pid)
{
	struct task *process = task_of(processes, pid);

	process->comm_known = true;
	if (!process->mappings)
		process->mappings = mappings_new();
}

void processes_fork(struct processes *processes, struct thread_id child, struct thread_id parent,
		    double at)
{
	struct task *task;

	/* A parent outside our pid namespace has no number. */
	if (child.tid == parent.tid || child.tid == parent.pid)
		return;
	g_hash_table_remove(processes->tasks, GINT_TO_POINTER(child.tid));
	processes_rename(processes, child, processes_comm(processes, parent));
	if (child.pid != child.tid)
		return;
	task = task_of(processes, child.pid);
	task->parent = parent.pid;
	task->started = at;
	task->mappings = mappings_share(process_of(processes, parent)->mappings);
}

void processes_exec(struct processes *processes, int pid)
{
	struct task *process = task_of(processes, pid);

	/* When another thread calls exec, the first one exits, and the caller takes its id. */
	process->exited = false;
	set_mappings(process, mappings_new());
	g_clear_pointer(&process->jit, jit_map_free);
}

void processes_map(struct processes *processes, struct thread_id thread,
		   const struct mapped_code *code)
{
	struct task *process = process_of(processes, thread);

	mappings_add(&process->mappings, mapping_of(processes, code));
}

void processes_exit(struct processes *processes, struct thread_id thread)
{
	task_of(processes, thread.tid)->exited = true;
}

int processes_parent(const struct processes *processes, int pid)
{
	const struct task *process = g_hash_table_lookup(processes->tasks, GINT_TO_POINTER(pid));

	return process ? process->parent : 0;
}

static const char *jit_function(const struct processes *processes, struct task *process, int pid,
				uint64_t address)
{
	if (!process->jit || process->jit_read_ns != processes->now_ns) {
		if (!process->jit)
			process->jit = jit_map_new();
		jit_map_update(process->jit, pid, process->started);
		process->jit_read_ns = processes->now_ns;
	}
	return jit_map_function(process->jit, address);
}

static struct elf_file *symbols_of(struct processes *processes, struct thread_id thread,
				   const struct mapping *mapping)
{
	struct mapping_owner owner = { thread.tid, mapping->range.start, mapping->range.end };

	for (int i = 0, pid = thread.pid; i < OWNER_ANCESTORS && pid; i++)
		pid = owner.ancestors[i] = processes_parent(processes, pid);
	return binary_symbols(processes->binaries, mapping->binary, &owner);
}

bool processes_locate(struct processes *processes, struct thread_id thread, uint64_t address,
		      struct location *location)
{
	struct task *process = process_of(processes, thread);
	const struct mapping *mapping = mappings_find(process->mappings, address);

	if (!mapping)
		return false;

	struct elf_file *elf = mapping->binary ? symbols_of(processes, thread, mapping) : NULL;

	/* Compilers also put their code in shared memory, which is a file but not ELF. */
	if (!elf || !elf->segments->len) {
		const char *function = jit_function(processes, process, thread.pid, address);

		*location = (struct location){ function || !mapping->binary ? OBJECT_JIT
									    : mapping->binary->name,
					       function };
		return true;
	}
	*location = (struct location){
		.object = mapping->binary->name,
		.path = mapping->binary->code.path[0] == '/' ? mapping->binary->code.path : NULL,
		.build_id = elf->build_id,
	};
	if (!elf_file_address(elf, mapping_offset(mapping, address), &address))
		return true;
	location->function = elf_file_function(elf, address);
	if (location->function)
		return true;
	if (unwind_table_rules(mapping->binary->table, address)->kind == FRAME_SIGNAL)
		location->function = FUNCTION_SIGNAL;
	else if (elf->stripped)
		location->start = unwind_table_function(mapping->binary->table, address);
	return true;
}

/* Shared memory, where compilers put their code, has a path too. */
static bool is_file(const char *path)
{
	static const char *const memory[] = { "/memfd:", "/dev/zero", "/SYSV", "/anon_hugepage",
					      NULL };

	return *path == '/' && !text_has_any_prefix(path, memory);
}

const struct unwind_rules *processes_rules(struct processes *processes, struct thread_id thread,
					   uint64_t address)
{
	const struct mapping *mapping =
		mappings_find(process_of(processes, thread)->mappings, address);
	const struct elf_file *elf =
		mapping && mapping->binary ? symbols_of(processes, thread, mapping) : NULL;

	if (elf && elf_file_address(elf, mapping_offset(mapping, address), &address))
		return unwind_table_rules(mapping->binary->table, address);
	if (!mapping)
		return NULL;
	return mapping->binary && !elf && is_file(mapping->binary->code.path) ? &unwind_unknown
									      : &unwind_undescribed;
}
