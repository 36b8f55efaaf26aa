// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/hook_kinds.h"

#include <bpf/bpf.h>

static const struct hook_kind kinds[] = {
	{ "tp_btf/", "btf_trace_", BTF_KIND_TYPEDEF, "tracepoint", BPF_TRACE_RAW_TP },
	{ "fentry/", "", BTF_KIND_FUNC, "function", BPF_TRACE_FENTRY },
	{ "fexit/", "", BTF_KIND_FUNC, "function", BPF_TRACE_FEXIT },
};

const struct hook_kind *hook_kind_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(bpf_program__section_name(program), kinds[i].section))
			return &kinds[i];
	return NULL;
}

/*
 * libbpf needs no kernel BTF for a program whose target is another program. So the id travels as
 * the descriptor of such a target, and move_id() puts it in its place before the kernel sees it.
 */
int hook_set_id(struct bpf_program *program, int btf_id)
{
	if (bpf_program__set_attach_target(program, btf_id, NULL) < 0)
		return fail_errno("cannot give the program %s its hook",
				  bpf_program__name(program));
	return 0;
}

static int move_id(struct bpf_program *program G_GNUC_UNUSED, struct bpf_prog_load_opts *options,
		   long cookie G_GNUC_UNUSED)
{
	if (options->attach_prog_fd)
		options->attach_btf_id = options->attach_prog_fd;
	options->attach_prog_fd = 0;
	return 0;
}

int hook_kinds_register(void)
{
	static size_t registered;
	LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .prog_prepare_load_fn = move_id);

	for (; registered < G_N_ELEMENTS(kinds); registered++)
		if (libbpf_register_prog_handler(kinds[registered].section, BPF_PROG_TYPE_TRACING,
						 kinds[registered].attach_type, &handler) < 0)
			return fail_errno("cannot set libbpf up");
	return 0;
}
