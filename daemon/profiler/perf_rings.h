/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Step 1 of profiling: samples every online CPU, and gives one stream of records in time order. */
#pragma once

#include "profiler/perf_sample.h"

struct perf_rings;

struct perf_settings {
	uint64_t period_ns;
	size_t stack_bytes; /* to copy with each sample; 0 to have it chosen, and set */
	bool cgroup_ids;    /* samples end with their v2 cgroup's id; cleared if the kernel can't */
	int children_of;    /* the user code of what this process starts; 0 for the whole machine */
	int wake;	    /* an eventfd, which is written to when many records wait */
	int program;	    /* a BPF program to run if the CPU is in the kernel, or 0, */
	uint64_t program_every; /* at one sample in so many */
};

struct perf_lost {
	struct perf_event_header header;
	uint64_t id;
	uint64_t count;
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
};

struct perf_record {
	uint64_t time_ns;  /* by clock_ns() */
	bool from_samples; /* else from the ring that tells of processes and their mappings */
	struct perf_event_header *header; /* a sample's is that of a struct perf_sample */
};

/* A new array of unsigned int from a list such as "0-11,16-27". */
GArray *perf_parse_cpu_list(const char *text);

/* Fails with the kernel's errno. A thread of its own keeps the rings from filling between reads. */
int perf_rings_open(struct perf_settings *settings, struct perf_rings **rings);
void perf_rings_free(struct perf_rings *rings);
DEFINE_CLEANUP(struct perf_rings *, perf_rings_free);

/* Moves what the kernel has written into the queue, and returns that: `struct perf_record`. */
const GArray *perf_rings_read(struct perf_rings *rings);
/* Drops the queue's first records. */
void perf_rings_drop(struct perf_rings *rings, unsigned int count);
/* Starts on the CPUs that have come online, or come back. Call it after a read. */
void perf_rings_follow_cpus(struct perf_rings *rings);
