// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/thread_probe.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/lists.h"
#include "symbols/kallsyms.h"
#include "threads.skel.h"

#define PROGRAMS "own_namespace read_threads list_sockets thread_exits parent_told thread_freed "

enum {
	FRAMES_UNNAMED_MAX = 2, /* as in code that the kernel has just made */
	/* A thread's role can change while it sleeps, as when an ancestor takes another name. */
	READINGS_PER_CENSUS = 64,
};

struct thread_probe {
	struct probe *probe;
	const char *sampler; /* the program */
	struct thread_settings *settings;
	struct ring_buffer *ring;
	report_taker *take;
	void *context;
	GArray *roots;		       /* those that the map has */
	GHashTable *hints;	       /* by the kernel's own string of a function's name */
	bool lacks_names, lacks_clock; /* set atomically */
	bool can_visit_processes;
	bool lacks_descriptors; /* for that, since sampling began */
	unsigned int readings_to_census;
};

static void thread_probe_free(void *data)
{
	struct thread_probe *probe = data;

	ring_buffer__free(probe->ring);
	if (probe->settings != MAP_FAILED)
		munmap(probe->settings, sizeof(*probe->settings));
	g_array_unref(probe->roots);
	g_hash_table_unref(probe->hints);
	g_free(probe);
}

static int take_from_ring(void *context, void *report, size_t bytes G_GNUC_UNUSED)
{
	const struct thread_probe *probe = context;

	probe->take(report, probe->context);
	return 0;
}

static struct probe *open_programs(struct ebpf_context *ebpf)
{
	const bool can_copy = kernel_has_member(ebpf->types, BTF_KIND_ENUM, "bpf_func_id",
						"BPF_FUNC_copy_from_user_task");
	const char *unfit =
		kernel_has_member(ebpf->types, BTF_KIND_STRUCT, "task_struct", "sched_info")
			? NULL
			: "needs a kernel with CONFIG_SCHED_INFO";
	const bool unix_is_module = !kernel_has(ebpf->types, BTF_KIND_STRUCT, "unix_sock");
	const struct method methods[] = {
		{ "task iterator", PROGRAMS "sample_stacks", "perf_clock",
		  .unfit = can_copy ? unfit : "this kernel's BPF can't copy a task's stack",
		  .needs_modules = unix_is_module },
		{ "task iterator, kernel stacks", PROGRAMS "sample_threads", "perf_clock",
		  "waits have no user stacks before Linux 5.18", unfit,
		  .needs_modules = unix_is_module },
		{},
	};

	return probe_open(ebpf, ACCOUNT_PROBE_NAME, threads_bpf__elf_bytes, methods);
}

struct thread_probe *thread_probe_open(struct ebpf_context *ebpf, report_taker *take, void *context)
{
	struct probe *programs = open_programs(ebpf);

	if (!programs)
		return NULL;

	struct thread_probe *probe = NEW(struct thread_probe, 1);

	*probe = (struct thread_probe){
		programs,
		probe_method(programs) ? "sample_threads" : "sample_stacks",
		mmap(NULL, sizeof(*probe->settings), PROT_READ | PROT_WRITE, MAP_SHARED,
		     probe_map(programs, "thread_settings"), 0),
		ring_buffer__new(probe_map(programs, "thread_reports"), take_from_ring, probe,
				 NULL),
		take,
		context,
		ARRAY_OF(struct root),
		g_hash_table_new(NULL, NULL),
		.can_visit_processes = kernel_has_member(ebpf->types, BTF_KIND_UNION,
							 "bpf_iter_link_info", "task"),
	};
	collector_own(ebpf->collector, probe, thread_probe_free);
	probe_pace(programs, ATTACH_NONE);
	if (probe->settings == MAP_FAILED || !probe->ring ||
	    probe_run(programs, "own_namespace", 0) < 0) {
		collector_report(ebpf->collector,
				 &(struct probe_status){ ACCOUNT_PROBE_NAME, PROBE_UNAVAILABLE,
							 .reason = "cannot map a BPF map" });
		return NULL;
	}
	probe->settings->recorder = getpid();
	return probe;
}

void thread_probe_add_root(struct thread_probe *probe, const struct root *root, enum role role)
{
	const uint32_t value = role;

	if (bpf_map_update_elem(probe_map(probe->probe, "roots"), root, &value, BPF_NOEXIST) < 0)
		return;
	g_array_append_val(probe->roots, *root);
	thread_probe_ask_census(probe);
}

static void drop_root(struct thread_probe *probe, unsigned int index)
{
	bpf_map_delete_elem(probe_map(probe->probe, "roots"),
			    &g_array_index(probe->roots, struct root, index));
	g_array_remove_index_fast(probe->roots, index);
}

void thread_probe_drop_roots(struct thread_probe *probe, bool (*is_gone)(int pid, void *context),
			     void *context)
{
	for (unsigned int i = probe->roots->len; i-- > 0;) {
		const struct root *root = &g_array_index(probe->roots, struct root, i);

		if (root->kind == ROOT_PROCESS && is_gone((int)root->id, context))
			drop_root(probe, i);
	}
}

void thread_probe_follow(struct thread_probe *probe, const struct workload_plan *plan)
{
	struct thread_settings *settings = probe->settings;

	while (probe->roots->len)
		drop_root(probe, 0);
	thread_probe_ask_census(probe);
	settings->holder = plan ? plan->holder : 0;
	settings->since_ns = plan ? plan->since_ns : 0;
	settings->has_globs = plan && plan->globs;
	STORE(settings->is_active, plan != NULL);
	/* A glob that is a plain name needs no process to have been seen with it. */
	for_each(const char *, glob, (plan ? plan->globs : NULL)) {
		struct root root = { ROOT_NAME, .name = "" };

		g_strlcpy(root.name, glob, sizeof(root.name));
		if (workload_globs_match_name(plan->globs, root.name))
			thread_probe_add_root(probe, &root, ROLE_CHOSEN);
	}
}

void thread_probe_drain(struct thread_probe *probe)
{
	ring_buffer__consume(probe->ring);
}

int thread_probe_fd(const struct thread_probe *probe)
{
	return ring_buffer__epoll_fd(probe->ring);
}

uint32_t thread_probe_take_lost(struct thread_probe *probe)
{
	return TAKE(probe->settings->lost_readings);
}

void thread_probe_ask_census(struct thread_probe *probe)
{
	probe->readings_to_census = 0;
}

bool thread_probe_has_new_roots(const struct thread_probe *probe)
{
	return !probe->readings_to_census;
}

int thread_probe_read(struct thread_probe *probe, GString *out)
{
	const bool is_census = probe->readings_to_census <= 1;

	probe->settings->census += is_census;

	const int result = probe_iterate(probe->probe, "read_threads", out);

	if (result < 0)
		thread_probe_ask_census(probe);
	else
		probe->readings_to_census =
			is_census ? READINGS_PER_CENSUS : probe->readings_to_census - 1;
	return result < 0 ? result : is_census;
}

void thread_probe_list_sockets(const struct thread_probe *probe, GString *out)
{
	probe_iterate(probe->probe, "list_sockets", out);
}

static void go_without(bool *lacks, const char *reason)
{
	if (!__atomic_exchange_n(lacks, true, __ATOMIC_RELAXED))
		log_warn("the account can't tell causes in the kernel apart: %s", reason);
}

bool thread_probe_tells(struct thread_probe *probe, enum cause cause)
{
	if (cause_is_in_kernel(cause))
		return !LOAD(probe->lacks_names) && !LOAD(probe->lacks_clock);
	return !cause_is_wait(cause) || !LOAD(probe->lacks_names);
}

int thread_probe_clock_program(const struct thread_probe *probe)
{
	return probe_program(probe->probe, "perf_clock");
}

void thread_probe_set_sampling(struct thread_probe *probe, bool is_on, bool needs_clock)
{
	/* The first lookup reads the table, which would take too long in a sample. */
	if (is_on)
		kallsyms_name(0);
	probe->lacks_descriptors = false;
	probe->settings->epoch++;
	if (probe_pace(probe->probe, is_on && needs_clock ? ATTACH_ALL : ATTACH_NONE) < 0)
		go_without(&probe->lacks_clock, error_text());
	else if (is_on)
		STORE(probe->lacks_clock, false);
}

int thread_probe_sample(struct thread_probe *probe, bool wants_stacks, GHashTable *pids,
			GString *out)
{
	struct sysinfo memory;

	probe->settings->wants_stacks = wants_stacks;
	probe->settings->swap_is_used = sysinfo(&memory) < 0 || memory.freeswap != memory.totalswap;
	if (pids && probe->can_visit_processes && !probe->lacks_descriptors) {
		if (probe_iterate_processes(probe->probe, probe->sampler, pids, out) == 0)
			return 0;
		/* That pass's waits are dropped, and so must be new again. */
		probe->lacks_descriptors = true;
		probe->settings->epoch++;
	}
	return probe_iterate(probe->probe, probe->sampler, out);
}

/* A return address lies past its call. */
static const char *caller_at(uint64_t address)
{
	return kallsyms_name(address - 1);
}

/* arm64 may sign a return address in the bits that are all ones in the kernel's. */
static uint64_t without_signature(uint64_t word)
{
#ifdef __aarch64__
	return word >> 55 & 1 ? word | UINT64_C(0xffff) << 48 : word;
#else
	return word;
#endif
}

/* Among the words of the scheduler's own frames, below the first that the kernel gives. */
static bool sleeps_for_lock(struct thread_probe *probe, const struct thread_stack *stack)
{
	bool is_lock = false;

	if (stack->flags & WAIT_FOR_IO || !(stack->flags & (WAIT_UNINTERRUPTIBLE | WAIT_WOKEN)))
		return false;
	/* A word may be left from an earlier call, so the outermost that tells anything counts. */
	for (size_t i = 0; i < SCHEDULER_WORDS; i++) {
		const uint64_t word = without_signature(stack->scheduler_words[i]);

		if (word == stack->frames[0])
			break;

		const struct cause_hint *hint = cause_hint_kept(probe->hints, caller_at(word));

		is_lock = cause_hint_is_lock(hint) || (is_lock && !cause_hint_is_other_sleep(hint));
	}
	return is_lock;
}

enum cause thread_probe_cause(struct thread_probe *probe, const struct thread_stack *stack)
{
	const bool is_running = stack->report.kind == REPORT_KERNEL;
	const struct cause_hint *hints[KERNEL_FRAMES];
	size_t named = 0;

	if (stack->report.kind == REPORT_QUEUED)
		return CAUSE_RUNQUEUE;
	for (size_t i = 0; i < MIN(stack->depth, KERNEL_FRAMES); i++) {
		const char *function = caller_at(stack->frames[i] + (is_running && !i));

		if (function)
			hints[named++] = cause_hint_kept(probe->hints, function);
	}
	if (!named && stack->depth > FRAMES_UNNAMED_MAX)
		go_without(&probe->lacks_names,
			   "/proc/kallsyms hides its addresses (kernel.kptr_restrict)");
	if (is_running)
		return cause_of_running(hints, named);
	return sleeps_for_lock(probe, stack) ? CAUSE_KERNEL_LOCK
					     : cause_of_waiting(hints, named, stack->flags);
}
