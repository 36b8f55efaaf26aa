// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader/expression.h"

#include <dwarf.h>

enum {
	MOST_TERMS = 8,
	BASE_NONE = BASE_CFA + 1, /* of a constant */
};

/* base + offset; if `loaded`, the word there plus addend. Sums wrap around. */
struct term {
	uint64_t base;
	uint64_t offset;
	bool loaded;
	uint64_t addend;
};

struct machine {
	struct term terms[MOST_TERMS];
	unsigned int depth;
	uint64_t address;
	bool used_address;
	bool gives_value;
};

static bool push(struct machine *machine, uint64_t base, uint64_t offset)
{
	if (machine->depth == MOST_TERMS)
		return false;
	machine->terms[machine->depth++] = (struct term){ base, offset };
	return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	/* A file is loaded at a page's start, so the low bits, which a PLT tests, are known. */
	if (number == REGISTER_PC) {
		machine->used_address = true;
		return push(machine, BASE_NONE, machine->address + offset);
	}
	return number < REGISTERS && push(machine, number, offset);
}

static void add_constant(struct term *term, uint64_t constant)
{
	*(term->loaded ? &term->addend : &term->offset) += constant;
}

static bool combine(struct machine *machine, uint8_t atom)
{
	if (machine->depth < 2)
		return false;

	const struct term *right = &machine->terms[--machine->depth];
	struct term *left = &machine->terms[machine->depth - 1];

	if (right->base != BASE_NONE ||
	    (left->base != BASE_NONE && atom != DW_OP_plus && atom != DW_OP_minus))
		return false;
	if (atom == DW_OP_plus || atom == DW_OP_minus)
		add_constant(left, atom == DW_OP_plus ? right->offset : -right->offset);
	else if (atom == DW_OP_and)
		left->offset &= right->offset;
	else if (atom == DW_OP_ge)
		left->offset = (int64_t)left->offset >= (int64_t)right->offset;
	else if (atom == DW_OP_shl && right->offset < 64)
		left->offset <<= right->offset;
	else
		return false;
	return true;
}

static bool execute(struct machine *machine, const Dwarf_Op *op)
{
	struct term *top = machine->depth ? &machine->terms[machine->depth - 1] : NULL;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, BASE_NONE, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, BASE_NONE, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		machine->gives_value = true;
		return push_register(machine, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, BASE_CFA, 0);
	case DW_OP_stack_value:
		return machine->gives_value = true;
	case DW_OP_plus_uconst:
		if (top)
			add_constant(top, op->number);
		return top;
	case DW_OP_deref:
		if (!top || top->loaded || top->base == BASE_NONE)
			return false;
		return top->loaded = true;
	default:
		return combine(machine, op->atom);
	}
}

struct rule expression_to_rule(struct expression expression, uint64_t address, bool *only_here)
{
	const struct rule unknown = { .kind = RULE_UNKNOWN };
	struct machine machine = { .address = address, .gives_value = expression.gives_value };

	for (size_t i = 0; i < expression.count; i++)
		if (!execute(&machine, &expression.ops[i]))
			return unknown;
	*only_here |= machine.used_address;
	if (!machine.depth)
		return unknown;

	const struct term *result = &machine.terms[machine.depth - 1];
	const struct rule rule = {
		.offset = (int32_t)result->offset,
		.addend = (int16_t)result->addend,
		.base = (uint8_t)result->base,
		.kind = machine.gives_value && !result->loaded ? RULE_VALUE : RULE_LOAD,
	};

	if (result->base == BASE_NONE || (result->loaded && !machine.gives_value) ||
	    rule.offset != (int64_t)result->offset || rule.addend != (int64_t)result->addend)
		return unknown;
	return rule;
}
