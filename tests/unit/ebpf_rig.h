/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rig with real BPF programs, which the test runs in place of the kernel's hooks. */
#pragma once

#include "source_rig.h"

#include <sys/stat.h>

#include "collect/probes/probe.h"

#define LOST(what)                                                                                 \
	"SELECT sum(value) FROM samples WHERE metric = 'self.lost' AND label = '" what "'"

static struct probe *kernel;

static inline uint64_t make_cgroup(const char *path)
{
	g_autofree char *directory = g_build_filename("sys/fs/cgroup", path, NULL);
	g_autofree char *file = g_build_filename(directory, "memory.stat", NULL);
	struct stat status;

	rig_write(file, "");
	assert_int_equal(stat(rig_path(directory), &status), 0);
	return status.st_ino;
}

/* Skips the test where BPF can't be used. */
static inline void rig_open_context(void)
{
	rig_write("proc/self/mountinfo", "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
	rig_write("sys/fs/cgroup/cgroup.controllers", "memory\n");
	rig_write("sys/kernel/placeholder", "");
	assert_int_equal(symlink("/sys/kernel/btf", rig_path("sys/kernel/btf")), 0);
	rig_open("ebpf");
	unlink(rig_path("sys/kernel/btf"));
	if (rig.collector->ebpf->unusable) {
		print_message("%s\n", rig.collector->ebpf->unusable);
		skip();
	}
}

static inline void rig_open_ebpf(object_bytes *object, const char *programs)
{
	rig_open_context();
	assert_ok(probe_load(rig.collector->ebpf, object, &(struct method){ .programs = programs },
			     &kernel));
}

static inline int happen(const char *program, uint64_t argument)
{
	const int result = probe_run(kernel, program, argument);

	assert_true(result >= 0);
	return result;
}

/* A source needs the kernel's types to open, and each sample frees them. */
static inline void rig_use_btf(struct btf *btf)
{
	kernel_types_free(rig.collector->ebpf->types);
	rig.collector->ebpf->types = kernel_types_new(btf);
}

static inline void open_with_btf(const struct source *source)
{
	rig_use_btf(btf__load_vmlinux_btf());
	source->open(rig.collector);
}
