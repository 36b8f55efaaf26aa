// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of pgbench, from PostgreSQL 9 on. */
#include "scores/scraper.h"

/* With several scripts, each repeats parts of the summary behind a dash. */
#define SUMMARY "(?<!- )\\b"

static int take_latency(struct scraper *scraper, const struct match *match)
{
	/* With no transaction there is no latency, though pgbench prints 0.000. */
	if (!(match_number(match, 1) > 0))
		return 0;
	return scraper_progress(scraper, "progress.latency_ms", match_number(match, 2));
}

static int take_abort(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	return scraper->execution.aborted ? 0 : scraper_abort(scraper, "pgbench was aborted");
}

/* It comes before the summary. Old versions have no heading, and don't say so afterwards. */
static int take_client_abort(struct scraper *scraper, const struct match *match)
{
	if (scraper->execution.has_rate && !scraper->execution.has_heading)
		TRY(scraper_restart(scraper, pgbench_rules));
	return take_abort(scraper, match);
}

struct rule pgbench_rules[] = {
	{ "progress: ",
	  { "progress: " NUMBER " s, " NUMBER " tps(?:, lat " NUMBER " ms)?" },
	  RULE_TELLING | RULE_REPEATS,
	  { { FIELD_CLOCK }, { FIELD_PROGRESS, "progress.tps" } },
	  take_latency },
	{ "pgbench (",
	  { "pgbench \\((\\d+[.a-z]+\\d+)" },
	  RULE_TELLING | RULE_FIRST | RULE_OPENS,
	  { { FIELD_SETTING, "pgbench.version" } } },
	{ "transaction type: ",
	  { "transaction type: (.+)" },
	  RULE_TELLING,
	  { { FIELD_SETTING, "pgbench.script" } } },
	{ "scaling factor: ", { "scaling factor: (\\d+)$" }, 0, { { FIELD_TAG, "scale" } } },
	{ "query mode: ", { "query mode: (\\w+)$" }, 0, { { FIELD_SETTING, "pgbench.mode" } } },
	{ "of clients: ", { "number of clients: (\\d+)$" }, 0, { { FIELD_TAG, "clients" } } },
	{ "of threads: ",
	  { "number of threads: (\\d+)$" },
	  0,
	  { { FIELD_SETTING, "pgbench.threads" } } },
	{ "duration: ", { "duration: (\\d+) s$" }, 0, { { FIELD_LENGTH } } },
	{ "actually processed: ",
	  { SUMMARY "number of transactions actually processed: (\\d+)(?:/\\d+)?$" },
	  RULE_TELLING,
	  { { FIELD_SCORE, RESULT_TRANSACTIONS } } },
	{ "failed transactions: ",
	  { SUMMARY "number of failed transactions: (\\d+) \\(" },
	  0,
	  { { FIELD_COST, RESULT_FAILED } } },
	{ "transactions skipped: ",
	  { SUMMARY "number of transactions skipped: (\\d+) \\(" },
	  0,
	  { { FIELD_COST, RESULT_SKIPPED } } },
	{ "latency average",
	  { SUMMARY "latency average(?::| =) " NUMBER " ms" },
	  RULE_TELLING,
	  { { FIELD_COST, "latency_ms", "ms" } } },
	{ "tps = ",
	  { "tps = " NUMBER " \\((?:without initial|excluding conn|including reconn)" },
	  RULE_TELLING,
	  { { FIELD_SCORE, "tps", "1/s" } } },
	{ "tps = ",
	  { "tps = " NUMBER " \\(including connections" },
	  RULE_TELLING,
	  { { FIELD_SCORE, "tps_including_connections", "1/s" } } },
	{ "Run was aborted",
	  { "Run was aborted; the above" },
	  RULE_TELLING | RULE_REPEATS,
	  {},
	  take_abort },
	{ " aborted ",
	  { "\\b[Cc]lient \\d+ (?:script \\d+ )?aborted (?:in (?:state|command) \\d|while (?:establishing|rolling back|receiving))" },
	  RULE_TELLING | RULE_REPEATS,
	  {},
	  take_client_abort },
	{ "could not create connection",
	  { "pgbench: \\w+: could not create connection for client \\d" },
	  RULE_TELLING | RULE_REPEATS,
	  {},
	  take_client_abort },
	/* It comes in the place of the heading. With -i, the last word is another. */
	{ "could not create connection",
	  { "pgbench: \\w+: could not create connection for setup" },
	  RULE_TELLING | RULE_FIRST,
	  {},
	  take_abort },
	{},
};
