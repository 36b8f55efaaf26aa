/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's BTF, indexed by name. libbpf searches all of it for each name, which is slow. */
#pragma once

#include <bpf/btf.h>

#include "base/base.h"

struct kernel_types;

/* Takes `kernel`, and gives NULL for NULL. */
struct kernel_types *kernel_types_new(struct btf *kernel);
void kernel_types_free(struct kernel_types *types);

/*
 * Writes a BTF with each struct, union and enum of the kernel that is named as one in `object` is,
 * and all that those contain. Its pointers point to void, as no relocation follows one.
 */
bool kernel_types_write(const struct kernel_types *types, const struct btf *object, int fd);

/* What the running kernel has. With NULL for `types`, it has nothing. */

/* The lowest id of a function, typedef, struct, union or enum, or 0. `kind` is a BTF_KIND_*. */
int kernel_find(const struct kernel_types *types, int kind, const char *name);
bool kernel_has(const struct kernel_types *types, int kind, const char *name);
/* A field of a struct, or a value of an enum. */
bool kernel_has_member(const struct kernel_types *types, int kind, const char *type,
		       const char *member);
/* -1 if there is no such function. */
int kernel_argument_count(const struct kernel_types *types, const char *function);
bool kernel_returns_bool(const struct kernel_types *types, const char *function);
/* Whether it is PREEMPT_RT, whose spinlocks sleep. */
bool kernel_is_real_time(const struct kernel_types *types);
