// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/result_unit.h"

#include "scores/pattern.h"

#define WORD(words) "(?<![a-z])(?:" words ")(?![a-z])"
#define PER "(?:/ ?|(?<![a-z])per[ _-]?)"
#define SECONDS "s(?:ecs?|econds?)?"
#define TIME_UNIT "(?:[mun]|µ|μ|milli|micro|nano)?" SECONDS "|mins?|minutes?|h|hrs?|hours?"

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
	{ { "(?i)^(?:" TIME_UNIT ")(?:$| ?" PER ")" }, { RESULT_DURATION } },
	{ { "(?i)%|" PER "|^(?:x|percent|pct|ratio)$" }, { RESULT_RATIO } },
	{ { "(?i)^(?:score|points?|pts|marks?|index|1|-)?$" }, { RESULT_UNTOLD } },
	{ { "" }, { RESULT_COUNT } },
	{},
};

static struct sign names[] = {
	{ { "(?i)latenc|elapsed|duration|time(?![a-z])|" WORD(
		  "lat|real|wall|p\\d+|[mun]s|[mun]?secs?|[a-z]*seconds|millis|minutes|hours") },
	  { RESULT_DURATION } },
	{ { "(?i)/|_s$|" WORD("per|rate|speed|throughput|bandwidth|bw|score|points|marks|ratio|pct|"
			      "percent|avg|mean|[a-z]{0,2}ps|[a-z]*mips") },
	  { RESULT_UNTOLD } },
	{ { "(?i)" WORD("[a-z]{2,}[a-hj-rtv-z]s|count|total|num|nr|n|done|completed|work") },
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

struct result_nature result_nature_of_name(const char *name)
{
	return rate_or(names, name);
}
