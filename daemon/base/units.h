/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clocks, and numbers to and from text. Nothing here depends on the locale or on TZ. */
#pragma once

#include <math.h>

#include "base/base.h"

/* CLOCK_BOOTTIME, which every timestamp and interval of a recording comes from. */
uint64_t clock_ns(void);
/* Unix seconds. */
double wall_time(void);

uint64_t greatest_common_divisor(uint64_t a, uint64_t b);

/* The parsers take the whole text or fail with a message that quotes it. */
int parse_u64(const char *text, uint64_t *value);
/* A finite decimal number. */
int parse_double(const char *text, double *value);
/* The same, with or without a % after it. */
int parse_percent(const char *text, double *value);
/* "250ms", "1.5s", "1h30m", "7d"; a bare number is seconds. */
int parse_duration(const char *text, uint64_t *ns);

/* Text by value: `printf("%s", format_bytes(n).text)` needs no buffer and no free. */
struct formatted {
	char text[48];
};

/* For people, to three or four digits. NAN gives "-". */
struct formatted format_number(double value);	   /* 0.0123, 12.3, 4567, 123456 */
struct formatted format_count(double value);	   /* 987, 12.3k, 4.56M */
struct formatted format_bytes(double bytes);	   /* 512 B, 1.50 GiB */
struct formatted format_ns(double ns);		   /* 830 ns, 1.25 ms, 40.0 min */
struct formatted format_time(double unix_seconds); /* 2026-01-31 23:59:59, in UTC */
/* A time within a run, as a timeline's axis has it: 1:05, or with three decimals 2:01:05.250 */
struct formatted format_clock(double seconds, int decimals);

/* For programs: the fewest digits, from 15 up, that read back as the same double. */
struct formatted format_exact(double value);

/* Like printf(), cut off where it doesn't fit. */
struct formatted format_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* One number by a printf() format; "-" unless it is finite. */
#define format_known(format, value)                                                                \
	(isfinite(value) ? format_text(format, value) : (struct formatted){ "-" })

struct formatted format_share(double percent);	/* 0%, <0.1%, 29.4%, 100% */
struct formatted format_change(double percent); /* +1.75% */
/* In a unit such as "ns/s" or "pages", which may be NULL: 12.3 ms/s, 4.56M pages */
struct formatted format_in_unit(double value, const char *unit);

/* Times are worked with in ns, and sizes other than pages in bytes. */
struct base_unit {
	const char *name;
	double factor; /* takes a value there */
};

/* Any other unit, or NULL, is its own base. */
struct base_unit base_unit_of(const char *unit);

/* For sorting: below, at or above zero as `a` is less than, equal to or greater than `b`. */
static inline int order_of(double a, double b)
{
	return (a > b) - (a < b);
}
