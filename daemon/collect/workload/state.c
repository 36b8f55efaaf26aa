// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/state.h"

static void take_report(struct workload *workload, const struct thread_report *report,
			uint32_t weight)
{
	const struct thread_stack *stack = (const void *)report;
	struct thread_table *table = workload->followed ? workload->followed->table : NULL;

	if (!table)
		return;
	if (report->kind == REPORT_READING) {
		thread_table_read(table, (const void *)report);
	} else if (report->kind == REPORT_FREED) {
		thread_table_read_freed(table, (const void *)report);
	} else if (report->kind == REPORT_KERNEL) {
		thread_table_sample_running(table, report,
					    thread_probe_cause(workload->probe, stack));
	} else if (report->kind == REPORT_STILL_BLOCKED) {
		thread_table_sample_wait(table, report, NULL, weight);
	} else {
		struct wait *wait = wait_new(stack, thread_probe_cause(workload->probe, stack));

		if (workload->sink.seen)
			workload->sink.seen(g_atomic_rc_box_acquire(wait), workload->sink.context);
		else
			g_clear_pointer(&wait->report, g_free);
		thread_table_sample_wait(table, report, wait, weight);
	}
}

void workload_take_report(const struct thread_report *report, void *context)
{
	take_report(context, report, 1);
}

unsigned int workload_take_pass(struct workload *workload, const GString *reports, uint32_t weight)
{
	unsigned int stacks = 0;

	for (size_t at = 0; at + sizeof(struct thread_report) <= reports->len;) {
		const struct thread_report *report = (const void *)(reports->str + at);

		take_report(workload, report, weight);
		stacks += report->bytes > offsetof(struct thread_stack, user_stack);
		at += report->bytes;
	}
	return stacks;
}

void workload_publish_members(struct workload *workload)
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

bool workload_read_threads(struct workload *workload, GString *buffer)
{
	bool is_complete = true;

	if (workload->probe) {
		/* Its sleeping descendants have joined too. */
		if (TAKE(workload->followed->table->has_recruit))
			thread_probe_ask_census(workload->probe);
		pass_targets_note_reading(workload->targets);

		const int result = thread_probe_read(workload->probe, buffer);

		is_complete = result >= 0;
		workload->followed->table->omits_dormant &= result != 1;
		thread_probe_drain(workload->probe);
	} else {
		proc_threads_read(workload->followed->proc, buffer);
	}
	workload_take_pass(workload, buffer, 1);
	return is_complete;
}

void workload_choose_names(struct workload *workload)
{
	const struct followed *followed = workload->followed;

	for_each(struct thread *, thread, followed->table->threads) {
		struct root root = { ROOT_NAME, .name = "" };

		if (thread_role(thread) != ROLE_NEIGHBOUR ||
		    !workload_globs_match_name(followed->globs, thread->last.report.process))
			continue;
		g_strlcpy(root.name, thread->last.report.process, sizeof(root.name));
		thread_probe_add_root(workload->probe, &root, ROLE_CHOSEN);
		thread_table_set_role(followed->table, thread, ROLE_CHOSEN);
	}
}
