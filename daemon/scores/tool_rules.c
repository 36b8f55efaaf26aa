// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of dd, time, usemem, will-it-scale, stress-ng, redis-benchmark, memtier and YCSB. */
#include "base/lists.h"
#include "scores/standing.h"
#include "scores/tools.h"

/* As C's %g and Java print one. */
#define REAL "(\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d+)?)"
/* A line may have a prefix, such as a time. */
#define START "(?:^|\\s)"
#define CLOCK "((?:\\d+(?::|m ?))*\\d+(?:[.,]\\d+)?)s?"
#define SHELL_CLOCK "\\s+(\\d+m ?\\d+[.,]\\d+(?=s$)|\\d+[.,]\\d\\d$)"
#define DD_COPIED "(\\d+) bytes?(?: \\(.*\\))? copied, "
#define REDIS_TEST                                                                                 \
	"((?:PING_[A-Z]+|[GS]ET|INCR|[LRS]P(?:USH|OP)|[SZ]ADD|[HM]SET|ZPOPMIN|LRANGE_\\d+)(?: \\(.*\\))?)"
#define QUOTED "\"" NUMBER "\""
#define YCSB_OPERATION "\\[((?!CLEANUP|Intended)[A-Z][-A-Z]*)(?<!-FAILED)\\], "
/* In whole milliseconds, 0 is no figure. */
#define YCSB_PERCENTILE(printed, name)                                                             \
	{                                                                                          \
		"PercentileLatency",                                                               \
			{ YCSB_OPERATION printed                                                   \
			  "(?:th)?PercentileLatency\\((?:ms\\), ([1-9]\\d*)|us\\), " REAL ")$" },  \
		{                                                                                  \
			SUBJECT, MS("ycsb.*." name "_ms"), US("ycsb.*." name "_ms")                \
		}                                                                                  \
	}

/* clang-format off */
#define SUBJECT { TOOL_SUBJECT }
#define RATE(name) { TOOL_SCORE, name, "1/s" }
#define MS(name) { TOOL_COST, name, "ms" }
#define US(name) { TOOL_COST, name, "ms", 1000 }
#define REAL_TIME { TOOL_CLOCK, "time.real_s", "s" }
#define USER_TIME { TOOL_CLOCK, "time.user_s", "s" }
#define SYSTEM_TIME { TOOL_CLOCK, "time.sys_s", "s" }
#define MAX_RSS { TOOL_COST, "time.max_rss_kib", "KiB" }
#define REDIS_RATE RATE("redis.*.requests_per_s")
#define REDIS_LATENCIES MS("redis.*.mean_ms"), MS("redis.*.p50_ms"), MS("redis.*.p95_ms"), \
	MS("redis.*.p99_ms")
/* clang-format on */

/* The rate that dd prints has two or three digits. */
static int take_dd(struct scraper *scraper, const struct match *match)
{
	const double mb_per_s = match_number(match, 0) / 1e6 / tool_seconds(match->group[1]);

	return tool_result(scraper,
			   &(struct result){ "dd.mb_per_s", mb_per_s ?: NAN, "MB/s", true });
}

/* A worker that began after another had ended is of the next execution. */
static int take_usemem_worker(struct scraper *scraper, const struct match *match)
{
	struct usemem_workers *workers = &scraper->tools->usemem;
	const uint64_t now_ns = clock_ns();

	if (!scraper->afterwards &&
	    (double)(now_ns - workers->first_end_ns) >= 1000 * match_number(match, 0))
		TRY(tool_give_usemem(scraper));
	workers->is_untimed |= scraper->afterwards || (double)(now_ns - scraper->tools->began_ns) <
							      1000 * match_number(match, 0);
	if (!workers->count++)
		workers->first_end_ns = now_ns;
	workers->kib_per_s += match_number(match, 1);
	workers->position = benchmark_position(scraper);
	return 0;
}

static int take_usemem_reading(struct scraper *scraper, const struct match *match)
{
	struct usemem_workers *workers = &scraper->tools->usemem;

	workers->again_kib_per_s += match_number(match, 0);
	workers->position = benchmark_position(scraper);
	return 0;
}

static int take_usemem_freeing(struct scraper *scraper, const struct match *match)
{
	struct usemem_workers *workers = &scraper->tools->usemem;

	workers->free_seconds = fmax(workers->free_seconds, match_number(match, 0) / 1e6);
	workers->position = benchmark_position(scraper);
	return 0;
}

/* A mode that was not run has 0, and one that died -1. */
static double rate_of_mode(struct scraper *scraper, const struct match *match, unsigned int index)
{
	if (*match->group[index] != '-')
		return match_number(match, index) ?: NAN;
	benchmark_warn(scraper, "a test of will-it-scale has died, and has no score");
	return NAN;
}

static int take_tasks(struct scraper *scraper, const struct match *match)
{
	struct tool_case *row = tool_add_case(scraper, match->group[0]);

	if (!row)
		return 0;
	pairs_add(row->tags, "tasks", row->label);
	row->results[0] = (struct result){ "will_it_scale.*.processes.ops_per_s",
					   rate_of_mode(scraper, match, 1), "1/s", true };
	row->results[1] = (struct result){ "will_it_scale.*.threads.ops_per_s",
					   rate_of_mode(scraper, match, 2), "1/s", true };
	return 0;
}

static int take_damaged_row(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	benchmark_warn(scraper, "a row of a benchmark's table is damaged, and is left out");
	return 0;
}

static int skip_redis_test(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	scraper->tools->open[PART_REDIS] = scraper->tools->open[PART_REDIS_SUMMARY] = 0;
	return 0;
}

static int take_ycsb_command(struct scraper *scraper, const struct match *match)
{
	scraper->tools->ycsb_loads = *match->group[0];
	return 0;
}

static int take_ycsb_failures(struct scraper *scraper, const struct match *match)
{
	benchmark_warn(scraper, "operations of YCSB have failed, so the run is tagged aborted=yes");
	return tool_failures(
		scraper, &(struct result){ "ycsb.*.operations", match_number(match, 1), "count" });
}

static int take_memtier_columns(struct scraper *scraper, const struct match *match)
{
	g_strfreev(scraper->tools->memtier_columns);
	scraper->tools->memtier_columns = g_regex_split_simple("(?<=\\.|\\d) Latency\\s*|\\s+",
							       match->group[0], G_REGEX_RAW, 0);
	return 0;
}

static int take_memtier_cell(struct scraper *scraper, const char *column, double value)
{
	if (streq(column, "Ops/sec"))
		return tool_result(scraper,
				   &(struct result){ "memtier.ops_per_s", value, "1/s", true });
	if (streq(column, "Latency") || streq(column, "Avg."))
		return tool_result(scraper, &(struct result){ "memtier.mean_ms", value, "ms" });

	const int index = *column == 'p' ? percentile_index(g_ascii_strtod(column + 1, NULL)) : -1;

	if (index < 0)
		return 0;
	return tool_result(scraper,
			   &(struct result){ text_phrase("memtier.%s_ms", percentiles[index].name),
					     value, "ms" });
}

static int take_memtier_totals(struct scraper *scraper, const struct match *match)
{
	g_auto(GStrv) columns = g_steal_pointer(&scraper->tools->memtier_columns);
	g_auto(GStrv) cells = g_regex_split_simple("\\s+", match->group[0], G_REGEX_RAW, 0);

	if (!columns || g_strv_length(columns) != g_strv_length(cells)) {
		benchmark_warn(scraper, "a table of memtier is damaged, and is left out");
		return 0;
	}
	for (size_t i = 0; cells[i]; i++)
		TRY(take_memtier_cell(scraper, columns[i], lex_number(cells[i], DECIMAL_POINT)));
	return 0;
}

struct tool_rule tool_rules[] = {
	/* The lines of status=progress have whole seconds, and come before this heading. */
	{ " records out", { "\\d\\+\\d+ records out$" }, .opens = PART_DD },
	{ " copied, ",
	  { DD_COPIED "(\\d[\\d.,e+-]*) s(?:econds)?," },
	  .within = PART_DD,
	  .closes = true,
	  .then = take_dd },
	{ " copied, ", { DD_COPIED "(\\d+[.,e][\\de+-]+) s," }, .then = take_dd },

	/* That of bash and POSIX, GNU's, zsh's, and GNU's with -v. */
	{ "real",
	  { "(?:^|[^a-zA-Z\\s]\\s)\\s*real" SHELL_CLOCK },
	  { REAL_TIME },
	  .opens = PART_TIME },
	{ "user", { START "user" SHELL_CLOCK }, { USER_TIME }, .within = PART_TIME },
	{ "sys",
	  { START "sys" SHELL_CLOCK },
	  { SYSTEM_TIME },
	  .within = PART_TIME,
	  .closes = true },
	{ "maxresident)k",
	  { NUMBER "user " NUMBER "system " CLOCK "elapsed .* (\\d+)maxresident" },
	  { USER_TIME, SYSTEM_TIME, REAL_TIME, MAX_RSS } },
	{ "% cpu ",
	  { NUMBER "s user " NUMBER "s system \\d+% cpu " CLOCK " total$" },
	  { USER_TIME, SYSTEM_TIME, REAL_TIME } },
	{ "User time (seconds): ",
	  { "\\): " NUMBER "$" },
	  { USER_TIME },
	  .opens = PART_TIME_VERBOSE },
	{ "System time (seconds): ",
	  { "\\): " NUMBER "$" },
	  { SYSTEM_TIME },
	  .within = PART_TIME_VERBOSE },
	{ "Elapsed (wall clock) time",
	  { "\\): " CLOCK "$" },
	  { REAL_TIME },
	  .within = PART_TIME_VERBOSE },
	{ "Maximum resident set size (kbytes): ",
	  { "\\): (\\d+)$" },
	  { MAX_RSS },
	  .within = PART_TIME_VERBOSE,
	  .closes = true },

	{ "read again ",
	  { "read again \\d+ bytes / \\d+ usecs = (\\d+) KB/s$" },
	  .then = take_usemem_reading },
	{ " usecs = ", { "\\d bytes / (\\d+) usecs = (\\d+) KB/s$" }, .then = take_usemem_worker },
	{ " usecs to free memory",
	  { "(\\d+) usecs to free memory$" },
	  .then = take_usemem_freeing },

	/* One of will-it-scale's programs, and its runtest.py. */
	{ "testcase:", { START "testcase:\\S" }, .opens = PART_WILL_IT_SCALE },
	{ "average:",
	  { START "average:(\\d+)$" },
	  { RATE("will_it_scale.ops_per_s") },
	  .within = PART_WILL_IT_SCALE,
	  .closes = true },
	{ "tasks,processes,",
	  { START "tasks,processes,processes_idle,threads,threads_idle,linear$" },
	  .opens = PART_WILL_IT_SCALE_TABLE },
	{ "0,0,100,", { START "0,0,100,0,100,0$" }, .within = PART_WILL_IT_SCALE_TABLE },
	{ ",",
	  { START "([1-9]\\d*),(\\d+|-1),[-\\d.]+,(\\d+|-1),[-\\d.]+,-?\\d+$" },
	  .within = PART_WILL_IT_SCALE_TABLE,
	  .then = take_tasks },
	{ ",",
	  { START "\\d+(?:(?:,[^,\\s]*){4,}|,-?\\d+,\\d+\\.\\S*)$" },
	  .within = PART_WILL_IT_SCALE_TABLE,
	  .then = take_damaged_row },

	{ "stress-ng: ",
	  { "(?:info|metrc): +\\[\\d+\\] ([\\w-]+) +\\d+(?: +\\d+\\.[\\de+-]+){3} +" REAL " +\\d" },
	  { SUBJECT, RATE("stress_ng.*.bogo_ops_per_s") } },

	/* redis-benchmark by default, with -q and with --csv. It fills a list for LRANGE first. */
	{ "needed to benchmark",
	  { "LPUSH \\(needed to benchmark LRANGE\\)" },
	  .then = skip_redis_test },
	{ " ======", { "====== (\\w.*) ======$" }, { SUBJECT }, .opens = PART_REDIS },
	{ " requests per second",
	  { "(?:^|throughput summary: )" NUMBER " requests per second$" },
	  { REDIS_RATE },
	  .opens = PART_REDIS_SUMMARY,
	  .within = PART_REDIS,
	  .closes = true },
	{ " p95 ",
	  { " avg +min +p50 +p95 +p99 +max$" },
	  .opens = PART_REDIS_LATENCY,
	  .within = PART_REDIS_SUMMARY,
	  .closes = true },
	{ ".",
	  { START NUMBER " +[\\d.]+ +" NUMBER " +" NUMBER " +" NUMBER " +[\\d.]+$" },
	  { REDIS_LATENCIES },
	  .within = PART_REDIS_LATENCY,
	  .closes = true },
	{ " requests per second",
	  { "(?|^(?:.*\\s)?" REDIS_TEST "|^(\\w.*)): " NUMBER " requests per second, p50=" NUMBER
	    " msec$" },
	  { SUBJECT, REDIS_RATE, MS("redis.*.p50_ms") } },
	{ " requests per second",
	  { START REDIS_TEST ": " NUMBER " requests per second$" },
	  { SUBJECT, REDIS_RATE } },
	{ "\"test\",\"rps\"",
	  { "\"test\",\"rps\",\"avg_latency_ms\"," },
	  .opens = PART_REDIS_TABLE },
	{ "\",\"",
	  { "\"(\\w.*?)\"," QUOTED "," QUOTED ",\"[\\d.]+\"," QUOTED "," QUOTED "," QUOTED "," },
	  { SUBJECT, REDIS_RATE, REDIS_LATENCIES },
	  .within = PART_REDIS_TABLE },
	{ "\",\"",
	  { "^\"[A-Z][^\"]*\",\"" },
	  .within = PART_REDIS_TABLE,
	  .then = take_damaged_row },

	/* With --run-count, memtier also has tables of its best and its worst run. */
	{ "ALL STATS", { "ALL STATS$" }, .opens = PART_MEMTIER },
	{ "AGGREGATED AVERAGE RESULTS", { "RESULTS \\(\\d+ runs\\)$" }, .opens = PART_MEMTIER },
	{ "Ops/sec",
	  { "Type +(Ops/sec .*)" },
	  .within = PART_MEMTIER,
	  .then = take_memtier_columns },
	{ "Totals ",
	  { START "Totals +(\\d.*)" },
	  .within = PART_MEMTIER,
	  .closes = true,
	  .then = take_memtier_totals },

	{ "Command line: ",
	  { "Command line:(?=.* -(?:t|load)\\b)(?:.* (-load)\\b)?" },
	  .then = take_ycsb_command },
	{ "-FAILED], Operations, ",
	  { "\\[([A-Z-]+)\\], Operations, ([1-9]\\d*)$" },
	  { SUBJECT },
	  .then = take_ycsb_failures },
	{ "[OVERALL], ",
	  { "\\], Throughput\\(ops/sec\\), " REAL "$" },
	  { RATE("ycsb.ops_per_s") } },
	{ "AverageLatency",
	  { YCSB_OPERATION "AverageLatency\\((?:ms\\), " REAL "|us\\), " REAL ")$" },
	  { SUBJECT, MS("ycsb.*.mean_ms"), US("ycsb.*.mean_ms") } },
	YCSB_PERCENTILE("50", "p50"),
	YCSB_PERCENTILE("95", "p95"),
	YCSB_PERCENTILE("99", "p99"),
	YCSB_PERCENTILE("99\\.9", "p99_9"),
	{},
};
