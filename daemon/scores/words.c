// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/words.h"

#include <math.h>

#include "base/units.h"

static GRegex *compiled(struct pattern *pattern)
{
	if (g_once_init_enter(&pattern->regex))
		g_once_init_leave(
			&pattern->regex,
			g_regex_new(pattern->text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
	return pattern->regex;
}

bool pattern_match(struct pattern *pattern, const char *line, struct match *match)
{
	g_autoptr(GMatchInfo) info = NULL;
	int start[MATCH_GROUPS + 1] = {}, end[MATCH_GROUPS + 1] = {};
	size_t bytes = MATCH_GROUPS;

	if (!g_regex_match(compiled(pattern), line, 0, &info))
		return false;
	for (int i = 0; i < MIN(g_match_info_get_match_count(info), MATCH_GROUPS + 1); i++) {
		g_match_info_fetch_pos(info, i, &start[i], &end[i]);
		bytes += end[i] - start[i];
	}

	char *text = NEW(char, bytes), *at = text;

	for (int i = 1; i <= MATCH_GROUPS; i++) {
		match->group[i - 1] = memcpy(at, line + MAX(start[i], 0), end[i] - start[i]);
		at += end[i] - start[i] + 1;
	}
	g_free(match->text);
	match->text = text;
	match->start = start[0];
	match->end = end[0];
	return true;
}

bool pattern_matches(struct pattern *pattern, const char *line)
{
	return g_regex_match(compiled(pattern), line, 0, NULL);
}

bool pattern_matches_any(struct pattern *pattern, const char *const *lines)
{
	while (*lines && !pattern_matches(pattern, *lines))
		lines++;
	return *lines;
}

void match_clear(struct match *match)
{
	g_clear_pointer(&match->text, g_free);
}

double match_number(const struct match *match, unsigned int index)
{
	const double number = g_ascii_strtod(match->group[index], NULL);

	return *match->group[index] && fabs(number) < 1e20 ? number : NAN;
}

unsigned int split_words(char *line, char **words, unsigned int most)
{
	unsigned int count = 0;
	char *rest;

	for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
		if (count++ < most)
			words[count - 1] = word;
	return count;
}

/* Spaces, thin spaces and apostrophes group digits in any country. */
#define GROUPED(grouper)                                                                           \
	"[1-9]\\d{0,2}(?:(?:[ '" grouper "]|\\xe2\\x80[\\x89\\x99\\xaf])\\d{3}){1,8}"
#define SIGN "([-+]|\\xe2\\x88\\x92)?"
#define WRITTEN(mark, grouper)                                                                     \
	"^" SIGN "(\\d{0,40}|" GROUPED(grouper) ")(?:" mark "(\\d*))?([eE][-+]?\\d+)?$"

double written_number(const char *text, enum decimal_mark mark)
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

#define WORD(words) "(?<![a-z])(?:" words ")(?![a-z])"

#define STATISTIC "mean|median|min|max|stddev"
#define SIZE_UNIT "[kmg]i?b|[kmg]?bytes?|pages"
#define RATE_WORDS "per|rate|speed|[teqr]p[sm]|nopm|i?ops"

/*
 * Words that make a cost of "user_cpu" or "peak_memory", but not of "user_logins" or "mean_score".
 * A bare statistic is a time, as in hyperfine's tables.
 */
static bool has_only_words_of_usage(const char *name)
{
	static struct pattern usage = { "(?i)" WORD(STATISTIC "|user|usr|sys|system|mem|memory") };
	static struct pattern other = { "(?i)(?<![a-z])(?!(?:" STATISTIC
					"|user|usr|sys|system|mem|memory|cpu|pct|percent|avg|"
					"average|peak|total)(?![a-z]))[a-z]" };

	return pattern_matches(&usage, name) && !pattern_matches(&other, name);
}

/*
 * "Fault" alone names a benchmark, as in will-it-scale's page_fault1 and stress-ng's fault. Its
 * counts are known, as are the latencies of lmbench and of mmtests' thpscale.
 */
static bool is_count_of_faults(const char *name)
{
	static struct pattern count = {
		"(?i)(?<!de)faults(?![a-z])|minflt|pgfault|(?:page|prot|minor|nr|num).?fault$|"
		"(?<!de)fault.(?:count|total|fallback|base|huge|both)"
	};

	return pattern_matches(&count, name);
}

/* Memory that is held. What is moved, as in mem_copy_mb, is a score. */
static bool is_size_of_memory(const char *name)
{
	static struct pattern resident = { "(?i)footprint|" WORD(
		"(?:max|peak|vm)?(?:rss|hwm)|pss|vsz|resident") };
	static struct pattern size = { "(?i)" WORD(
		"(?:mem|memory|heap|swap)(?![a-z])(?:.*(?<![a-z])(?:used?|usage|peak|size)|"
		"(?:[^a-z]++(?:" STATISTIC "|avg|total|current|anon|file|alloc(?:ated)?|in|out))*+"
		"[^a-z]++(?:" SIZE_UNIT "))") };
	static struct pattern moved = { "(?i)" WORD("copy|triad|read|write") };

	return pattern_matches(&resident, name) ||
	       (pattern_matches(&size, name) && !pattern_matches(&moved, name));
}

/* As a rate, faults or memory are the score of a benchmark of the memory system. */
static bool is_memory_cost(const char *name)
{
	/* These cost even as a rate, except where stress-ng sets out to cause them. */
	static struct pattern pressure = { "(?i)maj(?:or)?.?(?:page.?)?(?:faults?|flt)|" WORD(
		"allocstalls?|refaults?|pswp(?:in|out)|ooms?(?!.pipe)") };
	static struct pattern work = { "(?i)throughput|bandwidth|score|page.faults.per.sec|" WORD(
		"[kmg]?i?ops|[teqr]p[sm]|nopm") };
	static struct pattern score = { "(?i)/|free|avail|saved|faults.cpu|" WORD(
		RATE_WORDS "|bw|s|w?secs?|[kmg]i?bps") };

	if (pattern_matches(&work, name))
		return false;
	return pattern_matches(&pressure, name) ||
	       ((is_count_of_faults(name) || is_size_of_memory(name)) &&
		!pattern_matches(&score, name));
}

bool name_is_a_cost(const char *name)
{
	static struct pattern bad = { "(?i)latenc|" WORD("err(?:or)?s?|fail(?:ed|ures?|s)?|"
							 "timeouts?|stalls?|retries|misses") };
	static struct pattern rate = { "(?i)/|throughput|bandwidth|" WORD(RATE_WORDS
									  "|[kmg]i?b(?:ytes)?") };
	static struct pattern slow = { "(?i)time|duration|elapsed|delay|" WORD(
		"[sc]?lat|rtt|wait|wall|real|p\\d+|[mun]?s|[mun]?secs?|(?:milli|micro|nano)?seconds|"
		"minutes|hours") };
	/* Time for each piece of work, but not faults_per_sec_per_cpu. */
	static struct pattern each = { "(?i)(?<!per.|/)" WORD(
		"[mun]?s|[mun]?secs?|seconds|time") "\\W?_?(?:/|per)" };
	static struct pattern for_work = { "(?i)" WORD("(?:faults|allocs|b|bytes)\\W?_?(?:/|per.?)"
						       "(?:op|txn|transaction|query|request)") };

	return pattern_matches(&bad, name) || pattern_matches(&each, name) ||
	       pattern_matches(&for_work, name) ||
	       (!pattern_matches(&rate, name) && pattern_matches(&slow, name)) ||
	       is_memory_cost(name) || has_only_words_of_usage(name);
}

uint64_t seconds_to_ns(double seconds)
{
	return seconds > 0 && seconds < 10 * 366 * 86400.0 ? (uint64_t)llround(seconds * 1e9) : 0;
}
