/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The times that people and tools put between dumps and beside rows. */
#pragma once

#include "import/format.h"

/* The times of one file or series, each later than the one before. */
struct sample_clock {
	struct import *import;
	struct date_zone zone;
	double time_of_day; /* the latest without a date, in seconds from the first midnight */
	unsigned int count;
	double first;	    /* Unix seconds, or NAN if the samples have no times */
	uint64_t at_ns;	    /* of the latest sample, since the first */
	uint64_t length_ns; /* since the one before it */
};

struct sample_clock sample_clock_new(struct import *import);

/* lex_date() in the zone of the file, with a warning if that is a guess. */
int sample_clock_take_date(struct sample_clock *clock, char *line, double *unix_seconds);
/*
 * Blanks a time that a monitor has put before a line: Unix time, a time of day, or seconds with
 * a fraction. It sets *seconds only if that is NAN, and returns whether it did so with a time that
 * has no date.
 */
bool sample_clock_take_prefix(struct sample_clock *clock, char *line, double *seconds);
/* Whether a line holds just Unix time, in seconds, ms or ns, perhaps behind a word. */
bool sample_clock_is_unix_time(const char *line, double *unix_seconds);

/* Moves on to the next sample, whose time may be NAN. --interval overrides the times. */
int sample_clock_advance(struct sample_clock *clock, double unix_seconds);
/* Whether neither times nor --interval space the samples. Each then counts as a second. */
bool sample_clock_is_untimed(const struct sample_clock *clock);
