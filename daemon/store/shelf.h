/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A shelf holds the series of a scope in which nothing happens. At each tick its counters gain 0
 * and its gauges keep their values. That takes no time, and a sixth of the memory of tracks.
 */
#pragma once

#include "store/sampler.h"

struct shelf;

/* A scope has at most one, and it must be freed before its sampler. */
struct shelf *shelf_new(struct sampler *sampler, const char *scope);
/*
 * In place of sampler_drop(), for the whole of a metric that has been put for this tick. A counter
 * must have gained nothing, or be unknown. Accepts NULL.
 */
void shelf_add(struct shelf *shelf, struct track *track);
/*
 * Frees it. Its series become tracks again, with their last readings, and with nothing put for this
 * tick. Those that sampler_track() does not take before the tick is finished end. Accepts NULL.
 */
void shelf_unpack(struct shelf *shelf);
/* Drops its series without ending them, so the sampler is of no use after it. Accepts NULL. */
void shelf_free(struct shelf *shelf);

bool shelf_exists(const struct sampler *sampler, const char *scope);
