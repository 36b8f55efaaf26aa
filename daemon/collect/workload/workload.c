// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the threads at each sample, and puts the workload's series. */
#include "collect/workload/workload.h"

#include <sys/eventfd.h>

#include "base/lists.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/proc/cpu.h"
#include "collect/workload/passes.h"
#include "collect/workload/state.h"

enum {
	STACK_BYTES = 256 * 1024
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

static bool choose_cgroup(const struct workload *workload, uint64_t id)
{
	struct root root = { ROOT_CGROUP, .name = "" };

	if (!workload_globs_match_cgroup(
		    workload->followed->globs,
		    cgroup_lookup_path(workload->collector->ebpf->cgroup_lookup, id)))
		return false;
	root.id = id;
	thread_probe_add_root(workload->probe, &root, ROLE_CHOSEN);
	return true;
}

/* Also those that are still empty, and those that have come and gone since the last sample. */
static void choose_cgroups(struct workload *workload)
{
	const struct cgroups *cgroups = workload->collector->cgroups;
	struct followed *followed = workload->followed;

	if (!workload_globs_have_cgroups(followed->globs))
		return;
	if (followed->cgroups_generation != cgroups_generation(cgroups))
		for_each(const struct cgroup *, cgroup, cgroups_all(cgroups))
			choose_cgroup(workload, cgroup->id);
	followed->cgroups_generation = cgroups_generation(cgroups);
	for_each(struct thread *, thread, followed->table->threads)
		if (thread_role(thread) == ROLE_NEIGHBOUR &&
		    choose_cgroup(workload, thread->last.cgroup))
			thread_table_set_role(followed->table, thread, ROLE_CHOSEN);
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
	const bool is_complete = workload_read_threads(workload, workload->readings);

	if (!workload->probe)
		return is_complete;
	if (workload->followed->globs) {
		choose_cgroups(workload);
		workload_choose_names(workload);
	}
	thread_probe_drop_roots(workload->probe, is_gone, workload->followed->table);

	const uint32_t lost =
		thread_probe_take_lost(workload->probe) + workload->followed->table->lost_readings;

	collector_event_lost(workload->collector, "thread_readings", lost);
	return is_complete && !lost;
}

static struct thread_coverage coverage_of(const struct workload *workload)
{
	const struct probe_status *lock = probe_list_find(workload->collector->probes, "lru_lock");
	struct thread_coverage coverage = { { [CAUSE_USER] = true,
					      [CAUSE_KERNEL] = true,
					      [CAUSE_RUNQUEUE] = true,
					      [CAUSE_UNKNOWN] = true,
					      [CAUSE_IDLE] = true },
					    workload->probe && workload->counts_io,
					    workload->probe };

	for_each_cause(cause)
		coverage.causes[cause] |=
			workload->probe && thread_probe_tells(workload->probe, cause);
	coverage.causes[CAUSE_STOLEN] &= workload->excludes_steal;
	coverage.causes[CAUSE_LRU_LOCK] &= lock && lock->state == PROBE_ON;
	return coverage;
}

static void begin_phase(struct workload *workload)
{
	workload->phase_began_ns = clock_ns();
	eventfd_write(workload->wake, 1);
}

static void workload_sample(void *state)
{
	struct workload *workload = state;
	const struct collector *collector = workload->collector;

	scoped_lock(&workload->lock);
	if (!workload->followed)
		return;

	struct followed *followed = workload->followed;

	struct account_sample sample = {
		clock_ns(), workload->excludes_steal ? cpu_stolen_ns(collector->sampler) : 0,
		collector->ends_phase,
		workload->sink.weighed && workload->probe ? weighed_waits_new() : NULL
	};

	const bool is_complete = take_readings(workload);

	const struct thread_coverage coverage = coverage_of(workload);

	account_divide(followed->account, followed->table, &sample);
	workload_series_put(followed->series, followed->table, &sample, &coverage, is_complete);
	if (sample.waits)
		workload->sink.weighed(sample.waits, sample.now_ns - followed->table->since_ns,
				       workload->sink.context);
	workload_publish_members(workload);
	thread_table_next(followed->table, sample.now_ns);
	if (sample.ends_phase)
		begin_phase(workload);
}

static struct followed *followed_new(const struct workload *workload,
				     const struct workload_plan *plan)
{
	struct followed *followed = NEW(struct followed, 1);

	*followed = (struct followed){
		*plan,
		plan->globs ? g_ptr_array_ref((GPtrArray *)plan->globs) : NULL,
		thread_table_new(clock_ns()),
		account_new(),
		workload_series_new(workload->collector->sampler),
	};
	followed->proc = workload->probe ? NULL : proc_threads_new(plan);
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
	workload_publish_members(workload);
	workload->generation++;
	begin_phase(workload);
}

struct clock_program workload_clock_program(const struct workload *workload)
{
	if (!workload || !workload->probe)
		return (struct clock_program){};
	return (struct clock_program){ thread_probe_clock_program(workload->probe),
				       probe_clock_period_ns() };
}

void workload_set_sink(struct workload *workload, struct wait_sink sink)
{
	if (!workload)
		return;
	scoped_lock(&workload->lock);
	workload->sink = sink;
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

static void workload_open(struct collector *collector)
{
	struct workload *workload = NEW(struct workload, 1);
	const struct kernel_types *types = collector->ebpf->types;

	*workload = (struct workload){
		collector,
		thread_probe_open(collector->ebpf, workload_take_report, workload),
		.excludes_steal =
			kernel_has_member(types, BTF_KIND_STRUCT, "rq", "prev_steal_time_rq"),
		.counts_io = kernel_has_member(types, BTF_KIND_STRUCT, "task_io_accounting",
					       "read_bytes"),
		.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.readings = g_string_new(NULL),
		.targets = pass_targets_new(collector),
	};

	g_mutex_init(&workload->lock);
	collector_own(collector, workload, workload_free);
	if (!workload->probe && !fall_back_on_proc(collector))
		return;
	if ((workload->wake < 0 ? fail_errno("cannot make an eventfd")
				: thread_start(&workload->thread, "rs-account", STACK_BYTES,
					       workload_make_passes, workload)) < 0) {
		collector_report(collector,
				 &(struct probe_status){ ACCOUNT_PROBE_NAME, PROBE_UNAVAILABLE,
							 .reason = error_text() });
		return;
	}
	collector->workload = workload;
	collector_add_step(collector, workload_sample, workload);
}

const struct source workload_source = { "workload", workload_metrics, workload_open };
