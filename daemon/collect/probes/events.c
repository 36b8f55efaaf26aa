// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/events.h"

#include "base/text.h"

struct events {
	struct ebpf_context *ebpf;
	event_reader *read;
	struct ring_buffer *ring;
	GString *detail;
};

static int take_record(void *context, void *record, size_t bytes G_GNUC_UNUSED)
{
	const struct events *events = context;
	struct event event = {};

	g_string_assign(events->detail, "{");
	events->read(events->ebpf, record, events->detail, &event);
	events->detail->str[events->detail->len - 1] = '}';
	event.detail = events->detail->str;
	sampler_event(events->ebpf->collector->sampler, &event);
	return 0;
}

static void events_sample(void *data)
{
	ring_buffer__consume(((struct events *)data)->ring);
}

static void events_free(void *data)
{
	struct events *events = data;

	ring_buffer__free(events->ring);
	g_string_free(events->detail, true);
	g_free(events);
}

void events_follow(struct ebpf_context *ebpf, enum shared_map ring, event_reader *read)
{
	struct events *events = collector_own(ebpf->collector, NEW(struct events, 1), events_free);

	*events = (struct events){ ebpf, read, .detail = g_string_new(NULL) };
	events->ring = ring_buffer__new(ebpf->maps[ring].fd, take_record, events, NULL);
	if (events->ring)
		collector_add_step(ebpf->collector, events_sample, events);
	else
		log_warn("cannot read %s, so they will be lost: %s", ebpf->maps[ring].name,
			 strerror(errno));
}

static void add_key(GString *detail, const char *key)
{
	text_append_json(detail, key);
	g_string_append_c(detail, ':');
}

void detail_add_text(GString *detail, const char *key, const char *text)
{
	add_key(detail, key);
	text_append_json(detail, text);
	g_string_append_c(detail, ',');
}

void detail_add_number(GString *detail, const char *key, uint64_t number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64 ",", number);
	add_key(detail, key);
	g_string_append(detail, digits);
}

struct comm event_comm(const char name[COMM_BYTES])
{
	struct comm comm = {};
	const char *bad;

	memcpy(comm.text, name, COMM_BYTES - 1);
	while (!g_utf8_validate(comm.text, -1, &bad))
		comm.text[bad - comm.text] = '?';
	return comm;
}
