/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events that programs put in a ring buffer, and that wait there for the next sample. */
#pragma once

#include "base/json.h"
#include "collect/probes/ebpf.h"

/* Adds the members of the event's JSON object to `detail`, and returns the rest of the event. */
typedef struct event event_reader(struct ebpf_context *ebpf, const void *record, GString *detail);

/* Adds a step that makes an event of each record in a ring. */
void events_follow(struct ebpf_context *ebpf, enum shared_map map, event_reader *read);

/*
 * A process name as UTF-8, which the kernel's may not be: it cuts names at any byte. It is never
 * RECORDER_NAME.
 */
struct comm {
	char text[COMM_BYTES];
};

struct comm event_comm(const char name[COMM_BYTES]);
