// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/switching.h"

#include "base/text.h"

/* What every other CPU is interrupted to run when kernel code has been patched. */
#define PATCH_INTERRUPT "do_sync_core"

static bool is_switching_function(const char *function)
{
	static const char *const prefixes[] = {
		"bpf_link_free",	 "bpf_tracing_prog_attach", "bpf_raw_tp_link_attach",
		"bpf_trampoline_update", "tracepoint_probe_",	    "sw_perf_event_destroy",
		"static_key_slow_",	 "ftrace_modify_all_code",  "text_poke",
		"smp_text_poke",	 "aarch64_insn_patch_text", NULL,
	};

	return text_has_any_prefix(function, prefixes);
}

static bool is_recorder_switching(const struct stack *stack)
{
	if (!streq(stack->comm, RECORDER_COMM))
		return false;
	for (unsigned int i = 0; i < stack->depth; i++)
		if (stack->frames[i]->kernel && is_switching_function(stack->frames[i]->function))
			return true;
	return false;
}

static bool has_frame(const struct stack *stack, const struct frame *frame)
{
	for (unsigned int i = 0; frame && i < stack->depth; i++)
		if (stack->frames[i] == frame)
			return true;
	return false;
}

static bool has_switching(const struct profile *profile)
{
	for_each(const struct stack *, stack, profile->stacks)
		if (is_recorder_switching(stack))
			return true;
	return false;
}

struct switching_frames {
	const struct frame *interrupt; /* may be NULL */
	const struct frame *label;
};

static unsigned int fold_stack(const struct stack *stack, const struct frame **frames,
			       const void *context)
{
	const struct switching_frames *known = context;

	if (!is_recorder_switching(stack) && !has_frame(stack, known->interrupt))
		return stack->depth;
	frames[0] = known->label;
	return 1;
}

void profile_fold_switching(struct profile *profile)
{
	/* Others patch code too, so the interrupts are ours only where we are seen at it. */
	if (profile->flat || !has_switching(profile))
		return;

	const struct switching_frames known = {
		profile_find_frame(profile, OBJECT_KERNEL, PATCH_INTERRUPT, true),
		profile_frame(profile, NULL, FUNCTION_SWITCHING, true)
	};

	profile_shorten_stacks(profile, fold_stack, &known);
}
