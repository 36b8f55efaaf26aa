/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognising an lruvec by its address alone, so that no list of cgroups has to be kept. */
#pragma once

#include "aggregate.h"

static __always_inline uint64_t node_info(uint64_t memcg, uint32_t node)
{
	return peek(memcg + OFFSET(mem_cgroup, nodeinfo) + node * sizeof(void *));
}

/* The number of the node whose pglist_data is at the address, or ALL_NODES. */
static __always_inline int node_at(uint64_t pgdat)
{
	const struct shared *state = element(&shared, 0);
	uint32_t node = 0;

	if (!state || !pgdat)
		return ALL_NODES;
	while (state->pgdats[node] != pgdat)
		if (++node >= NODES_MAX || node >= state->nodes)
			return ALL_NODES;
	return (int)node;
}

/*
 * Fills in the cgroup and node if there is an lruvec at the address. It may be any address: its
 * pointers are followed only if its `pgdat` field points to a known node.
 */
static __always_inline bool lruvec_place(uint64_t lruvec, struct place *place)
{
	const uint64_t pgdat = peek(lruvec + OFFSET(lruvec, pgdat));
	const int node = node_at(pgdat);

	if (node == ALL_NODES)
		return false;
	place->node = node;

	/* With cgroup_disable=memory, each node has one lruvec of its own. */
	if (lruvec == pgdat + OFFSET(pglist_data, __lruvec))
		return true;
	if (!has_memcg())
		return false;

	const uint64_t info = lruvec - OFFSET(mem_cgroup_per_node, lruvec);
	const uint64_t memcg = peek(info + OFFSET(mem_cgroup_per_node, memcg));

	if (node_info(memcg, node) != info)
		return false;
	place->cgroup = css_id(memcg);
	return true;
}
