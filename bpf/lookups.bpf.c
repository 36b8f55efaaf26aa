// SPDX-License-Identifier: GPL-2.0-or-later
/* What the other probes rely on: the names of cgroups and of functions, and the nodes. */
#include "lruvec.h"

enum {
	CGROUP_DEPTH_MAX = 64,
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, uint64_t);
	__type(value, struct cgroup_name);
} cgroup_names SEC(".maps");

/* A cgroup can come and go between two samples, and its pages can outlive it. */
static __always_inline int note_name(const struct cgroup *cgroup)
{
	const uint32_t memory = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
	const uint64_t id = cgroup->kn->id;
	struct cgroup_name known = { .parent = cgroup->self.parent->cgroup->kn->id };

	if (!(cgroup->root->subsys_mask >> memory & 1))
		return 0;
	bpf_probe_read_kernel_str(known.name, sizeof(known.name), cgroup->kn->name);
	bpf_map_update_elem(&cgroup_names, &id, &known, 0);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int cgroup_made(const uint64_t *args)
{
	return has_memcg() ? note_name((const struct cgroup *)args[0]) : 0;
}

SEC("tp_btf/cgroup_rmdir")
int cgroup_removed(const uint64_t *args)
{
	return has_memcg() ? note_name((const struct cgroup *)args[0]) : 0;
}

/* Run by the daemon, with an address. The kernel's own table saves it from holding a copy. */
SEC("raw_tp")
int name_address(const uint64_t *args)
{
	static const char format[] = "%ps";
	struct shared *state = element(&shared, 0);
	__u64 address = args[0];

	if (state)
		bpf_snprintf(state->symbol, sizeof(state->symbol), format, &address,
			     sizeof(address));
	return 0;
}

static __always_inline uint64_t root_memcg(void)
{
	uint64_t css = (uint64_t)task_memcg(current_task()), parent;

	for (int depth = 0; depth < CGROUP_DEPTH_MAX; depth++) {
		if (!(parent = peek(css + OFFSET(cgroup_subsys_state, parent))))
			break;
		css = parent;
	}
	return css;
}

/* Node 0, from the address of node_data, or without that from the root cgroup. Sets that too. */
static __always_inline uint64_t find_first_node(struct shared *state, uint64_t node_data)
{
	uint64_t first = 0;

	state->root_memcg = has_memcg() ? root_memcg() : 0;
	if (node_data)
		first = peek(node_data);
	else if (has_memcg())
		first = peek(node_info(state->root_memcg, 0) +
			     OFFSET(mem_cgroup_per_node, lruvec.pgdat));

	/* A node's own lruvec is set up only if cgroup_disable=memory puts it to use. */
	if (has_memcg() && peek(first + OFFSET(pglist_data, __lruvec.pgdat)))
		state->root_memcg = 0;
	return first;
}

/*
 * Run by the daemon, and again to find nodes whose memory came online later. Any node's fallback
 * list of zones leads to all others.
 */
SEC("raw_tp")
int find_nodes(const uint64_t *args)
{
	struct shared *state = element(&shared, 0);

	if (!state)
		return 0;

	const uint32_t known = state->nodes;
	const uint64_t first =
		known ? state->pgdats[(known - 1) % NODES_MAX] : find_first_node(state, args[0]);
	const uint64_t zones = first + OFFSET(pglist_data, node_zonelists);

	for (uint32_t i = 0; first && i < NODES_MAX * ZONES_MAX; i++) {
		const uint64_t zone = peek(zones + i * bpf_core_type_size(struct zoneref));
		const uint64_t pgdat = peek(zone + OFFSET(zone, zone_pgdat));
		const uint32_t node = peek(pgdat + OFFSET(pglist_data, node_id));

		if (!zone)
			break;
		if (node >= NODES_MAX) {
			state->nodes = known;
			break;
		}
		state->pgdats[node] = pgdat;
		if (node >= state->nodes)
			state->nodes = node + 1;
	}
	return 0;
}
