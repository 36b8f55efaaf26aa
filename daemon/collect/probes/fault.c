// SPDX-License-Identifier: GPL-2.0-or-later
/* Page faults by kind and cgroup. It samples after vmstat and memcg, whose counts it scales by. */
#include <math.h>

#include "base/lists.h"
#include "collect/probes/fault_methods.h"
#include "collect/probes/fault_scopes.h"
#include "collect/probes/governor.h"
#include "collect/probes/metrics.h"

struct faults {
	struct fault_probes probes;
	struct skipped_hooks skipped; /* up to the last sample */
	struct governor *governor;
	struct rollup *rollup;
	struct fault_scopes *scopes;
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
}

static void fault_open(struct collector *collector)
{
	struct ebpf_context *ebpf = collector->ebpf;
	const struct fault_probes probes = fault_probes_open(ebpf);

	if (!probes.all)
		return;

	struct faults *faults = COLLECTOR_NEW(collector, struct faults);

	faults->probes = probes;
	faults->governor =
		governor_start(ebpf, GROUP_FAULTS, probes.all, probes.kinds,
			       fault_counter_new(&collector->options, probes.retries_count));
	faults->rollup = fault_rollup_new(ebpf, probes.kinds);
	faults->scopes = fault_scopes_new(ebpf, faults->rollup, probes.kinds, probes.retries_count);
	faults->aggregates =
		collector_own(collector, ARRAY_OF(struct aggregate), (GDestroyNotify)g_array_unref);
	collector_add_step(collector, fault_sample, faults);
}

const struct source fault_source = { "fault", fault_metrics, fault_open };
