// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/waits.h"

#include "base/units.h"
#include "profiler/naming.h"

/* Weights are stored as multiples of this, which keeps them short. */
#define STEP_NS (10 * NS_PER_US)
#define PART_MAX_NS (4 * NS_PER_S) /* of a weight that one entry of a timeline holds */

#define HAS(report, member) ((report)->report.bytes > offsetof(struct thread_stack, member))

static void read_registers(const struct thread_stack *report, struct thread_state *state)
{
#ifdef __aarch64__
	memcpy(state->registers, report->registers, sizeof(state->registers));
#else
	/* Where struct pt_regs has each DWARF register. */
	static const uint8_t places[REGISTERS] = { 10, 12, 11, 5, 13, 14, 4, SAVED_SP, 9,
						   8,  7,  6,  3, 2,  1,  0, 16 };

	for (size_t i = 0; i < REGISTERS; i++)
		state->registers[i] = report->registers[places[i]];
#endif
	state->stack = report->user_stack;
	state->stack_bytes = report->report.bytes - offsetof(struct thread_stack, user_stack);
}

static void unwind_wait(struct replay *replay, const struct wait *wait, struct call_stack *calls)
{
	const struct thread_stack *report = wait->report;
	uint64_t chain[KERNEL_FRAMES + 3] = { PERF_CONTEXT_KERNEL };
	struct thread_sample sample = { chain, 1 + MIN(report->depth, KERNEL_FRAMES) };
	struct thread_state state;

	/* All are return addresses, but a chain's first is taken for where a thread was stopped. */
	for (size_t i = 1; i < sample.length; i++)
		chain[i] = report->frames[i - 1] - (i == 1);
	if (HAS(report, registers)) {
		read_registers(report, &state);
		chain[sample.length++] = PERF_CONTEXT_USER;
		chain[sample.length++] = state.registers[REGISTER_PC];
		sample.user = &state;
	}
	replay_unwind(replay, (struct thread_id){ wait->pid, wait->tid }, &sample, calls);
}

void waits_name(struct waits *waits, struct replay *replay, struct wait *wait)
{
	const struct frame *frames[UNWIND_MAX_DEPTH + 2],
		**const end = frames + G_N_ELEMENTS(frames);
	struct call_stack calls;

	if (!waits->names) {
		waits->names = g_atomic_rc_box_new(struct profile *);
		*waits->names = profile_new();
	}
	if (wait->mark)
		*(end - ++wait->depth) = profile_frame(*waits->names, NULL, wait->mark, true);
	if (wait->report) {
		unwind_wait(replay, wait, &calls);
		wait->depth += naming_stack(&calls, replay->processes,
					    (struct thread_id){ wait->pid, wait->tid },
					    *waits->names, end - wait->depth);
	}
	wait->names = g_atomic_rc_box_acquire(waits->names);
	wait->frames = g_memdup2(end - wait->depth, wait->depth * sizeof(*frames));
	wait->scope = g_strdup(scopes_find(replay->scopes, replay->processes, wait->pid, 0));
	g_clear_pointer(&wait->report, g_free);
}

void waits_add(struct waits *waits, const GArray *weighed, uint32_t second)
{
	const struct frame *frames[UNWIND_MAX_DEPTH + 2];
	struct profile *profile = waits->profile = waits->profile ?: profile_new();

	for_each_value(const struct weighed_wait, one, weighed) {
		const struct wait *wait = one->wait;
		uint64_t ns = (uint64_t)llround(one->ns / STEP_NS) * STEP_NS;

		if (!ns)
			continue;
		for (unsigned int i = 0; i < wait->depth; i++)
			frames[i] = profile_copy_frame(profile, wait->frames[i]);

		const struct stack *stack = profile_add(
			profile, &(struct stack){ wait->scope, wait->comm, (double)ns, NAN, frames,
						  wait->depth, .cause = cause_names[wait->cause],
						  .role = one->role });

		for (; ns; ns -= MIN(ns, PART_MAX_NS))
			profile_add_time(profile, stack, second, (uint32_t)MIN(ns, PART_MAX_NS));
	}
}

struct profile *waits_cut(struct waits *waits, double seconds)
{
	struct profile *profile = waits->profile;

	wait_names_release(waits->names);
	*waits = (struct waits){};
	if (profile) {
		profile->kind = PROFILE_WAITS;
		profile->unit = WEIGHT_NS;
		profile->seconds = seconds;
	}
	return profile;
}
