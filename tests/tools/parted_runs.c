// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a database whose figures have parts that are known by construction. usage: parted_runs DB
 *
 * Runs 1 to 3 have the tag side=a, and runs 4 to 6 side=b. Each has 10 samples of 1 s, in which
 * every series is its number below times the run's factor: 1, 2 and 3 on each side.
 */
#include "base/text.h"
#include "invented.h"

#define ODD "=<b>a\"b',|\033[31m"

enum {
	RUNS = 6,
	SAMPLES = 10,
};

static const struct part {
	const char *metric;
	const char *unit;
	const char *scope;
	int node;
	const char *label;
	uint64_t a, b;	    /* on each side; a part that has 0 has no series */
	unsigned int first; /* the sample in which its series starts */
} parts[] = {
	{ "lru_lock.wait_ns", "ns", SCOPE_SYSTEM, NO_NODE, "", 1000, 1000 },
	{ "lru_lock.wait_ns", "ns", SCOPE_SYSTEM, 0, "", 600, 1000 },
	{ "lru_lock.wait_ns", "ns", SCOPE_SYSTEM, 1, "", 400, 0 },
	{ "lru_lock.wait_ns", "ns", SCOPE_SYSTEM, NO_NODE, "evict_folios", 1000, 700 },
	{ "lru_lock.wait_ns", "ns", SCOPE_SYSTEM, NO_NODE, ODD, 0, 200, 6 },
	{ "lru_lock.wait_ns", "ns", "cgroup:/late", NO_NODE, "", 500, 500, 6 },
	{ "memcg.pgfault", "events", "cgroup:/late", NO_NODE, "", 7, 7 },
	{ "memcg.pgfault", "events", "cgroup:/" ODD, NO_NODE, "", 0, 5 },
	{ "reclaim.direct.ns", "ns", SCOPE_SYSTEM, NO_NODE, "", 300, 300 },
	{ "reclaim.direct.ns", "ns", SCOPE_SYSTEM, NO_NODE, "system", 300, 300 },
	{ "reclaim.memcg.ns", "ns", SCOPE_SYSTEM, NO_NODE, "", 50, 50 },
	{ "reclaim.memcg.ns", "ns", SCOPE_SYSTEM, NO_NODE, "system", 20, 20 },
	{ "reclaim.memcg.ns", "ns", SCOPE_SYSTEM, NO_NODE, "dd", 30, 30 },
	{ "mthp.anon_fault_alloc", "events", SCOPE_SYSTEM, NO_NODE, "", 90, 90 },
	{ "mthp.anon_fault_alloc", "events", SCOPE_SYSTEM, NO_NODE, "2048kB", 90, 80 },
	{ "mthp.anon_fault_alloc", "events", SCOPE_SYSTEM, NO_NODE, "64kB", 0, 10 },
	{ "workload.rss_bytes", "bytes", SCOPE_WORKLOAD, NO_NODE, "", 1000, 1000 },
	{ "workload.rss_bytes", "bytes", SCOPE_WORKLOAD, NO_NODE, "late", 800, 800, 6 },
	/* Of the pages scanned, only one term is counted by node. */
	{ "vmstat.pgscan_anon", "pages", SCOPE_SYSTEM, NO_NODE, "", 40, 40 },
	{ "vmstat.pgscan_anon", "pages", SCOPE_SYSTEM, 0, "", 40, 40 },
	{ "vmstat.pgscan_file", "pages", SCOPE_SYSTEM, NO_NODE, "", 60, 60 },
	/* Likewise of the pages swapped in, whose other term a kernel need not have. */
	{ "vmstat.pswpin", "pages", SCOPE_SYSTEM, NO_NODE, "", 8, 8 },
	{ "vmstat.pswpin", "pages", SCOPE_SYSTEM, 0, "", 8, 8 },
	{ "vmstat.zswpin", "pages", SCOPE_SYSTEM, NO_NODE, "", 3, 3 },
};

static void put_sample(struct sampler *sampler, unsigned int number, unsigned int n)
{
	for (const struct part *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
		const uint64_t value = number < RUNS / 2 ? part->a : part->b;
		const struct metric metric = { part->metric,
					       streq(part->unit, "bytes") ? METRIC_GAUGE
									  : METRIC_COUNTER,
					       part->unit };
		const struct series series = { &metric, part->scope, part->node, part->label };

		if (value && n >= part->first)
			track_put(sampler_track(sampler, &series), value * (number % 3 + 1));
	}
}

static int add_stall(struct store *store, int64_t run_id)
{
	g_autoptr(GString) detail = g_string_new("{\"ns\":5000000,\"pid\":7,\"task\":");

	text_append_json(detail, ODD);
	g_string_append(detail, ",\"cgroup\":");
	text_append_json(detail, "/" ODD);
	g_string_append(detail, ",\"stack\":[\"__traceiter_end\",\"<i>inner\",\"outer\","
				"\"bpf_trampoline_1\",\"outer\",\"entry\"]}");
	return store_event_add(store, run_id, 1, 7250 * NS_PER_MS, "stall", detail->str);
}

static int add_run(struct store *store, unsigned int number)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(tick_free) struct tick *tick = tick_new();
	const struct new_run run = { .name = "parted",
				     .started = 1767225600.0 + 60 * number,
				     .interval_ns = NS_PER_S,
				     .status = RUN_RECORDING };
	int64_t id = 0;

	TRY(store_run_add(store, &run, &id));
	TRY(store_tag_set(store, id, "side", number < RUNS / 2 ? "a" : "b"));
	for (unsigned int n = 0; n <= SAMPLES; n++) {
		put_sample(sampler, number, n);
		sampler_finish(sampler, (n + 1) * NS_PER_S, tick);
		TRY(store_tick_add(store, id, tick, NULL));
	}
	TRY(add_stall(store, id));
	return store_run_end(store, id, RUN_OK, 0);
}

int main(int argc, char **argv)
{
	return invent_main(argc, argv, RUNS, add_run);
}
