// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/stall_events.h"

#include <bpf/bpf.h>

#include "base/units.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/events.h"

/* Less than a second, so that each sample of the default interval takes them. */
#define TAKE_EVERY_NS (900 * NS_PER_MS)

struct stall_events {
	struct ebpf_context *ebpf;
	uint64_t taken_ns;
	struct stall_event stalls[STALL_EVENTS_MAX];
};

static const char *const stall_names[] = {
	[STALL_DIRECT] = "direct",   [STALL_MEMCG] = "memcg",	   [STALL_NODE] = "node",
	[STALL_COMPACT] = "compact", [STALL_HIGH] = "memory_high", [STALL_WAIT] = "wait",
};

static void add_event(struct ebpf_context *ebpf, const struct stall_event *stall)
{
	GString *detail = collector_event_begin(ebpf->collector);
	const bool is_recorder = stall->pid == ebpf->shared->recorder_pid;

	json_text(detail, "task", is_recorder ? RECORDER_NAME : event_comm(stall->comm).text);
	json_uint(detail, "pid", stall->pid);
	json_text(detail, "cgroup", cgroup_lookup_path(ebpf->cgroup_lookup, stall->cgroup));
	if (stall->order == NO_ORDER)
		json_text(detail, "order", NULL);
	else
		json_uint(detail, "order", stall->order);
	json_text(detail, "reclaim", stall_names[stall->family]);
	json_uint(detail, "ns", stall->ns);
	collector_event_end(ebpf->collector, (struct event){ "stall", stall->start_ns + stall->ns,
							     .kernel_stack = stall->stack,
							     .kernel_stack_depth = stall->frames });
}

/* The lengths are cleared first, so that no stall has to beat one that has been taken. */
static size_t take_all(struct stall_events *events)
{
	const int map = events->ebpf->maps[MAP_STALL_EVENTS].fd;
	size_t count = 0;
	uint64_t key;

	for (size_t family = 0; family < STALL_FAMILIES; family++)
		for (size_t i = 0; i < LONGEST_STALLS; i++)
			STORE(events->ebpf->shared->longest_ns[family][i], 0);
	for (int tries = 0; tries < STALL_EVENTS_MAX && !bpf_map_get_next_key(map, NULL, &key);
	     tries++)
		count += !bpf_map_lookup_elem(map, &key, &events->stalls[count]) &&
			 !bpf_map_delete_elem(map, &key);
	return count;
}

static int longest_first(const void *left, const void *right)
{
	const struct stall_event *a = left, *b = right;

	return order_of((double)b->ns, (double)a->ns);
}

static void take_stalls(void *state)
{
	struct stall_events *events = state;
	const uint64_t now_ns = clock_ns();
	bool has_event[STALL_FAMILIES] = {};

	if (!events->ebpf->collector->ends_phase && now_ns - events->taken_ns < TAKE_EVERY_NS)
		return;
	events->taken_ns = now_ns;

	const size_t count = take_all(events);

	qsort(events->stalls, count, sizeof(*events->stalls), longest_first);
	for (size_t i = 0; i < count; i++) {
		bool *has_one = &has_event[events->stalls[i].family - FIRST_STALL];

		if (i < LONGEST_STALLS || !*has_one)
			add_event(events->ebpf, &events->stalls[i]);
		else
			ebpf_lose(events->ebpf, LOST_STALL_EVENT);
		*has_one = true;
	}
}

void stall_events_follow(struct ebpf_context *ebpf)
{
	struct stall_events *events = COLLECTOR_NEW(ebpf->collector, struct stall_events);

	events->ebpf = ebpf;
	collector_add_step(ebpf->collector, take_stalls, events);
}
