// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/cgroup_lookup.h"

#include <bpf/bpf.h>

#include "probes.h"

enum {
	UNLISTED_DEPTH_MAX = 32
};

struct cgroup_lookup {
	const struct cgroups *cgroups;
	int names;
	GPtrArray *above;     /* what cgroup_lookup_scopes() gave last */
	GPtrArray *unlisted;  /* the scopes below the ancestor that the last find_listed() gave */
	GHashTable *existing; /* scopes, as of this generation of `cgroups`: */
	uint64_t existing_generation;
};

static void lookup_free(void *data)
{
	struct cgroup_lookup *lookup = data;

	g_ptr_array_unref(lookup->above);
	g_ptr_array_unref(lookup->unlisted);
	g_hash_table_unref(lookup->existing);
	g_free(lookup);
}

struct cgroup_lookup *cgroup_lookup_new(struct collector *collector, int names)
{
	struct cgroup_lookup *lookup = NEW(struct cgroup_lookup, 1);

	*lookup = (struct cgroup_lookup){
		.cgroups = collector->cgroups,
		.names = names,
		.above = g_ptr_array_new(),
		.unlisted = g_ptr_array_new_with_free_func(g_free),
		.existing = g_hash_table_new(g_str_hash, g_str_equal),
		.existing_generation = UINT64_MAX,
	};
	return collector_own(collector, lookup, lookup_free);
}

/*
 * The cgroup, or its nearest ancestor, that `cgroups` knows. The scopes of those between go to
 * `unlisted`, outermost first. They are built from the ancestor's scope, since inside a cgroup
 * namespace the kernel's own paths differ from ours.
 */
static const struct cgroup *find_listed(struct cgroup_lookup *lookup, uint64_t id)
{
	struct cgroup_name names[UNLISTED_DEPTH_MAX];
	const struct cgroup *listed;
	size_t depth = 0;

	g_ptr_array_set_size(lookup->unlisted, 0);
	while (!(listed = cgroups_find(lookup->cgroups, id))) {
		if (!id || depth == UNLISTED_DEPTH_MAX ||
		    bpf_map_lookup_elem(lookup->names, &id, &names[depth]) < 0)
			return NULL;
		id = names[depth++].parent;
	}
	for (char *scope = (char *)listed->scope; depth--;) {
		scope = g_build_filename(scope, names[depth].name, NULL);
		g_ptr_array_add(lookup->unlisted, scope);
	}
	return listed;
}

const GPtrArray *cgroup_lookup_scopes(struct cgroup_lookup *lookup, uint64_t cgroup)
{
	const struct cgroup *listed = find_listed(lookup, cgroup);

	g_ptr_array_set_size(lookup->above, 0);
	g_ptr_array_add(lookup->above, SCOPE_SYSTEM);
	for_each(char *, scope, lookup->unlisted)
		if (cgroups_keeps(lookup->cgroups, scope_cgroup_path(scope)))
			g_ptr_array_add(lookup->above, scope);
	for (; listed; listed = listed->parent)
		if (listed->kept)
			g_ptr_array_add(lookup->above, (char *)listed->scope);
	return lookup->above;
}

const char *cgroup_lookup_path(struct cgroup_lookup *lookup, uint64_t cgroup)
{
	const struct cgroup *listed = find_listed(lookup, cgroup);
	const char *scope = listed ? listed->scope : NULL;

	if (lookup->unlisted->len)
		scope = lookup->unlisted->pdata[lookup->unlisted->len - 1];
	return scope ? scope_cgroup_path(scope) : NULL;
}

bool cgroup_lookup_exists(struct cgroup_lookup *lookup, const char *scope)
{
	if (lookup->existing_generation != cgroups_generation(lookup->cgroups)) {
		lookup->existing_generation = cgroups_generation(lookup->cgroups);
		g_hash_table_remove_all(lookup->existing);
		g_hash_table_add(lookup->existing, SCOPE_SYSTEM);
		for_each(const struct cgroup *, cgroup, cgroups_all(lookup->cgroups))
			if (!cgroup->removed)
				g_hash_table_add(lookup->existing, (char *)cgroup->scope);
	}
	return g_hash_table_contains(lookup->existing, scope);
}
