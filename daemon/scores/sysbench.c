// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of sysbench 0.4 to 1.1. */
#include "scores/sysbench.h"

#define CLOCK "\\[ *" NUMBER "s ?\\] "
#define TAIL_LATENCY "lat(?:ency)? \\(ms,[\\d.]+%\\): " NUMBER "(?: |$)"
#define PER_SECOND " +\\(" NUMBER " per sec"

static int take_file_progress(struct scraper *scraper, const struct match *match)
{
	return scraper_progress(scraper, "progress.mib_per_s",
				match_number(match, 1) + match_number(match, 2));
}

static int take_version(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->splits_time = *match->group[0] == '0';
	return 0;
}

static int take_start(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	scraper->sysbench->running = true;
	return 0;
}

/*
 * One in `prepare` or `cleanup` is not the test's. Other programs print the word too, so most count
 * only if the summary then fails to come.
 */
static int take_fatal(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	static struct pattern own = { "function failed|[Ff]ailed to execute function|"
				      "forcing shutdown|event queue is full|database error" };
	struct sysbench *sysbench = scraper->sysbench;

	sysbench->fatal |= sysbench->running;
	return pattern_matches(&own, scraper->line) ? sysbench_tell_fatal(scraper) : 0;
}

struct rule sysbench_rules[] = {
	{ "] th",
	  { CLOCK "th(?:rea)?ds: \\d+,? tps: " NUMBER "(?:, | qps: " NUMBER " (?:.*? " TAIL_LATENCY
		  ")?)" },
	  RULE_TELLING | RULE_REPEATS,
	  { { FIELD_CLOCK },
	    { FIELD_PROGRESS, "progress.tps" },
	    { FIELD_PROGRESS, "progress.qps" },
	    { FIELD_PROGRESS, "progress.tail_latency_ms" } } },
	{ "] th",
	  { CLOCK "thds: \\d+ eps: " NUMBER " " TAIL_LATENCY },
	  RULE_TELLING | RULE_REPEATS,
	  { { FIELD_CLOCK },
	    { FIELD_PROGRESS, "progress.eps" },
	    { FIELD_PROGRESS, "progress.tail_latency_ms" } } },
	{ "] reads: ",
	  { CLOCK "reads: " NUMBER " MiB/s writes: " NUMBER " MiB/s .*? " TAIL_LATENCY },
	  RULE_REPEATS,
	  { { FIELD_CLOCK }, {}, {}, { FIELD_PROGRESS, "progress.tail_latency_ms" } },
	  take_file_progress },
	{ " MiB/sec",
	  { CLOCK NUMBER " MiB/sec$" },
	  RULE_REPEATS,
	  { { FIELD_CLOCK }, { FIELD_PROGRESS, "progress.mib_per_s" } } },
	{ "sysbench ",
	  { "sysbench (\\d+\\.\\d[\\w.-]*)(?::  multi-threaded| \\(using )" },
	  RULE_TELLING | RULE_FIRST,
	  { { FIELD_SETTING, "sysbench.version" } },
	  take_version },
	{ "Running the test",
	  { "Running the test with following options:" },
	  RULE_TELLING | RULE_OPENS,
	  {},
	  take_start },
	{ "FATAL: ", { "(?<![a-z]: )\\bFATAL: \\S" }, RULE_REPEATS, {}, take_fatal },
	{ "Number of threads: ",
	  { "Number of threads: (\\d+)$" },
	  0,
	  { { FIELD_TAG, "threads" } } },
	{ "Checkpoint report",
	  { CLOCK "Checkpoint report:" },
	  RULE_TELLING | RULE_REPEATS,
	  {},
	  sysbench_take_checkpoint },
	{ " per sec",
	  { "transactions: +(\\d+)" PER_SECOND },
	  RULE_TELLING | RULE_SUMMARY,
	  { { FIELD_SCORE, RESULT_TRANSACTIONS }, { FIELD_SCORE, "tps", "1/s" } } },
	{ "queries: ",
	  { "queries: +\\d+" PER_SECOND },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "qps", "1/s" } } },
	{ "ignored errors: ",
	  { "ignored errors: +(\\d+)" PER_SECOND },
	  RULE_SUMMARY,
	  { { FIELD_COST, RESULT_IGNORED_ERRORS } } },
	{ " per second)",
	  { "Total operations: \\d+ \\( *" NUMBER " per second" },
	  RULE_TELLING | RULE_SUMMARY,
	  { { FIELD_SCORE, "ops_per_s", "1/s" } } },
	{ "Operations performed",
	  { "Operations performed: \\d+ \\( *" NUMBER " ops/sec" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "ops_per_s", "1/s" } } },
	{ "B transferred",
	  { "B transferred \\(" NUMBER " Mi?B/sec" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "mib_per_s", "MiB/s" } } },
	{ "events per second",
	  { "events per second: +" NUMBER "$" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "eps", "1/s" } } },
	{ "reads/s:",
	  { " reads/s: +" NUMBER "$" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "read_iops", "1/s" } } },
	{ "writes/s:",
	  { " writes/s: +" NUMBER "$" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "write_iops", "1/s" } } },
	{ "read, MiB/s:",
	  { "read, MiB/s: +" NUMBER "$" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "read_mib_per_s", "MiB/s" } } },
	{ "written, MiB/s:",
	  { "written, MiB/s: +" NUMBER "$" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "write_mib_per_s", "MiB/s" } } },
	{ "read:  IOPS=",
	  { "read:  IOPS=" NUMBER " " NUMBER " MiB/s" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "read_iops", "1/s" }, { FIELD_SCORE, "read_mib_per_s", "MiB/s" } } },
	{ "write: IOPS=",
	  { "write: IOPS=" NUMBER " " NUMBER " MiB/s" },
	  RULE_SUMMARY,
	  { { FIELD_SCORE, "write_iops", "1/s" }, { FIELD_SCORE, "write_mib_per_s", "MiB/s" } } },
	{ "time",
	  { " (?:total time|time elapsed): +" NUMBER "s$" },
	  RULE_SUMMARY,
	  {},
	  sysbench_take_time },
	{ "number of events",
	  { "total number of events: +(\\d+)$" },
	  RULE_SUMMARY,
	  {},
	  sysbench_take_events },
	{ " avg: ", { "  avg: +" NUMBER "(?:ms)?$" }, RULE_SUMMARY, {}, sysbench_take_mean },
	{ " percentile: ",
	  { " (\\d{1,3}(?:\\.\\d\\d?)?)(?:th)? percentile: +" NUMBER "(?:ms)?$" },
	  RULE_REPEATS,
	  {},
	  sysbench_take_percentile },
	{ " sum: ", { "  sum: +" NUMBER "$" }, RULE_REPEATS, {}, sysbench_take_sum },
	{ "event execution: ",
	  { "total time taken by event execution: +" NUMBER "s?$" },
	  RULE_REPEATS,
	  {},
	  sysbench_take_old_sum },
	{},
};
