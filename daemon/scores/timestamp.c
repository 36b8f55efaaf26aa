// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/timestamp.h"

#include <math.h>

#define MONTHS "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
#define TIME "(\\d\\d?):(\\d\\d):(\\d\\d(?:[.,]\\d+)?)(?: ([AP])M)?"
#define UNIX_TIME "([1-4]\\d{9})(?:[.,](\\d+)|(\\d{3}|\\d{6}|\\d{9}))?"
#define ZONE "(?: ?(Z|[A-Z]{3,5}|[-+]\\d\\d(?::?\\d\\d)?)\\b)?"

/* Where a form has each part among its groups. The time's four and the zone are in a row. */
static struct date_form {
	struct pattern pattern;
	unsigned int year, month, day, time;
} date_forms[] = {
	{ { "(\\d{4})[-/](\\d\\d)[-/](\\d\\d)[T _-]" TIME ZONE }, 0, 1, 2, 3 },
	{ { "(?:[A-Z][a-z]{2} )?(" MONTHS ") +(\\d\\d?) " TIME ZONE " (\\d{4})" }, 7, 0, 1, 2 },
	{ { "(?:[A-Z][a-z]{2},? +)?(\\d\\d?) (" MONTHS ") (\\d{4}) " TIME ZONE }, 2, 1, 0, 3 },
	{ { "(?:[A-Z][a-z]{2} +)?(\\d\\d?) (" MONTHS ") " TIME ZONE " (\\d{4})" }, 7, 1, 0, 2 },
	{ { "^[\\s[]*(20\\d\\d)(0[1-9]|1[0-2])([0-3]\\d)[T_-]?([0-2]\\d)([0-5]\\d)"
	    "([0-6]\\d(?:[.,]\\d+)?)()(?!\\d)" ZONE },
	  0,
	  1,
	  2,
	  3 },
};

/* Only those that mean one thing: CST and IST don't. */
static const char *const zone_offsets[][2] = {
	{ "UTC", "+00" },  { "GMT", "+00" },  { "WET", "+00" },	 { "WEST", "+01" },
	{ "BST", "+01" },  { "CET", "+01" },  { "CEST", "+02" }, { "EET", "+02" },
	{ "EEST", "+03" }, { "MSK", "+03" },  { "HKT", "+08" },	 { "JST", "+09" },
	{ "KST", "+09" },  { "AEST", "+10" }, { "AEDT", "+11" }, { "NZST", "+12" },
	{ "NZDT", "+13" }, { "EDT", "-04" },  { "EST", "-05" },	 { "CDT", "-05" },
	{ "MDT", "-06" },  { "MST", "-07" },  { "PDT", "-07" },	 { "PST", "-08" },
	{ "Z", "+00" },
};

static int find_zone(struct timeline *timeline, const char *written, GTimeZone **zone)
{
	const char *given = timeline->import->options->time_zone;
	const char *name = *written ? written : timeline->zone;
	const char *offset = *name == '+' || *name == '-' ? name : NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(zone_offsets); i++)
		if (streq(name, zone_offsets[i][0]))
			offset = zone_offsets[i][1];
	if (!given && !offset && !timeline->warned)
		import_warn(timeline->import,
			    "the times are taken as UTC; give --timezone if that is wrong");
	timeline->warned |= !offset;
	name = given ?: offset ?: "+00";
	*zone = g_time_zone_new_identifier(name);
	if (!*zone)
		return fail(-EINVAL, "'%s' is not a time zone such as Asia/Shanghai or +08:00",
			    name);
	return 0;
}

/* `time` is the first of TIME's groups. */
static int read_hour(const struct match *match, unsigned int time)
{
	const char half = *match->group[time + 3];
	const int hour = (int)match_number(match, time);

	return half ? hour % 12 + 12 * (half == 'P') : hour;
}

static double read_second(const struct match *match, unsigned int time)
{
	g_autofree char *text = g_strdelimit(g_strdup(match->group[time + 2]), ",", '.');

	return g_ascii_strtod(text, NULL);
}

static int read_date(struct timeline *timeline, const struct date_form *form,
		     const struct match *match, double *unix_seconds)
{
	static const char months[] = MONTHS;
	const char *month_name = strstr(months, match->group[form->month]);
	const int month = month_name ? (int)(month_name - months) / 4 + 1
				     : (int)match_number(match, form->month);
	g_autoptr(GTimeZone) zone = NULL;

	TRY(find_zone(timeline, match->group[form->time + 4], &zone));

	g_autoptr(GDateTime) date =
		g_date_time_new(zone, (int)match_number(match, form->year), month,
				(int)match_number(match, form->day), read_hour(match, form->time),
				(int)match_number(match, form->time + 1), 0);

	if (!date)
		return fail(-EINVAL, "there is no such date or time");
	*unix_seconds = (double)g_date_time_to_unix(date) + read_second(match, form->time);
	return 1;
}

int timeline_take_date(struct timeline *timeline, char *line, double *unix_seconds)
{
	scoped(match_clear) struct match match = {};

	if (!strchr(line, ':') && !g_str_has_prefix(line + strspn(line, " \t["), "20"))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(date_forms); i++)
		if (pattern_match(&date_forms[i].pattern, line, &match)) {
			memset(line + match.start, ' ', match.end - match.start);
			return read_date(timeline, &date_forms[i], &match, unix_seconds);
		}
	return 0;
}

/* The first group has whole seconds, and one of the next two their fraction. */
static double read_seconds(const struct match *match)
{
	g_autofree char *text =
		g_strconcat(match->group[0], ".", match->group[1], match->group[2], NULL);

	return g_ascii_strtod(text, NULL);
}

/* A clock that goes back by more than half a day has passed midnight. */
static double read_clock(struct timeline *timeline, const struct match *match)
{
	const double day = 86400;
	const double clock =
		read_hour(match, 0) * 3600 + match_number(match, 1) * 60 + read_second(match, 0);

	timeline->latest_clock =
		clock + day * fmax(round((timeline->latest_clock - clock) / day), 0);
	return timeline->latest_clock;
}

bool timeline_take_prefix(struct timeline *timeline, char *line, double *seconds)
{
	/* mmtests adds the seconds since the start and since the line before. */
	static struct pattern unix_time = { "^[\\s[]*" UNIX_TIME
					    "\\b(?:(?:\\s+[\\d.]+){2}\\s+--)?" };
	/* 01/02/26 could be either of two days, and "Jan 02" has no year. */
	static struct pattern clock = { "^[\\s[]*(?:(?:[A-Z][a-z]{2} +){1,2}\\d\\d? |"
					"\\d\\d?[-/.]\\d\\d?[-/.]\\d{2,4},? )?" TIME ZONE };
	static struct pattern elapsed = { "^[\\s[]*(\\d{1,9})\\.(\\d+)(?=[]:\\s])" };
	scoped(match_clear) struct match match = {};
	const bool dated = pattern_match(&unix_time, line, &match);
	const bool by_clock = !dated && pattern_match(&clock, line, &match);

	if (!dated && !by_clock && !pattern_match(&elapsed, line, &match))
		return false;
	memset(line, ' ', match.end);
	if (!isnan(*seconds))
		return false;
	*seconds = by_clock ? read_clock(timeline, &match) : read_seconds(&match);
	return !dated;
}

bool line_is_unix_time(const char *line, double *unix_seconds)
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

int timeline_advance(struct timeline *timeline, double unix_seconds)
{
	uint64_t length_ns = timeline->import->options->interval_ns;

	if (!timeline->count++) {
		timeline->first = unix_seconds;
		return 0;
	}
	if (!length_ns && isnan(unix_seconds) != isnan(timeline->first))
		return fail(-EINVAL, "some samples have a time and some don't; give --interval");
	if (!length_ns && !isnan(unix_seconds)) {
		/* A double holds today's Unix time to no better than a microsecond. */
		const uint64_t at_ns =
			seconds_to_ns(round((unix_seconds - timeline->first) * 1e6) / 1e6);

		if (at_ns <= timeline->at_ns)
			return fail(-EINVAL, "the time is no later than the one before; put the "
					     "samples in order, or give --interval");
		length_ns = at_ns - timeline->at_ns;
	}
	timeline->length_ns = length_ns ?: NS_PER_S;
	timeline->at_ns += timeline->length_ns;
	return 0;
}

bool timeline_is_untimed(const struct timeline *timeline)
{
	return timeline->count > 1 && isnan(timeline->first) &&
	       !timeline->import->options->interval_ns;
}
