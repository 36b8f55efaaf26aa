// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/names.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
/* From Linux 6.10, the allocators' plain names are macros. */
#define NOPROF_SUFFIX "_noprof"

enum {
	HASH_DIGITS = 16,
	START_UP_FRAMES = 4, /* at most, with the mark of a cut */
};

static bool is_hash(const char *text)
{
	return strspn(text, HEX_DIGITS) == HASH_DIGITS;
}

/* The length of a name without its last clone suffix, or `length` if it has none. */
static size_t without_clone_suffix(const char *name, size_t length)
{
	static const char *const numbered[] = { ".isra.",   ".constprop.",  ".part.",
						".cold.",   ".llvm.",	    ".lto_priv.",
						".__uniq.", ".localalias.", ".specialized." };
	static const char *const plain[] = { ".cold", ".localalias" };
	size_t stem = length;

	while (stem && g_ascii_isdigit(name[stem - 1]))
		stem--;

	const char *const *suffixes = stem < length ? numbered : plain;
	const size_t count = stem < length ? G_N_ELEMENTS(numbered) : G_N_ELEMENTS(plain);

	for (size_t i = 0; i < count; i++) {
		const size_t bytes = strlen(suffixes[i]);

		if (stem > bytes && !memcmp(name + stem - bytes, suffixes[i], bytes))
			return stem - bytes;
	}
	return length;
}

bool is_bpf_program(const char *function)
{
	return g_str_has_prefix(function, BPF_PROGRAM_PREFIX) &&
	       is_hash(function + strlen(BPF_PROGRAM_PREFIX));
}

char *stable_function_name(const char *function)
{
	const char *end = strstr(function, " [clone .") ?: strstr(function, "@@") ?:
							   strstr(function, "@GLIBC");
	size_t length = end ? (size_t)(end - function) : strlen(function), shorter;
	const size_t rust_hash = strlen("::h") + HASH_DIGITS, noprof = strlen(NOPROF_SUFFIX);

	if (is_bpf_program(function)) {
		const char *tag = function + strlen(BPF_PROGRAM_PREFIX);

		if (tag[HASH_DIGITS] == '_')
			return g_strconcat(BPF_PROGRAM_PREFIX, tag + HASH_DIGITS + 1, NULL);
	}
	while ((shorter = without_clone_suffix(function, length)) < length)
		length = shorter;
	if (length > noprof && g_str_has_prefix(function + length - noprof, NOPROF_SUFFIX))
		length -= noprof;
	if (length > rust_hash && g_str_has_prefix(function + length - rust_hash, "::h") &&
	    is_hash(function + length - HASH_DIGITS))
		length -= rust_hash;
	return g_strndup(function, length);
}

const char *rename_divider(const char *text)
{
	const char *equals = strchr(text, '=');
	const char *keyword = strstr(text, "operator");

	if (equals && keyword && keyword < equals) {
		const char *symbols = keyword + strlen("operator");
		const char *end = symbols + strspn(symbols, "=!<>+-*/%&|^");

		/* The last of these symbols is the divider, unless it comes later still. */
		if (equals < end)
			equals = strchr(*end == '(' || *end == ' ' ? end : end - 1, '=');
	}
	return equals && equals != text && equals[1] ? equals : NULL;
}

char *stable_object_name(const char *object)
{
	const char *so = g_strrstr(object, ".so");
	size_t stem;

	if (!so || so[3 + strspn(so + 3, "." DIGITS)])
		return g_strdup(object);
	stem = (size_t)(so - object);
	while (stem && strchr("." DIGITS, object[stem - 1]))
		stem--;
	/* A version follows a dash and has a dot, which leaves libxml2 and ld-linux-x86-64. */
	if (stem > 1 && object[stem - 1] == '-' && strchr(object + stem, '.') < so)
		stem--;
	else
		stem = (size_t)(so - object);
	return g_strdup_printf("%.*s.so", (int)stem, object);
}

bool is_runtime_start(const char *function)
{
	static const char *const names[] = { "_start",	     "__libc_start_call_main",
					     "clone",	     "clone3",
					     "__clone",	     "__clone3",
					     "thread_start", NULL };

	return g_strv_contains(names, function) || g_str_has_prefix(function, "__libc_start_main");
}

/* Where a stack's own frames begin. */
static unsigned int past_process(const struct stack *stack)
{
	return !*stack->comm && stack->depth > 1 &&
	       !streq(stack->frames[0]->function, FUNCTION_CUT_SHORT);
}

bool stack_is_cut_short(const struct stack *stack)
{
	return streq(stack->frames[past_process(stack)]->function, FUNCTION_CUT_SHORT);
}

struct frame_span stack_start_up(const struct stack *stack)
{
	const unsigned int first = past_process(stack);
	struct frame_span span = { first, first };

	for (unsigned int i = first; i < MIN(stack->depth, first + START_UP_FRAMES + 1); i++) {
		const char *function = stack->frames[i]->function;

		if (streq(function, "main") || streq(function, "start_thread"))
			return (struct frame_span){ first, i };
		if (g_str_has_prefix(function, "__libc_start_"))
			span = (struct frame_span){ first, i + 1 };
		/* A thread's name may be above `clone`. Further in, the program called it. */
		else if (i <= first + 1 && span.end == first && is_runtime_start(function) &&
			 !stack_is_cut_short(stack))
			span = (struct frame_span){ i, i + 1 };
	}
	return span;
}

bool stack_lacks_own_callers(const struct stack *stack)
{
	const struct frame_span start_up = stack_start_up(stack);

	return stack_is_cut_short(stack) && start_up.end == start_up.first;
}
