/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A probe is a set of BPF programs that measure one thing. Each is loaded by itself, so one that
 * the kernel refuses never stops another.
 */
#pragma once

#include "collect/probes/ebpf.h"
#include "collect/probes/kernel_types.h"

/* NAME_bpf__elf_bytes, from a skeleton. */
typedef const void *object_bytes(size_t *size);

/*
 * One way to measure. Programs are attached in the order of their names, so name the one for
 * the end of an event before the one for its start; rare ones come first, while the gate is closed.
 * One with ? before its name is left out if the kernel lacks its hook. A paced one with ~ is rare:
 * most workloads pass its hook so seldom that it had better stay attached between windows.
 */
struct method {
	const char *name;
	const char *programs; /* attached for good; a raw_tp program is only loaded */
	const char *paced;    /* attached and detached by a governor */
	const char *limits;   /* what it can't see, or NULL */
	const char *unfit;    /* why it is not to be tried here, or NULL */
	const char *function; /* for programs on CHOSEN_FUNCTION */
	bool needs_modules;   /* some of its types may be a module's, which makes loading slow */
};

struct probe;

/*
 * Attaches the first method that works, of a list that ends with a nameless one, and reports the
 * probe's status. Returns NULL if none does, or if the probe is switched off. The collector owns
 * it.
 */
struct probe *probe_open(struct ebpf_context *ebpf, const char *name, object_bytes *object,
			 const struct method *methods);
/* The same for one method, with nothing reported. */
int probe_load(struct ebpf_context *ebpf, object_bytes *object, const struct method *method,
	       struct probe **probe);

/* The index of its method in the list. */
size_t probe_method(const struct probe *probe);
/* Reports a working probe as off for now, or with a NULL reason as working again. Accepts NULL. */
void probe_report_idle(const struct probe *probe, const char *reason);

/* Which of the paced programs are attached. */
enum attachment {
	ATTACH_NONE,
	ATTACH_RARE,
	ATTACH_ALL
};

/* One thread at a time; it may block. */
int probe_pace(struct probe *probe, enum attachment attachment);
/* Runs a raw_tp program, and gives what it returns. */
int probe_run(const struct probe *probe, const char *program, uint64_t argument);
/* Runs an iterator, and puts all that it writes in `out`. Several threads may do so at once. */
int probe_iterate(const struct probe *probe, const char *program, GString *out);
/*
 * The same for a task iterator, over the threads of a set of processes, from Linux 6.1 on. An id
 * that is no process's gives nothing. Each holds a descriptor, until a failure. For one thread, and
 * one program of the probe.
 */
int probe_iterate_processes(struct probe *probe, const char *program, GHashTable *pids,
			    GString *out);
/*
 * How often the kernel has skipped one of its programs, because that was running on the CPU already
 * or had been preempted there. Linux tells this from 5.12 on. A NULL `glob` matches all programs.
 */
uint64_t probe_missed_hooks(const struct probe *probe, const char *glob);
/* The descriptor of one of its own maps, or programs; 0 for one that is not to be attached. */
int probe_map(const struct probe *probe, const char *name);
int probe_program(const struct probe *probe, const char *name);
/* Of the clock that probe_pace() opens for the program perf_clock. */
uint64_t probe_clock_period_ns(void);
