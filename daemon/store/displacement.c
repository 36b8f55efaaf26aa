// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices that an open database was moved, deleted or replaced, and follows a move. */
#include <unistd.h>

#include "store/file.h"
#include "store/rescue.h"

/* With links resolved, as SQLite names it. */
static const char *current_path(const struct store *store)
{
	return store->moved_to ?: sqlite3_db_filename(store->db, "main");
}

/* A failure that may pass, such as EIO, is no sign that the file has gone. */
static bool leads_to(const char *path, const char *suffix, const struct stat *file)
{
	g_autofree char *name = g_strconcat(path, suffix, NULL);
	struct stat now;

	if (stat(name, &now) < 0)
		return errno != ENOENT && errno != ENOTDIR;
	return now.st_dev == file->st_dev && now.st_ino == file->st_ino;
}

void store_note_wal(struct store *store)
{
	store->has_wal = file_is_wal(store) && file_stat_beside(store, WAL, &store->wal) &&
			 file_stat_beside(store, WAL_INDEX, &store->shm);
}

static void move_wal_file(const struct store *store, const char *suffix, const struct stat *own,
			  const char *path)
{
	g_autofree char *from = g_strconcat(current_path(store), suffix, NULL);
	g_autofree char *to = path ? g_strconcat(path, suffix, NULL) : NULL;

	if (store->has_wal && leads_to(from, "", own) && (!to || rename(from, to) < 0))
		unlink(from);
}

/*
 * Takes the WAL files to the database's new path, or removes them if that is NULL. SQLite would
 * apply a log that stayed to any other database that takes the name.
 */
static void move_wal_files(const struct store *store, const char *path)
{
	move_wal_file(store, WAL, &store->wal, path);
	move_wal_file(store, WAL_INDEX, &store->shm, path);
}

/* False if the file has no name any more. */
static bool follow_move(struct store *store, const struct stat *file)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", store->fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	if (!path || !leads_to(path, "", file))
		return false;

	g_autofree char *wal = g_strconcat(path, WAL, NULL);
	struct stat other;

	/* A reader leaves an empty log there; one with content may be another writer's. */
	const bool is_taken =
		stat(wal, &other) == 0 && other.st_size && !leads_to(wal, "", &store->wal);

	move_wal_files(store, is_taken ? NULL : path);
	g_free(store->moved_to);
	store->moved_to = g_steal_pointer(&path);
	return true;
}

static const char *find_displacement(struct store *store)
{
	struct stat file;

	if (fstat(store->fd, &file) < 0)
		return NULL;
	/* One of our own databases that is copied over this one is told by its lack of a WAL. */
	if (file_is_overwritten(store) || (store->has_wal && !file_is_wal(store))) {
		move_wal_files(store, NULL);
		return WAS_OVERWRITTEN;
	}
	if (!leads_to(current_path(store), "", &file) && !follow_move(store, &file)) {
		move_wal_files(store, NULL);
		return "was deleted or replaced";
	}
	if (store->has_wal && !(leads_to(current_path(store), WAL, &store->wal) &&
				leads_to(current_path(store), WAL_INDEX, &store->shm)))
		return "lost its -wal or -shm file";
	return NULL;
}

const char *store_moved_to(const struct store *store)
{
	return store->moved_to;
}

bool store_is_displaced(struct store *store)
{
	if (!store->displacement)
		store->displacement = find_displacement(store);
	/* A checkpoint would write our pages into what may be another database by now. */
	if (store->displacement)
		sqlite3_wal_autocheckpoint(store->db, 0);
	return store->displacement;
}

int store_check_in_place(struct store *store)
{
	if (!store_is_displaced(store))
		return 0;
	return fail(-ESTALE, "%s %s while it was being written", store->path, store->displacement);
}
