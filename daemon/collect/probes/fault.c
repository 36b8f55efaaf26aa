// SPDX-License-Identifier: GPL-2.0-or-later
/* Page faults by kind and cgroup. It samples after vmstat and memcg, whose counts it scales by. */
#include <math.h>

#include "base/lists.h"
#include "collect/probes/fault_methods.h"
#include "collect/probes/fault_scopes.h"
#include "collect/probes/governor.h"
#include "collect/probes/metrics.h"
#include "collect/probes/swap_sources.h"

struct faults {
	struct fault_probes probes;
	struct skipped_hooks skipped; /* up to the last sample */
	struct governor *governor;
	struct rollup *rollup;
	struct fault_scopes *scopes;
	struct swap_sources *swap_sources; /* or NULL */
	GArray *aggregates;
};

static void keep_aggregate(const struct aggregate *aggregate, void *aggregates)
{
	g_array_append_vals(aggregates, aggregate, 1);
}

static struct skipped_hooks take_skipped(struct faults *faults)
{
	const struct skipped_hooks before = faults->skipped;
	const struct skipped_hooks now = faults->skipped = fault_probes_skipped(&faults->probes);

	return (struct skipped_hooks){ fdim(now.timing, before.timing),
				       fdim(now.naming, before.naming),
				       fdim(now.refining, before.refining),
				       fdim(now.steady, before.steady) };
}

static void fault_sample(void *state)
{
	struct faults *faults = state;
	struct window_log log;

	governor_sample(faults->governor, &log);
	rollup_read(faults->rollup, keep_aggregate, g_array_set_size(faults->aggregates, 0));
	fault_scopes_sample(faults->scopes, &log, faults->aggregates, take_skipped(faults));
	if (faults->swap_sources)
		swap_sources_sample(faults->swap_sources, &log);
}

static void fault_open(struct collector *collector)
{
	struct ebpf_context *ebpf = collector->ebpf;
	const struct fault_probes probes = fault_probes_open(ebpf);
	struct probe *swap_sources = swap_sources_open(ebpf, probes.kinds);

	if (!probes.all)
		return;

	struct faults *faults = COLLECTOR_NEW(collector, struct faults);
	const struct governed governed = {
		GROUP_FAULTS,
		BUDGET_HOT - ebpf->budget_taken,
		{ probes.all, probes.kinds, swap_sources },
		fault_counter_new(&collector->options, probes.retries_count),
		ebpf->maps[MAP_WAKEUPS].fd,
		{ collector->options.budget > 0 ? ebpf_memory(ebpf, MAP_FAULT_SLOTS) : NULL,
		  sizeof(struct fault_slot), FAULT_SLOTS },
	};

	faults->probes = probes;
	faults->swap_sources = swap_sources ? swap_sources_new(ebpf, swap_sources) : NULL;
	faults->governor = governor_start(ebpf, &governed);
	faults->rollup = fault_rollup_new(ebpf, probes.kinds);
	faults->scopes = fault_scopes_new(ebpf, faults->rollup, probes.kinds, probes.retries_count);
	faults->aggregates =
		collector_own(collector, ARRAY_OF(struct aggregate), (GDestroyNotify)g_array_unref);
	collector_add_step(collector, fault_sample, faults);
}

const struct source fault_source = { "fault", fault_metrics, fault_open };
