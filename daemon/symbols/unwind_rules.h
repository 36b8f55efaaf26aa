/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How to get a caller's registers from its callee's: what a file's unwind tables come to, once
 * their programs and expressions have been worked out. Applying it takes no loop and no parsing.
 */
#pragma once

#include "symbols/ranges.h"

/* Registers have their DWARF numbers. */
#ifdef __aarch64__
enum {
	REGISTER_FP = 29,
	REGISTER_LINK = 30,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
	REGISTERS
};
#else
enum {
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	REGISTERS
};
#endif

enum {
	/* The canonical frame address: the stack pointer as it was before the call. */
	BASE_CFA = REGISTERS
};

enum rule_kind {
	RULE_SAME, /* the callee has left the register alone */
	RULE_UNKNOWN,
	RULE_VALUE, /* base + offset */
	RULE_LOAD,  /* the word at base + offset, plus addend */
};

struct rule {
	int32_t offset;
	int16_t addend;
	uint8_t base; /* one of the callee's registers, or BASE_CFA */
	uint8_t kind;
};

enum frame_kind {
	FRAME_UNDESCRIBED, /* no table covers the code, and the rules are empty */
	FRAME_UNKNOWN, /* the same, where a frame pointer is unlikely, or a table couldn't be read
			*/
	FRAME_CALLED,
	FRAME_SIGNAL,	 /* what a handler returns to; its "caller" was interrupted */
	FRAME_OUTERMOST, /* the start of a process or thread */
};

struct unwind_rules {
	uint32_t kind;
	struct rule cfa;
	struct rule registers[REGISTERS];
};

/* Of a function at its first instruction, and of one that leaves the stack alone. */
/* clang-format off */
static const struct unwind_rules unwind_at_entry = {
	FRAME_CALLED,
#ifdef __aarch64__
	{ 0, .base = REGISTER_SP, .kind = RULE_VALUE },
	{ [REGISTER_PC] = { 0, .base = REGISTER_LINK, .kind = RULE_VALUE },
#else
	{ 8, .base = REGISTER_SP, .kind = RULE_VALUE },
	{ [REGISTER_PC] = { -8, .base = BASE_CFA, .kind = RULE_LOAD },
#endif
	  [REGISTER_SP] = { 0, .base = BASE_CFA, .kind = RULE_VALUE } },
};
/* clang-format on */
static const struct unwind_rules unwind_undescribed = { FRAME_UNDESCRIBED };
static const struct unwind_rules unwind_unknown = { FRAME_UNKNOWN };

/* What holds for some of a file's code. Addresses are the file's own, as its symbols' are. */
struct unwind_row {
	struct range range;
	uint64_t function; /* where it starts; 0 if unknown */
	struct unwind_rules rules;
};
