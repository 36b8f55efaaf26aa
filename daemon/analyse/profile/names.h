/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names that stay the same from one build to the next. Both return a new string. */
#pragma once

#include "store/profile.h"

#define BPF_PROGRAM_PREFIX "bpf_prog_"

/* Whether it has that prefix and a tag, unlike the kernel's own functions. */
bool is_bpf_program(const char *function);
/* Without clone suffixes, _noprof, symbol versions, Rust's hash or a BPF program's tag. */
char *stable_function_name(const char *function);
/* "libc.so" for libc.so.6 and for libc-2.31.so. */
char *stable_object_name(const char *object);

/* The = between the two names of "OLD=NEW", or NULL. A C++ operator's own is passed over. */
const char *rename_divider(const char *text);

/* Whether a function is one of the C library's, above `main` or a thread's own function. */
bool is_runtime_start(const char *function);
/* Whether a stack has FUNCTION_CUT_SHORT as its first frame below the process's name. */
bool stack_is_cut_short(const struct stack *stack);
/*
 * The frames that lie above `main` or `start_thread`, but for a process's name; often none. Where
 * `main` was stripped or left by a tail call, they end with the C library's last.
 */
struct frame_span {
	unsigned int first;
	unsigned int end;
};
struct frame_span stack_start_up(const struct stack *stack);
/* stack_is_cut_short(), unless all that it lacks is the C library's start. */
bool stack_lacks_own_callers(const struct stack *stack);
