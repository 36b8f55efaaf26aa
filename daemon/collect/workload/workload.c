// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread of its own samples the workload's waits and looks for its servers, within the budget. */
#include "collect/workload/workload.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/lists.h"
#include "base/thread.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/spare_cpu.h"
#include "collect/proc/cpu.h"
#include "collect/workload/proc_threads.h"
#include "collect/workload/series.h"
#include "collect/workload/servers.h"
#include "collect/workload/thread_probe.h"

/* The mean time between passes, at least, and their share of --budget. */
#define SAMPLE_EVERY_NS (50 * NS_PER_MS)
#define SAMPLE_SHARE 0.4
/* A pass on a CPU that nobody wants counts for this part of its cost. */
#define SPARE_CPU_PART 0.1
/* The search for servers begins that often, and slows down by half each time. */
#define SEARCH_EVERY_NS NS_PER_S
#define SEARCH_FIRST_NS (20 * NS_PER_MS)
#define SEARCH_SHARE 0.1
/* What the searches may spend ahead, as a share of this time, while a workload is new. */
#define SEARCH_CREDIT_NS (5.0 * NS_PER_S)
/* What the profiler is taken to spend on a stack. */
#define UNWIND_NS (15 * NS_PER_US)

enum {
	STACK_BYTES = 256 * 1024
};

/* All that belongs to one run's workload. */
struct followed {
	struct workload_plan plan;
	GPtrArray *globs;
	struct thread_table *table;
	struct account *account;
	struct workload_series *series;
	struct proc_threads *proc; /* without a probe */
};

struct workload {
	struct collector *collector;
	struct thread_probe *probe; /* NULL if /proc has to do */
	struct thread_coverage coverage;
	bool excludes_steal; /* the scheduler's CPU time does */
	pthread_t thread;
	int wake;
	GString *readings; /* the sampling thread's */

	GMutex lock; /* guards the rest */
	struct followed *followed;
	uint64_t generation; /* rises when that changes */
	struct wait_sink sink;
	bool stopping;
};

/* The thread's own. */
struct passes {
	uint64_t generation;
	GString *reports;
	struct spare_cpu *spare_cpu;
	uint64_t sample_due_ns;
	double sample_cost_ns; /* a moving mean */
	uint64_t search_due_ns;
	uint64_t search_gap_ns;
	double search_paid_ns; /* the time by which the searches so far are paid for */
};

static void followed_free(struct followed *followed)
{
	proc_threads_free(followed->proc);
	workload_series_free(followed->series);
	account_free(followed->account);
	thread_table_free(followed->table);
	g_clear_pointer(&followed->globs, g_ptr_array_unref);
	g_free(followed);
}

static void take_report(const struct thread_report *report, void *context)
{
	struct workload *workload = context;
	const struct thread_stack *stack = (const void *)report;
	struct thread_table *table = workload->followed ? workload->followed->table : NULL;

	if (!table)
		return;
	if (report->kind == REPORT_READING) {
		thread_table_read(table, (const void *)report);
	} else if (report->kind == REPORT_KERNEL) {
		thread_table_sample_running(table, report,
					    thread_probe_cause(workload->probe, stack));
	} else if (report->kind == REPORT_STILL_BLOCKED) {
		thread_table_sample_wait(table, report, NULL);
	} else {
		struct wait *wait = wait_new(stack, thread_probe_cause(workload->probe, stack));

		if (workload->sink.seen)
			workload->sink.seen(g_atomic_rc_box_acquire(wait), workload->sink.context);
		else
			g_clear_pointer(&wait->report, g_free);
		thread_table_sample_wait(table, report, wait);
	}
}

/* Returns how many had a user stack. */
static unsigned int take_reports(struct workload *workload, const GString *reports)
{
	unsigned int stacks = 0;

	for (size_t at = 0; at + sizeof(struct thread_report) <= reports->len;) {
		const struct thread_report *report = (const void *)(reports->str + at);

		take_report(report, workload);
		stacks += report->bytes > offsetof(struct thread_stack, user_stack);
		at += report->bytes;
	}
	return stacks;
}

static void publish_members(struct workload *workload)
{
	const struct followed *followed = workload->followed;

	if (!workload->sink.members_changed || (followed && !followed->table->members_changed))
		return;

	struct members members = {};

	if (followed) {
		members = (struct members){ thread_table_members(followed->table),
					    followed->globs ? 0 : followed->plan.holder };
		followed->table->members_changed = false;
	}
	workload->sink.members_changed(members, workload->sink.context);
}

/* False if the readings are incomplete. */
static bool read_threads(struct workload *workload, GString *buffer)
{
	bool is_complete = true;

	if (workload->probe) {
		is_complete = thread_probe_read(workload->probe, buffer) == 0;
		thread_probe_drain(workload->probe);
	} else {
		proc_threads_read(workload->followed->proc, buffer);
	}
	take_reports(workload, buffer);
	return is_complete;
}

/* The programs know no globs, only the names and cgroups that have been seen to match one. */
static void choose_threads(struct workload *workload)
{
	const struct followed *followed = workload->followed;
	const bool has_cgroups = workload_globs_have_cgroups(followed->globs);

	for_each(struct thread *, thread, followed->table->threads) {
		struct root root = { ROOT_NAME, .name = "" };

		if (thread_role(thread) != ROLE_NEIGHBOUR)
			continue;
		if (workload_globs_match_name(followed->globs, thread->last.report.process))
			g_strlcpy(root.name, thread->last.report.process, sizeof(root.name));
		else if (has_cgroups &&
			 workload_globs_match_cgroup(
				 followed->globs,
				 cgroup_lookup_path(workload->collector->ebpf->cgroup_lookup,
						    thread->last.cgroup))) {
			root.kind = ROOT_CGROUP;
			root.id = thread->last.cgroup;
		} else
			continue;
		thread_probe_add_root(workload->probe, &root, ROLE_CHOSEN);
		thread_table_set_role(followed->table, thread, ROLE_CHOSEN);
	}
}

static bool is_gone(int pid, void *context)
{
	const struct thread_table *table = context;

	for_each(const struct thread *, thread, table->threads)
		if (thread->last.report.pid == pid)
			return false;
	return true;
}

static bool take_readings(struct workload *workload)
{
	const bool is_complete = read_threads(workload, workload->readings);

	if (!workload->probe)
		return is_complete;
	if (workload->followed->globs)
		choose_threads(workload);
	thread_probe_drop_roots(workload->probe, is_gone, workload->followed->table);

	const uint32_t lost = thread_probe_take_lost(workload->probe);

	collector_event_lost(workload->collector, "thread_exits", lost);
	return is_complete && !lost;
}

static void workload_sample(void *state)
{
	struct workload *workload = state;
	const struct collector *collector = workload->collector;

	scoped_lock(&workload->lock);
	if (!workload->followed)
		return;

	struct followed *followed = workload->followed;
	struct thread_coverage coverage = workload->coverage;
	struct account_sample sample = {
		clock_ns(), workload->excludes_steal ? cpu_stolen_ns(collector->sampler) : 0,
		collector->ends_phase,
		workload->sink.weighed && workload->probe ? weighed_waits_new() : NULL
	};
	const struct probe_status *lock = probe_list_find(collector->probes, "lru_lock");
	const bool is_complete = take_readings(workload);

	coverage.causes[CAUSE_LRU_LOCK] &= lock && lock->state == PROBE_ON;
	account_divide(followed->account, followed->table, &sample);
	workload_series_put(followed->series, followed->table, &sample, &coverage, is_complete);
	if (sample.waits)
		workload->sink.weighed(sample.waits, sample.now_ns - followed->table->since_ns,
				       workload->sink.context);
	publish_members(workload);
	thread_table_next(followed->table, sample.now_ns);
}

static struct followed *followed_new(const struct workload *workload,
				     const struct workload_plan *plan)
{
	struct followed *followed = NEW(struct followed, 1);

	*followed =
		(struct followed){ *plan,
				   plan->globs ? g_ptr_array_ref((GPtrArray *)plan->globs) : NULL,
				   thread_table_new(clock_ns()),
				   account_new(),
				   workload_series_new(workload->collector->sampler),
				   workload->probe ? NULL : proc_threads_new(plan) };
	followed->table->members_changed = true;
	return followed;
}

void workload_follow(struct workload *workload, const struct workload_plan *plan)
{
	const bool has_workload = plan->holder || plan->globs;

	if (!workload || (!has_workload && !workload->followed))
		return;
	scoped_lock(&workload->lock);
	g_clear_pointer(&workload->followed, followed_free);
	if (workload->probe) {
		thread_probe_follow(workload->probe, has_workload ? plan : NULL);
		thread_probe_drain(workload->probe);
	}
	if (has_workload) {
		workload->followed = followed_new(workload, plan);
		take_readings(workload);
	}
	publish_members(workload);
	workload->generation++;
	eventfd_write(workload->wake, 1);
}

void workload_set_sink(struct workload *workload, struct wait_sink sink)
{
	if (!workload)
		return;
	scoped_lock(&workload->lock);
	workload->sink = sink;
}

/* How long it takes a share of the budget to pay for something. */
static double time_to_pay_ns(const struct workload *workload, double cost_ns, double share)
{
	const double budget = workload->collector->options.budget;

	return budget > 0 ? cost_ns / (budget * share) : 0;
}

static void sample_waits(struct workload *workload, struct passes *passes, bool wants_stacks)
{
	const uint64_t before_ns = thread_cpu_ns();
	unsigned int stacks = 0;

	if (workload->probe)
		thread_probe_sample(workload->probe, wants_stacks, passes->reports);
	scoped_lock(&workload->lock);
	if (workload->generation != passes->generation)
		return;
	if (workload->probe) {
		thread_probe_drain(workload->probe);
		stacks = take_reports(workload, passes->reports);
	} else {
		read_threads(workload, passes->reports);
	}
	publish_members(workload);

	const double part = spare_cpu_exists(passes->spare_cpu) ? SPARE_CPU_PART : 1;
	const double cost_ns = part * (double)(thread_cpu_ns() - before_ns + stacks * UNWIND_NS);

	/* A slow mean, so that what one pass finds has little bearing on when the next comes. */
	passes->sample_cost_ns += (cost_ns - passes->sample_cost_ns) / 16;

	const double gap_ns = fmax(SAMPLE_EVERY_NS,
				   time_to_pay_ns(workload, passes->sample_cost_ns, SAMPLE_SHARE));

	passes->sample_due_ns = clock_ns() + (uint64_t)(g_random_double_range(0.5, 1.5) * gap_ns);
}

static void search_servers(struct workload *workload, struct passes *passes)
{
	const uint64_t before_ns = thread_cpu_ns();

	thread_probe_list_sockets(workload->probe, passes->reports);

	g_autoptr(GArray) servers =
		servers_find((const void *)passes->reports->str,
			     passes->reports->len / sizeof(struct socket_report));
	const uint64_t now_ns = clock_ns();

	passes->search_paid_ns =
		fmax(passes->search_paid_ns, now_ns - SEARCH_CREDIT_NS) +
		time_to_pay_ns(workload, (double)(thread_cpu_ns() - before_ns), SEARCH_SHARE);
	passes->search_due_ns =
		MAX(now_ns + passes->search_gap_ns, (uint64_t)fmax(0, passes->search_paid_ns));
	passes->search_gap_ns = MIN(2 * passes->search_gap_ns, SEARCH_EVERY_NS);
	scoped_lock(&workload->lock);
	for_each_value(const int, pid, servers) {
		struct root root = { ROOT_PROCESS, .name = "" };

		root.id = *pid;
		if (workload->generation == passes->generation)
			thread_probe_add_root(workload->probe, &root, ROLE_SERVER);
	}
}

static void await_due(struct workload *workload, const struct passes *passes)
{
	struct pollfd files[] = {
		{ workload->wake, POLLIN },
		{ workload->probe ? thread_probe_fd(workload->probe) : -1, POLLIN },
	};
	eventfd_t wakes;

	thread_poll_until(files, G_N_ELEMENTS(files),
			  MIN(passes->sample_due_ns, passes->search_due_ns));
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
	const bool is_on = workload->followed;
	const bool searches = is_on && workload->probe && !workload->followed->globs;

	passes->generation = workload->generation;
	*wants_stacks = workload->sink.seen;
	g_mutex_unlock(&workload->lock);
	if (!is_new || stopping)
		return !stopping;
	if (workload->probe)
		thread_probe_set_sampling(workload->probe, is_on);
	passes->sample_due_ns =
		is_on ? clock_ns() + (uint64_t)(g_random_double() * SAMPLE_EVERY_NS) : UINT64_MAX;
	passes->search_gap_ns = SEARCH_FIRST_NS;
	passes->search_due_ns = searches ? clock_ns() + SEARCH_FIRST_NS : UINT64_MAX;
	return true;
}

static void *make_passes(void *state)
{
	struct workload *workload = state;
	g_autoptr(GString) reports = g_string_new(NULL);
	struct passes passes = { .reports = reports,
				 .spare_cpu = spare_cpu_new(&workload->collector->options),
				 .sample_due_ns = UINT64_MAX,
				 .search_due_ns = UINT64_MAX };

	/* If it got a CPU only when a thread went to sleep, it would see too many short waits. */
	thread_wake_promptly();
	for (bool wants_stacks; catch_up(workload, &passes, &wants_stacks);
	     await_due(workload, &passes)) {
		if (clock_ns() >= passes.sample_due_ns)
			sample_waits(workload, &passes, wants_stacks);
		if (clock_ns() >= passes.search_due_ns)
			search_servers(workload, &passes);
	}
	spare_cpu_free(passes.spare_cpu);
	return NULL;
}

static void workload_free(void *state)
{
	struct workload *workload = state;

	if (workload->thread) {
		g_mutex_lock(&workload->lock);
		workload->stopping = true;
		g_mutex_unlock(&workload->lock);
		eventfd_write(workload->wake, 1);
		pthread_join(workload->thread, NULL);
	}
	g_clear_pointer(&workload->followed, followed_free);
	g_string_free(workload->readings, true);
	close_cleanup(&workload->wake);
	g_mutex_clear(&workload->lock);
	g_free(workload);
}

/* Reports the probe anew if /proc can stand in for it. */
static bool fall_back_on_proc(struct collector *collector)
{
	const struct probe_status *status = probe_list_find(collector->probes, ACCOUNT_PROBE_NAME);

	if (status->state == PROBE_OFF || proc_threads_obstacle())
		return false;
	collector_report(collector,
			 &(struct probe_status){
				 ACCOUNT_PROBE_NAME, PROBE_SAMPLED, "/proc",
				 text_phrase("finds no servers, neighbours or causes of waits, for "
					     "which it %s",
					     status->reason) });
	return true;
}

static struct thread_coverage coverage_of(const struct workload *workload, const struct btf *btf)
{
	struct thread_coverage coverage = {
		{ [CAUSE_USER] = true,
		  [CAUSE_KERNEL] = true,
		  [CAUSE_RUNQUEUE] = true,
		  [CAUSE_UNKNOWN] = true,
		  [CAUSE_IDLE] = true },
	};

	if (!workload->probe)
		return coverage;
	for_each_cause(cause)
		coverage.causes[cause] = true;
	coverage.io = kernel_has_member(btf, BTF_KIND_STRUCT, "task_io_accounting", "read_bytes");
	coverage.others = true;
	return coverage;
}

static void workload_open(struct collector *collector)
{
	struct workload *workload = NEW(struct workload, 1);
	const struct btf *btf = collector->ebpf->btf;

	*workload = (struct workload){
		collector,
		thread_probe_open(collector->ebpf, take_report, workload),
		.excludes_steal =
			kernel_has_member(btf, BTF_KIND_STRUCT, "rq", "prev_steal_time_rq"),
		.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.readings = g_string_new(NULL),
	};
	workload->coverage = coverage_of(workload, btf);
	g_mutex_init(&workload->lock);
	collector_own(collector, workload, workload_free);
	if (!workload->probe && !fall_back_on_proc(collector))
		return;
	if ((workload->wake < 0 ? fail_errno("cannot make an eventfd")
				: thread_start(&workload->thread, "rs-account", STACK_BYTES,
					       make_passes, workload)) < 0) {
		collector_report(collector,
				 &(struct probe_status){ ACCOUNT_PROBE_NAME, PROBE_UNAVAILABLE,
							 .reason = error_text() });
		return;
	}
	collector->workload = workload;
	collector_add_step(collector, workload_sample, workload);
}

const struct source workload_source = { "workload", workload_metrics, workload_open };
