// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread of its own samples the workload's waits and looks for its members, within the budget. */
#include "collect/workload/passes.h"

#include <sys/eventfd.h>

#include "base/process_tree.h"
#include "base/units.h"
#include "collect/proc/loadavg.h"
#include "collect/workload/pass_timer.h"
#include "collect/workload/servers.h"
#include "collect/workload/state.h"

/* The passes' share of --budget. */
#define SAMPLE_SHARE 0.4
/* A pass on a CPU that nobody wants counts for this part of its cost. */
#define SPARE_CPU_PART 0.1
/* That of the search for servers or names. */
#define SEARCH_SHARE 0.1
/* What the profiler is taken to spend on a stack. */
#define UNWIND_NS (15 * NS_PER_US)

/* The thread's own. */
struct passes {
	uint64_t generation;
	GString *reports;
	GHashTable *pids;
	struct loadavg *loadavg;
	bool has_globs;
	int holder;
	struct pass_timer timer;
	struct search_timer search_timer;
	bool has_server;
};

/* NULL for all. */
static GHashTable *processes_to_visit(struct workload *workload, const struct passes *passes)
{
	scoped_lock(&workload->lock);
	if (!workload->followed || thread_probe_has_new_roots(workload->probe))
		return NULL;
	return pass_targets_list(workload->targets, workload->followed->table, passes->pids)
		       ? passes->pids
		       : NULL;
}

static void sample_waits(struct workload *workload, struct passes *passes, bool wants_stacks)
{
	const uint64_t before_ns = thread_cpu_ns();
	/* Asked first, since a pass wakes the thread that unwinds. */
	const double part = loadavg_has_spare_cpu(passes->loadavg) ? SPARE_CPU_PART : 1;
	unsigned int stacks = 0;

	if (workload->probe)
		thread_probe_sample(workload->probe, wants_stacks,
				    processes_to_visit(workload, passes), passes->reports);
	scoped_lock(&workload->lock);
	if (workload->generation != passes->generation)
		return;
	if (workload->probe) {
		thread_probe_drain(workload->probe);
		stacks = workload_take_pass(
			workload, passes->reports,
			pass_timer_weight(&passes->timer, workload->phase_began_ns));
	} else {
		workload_read_threads(workload, passes->reports);
	}
	workload_publish_members(workload);

	const double cost_ns = part * (double)(thread_cpu_ns() - before_ns + stacks * UNWIND_NS);

	pass_timer_passed(&passes->timer, cost_ns, clock_ns());
}

static void search_servers(struct workload *workload, struct passes *passes)
{
	thread_probe_list_sockets(workload->probe, passes->reports);

	g_autoptr(GArray) servers =
		servers_find((const void *)passes->reports->str,
			     passes->reports->len / sizeof(struct socket_report));

	for_each_value(const int, pid, servers) {
		struct root root = { ROOT_PROCESS, .name = "" };
		struct process branch;

		/* Such as the terminal multiplexer that the command runs in. */
		if (process_descends(passes->holder, *pid, &branch))
			continue;
		root.id = *pid;
		passes->has_server = true;
		scoped_lock(&workload->lock);
		if (workload->generation == passes->generation)
			thread_probe_add_root(workload->probe, &root, ROLE_SERVER);
	}
}

static void search_names(struct workload *workload, const struct passes *passes)
{
	scoped_lock(&workload->lock);
	if (workload->generation != passes->generation)
		return;
	workload_read_threads(workload, passes->reports);
	workload_choose_names(workload);
}

/* Each sample searches for names too, and so puts the next search off. */
static bool is_search_due(struct workload *workload, struct passes *passes)
{
	scoped_lock(&workload->lock);
	if (passes->has_globs && workload->generation == passes->generation)
		search_timer_put_off(&passes->search_timer, workload->followed->table->since_ns);
	return clock_ns() >= passes->search_timer.due_ns;
}

static void search(struct workload *workload, struct passes *passes)
{
	const uint64_t before_ns = thread_cpu_ns();

	if (passes->has_globs)
		search_names(workload, passes);
	else
		search_servers(workload, passes);
	search_timer_searched(&passes->search_timer, (double)(thread_cpu_ns() - before_ns),
			      passes->has_server, clock_ns());
}

static void await_due(struct workload *workload, const struct passes *passes)
{
	struct pollfd files[] = {
		{ workload->wake, POLLIN },
		{ workload->probe ? thread_probe_fd(workload->probe) : -1, POLLIN },
	};
	eventfd_t wakes;

	thread_poll_until(files, G_N_ELEMENTS(files),
			  MIN(passes->timer.due_ns, passes->search_timer.due_ns));
	if (files[0].revents)
		eventfd_read(workload->wake, &wakes);
	if (files[1].revents) {
		scoped_lock(&workload->lock);
		thread_probe_drain(workload->probe);
	}
}

/* False once it is time to stop. */
static bool catch_up(struct workload *workload, struct passes *passes, bool *wants_stacks)
{
	g_mutex_lock(&workload->lock);

	const bool is_new = passes->generation != workload->generation,
		   stopping = workload->stopping;
	const bool is_on = workload->followed, needs_clock = !workload->sink.runs_clock;
	const uint64_t phase_began_ns = workload->phase_began_ns;

	passes->generation = workload->generation;
	passes->has_globs = is_on && workload->followed->globs;
	passes->holder = is_on ? workload->followed->plan.holder : 0;
	*wants_stacks = workload->sink.seen;
	g_mutex_unlock(&workload->lock);
	if (!is_on)
		passes->timer.due_ns = UINT64_MAX;
	else if (is_new || phase_began_ns != passes->timer.phase_began_ns)
		pass_timer_begin_phase(&passes->timer, phase_began_ns, clock_ns());
	if (!is_new || stopping)
		return !stopping;
	if (workload->probe)
		thread_probe_set_sampling(workload->probe, is_on, needs_clock);
	passes->has_server = false;
	search_timer_begin(&passes->search_timer, clock_ns());
	if (!is_on || !workload->probe)
		passes->search_timer.due_ns = UINT64_MAX;
	return true;
}

void *workload_make_passes(void *state)
{
	struct workload *workload = state;
	g_autoptr(GString) reports = g_string_new(NULL);
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	struct passes passes = {
		.reports = reports,
		.pids = pids,
		.loadavg = loadavg_new(&workload->collector->options),
		.timer = { SAMPLE_SHARE * workload->collector->options.budget, UINT64_MAX },
		.search_timer = { SEARCH_SHARE * workload->collector->options.budget, UINT64_MAX }
	};

	/* If it got a CPU only when a thread went to sleep, it would see too many short waits. */
	thread_wake_promptly();
	for (bool wants_stacks; catch_up(workload, &passes, &wants_stacks);
	     await_due(workload, &passes)) {
		if (clock_ns() >= passes.timer.due_ns)
			sample_waits(workload, &passes, wants_stacks);
		if (clock_ns() >= passes.search_timer.due_ns && is_search_due(workload, &passes))
			search(workload, &passes);
	}
	loadavg_free(passes.loadavg);
	return NULL;
}
