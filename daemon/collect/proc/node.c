// SPDX-License-Identifier: GPL-2.0-or-later
/* The vmstat file of each NUMA node: the metrics of /proc/vmstat, with the node set. */
#include "collect/key_table.h"

#define NODES "/sys/devices/system/node"

static const struct metric metrics[] = { {} };

/* Returns how many it found. */
static unsigned int add_nodes(struct collector *collector)
{
	g_autofree char *path = g_strconcat(collector->options.root, NODES, NULL);
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	unsigned int count = 0;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		guint64 node;

		if (!g_str_has_prefix(name, "node") ||
		    !g_ascii_string_to_unsigned(name + strlen("node"), 10, 0, INT16_MAX, &node,
						NULL))
			continue;

		const struct key_table_options options = { vmstat_metric, SCOPE_SYSTEM, (int)node };
		g_autofree char *file = g_build_filename(NODES, name, "vmstat", NULL);

		key_table_follow(collector, file, &options);
		count++;
	}
	return count;
}

static void node_open(struct collector *collector)
{
	static const struct probe_status on = { "node", PROBE_ON, "sysfs" };
	static const struct probe_status missing = {
		"node", PROBE_UNAVAILABLE,
		.reason = NODES " lists no nodes; it needs a kernel with CONFIG_NUMA"
	};

	if (!collector_switched_off(collector, on.name))
		collector_report(collector, add_nodes(collector) ? &on : &missing);
}

const struct source node_source = { "node", metrics, node_open };
