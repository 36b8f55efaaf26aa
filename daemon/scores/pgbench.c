// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of pgbench, from PostgreSQL 9 on. */
#include "scores/benchmark.h"

/* With several scripts, each repeats parts of the summary behind a dash. */
#define SUMMARY "(?<!- )\\b"

static int take_latency(struct scraper *scraper, const struct match *match)
{
	/* With no transaction there is no latency, though pgbench prints 0.000. */
	if (!(match_number(match, 1) > 0))
		return 0;
	return benchmark_progress(scraper, "progress.latency_ms", match_number(match, 2));
}

static int take_abort(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	return scraper->execution.aborted ? 0 : benchmark_abort(scraper, "pgbench was aborted");
}

/*
 * A client's error comes before the summary, so after one it belongs to the next execution. Old
 * versions print no heading to show that, and no "Run was aborted".
 */
static int take_client_abort(struct scraper *scraper, const struct match *match)
{
	if (scraper->execution.has_rate && !scraper->execution.has_heading)
		TRY(benchmark_restart(scraper, &pgbench_benchmark));
	return take_abort(scraper, match);
}

static struct rule rules[] = {
	RULE_THEN("progress: ", "progress: " NUMBER " s, " NUMBER " tps(?:, lat " NUMBER " ms)?",
		  RULE_IDENTIFIES | RULE_REPEATS, take_latency, { FIELD_CLOCK },
		  { FIELD_PROGRESS, "progress.tps" }),
	/* Printed from version 14 on, so only then can a killed pgbench be told. */
	RULE("pgbench (", "pgbench \\((\\d+[.a-z]+\\d+)(?:.*, server (\\d+[.a-z]+\\d+))?",
	     RULE_IDENTIFIES | RULE_HEADING | RULE_OPENS, { FIELD_SETTING, "pgbench.version" },
	     { FIELD_SETTING, "pgbench.server" }),
	RULE("transaction type: ", "transaction type: (.+)", RULE_IDENTIFIES,
	     { FIELD_SETTING, "pgbench.script" }),
	RULE("scaling factor: ", "scaling factor: (\\d+)$", 0, { FIELD_TAG, "scale" }),
	RULE("query mode: ", "query mode: (\\w+)$", 0, { FIELD_SETTING, "pgbench.mode" }),
	RULE("of clients: ", "number of clients: (\\d+)$", 0, { FIELD_TAG, "clients" }),
	RULE("of threads: ", "number of threads: (\\d+)$", 0, { FIELD_SETTING, "pgbench.threads" }),
	RULE("duration: ", "duration: (\\d+) s$", 0, { FIELD_LENGTH }),
	RULE("actually processed: ",
	     SUMMARY "number of transactions actually processed: (\\d+)(?:/\\d+)?$",
	     RULE_IDENTIFIES, { FIELD_SCORE, RESULT_TRANSACTIONS }),
	RULE("failed transactions: ", SUMMARY "number of failed transactions: (\\d+) \\(", 0,
	     { FIELD_COST, RESULT_FAILED }),
	RULE("transactions skipped: ", SUMMARY "number of transactions skipped: (\\d+) \\(", 0,
	     { FIELD_COST, RESULT_SKIPPED }),
	RULE("latency average", SUMMARY "latency average(?::| =) " NUMBER " ms", RULE_IDENTIFIES,
	     { FIELD_COST, "latency_ms", "ms" }),
	RULE("tps = ", "tps = " NUMBER " \\((?:without initial|excluding conn|including reconn)",
	     RULE_IDENTIFIES, { FIELD_SCORE, "tps", "1/s" }),
	RULE("tps = ", "tps = " NUMBER " \\(including connections", RULE_IDENTIFIES,
	     { FIELD_SCORE, "tps_including_connections", "1/s" }),
	RULE_THEN("Run was aborted", "Run was aborted; the above", RULE_IDENTIFIES | RULE_REPEATS,
		  take_abort),
	RULE_THEN(
		" aborted ",
		"\\b[Cc]lient \\d+ (?:script \\d+ )?aborted (?:in (?:state|command) \\d|while (?:establishing|rolling back|receiving))",
		RULE_IDENTIFIES | RULE_REPEATS, take_client_abort),
	RULE_THEN("could not create connection",
		  "pgbench: \\w+: could not create connection for client \\d",
		  RULE_IDENTIFIES | RULE_REPEATS, take_client_abort),
	/* This error replaces the heading. That of `pgbench -i` doesn't end in "setup". */
	RULE_THEN("could not create connection",
		  "pgbench: \\w+: could not create connection for setup",
		  RULE_IDENTIFIES | RULE_HEADING, take_abort),
	{},
};

const struct benchmark pgbench_benchmark = { rules };
