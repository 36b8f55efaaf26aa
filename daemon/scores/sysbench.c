// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines of sysbench 0.4 to 1.1. --report-checkpoints cuts its summary into several that each
 * start from zero; those are added up to results that cover the whole execution.
 */
#include "scores/benchmark.h"

#define CLOCK "\\[ *" NUMBER "s ?\\] "
#define TAIL_LATENCY "lat(?:ency)? \\(ms,[\\d.]+%\\): " NUMBER "(?: |$)"
#define PER_SECOND " +\\(" NUMBER " per sec"

enum {
	MAX_FIGURES = 16
};

/* Of one execution. */
struct sysbench {
	bool running;		       /* it has started, and has not given its final summary */
	bool fatal;		       /* a FATAL message came while it ran */
	bool splits_time;	       /* "total time" starts from zero too, as before version 1 */
	struct file_position position; /* of the latest figure */
	/* Of the latest summary. */
	bool open; /* its latency is yet to be taken */
	double events;
	double mean_ms; /* as printed; NAN if not yet */
	double sum_ms;
	/* Of all summaries, if there are checkpoints. */
	unsigned int checkpoints;
	unsigned int summaries;
	double checkpoint_seconds; /* of the latest */
	bool mixed;		   /* those of several processes */
	double seconds;
	double all_events;
	double all_ms;
	struct sysbench_figure {
		struct result result; /* as in the latest summary, until that says its time */
		double total;	      /* of counts, or of rates times their seconds */
	} figures[MAX_FIGURES];
};

/* The threads and mutex tests print no rate of their own. */
static int give_event_rate(struct scraper *scraper, double events)
{
	const struct benchmark_execution *execution = &scraper->execution;

	if (execution->has_rate || !execution->seconds)
		return 0;
	return benchmark_result(
		scraper, &(struct result){ "eps", events / execution->seconds, "1/s", true });
}

/* The mean is printed to 0.01 ms. The sum over the events has more digits, if the two agree. */
static double latency_ms(const struct sysbench *sysbench)
{
	const double exact = sysbench->sum_ms / sysbench->events;

	if (sysbench->events == 0)
		return NAN;
	return fabs(exact - sysbench->mean_ms) <= 0.0051 + 0.001 * exact ? exact
									 : sysbench->mean_ms;
}

static int give_totals(struct scraper *scraper)
{
	const struct sysbench *sysbench = scraper->sysbench;

	if (sysbench->mixed) {
		benchmark_warn_once(scraper,
				    "the checkpoint reports of several sysbench processes are "
				    "mixed, and give no result; write each to its own file");
		return 0;
	}
	scraper->execution.hold_result = NULL;
	benchmark_warn_once(scraper,
			    "sysbench's checkpoint reports are added up, so its results cover "
			    "the whole run, and have no percentile");
	for (const struct sysbench_figure *figure = sysbench->figures;
	     figure < sysbench->figures + MAX_FIGURES && figure->result.name; figure++) {
		struct result result = figure->result;

		result.value = figure->total / (result.unit ? sysbench->seconds : 1);
		TRY(benchmark_result(scraper, &result));
	}
	TRY(give_event_rate(scraper, sysbench->all_events));
	return benchmark_result(
		scraper,
		&(struct result){ "latency_ms", sysbench->all_ms / sysbench->all_events, "ms" });
}

static int give_held(struct scraper *scraper)
{
	const struct sysbench *sysbench = scraper->sysbench;

	scraper->held_since = sysbench->position;

	const int result =
		sysbench->checkpoints
			? give_totals(scraper)
			: benchmark_result(scraper, &(struct result){ "latency_ms",
								      latency_ms(sysbench), "ms" });

	scraper->held_since = (struct file_position){};
	return result;
}

/* Takes the latest summary to be whole. */
static int end_summary(struct scraper *scraper)
{
	struct sysbench *sysbench = scraper->sysbench;

	if (!sysbench->open)
		return 0;
	sysbench->open = false;
	if (sysbench->events != 0) {
		sysbench->all_events += sysbench->events;
		sysbench->all_ms += sysbench->events * latency_ms(sysbench);
	}
	return sysbench->checkpoints && sysbench->summaries <= sysbench->checkpoints
		       ? 0
		       : give_held(scraper);
}

/* Tags the execution if no summary has followed a FATAL message. */
static int abort_if_fatal(struct scraper *scraper)
{
	struct sysbench *sysbench = scraper->sysbench;

	if (!sysbench->fatal || !sysbench->running)
		return 0;
	sysbench->running = false;
	return benchmark_abort(scraper, "sysbench met a fatal error");
}

static int end_phase(struct scraper *scraper)
{
	TRY(end_summary(scraper));
	return abort_if_fatal(scraper);
}

static int end_execution(struct scraper *scraper)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(end_phase(scraper));
	if (sysbench->summaries && sysbench->summaries <= sysbench->checkpoints) {
		TRY(benchmark_abort(scraper, "sysbench's output ends with a checkpoint report"));
		TRY(give_held(scraper));
	}
	/* The fileio test of version 1.1 prints no time. */
	if (sysbench->figures->result.name && !sysbench->summaries)
		benchmark_warn_once(
			scraper,
			"sysbench's checkpoint reports have no times to add them up by, and give no result; run it without --report-checkpoints");
	*sysbench = (struct sysbench){};
	return 0;
}

static int hold_figure(struct scraper *scraper, const struct result *result)
{
	struct sysbench_figure *figure = scraper->sysbench->figures;

	for (int i = 0; i < MAX_FIGURES; i++, figure++)
		if (!figure->result.name || streq(figure->result.name, result->name)) {
			figure->result = *result;
			break;
		}
	return 0;
}

static int take_checkpoint(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(end_summary(scraper));
	if (sysbench->summaries > sysbench->checkpoints)
		TRY(benchmark_restart(scraper, &sysbench_benchmark));
	sysbench->mixed |=
		sysbench->checkpoints++ && match_number(match, 0) <= sysbench->checkpoint_seconds;
	sysbench->checkpoint_seconds = match_number(match, 0);
	scraper->execution.hold_result = hold_figure;
	return 0;
}

/* Rates and counts come before the time, and the events and their latency after it. */
static int take_time(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(end_summary(scraper));

	const double seconds =
		match_number(match, 0) - (sysbench->splits_time ? 0 : sysbench->seconds);

	for (struct sysbench_figure *figure = sysbench->figures;
	     figure < sysbench->figures + MAX_FIGURES; figure++) {
		figure->total += figure->result.value * (figure->result.unit ? seconds : 1);
		figure->result.value = 0;
	}
	sysbench->seconds += seconds;
	sysbench->summaries++;
	sysbench->running &= sysbench->summaries <= sysbench->checkpoints;
	sysbench->open = true;
	sysbench->events = sysbench->mean_ms = sysbench->sum_ms = NAN;
	sysbench->position = benchmark_position(scraper);
	return benchmark_length(scraper, sysbench->seconds);
}

static int take_events(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->events = match_number(match, 0);
	return scraper->sysbench->checkpoints ? 0
					      : give_event_rate(scraper, match_number(match, 0));
}

static int take_mean(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	if (!sysbench->open)
		sysbench->events = sysbench->sum_ms = NAN;
	sysbench->open = true;
	sysbench->mean_ms = match_number(match, 0);
	sysbench->position = benchmark_position(scraper);
	return isnan(sysbench->sum_ms) ? 0 : end_summary(scraper);
}

static int take_percentile(struct scraper *scraper, const struct match *match)
{
	g_autofree char *name = g_strdup_printf("latency_p%s_ms", match->group[0]);

	scraper->sysbench->position = benchmark_position(scraper);
	if (scraper->sysbench->checkpoints)
		return 0;
	return benchmark_result(scraper, &(struct result){ name, match_number(match, 1), "ms" });
}

static int take_sum(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->sum_ms = match_number(match, 0);
	return end_summary(scraper);
}

static int take_old_sum(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->sum_ms = 1000 * match_number(match, 0);
	return 0;
}

static int take_file_progress(struct scraper *scraper, const struct match *match)
{
	return benchmark_progress(scraper, "progress.mib_per_s",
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
 * A FATAL message of `prepare` or `cleanup` is not the test's. Other programs print the word too,
 * so any but sysbench's own counts only if the summary then fails to come.
 */
static int take_fatal(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	static struct pattern own = { "function failed|[Ff]ailed to execute function|"
				      "forcing shutdown|event queue is full|database error" };
	struct sysbench *sysbench = scraper->sysbench;

	sysbench->fatal |= sysbench->running;
	return pattern_matches(&own, scraper->line) ? abort_if_fatal(scraper) : 0;
}

static struct rule rules[] = {
	RULE("] th",
	     CLOCK "th(?:rea)?ds: \\d+,? tps: " NUMBER "(?:, | qps: " NUMBER " (?:.*? " TAIL_LATENCY
		   ")?)",
	     RULE_IDENTIFIES | RULE_REPEATS, { FIELD_CLOCK }, { FIELD_PROGRESS, "progress.tps" },
	     { FIELD_PROGRESS, "progress.qps" }, { FIELD_PROGRESS, "progress.tail_latency_ms" }),
	RULE("] th", CLOCK "thds: \\d+ eps: " NUMBER " " TAIL_LATENCY,
	     RULE_IDENTIFIES | RULE_REPEATS, { FIELD_CLOCK }, { FIELD_PROGRESS, "progress.eps" },
	     { FIELD_PROGRESS, "progress.tail_latency_ms" }),
	RULE_THEN("] reads: ",
		  CLOCK "reads: " NUMBER " MiB/s writes: " NUMBER " MiB/s .*? " TAIL_LATENCY,
		  RULE_REPEATS, take_file_progress, { FIELD_CLOCK }, {}, {},
		  { FIELD_PROGRESS, "progress.tail_latency_ms" }),
	RULE(" MiB/sec", CLOCK NUMBER " MiB/sec$", RULE_REPEATS, { FIELD_CLOCK },
	     { FIELD_PROGRESS, "progress.mib_per_s" }),
	RULE_THEN("sysbench ", "sysbench (\\d+\\.\\d[\\w.-]*)(?::  multi-threaded| \\(using )",
		  RULE_IDENTIFIES | RULE_HEADING, take_version,
		  { FIELD_SETTING, "sysbench.version" }),
	RULE_THEN("Running the test", "Running the test with following options:",
		  RULE_IDENTIFIES | RULE_OPENS, take_start),
	RULE_THEN("FATAL: ", "(?<![a-z]: )\\bFATAL: \\S", RULE_REPEATS, take_fatal),
	RULE("Number of threads: ", "Number of threads: (\\d+)$", 0, { FIELD_TAG, "threads" }),
	RULE_THEN("Checkpoint report", CLOCK "Checkpoint report:", RULE_IDENTIFIES | RULE_REPEATS,
		  take_checkpoint),
	RULE(" per sec", "transactions: +(\\d+)" PER_SECOND, RULE_IDENTIFIES | RULE_SUMMARY,
	     { FIELD_SCORE, RESULT_TRANSACTIONS }, { FIELD_SCORE, "tps", "1/s" }),
	RULE("queries: ", "queries: +\\d+" PER_SECOND, RULE_SUMMARY, { FIELD_SCORE, "qps", "1/s" }),
	RULE("ignored errors: ", "ignored errors: +(\\d+)" PER_SECOND, RULE_SUMMARY,
	     { FIELD_COST, RESULT_IGNORED_ERRORS }),
	RULE(" per second)", "Total operations: \\d+ \\( *" NUMBER " per second",
	     RULE_IDENTIFIES | RULE_SUMMARY, { FIELD_SCORE, "ops_per_s", "1/s" }),
	RULE("Operations performed", "Operations performed: \\d+ \\( *" NUMBER " ops/sec",
	     RULE_SUMMARY, { FIELD_SCORE, "ops_per_s", "1/s" }),
	RULE("B transferred", "B transferred \\(" NUMBER " Mi?B/sec", RULE_SUMMARY,
	     { FIELD_SCORE, "mib_per_s", "MiB/s" }),
	RULE("events per second", "events per second: +" NUMBER "$", RULE_SUMMARY,
	     { FIELD_SCORE, "eps", "1/s" }),
	RULE("reads/s:", " reads/s: +" NUMBER "$", RULE_SUMMARY,
	     { FIELD_SCORE, "read_iops", "1/s" }),
	RULE("writes/s:", " writes/s: +" NUMBER "$", RULE_SUMMARY,
	     { FIELD_SCORE, "write_iops", "1/s" }),
	RULE("read, MiB/s:", "read, MiB/s: +" NUMBER "$", RULE_SUMMARY,
	     { FIELD_SCORE, "read_mib_per_s", "MiB/s" }),
	RULE("written, MiB/s:", "written, MiB/s: +" NUMBER "$", RULE_SUMMARY,
	     { FIELD_SCORE, "write_mib_per_s", "MiB/s" }),
	RULE("read:  IOPS=", "read:  IOPS=" NUMBER " " NUMBER " MiB/s", RULE_SUMMARY,
	     { FIELD_SCORE, "read_iops", "1/s" }, { FIELD_SCORE, "read_mib_per_s", "MiB/s" }),
	RULE("write: IOPS=", "write: IOPS=" NUMBER " " NUMBER " MiB/s", RULE_SUMMARY,
	     { FIELD_SCORE, "write_iops", "1/s" }, { FIELD_SCORE, "write_mib_per_s", "MiB/s" }),
	RULE_THEN("time", " (?:total time|time elapsed): +" NUMBER "s$", RULE_SUMMARY, take_time),
	RULE_THEN("number of events", "total number of events: +(\\d+)$", RULE_SUMMARY,
		  take_events),
	RULE_THEN(" avg: ", "  avg: +" NUMBER "(?:ms)?$", RULE_SUMMARY, take_mean),
	RULE_THEN(" percentile: ",
		  " (\\d{1,3}(?:\\.\\d\\d?)?)(?:th)? percentile: +" NUMBER "(?:ms)?$", RULE_REPEATS,
		  take_percentile),
	RULE_THEN(" sum: ", "  sum: +" NUMBER "$", RULE_REPEATS, take_sum),
	RULE_THEN("event execution: ", "total time taken by event execution: +" NUMBER "s?$",
		  RULE_REPEATS, take_old_sum),
	{},
};

static void init(struct scraper *scraper)
{
	scraper->sysbench = NEW(struct sysbench, 1);
}

static void clear(struct scraper *scraper)
{
	g_free(scraper->sysbench);
}

const struct benchmark sysbench_benchmark = { rules, init, clear, .end_phase = end_phase,
					      .end_execution = end_execution };
