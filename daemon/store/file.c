// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/file.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

/* The byte that the recorder locks. SQLite's own locks lie far below it. */
#define RECORDER_LOCK (INT64_C(1) << 50)
/* It also locks the byte at this offset plus the inode number of its -shm file. */
#define INDEX_LOCKS (INT64_C(1) << 51)

/* From SQLite's file format. */
enum {
	WRITE_VERSION_OFFSET = 18,
	WRITE_VERSION_WAL = 2,
	PAGE_COUNT_OFFSET = 28,
	SCHEMA_COOKIE_OFFSET = 40,
	USER_VERSION_OFFSET = 60,
	INCREMENTAL_VACUUM_OFFSET = 64,
	APPLICATION_ID_OFFSET = 68,
	HEADER_BYTES = 100,
	SMALLEST_PAGE_BYTES = 512,
	LOCK_BYTES_OFFSET = 1 << 30,
	LOCK_BYTES = 512,
};

struct file_header {
	uint8_t bytes[HEADER_BYTES];
};

uint64_t deadline_in(unsigned int wait_ms)
{
	return clock_ns() + wait_ms * NS_PER_MS;
}

bool sleep_before(uint64_t deadline_ns)
{
	if (clock_ns() > deadline_ns)
		return false;
	g_usleep(20000);
	return true;
}

static struct flock write_lock(off_t start, off_t bytes)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = bytes
	};
}

/* Returns 1, or 0 if another has it. The lock belongs to the open file, and ends with it. */
static int lock_byte(const struct store *store, off_t offset)
{
	struct flock lock = write_lock(offset, 1);

	if (fcntl(store->fd, F_OFD_SETLK, &lock) == 0)
		return 1;
	return errno == EAGAIN || errno == EACCES ? 0 : fail_errno("cannot lock %s", store->path);
}

int file_try_recorder_lock(const struct store *store)
{
	return lock_byte(store, RECORDER_LOCK);
}

void file_drop_recorder_lock(const struct store *store)
{
	struct flock lock = write_lock(RECORDER_LOCK, 1);

	lock.l_type = F_UNLCK;
	fcntl(store->fd, F_OFD_SETLK, &lock);
}

static bool is_locked_by_recorder(int fd)
{
	struct flock lock = write_lock(RECORDER_LOCK, 1);

	return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

bool file_has_other_recorder(const struct store *store)
{
	return is_locked_by_recorder(store->fd);
}

bool store_has_recorder(const char *path)
{
	scoped(close) const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && is_locked_by_recorder(fd);
}

static int become_recorder(struct store *store)
{
	const uint64_t deadline_ns = deadline_in(SHORT_WAIT_MS);
	int locked;

	while (!(locked = file_try_recorder_lock(store)))
		if (!sleep_before(deadline_ns))
			return fail(
				-EBUSY,
				"another reclaimscope is already recording into %s; stop it, or "
				"name another file with --db",
				store->path);
	return locked;
}

static int give_to_sudo_caller(const struct store *store)
{
	uint64_t uid;
	uint64_t gid;

	if (geteuid() != 0 || parse_u64(getenv("SUDO_UID") ?: "", &uid) < 0 ||
	    parse_u64(getenv("SUDO_GID") ?: "", &gid) < 0)
		return 0;
	return fchown(store->fd, (uid_t)uid, (gid_t)gid);
}

static int open_file(struct store *store)
{
	const int flags = (store_is_reader(store) ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NONBLOCK;

	if (store->mode >= STORE_CREATE)
		store->fd = open(store->path, flags | O_CREAT | O_EXCL, 0640);
	if (store->fd >= 0) {
		if (give_to_sudo_caller(store) < 0)
			log_warn("%s stays root's: %s", store->path, g_strerror(errno));
		return 0;
	}
	if (store->mode >= STORE_CREATE && errno != EEXIST)
		return fail_errno("cannot create %s", store->path);
	store->fd = open(store->path, flags);
	if (store->fd >= 0)
		return 0;
	if (errno == ENOENT)
		return fail(-ENOENT,
			    "there is no database at %s; name one with --db, or make one with "
			    "`reclaimscope run` or `reclaimscope import`",
			    store->path);
	if (errno == EACCES)
		return fail(-EACCES,
			    "no permission to %s %s; use sudo%s, or name another file with --db",
			    store_is_reader(store) ? "read" : "write", store->path,
			    store_is_reader(store) ? ", join the file's group" : "");
	return fail_errno("cannot open %s", store->path);
}

/* What lies past the end of the file reads as zeros. */
static bool read_header(const struct store *store, struct file_header *header)
{
	*header = (struct file_header){};
	return pread(store->fd, header->bytes, sizeof(header->bytes), 0) >= 0;
}

static uint32_t header_number(const struct file_header *header, size_t offset)
{
	uint32_t number;

	memcpy(&number, header->bytes + offset, sizeof(number));
	return GUINT32_FROM_BE(number);
}

/* A header and nothing else: the first release left that if it was stopped as it made a file. */
static bool is_unfinished(const struct file_header *header)
{
	return header_number(header, PAGE_COUNT_OFFSET) == 1 &&
	       header_number(header, INCREMENTAL_VACUUM_OFFSET) &&
	       !header_number(header, SCHEMA_COOKIE_OFFSET) &&
	       !header_number(header, USER_VERSION_OFFSET) &&
	       !header_number(header, APPLICATION_ID_OFFSET) &&
	       header->bytes[WRITE_VERSION_OFFSET] != WRITE_VERSION_WAL;
}

/* SQLite must not see another program's file: it could roll it back, or checkpoint it. */
static int check_header(const struct store *store, off_t *file_bytes)
{
	struct file_header header;
	struct stat status;

	if (fstat(store->fd, &status) < 0 || !S_ISREG(status.st_mode))
		return fail(-EINVAL, "%s is not a regular file; name a database with --db",
			    store->path);
	*file_bytes = status.st_size;
	if (!read_header(store, &header))
		return fail_errno("cannot read %s", store->path);

	const bool is_sqlite = memcmp(header.bytes, SQLITE_MAGIC, sizeof(SQLITE_MAGIC)) == 0;
	const bool is_empty = !status.st_size || (is_sqlite && is_unfinished(&header));

	if (is_empty && store->mode >= STORE_CREATE)
		return 0;
	if (is_empty || !is_sqlite)
		return fail(-EBADMSG, "%s is %snot a reclaimscope database; name another file",
			    store->path, is_empty ? "empty, " : "");
	if (status.st_size % SMALLEST_PAGE_BYTES)
		return store_damaged(store, "it is truncated");
	if (header_number(&header, APPLICATION_ID_OFFSET) != APPLICATION_ID)
		return fail(
			-EBADMSG,
			"%s is another program's SQLite file, not a reclaimscope database; name "
			"another file",
			store->path);
	return 0;
}

/* A WAL's index is memory that its users share, which processes on two machines cannot do. */
static void warn_of_network(const struct store *store)
{
	static const struct {
		uint32_t magic;
		const char *name;
	} remote[] = {
		{ 0x6969, "NFS" },	  { 0x517b, "SMB" },
		{ 0xff534d42, "SMB" },	  { 0xfe534d42, "SMB" },
		{ 0x01021997, "9p" },	  { 0x00c36400, "Ceph" },
		{ 0x5346414f, "AFS" },	  { 0x6b414653, "AFS" },
		{ 0x01161970, "GFS2" },	  { 0x7461636f, "OCFS2" },
		{ 0x0bd00bd0, "Lustre" }, { 0x47504653, "GPFS" },
		{ 0x19830326, "BeeGFS" }, { 0x65735546, "FUSE, such as sshfs or virtiofs" },
	};
	struct statfs system;

	if (fstatfs(store->fd, &system) < 0)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(remote); i++)
		if (remote[i].magic == (uint32_t)system.f_type)
			log_warn(
				"%s is on a network file system (%s), where using it from two machines can damage it while it is recorded into; record to a local disk with --db, and copy the file afterwards",
				store->path, remote[i].name);
}

static off_t index_lock_offset(const struct stat *index)
{
	return INDEX_LOCKS + (off_t)(index->st_ino % INDEX_LOCKS);
}

int file_announce_index(const struct store *store)
{
	return lock_byte(store, index_lock_offset(&store->shm));
}

bool file_stat_beside(const struct store *store, const char *suffix, struct stat *status)
{
	g_autofree char *real = realpath(store->path, NULL);
	g_autofree char *name = g_strconcat(real ?: store->path, suffix, NULL);

	return stat(name, status) == 0;
}

/* Whether a recorder uses another log than the one that this name would lead SQLite to. */
static bool has_log_elsewhere(const struct store *store)
{
	struct flock lock = write_lock(INDEX_LOCKS, INDEX_LOCKS);
	struct stat index;
	struct stat log;

	if (!file_has_other_recorder(store) || !file_is_wal(store))
		return false;
	if (!file_stat_beside(store, WAL_INDEX, &index))
		return true;
	if (fcntl(store->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
	    lock.l_start >= INDEX_LOCKS)
		return lock.l_start != index_lock_offset(&index);
	/*
	 * A recorder of the first release has no such lock. Its log is empty only until its first
	 * commit, so an empty one here was made by a reader.
	 */
	return !file_stat_beside(store, WAL, &log) || !log.st_size;
}

/*
 * Two logs over one file ruin it, and a reader without the recorder's log misses the latest runs.
 * After a file is moved, its recorder moves the log too, at its next commit.
 */
static int await_recorders_log(struct store *store, bool *given_up)
{
	const uint64_t deadline_ns = deadline_in(LONG_WAIT_MS);

	while ((store->lacks_log = has_log_elsewhere(store)) && !*given_up) {
		if (sleep_before(deadline_ns))
			continue;
		error_set(
			"%s is being recorded into under another name, or has lost its -shm file; "
			"try again after the recorder's next sample, or when it has stopped",
			store->path);
		if (!store_is_reader(store))
			return -EBUSY;
		log_warn("the latest data may be missing: %s", error_text());
		*given_up = true;
	}
	return 0;
}

int file_open(struct store *store, bool *log_given_up, off_t *bytes)
{
	TRY(open_file(store));
	if (store_is_recorder(store))
		TRY(become_recorder(store));
	TRY(check_header(store, bytes));
	if (!store_is_recorder(store))
		TRY(await_recorders_log(store, log_given_up));
	if (store_is_recorder(store) || (!store_is_reader(store) && file_is_wal(store)))
		warn_of_network(store);
	return 0;
}

bool file_is_wal(const struct store *store)
{
	struct file_header header;

	/* A read that fails is no sign that the journal mode has changed. */
	if (!read_header(store, &header))
		return store->has_wal;
	return header.bytes[WRITE_VERSION_OFFSET] == WRITE_VERSION_WAL;
}

bool file_is_overwritten(const struct store *store)
{
	struct file_header header;

	return read_header(store, &header) &&
	       header_number(&header, APPLICATION_ID_OFFSET) != APPLICATION_ID;
}

int file_fail_locked(const struct store *store)
{
	struct flock lock = write_lock(LOCK_BYTES_OFFSET, LOCK_BYTES);
	g_autofree char *holder = NULL;

	if (!file_is_wal(store) && fcntl(store->fd, F_GETLK, &lock) == 0 &&
	    lock.l_type != F_UNLCK && lock.l_pid > 0) {
		g_autofree char *name = file_read("/proc/%d/comm", lock.l_pid);

		holder = g_strdup_printf(" (%s%sprocess %d)", name ? g_strchomp(name) : "",
					 name ? ", " : "", lock.l_pid);
	}
	return fail(-EBUSY, "%s is locked by another program%s; close that, or try again",
		    store->path, holder ?: "");
}
