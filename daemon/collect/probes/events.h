/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events that programs put in a ring buffer, and that wait there for the next sample. */
#pragma once

#include "collect/probes/ebpf.h"

/* Appends the members of the JSON object to `detail`, and fills in the rest of `event`. */
typedef void event_reader(struct ebpf_context *ebpf, const void *record, GString *detail,
			  struct event *event);

/* Adds a step that makes an event of each record in a ring. */
void events_follow(struct ebpf_context *ebpf, enum shared_map ring, event_reader *read);

/* Appends `"key":"text",` or, for NULL, `"key":null,`. */
void detail_add_text(GString *detail, const char *key, const char *text);
void detail_add_number(GString *detail, const char *key, uint64_t number);

/* A process name as UTF-8, which the kernel's may not be: it cuts names at any byte. */
struct comm {
	char text[COMM_BYTES];
};

struct comm event_comm(const char name[COMM_BYTES]);
