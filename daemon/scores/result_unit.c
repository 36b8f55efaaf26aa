// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/result_unit.h"

#include "base/text.h"
#include "scores/pattern.h"

#define PER "(?:/ ?|(?<![a-z])per[ _-]?)"
#define SECONDS "s(?:ecs?|econds?)?"
#define TIME_UNIT "(?:[mun]|µ|μ|milli|micro|nano)?" SECONDS "|mins?|minutes?|h|hrs?|hours?"
#define TIME_WORDS "elapsed|duration|wall_?clock|time(?![a-z])"
#define WORK_WORDS "ops|[kmgt]i?b|bytes|reqs?|requests|txns?|trans|transactions|queries|rows|events"
#define RATE_IN_TEXT "([a-z]{1,16}(?: ?/ ?| per )[a-z]{1,8}|[a-z]{2,6})"

struct sign {
	struct pattern pattern;
	struct result_nature nature;
};

/* In each table, the first row that matches decides. */
static struct sign rates[] = {
	{ { "(?i)" PER SECONDS "$|" WORD("[tqref]ps|[kmg]?iops|[kmg]i?bps|[kmgt]?flops|[kmg]?hz") },
	  { RESULT_RATE, 1 } },
	{ { "(?i)" PER "min(?:utes?)?$|" WORD("tpmc?|nopm|qpm|rpm") }, { RESULT_RATE, 60 } },
	{ { "(?i)" PER "h(?:ours?)?$|(?<![a-z])qph" }, { RESULT_RATE, 3600 } },
	{ { "(?i)" PER "m" SECONDS "$" }, { RESULT_RATE, 1e-3 } },
	{ { "(?i)" PER "(?:u|µ|μ)" SECONDS "$" }, { RESULT_RATE, 1e-6 } },
	{},
};

static struct sign units[] = {
	{ { "(?i)^(?:" TIME_UNIT ")$" }, { RESULT_DURATION } },
	{ { "(?i)^(?:" TIME_UNIT ") ?" PER }, { RESULT_LATENCY } },
	{ { "(?i)^[a-z]+ ?" PER "(?:run|job|thread|client|process|worker|cpu|core)$" },
	  { RESULT_COUNT } },
	{ { "(?i)%|" PER "|^(?:x|percent|pct|ratio)$" }, { RESULT_RATIO } },
	{ { "(?i)^(?:score|points?|pts|marks?|index|1|-)?$" }, { RESULT_UNTOLD } },
	{ { "" }, { RESULT_COUNT } },
	{},
};

/* A name that may be a count's, such as real_ops or rows_in_10_seconds, is left untold. */
static struct sign names[] = {
	{ { "(?i)" WORD("in") "|time_ops$" }, { RESULT_UNTOLD } },
	{ { "(?i)^(?:" WORK_WORDS ")[_.-]s(?:ec)?$" }, { RESULT_RATE, 1, true } },
	{ { "(?i)latenc|" WORD("[sc]?lat|rtt|p\\d\\d+") "|" WORD(
		  "avg|mean|response") ".*time|" WORD("time|[mun]s|[mun]?secs?") "_?" PER },
	  { RESULT_LATENCY } },
	{ { "(?i)(?<!real|real_|real-)(?:" TIME_WORDS ")|" WORD(
		  "real_?time|real|wall|[mun]s|[mun]?secs?|[a-z]*seconds|millis|minutes|hours") "$" },
	  { RESULT_DURATION } },
	{ { "(?i)" WORD("ratio|pct|percent|(?:hit|miss|error|failure|success)_?rate") },
	  { RESULT_RATIO } },
	{ { "(?i)" WORD("rate|speed|throughput|bandwidth|bw") }, { RESULT_RATE, 1, true } },
	{ { "(?i)" WORD("[kmgt]i?b|[a-z]*bytes|thousands?|millions?|billions?") "(?!.s$)" },
	  { RESULT_COUNT } },
	{},
};

static struct result_nature first_match(struct sign *signs, const char *text)
{
	while (signs->pattern.text && !pattern_matches(&signs->pattern, text))
		signs++;
	return signs->nature;
}

static struct result_nature rate_or(struct sign *others, const char *text)
{
	const struct result_nature rate = first_match(rates, text);

	return rate.kind ? rate : first_match(others, text);
}

struct result_nature result_nature_of_unit(const char *unit)
{
	return rate_or(units, unit ?: "");
}

bool result_unit_is_time(const char *unit)
{
	const enum result_kind kind = unit ? result_nature_of_unit(unit).kind : RESULT_UNTOLD;

	return kind == RESULT_DURATION || kind == RESULT_LATENCY;
}

struct result_nature result_nature_of_name(const char *name)
{
	return rate_or(names, name);
}

/* Without a rate's period or a plural's "s". "" if it says only "one of them". */
static const char *what_is_counted(const char *unit)
{
	static struct pattern parts = { "(?i)^(.*?)s? ?(?:" PER ".*)?$" };
	static struct pattern plain = {
		"(?i)^(?:1|op|operation|count|[tqre]pm?|tpmc|nopm|iop|transaction|req|request|querie|event)?$"
	};
	scoped(match_clear) struct match match = {};
	const char *counted = pattern_match(&parts, unit, &match) ? match.group[0] : unit;

	return pattern_matches(&plain, counted) ? "" : text_intern(counted);
}

bool result_units_count_alike(const char *a, const char *b)
{
	return streq(what_is_counted(a), what_is_counted(b));
}

bool result_units_same(const char *a, const char *b)
{
	const double period = first_match(rates, a).per_seconds;

	return streq(a, b) || (period > 0 && period == first_match(rates, b).per_seconds &&
			       result_units_count_alike(a, b));
}

const char *result_unit_beside(struct number_in_line number)
{
	static struct pattern after = { "(?i)^[ \t]*" RATE_IN_TEXT "(?![a-z0-9_/=:])" };
	static struct pattern time_after = { "^[ \t]*(" TIME_UNIT ")(?![A-Za-z0-9_/=:])" };
	static struct pattern before = { "(?i)(?<![a-z_/])" RATE_IN_TEXT " ?[:=][ \t]*$" };
	scoped(match_clear) struct match match = {};
	const char *rest = number.line + number.end;
	const size_t room = (size_t)MAX(number.to - number.end, 0);
	g_autofree char *head = g_strndup(number.line, number.start);

	if (pattern_match(&after, rest, &match) && match.end <= room &&
	    first_match(rates, match.group[0]).kind)
		return text_intern(match.group[0]);
	if (pattern_match(&time_after, rest, &match) && match.end <= room)
		return text_intern(match.group[0]);
	if (pattern_match(&before, head, &match) && match.start >= (size_t)number.from &&
	    first_match(rates, match.group[0]).kind)
		return text_intern(match.group[0]);
	return NULL;
}
