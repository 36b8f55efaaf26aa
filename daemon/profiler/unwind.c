// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/unwind.h"

#include <linux/perf_event.h>

#define BIT(number) (UINT64_C(1) << (number))
#define WORD_BYTES ((int)sizeof(uint64_t))

struct registers {
	uint64_t values[REGISTERS + 1]; /* and the CFA, during a step */
	uint64_t known;			/* a bit for each */
};

struct unwinder {
	const struct thread_state *thread;
	const uint64_t *chain; /* the process's part */
	uint64_t length;
	rules_finder *find;
	void *context;
	struct call_stack *stack;
};

static bool is_known(const struct registers *registers, unsigned int number)
{
	return number <= BASE_CFA && registers->known & BIT(number);
}

static void set(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= BIT(number);
}

static bool load(const struct thread_state *thread, uint64_t address, uint64_t *word)
{
	const uint64_t offset = address - thread->registers[REGISTER_SP];

	if (offset >= thread->stack_bytes || thread->stack_bytes - offset < sizeof(*word))
		return false;
	memcpy(word, (const char *)thread->stack + offset, sizeof(*word));
	return true;
}

/* arm64 may sign a return address in its top bits. */
static uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
	register uint64_t link __asm__("x30") = address;

	/* xpaclri, which does nothing on a processor that doesn't sign. */
	__asm__("hint #7" : "+r"(link));
	return link;
#else
	return address;
#endif
}

static bool apply(const struct thread_state *thread, const struct registers *from, struct rule rule,
		  uint64_t *value)
{
	if ((rule.kind != RULE_VALUE && rule.kind != RULE_LOAD) || !is_known(from, rule.base))
		return false;
	*value = from->values[rule.base] + (uint64_t)rule.offset;
	if (rule.kind == RULE_LOAD && !load(thread, *value, value))
		return false;
	*value += (uint64_t)rule.addend;
	return true;
}

/* Whether the frame pointer leads to the caller's frame pointer and the return address. */
static bool has_frame_record(const struct unwind_rules *rules)
{
	const struct rule fp = rules->registers[REGISTER_FP], pc = rules->registers[REGISTER_PC];

	if (fp.kind != RULE_LOAD || pc.kind != RULE_LOAD || fp.base != BASE_CFA ||
	    pc.base != BASE_CFA || pc.offset != (int64_t)fp.offset + WORD_BYTES)
		return false;
#ifdef __aarch64__
	/* Compilers go on counting from the stack pointer. */
	return true;
#else
	return rules->cfa.kind == RULE_VALUE && rules->cfa.base == REGISTER_FP;
#endif
}

/* An epilogue pops a register without saying so: its place then lies below the stack pointer. */
static bool was_popped(const struct registers *callee, struct rule rule)
{
	return rule.kind == RULE_LOAD && is_known(callee, rule.base) &&
	       is_known(callee, REGISTER_SP) &&
	       callee->values[rule.base] + (uint64_t)rule.offset < callee->values[REGISTER_SP];
}

static struct registers step_by_rules(const struct thread_state *thread, struct registers callee,
				      const struct unwind_rules *rules)
{
	struct registers caller = {};
	uint64_t value;

	if (apply(thread, &callee, rules->cfa, &value))
		set(&callee, BASE_CFA, value);
	else if (has_frame_record(rules) && is_known(&callee, REGISTER_FP))
		set(&callee, BASE_CFA,
		    callee.values[REGISTER_FP] - (uint64_t)rules->registers[REGISTER_FP].offset);
	for (unsigned int number = 0; number < REGISTERS; number++) {
		const struct rule rule = rules->registers[number];

		if (apply(thread, &callee, rule, &value))
			set(&caller, number, value);
		else if (number != REGISTER_PC && is_known(&callee, number) &&
			 (rule.kind == RULE_SAME || was_popped(&callee, rule)))
			set(&caller, number, callee.values[number]);
	}
	return caller;
}

/* Nothing tells where such code has saved other registers. */
static struct registers step_by_frame_pointer(const struct thread_state *thread,
					      const struct registers *callee)
{
	const uint64_t record = callee->values[REGISTER_FP];
	struct registers caller = {};
	uint64_t fp, pc;

	if (!is_known(callee, REGISTER_FP) || !load(thread, record, &fp) ||
	    !load(thread, record + WORD_BYTES, &pc))
		return caller;
	set(&caller, REGISTER_FP, fp);
	set(&caller, REGISTER_PC, pc);
#ifndef __aarch64__
	/* On arm64 the record may be anywhere in its frame. */
	set(&caller, REGISTER_SP, record + (uint64_t)2 * WORD_BYTES);
#endif
	return caller;
}

/* Returns the frame's rules. NULL if it is not code, and it is then kept only as the first. */
static const struct unwind_rules *add_frame(const struct unwinder *unwinder, uint64_t address,
					    bool returns)
{
	struct call_stack *stack = unwinder->stack;
	const bool is_first = !stack->depth || stack->frames[stack->depth - 1].kernel;

	if (stack->depth == UNWIND_MAX_DEPTH)
		return NULL;

	/* A return address lies past its call, which may be a function's last instruction. */
	const struct unwind_rules *rules = unwinder->find(address - returns, unwinder->context);

	if (rules || is_first)
		stack->frames[stack->depth++] =
			(struct call_frame){ address, .returns = returns && rules &&
								 rules->kind != FRAME_SIGNAL };
	return rules;
}

static bool may_follow_frame_pointer(const struct unwind_rules *rules)
{
	return rules->kind == FRAME_UNDESCRIBED || has_frame_record(rules);
}

/* Adds the chain's frames from one on. Returns whether that reached the outermost. */
static bool follow_chain(const struct unwinder *unwinder, uint64_t first)
{
	for (uint64_t i = first; i < unwinder->length; i++) {
		const struct unwind_rules *rules = add_frame(unwinder, unwinder->chain[i], i > 0);

		if (!rules || !may_follow_frame_pointer(rules))
			return rules && rules->kind == FRAME_OUTERMOST;
	}
	return false;
}

/* Where in the chain a frame record's return address is, if it is the first outside the copy. */
static uint64_t place_in_chain(const struct unwinder *unwinder, uint64_t record)
{
	uint64_t fp = unwinder->thread->registers[REGISTER_FP], pc;

	for (uint64_t i = 1; i < unwinder->length; i++) {
		if (fp == record)
			return i;
		if (!load(unwinder->thread, fp + WORD_BYTES, &pc) ||
		    !load(unwinder->thread, fp, &fp))
			break;
	}
	return unwinder->length;
}

/* A stack grows down, but a signal handler may have its own, and a leaf may use none. */
static bool has_risen(const struct registers *callee, const struct registers *caller, bool is_leaf)
{
	const unsigned int measure = is_known(callee, REGISTER_SP) && is_known(caller, REGISTER_SP)
					     ? REGISTER_SP
					     : REGISTER_FP;

	if (measure == REGISTER_FP && (!is_known(callee, measure) || !caller->values[measure]))
		return true;
	return caller->values[measure] + is_leaf > callee->values[measure];
}

/*
 * On arm64, a leaf may keep its return address in a register, and the frame record is then its
 * caller's. The register is that address if it leads to described code, which this is not.
 */
static bool is_frameless_leaf(G_GNUC_UNUSED const struct unwinder *unwinder,
			      G_GNUC_UNUSED const struct registers *callee)
{
#ifdef __aarch64__
	const uint64_t link = without_signature(callee->values[REGISTER_LINK]);
	const struct registers by_record = step_by_frame_pointer(unwinder->thread, callee);
	const uint64_t recorded = is_known(&by_record, REGISTER_PC)
					  ? by_record.values[REGISTER_PC]
					  : unwinder->chain[unwinder->length > 1];
	const struct unwind_rules *rules = unwinder->find(link - 1, unwinder->context);

	return rules && rules->kind == FRAME_CALLED && without_signature(recorded) != link;
#else
	return false;
#endif
}

/* Returns whether it reached the outermost frame. */
static bool follow_rules(const struct unwinder *unwinder)
{
	struct registers callee = { .known = BIT(REGISTERS) - 1 };
	unsigned int pointers_followed = 0; /* in a row */
	bool returns = false;

	memcpy(callee.values, unwinder->thread->registers, sizeof(unwinder->thread->registers));
	for (;;) {
		const struct unwind_rules *rules =
			add_frame(unwinder, callee.values[REGISTER_PC], returns);
		const bool has_fp = is_known(&callee, REGISTER_FP);

		if (!rules || rules->kind == FRAME_OUTERMOST || rules->kind == FRAME_UNKNOWN)
			return rules && rules->kind == FRAME_OUTERMOST;
		if (rules->kind == FRAME_UNDESCRIBED && !returns)
			rules = is_frameless_leaf(unwinder, &callee) ? &unwind_at_entry
								     : &unwind_undescribed;
		/*
		 * That ends a chain of frame pointers. After one step, it may never have been set.
		 */
		if (rules->kind == FRAME_UNDESCRIBED && pointers_followed > 1 &&
		    !callee.values[REGISTER_FP])
			return true;
		pointers_followed = rules->kind == FRAME_UNDESCRIBED ? pointers_followed + 1 : 0;

		const struct registers caller =
			pointers_followed ? step_by_frame_pointer(unwinder->thread, &callee)
					  : step_by_rules(unwinder->thread, callee, rules);

		if (!is_known(&caller, REGISTER_PC))
			return has_fp && may_follow_frame_pointer(rules) &&
			       follow_chain(unwinder,
					    place_in_chain(unwinder, callee.values[REGISTER_FP]));
		if (rules->kind != FRAME_SIGNAL && !has_risen(&callee, &caller, !returns))
			return false;
		/* Coroutines and some C libraries end a stack with a return address of 0. */
		if (!caller.values[REGISTER_PC])
			return rules->kind == FRAME_CALLED && returns;
		returns = rules->kind != FRAME_SIGNAL;
		callee = caller;
		callee.values[REGISTER_PC] = without_signature(callee.values[REGISTER_PC]);
	}
}

static uint64_t part_length(const uint64_t *chain, uint64_t length)
{
	uint64_t count = 0;

	while (count < length && chain[count] < (uint64_t)PERF_CONTEXT_MAX)
		count++;
	return count;
}

void unwind_sample(const struct thread_sample *sample, rules_finder *find, void *context,
		   struct call_stack *stack)
{
	const uint64_t *part = sample->chain, *const end = part + sample->length;

	stack->depth = 0;
	stack->cut_short = false;
	if (part < end && *part == (uint64_t)PERF_CONTEXT_KERNEL) {
		const uint64_t length = part_length(part + 1, (uint64_t)(end - part - 1));

		for (uint64_t i = 0; i < length && i < UNWIND_MAX_DEPTH / 2; i++)
			stack->frames[stack->depth++] =
				(struct call_frame){ part[i + 1], true, i > 0 };
		part += 1 + length;
	}
	if (end - part < 2 || *part != (uint64_t)PERF_CONTEXT_USER)
		return;

	const struct unwinder unwinder = {
		sample->user, part + 1, part_length(part + 1, (uint64_t)(end - part - 1)),
		find,	      context,	stack
	};

	/*
	 * A thread that the kernel runs for a process, as for io_uring, has never been in its code.
	 */
	if (unwinder.length && unwinder.chain[0])
		stack->cut_short =
			!(sample->user ? follow_rules(&unwinder) : follow_chain(&unwinder, 0));
}
