/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names that stay the same from one build to the next. Both return a new string. */
#pragma once

#include "store/profile.h"

/* Without clone suffixes, _noprof, symbol versions, Rust's hash or a BPF program's tag. */
char *stable_function_name(const char *function);
/* "libc.so" for libc.so.6 and for libc-2.31.so. */
char *stable_object_name(const char *object);

/* The = between the two names of "OLD=NEW", or NULL. A C++ operator's own is passed over. */
const char *rename_divider(const char *text);

/* The name that --comm matches. Folded text has it as the root frame. */
static inline const char *stack_process(const struct stack *stack)
{
	return *stack->comm ? stack->comm : stack->frames[0]->function;
}
