/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines, numbers and dates as other programs write them, for scores/ and import/ alike. */
#pragma once

#include <math.h>

#include "scores/pattern.h"

/* A SHA-1. */
struct digest {
	char hex[41];
};

/* A line of a file, from 1, and the digest of the file up to and with that line. */
struct file_position {
	uint64_t line;
	struct digest digest;
};

/* How many bytes come before the first LF or CR. */
size_t lex_line_length(const char *bytes, size_t size);
/*
 * In place: drops colour codes and trailing spaces, turns NULs and no-break spaces into spaces, and
 * ends the line with a NUL. Returns its new length.
 */
size_t lex_clean_line(char *line, size_t length);

enum decimal_mark {
	DECIMAL_POINT,
	DECIMAL_COMMA,
	DECIMAL_UNKNOWN
};

/* A number as people write it, perhaps in groups of thousands. NAN if it isn't one by that mark. */
double lex_number(const char *text, enum decimal_mark mark);

/* A pattern for a time of day, with four groups, and one for the zone that may follow, with one. */
#define LEX_TIME "(\\d\\d?):(\\d\\d):(\\d\\d(?:[.,]\\d+)?)(?: ([AP])M)?"
#define LEX_ZONE "(?: ?(Z|[A-Z]{3,5}|[-+]\\d\\d(?::?\\d\\d)?)\\b)?"
/* The seconds since midnight, by a match whose first groups are those of LEX_TIME. */
double lex_time_of_day(const struct match *match);

/* The time zone of one file's dates. */
struct date_zone {
	const char *given; /* by --timezone, or NULL; it overrides what the file says */
	char named[16];	   /* by the file, apart from its dates; "" if none */
	bool guessed;	   /* a date had none, which deserves the warning LEX_ZONE_GUESSED */
};

#define LEX_ZONE_GUESSED "the times are taken as UTC; give --timezone if that is wrong"

/*
 * Finds a date with a time, as ISO 8601 or date(1) has it, and puts spaces in its place. One
 * without colons must begin the line. Returns 1 with its Unix seconds, or 0 if there is none.
 */
int lex_date(struct date_zone *zone, char *line, double *unix_seconds);

/* 0 for NAN, and for what is negative or longer than ten years. */
static inline uint64_t seconds_to_ns(double seconds)
{
	return seconds > 0 && seconds < 10 * 366 * 86400.0 ? (uint64_t)llround(seconds * 1e9) : 0;
}
