// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/lex.h"

#include "base/units.h"

#define NO_BREAK_SPACE "\xc2\xa0"

size_t lex_line_length(const char *bytes, size_t size)
{
	size_t length = 0;

	while (length < size && bytes[length] != '\n' && bytes[length] != '\r')
		length++;
	return length;
}

size_t lex_clean_line(char *line, size_t length)
{
	size_t kept = length;

	line[length] = '\0';
	if (strlen(line) < length || strchr(line, '\033') || strstr(line, NO_BREAK_SPACE)) {
		kept = 0;
		for (size_t i = 0; i < length; i++) {
			if (line[i] == '\033' && line[i + 1] == '[')
				i += 2 + strspn(line + i + 2, "0123456789;?");
			else if (!strncmp(line + i, NO_BREAK_SPACE, 2))
				line[i + 1] = ' ';
			else
				line[kept++] = line[i] ?: ' ';
		}
	}
	while (kept && line[kept - 1] == ' ')
		kept--;
	line[kept] = '\0';
	return kept;
}

/* Spaces, thin spaces and apostrophes group digits in any country. */
#define GROUPED(grouper)                                                                           \
	"[1-9]\\d{0,2}(?:(?:[ '" grouper "]|\\xe2\\x80[\\x89\\x99\\xaf])\\d{3}){1,8}"
#define SIGN "([-+]|\\xe2\\x88\\x92)?"
#define WRITTEN(mark, grouper)                                                                     \
	"^" SIGN "(\\d{0,40}|" GROUPED(grouper) ")(?:" mark "(\\d*))?([eE][-+]?\\d+)?$"

double lex_number(const char *text, enum decimal_mark mark)
{
	static struct pattern forms[] = {
		[DECIMAL_POINT] = { WRITTEN("\\.", ",") },
		[DECIMAL_COMMA] = { WRITTEN(",", ".") },
	};
	scoped(match_clear) struct match match = {};
	double value;

	if (!pattern_match(&forms[mark], text, &match))
		return NAN;

	g_autoptr(GString) plain = g_string_new(strchr("+", *match.group[0]) ? "" : "-");

	for (const char *digit = match.group[1]; *digit; digit++)
		if (g_ascii_isdigit(*digit))
			g_string_append_c(plain, *digit);
	g_string_append_printf(plain, ".%s%s", match.group[2], match.group[3]);
	return parse_double(plain->str, &value) == 0 ? value : NAN;
}

#define MONTHS "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
#define TIME LEX_TIME LEX_ZONE

/* The number of each part's group. The time's four groups are followed by the zone's. */
static struct date_form {
	struct pattern pattern;
	unsigned int year, month, day, time;
} date_forms[] = {
	{ { "(\\d{4})[-/](\\d\\d)[-/](\\d\\d)[T _-]" TIME }, 0, 1, 2, 3 },
	{ { "(?:[A-Z][a-z]{2} )?(" MONTHS ") +(\\d\\d?) " TIME " (\\d{4})" }, 7, 0, 1, 2 },
	{ { "(?:[A-Z][a-z]{2},? +)?(\\d\\d?) (" MONTHS ") (\\d{4}) " TIME }, 2, 1, 0, 3 },
	{ { "(?:[A-Z][a-z]{2} +)?(\\d\\d?) (" MONTHS ") " TIME " (\\d{4})" }, 7, 1, 0, 2 },
	{ { "^[\\s[]*(20\\d\\d)(0[1-9]|1[0-2])([0-3]\\d)[T_-]?([0-2]\\d)([0-5]\\d)"
	    "([0-6]\\d(?:[.,]\\d+)?)()(?!\\d)" LEX_ZONE },
	  0,
	  1,
	  2,
	  3 },
};

/* Only the abbreviations that stand for one offset: CST and IST have several. */
static const char *const zone_offsets[][2] = {
	{ "UTC", "+00" },  { "GMT", "+00" },  { "WET", "+00" },	 { "WEST", "+01" },
	{ "BST", "+01" },  { "CET", "+01" },  { "CEST", "+02" }, { "EET", "+02" },
	{ "EEST", "+03" }, { "MSK", "+03" },  { "HKT", "+08" },	 { "JST", "+09" },
	{ "KST", "+09" },  { "AEST", "+10" }, { "AEDT", "+11" }, { "NZST", "+12" },
	{ "NZDT", "+13" }, { "EDT", "-04" },  { "EST", "-05" },	 { "CDT", "-05" },
	{ "MDT", "-06" },  { "MST", "-07" },  { "PDT", "-07" },	 { "PST", "-08" },
	{ "Z", "+00" },
};

static int find_zone(struct date_zone *file, const char *written, GTimeZone **zone)
{
	const char *name = *written ? written : file->named;
	const char *offset = *name == '+' || *name == '-' ? name : NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(zone_offsets); i++)
		if (streq(name, zone_offsets[i][0]))
			offset = zone_offsets[i][1];
	file->guessed |= !file->given && !offset;
	name = file->given ?: offset ?: "+00";
	*zone = g_time_zone_new_identifier(name);
	if (!*zone)
		return fail(-EINVAL, "'%s' is not a time zone such as Asia/Shanghai or +08:00",
			    name);
	return 0;
}

/* `time` is the first of LEX_TIME's groups. */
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

double lex_time_of_day(const struct match *match)
{
	return read_hour(match, 0) * 3600 + match_number(match, 1) * 60 + read_second(match, 0);
}

static int read_date(struct date_zone *zone, const struct date_form *form,
		     const struct match *match, double *unix_seconds)
{
	static const char months[] = MONTHS;
	const char *month_name = strstr(months, match->group[form->month]);
	const int month = month_name ? (int)(month_name - months) / 4 + 1
				     : (int)match_number(match, form->month);
	g_autoptr(GTimeZone) found = NULL;

	TRY(find_zone(zone, match->group[form->time + 4], &found));

	g_autoptr(GDateTime) date =
		g_date_time_new(found, (int)match_number(match, form->year), month,
				(int)match_number(match, form->day), read_hour(match, form->time),
				(int)match_number(match, form->time + 1), 0);

	if (!date)
		return fail(-EINVAL, "there is no such date or time");
	*unix_seconds = (double)g_date_time_to_unix(date) + read_second(match, form->time);
	return 1;
}

int lex_date(struct date_zone *zone, char *line, double *unix_seconds)
{
	scoped(match_clear) struct match match = {};

	if (!strchr(line, ':') && !g_str_has_prefix(line + strspn(line, " \t["), "20"))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(date_forms); i++)
		if (pattern_match(&date_forms[i].pattern, line, &match)) {
			memset(line + match.start, ' ', match.end - match.start);
			return read_date(zone, &date_forms[i], &match, unix_seconds);
		}
	return 0;
}
