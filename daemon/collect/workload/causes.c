// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/causes.h"

#include "base/text.h"
#include "threads.h"

const char *const cause_names[CAUSES] = {
	"",	    "user",	   "fault",	     "reclaim",	    "compaction",
	"lru_lock", "kernel_lock", "kernel",	     "runqueue",    "swap_in",
	"read",	    "sync",	   "dirty_throttle", "memory_high", "user_lock",
	"sleep",    "unknown",	   "stolen",	     "idle",
};

enum condition {
	ALWAYS,
	IF_DISK,      /* the same calls also wait for pipes and sockets */
	NEVER,	      /* it only tells that a sleep is for no lock */
	BY_DIRECTION, /* of the thread's I/O so far: it waits for requests of either kind */
};

struct cause_hint {
	const char *functions; /* globs, apart by spaces, of names without leading underscores */
	enum cause running;
	enum cause waiting;
	enum condition condition;
};

/* The first that matches a function counts. */
static const struct cause_hint hints_by_function[] = {
	{ "*queued_spin_lock_slowpath queued_*_lock_slowpath osq_lock mutex_lock mutex_lock_slowpath "
	  "mutex_lock_*able_slowpath mutex_spin_on_owner rwsem_down_*_slowpath "
	  "rwsem_optimistic_spin rwsem_spin_on_owner percpu_rwsem_wait vma_start_write",
	  CAUSE_KERNEL_LOCK, CAUSE_KERNEL_LOCK },
	{ "handle_softirqs do_softirq handle_irq_event*", CAUSE_KERNEL },
	{ "try_to_compact_pages compact_zone alloc_pages_direct_compact", CAUSE_COMPACTION,
	  CAUSE_COMPACTION },
	{ "try_to_free_pages try_to_free_mem_cgroup_pages do_try_to_free_pages shrink_node "
	  "node_reclaim alloc_pages_direct_reclaim",
	  CAUSE_RECLAIM, CAUSE_RECLAIM },
	{ "mem_cgroup_handle_over_high", CAUSE_RECLAIM, CAUSE_MEMORY_HIGH },
	{ "balance_dirty_pages*", CAUSE_NONE, CAUSE_DIRTY_THROTTLE },
	/* do_swap_page() waits for migrations too. */
	{ "migration_entry_wait* pmd_migration_entry_wait softleaf_entry_wait*", CAUSE_NONE,
	  CAUSE_FAULT },
	{ "do_swap_page shmem_swapin* swap_read_folio* swap_readpage", CAUSE_NONE, CAUSE_SWAP_IN },
	{ "*sys_fsync *sys_fdatasync *sys_msync *sys_syncfs *sys_sync vfs_fsync* do_fsync ksys_sync "
	  "sync_file_range *_sync_file *_file_fsync *_wait_writeback* wait_on_page_writeback* "
	  "filemap_fdatawait* filemap_write_and_wait* jbd2_log_wait* wait_transaction_locked "
	  "xfs_log_force* xlog_grant_head_wait *_commit_transaction blkdev_issue_flush",
	  CAUSE_NONE, CAUSE_SYNC },
	{ "filemap_fault filemap_read* filemap_get_pages filemap_splice_read "
	  "generic_file_buffered_read* page_cache_ra_* read_pages",
	  CAUSE_NONE, CAUSE_READ },
	{ "vfs_read vfs_readv ksys_read ksys_pread64 *_read_iter *sys_pread*", CAUSE_NONE,
	  CAUSE_READ, IF_DISK },
	{ "vfs_write vfs_writev ksys_write ksys_pwrite64 *_write_iter *sys_pwrite*", CAUSE_NONE,
	  CAUSE_SYNC, IF_DISK },
	{ "read_events do_io_getevents io_cqring_wait*", CAUSE_NONE, CAUSE_SLEEP, BY_DIRECTION },
	{ "futex_wait* futex_do_wait futex_lock_pi do_futex do_semtimedop locks_lock_inode_wait "
	  "fcntl_setlk *sys_flock",
	  CAUSE_NONE, CAUSE_USER_LOCK },
	/* Waiting for a child only mirrors what the child does. */
	{ "do_wait kernel_wait4 kernel_waitid wait_for_vfork_done", CAUSE_NONE, CAUSE_IDLE },
	{ "asm_exc_page_fault exc_page_fault do_page_fault do_user_addr_fault do_mem_abort "
	  "el0_da el0_ia handle_mm_fault",
	  CAUSE_FAULT, CAUSE_FAULT },
	{ "schedule_timeout* schedule_hrtimeout* do_nanosleep wait_for_completion* wait_for_common",
	  .condition = NEVER },
	{ "*" },
};

enum cause cause_named(const char *name)
{
	for_each_cause(cause)
		if (streq(name, cause_names[cause]))
			return cause;
	return CAUSE_NONE;
}

const struct cause_hint *cause_hint_of(const char *function)
{
	const char *start = function ? function + strspn(function, "_") : "";
	/* Without what a compiler adds, such as ".isra.0". */
	g_autofree char *name = g_strndup(start, strcspn(start, "."));
	const struct cause_hint *hint = hints_by_function;

	while (!text_matches_listed(hint->functions, name))
		hint++;
	return hint;
}

const struct cause_hint *cause_hint_kept(GHashTable *hints, const char *function)
{
	const struct cause_hint *hint = g_hash_table_lookup(hints, function);

	if (!hint)
		g_hash_table_insert(hints, (void *)function,
				    (void *)(hint = cause_hint_of(function)));
	return hint;
}

bool cause_hint_is_lock(const struct cause_hint *hint)
{
	return hint->waiting == CAUSE_KERNEL_LOCK;
}

bool cause_hint_is_other_sleep(const struct cause_hint *hint)
{
	return hint->condition == NEVER;
}

enum cause cause_of_running(const struct cause_hint *const *hints, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (hints[i]->running)
			return hints[i]->running;
	return CAUSE_KERNEL;
}

static enum cause by_direction(uint32_t flags, enum cause otherwise)
{
	return flags & WAIT_OF_READER	? CAUSE_READ
	       : flags & WAIT_OF_WRITER ? CAUSE_SYNC
					: otherwise;
}

/* Reclaim and compaction wait for I/O too, and that is their time. */
static enum cause stall_among(const struct cause_hint *const *hints, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (hints[i]->waiting == CAUSE_RECLAIM || hints[i]->waiting == CAUSE_COMPACTION)
			return hints[i]->waiting;
	return CAUSE_NONE;
}

enum cause cause_of_waiting(const struct cause_hint *const *hints, size_t count, uint32_t flags)
{
	const bool is_for_disk = flags & (WAIT_FOR_IO | WAIT_UNINTERRUPTIBLE);

	for (size_t i = 0; i < count; i++) {
		if (!hints[i]->waiting || (hints[i]->condition == IF_DISK && !is_for_disk))
			continue;
		if (hints[i]->waiting == CAUSE_SYNC || hints[i]->waiting == CAUSE_READ)
			return stall_among(hints + i, count - i) ?: hints[i]->waiting;
		return hints[i]->condition == BY_DIRECTION ? by_direction(flags, hints[i]->waiting)
							   : hints[i]->waiting;
	}
	if (flags & WAIT_FOR_IO)
		return by_direction(flags, CAUSE_UNKNOWN);
	return count && !is_for_disk ? CAUSE_SLEEP : CAUSE_UNKNOWN;
}
