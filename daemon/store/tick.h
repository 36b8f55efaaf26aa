/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sampler hands to the store. schema/001_core.sql explains spans, slots and excesses. */
#pragma once

#include "store/sampler.h"
#include "store/samples.h"

/* A value this far from its span's level starts a new span, so that a code fits in 49 bits. */
#define EXCESS_LIMIT (INT64_C(1) << 47)

struct opened_span {
	struct series series;
	uint32_t slot;
	unsigned int coverage_group;
	uint64_t level;
};

/* Spans in consecutive slots that differ only in metric and level, as a cgroup's hundred do. */
struct opened_row {
	struct opened_span first; /* its scope and label are GRefStrings */
	unsigned int count;
};

struct opened_metric {
	const struct metric *metric;
	uint64_t level;
};

struct tick_event {
	uint64_t clock_ns;
	size_t kind; /* offsets in event_text */
	size_t detail;
	size_t stack; /* an index in event_stacks */
	size_t stack_depth;
};

struct tick {
	uint32_t n;
	uint64_t run_clock_ns; /* when its run started */
	struct moment moment;
	GArray *opened;		/* struct opened_row */
	GArray *opened_metrics; /* for each span of those rows */
	GArray *closed;	  /* uint32_t: the slots of the spans that ended with the previous tick */
	GArray *coverage; /* double: that of group 1, 2 and so on */
	GString *changes;
	GArray *events; /* struct tick_event */
	GString *event_text;
	GArray *event_stacks; /* uint64_t */
};

void tick_clear(struct tick *tick);
void tick_open_span(struct tick *tick, const struct opened_span *span);
