/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values that belong in a tick, but come after it was queued. The sampling thread fills it in, and
 * the writer waits for that. A GLib atomic rc box.
 */
#pragma once

#include "store/sampler.h"

/* A value that is no natural number, and so can't be in a tick. */
struct late_point {
	struct metric metric; /* its texts live as long as the program */
	double value;	      /* NAN for unknown */
};

struct addendum {
	struct tick *tick; /* from a sampler_new_beside() */
	GArray *points;
	GMutex lock;
	GCond completed;
	bool is_complete;
};

struct addendum *addendum_new(void);
/* Gives up a reference. */
void addendum_release(struct addendum *addendum);
void addendum_complete(struct addendum *addendum);
void addendum_await(struct addendum *addendum);
