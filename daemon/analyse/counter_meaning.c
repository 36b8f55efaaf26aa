// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/counter_meaning.h"

#include "analyse/run/probes.h"
#include "base/lists.h"
#include "collect/environment/counters.h"
#include "store/runs.h"
#include "store/samples.h"

static bool is_of_a_node(const struct series *series, void *context G_GNUC_UNUSED)
{
	return series->node != NO_NODE;
}

/* The counter took in cgroups' reclaim when it became a statistic of each node. */
static int tell_by_series(struct store *store, const struct run *run, const char **meaning)
{
	const struct series_filter filter = { VMSTAT_PREFIX "*", .accept = is_of_a_node };
	scoped(pick_free) struct pick *pick = pick_new(run);
	g_autoptr(GArray) totals = NULL;
	struct probe_status nodes;

	TRY(probe_status_read(store, run, "node", &nodes));
	if (nodes.state != PROBE_ON)
		return 0;
	pick_add_phase(pick, run->phases->pdata[0]);
	if (run->phases->len > 1)
		pick_add_phase(pick, run_last_phase(run));
	TRY(store_totals(store, pick, &filter, &totals));
	*meaning = totals->len ? PGSCAN_DIRECT_GLOBAL : NULL;
	for_each_value(const struct total, total, totals)
		if (streq(total->series->metric->name, VMSTAT_PREFIX "pgscan_direct"))
			*meaning = PGSCAN_DIRECT_WITH_LIMITS;
	return 0;
}

int counter_meaning_of_pgscan_direct(struct store *store, const struct run *run,
				     const char **meaning)
{
	/* By the runs' UUIDs: it is asked again for each of a run's phases. */
	static GHashTable *known;
	g_autoptr(GPtrArray) environment = NULL;

	known = known ?: by_text_new(NULL);
	if (g_hash_table_lookup_extended(known, run->uuid, NULL, (void **)meaning))
		return 0;
	TRY(store_environment(store, run->id, &environment));
	*meaning = text_intern(pairs_get(environment, COUNTER_PGSCAN_DIRECT));
	if (!*meaning)
		TRY(tell_by_series(store, run, meaning));
	if (*meaning || run->status != RUN_RECORDING)
		g_hash_table_insert(known, (void *)text_intern(run->uuid), (void *)*meaning);
	return 0;
}

int counter_meaning_has_limits(struct store *store, const struct run *run, bool *has_limits)
{
	const char *meaning = NULL;

	TRY(counter_meaning_of_pgscan_direct(store, run, &meaning));
	*has_limits = g_strcmp0(meaning, PGSCAN_DIRECT_WITH_LIMITS) == 0;
	return 0;
}
