// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/proc_threads.h"

#include <unistd.h>

#include "base/file.h"
#include "base/lists.h"
#include "base/process_tree.h"
#include "collect/cgroup/mount.h"

struct counters {
	uint64_t of[THREAD_COUNTERS];
};

struct proc_threads {
	struct workload_plan plan;
	uint64_t began_ns;
	uint64_t tick_ns;
	GHashTable *counted;	/* the last `struct counters` of each living thread, by its id */
	struct counters before; /* what had ended by the first reading */
	bool has_read;
	struct counters seen; /* in all threads, also those that have ended */
	struct counters ended;

	/* Of the reading at hand. */
	GString *out;
	GHashTable *living; /* will be `counted` */
	GHashTable *visited;
	struct counters whole;
};

static const enum thread_counter told_to_parents[] = {
	COUNTER_CPU_NS,	 COUNTER_MINOR_FAULTS, COUNTER_MAJOR_FAULTS,
	COUNTER_USER_NS, COUNTER_SYSTEM_NS,
};

const char *proc_threads_obstacle(void)
{
	if (access("/proc/thread-self/schedstat", R_OK) < 0)
		return "/proc has no scheduler statistics (CONFIG_SCHED_INFO)";
	if (access("/proc/thread-self/children", R_OK) < 0)
		return "/proc has no lists of children (CONFIG_PROC_CHILDREN)";
	return NULL;
}

static void add_usage(const struct proc_threads *threads, uint64_t *counters,
		      const struct process_usage *usage)
{
	counters[COUNTER_MINOR_FAULTS] += usage->minor_faults;
	counters[COUNTER_MAJOR_FAULTS] += usage->major_faults;
	counters[COUNTER_USER_NS] += usage->user_ticks * threads->tick_ns;
	counters[COUNTER_SYSTEM_NS] += usage->system_ticks * threads->tick_ns;
	counters[COUNTER_CPU_NS] = counters[COUNTER_USER_NS] + counters[COUNTER_SYSTEM_NS];
}

struct proc_threads *proc_threads_new(const struct workload_plan *plan)
{
	struct proc_threads *threads = NEW(struct proc_threads, 1);

	*threads = (struct proc_threads){ *plan, clock_ns(), NS_PER_S / sysconf(_SC_CLK_TCK),
					  g_hash_table_new_full(NULL, NULL, NULL, g_free) };

	return threads;
}

void proc_threads_free(struct proc_threads *threads)
{
	if (threads)
		g_hash_table_unref(threads->counted);
	g_free(threads);
}

/* The number after a key that starts a line; 0 if there is none. */
static uint64_t number_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, format_text("\n%s:", key).text) : NULL;

	return found ? strtoull(found + strlen(key) + 2, NULL, 10) : 0;
}

/* The kernel rounds it down to a tick. */
static uint64_t latest_start_ns(const struct proc_threads *threads, const struct process *process)
{
	return (process->started_ticks + 1) * threads->tick_ns;
}

static void note_seen(struct proc_threads *threads, const struct thread_reading *reading)
{
	void *key = GINT_TO_POINTER(reading->report.tid);
	const struct counters *last = g_hash_table_lookup(threads->counted, key);

	for (enum thread_counter counter = 0; counter < THREAD_COUNTERS; counter++)
		threads->seen.of[counter] +=
			reading->counters[counter] -
			(last ? MIN(last->of[counter], reading->counters[counter]) : 0);
	g_hash_table_insert(threads->living, key,
			    g_memdup2(reading->counters, sizeof(struct counters)));
}

static void read_thread(struct proc_threads *threads, const struct process *process, pid_t tid)
{
	g_autofree char *status = file_read("/proc/%d/task/%d/status", process->pid, tid);
	g_autofree char *scheduler = file_read("/proc/%d/task/%d/schedstat", process->pid, tid);
	struct thread_reading reading = { .at_ns = clock_ns() };
	uint64_t *counters = reading.counters;
	struct process thread;
	char *rest;

	if (!scheduler || !status || !process_read_thread(process->pid, tid, &thread) ||
	    thread.state == 'Z')
		return;
	reading.report = (struct thread_report){ sizeof(reading),
						 REPORT_READING,
						 threads->plan.globs ? ROLE_CHOSEN : ROLE_COMMAND,
						 tid,
						 latest_start_ns(threads, &thread),
						 process->pid,
						 tid };
	g_strlcpy(reading.report.process, process->name, sizeof(reading.report.process));
	add_usage(threads, counters, &thread.own);
	counters[COUNTER_CPU_NS] = strtoull(scheduler, &rest, 10);
	counters[COUNTER_QUEUED_NS] = strtoull(rest, NULL, 10);
	counters[COUNTER_VOLUNTARY_SWITCHES] = number_after(status, "voluntary_ctxt_switches");
	counters[COUNTER_INVOLUNTARY_SWITCHES] = number_after(status, "nonvoluntary_ctxt_switches");
	if (tid == process->pid) {
		reading.resident_pages = number_after(status, "VmRSS") * 1024 / getpagesize();
		reading.swapped_pages = number_after(status, "VmSwap") * 1024 / getpagesize();
	}
	note_seen(threads, &reading);
	g_string_append_len(threads->out, (const char *)&reading, sizeof(reading));
}

/* Adds the ids that name the entries of a folder. */
static void add_listed(GArray *ids, const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		const pid_t id = (pid_t)strtol(name, NULL, 10);

		if (id > 0)
			g_array_append_val(ids, id);
	}
}

static void add_children(GArray *pids, pid_t pid, pid_t tid)
{
	g_autofree char *text = file_read("/proc/%d/task/%d/children", pid, tid);
	char *rest = text;

	for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
		g_array_append_val(pids, child);
}

/* Parents are read first, so that a child that ends meanwhile is not counted in both. */
static void read_trees(struct proc_threads *threads, GArray *pids)
{
	for (unsigned int i = 0; i < pids->len; i++) {
		const pid_t pid = g_array_index(pids, pid_t, i);
		g_autoptr(GArray) tids = ARRAY_OF(pid_t);
		struct process process;

		if (pid == getpid() || pid == threads->plan.holder ||
		    !g_hash_table_add(threads->visited, GINT_TO_POINTER(pid)) ||
		    !process_read(pid, &process))
			continue;
		add_usage(threads, threads->whole.of, &process.own);
		add_usage(threads, threads->whole.of, &process.children);
		add_listed(tids, format_text("/proc/%d/task", pid).text);
		for_each_value(const pid_t, tid, tids) {
			read_thread(threads, &process, *tid);
			add_children(pids, pid, *tid);
		}
	}
}

static bool is_chosen(const GPtrArray *globs, const struct process *process)
{
	if (workload_globs_match_name(globs, process->name))
		return true;
	if (!workload_globs_have_cgroups(globs))
		return false;

	g_autofree char *text = file_read("/proc/%d/cgroup", process->pid);
	g_autofree char *path = cgroup_path_in(text, "memory") ?: cgroup_path_in(text, "");

	return workload_globs_match_cgroup(globs, path);
}

static void find_roots(struct proc_threads *threads, GArray *roots)
{
	const struct workload_plan *plan = &threads->plan;
	g_autoptr(GArray) pids = ARRAY_OF(pid_t);
	struct process process;

	if (plan->globs) {
		add_listed(pids, "/proc");
	} else if (process_read(plan->holder, &process)) {
		add_usage(threads, threads->whole.of, &process.children);
		add_children(pids, plan->holder, plan->holder);
	}
	for_each_value(const pid_t, pid, pids)
		if (process_read(*pid, &process) &&
		    (plan->globs ? is_chosen(plan->globs, &process)
				 : latest_start_ns(threads, &process) >= plan->since_ns))
			g_array_append_val(roots, *pid);
}

/* Its clock runs only with its CPU time, since nothing is known of its waits. */
static void read_ended(struct proc_threads *threads)
{
	struct thread_reading reading = { { sizeof(reading), REPORT_READING, ROLE_COMMAND,
					    .started_ns = threads->began_ns,
					    .process = PROCESS_ENDED } };

	for (size_t i = 0; i < G_N_ELEMENTS(told_to_parents); i++) {
		const enum thread_counter counter = told_to_parents[i];

		if (!threads->has_read)
			threads->before.of[counter] =
				threads->whole.of[counter] -
				MIN(threads->whole.of[counter], threads->seen.of[counter]);

		const uint64_t known = threads->before.of[counter] + threads->seen.of[counter];

		if (threads->whole.of[counter] > known + threads->ended.of[counter])
			threads->ended.of[counter] = threads->whole.of[counter] - known;
	}
	memcpy(reading.counters, threads->ended.of, sizeof(reading.counters));
	reading.at_ns = threads->began_ns + reading.counters[COUNTER_CPU_NS];
	g_string_append_len(threads->out, (const char *)&reading, sizeof(reading));
}

void proc_threads_read(struct proc_threads *threads, GString *out)
{
	g_autoptr(GArray) pids = ARRAY_OF(pid_t);
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);

	threads->out = g_string_truncate(out, 0);
	threads->living = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	threads->visited = visited;
	threads->whole = (struct counters){};
	find_roots(threads, pids);
	read_trees(threads, pids);
	if (!threads->plan.globs)
		read_ended(threads);
	g_hash_table_unref(threads->counted);
	threads->counted = threads->living;
	threads->has_read = true;
}
