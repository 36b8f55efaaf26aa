// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: baseline faults|offcpu
 *
 * Times page faults on the hooks that reclaimscope would use, or every sleep, with hash maps.
 * It runs until a signal ends it.
 */
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "baseline.skel.h"

enum method {
	FAULT_TRACEPOINTS,
	FAULT_FUNCTION,
	OFF_CPU
};

static enum method method_of(const struct bpf_program *program)
{
	if (strcmp(bpf_program__name(program), "offcpu") == 0)
		return OFF_CPU;
	return bpf_program__expected_attach_type(program) == BPF_TRACE_RAW_TP ? FAULT_TRACEPOINTS
									      : FAULT_FUNCTION;
}

static bool attach(enum method method)
{
	size_t size;
	const void *bytes = baseline_bpf__elf_bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);
	struct bpf_program *program;

	if (!object)
		return false;
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, method_of(program) == method);
	if (bpf_object__load(object) < 0) {
		bpf_object__close(object);
		return false;
	}
	bpf_object__for_each_program(program, object)
		if (bpf_program__autoload(program) && !bpf_program__attach(program))
			err(1, "cannot attach %s", bpf_program__section_name(program));
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: baseline faults|offcpu");
	libbpf_set_print(NULL);
	if (strcmp(argv[1], "offcpu") == 0 ? !attach(OFF_CPU)
					   : !attach(FAULT_TRACEPOINTS) && !attach(FAULT_FUNCTION))
		errx(1,
		     "cannot attach: this needs root, and for faults tracepoints or fentry around them");
	pause();
	return 0;
}
