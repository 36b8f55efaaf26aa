/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values that have times of their own, such as a benchmark's progress, in order for the wide form.
 */
#pragma once

#include "store/samples.h"

struct point {
	const struct series *series;
	const struct phase *phase;
	struct moment moment;
	double value;
	unsigned int nth; /* among those of its series with that time */
};

/* Points that share a time, no two of one series. */
struct instant {
	const struct point *first;
	unsigned int count; /* 0 for none */
};

struct point_queue {
	GArray *points;
	unsigned int next;
};

/* Fills an array of `struct point`, in order of time. */
int points_read(struct store *store, const struct pick *pick, struct series_filter filter,
		GArray *points);
/*
 * Takes the next instant if that comes before a sample of a phase and has no place on its row. With
 * NULL for both it takes any.
 */
struct instant points_take_before(struct point_queue *queue, const struct phase *phase,
				  const struct moment *sample);
/* After those: takes the one that is nearest to the sample's end, within half of its length. */
struct instant points_take_with(struct point_queue *queue, const struct phase *phase,
				const struct moment *sample);
