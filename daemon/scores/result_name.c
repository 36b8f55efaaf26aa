// SPDX-License-Identifier: GPL-2.0-or-later
/* Guesses from the name of a result whether less of it is better. */
#include "scores/result_name.h"

#include "scores/pattern.h"

#define STATISTIC "mean|median|min|max|stddev"
#define USAGE STATISTIC "|user|usr|sys|system|mem|memory"
#define SIZE_UNIT "[kmg]i?b|[kmg]?bytes?|pages"
#define RATE_WORDS "per|rate|speed|[teqr]p[sm]|nopm|i?ops"
#define WORK "throughput|bandwidth|score|page.faults.per.sec|" WORD("[kmg]?i?ops|[teqr]p[sm]|nopm")
/* As a rate, faults or memory are the score of a benchmark of the memory system. */
#define MEMORY_SCORE                                                                               \
	WORK "|/|free|avail|saved|faults.cpu|" WORD(RATE_WORDS "|bw|s|w?secs?|[kmg]i?bps")

/* A name is that of a cost if, in any row, it matches `has` and doesn't match `unless`. */
static struct cost_words {
	struct pattern has;
	struct pattern unless;
} costs[] = {
	{ { "(?i)latenc|" WORD(
		"err(?:or)?s?|fail(?:ed|ures?|s)?|timeouts?|stalls?|retries|misses") } },
	/* Time for each piece of work, but not faults_per_sec_per_cpu. */
	{ { "(?i)(?<!per.|/)" WORD("[mun]?s|[mun]?secs?|seconds|time") "\\W?_?(?:/|per)" } },
	{ { "(?i)" WORD("(?:faults|allocs|b|bytes)\\W?_?(?:/|per.?)"
			"(?:op|txn|transaction|query|request)") } },
	{ { "(?i)time|duration|elapsed|delay|" WORD(
		  "[sc]?lat|rtt|wait|wall|real|p\\d+|[mun]?s|[mun]?secs?|(?:milli|micro|nano)?seconds|"
		  "minutes|hours") },
	  { "(?i)/|throughput|bandwidth|" WORD(RATE_WORDS "|[kmg]i?b(?:ytes)?") } },
	/* These cost even as a rate, except where stress-ng sets out to cause them. */
	{ { "(?i)maj(?:or)?.?(?:page.?)?(?:faults?|flt)|" WORD(
		  "allocstalls?|refaults?|pswp(?:in|out)|ooms?(?!.pipe)") },
	  { "(?i)" WORK } },
	/*
	 * Counts of faults, and the latencies of lmbench and of mmtests' thpscale. "Fault" alone
	 * names a benchmark, as in will-it-scale's page_fault1 and stress-ng's fault.
	 */
	{ { "(?i)(?<!de)faults(?![a-z])|minflt|pgfault|(?:page|prot|minor|nr|num).?fault$|"
	    "(?<!de)fault.(?:count|total|fallback|base|huge|both)" },
	  { "(?i)" MEMORY_SCORE } },
	/* Memory that is held. What is moved, as in mem_copy_mb, is a score. */
	{ { "(?i)footprint|" WORD("(?:max|peak|vm)?(?:rss|hwm)|pss|vsz|resident") },
	  { "(?i)" MEMORY_SCORE } },
	{ { "(?i)" WORD("(?:mem|memory|heap|swap)(?![a-z])(?:.*(?<![a-z])(?:used?|usage|peak|size)|"
			"(?:[^a-z]++(?:" STATISTIC
			"|avg|total|current|anon|file|alloc(?:ated)?|in|out))*+"
			"[^a-z]++(?:" SIZE_UNIT "))") },
	  { "(?i)" MEMORY_SCORE "|" WORD("copy|triad|read|write") } },
	/*
	 * Only words of usage: "user_cpu" or "peak_memory", but not "user_logins" or "mean_score".
	 * A bare statistic is a time, as in hyperfine's tables.
	 */
	{ { "(?i)" WORD(USAGE) },
	  { "(?i)(?<![a-z])(?!(?:" USAGE
	    "|cpu|pct|percent|avg|average|peak|total)(?![a-z]))[a-z]" } },
};

bool result_name_is_cost(const char *name)
{
	for (struct cost_words *row = costs; row < costs + G_N_ELEMENTS(costs); row++)
		if (pattern_matches(&row->has, name) &&
		    !(row->unless.text && pattern_matches(&row->unless, name)))
			return true;
	return false;
}
