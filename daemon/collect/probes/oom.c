// SPDX-License-Identifier: GPL-2.0-or-later
/* OOM kills, as a count and as events. */
#include <unistd.h>

#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/events.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "collect/probes/rollup.h"
#include "oom.skel.h"

static struct event read_kill(struct ebpf_context *ebpf, const void *record, GString *detail)
{
	const struct oom_event *kill = record;

	json_text(detail, "victim", event_comm(kill->comm).text);
	json_uint(detail, "pid", kill->pid);
	json_uint(detail, "rss_bytes", kill->rss_pages * getpagesize());
	json_text(detail, "cgroup", cgroup_lookup_path(ebpf->cgroup_lookup, kill->cgroup));
	json_text(detail, "constraint", kill->limit_cgroup ? "cgroup" : "global");
	json_text(detail, "limit_cgroup",
		  cgroup_lookup_path(ebpf->cgroup_lookup, kill->limit_cgroup));
	return (struct event){ "oom", kill->at_ns };
}

static void oom_open(struct collector *collector)
{
	static const struct method methods[] = {
		{ "tracepoint", "direct_reclaimed ?memcg_reclaimed signal_sent victim_marked" },
		{},
	};
	static const struct family_metrics families[] = { { OOM_KILL, { "oom.kills" } }, {} };

	if (!probe_open(collector->ebpf, "oom", oom_bpf__elf_bytes, methods))
		return;

	struct rollup *rollup = rollup_new(collector->ebpf, oom_metrics, families);

	rollup_measure(rollup, OOM_KILL, true);
	collector_add_step(collector, rollup_sample, rollup);
	events_follow(collector->ebpf, MAP_OOM_EVENTS, read_kill);
}

const struct source oom_source = { "oom", oom_metrics, oom_open };
