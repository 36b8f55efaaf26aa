// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * inotify says which directories changed, and only those are listed again, once a refresh. The
 * listing decides what exists, so late, merged or lost events can't leave the set wrong.
 */
#include "collect/cgroup/cgroups.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/cgroup/mount.h"

/* Closing cgroup.subtree_control may have given the controller to the children, or taken it. */
#define WATCHED_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ONLYDIR)

struct node {
	struct cgroup cgroup; /* first, so that the two convert */
	const char *name;     /* the last part of its directory */
	int watch;	      /* negative without one: it is then listed at every refresh */
	bool stale;	      /* its list of children may have changed */
	bool recheck;	      /* its children may have gained or lost the controller */
	bool missing;	      /* its parent's listing has not shown it yet */
	bool deleted;	      /* its inode number is free for another directory */
};

struct cgroups {
	const struct collect_options *options;
	struct cgroup_mount mount;
	int inotify;
	GPtrArray *all;
	GHashTable *by_id;
	GHashTable *by_watch;
	uint64_t generation;
	uint64_t settled_generation; /* when no cgroup was last fresh or removed */
	bool polls;		     /* some directory has no watch */
	bool root_is_machine;
};

static unsigned int path_depth(const char *path)
{
	unsigned int depth = 0;

	for (const char *at = path; *at; at++)
		depth += *at != '/' && (at == path || at[-1] == '/');
	return depth;
}

/* A glob with more levels than the depth limit raises the limit to its own depth. */
static bool glob_keeps(const char *glob, const char *path, unsigned int depth_limit)
{
	return path_depth(path) <= MAX(depth_limit, path_depth(scope_cgroup_path(glob) ?: glob)) &&
	       cgroup_path_matches(glob, path);
}

bool cgroups_keeps(const struct cgroups *cgroups, const char *path)
{
	const struct collect_options *options = cgroups->options;

	if (!options->cgroup_globs || !options->cgroup_globs->len)
		return streq(path, "/") ? !cgroups->root_is_machine
					: path_depth(path) <= options->cgroup_depth;
	for_each(const char *, glob, options->cgroup_globs)
		if (glob_keeps(glob, path, options->cgroup_depth))
			return true;
	return false;
}

static bool has_file(const char *directory, const char *child, const char *file)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s/%s", directory, child, file) < PATH_MAX &&
	       access(path, F_OK) == 0;
}

static struct node *find_node(const struct cgroups *cgroups, uint64_t id)
{
	return g_hash_table_lookup(cgroups->by_id, &id);
}

/* Takes over both strings. The watch is set before the first listing, so no child is missed. */
static struct node *add_node(struct cgroups *cgroups, const struct node *parent, uint64_t id,
			     char *scope, char *directory)
{
	struct node *node = NEW(struct node, 1);
	const struct node *renamed = find_node(cgroups, id);

	node->cgroup = (struct cgroup){
		.id = id,
		.scope = scope,
		.directory = directory,
		.parent = parent ? &parent->cgroup : NULL,
		.kept = cgroups_keeps(cgroups, scope_cgroup_path(scope)),
		.fresh = !renamed || renamed->deleted,
	};
	node->name = basename(directory);
	node->stale = true;
	node->watch = inotify_add_watch(cgroups->inotify, directory, WATCHED_EVENTS);
	if (node->watch >= 0)
		g_hash_table_insert(cgroups->by_watch, GINT_TO_POINTER(node->watch), node);
	else if (errno != ENOENT)
		cgroups->polls = true;
	g_hash_table_replace(cgroups->by_id, &node->cgroup.id, node);
	g_ptr_array_add(cgroups->all, node);
	cgroups->generation++;
	return node;
}

static void node_free(struct node *node)
{
	g_free((char *)node->cgroup.scope);
	g_free((char *)node->cgroup.directory);
	g_free(node);
}

static void mark_removed(struct cgroups *cgroups, struct node *node)
{
	void *watch = GINT_TO_POINTER(node->watch);

	/* cgroupfs never drops a watch itself. After a rename, the watch is the new node's. */
	if (g_hash_table_lookup(cgroups->by_watch, watch) == node) {
		g_hash_table_remove(cgroups->by_watch, watch);
		inotify_rm_watch(cgroups->inotify, node->watch);
	}
	node->cgroup.removed = true;
	cgroups->generation++;
}

/* Forgets the cgroups that the last refresh marked as removed, and clears `fresh`. */
static void settle(struct cgroups *cgroups)
{
	unsigned int kept = 0;

	if (cgroups->settled_generation == cgroups->generation)
		return;
	for_each(struct node *, node, cgroups->all) {
		node->cgroup.fresh = false;
		if (!node->cgroup.removed) {
			cgroups->all->pdata[kept++] = node;
			continue;
		}
		if (find_node(cgroups, node->cgroup.id) == node)
			g_hash_table_remove(cgroups->by_id, &node->cgroup.id);
		node_free(node);
		cgroups->generation++;
	}
	g_ptr_array_set_size(cgroups->all, kept);
	cgroups->settled_generation = cgroups->generation;
}

static void note_entry(struct cgroups *cgroups, const struct node *parent,
		       const struct dirent *entry)
{
	struct node *known = find_node(cgroups, entry->d_ino);
	const bool same = known && !known->deleted && !known->cgroup.removed &&
			  known->cgroup.parent == &parent->cgroup &&
			  streq(known->name, entry->d_name);

	if ((!same || parent->recheck) &&
	    !has_file(parent->cgroup.directory, entry->d_name, "memory.stat"))
		return;
	if (same)
		known->missing = false;
	else
		add_node(cgroups, parent, entry->d_ino,
			 g_build_filename(parent->cgroup.scope, entry->d_name, NULL),
			 g_build_filename(parent->cgroup.directory, entry->d_name, NULL));
}

/* False if the listing failed for a passing reason, such as a lack of descriptors. */
static bool list_children(struct cgroups *cgroups, const struct node *node)
{
	scoped(closedir) DIR *listing = opendir(node->cgroup.directory);

	if (!listing)
		return errno == ENOENT || errno == EACCES;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (entry->d_type == DT_DIR && !streq(entry->d_name, ".") &&
		    !streq(entry->d_name, ".."))
			note_entry(cgroups, node, entry);
	return true;
}

/* Parents come first and new cgroups go last, so one pass reaches every depth. */
static void list_stale(struct cgroups *cgroups)
{
	for_each(struct node *, node, cgroups->all) {
		const struct node *parent = (const struct node *)node->cgroup.parent;

		node->recheck |= node->watch < 0;
		node->cgroup.writes += node->recheck;
		node->stale |= node->recheck;
		node->missing = parent && parent->stale;
	}
	for (unsigned int i = 0; i < cgroups->all->len; i++) {
		struct node *node = cgroups->all->pdata[i];
		const struct node *parent = (const struct node *)node->cgroup.parent;

		/* If the parent is still stale, its listing failed, so `missing` means nothing. */
		if (parent && (parent->cgroup.removed || (node->missing && !parent->stale))) {
			mark_removed(cgroups, node);
		} else if (node->stale) {
			node->stale = node->recheck = !list_children(cgroups, node);
			cgroups->polls |= node->stale;
		}
	}
}

/* Whether the event calls for a listing. */
static bool note_event(struct cgroups *cgroups, const struct inotify_event *event)
{
	struct node *node = g_hash_table_lookup(cgroups->by_watch, GINT_TO_POINTER(event->wd));

	if (event->mask & IN_Q_OVERFLOW) {
		for_each(struct node *, each, cgroups->all)
			each->recheck = true;
		return true;
	}
	if (!node)
		return false;
	if (event->mask & IN_IGNORED)
		node->deleted = true;
	else if (event->mask & IN_ISDIR)
		node->stale = true;
	else if (event->len && streq(event->name, "cgroup.subtree_control"))
		node->recheck = true;
	else if (event->len && g_str_has_prefix(event->name, "memory."))
		node->cgroup.writes++;
	return node->stale || node->recheck;
}

static bool read_events(struct cgroups *cgroups)
{
	char buffer[8192] __attribute__((aligned(__alignof__(struct inotify_event))));
	bool changed = false;

	for (ssize_t bytes; (bytes = read(cgroups->inotify, buffer, sizeof(buffer))) > 0;) {
		for (const char *at = buffer; at < buffer + bytes;) {
			const struct inotify_event *event = (const void *)at;

			changed |= note_event(cgroups, event);
			at += sizeof(*event) + event->len;
		}
	}
	return changed;
}

void cgroups_refresh(struct cgroups *cgroups)
{
	settle(cgroups);
	if (cgroups->all->len && (read_events(cgroups) || cgroups->polls))
		list_stale(cgroups);
}

struct cgroups *cgroups_open(const struct collect_options *options)
{
	struct cgroups *cgroups = NEW(struct cgroups, 1);
	const struct cgroup_mount *mount = &cgroups->mount;
	struct stat status;

	cgroups->options = options;
	cgroups->inotify = -1;
	cgroups->all = g_ptr_array_new();
	cgroups->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	cgroups->by_watch = g_hash_table_new(NULL, NULL);
	cgroups->mount = cgroup_mount_find(options->root);
	cgroups->root_is_machine = true;
	if (!mount->version || stat(mount->directory, &status) < 0) {
		cgroups->mount = (struct cgroup_mount){};
		return cgroups;
	}

	/* In a container, the root that we see is an ordinary cgroup. */
	cgroups->root_is_machine = mount->version == 1
					   ? has_file(mount->directory, ".", "release_agent")
					   : !has_file(mount->directory, ".", "memory.current");
	cgroups->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	add_node(cgroups, NULL, status.st_ino, g_strconcat(SCOPE_CGROUP_PREFIX, mount->path, NULL),
		 g_strdup(mount->directory));
	list_stale(cgroups);
	settle(cgroups);
	return cgroups;
}

void cgroups_free(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	for_each(struct node *, node, cgroups->all)
		node_free(node);
	g_ptr_array_unref(cgroups->all);
	g_hash_table_unref(cgroups->by_id);
	g_hash_table_unref(cgroups->by_watch);
	close_cleanup(&cgroups->inotify);
	g_free(cgroups);
}

const GPtrArray *cgroups_all(const struct cgroups *cgroups)
{
	return cgroups->all;
}

const struct cgroup *cgroups_find(const struct cgroups *cgroups, uint64_t id)
{
	return (const struct cgroup *)find_node(cgroups, id);
}

uint64_t cgroups_generation(const struct cgroups *cgroups)
{
	return cgroups->generation;
}

int cgroups_version(const struct cgroups *cgroups)
{
	return cgroups->mount.version;
}
