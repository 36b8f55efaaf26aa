// SPDX-License-Identifier: GPL-2.0-or-later
/* The vmstat file of each NUMA node: the metrics of /proc/vmstat, with the node set. */
#include "collect/key_table.h"
#include "collect/text_file.h"

#define NODES "/sys/devices/system/node"

static const struct metric metrics[] = { {} };

struct node {
	struct text_file file;
	struct key_table *table;
};

struct nodes {
	struct collector *collector;
	GHashTable *by_number;
	GString *online; /* the kernel's list, when the folder was last read */
};

static void node_free(void *data)
{
	struct node *node = data;

	text_file_clear(&node->file);
	key_table_free(node->table);
	g_free(node);
}

static void nodes_clear(void *data)
{
	struct nodes *nodes = data;

	g_hash_table_unref(nodes->by_number);
	g_string_free(nodes->online, true);
}

static void add_new_nodes(struct nodes *nodes)
{
	const struct collector *collector = nodes->collector;
	g_autofree char *path = g_strconcat(collector->options.root, NODES, NULL);
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		guint64 number;

		if (!g_str_has_prefix(name, "node") ||
		    !g_ascii_string_to_unsigned(name + strlen("node"), 10, 0, INT16_MAX, &number,
						NULL) ||
		    g_hash_table_contains(nodes->by_number, GSIZE_TO_POINTER(number)))
			continue;

		const struct key_table_options options = { vmstat_metric, SCOPE_SYSTEM,
							   (int)number };
		g_autofree char *folder = g_build_filename(path, name, NULL);
		struct node *node = NEW(struct node, 1);

		node->file = text_file_at(folder, "vmstat", true);
		node->table = key_table_new(collector->sampler, &options);
		g_hash_table_insert(nodes->by_number, GSIZE_TO_POINTER(number), node);
	}
}

static void nodes_sample(void *state, const char *online)
{
	struct nodes *nodes = state;
	GHashTableIter each;
	struct node *node;

	if (online && !streq(online, nodes->online->str)) {
		g_string_assign(nodes->online, online);
		add_new_nodes(nodes);
	}
	g_hash_table_iter_init(&each, nodes->by_number);
	while (g_hash_table_iter_next(&each, NULL, (void **)&node))
		key_table_put(node->table, text_file_read(&node->file, nodes->collector->buffer),
			      false);
}

static void node_open(struct collector *collector)
{
	static const struct probe_status on = { "node", PROBE_ON, "sysfs" };
	static const struct probe_status missing = {
		"node", PROBE_UNAVAILABLE,
		.reason = NODES " lists no nodes; it needs a kernel with CONFIG_NUMA"
	};

	if (collector_switched_off(collector, on.name))
		return;

	struct nodes *nodes = COLLECTOR_NEW(collector, struct nodes);

	*nodes = (struct nodes){ collector, g_hash_table_new_full(NULL, NULL, NULL, node_free),
				 g_string_new(NULL) };
	collector_own(collector, nodes, nodes_clear);
	add_new_nodes(nodes);
	collector_report(collector, g_hash_table_size(nodes->by_number) ? &on : &missing);
	if (g_hash_table_size(nodes->by_number))
		text_file_follow(collector, collector->options.root, NODES "/online", nodes_sample,
				 nodes);
}

const struct source node_source = { "node", metrics, node_open };
