/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds a draft's profile stack by stack, within the limits. */
#pragma once

#include "import/format.h"

enum {
	FRAME_MAX_BYTES = 64 * 1024,
	PERF_MAX_EVENTS = 64, /* in one of perf's files */
};

struct stacks {
	struct import *import;
	struct profile *profile;
	GPtrArray *frames; /* of the stack that is being read */
};

struct stacks *stacks_new(struct import *import);
void stacks_free(struct stacks *stacks);
DEFINE_CLEANUP(struct stacks *, stacks_free);

/* Appends a frame to the current stack. */
int stacks_push(struct stacks *stacks, const char *object, const char *function, bool kernel);
/* The same from perf's names: a path such as /boot/vmlinux, and a symbol with its offset. */
int stacks_push_perf(struct stacks *stacks, char *path, char *symbol, bool kernel);
/* Adds the current stack, root first, and empties it. `cpu_ns` may be NAN. */
int stacks_add(struct stacks *stacks, const char *comm, double weight, double cpu_ns);
/* What a table that was cut short leaves out. Without it every share would come out too high. */
int stacks_add_unlisted(struct stacks *stacks, double weight, double cpu_ns);
/* Makes a draft of the profile, at the end of the file. Fails if it has no samples. */
int stacks_to_draft(struct stacks *stacks, struct draft **draft);

/* Whether perf's event is cpu-clock or task-clock, whose period is CPU time in ns. */
bool stacks_event_is_clock(const char *event);
/* Hybrid CPUs have cpu_core/cycles/ and cpu_atom/cycles/, which make one profile. */
bool stacks_event_is_cycles(const char *event);
/* Either of those. Of several events in a file, the first such is read, or else the first. */
bool stacks_event_is_cpu(const char *event);
