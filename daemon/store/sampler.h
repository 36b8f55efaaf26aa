/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the values that sources put into ticks for the store. It does no I/O, and allocates only
 * when a series appears. One thread uses a sampler; a finished tick may go to another.
 *
 * A series exists at a tick if it was given a value, or marked unknown, for that tick. So put
 * zeros too, and put nothing for what is not measured. Histogram buckets differ: put only those
 * that aren't empty.
 */
#pragma once

#include "store/store.h"

struct sampler;
struct track; /* one series in a sampler */
struct tick;  /* one sample of all series */

struct sampler *sampler_new(void);
/* One whose ticks are added to those of another, with tick_add(). It has no coverage groups. */
struct sampler *sampler_new_beside(void);
void sampler_free(struct sampler *sampler);
DEFINE_CLEANUP(struct sampler *, sampler_free);

/*
 * The track of a series, found by hash or made; all strings and the metric are copied, and a NULL
 * label is "". Keep the pointer for speed: it is valid until sampler_drop().
 */
struct track *sampler_track(struct sampler *sampler, const struct series *series);
/* Short for the whole of a metric in one scope. */
struct track *sampler_track_whole(struct sampler *sampler, const struct metric *metric,
				  const char *scope);
/* Gives up one sampler_track() call. A value put for this tick still counts. Accepts NULL. */
void sampler_drop(struct track *track);

/* A counter's or bucket's increase, or a gauge's level. Several puts in one tick add up. */
void track_put(struct track *track, uint64_t value);
void track_put_unknown(struct track *track);
/*
 * A counter from a total that the kernel keeps, or a gauge's level. The increase is unknown for a
 * first reading, and after a tick without one. A total that fell gives unknown and a `reset` event.
 */
void track_put_reading(struct track *track, uint64_t total);
/* Says that the total starts from zero within this tick: a cgroup that is new, or made again. */
void track_restart(struct track *track);
/* What an earlier source has put for this tick. False if that is nothing, or unknown. */
bool track_peek(const struct track *track, uint64_t *value);
/* The same for the whole of a metric in one scope, which need not have a track. */
bool sampler_peek(const struct sampler *sampler, const struct metric *metric, const char *scope,
		  uint64_t *value);

/*
 * The share of this tick, 0 to 1, that the metrics with this `coverage` saw; 1 unless set. Their
 * values must be scaled up already.
 */
void sampler_set_coverage(struct sampler *sampler, const char *group, double coverage);

struct event {
	const char *kind;
	uint64_t clock_ns;	      /* when it happened; 0 for the time of the tick */
	const char *detail;	      /* a JSON object; see base/json.h */
	const uint64_t *kernel_stack; /* leaf first, or NULL; stored as "stack" in the detail */
	size_t kernel_stack_depth;
};

/* Copies an event into this tick. */
void sampler_event(struct sampler *sampler, const struct event *event);

/* A tick keeps its buffers, so reusing one doesn't allocate. */
struct tick *tick_new(void);
void tick_free(struct tick *tick);
DEFINE_CLEANUP(struct tick *, tick_free);
size_t tick_bytes(const struct tick *tick);
/* Adds the values and events that a sampler_new_beside() has for the same moment. */
void tick_add(struct tick *tick, const struct tick *beside);

/*
 * Makes a tick of what was put since the last one. A sampler's first tick is its run's opening
 * snapshot: it has no length, and only the vmstat view shows it. Every tick must be stored, in
 * order. With no room to queue one, skip the sample: the next tick is then longer.
 */
void sampler_finish(struct sampler *sampler, uint64_t now_clock_ns, struct tick *tick);
/* Right after sampler_finish(): makes the same values the opening snapshot of a new run. */
void sampler_new_run(struct sampler *sampler, struct tick *opening);

struct resumed_run;
/* Before the first tick: that tick then spans the gap, with its counters unknown. */
void sampler_resume(struct sampler *sampler, const struct resumed_run *run);

/*
 * Visits the known values of the latest tick; empty buckets and readings are left out. The series
 * is valid during the call.
 */
typedef void sampler_visitor(const struct series *series, uint64_t value, void *context);
void sampler_visit(const struct sampler *sampler, sampler_visitor *visit, void *context);

/* Names a kernel address, or gives NULL. It runs on the thread that stores the tick. */
typedef const char *kernel_namer(uint64_t address);

/* Appends a tick and its events to the run's open phase. `name_kernel` may be NULL. */
int store_tick_add(struct store *store, int64_t run_id, const struct tick *tick,
		   kernel_namer *name_kernel);
/*
 * Packs one block of ticks that is full or whose phase has ended. Returns 1 if it did, 0 if none
 * is due. Reads give the same before and after, so it can wait until nobody waits for a commit.
 */
int store_seal_next(struct store *store);
/* The same for the runs from an id on. */
int store_seal_next_from(struct store *store, int64_t first_run_id);
/* Packs all that are due. */
int store_seal_all(struct store *store);
