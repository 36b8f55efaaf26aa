/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks that the kernel knows by an id in its BTF: tracepoints and functions. */
#pragma once

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/base.h"

/* How a program's section names its hook, and how BTF does. */
struct hook_kind {
	const char *section;
	const char *btf_prefix;
	int btf_kind;
	const char *noun;
	enum bpf_attach_type attach_type;
};

/* NULL for a program of any other kind. */
const struct hook_kind *hook_kind_of(const struct bpf_program *program);

/*
 * Left to find a hook's id itself, libbpf reads all of the kernel's BTF again for each object.
 * After this, which must come before objects are opened, it has to be told by hook_set_id() or
 * bpf_program__set_attach_target().
 */
int hook_kinds_register(void);
int hook_set_id(struct bpf_program *program, int btf_id);
