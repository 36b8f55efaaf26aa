/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs, and everything of theirs but samples and profiles. Times in a run count from its start. */
#pragma once

#include "store/store.h"

/* Every `struct run` by id. They are the store's, valid until it is written or freed. */
int store_runs(struct store *store, const GPtrArray **runs);
/* A new list of pairs, by key. */
int store_environment(struct store *store, int64_t run_id, GPtrArray **pairs);
/* The same for the keys with a prefix, which is ASCII. */
int store_environment_under(struct store *store, int64_t run_id, const char *prefix,
			    GPtrArray **pairs);

struct new_run {
	const char *uuid; /* NULL for a random one */
	const char *name;
	const char *host; /* host, kernel and boot_id may be NULL */
	const char *kernel;
	const char *boot_id;
	double started;		   /* Unix seconds, or NAN */
	uint64_t started_clock_ns; /* clock_ns() at the same moment; recordings only */
	uint64_t interval_ns;	   /* recordings only */
	bool resumable;		   /* whether store_run_resume() may go on with it */
	bool untimed;		   /* see struct run */
	enum run_status status;	   /* RUN_RECORDING or RUN_IMPORTED */
	const char *first_phase;   /* NULL for "main" */
	const GPtrArray *tags;	   /* may be NULL */
};

/* Adds a run with its first phase open. -EEXIST, with *run_id set, if its uuid is there already. */
int store_run_add(struct store *store, const struct new_run *run, int64_t *run_id);
/*
 * Ends the open phase and opens the next. The boundary is the latest tick, or `at_ns` if that is
 * later, which is for imports without ticks; a recorder passes 0.
 */
int store_phase_next(struct store *store, int64_t run_id, const char *name, uint64_t at_ns);
/* Renames the open phase. */
int store_phase_rename(struct store *store, int64_t run_id, const char *name);
/* Ends the open phase as above, and the run. Only RUN_INTERRUPTED leaves a run resumable. */
int store_run_end(struct store *store, int64_t run_id, enum run_status status, uint64_t at_ns);

struct resumed_run {
	int64_t run_id;
	uint64_t started_clock_ns;
	uint64_t last_tick_ns; /* since the run started */
	uint32_t next_tick;    /* for sampler_resume() */
	uint32_t next_slot;
};

/*
 * If the latest recording is an interrupted, resumable run of this boot, makes it and its last
 * phase open again and returns 1. Else 0.
 */
int store_run_resume(struct store *store, const char *boot_id, struct resumed_run *resumed);

/* A NULL value removes the tag. */
int store_tag_set(struct store *store, int64_t run_id, const char *key, const char *value);
int store_environment_set(struct store *store, int64_t run_id, const char *key, const char *value);
int store_probe_set(struct store *store, int64_t run_id, const struct probe_status *probe);

/* For phase_seq below: the run's latest phase. */
#define LATEST_PHASE 0

int store_result_add(struct store *store, int64_t run_id, int phase_seq,
		     const struct result *result);
/* `detail` is a JSON object. */
int store_event_add(struct store *store, int64_t run_id, int phase_seq, uint64_t at_ns,
		    const char *kind, const char *detail);
/*
 * A sample with a time of its own and a value that may be fractional, such as a benchmark's
 * progress line. It covers `length_ns` up to `at_ns`, and belongs to the phase that holds its
 * middle. It shows in `samples` and `totals`. A series has points or ticks in a run, never both.
 */
int store_point_add(struct store *store, int64_t run_id, const struct series *series,
		    uint64_t at_ns, uint64_t length_ns, double value);
/* Notes a digest of an imported file. Returns 1 if it is new for that run, 0 if it is known. */
int store_import_note(struct store *store, int64_t run_id, const char *digest);
