// SPDX-License-Identifier: GPL-2.0-or-later
/* The multi-generational LRU. It samples before reclaim, which needs to know whether it is on. */
#include <time.h>

#include "base/json.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "collect/probes/rollup.h"
#include "collect/text_file.h"
#include "mglru.skel.h"

#define SWITCH_PATH "sys/kernel/mm/lru_gen/enabled"

enum {
	SNAPSHOT,
	AGING,
	EVICTION,
	PROBES
};

enum {
	ANON,
	FILE_PAGES
};

enum {
	/* Each takes up to 14 reads of kernel memory, with preemption off. */
	LRUVECS_PER_PART = 64,
	WALK_STEPS_MAX = 1 << 20,
	WALKS_IN_PARTS = 3, /* then one in a single part, which can't lose its place */
};

/* For the gauges, the places in `struct sums` do not mean what `enum value` says. */
static const struct family_metrics families[] = {
	{ MGLRU_AGING, { "mglru.aging.count", "mglru.aging.ns" }, "mglru.aging" },
	{ MGLRU_EVICT,
	  { "mglru.evict.count", "mglru.evict.ns", "mglru.evict.pages" },
	  "mglru.evict" },
	{ MGLRU_PAGES, { "mglru.gen.anon", "mglru.gen.file" } },
	{ MGLRU_AGE, { "mglru.gen.age_ms" } },
	{ MGLRU_SEQUENCE, { "mglru.seq.max", "mglru.seq.min_anon", "mglru.seq.min_file" } },
	{},
};

struct mglru {
	struct ebpf_context *ebpf;
	struct track *enabled;
	bool on;
	struct probe *probes[PROBES];
	struct rollup *rollup; /* NULL without eBPF */
	uint64_t jiffy_ns;
};

/* Only the lowest bit is the switch; the others choose how it works. Negative for no text. */
static int parse_switch(const char *text)
{
	return text ? (int)(strtoul(text, NULL, 16) & 1) : -1;
}

static void follow_switch(struct mglru *mglru, bool on)
{
	mglru->on = on;
	if (!mglru->rollup)
		return;
	STORE(mglru->ebpf->shared->mglru_on, on);
	for (size_t i = 0; i < PROBES; i++)
		probe_report_idle(mglru->probes[i], on ? NULL : "MGLRU is off; see /" SWITCH_PATH);
}

static void open_probes(struct mglru *mglru, const char *unfit)
{
	static const struct {
		const char *name;
		struct method method;
	} plans[PROBES] = {
		[SNAPSHOT] = { "mglru", { "snapshot", "snapshot" } },
		[AGING] = { "mglru_aging", { "fentry", "aging_exit aging_enter" } },
		[EVICTION] = { "mglru_evict", { "fentry", "evict_exit evict_enter" } },
	};

	for (size_t i = 0; i < PROBES; i++) {
		struct method methods[2] = { plans[i].method };

		methods[0].unfit = unfit ?: ebpf_why_no_lruvecs(mglru->ebpf);
		mglru->probes[i] =
			probe_open(mglru->ebpf, plans[i].name, mglru_bpf__elf_bytes, methods);
	}
}

static size_t generation_count(const struct generations *found)
{
	return MIN(found->max_seq - MIN(found->min_seq[ANON], found->min_seq[FILE_PAGES]) + 1,
		   GENERATIONS);
}

static const char *const age_labels[GENERATIONS] = { "0", "1", "2", "3" };

static void put_pages(const struct mglru *mglru, const struct generations *found, const char *scope)
{
	for (size_t age = 0; age < generation_count(found); age++) {
		const struct sums pages = { { found->pages[age][ANON],
					      found->pages[age][FILE_PAGES] } };

		rollup_put(mglru->rollup,
			   &(struct row_key){ MGLRU_PAGES, scope, found->node, age_labels[age] },
			   &pages, 1);
		rollup_put(mglru->rollup, &(struct row_key){ MGLRU_PAGES, scope, NO_NODE, "" },
			   &pages, 1);
	}
}

static void put_ages(const struct mglru *mglru, const struct generations *found, const char *scope)
{
	const struct sums sequence = { { found->max_seq, found->min_seq[ANON],
					 found->min_seq[FILE_PAGES] } };

	rollup_put(mglru->rollup, &(struct row_key){ MGLRU_SEQUENCE, scope, found->node, "" },
		   &sequence, 1);
	for (size_t age = 0; age < generation_count(found); age++)
		rollup_put(
			mglru->rollup,
			&(struct row_key){ MGLRU_AGE, scope, found->node, age_labels[age] },
			&(struct sums){ { found->age_jiffies[age] * mglru->jiffy_ns / NS_PER_MS } },
			1);
}

/* Pages add up over descendants and removed cgroups. Ages and sequence numbers can't. */
static void put_generations(const struct mglru *mglru, const struct generations *found)
{
	struct cgroup_lookup *lookup = mglru->ebpf->cgroup_lookup;
	const struct cgroup *cgroup = cgroups_find(mglru->ebpf->collector->cgroups, found->cgroup);

	for_each(const char *, scope, cgroup_lookup_scopes(lookup, found->cgroup))
		if (cgroup_lookup_exists(lookup, scope))
			put_pages(mglru, found, scope);
	if (found->is_root)
		put_ages(mglru, found, SCOPE_SYSTEM);
	if (cgroup && cgroup->kept && !cgroup->removed)
		put_ages(mglru, found, cgroup->scope);
}

/* Returns an enum walk_outcome, or a negative errno. */
static int walk_cgroups(const struct mglru *mglru, uint64_t steps_per_part)
{
	int outcome = WALK_PAUSED;

	mglru->ebpf->shared->walk = (struct memcg_walk){};
	for (uint64_t steps = 0; outcome == WALK_PAUSED && steps < WALK_STEPS_MAX;
	     steps += steps_per_part)
		outcome = probe_run(mglru->probes[SNAPSHOT], "snapshot", steps_per_part);
	return outcome;
}

/* Returns how many `generations` it has filled in. */
static uint32_t take_snapshot(const struct mglru *mglru)
{
	const struct shared *shared = mglru->ebpf->shared;
	int outcome = WALK_LOST;

	for (int walks = 0; outcome == WALK_LOST; walks++)
		outcome = walk_cgroups(mglru, walks < WALKS_IN_PARTS
						      ? MAX(LRUVECS_PER_PART / shared->nodes, 1)
						      : WALK_STEPS_MAX);
	return outcome < 0 ? 0 : shared->walk.found;
}

static void sample_generations(const struct mglru *mglru)
{
	const struct generations *found = ebpf_memory(mglru->ebpf, MAP_GENERATIONS);
	const uint32_t count = found ? take_snapshot(mglru) : 0;

	for (uint32_t i = 0; i < count; i++)
		put_generations(mglru, &found[i]);
}

static void mglru_sample(void *state, const char *switch_text)
{
	struct mglru *mglru = state;
	const bool was_on = mglru->on;
	const int on = parse_switch(switch_text);

	if (on < 0)
		track_put_unknown(mglru->enabled);
	else
		track_put(mglru->enabled, on);
	if (on >= 0 && on != was_on) {
		json_bool(collector_event_begin(mglru->ebpf->collector), "enabled", on);
		collector_event_end(mglru->ebpf->collector, (struct event){ "mglru" });
		follow_switch(mglru, on);
	}
	if (!mglru->rollup)
		return;

	/* Passes are measured in a sample if MGLRU was on at its start or at its end. */
	rollup_measure(mglru->rollup, MGLRU_AGING, mglru->probes[AGING] && (was_on || mglru->on));
	rollup_measure(mglru->rollup, MGLRU_EVICT,
		       mglru->probes[EVICTION] && (was_on || mglru->on));
	for (enum family family = MGLRU_PAGES; family <= MGLRU_SEQUENCE; family++)
		rollup_measure(mglru->rollup, family, true);
	if (mglru->probes[SNAPSHOT] && mglru->on)
		sample_generations(mglru);
	rollup_sample(mglru->rollup);
}

static void mglru_open(struct collector *collector)
{
	struct mglru *mglru = COLLECTOR_NEW(collector, struct mglru);
	const int on = parse_switch(text_file_read_once(collector, SWITCH_PATH));
	struct timespec jiffy;

	mglru->ebpf = collector->ebpf;
	open_probes(mglru, on < 0 ? "this kernel has no MGLRU (CONFIG_LRU_GEN)" : NULL);
	if (on < 0)
		return;
	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	mglru->jiffy_ns = jiffy.tv_nsec;
	mglru->enabled = sampler_track_whole(
		collector->sampler, probe_metric(mglru_metrics, "mglru.enabled"), SCOPE_SYSTEM);
	if (!mglru->ebpf->unusable)
		mglru->rollup = rollup_new(mglru->ebpf, mglru_metrics, families);
	follow_switch(mglru, on);
	text_file_follow(collector, collector->options.root, SWITCH_PATH, mglru_sample, mglru);
}

const struct source mglru_source = { "mglru", mglru_metrics, mglru_open };
