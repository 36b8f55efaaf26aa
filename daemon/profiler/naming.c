// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/naming.h"

#include "symbols/kallsyms.h"

/* A return address lies past its call, which may be a function's last instruction. */
static uint64_t call_site(const struct call_frame *call)
{
	return call->address - call->returns;
}

static const struct frame *name_kernel_frame(const struct call_frame *call, struct profile *profile)
{
	struct kernel_symbol symbol = kallsyms_find(call_site(call));

	/* What an interrupt returns to may be a function's first instruction. */
	if (!symbol.name && call->returns)
		symbol = kallsyms_find(call->address);
	return profile_frame(profile, symbol.module, symbol.name, true);
}

static const struct frame *name_user_frame(const struct location *location, struct profile *profile)
{
	if (!location->function && location->start && *location->build_id)
		return profile_unnamed_frame(profile, location->object, location->build_id,
					     location->start);
	return profile_frame(profile, location->object, location->function, false);
}

unsigned int naming_stack(const struct call_stack *stack, struct processes *processes,
			  struct thread_id thread, struct profile *profile,
			  const struct frame **end)
{
	const struct frame **root = end;
	bool is_innermost = true;

	for (const struct call_frame *call = stack->frames; call < stack->frames + stack->depth;
	     call++) {
		struct location location = {};

		if (call->kernel) {
			*--root = name_kernel_frame(call, profile);
			continue;
		}
		processes_locate(processes, thread, call_site(call), &location);
		*--root = name_user_frame(&location, profile);
		if (location.path && is_innermost)
			profile_add_executable(
				profile,
				&(struct executable){ location.path, location.build_id, 1 });
		is_innermost = false;
	}
	if (stack->cut_short)
		*--root = profile_frame(profile, NULL, FUNCTION_CUT_SHORT, false);
	return (unsigned int)(end - root);
}
