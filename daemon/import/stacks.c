// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/stacks.h"

enum {
	ENTRY_BYTES = 64 /* in an array, a hash table and the allocator */
};

struct stacks *stacks_new(struct import *import)
{
	return g_memdup2(&(struct stacks){ import, profile_new(), g_ptr_array_new() },
			 sizeof(struct stacks));
}

void stacks_free(struct stacks *stacks)
{
	profile_free(stacks->profile);
	g_ptr_array_unref(stacks->frames);
	g_free(stacks);
}

int stacks_push(struct stacks *stacks, const char *object, const char *function, bool kernel)
{
	const unsigned int known = stacks->profile->frames->len;
	const size_t bytes = strlen(object) + strlen(function);

	if (stacks->frames->len >= STACK_MAX_DEPTH)
		return fail(-EFBIG, "the stack is deeper than %d frames", STACK_MAX_DEPTH);
	if (bytes > FRAME_MAX_BYTES)
		return fail(-EFBIG, "the name of a frame is longer than %d bytes", FRAME_MAX_BYTES);
	g_ptr_array_add(stacks->frames,
			(void *)profile_frame(stacks->profile, object, function, kernel));
	if (stacks->profile->frames->len == known)
		return 0;
	return import_hold(stacks->import, sizeof(struct frame) + ENTRY_BYTES + bytes);
}

/* Named as our own profiles name it, so that the two can be compared. */
static char *kernel_object(const char *file, const char *symbol)
{
	const char *module_end = strstr(file, ".ko");

	if (g_str_has_prefix(symbol, "bpf_prog_"))
		return g_strdup("[bpf]");
	if (module_end)
		return g_strdelimit(g_strdup_printf("[%.*s]", (int)(module_end - file), file), "-",
				    '_');
	return g_strdup(*file == '[' && !g_str_has_prefix(file, "[kernel.") ? file : OBJECT_KERNEL);
}

static void cut_suffix(char *text, const char *suffix)
{
	if (g_str_has_suffix(text, suffix))
		text[strlen(text) - strlen(suffix)] = '\0';
}

int stacks_push_perf(struct stacks *stacks, char *path, char *symbol, bool kernel)
{
	char *offset = strrchr(symbol, '+');

	cut_suffix(path, " (deleted)");
	if (offset && g_str_has_prefix(offset, "+0x"))
		*offset = '\0';
	if (g_str_has_prefix(symbol, "0x") || !symbol[strspn(symbol, "0")])
		*symbol = '\0';

	const char *slash = strrchr(path, '/');
	const char *file = slash ? slash + 1 : streq(path, "[unknown]") ? "" : path;

	if (!kernel && !g_str_has_prefix(file, "[kernel.") && !g_str_has_prefix(file, "vmlinux") &&
	    !g_str_has_suffix(file, ".ko"))
		return stacks_push(stacks, file, symbol, false);

	g_autofree char *object = kernel_object(file, symbol);

	return stacks_push(stacks, object, symbol, true);
}

int stacks_add(struct stacks *stacks, const char *comm, double weight, double cpu_ns)
{
	const unsigned int known = stacks->profile->stacks->len;
	const struct stack stack = {
		.comm = comm,
		.weight = weight,
		.cpu_ns = cpu_ns,
		.frames = (const struct frame **)stacks->frames->pdata,
		.depth = stacks->frames->len,
	};

	if (weight > 0)
		profile_add(stacks->profile, &stack);
	g_ptr_array_set_size(stacks->frames, 0);
	if (stacks->profile->stacks->len == known)
		return 0;
	return import_hold(stacks->import, sizeof(stack) + ENTRY_BYTES + strlen(comm) +
						   stack.depth * sizeof(void *));
}

int stacks_add_unlisted(struct stacks *stacks, double weight, double cpu_ns)
{
	if (!(weight > 0))
		return 0;
	TRY(stacks_push(stacks, "", FUNCTION_UNLISTED, false));
	return stacks_add(stacks, "", weight, cpu_ns);
}

int stacks_to_draft(struct stacks *stacks, struct draft **draft)
{
	if (!stacks->profile->stacks->len)
		return fail(-ENODATA, "%s holds no samples", stacks->import->file);
	TRY(draft_add(stacks->import, draft));
	(*draft)->digest = input_digest(stacks->import->input);
	(*draft)->length_ns = seconds_to_ns(stacks->profile->seconds);
	(*draft)->profile = g_steal_pointer(&stacks->profile);
	return 0;
}

bool stacks_event_is_clock(const char *event)
{
	return g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock");
}

bool stacks_event_is_cycles(const char *event)
{
	static struct pattern cycles = { "^(?:\\w+/)?(?:cpu[-_])?cycles(?:[:/]|$)" };

	return pattern_matches(&cycles, event);
}

bool stacks_event_is_cpu(const char *event)
{
	return stacks_event_is_clock(event) || stacks_event_is_cycles(event);
}
