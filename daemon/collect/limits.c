// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events for the memory limits of cgroups. They are read only when a cgroup is new or written to.
 */
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/cgroup/cgroups.h"
#include "collect/environment/environment.h"
#include "collect/keys.h"
#include "collect/setting_changes.h"

#define NO_LIMIT "max"

struct group {
	GPtrArray *limits; /* pairs */
	unsigned int writes;
	bool is_being_set_up; /* it is new, and has held no memory */
};

struct limits {
	struct collector *collector;
	GHashTable *groups; /* by `struct cgroup *` */
	struct setting_changes changes;
	GPtrArray *events;
	struct key_metric usage;
};

static const struct metric no_metrics[1];

/* NULL if the cgroup is gone or descriptors are lacking, which would else read as no limits. */
static GPtrArray *read_limits(const struct limits *limits, const struct cgroup *cgroup)
{
	g_autoptr(GPtrArray) pairs = pairs_new();
	g_autofree char *witness = g_build_filename(cgroup->directory, "memory.stat", NULL);

	environment_of_cgroup(cgroup->directory, cgroups_version(limits->collector->cgroups),
			      pairs);

	scoped(close) int fd = open(witness, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : g_steal_pointer(&pairs);
}

static struct group *group_new(struct limits *limits, const struct cgroup *cgroup)
{
	struct group *group = NEW(struct group, 1);

	group->limits = read_limits(limits, cgroup);
	group->writes = cgroup->writes;
	group->is_being_set_up = cgroup->fresh;
	g_hash_table_insert(limits->groups, (void *)cgroup, group);
	return group;
}

static void group_free(void *data)
{
	struct group *group = data;

	g_clear_pointer(&group->limits, g_ptr_array_unref);
	g_free(group);
}

static void read_again(struct limits *limits, const struct cgroup *cgroup, struct group *group)
{
	g_autoptr(GPtrArray) now = read_limits(limits, cgroup);
	g_autofree char *prefix =
		g_strconcat(cgroup->scope, g_str_has_suffix(cgroup->scope, "/") ? "" : "/", NULL);

	if (!now)
		return;
	group->writes = cgroup->writes;
	if (group->limits && !group->is_being_set_up)
		setting_changes_find(&limits->changes, prefix, group->limits, now, NO_LIMIT,
				     limits->events);
	g_clear_pointer(&group->limits, g_ptr_array_unref);
	group->limits = g_steal_pointer(&now);
}

/*
 * A container's first process may be moved in just before the limits are written. So the sample
 * that finds a cgroup doesn't end its setting up, unless that sample ends a phase.
 */
static void follow_setting_up(const struct limits *limits, const struct cgroup *cgroup,
			      struct group *group)
{
	uint64_t bytes;

	if (!group->is_being_set_up || (cgroup->fresh && !limits->collector->ends_phase))
		return;
	group->is_being_set_up = sampler_peek(limits->collector->sampler, &limits->usage.metric,
					      cgroup->scope, &bytes) &&
				 !bytes;
}

static void follow_cgroups(struct limits *limits)
{
	for_each(const struct cgroup *, cgroup, cgroups_all(limits->collector->cgroups)) {
		if (!cgroup->kept)
			continue;
		if (cgroup->removed) {
			g_hash_table_remove(limits->groups, cgroup);
			continue;
		}

		struct group *group =
			g_hash_table_lookup(limits->groups, cgroup) ?: group_new(limits, cgroup);

		if (group->writes != cgroup->writes)
			read_again(limits, cgroup, group);
		follow_setting_up(limits, cgroup, group);
	}
}

static void limits_sample(void *state)
{
	struct limits *limits = state;

	follow_cgroups(limits);
	if (limits->collector->ends_phase)
		setting_changes_end_phase(&limits->changes, limits->events);
	for_each(const struct pair *, event, limits->events)
		sampler_event(limits->collector->sampler,
			      &(struct event){ event->key, .detail = event->value });
	g_ptr_array_set_size(limits->events, 0);
}

static void limits_free(void *state)
{
	struct limits *limits = state;

	g_hash_table_unref(limits->groups);
	g_ptr_array_unref(limits->events);
	setting_changes_clear(&limits->changes);
	g_free(limits);
}

static void limits_open(struct collector *collector)
{
	struct limits *limits = collector_own(collector, NEW(struct limits, 1), limits_free);

	limits->collector = collector;
	limits->groups = g_hash_table_new_full(NULL, NULL, NULL, group_free);
	limits->events = pairs_new();
	memcg_metric(&(struct key_line){ "current", strlen("current") }, &limits->usage);
	follow_cgroups(limits);
	collector_add_step(collector, limits_sample, limits);
}

const struct source limits_source = { "limits", no_metrics, limits_open };
