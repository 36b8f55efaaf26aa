// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/probe_frames.h"

#include "analyse/profile/names.h"
#include "base/text.h"

#define TRAMPOLINE_PREFIX "bpf_trampoline_"

enum {
	/* Where it has no type information, the kernel keeps this much of a program's name. */
	SHORT_NAME_BYTES = 15
};

enum role {
	ROLE_NONE,
	ROLE_INTERRUPT,	 /* what follows is not the work of what came before */
	ROLE_HELPER,	 /* of the kind that our programs call */
	ROLE_DISPATCHER, /* it calls programs */
	ROLE_TRAMPOLINE, /* the same, and it may call the function that they are attached to */
	ROLE_OWN_PROGRAM,
	ROLE_OTHER_PROGRAM,
};

struct frame_facts {
	enum role role;
	bool leads_to_own;
	bool leads_to_other;
};

static bool is_own_program(const char *function)
{
	static const char *const own[] = {
#include "program_names.h"
	};
	g_autofree char *stable = stable_function_name(function);
	const char *name = stable + strlen(BPF_PROGRAM_PREFIX);

	for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
		if (streq(name, own[i]) ||
		    (strlen(name) == SHORT_NAME_BYTES && g_str_has_prefix(own[i], name)))
			return true;
	return false;
}

static enum role role_of(const struct frame *frame)
{
	static const char *const dispatchers[] = { "__bpf_trace_",
						   "bpf_trace_run",
						   "__bpf_prog_enter",
						   "__bpf_prog_exit",
						   "__bpf_tramp_",
						   "bpf_overflow_handler",
						   NULL };
	static const char *const interrupts[] = { "asm_sysvec_", "asm_common_interrupt",
						  "el1h_64_irq", "el1_irq", NULL };
	static const char *const helpers[] = {
		"bpf_",	       "__bpf_",	  "ktime_get",	       "htab_",
		"__htab_",     "array_map_",	  "percpu_array_map_", "copy_from_kernel_",
		"__rcu_read_", "migrate_disable", "migrate_enable",    NULL
	};
	const char *function = frame->function;

	if (!frame->kernel)
		return ROLE_NONE;
	if (is_bpf_program(function))
		return is_own_program(function) ? ROLE_OWN_PROGRAM : ROLE_OTHER_PROGRAM;
	if (g_str_has_prefix(function, TRAMPOLINE_PREFIX) &&
	    g_ascii_isdigit(function[strlen(TRAMPOLINE_PREFIX)]))
		return ROLE_TRAMPOLINE;
	if (text_has_any_prefix(function, dispatchers))
		return ROLE_DISPATCHER;
	if (text_has_any_prefix(function, helpers))
		return ROLE_HELPER;
	return text_has_any_prefix(function, interrupts) ? ROLE_INTERRUPT : ROLE_NONE;
}

static enum role role_at(const struct frame_facts *facts, const struct stack *stack, unsigned int i)
{
	return i < stack->depth ? facts[stack->frames[i]->index].role : ROLE_NONE;
}

static bool dispatches(enum role role)
{
	return role == ROLE_DISPATCHER || role == ROLE_TRAMPOLINE;
}

static unsigned int past_dispatchers(const struct frame_facts *facts, const struct stack *stack,
				     unsigned int i)
{
	while (dispatches(role_at(facts, stack, i)))
		i++;
	return i;
}

static void note_whom_dispatchers_call(struct frame_facts *facts, const struct stack *stack)
{
	enum role called = ROLE_NONE;

	for (unsigned int i = stack->depth; i-- > 0;) {
		struct frame_facts *frame = &facts[stack->frames[i]->index];

		called = dispatches(frame->role) ? called : frame->role;
		frame->leads_to_own |= called == ROLE_OWN_PROGRAM;
		frame->leads_to_other |= called == ROLE_OTHER_PROGRAM;
	}
}

/* A sample that is in a dispatcher itself is ours if that is seen to call no other's program. */
static bool starts_own_work(const struct frame_facts *facts, const struct stack *stack,
			    unsigned int i)
{
	const struct frame_facts *frame = &facts[stack->frames[i]->index];
	const enum role called = role_at(facts, stack, past_dispatchers(facts, stack, i));

	if (called == ROLE_OWN_PROGRAM || called == ROLE_OTHER_PROGRAM)
		return called == ROLE_OWN_PROGRAM;
	return dispatches(frame->role) && !frame->leads_to_other && frame->leads_to_own;
}

/*
 * Whether a frame only calls the function that was probed. A trampoline that /proc/kallsyms lacks
 * has the name of the program before it, so that name alone doesn't make its callees ours.
 */
static bool passes_on(const struct frame_facts *facts, const struct stack *stack, unsigned int i)
{
	const enum role role = role_at(facts, stack, i);

	return (role == ROLE_TRAMPOLINE || role == ROLE_OWN_PROGRAM) && i + 1 < stack->depth &&
	       role_at(facts, stack, i + 1) == ROLE_NONE;
}

struct folding {
	const struct frame_facts *facts;
	const struct frame *label;
};

/* What is decided of a frame depends only on those further in, which are not yet overwritten. */
static unsigned int fold_stack(const struct stack *stack, const struct frame **frames,
			       const void *context)
{
	const struct folding *folding = context;
	const struct frame_facts *facts = folding->facts;
	unsigned int depth = 0;
	bool in_probe = false;

	for (unsigned int i = 0; i < stack->depth; i++) {
		const enum role role = role_at(facts, stack, i);

		in_probe &= role != ROLE_INTERRUPT;
		if (in_probe || passes_on(facts, stack, i))
			continue;
		in_probe = role != ROLE_NONE && starts_own_work(facts, stack, i);
		frames[depth++] = in_probe ? folding->label : stack->frames[i];
	}
	return depth;
}

void profile_fold_probes(struct profile *profile)
{
	g_autofree struct frame_facts *facts = NEW(struct frame_facts, profile->frames->len + 1);
	bool has_own = false, has_trampoline = false;

	for_each(const struct frame *, frame, profile->frames) {
		const enum role role = facts[frame->index].role = role_of(frame);

		has_own |= role == ROLE_OWN_PROGRAM;
		has_trampoline |= role == ROLE_TRAMPOLINE;
	}
	if (profile->flat || !(has_own || has_trampoline))
		return;
	/* Where our programs run, a trampoline that leads to no other's is taken for ours. */
	for_each(const struct frame *, frame, profile->frames)
		facts[frame->index].leads_to_own =
			has_own && facts[frame->index].role == ROLE_TRAMPOLINE;
	for_each(const struct stack *, stack, profile->stacks)
		note_whom_dispatchers_call(facts, stack);
	profile_shorten_stacks(
		profile, fold_stack,
		&(struct folding){ facts, profile_frame(profile, NULL, FUNCTION_PROBES, true) });
}

bool function_runs_probes(const char *function)
{
	return g_str_has_prefix(function, "__traceiter_") ||
	       role_of(&(struct frame){ .function = function, .kernel = true }) >= ROLE_DISPATCHER;
}
