/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to say where a pick is only part of its run. */
#pragma once

#include "store/model.h"

/* What a result is of, where that is more than the pick. */
#define EXTENT_RUN "whole run"
#define EXTENT_PHASE "whole phase"

/* The length of all of it, whatever a pick cuts off. */
double phase_seconds(const struct phase *phase);

bool pick_is_whole(const struct pick *pick);
/* Whether it has only part of some phase; and of this one. */
bool pick_is_cut(const struct pick *pick);
bool pick_cuts_phase(const struct pick *pick, const struct phase *phase);

/* A new array of the names of its phases, each once. */
GPtrArray *pick_phase_names(const struct pick *pick);
/* "phase swap", "phases a, b" or "3.05 s to 6.05 s, in phase swap"; NULL for a whole run. */
const char *pick_part(const struct pick *pick);

/*
 * EXTENT_RUN or EXTENT_PHASE for a result that was given in a phase of the pick, but is of more
 * than the pick has; else NULL. Results have no times, so no cut applies to them.
 */
const char *result_extent(const struct pick *pick, const char *name, const struct phase *phase);
