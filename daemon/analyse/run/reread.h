/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The single samples behind some bins of series that have been read. */
#pragma once

#include "analyse/run/binned.h"
#include "base/lists.h"

/* Consecutive bins of a series. */
struct stretch {
	const struct binned *binned;
	unsigned int first;
	unsigned int count; /* at least 1 */
	/* Set by stretches_reread(): a series with a bin for each sample, and this one's part of
	 * it. */
	const struct binned *samples;
	unsigned int first_sample;
	unsigned int sample_count;
};

/*
 * Fills an array of `struct stretch`, with one pass over each pick. The picks that their series
 * were read from must still be there. `owner` gets the samples.
 */
int stretches_reread(struct store *store, GArray *stretches, struct owner *owner);
