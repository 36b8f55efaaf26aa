// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/servers.h"

#include "base/lists.h"

/* What any program may talk to, whatever it is a benchmark of. */
static const char *const services[] = {
	"systemd",	   "systemd-journal",
	"systemd-resolve", "systemd-userdbd",
	"systemd-userwor", "dbus-daemon",
	"dbus-broker",	   "nscd",
	"sssd_nss",	   "rsyslogd",
	"syslogd",	   "sshd",
	"reclaimscope",	   NULL,
};

struct socket_index {
	GHashTable *connected; /* by their own ends */
	GHashTable *inherited; /* those that the recorder's processes have too */
	GHashTable *parents;   /* of the processes that have sockets, by id */
	GPtrArray *listeners;
};

/* An end alone is not unique: all connections to one TCP port share the server's. */
static guint ends_hash(const void *key)
{
	const struct socket_report *socket = key;

	return (guint)((socket->own.number * 31 + socket->peer.number) * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean ends_equal(const void *left, const void *right)
{
	const struct socket_report *a = left, *b = right;

	return !memcmp(&a->own, &b->own, sizeof(a->own)) &&
	       !memcmp(&a->peer, &b->peer, sizeof(a->peer));
}

static int parent_of(const struct socket_index *index, int pid)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(index->parents, GINT_TO_POINTER(pid)));
}

static bool is_or_descends(const struct socket_index *index, int pid, int ancestor)
{
	for (int i = 0; i < GENERATIONS_MAX && pid && pid != ancestor; i++)
		pid = parent_of(index, pid);
	return pid == ancestor;
}

static bool may_be_server(const struct socket_report *socket)
{
	return socket->pid > 1 && socket->role != ROLE_RECORDER &&
	       !g_strv_contains(services, socket->process);
}

/* NULL unless the socket was accepted, which one of a pair was not. */
static const struct socket_report *server_of(const struct socket_index *index,
					     const struct socket_report *accepted)
{
	const struct socket_report *server = NULL;

	for_each(const struct socket_report *, listener, index->listeners) {
		if (listener->name != accepted->name)
			continue;
		server = server ?: accepted;
		if (may_be_server(listener) && is_or_descends(index, server->pid, listener->pid))
			server = listener;
	}
	return server && may_be_server(server) ? server : NULL;
}

static void add_to_index(struct socket_index *index, const struct socket_report *socket)
{
	g_hash_table_insert(index->parents, GINT_TO_POINTER(socket->pid),
			    GINT_TO_POINTER(socket->parent));
	if (socket->listens)
		g_ptr_array_add(index->listeners, (void *)socket);
	else
		g_hash_table_add(index->connected, (void *)socket);
	if (socket->role == ROLE_RECORDER)
		g_hash_table_add(index->inherited, (void *)socket);
}

GArray *servers_find(const struct socket_report *sockets, size_t count)
{
	g_autoptr(GHashTable) connected = g_hash_table_new(ends_hash, ends_equal);
	g_autoptr(GHashTable) inherited = g_hash_table_new(ends_hash, ends_equal);
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) listeners = g_ptr_array_new();
	struct socket_index index = { connected, inherited, parents, listeners };
	GArray *pids = ARRAY_OF(int);

	for (size_t i = 0; i < count; i++)
		add_to_index(&index, &sockets[i]);
	for (const struct socket_report *own = sockets; own < sockets + count; own++) {
		if (own->role < FIRST_WORKLOAD_ROLE || own->listens ||
		    g_hash_table_contains(inherited, own))
			continue;

		const struct socket_report *other = g_hash_table_lookup(
			connected, &(struct socket_report){ own->peer, own->own });
		const struct socket_report *server = other ? server_of(&index, other) : NULL;

		/* A program that serves its own children is one program. */
		if (server && server->role != ROLE_SERVER &&
		    !is_or_descends(&index, own->pid, server->pid) &&
		    g_hash_table_add(found, GINT_TO_POINTER(server->pid)))
			g_array_append_val(pids, server->pid);
	}
	return pids;
}
