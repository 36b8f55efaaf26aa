/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes `setting` events of the differences between two readings, up to a limit for each phase. */
#pragma once

#include "base/base.h"

enum {
	SETTING_EVENTS_PER_KEY = 20,
	SETTING_EVENTS_PER_PHASE = 200,
};

/* Starts zeroed. */
struct setting_changes {
	GHashTable *counts; /* of the phase's events, by key */
	unsigned int total;
	uint64_t dropped;
};

/*
 * `before` and `after` are pairs, whose keys get the prefix. One that a reading lacks has the value
 * `absent`; if that is NULL, it could not be read, which is no change. `events` are pairs of kind
 * and detail.
 */
void setting_changes_find(struct setting_changes *changes, const char *prefix,
			  const GPtrArray *before, const GPtrArray *after, const char *absent,
			  GPtrArray *events);
/* Adds a `lost` event for those past the limits, and starts the count again. */
void setting_changes_end_phase(struct setting_changes *changes, GPtrArray *events);
void setting_changes_clear(struct setting_changes *changes);
