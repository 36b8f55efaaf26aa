/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "store/store.h"

/*
 * Prints a pick's memory and reclaim rates in at most 72 columns: a row a minute, or a row for
 * several where that would pass `most_rows`. No row spans two phases.
 */
int vmstat_trace_print(FILE *out, struct store *store, const struct pick *pick,
		       unsigned int most_rows);
