// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes the figures of benchmarks to the handlers, and tells where each execution ends and how. */
#include "scores/benchmark.h"

#include "base/units.h"

enum {
	MAX_SUSPENDED = 4096
};

/* Calls a hook of each benchmark that has it, and returns from the caller if one fails. */
#define TRY_HOOKS(scraper, hook)                                                                   \
	for (const struct benchmark *const *each = (scraper)->benchmarks; *each; each++)           \
	TRY((*each)->hook ? (*each)->hook(scraper) : 0)

static const struct metric progress_metrics[] = {
	{ "progress.tps", METRIC_GAUGE, "1/s",
	  "Transactions a second, by a progress line of pgbench or sysbench." },
	{ "progress.qps", METRIC_GAUGE, "1/s",
	  "Queries a second, by a progress line of sysbench." },
	{ "progress.eps", METRIC_GAUGE, "1/s", "Events a second, by a progress line of sysbench." },
	{ "progress.tpm", METRIC_GAUGE, "1/min",
	  "Transactions a minute, by HammerDB's transaction counter." },
	{ "progress.iops", METRIC_GAUGE, "1/s",
	  "I/O operations a second, by a status line of fio." },
	{ "progress.mib_per_s", METRIC_GAUGE, "MiB/s",
	  "Bandwidth, by a progress line of sysbench or fio." },
	{ "progress.latency_ms", METRIC_GAUGE, "ms",
	  "Mean latency, by a progress line of pgbench." },
	{ "progress.tail_latency_ms", METRIC_GAUGE, "ms",
	  "Latency at the percentile that sysbench was told to show." },
};

struct file_position benchmark_position(const struct scraper *scraper)
{
	return scraper->handlers.position ? scraper->handlers.position(scraper->handlers.context)
					  : (struct file_position){};
}

void benchmark_warn(const struct scraper *scraper, const char *text)
{
	if (scraper->handlers.warn)
		scraper->handlers.warn(text, scraper->handlers.context);
	else
		log_warn("%s", text);
}

void benchmark_warn_once(struct scraper *scraper, const char *text)
{
	if (g_hash_table_add(scraper->warned, (void *)text))
		benchmark_warn(scraper, text);
}

int benchmark_result(struct scraper *scraper, const struct result *result)
{
	if (g_hash_table_contains(scraper->user_results, result->name) || !isfinite(result->value))
		return 0;
	return CALL_HANDLER(scraper, result, result);
}

int benchmark_length(struct scraper *scraper, double seconds)
{
	if (!seconds_to_ns(seconds))
		return 0;
	scraper->execution.seconds = seconds;
	return CALL_HANDLER(scraper, length, seconds_to_ns(seconds));
}

const struct metric *benchmark_progress_metric(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(progress_metrics); i++)
		if (streq(progress_metrics[i].name, name))
			return &progress_metrics[i];
	return NULL;
}

int benchmark_progress(struct scraper *scraper, const char *metric, double value)
{
	struct progress *progress = &scraper->execution.progress;

	if (!isfinite(value))
		return 0;
	progress->metric = benchmark_progress_metric(metric);
	progress->value = value;
	g_assert(progress->metric);
	return CALL_HANDLER(scraper, progress, progress);
}

bool benchmark_time_by_arrival(struct scraper *scraper)
{
	struct benchmark_execution *execution = &scraper->execution;
	uint64_t length_ns = scraper->interval_ns;

	if (!scraper->afterwards) {
		const uint64_t now_ns = clock_ns();

		length_ns = execution->arrived_ns ? now_ns - execution->arrived_ns : 0;
		execution->arrived_ns = now_ns;
	}
	execution->progress.length_ns = length_ns;
	execution->progress.at_ns += length_ns;
	return length_ns;
}

int benchmark_abort(struct scraper *scraper, const char *reason)
{
	g_autofree char *text = g_strconcat(reason, ", so the run is tagged aborted=yes", NULL);
	const bool known = scraper->execution.aborted;

	scraper->execution.aborted = true;
	if (scraper->expects_end)
		return 0;
	benchmark_warn(scraper, text);
	return known ? 0 : CALL_HANDLER(scraper, tag, TAG_ABORTED, "yes");
}

static int settle(struct scraper *scraper, unsigned int index, bool died)
{
	void *token = g_array_index(scraper->suspended, struct suspended_execution, index).token;

	g_array_remove_index(scraper->suspended, index);
	return CALL_HANDLER(scraper, settle, token, died);
}

/* Results that come without a beginning of their own are those of a suspended execution. */
int benchmark_note_report(struct scraper *scraper)
{
	struct benchmark_execution *execution = &scraper->execution;
	const bool was_open = execution->state == EXECUTION_OPEN;

	if (execution->state == EXECUTION_REPORTED)
		return 0;
	execution->state = EXECUTION_REPORTED;
	for (unsigned int i = scraper->suspended->len; i-- > 0;) {
		struct suspended_execution *earlier =
			&g_array_index(scraper->suspended, struct suspended_execution, i);

		if (earlier->benchmark != execution->benchmark)
			continue;
		if (!was_open)
			return settle(scraper, i, false);
		earlier->outlived |= !scraper->expects_end;
	}
	return 0;
}

static bool owes_results(const struct benchmark_execution *execution)
{
	return execution->state == EXECUTION_OPEN && !execution->aborted;
}

/* Whether it has died, or runs beside the next, shows only when its results come or fail to. */
static int suspend(struct scraper *scraper)
{
	const struct benchmark_execution *execution = &scraper->execution;
	struct suspended_execution added = { execution->benchmark, .excused = execution->excused };

	if (!owes_results(execution))
		return 0;
	if (scraper->suspended->len >= MAX_SUSPENDED)
		return benchmark_abort(scraper, SCRAPE_NO_RESULTS);
	TRY(CALL_HANDLER(scraper, suspend, &added.token));
	g_array_append_val(scraper->suspended, added);
	return 0;
}

int benchmark_restart(struct scraper *scraper, const struct benchmark *benchmark)
{
	const bool was_running = scraper->execution.benchmark;

	TRY_HOOKS(scraper, end_execution);
	TRY(suspend(scraper));
	scraper->execution = (struct benchmark_execution){ benchmark };
	if (!was_running || !scraper->handlers.restart)
		return 0;
	return scraper->handlers.restart(scraper->handlers.context);
}

int scraper_end_phase(struct scraper *scraper)
{
	scraper->execution.excused = true;
	for_each_value(struct suspended_execution, earlier, scraper->suspended)
		earlier->excused = true;
	TRY_HOOKS(scraper, end_phase);
	return 0;
}

/*
 * Live, aborted=yes would tag the whole run. So missing results get only a warning if the execution
 * may have been a load in the background, or may belong to an earlier run.
 */
static int end_live_output(struct scraper *scraper)
{
	const bool on_purpose = scraper->expects_end;
	const bool cut_short = !on_purpose && owes_results(&scraper->execution);
	bool died = cut_short && !scraper->execution.excused;
	bool in_doubt = cut_short;

	for_each_value(const struct suspended_execution, earlier, scraper->suspended) {
		died |= earlier->outlived && !earlier->excused;
		in_doubt |= earlier->outlived || !on_purpose;
	}
	if (died) {
		/* It died before it was told to end, so neither of these may keep the tag off. */
		scraper->expects_end = scraper->execution.aborted = false;
		return benchmark_abort(scraper, SCRAPE_NO_RESULTS);
	}
	if (in_doubt)
		benchmark_warn_once(scraper, SCRAPE_NO_RESULTS);
	return 0;
}

int benchmark_end_output(struct scraper *scraper)
{
	TRY_HOOKS(scraper, end_output);
	TRY_HOOKS(scraper, end_execution);
	if (!scraper->handlers.settle)
		return end_live_output(scraper);
	while (scraper->suspended->len)
		TRY(settle(scraper, 0, true));
	return owes_results(&scraper->execution) ? benchmark_abort(scraper, SCRAPE_NO_RESULTS) : 0;
}
