// SPDX-License-Identifier: GPL-2.0-or-later
/* Reclaim and compaction. */
#include "collect/cgroup/cgroups.h"
#include "collect/probes/events.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "collect/probes/rollup.h"
#include "collect/probes/stall_events.h"
#include "pages.skel.h"
#include "reclaim.skel.h"
#include "sleeps.skel.h"

enum {
	STALLS,
	KSWAPD_TIME,
	PAGES,
	KEPT,
	SHRINKERS,
	THROTTLING,
	COMPACTION,
	PENALTIES,
	WAITS,
	PROBES
};

static const char *name_process(struct ebpf_context *ebpf G_GNUC_UNUSED, const union label *label)
{
	static _Thread_local struct comm comm;

	if (label->number == LABEL_RECORDER)
		return RECORDER_NAME;
	comm = event_comm(label->comm);
	return comm.text;
}

static const char *name_shrinker(struct ebpf_context *ebpf, const union label *label)
{
	return ebpf_symbol(ebpf, label->number);
}

static const char *name_reason(struct ebpf_context *ebpf G_GNUC_UNUSED, const union label *label)
{
	static const char *const reasons[] = { "writeback", "isolated", "noprogress", "congested" };

	return label->number < G_N_ELEMENTS(reasons) ? reasons[label->number] : "";
}

static const char *name_priority(struct ebpf_context *ebpf G_GNUC_UNUSED, const union label *label)
{
	static _Thread_local char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, label->number);
	return text;
}

#define STALL(family, name)                                                                        \
	{                                                                                          \
		family, { name ".count", name ".ns", name ".pages" }, name, name_process           \
	}

static const struct family_metrics families[] = {
	STALL(STALL_DIRECT, "reclaim.direct"),
	STALL(STALL_MEMCG, "reclaim.memcg"),
	STALL(STALL_NODE, "reclaim.node"),
	{ STALL_COMPACT,
	  { "compact.direct.count", "compact.direct.ns" },
	  "compact.direct",
	  name_process },
	{ STALL_HIGH, { "memory_high.count", "memory_high.ns" }, "memory_high", name_process },
	{ STALL_WAIT, { "reclaim.wait.count", "reclaim.wait.ns" }, "reclaim.wait", name_process },
	{ RECLAIM_PROACTIVE,
	  { "reclaim.proactive.count", "reclaim.proactive.ns", "reclaim.proactive.pages" },
	  .name_label = name_process },
	{ COMPACT_BACKGROUND, { "compact.background.count", "compact.background.ns" } },
	{ KSWAPD_WAKE, { "reclaim.kswapd.count" } },
	{ KSWAPD_RUN, { [VALUE_NS] = "reclaim.kswapd.ns" }, "reclaim.kswapd" },
	{ KSWAPD_PAGES, { [VALUE_DONE] = "reclaim.kswapd.pages" } },
	{ PAGES_ANON, { [VALUE_DONE] = "reclaim.reclaimed.anon", "reclaim.scanned.anon" } },
	{ PAGES_FILE, { [VALUE_DONE] = "reclaim.reclaimed.file", "reclaim.scanned.file" } },
	{ PAGES_AT_LIMIT, { [VALUE_DONE] = "reclaim.limit.reclaimed", "reclaim.limit.scanned" } },
	{ SLAB,
	  { "reclaim.slab.count", "reclaim.slab.ns", "reclaim.slab.objects",
	    "reclaim.slab.scanned" },
	  .name_label = name_shrinker },
	{ THROTTLE,
	  { "reclaim.throttle.count", "reclaim.throttle.ns" },
	  .name_label = name_reason },
	{ KEPT_IN_USE,
	  { "reclaim.stat.ref_keep", "reclaim.stat.activate", "reclaim.stat.unmap_fail" } },
	{ KEPT_DIRTY,
	  { "reclaim.stat.dirty", "reclaim.stat.unqueued_dirty", "reclaim.stat.writeback",
	    "reclaim.stat.immediate" } },
	{ SCAN_PRIORITY,
	  { "reclaim.priority.batches", [VALUE_DONE] = "reclaim.priority.sum" },
	  .name_label = name_priority },
	{},
};

#define STALL_PROGRAMS "direct_end direct_begin ?memcg_end ?memcg_begin kswapd_wake node_end "

static const struct {
	const char *name;
	struct method methods[3];
	enum family families[5];
	object_bytes *object; /* if not reclaim.bpf.c */
} plans[PROBES] = {
	[STALLS] = { "reclaim",
		     { { "tracepoint", STALL_PROGRAMS "node_begin" } },
		     { STALL_DIRECT, STALL_MEMCG, STALL_NODE, RECLAIM_PROACTIVE, KSWAPD_WAKE } },
	[KSWAPD_TIME] = { "kswapd_time",
			  { { "tracepoint", "kswapd_end kswapd_begin" },
			    { "fexit", "kswapd_exit kswapd_begin" } },
			  { KSWAPD_RUN } },
	[PAGES] = { "reclaim_pages",
		    { { "tracepoint", "isolated shrunk" } },
		    { PAGES_ANON, PAGES_FILE, PAGES_AT_LIMIT, KSWAPD_PAGES },
		    pages_bpf__elf_bytes },
	[KEPT] = { "reclaim_kept",
		   { { "tracepoint", "kept" } },
		   { KEPT_IN_USE, KEPT_DIRTY, SCAN_PRIORITY } },
	[SHRINKERS] = { "slab", { { "tracepoint", "slab_end slab_begin" } }, { SLAB } },
	[THROTTLING] = { "throttle", { { "tracepoint", "throttled" } }, { THROTTLE } },
	[COMPACTION] = { "compact",
			 { { "tracepoint", "compact_end compact_begin" } },
			 { STALL_COMPACT, COMPACT_BACKGROUND } },
	[PENALTIES] = { "memory_high",
			{ { "fentry", "penalty_exit penalty_enter" },
			  { "tracepoint", "penalty_end penalty_begin" } },
			{ STALL_HIGH },
			sleeps_bpf__elf_bytes },
	[WAITS] = { "reclaim_wait",
		    { { "fentry", "wait_exit wait_enter" } },
		    { STALL_WAIT },
		    sleeps_bpf__elf_bytes },
};

/* For a kernel whose nodes have a `reclaim` file. */
static const struct method node_request_methods[] = {
	{ "tracepoint", STALL_PROGRAMS "node_or_request_begin" },
	{},
};

static const struct method without_memory_high[] = {
	{ "none", .unfit = "cgroup v1 has no memory.high" },
	{},
};

/* For a kernel whose MGLRU does not call the two tracepoints. */
static const struct method early_mglru_methods[] = {
	{ "tracepoint+fentry", "isolated shrunk evict_exit isolate_exit isolate_enter" },
	{ "tracepoint", "isolated shrunk" },
	{},
};

struct reclaim {
	struct ebpf_context *ebpf;
	struct probe *probes[PROBES];
	struct rollup *rollup;
};

static void measure(const struct reclaim *reclaim, size_t probe, bool measured)
{
	for (size_t i = 0; i < G_N_ELEMENTS(plans->families) && plans[probe].families[i]; i++)
		rollup_measure(reclaim->rollup, plans[probe].families[i], measured);
}

/* Linux 6.7 made MGLRU call the tracepoints, and also dropped the field isolate_mode. */
static bool has_early_mglru(const struct ebpf_context *ebpf)
{
	return kernel_has_member(ebpf->types, BTF_KIND_STRUCT, "lruvec", "lrugen") &&
	       kernel_has_member(ebpf->types, BTF_KIND_STRUCT,
				 "trace_event_raw_mm_vmscan_lru_isolate", "isolate_mode");
}

static void measure_unless(const struct reclaim *reclaim, size_t probe, const char *blindness)
{
	measure(reclaim, probe, reclaim->probes[probe] && !blindness);
	probe_report_idle(reclaim->probes[probe], blindness);
}

/* The step for an early MGLRU: what only the tracepoints tell is measured only while it is off. */
static void follow_mglru_switch(void *state)
{
	const struct reclaim *reclaim = state;
	const bool is_on = reclaim->ebpf->shared->mglru_on;

	measure_unless(reclaim, KEPT,
		       is_on ? "MGLRU has no tracepoint for this before Linux 6.7" : NULL);
	if (reclaim->probes[PAGES] && probe_method(reclaim->probes[PAGES]))
		measure_unless(reclaim, PAGES,
			       is_on ? "this kernel's MGLRU shows its pages only to function probes"
				     : NULL);
}

static const struct method *methods_of(const struct ebpf_context *ebpf, size_t probe)
{
	if (probe == STALLS && kernel_has(ebpf->types, BTF_KIND_FUNC, REQUEST_FUNCTION))
		return node_request_methods;
	if (probe == PAGES && has_early_mglru(ebpf))
		return early_mglru_methods;
	if (probe == PENALTIES && cgroups_version(ebpf->collector->cgroups) == 1)
		return without_memory_high;
	return plans[probe].methods;
}

static void reclaim_open(struct collector *collector)
{
	struct reclaim *reclaim = COLLECTOR_NEW(collector, struct reclaim);
	struct ebpf_context *ebpf = reclaim->ebpf = collector->ebpf;
	const bool early_mglru = has_early_mglru(ebpf);

	for (size_t i = 0; i < PROBES; i++)
		reclaim->probes[i] =
			probe_open(ebpf, plans[i].name, plans[i].object ?: reclaim_bpf__elf_bytes,
				   methods_of(ebpf, i));
	if (ebpf->unusable)
		return;
	reclaim->rollup = rollup_new(ebpf, reclaim_metrics, families);
	for (size_t i = 0; i < PROBES; i++)
		measure(reclaim, i, reclaim->probes[i]);
	if (early_mglru)
		collector_add_step(collector, follow_mglru_switch, reclaim);
	collector_add_step(collector, rollup_sample, reclaim->rollup);
	stall_events_follow(ebpf);
}

const struct source reclaim_source = { "reclaim", reclaim_metrics, reclaim_open };
