// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/sample_clock.h"

#define UNIX_TIME "([1-4]\\d{9})(?:[.,](\\d+)|(\\d{3}|\\d{6}|\\d{9}))?"

struct sample_clock sample_clock_new(struct import *import)
{
	return (struct sample_clock){ import, { import->options->time_zone } };
}

int sample_clock_take_date(struct sample_clock *clock, char *line, double *unix_seconds)
{
	const bool warned = clock->zone.guessed;
	const int found = lex_date(&clock->zone, line, unix_seconds);

	if (clock->zone.guessed && !warned)
		import_warn(clock->import, LEX_ZONE_GUESSED);
	return found;
}

/* The first group has whole seconds, and one of the next two their fraction. */
static double read_seconds(const struct match *match)
{
	g_autofree char *text =
		g_strconcat(match->group[0], ".", match->group[1], match->group[2], NULL);

	return g_ascii_strtod(text, NULL);
}

/* A clock that goes back by more than half a day has passed midnight. */
static double read_time_of_day(struct sample_clock *clock, const struct match *match)
{
	const double day = 86400;
	const double seconds = lex_time_of_day(match);

	clock->time_of_day = seconds + day * fmax(round((clock->time_of_day - seconds) / day), 0);
	return clock->time_of_day;
}

bool sample_clock_take_prefix(struct sample_clock *clock, char *line, double *seconds)
{
	/* mmtests adds the seconds since the start and since the line before. */
	static struct pattern unix_time = { "^[\\s[]*" UNIX_TIME
					    "\\b(?:(?:\\s+[\\d.]+){2}\\s+--)?" };
	/* 01/02/26 could be either of two days, and "Jan 02" has no year. */
	static struct pattern time_of_day = {
		"^[\\s[]*(?:(?:[A-Z][a-z]{2} +){1,2}\\d\\d? |"
		"\\d\\d?[-/.]\\d\\d?[-/.]\\d{2,4},? )?" LEX_TIME LEX_ZONE
	};
	static struct pattern elapsed = { "^[\\s[]*(\\d{1,9})\\.(\\d+)(?=[]:\\s])" };
	scoped(match_clear) struct match match = {};
	const bool dated = pattern_match(&unix_time, line, &match);
	const bool by_clock = !dated && pattern_match(&time_of_day, line, &match);

	if (!dated && !by_clock && !pattern_match(&elapsed, line, &match))
		return false;
	memset(line, ' ', match.end);
	if (!isnan(*seconds))
		return false;
	*seconds = by_clock ? read_time_of_day(clock, &match) : read_seconds(&match);
	return !dated;
}

bool sample_clock_is_unix_time(const char *line, double *unix_seconds)
{
	static struct pattern unix_time = {
		"(?i)^\\W{0,80}(?:(?:time(?:stamp)?|date|epoch|ts)\\W+)?" UNIX_TIME "\\W*$"
	};
	scoped(match_clear) struct match match = {};

	if (!pattern_match(&unix_time, line, &match))
		return false;
	*unix_seconds = read_seconds(&match);
	return true;
}

int sample_clock_advance(struct sample_clock *clock, double unix_seconds)
{
	uint64_t length_ns = clock->import->options->interval_ns;

	if (!clock->count++) {
		clock->first = unix_seconds;
		return 0;
	}
	if (!length_ns && isnan(unix_seconds) != isnan(clock->first))
		return fail(-EINVAL, "some samples have a time and some don't; give --interval");
	if (!length_ns && !isnan(unix_seconds)) {
		/* A double holds today's Unix time to no better than a microsecond. */
		const uint64_t at_ns =
			seconds_to_ns(round((unix_seconds - clock->first) * 1e6) / 1e6);

		if (at_ns <= clock->at_ns)
			return fail(-EINVAL, "the time is no later than the one before; put the "
					     "samples in order, or give --interval");
		length_ns = at_ns - clock->at_ns;
	}
	clock->length_ns = length_ns ?: NS_PER_S;
	clock->at_ns += clock->length_ns;
	return 0;
}

bool sample_clock_is_untimed(const struct sample_clock *clock)
{
	return clock->count > 1 && isnan(clock->first) && !clock->import->options->interval_ns;
}
