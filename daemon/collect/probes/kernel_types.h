/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The few of the kernel's types that one BPF object refers to. libbpf searches all the types that
 * it is given for each of the object's, and with the whole kernel's that is a third of the start.
 */
#pragma once

#include <bpf/btf.h>

#include "base/base.h"

struct kernel_types;

/* `kernel` must outlive it. */
struct kernel_types *kernel_types_new(const struct btf *kernel);
void kernel_types_free(struct kernel_types *types);

/*
 * Writes a BTF with each struct, union and enum of the kernel that is named as one in `object` is,
 * and all that those contain. Its pointers point to void, as no relocation follows one.
 */
bool kernel_types_write(const struct kernel_types *types, const struct btf *object, int fd);
