// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/maintenance.h"

#include "base/units.h"
#include "store/prune.h"
#include "store/sampler.h"

#define PRUNE_EVERY_NS (600 * NS_PER_S)
/*
 * Tidying copies the WAL into the file. Right after a block is packed, most of the WAL is that
 * block's tail, which then need not be copied. So it waits for such a moment, within these bounds.
 */
#define TIDY_SOONEST_NS (30 * NS_PER_S)
#define TIDY_LATEST_NS (600 * NS_PER_S)

enum {
	/* Markers in a row leave a block each, and packing one takes longer than making it. */
	LAST_BLOCKS_MAX = 100,
	EARLIER_BLOCKS_MAX = 16,
};

void maintenance_note_run(struct maintenance *maintenance, int64_t run_id, bool is_idle)
{
	maintenance->benchmark_id = is_idle ? 0 : run_id;
	maintenance->earlier_blocks = 0;
}

/* Returns 1 if it packed a block. */
static int seal_one(struct maintenance *maintenance, struct store *store)
{
	const int own = store_seal_next_from(store, maintenance->benchmark_id);

	if (own || maintenance->earlier_blocks == EARLIER_BLOCKS_MAX)
		return own;

	const int earlier = store_seal_next(store);

	maintenance->earlier_blocks += earlier > 0;
	return earlier;
}

/* Returns 1 if it changed something. */
static int change_one_thing(struct maintenance *maintenance, struct store *store)
{
	const int sealed = seal_one(maintenance, store);

	if (sealed || !maintenance->keep_idle_ns || clock_ns() < maintenance->prune_due_ns)
		return sealed;

	const int pruned =
		store_prune_idle(store, wall_time() - (double)maintenance->keep_idle_ns / NS_PER_S);

	if (pruned <= 0)
		maintenance->prune_due_ns =
			clock_ns() + MIN(PRUNE_EVERY_NS, maintenance->keep_idle_ns);
	return pruned;
}

static bool is_time_to_tidy(const struct maintenance *maintenance)
{
	return !maintenance->tidied_ns ||
	       clock_ns() - maintenance->tidied_ns >=
		       (maintenance->has_freed ? TIDY_SOONEST_NS : TIDY_LATEST_NS);
}

static int step(struct maintenance *maintenance, struct store *store)
{
	TRY(store_begin(store, false));

	const int changed = change_one_thing(maintenance, store);

	TRY(changed);
	maintenance->has_freed |= changed;

	const bool is_due = is_time_to_tidy(maintenance);

	/* Moving pages takes room. If the disk has none, the change is made again without it. */
	if (changed && is_due && !maintenance->has_failed)
		TRY(store_release_pages(store));
	TRY(store_commit(store));
	if (changed || !is_due)
		return changed;
	maintenance->tidied_ns = clock_ns();
	maintenance->has_freed = false;
	TRY(store_tidy(store));
	return 0;
}

bool maintenance_step(struct maintenance *maintenance, struct store *store)
{
	const int changed = step(maintenance, store);

	maintenance->has_failed = changed < 0;
	if (changed >= 0)
		return changed;
	if (changed != -EBUSY && !maintenance->warned) {
		log_warn("packing the database is put off: %s", error_text());
		maintenance->warned = true;
	}
	store_rollback(store);
	return false;
}

static int seal_last_blocks(const struct maintenance *maintenance, struct store *store)
{
	int sealed = 1;

	TRY(store_begin(store, false));
	for (int count = 0; count < LAST_BLOCKS_MAX && sealed > 0; count++)
		sealed = store_seal_next_from(store, maintenance->benchmark_id)
				 ?: store_seal_next(store);
	TRY(sealed);
	return store_commit(store);
}

void maintenance_finish(const struct maintenance *maintenance, struct store *store)
{
	if (seal_last_blocks(maintenance, store) < 0)
		store_rollback(store);
}
