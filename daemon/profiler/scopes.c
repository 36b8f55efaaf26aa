// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * On cgroup v2 each sample carries its cgroup's id. Otherwise /proc/PID/cgroup tells, a moment
 * later, and a process that has gone by then is taken to be where its parent is.
 */
#include "profiler/scopes.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/cgroup/mount.h"
#include "store/model.h"

#define INITIAL_CGROUP_NAMESPACE 0xEFFFFFFBU
#define PF_EXITING 4

enum {
	MOST_CGROUPS = 1 << 15,
	MOST_ANCESTORS = 16,
	/* So many processes are read again in each batch, and the others every STALE_BATCHES. */
	REREADS = 64,
	STALE_BATCHES = 8,
};

struct member {
	char *scope; /* NULL if unknown */
	uint64_t batch;
};

struct scopes {
	const char *root;
	unsigned int depth;
	struct cgroup_mount mount;
	bool use_ids;
	uint64_t batch;
	uint64_t listed_batch;
	unsigned int rereads;
	GHashTable *paths;   /* by cgroup id; NULL for one that a listing did not find */
	GHashTable *by_path; /* the scope of each path that has been asked for recently */
	GHashTable *members; /* by pid */
};

/* The kernel's records give paths from the true root, which a cgroup namespace hides. */
static bool ids_are_usable(const struct scopes *scopes)
{
	g_autofree char *text = file_read("%s/proc/self/cgroup", scopes->root);
	g_autofree char *perf_on_v1 = cgroup_path_in(text, "perf_event");
	g_autofree char *link = g_strconcat(scopes->root, "/proc/self/ns/cgroup", NULL);
	struct stat status;

	return scopes->mount.version == 2 && !perf_on_v1 &&
	       (stat(link, &status) < 0 || status.st_ino == INITIAL_CGROUP_NAMESPACE);
}

static void member_free(void *data)
{
	g_free(((struct member *)data)->scope);
	g_free(data);
}

struct scopes *scopes_new(const char *root, unsigned int depth)
{
	struct scopes *scopes = NEW(struct scopes, 1);

	scopes->root = text_intern(root);
	scopes->depth = depth;
	scopes->mount = cgroup_mount_find(root);
	scopes->use_ids = ids_are_usable(scopes);
	scopes->batch = 1;
	scopes->paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	scopes->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	scopes->members = g_hash_table_new_full(NULL, NULL, NULL, member_free);
	return scopes;
}

void scopes_free(struct scopes *scopes)
{
	if (!scopes)
		return;
	g_hash_table_unref(scopes->paths);
	g_hash_table_unref(scopes->by_path);
	g_hash_table_unref(scopes->members);
	g_free(scopes);
}

bool scopes_use_ids(const struct scopes *scopes)
{
	return scopes->use_ids;
}

static gboolean is_long_unseen(G_GNUC_UNUSED void *pid, void *member, void *scopes)
{
	return ((struct scopes *)scopes)->batch - ((struct member *)member)->batch >
	       (uint64_t)4 * STALE_BATCHES;
}

void scopes_next_batch(struct scopes *scopes)
{
	scopes->rereads = 0;
	if (++scopes->batch % STALE_BATCHES)
		return;
	g_hash_table_foreach_remove(scopes->members, is_long_unseen, scopes);
	g_hash_table_remove_all(scopes->by_path);
	/* The kernel does not report removed cgroups, so the table is emptied when it is large. */
	if (g_hash_table_size(scopes->paths) > MOST_CGROUPS)
		g_hash_table_remove_all(scopes->paths);
}

void scopes_add_cgroup(struct scopes *scopes, uint64_t id, const char *path)
{
	g_hash_table_insert(scopes->paths, g_memdup2(&id, sizeof(id)), g_strdup(path));
	if (path)
		g_hash_table_remove(scopes->by_path, path);
}

void scopes_forget_process(struct scopes *scopes, int pid)
{
	g_hash_table_remove(scopes->members, GINT_TO_POINTER(pid));
}

static char *file_of_cgroup(const struct scopes *scopes, const char *path, const char *name)
{
	const size_t mounted =
		g_str_has_prefix(path, scopes->mount.path) ? strlen(scopes->mount.path) : 0;

	return g_build_filename(scopes->mount.directory, path + mounted, name, NULL);
}

/*
 * Whether the children of `parent` have the controller. The parent is asked, as it is likelier to
 * exist still. If it has gone too, the answer is yes.
 */
static bool gives_memory_controller(const struct scopes *scopes, const char *parent)
{
	g_autofree char *file = file_of_cgroup(scopes, parent, "cgroup.subtree_control");
	g_autofree char *controllers = scopes->mount.version == 1 ? NULL : file_read("%s", file);

	return !controllers || strstr(controllers, "memory");
}

static const char *scope_of_path(struct scopes *scopes, const char *path)
{
	char *scope = g_hash_table_lookup(scopes->by_path, path);

	if (scope)
		return scope;

	g_auto(GStrv) names = g_strsplit(path + (*path == '/'), "/", -1);
	g_autoptr(GString) kept = g_string_new("/");

	for (unsigned int i = 0;
	     names[i] && i < scopes->depth && gives_memory_controller(scopes, kept->str); i++)
		g_string_append_printf(kept, "%s%s", i ? "/" : "", names[i]);
	scope = g_strconcat(SCOPE_CGROUP_PREFIX, kept->str, NULL);
	g_hash_table_insert(scopes->by_path, g_strdup(path), scope);
	return scope;
}

/* The inode of a cgroup's folder is its id. */
static void list_cgroups(struct scopes *scopes)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(paths, g_strdup(scopes->mount.path));
	for (unsigned int i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autofree char *folder = file_of_cgroup(scopes, path, NULL);
		scoped(closedir) DIR *listing = opendir(folder);

		for (const struct dirent *entry; listing && (entry = readdir(listing));) {
			if (streq(entry->d_name, "."))
				scopes_add_cgroup(scopes, entry->d_ino, path);
			else if (entry->d_type == DT_DIR && !streq(entry->d_name, ".."))
				g_ptr_array_add(paths, g_build_filename(path, entry->d_name, NULL));
		}
	}
}

static const char *path_of_id(struct scopes *scopes, uint64_t id)
{
	if (!g_hash_table_contains(scopes->paths, &id) && scopes->listed_batch != scopes->batch) {
		scopes->listed_batch = scopes->batch;
		scopes_add_cgroup(scopes, id, NULL);
		list_cgroups(scopes);
	}
	return g_hash_table_lookup(scopes->paths, &id);
}

static bool is_exiting(const struct scopes *scopes, int pid)
{
	g_autofree char *text = file_read("%s/proc/%d/stat", scopes->root, pid);
	const char *after_comm = text ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(after_comm ?: "", " ", 9);

	return g_strv_length(fields) < 9 || strtoul(fields[7], NULL, 10) & PF_EXITING;
}

/* Keeps what it knew if the process has gone. */
static void read_member(struct scopes *scopes, struct member *member, int pid)
{
	g_autofree char *text = file_read("%s/proc/%d/cgroup", scopes->root, pid);
	g_autofree char *path = cgroup_path_in(text, scopes->mount.version == 1 ? "memory" : "");
	const char *scope = path ? scope_of_path(scopes, path) : NULL;

	member->batch = scopes->batch;
	/* On v1, a task that is exiting reads as being in the root. */
	if (!scope || !g_strcmp0(scope, member->scope) ||
	    (scopes->mount.version == 1 && streq(path, "/") && is_exiting(scopes, pid)))
		return;
	g_free(member->scope);
	member->scope = g_strdup(scope);
}

static const char *scope_of_process(struct scopes *scopes, int pid)
{
	struct member *member = g_hash_table_lookup(scopes->members, GINT_TO_POINTER(pid));

	if (!member) {
		member = NEW(struct member, 1);
		g_hash_table_insert(scopes->members, GINT_TO_POINTER(pid), member);
		read_member(scopes, member, pid);
	} else if (member->batch != scopes->batch &&
		   (scopes->rereads++ < REREADS ||
		    scopes->batch - member->batch >= STALE_BATCHES)) {
		read_member(scopes, member, pid);
	}
	return member->scope;
}

const char *scopes_find(struct scopes *scopes, const struct processes *processes, int pid,
			uint64_t cgroup_id)
{
	const char *path = cgroup_id ? path_of_id(scopes, cgroup_id) : NULL, *scope = NULL;

	if (!scopes->mount.version)
		return NULL;
	if (path || !pid)
		return scope_of_path(scopes, path ?: "/");
	for (unsigned int i = 0; !scope && pid > 0 && i < MOST_ANCESTORS; i++) {
		scope = scope_of_process(scopes, pid);
		pid = processes_parent(processes, pid);
	}
	return scope;
}
