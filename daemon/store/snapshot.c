// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/snapshot.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/scratch.h"
#include "base/thread.h"

#define LOOK_EVERY_US (100 * G_TIME_SPAN_MILLISECOND)

enum {
	/* Most readers are done by then, and need no copy. */
	LOOKS_BEFORE_COPYING = 4,
	COPY_STEP_BYTES = 16 << 20,
};

struct snapshot {
	sqlite3_io_methods methods; /* first, so that the file's pointer to them leads here */
	const sqlite3_io_methods *original;
	sqlite3_file *file;
	const struct store *store;
	pthread_t thread;
	GMutex lock; /* guards the rest, and is held during each read */
	GCond changed;
	int copy; /* -1 until it is complete */
	off_t copy_bytes;
	bool ending;
};

static int read_bytes(sqlite3_file *file, void *buffer, int bytes, sqlite3_int64 offset)
{
	struct snapshot *snapshot = (struct snapshot *)file->pMethods;

	scoped_lock(&snapshot->lock);
	if (snapshot->copy < 0)
		return snapshot->original->xRead(file, buffer, bytes, offset);

	const ssize_t got = pread(snapshot->copy, buffer, (size_t)bytes, offset);

	if (got < 0)
		return SQLITE_IOERR_READ;
	memset((char *)buffer + got, 0, (size_t)(bytes - got));
	return got == bytes ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int read_size(sqlite3_file *file, sqlite3_int64 *bytes)
{
	struct snapshot *snapshot = (struct snapshot *)file->pMethods;

	scoped_lock(&snapshot->lock);
	if (snapshot->copy < 0)
		return snapshot->original->xFileSize(file, bytes);
	*bytes = snapshot->copy_bytes;
	return SQLITE_OK;
}

/* Returns once a writer has waited for a while. False if the reader ends first. */
static bool await_writer(struct snapshot *snapshot)
{
	scoped_lock(&snapshot->lock);
	for (int looks = 0; looks < LOOKS_BEFORE_COPYING && !snapshot->ending;) {
		int reserved = 0;

		g_cond_wait_until(&snapshot->changed, &snapshot->lock,
				  g_get_monotonic_time() + LOOK_EVERY_US);
		snapshot->original->xCheckReservedLock(snapshot->file, &reserved);
		looks = reserved ? looks + 1 : 0;
	}
	return !snapshot->ending;
}

static bool is_ending(struct snapshot *snapshot)
{
	scoped_lock(&snapshot->lock);
	return snapshot->ending;
}

static int switch_to_copy(struct snapshot *snapshot)
{
	g_autofree char *path = scratch_template();
	scoped(close) int copy = mkostemp(path, O_CLOEXEC);
	struct statvfs space;
	struct stat status;
	off_t done = 0;

	if (copy < 0 || unlink(path) < 0 || fstatvfs(copy, &space) < 0 ||
	    fstat(snapshot->store->fd, &status) < 0)
		return fail_errno("cannot make %s", path);
	if (space.f_bavail * space.f_frsize / 2 < (uint64_t)status.st_size)
		return fail(-ENOSPC, "%s would take over half of the free space", path);
	while (done < status.st_size) {
		if (is_ending(snapshot))
			return 0;
		if (sendfile(copy, snapshot->store->fd, &done, COPY_STEP_BYTES) <= 0)
			return fail_errno("cannot write %s", path);
	}

	scoped_lock(&snapshot->lock);
	snapshot->copy = g_steal_fd(&copy);
	snapshot->copy_bytes = done;
	snapshot->original->xUnlock(snapshot->file, SQLITE_LOCK_NONE);
	return 0;
}

static void *watch(void *data)
{
	struct snapshot *snapshot = data;

	if (await_writer(snapshot) && switch_to_copy(snapshot) < 0)
		log_warn(
			"nothing can write to %s until this command ends, since it cannot read from a copy: %s; set TMPDIR to a folder that has room",
			snapshot->store->path, error_text());
	return NULL;
}

struct snapshot *snapshot_start(struct store *store)
{
	struct snapshot *snapshot = NEW(struct snapshot, 1);
	sqlite3_file *file = NULL;

	sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	*snapshot = (struct snapshot){ *file->pMethods, file->pMethods, file, store, .copy = -1 };
	snapshot->methods.xRead = read_bytes;
	snapshot->methods.xFileSize = read_size;
	file->pMethods = &snapshot->methods;
	g_mutex_init(&snapshot->lock);
	g_cond_init(&snapshot->changed);
	if (thread_start(&snapshot->thread, "snapshot", 0, watch, snapshot) < 0)
		g_clear_pointer(&snapshot, snapshot_free);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	g_mutex_lock(&snapshot->lock);
	snapshot->ending = true;
	g_cond_signal(&snapshot->changed);
	g_mutex_unlock(&snapshot->lock);
	if (snapshot->thread)
		pthread_join(snapshot->thread, NULL);
	snapshot->file->pMethods = snapshot->original;
	close_cleanup(&snapshot->copy);
	g_mutex_clear(&snapshot->lock);
	g_cond_clear(&snapshot->changed);
	g_free(snapshot);
}
