/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running kernel has. `kind` is a BTF_KIND_*. With a NULL `btf`, the answer is no. */
#pragma once

#include <bpf/btf.h>

#include "base/base.h"

bool kernel_has(const struct btf *btf, int kind, const char *name);
/* A field of a struct, or a value of an enum. */
bool kernel_has_member(const struct btf *btf, int kind, const char *type, const char *member);
