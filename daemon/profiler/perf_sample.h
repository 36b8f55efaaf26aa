/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel is asked to put in a sample, and a compact copy of one. */
#pragma once

#include <linux/perf_event.h>

#include "profiler/unwind.h"

struct perf_sample {
	struct perf_event_header header;
	int32_t pid;
	int32_t tid;
	uint64_t time_ns;
	uint64_t cgroup_id; /* 0 unless it was asked for */
	struct thread_sample thread;
};

/* A record where the kernel wrote it: it may wrap around the end of the ring. */
struct ring_record {
	const char *data;
	size_t ring_bytes; /* a power of two */
	uint64_t at;
};

/* Sets the fields of an event that shape its samples. */
void perf_sample_describe(struct perf_event_attr *attr, size_t stack_bytes, bool cgroup_ids);
/* One block for g_free(), with only so much stack as the kernel could copy, or with none. */
struct perf_sample *perf_sample_copy(struct ring_record record, bool cgroup_ids, bool with_stack);
size_t perf_sample_bytes(const struct perf_sample *sample);
/* Copies the next bytes of any record, and moves on. */
void ring_record_take(struct ring_record *record, void *to, size_t bytes);
