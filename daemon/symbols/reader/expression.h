/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works a DWARF expression out to a rule, as far as that goes without a thread's registers. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/unwind_rules.h"

struct expression {
	const Dwarf_Op *ops;
	size_t count;
	bool gives_value; /* and not the value's place, even without DW_OP_stack_value */
};

/*
 * RULE_UNKNOWN if no rule can say the same. Sets *only_here if the result holds for this one
 * address, as in a PLT, and otherwise leaves it alone.
 */
struct rule expression_to_rule(struct expression expression, uint64_t address, bool *only_here);
