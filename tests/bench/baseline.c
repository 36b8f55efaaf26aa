// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: baseline faults|offcpu|threads
 *
 * Times page faults on the hooks that reclaimscope would use, or every sleep, with hash maps.
 * Or reads each thread's CPU time once a second. It runs until a signal ends it.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "baseline.skel.h"

enum method {
	FAULT_TRACEPOINTS,
	FAULT_FUNCTION,
	OFF_CPU,
	THREADS
};

static enum method method_of(const struct bpf_program *program)
{
	if (strcmp(bpf_program__name(program), "offcpu") == 0)
		return OFF_CPU;
	if (bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
		return THREADS;
	return bpf_program__expected_attach_type(program) == BPF_TRACE_RAW_TP ? FAULT_TRACEPOINTS
									      : FAULT_FUNCTION;
}

/* Returns the last link, or NULL if the kernel refuses the programs. */
static struct bpf_link *attach(enum method method)
{
	struct bpf_link *link = NULL;
	size_t size;
	const void *bytes = baseline_bpf__elf_bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);
	struct bpf_program *program;

	if (!object)
		return NULL;
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, method_of(program) == method);
	if (bpf_object__load(object) < 0) {
		bpf_object__close(object);
		return NULL;
	}
	bpf_object__for_each_program(program, object)
		if (bpf_program__autoload(program) && !(link = bpf_program__attach(program)))
			err(1, "cannot attach %s", bpf_program__section_name(program));
	return link;
}

static void visit_threads(const struct bpf_link *link)
{
	for (int fd; link && (fd = bpf_iter_create(bpf_link__fd(link))) >= 0; sleep(1))
		if (read(fd, &(char){ 0 }, 1) < 0 || close(fd) < 0)
			break;
	err(1, "cannot visit the threads");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: baseline faults|offcpu|threads");
	libbpf_set_print(NULL);
	if (strcmp(argv[1], "threads") == 0)
		visit_threads(attach(THREADS));
	if (strcmp(argv[1], "offcpu") == 0 ? !attach(OFF_CPU)
					   : !attach(FAULT_TRACEPOINTS) && !attach(FAULT_FUNCTION))
		errx(1,
		     "cannot attach: this needs root, and for faults tracepoints or fentry around them");
	pause();
	return 0;
}
