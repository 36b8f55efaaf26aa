// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which memory cgroups are read at a sample. A busy one is read in full. A quiet one goes on a
 * shelf, and is asked only for its signs of activity; not even for those while its parent's, which
 * include them, are still.
 *
 * What moves no sign, such as another cgroup's writing to its page cache, is found when its turn
 * comes to have all of its files checked. Every cgroup's comes at the end of a phase. So such a
 * change can be late within its phase, and is lost only if it is undone or the cgroup removed
 * first.
 */
#include "collect/cgroup/memcg_files.h"

/* Longer than the 2 s by which memory.stat may lag. */
#define QUIET_NS (10 * NS_PER_S)
#define TURN_EVERY_NS (60 * NS_PER_S)

enum {
	/* At least, so on a small machine each cgroup has one in every sample. */
	TURNS_PER_SAMPLE = 32,
};

struct memcg {
	struct collector *collector;
	struct memcg_files *files;
	GHashTable *groups; /* by `struct cgroup *` */
	uint64_t samples;
	uint64_t next_turn; /* an index in the list of cgroups */
};

static uint64_t samples_in(const struct memcg *memcg, uint64_t ns)
{
	return (ns - 1) / memcg->collector->options.interval_ns + 1;
}

/* The files that a cgroup on its shelf must be asked for in this sample, even out of its turn. */
static enum file_set files_to_watch(const struct group *group)
{
	if (group->may_drift)
		return FILES_ALL;
	if (group->parent && group->parent->is_still)
		return FILES_NONE;
	return group_has_signs(group) ? FILES_SIGNS : FILES_ALL;
}

static bool stays_on_shelf(const struct memcg *memcg, struct group *group, bool has_turn)
{
	const enum file_set watched =
		cgroups_all(memcg->collector->cgroups)->len <= TURNS_PER_SAMPLE
			? FILES_ALL
			: files_to_watch(group);

	group->is_still = watched == FILES_NONE || group_has_signs(group);
	return group_is_unchanged(group, has_turn ? FILES_ALL : watched, watched);
}

static void sample_group(const struct memcg *memcg, struct group *group, bool has_turn)
{
	/* At the start all go on shelves, one by one: the tracks of thousands would not fit. */
	const bool is_first = !memcg->samples && !group->cgroup->fresh;

	if (group->shelf && stays_on_shelf(memcg, group, has_turn))
		return;
	/* Markers may come at any rate. */
	group->quiet_samples += !memcg->collector->ends_phase;
	group_put(group, is_first ? FILES_NONE : FILES_ALL);
	if (is_first || group->quiet_samples >= samples_in(memcg, QUIET_NS))
		group_shelve(group);
}

static struct group *group_of(struct memcg *memcg, const struct cgroup *cgroup)
{
	struct group *group = g_hash_table_lookup(memcg->groups, cgroup);

	if (!group) {
		group = group_new(memcg->files, cgroup,
				  g_hash_table_lookup(memcg->groups, cgroup->parent));
		g_hash_table_insert(memcg->groups, (void *)cgroup, group);
	}
	return group;
}

static void memcg_sample(void *state)
{
	struct memcg *memcg = state;
	/* The second sample is the first that can tell which are quiet. */
	const bool checks_all = memcg->collector->ends_phase || memcg->samples == 1;
	const GPtrArray *all = cgroups_all(memcg->collector->cgroups);
	const uint64_t turns =
		MAX(TURNS_PER_SAMPLE, all->len / samples_in(memcg, TURN_EVERY_NS) + 1);
	const uint64_t first = memcg->next_turn < all->len ? memcg->next_turn : 0;

	for (uint64_t i = 0; i < all->len; i++) {
		const struct cgroup *cgroup = all->pdata[i];

		if (cgroup->removed)
			g_hash_table_remove(memcg->groups, cgroup);
		else
			sample_group(memcg, group_of(memcg, cgroup),
				     checks_all || (i >= first && i < first + turns));
	}
	memcg->next_turn = first + turns;
	memcg->samples++;
}

static void memcg_open(struct collector *collector)
{
	static const struct probe_status by_version[] = {
		{ "memcg", PROBE_UNAVAILABLE,
		  .reason = "no mounted cgroup hierarchy has the memory controller" },
		{ "memcg", PROBE_ON, "cgroup v1",
		  "cgroup v1 counts no pages scanned or reclaimed, and no pressure" },
		{ "memcg", PROBE_ON, "cgroup v2" },
	};
	const int version = cgroups_version(collector->cgroups);

	if (collector_switched_off(collector, "memcg"))
		return;
	collector_report(collector, &by_version[version]);
	if (!version)
		return;

	struct memcg *memcg = COLLECTOR_NEW(collector, struct memcg);

	memcg->collector = collector;
	memcg->files = memcg_files_new(collector);
	memcg->groups =
		collector_own_table(collector, g_hash_table_new_full(NULL, NULL, NULL, group_free));
	collector_add_step(collector, memcg_sample, memcg);
}

const struct source memcg_source = { "memcg", memcg_metrics, memcg_open };
