// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwinder alone, on made-up code and stacks. An address's thousands say which code it is. */
#include "support.h"

#include <linux/perf_event.h>

#include "profiler/unwind.h"
#include "symbols/unwind_table.h"

#define SP 0x7000
#define AT(word) (SP + 8 * (word))
#define CFA(register_, offset_) .cfa = { (offset_), .base = (register_), .kind = RULE_VALUE }
#define SAVED(offset_)                                                                             \
	{                                                                                          \
		(offset_), .base = BASE_CFA, .kind = RULE_LOAD                                     \
	}
#define SP_IS_CFA [REGISTER_SP] = { .base = BASE_CFA, .kind = RULE_VALUE }

enum code {
	PLAIN = 1000,  /* two words, and no frame pointer */
	FRAMED = 2000, /* a frame record */
	POPPED = 3000, /* in its epilogue, past the pop of a register */
	BARE = 4000,   /* no table */
	SIGNAL = 5000, /* the stack pointer and the address are its first two words */
	START = 6000,
	STUCK = 7000,	/* returns to itself */
	HOSTILE = 8000, /* rules that no reader would give */
};

static const struct unwind_rules *find(uint64_t address, G_GNUC_UNUSED void *context)
{
	static const struct unwind_rules rules[] = {
		[PLAIN / 1000] = { FRAME_CALLED,
				   CFA(REGISTER_SP, 16),
				   { SP_IS_CFA, [REGISTER_PC] = SAVED(-8) } },
		[FRAMED / 1000] = { FRAME_CALLED,
				    CFA(REGISTER_FP, 16),
				    { [REGISTER_FP] = SAVED(-16),
				      SP_IS_CFA,
				      [REGISTER_PC] = SAVED(-8) } },
		[POPPED / 1000] = { FRAME_CALLED,
				    CFA(REGISTER_SP, 8),
				    { [REGISTER_FP] = SAVED(-16),
				      SP_IS_CFA,
				      [REGISTER_PC] = SAVED(-8) } },
		[SIGNAL / 1000] = { FRAME_SIGNAL,
				    CFA(REGISTER_SP, 0),
				    { [REGISTER_SP] = SAVED(0), [REGISTER_PC] = SAVED(8) } },
		[START / 1000] = { FRAME_OUTERMOST },
		[STUCK / 1000] = { FRAME_CALLED,
				   CFA(REGISTER_SP, 0),
				   { SP_IS_CFA, [REGISTER_PC] = SAVED(0) } },
		[HOSTILE / 1000] = { 99,
				     CFA(255, INT32_MIN),
				     { [REGISTER_PC] = { INT32_MAX, 0, 200, 77 } } },
	};

	return address >= PLAIN && address / 1000 < G_N_ELEMENTS(rules) ? &rules[address / 1000]
									: NULL;
}

/* "k1 k2^ u3 cut": kernel or user, the address, ^ for a return address, and whether it is cut. */
static const char *unwound(const struct thread_sample *sample)
{
	g_autoptr(GString) text = g_string_new(NULL);
	static struct call_stack stack;

	unwind_sample(sample, find, NULL, &stack);
	for (const struct call_frame *call = stack.frames; call < stack.frames + stack.depth;
	     call++)
		g_string_append_printf(text, "%c%" PRIu64 "%s ", call->kernel ? 'k' : 'u',
				       call->address, call->returns ? "^" : "");
	g_string_append(text, stack.cut_short ? "cut" : "");
	return g_intern_string(g_strchomp(text->str));
}

#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })
#define CHAIN(...) WORDS(__VA_ARGS__) / sizeof(uint64_t)

static const char *with_chain(uint64_t fp, const uint64_t *words, size_t bytes,
			      const uint64_t *chain, size_t length)
{
	const struct thread_state thread = {
		{ [REGISTER_FP] = fp, [REGISTER_SP] = SP, [REGISTER_PC] = chain[1] }, words, bytes
	};

	return unwound(&(struct thread_sample){ chain, length, &thread });
}

static const char *from(uint64_t pc, uint64_t fp, const uint64_t *words, size_t bytes)
{
	return with_chain(fp, words, bytes, CHAIN(PERF_CONTEXT_USER, pc));
}

static void only_the_first_address_of_each_part_is_no_return_address(G_GNUC_UNUSED void **state)
{
	assert_string_equal(
		unwound(&(struct thread_sample){
			CHAIN(PERF_CONTEXT_KERNEL, 1, 2, PERF_CONTEXT_USER, 4003, 4004, 4004) }),
		"k1 k2^ u4003 u4004^ u4004^ cut");
	assert_string_equal(
		unwound(&(struct thread_sample){ CHAIN(PERF_CONTEXT_KERNEL, 1, PERF_CONTEXT_GUEST,
						       2, PERF_CONTEXT_USER, 4003) }),
		"k1");
	assert_string_equal(unwound(&(struct thread_sample){ CHAIN(1, PERF_CONTEXT_USER, 4002) }),
			    "");
}

static void code_with_and_without_frame_pointers_may_alternate(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(1001, AT(3), WORDS(0, 2002, 0, 0, 1003, 0, 6004)),
			    "u1001 u2002^ u1003^ u6004^");
	assert_string_equal(from(1001, AT(3), WORDS(0, 4002, 0, AT(6), 2003, 0, 0, 6004)),
			    "u1001 u4002^ u2003^ u6004^");
}

static void a_call_at_the_end_of_a_function_has_that_functions_rules(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(1001, 0, WORDS(0, FRAMED, 0, 6004)), "u1001 u2000^ u6004^");
}

static void a_register_that_an_epilogue_has_popped_keeps_its_value(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(3001, AT(1), WORDS(2002, 0, 6003)), "u3001 u2002^ u6003^");
}

static void what_a_signal_interrupted_is_no_return_address(G_GNUC_UNUSED void **state)
{
	/* The byte before the interrupted address is no code. */
	assert_string_equal(from(1001, 0, WORDS(0, 5002, AT(5), PLAIN, 0, 0, 6003)),
			    "u1001 u5002 u1000 u6003^");
}

static void a_stack_that_does_not_reach_its_start_says_so(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(1001, 0, WORDS(0, 1002, 0)), "u1001 u1002^ cut");
	assert_string_equal(from(1001, 0, WORDS(0, 42, 0, 6003)), "u1001 cut");
	assert_string_equal(from(42, AT(0), WORDS(0, 6003)), "u42 cut");
	assert_string_equal(from(4001, 0, WORDS(0, 6003)), "u4001 cut");
	assert_string_equal(from(1001, 0, NULL, 0), "u1001 cut");
}

static void a_zero_ends_a_stack_where_it_is_meant_to(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(1001, 0, WORDS(0, 1002, 0, 0)), "u1001 u1002^");
	assert_string_equal(from(1001, 0, WORDS(0, 0)), "u1001 cut");
	assert_string_equal(from(4001, AT(0), WORDS(AT(2), 4002, 0, 4003)), "u4001 u4002^ u4003^");
	assert_string_equal(from(4001, AT(0), WORDS(0, 4002)), "u4001 u4002^ cut");
	assert_string_equal(from(4001, AT(0), WORDS(0, 0)), "u4001 cut");
}

static void past_the_copy_the_chain_goes_on_while_it_skips_nobody(G_GNUC_UNUSED void **state)
{
	/* The chain has missed 2002, which called code without a frame pointer. */
	assert_string_equal(with_chain(AT(2), WORDS(0, 2002, AT(90), 2003),
				       CHAIN(PERF_CONTEXT_USER, 1001, 2003, 2004, 6005)),
			    "u1001 u2002^ u2003^ u2004^ u6005^");
	assert_string_equal(
		with_chain(AT(90), WORDS(0), CHAIN(PERF_CONTEXT_USER, 2001, 1002, 6003)),
		"u2001 u1002^ cut");
	/* It began at a register that held something else. */
	assert_string_equal(
		with_chain(AT(80), WORDS(0, 1002), CHAIN(PERF_CONTEXT_USER, 1001, 6003)),
		"u1001 u1002^ cut");
}

static void rules_that_lead_nowhere_end_the_stack(G_GNUC_UNUSED void **state)
{
	assert_string_equal(from(7001, 0, WORDS(7001)), "u7001 u7001^ cut");
	assert_string_equal(from(8001, 0, WORDS(6001)), "u8001 cut");
	assert_string_equal(from(4001, AT(0), WORDS(AT(0), 4002)), "u4001 u4002^ cut");
}

static void a_stack_that_is_too_deep_keeps_its_leaf(G_GNUC_UNUSED void **state)
{
	const char *text = from(5001, 0, WORDS(SP, 5002));

	assert_true(g_str_has_prefix(text, "u5001 u5002 ") && g_str_has_suffix(text, " cut"));
	assert_int_equal(strlen(text), UNWIND_MAX_DEPTH * strlen("u5002 ") + strlen("cut"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_first_address_of_each_part_is_no_return_address),
		cmocka_unit_test(code_with_and_without_frame_pointers_may_alternate),
		cmocka_unit_test(a_call_at_the_end_of_a_function_has_that_functions_rules),
		cmocka_unit_test(a_register_that_an_epilogue_has_popped_keeps_its_value),
		cmocka_unit_test(what_a_signal_interrupted_is_no_return_address),
		cmocka_unit_test(a_stack_that_does_not_reach_its_start_says_so),
		cmocka_unit_test(a_zero_ends_a_stack_where_it_is_meant_to),
		cmocka_unit_test(past_the_copy_the_chain_goes_on_while_it_skips_nobody),
		cmocka_unit_test(rules_that_lead_nowhere_end_the_stack),
		cmocka_unit_test(a_stack_that_is_too_deep_keeps_its_leaf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
