/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a sampler, which track.c, shelf.c and sampler.c share. */
#pragma once

#include "store/tick.h"

enum presence {
	ABSENT,
	KNOWN,
	UNKNOWN
};

struct track_value {
	uint64_t value;
	enum presence presence;
};

struct track {
	struct track_value next;   /* what is being put */
	struct track_value latest; /* in the latest tick */
	uint64_t level;
	uint64_t total; /* the kernel's, if has_total */
	uint32_t slot;	/* of its open span, or 0 */
	uint32_t index; /* in the sampler's tracks */
	unsigned int users;
	enum metric_kind kind;
	bool has_total;
	bool total_is_fresh;
	struct sampler *sampler;
	struct series series;
};

struct coverage_group {
	GQuark name;
	double coverage; /* of the next tick */
};

struct sampler {
	GPtrArray *tracks; /* with NULL for those that were shelved in this tick */
	GHashTable *by_series;
	GQueue shelves;
	GHashTable *shelves_by_scope;
	/* Gathers the events. It changes places with the tick that is finished. */
	struct tick *next;
	unsigned int resets;
	GArray *groups; /* struct coverage_group, numbered from 1 */
	uint64_t run_clock_ns;
	uint64_t latest_ns; /* since then */
	uint32_t next_tick;
	uint32_t first_slot;
	uint32_t next_slot;
	bool resuming;
};

static inline bool track_holds_increases(const struct track *track)
{
	return track->kind == METRIC_COUNTER || track->kind == METRIC_HISTOGRAM;
}

/* For `by_series`. It owns its tracks. */
GHashTable *track_table_new(void);

/* Each adds the track to a tick: with what was put, or as the opening snapshot of a new run. */
typedef void track_encoder(struct track *track, struct tick *tick);
void track_finish(struct track *track, struct tick *tick);
void track_open_run(struct track *track, struct tick *tick);
/* Its next value starts a new span. */
void track_close_span(struct track *track, struct tick *tick);
/* Frees it, and leaves its span open. */
void track_remove(struct track *track);

void shelves_finish(struct sampler *sampler, struct tick *tick);
void shelves_open_run(struct sampler *sampler, struct tick *tick);
void shelves_visit(const struct sampler *sampler, sampler_visitor *visit, void *context);
/* As sampler_peek(), for an interned metric. */
bool shelves_peek(const struct sampler *sampler, const struct metric *metric, const char *scope,
		  uint64_t *value);
