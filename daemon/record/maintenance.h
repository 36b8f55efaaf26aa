/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writer's work that can wait: packing samples, deleting old idle runs, shrinking the WAL. */
#pragma once

#include "store/store.h"

/* Set keep_idle_ns, and zero the rest. */
struct maintenance {
	uint64_t keep_idle_ns; /* 0 keeps idle runs for ever */
	int64_t benchmark_id;  /* the latest run, or 0 if that is idle */
	int earlier_blocks;    /* of other runs, packed since it began */
	uint64_t prune_due_ns;
	uint64_t tidied_ns; /* 0 before the first time */
	bool has_freed;	    /* since then */
	bool has_failed;    /* at the last step */
	bool warned;
};

/* While a benchmark runs, only a few blocks of earlier runs are packed. */
void maintenance_note_run(struct maintenance *maintenance, int64_t run_id, bool is_idle);
/* Does one short piece, in a transaction of its own. Returns whether more may be due now. */
bool maintenance_step(struct maintenance *maintenance, struct store *store);
/*
 * Packs what is left, as far as that is quick. What stays unpacked reads the same, but more slowly
 * in SQL; `export -o copy.db` packs it.
 */
void maintenance_finish(const struct maintenance *maintenance, struct store *store);
