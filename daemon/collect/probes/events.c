// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/events.h"

struct events {
	struct ebpf_context *ebpf;
	event_reader *read;
};

static int take_record(void *context, void *record, size_t bytes G_GNUC_UNUSED)
{
	const struct events *events = context;
	struct collector *collector = events->ebpf->collector;

	collector_event_end(collector,
			    events->read(events->ebpf, record, collector_event_begin(collector)));
	return 0;
}

static void consume_ring(void *ring)
{
	ring_buffer__consume(ring);
}

static void release_ring(void *ring)
{
	ring_buffer__free(ring);
}

void events_follow(struct ebpf_context *ebpf, enum shared_map map, event_reader *read)
{
	struct events *events = COLLECTOR_NEW(ebpf->collector, struct events);
	struct ring_buffer *ring = ring_buffer__new(ebpf->maps[map].fd, take_record, events, NULL);

	*events = (struct events){ ebpf, read };
	if (ring)
		collector_add_step(ebpf->collector, consume_ring,
				   collector_own(ebpf->collector, ring, release_ring));
	else
		log_warn("cannot read %s, so they will be lost: %s", ebpf->maps[map].name,
			 strerror(errno));
}

struct comm event_comm(const char name[COMM_BYTES])
{
	struct comm comm = {};
	const char *bad;

	memcpy(comm.text, name, COMM_BYTES - 1);
	while (!g_utf8_validate(comm.text, -1, &bad))
		comm.text[bad - comm.text] = '?';
	if (streq(comm.text, RECORDER_NAME))
		comm = (struct comm){ "[recorder]" };
	return comm;
}
