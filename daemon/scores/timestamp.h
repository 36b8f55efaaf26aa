/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The times that people and tools put between dumps and beside rows. */
#pragma once

#include "import/format.h"

/* The times of one file or series, each later than the one before. */
struct timeline {
	struct import *import;
	char zone[16]; /* that the file names apart from its times; "" if none */
	bool warned;
	double latest_clock; /* of times of day, in seconds from the first midnight */
	unsigned int count;
	double first;	    /* Unix seconds, or NAN if the samples have no times */
	uint64_t at_ns;	    /* of the latest sample, since the first */
	uint64_t length_ns; /* since the one before it */
};

/*
 * Finds a date with a time, as ISO 8601 or date(1) has it, and puts spaces in its place. One
 * without colons must begin the line. Returns 1 with its Unix seconds, or 0 if there is none.
 */
int timeline_take_date(struct timeline *timeline, char *line, double *unix_seconds);
/*
 * Likewise a time that a monitor has put before a line: Unix time, a time of day, or seconds with
 * a fraction. It sets *seconds only if that is NAN, and returns whether it did so with a time that
 * has no date.
 */
bool timeline_take_prefix(struct timeline *timeline, char *line, double *seconds);
/* Likewise a line that holds just Unix time, in seconds, ms or ns, perhaps behind a word. */
bool line_is_unix_time(const char *line, double *unix_seconds);

/* Moves on to the next sample, whose time may be NAN. --interval counts before the times. */
int timeline_advance(struct timeline *timeline, double unix_seconds);
/* Whether neither said how far apart the samples are. Each then counts as a second. */
bool timeline_is_untimed(const struct timeline *timeline);
