// SPDX-License-Identifier: GPL-2.0-or-later
/* From the summaries of one execution of sysbench to results that cover all of it. */
#include <math.h>

#include "scores/sysbench.h"

static int hold_figure(struct scraper *scraper, const struct result *result)
{
	struct sysbench_figure *figure = scraper->sysbench->figures;

	for (int i = 0; i < SYSBENCH_MAX_FIGURES; i++, figure++)
		if (!figure->result.name || streq(figure->result.name, result->name)) {
			figure->result = *result;
			break;
		}
	return 0;
}

int sysbench_take_checkpoint(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(sysbench_end_summary(scraper));
	if (sysbench->summaries > sysbench->checkpoints)
		TRY(scraper_restart(scraper, sysbench_rules));
	sysbench->mixed |=
		sysbench->checkpoints++ && match_number(match, 0) <= sysbench->checkpoint_seconds;
	sysbench->checkpoint_seconds = match_number(match, 0);
	scraper->execution.hold_result = hold_figure;
	return 0;
}

/* Rates and counts come before the time, and the events and their latency after it. */
int sysbench_take_time(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(sysbench_end_summary(scraper));

	const double seconds =
		match_number(match, 0) - (sysbench->splits_time ? 0 : sysbench->seconds);

	for (struct sysbench_figure *figure = sysbench->figures;
	     figure < sysbench->figures + SYSBENCH_MAX_FIGURES; figure++) {
		figure->total += figure->result.value * (figure->result.unit ? seconds : 1);
		figure->result.value = 0;
	}
	sysbench->seconds += seconds;
	sysbench->summaries++;
	sysbench->running &= sysbench->summaries <= sysbench->checkpoints;
	sysbench->open = true;
	sysbench->events = sysbench->mean_ms = sysbench->sum_ms = NAN;
	sysbench->place = scraper_place(scraper);
	return scraper_length(scraper, sysbench->seconds);
}

/* The threads and mutex tests print no rate of their own. */
static int give_event_rate(struct scraper *scraper, double events)
{
	const struct execution *execution = &scraper->execution;

	if (execution->has_rate || !execution->seconds)
		return 0;
	return scraper_result(scraper,
			      &(struct result){ "eps", events / execution->seconds, "1/s", true });
}

int sysbench_take_events(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->events = match_number(match, 0);
	return scraper->sysbench->checkpoints ? 0
					      : give_event_rate(scraper, match_number(match, 0));
}

int sysbench_take_mean(struct scraper *scraper, const struct match *match)
{
	struct sysbench *sysbench = scraper->sysbench;

	if (!sysbench->open)
		sysbench->events = sysbench->sum_ms = NAN;
	sysbench->open = true;
	sysbench->mean_ms = match_number(match, 0);
	sysbench->place = scraper_place(scraper);
	return isnan(sysbench->sum_ms) ? 0 : sysbench_end_summary(scraper);
}

int sysbench_take_percentile(struct scraper *scraper, const struct match *match)
{
	g_autofree char *name = g_strdup_printf("latency_p%s_ms", match->group[0]);

	scraper->sysbench->place = scraper_place(scraper);
	if (scraper->sysbench->checkpoints)
		return 0;
	return scraper_result(scraper, &(struct result){ name, match_number(match, 1), "ms" });
}

int sysbench_take_sum(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->sum_ms = match_number(match, 0);
	return sysbench_end_summary(scraper);
}

int sysbench_take_old_sum(struct scraper *scraper, const struct match *match)
{
	scraper->sysbench->sum_ms = 1000 * match_number(match, 0);
	return 0;
}

/* The mean is printed to 0.01 ms. The sum gives the digits, if the two agree. */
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
		scraper_warn_once(scraper,
				  "the checkpoint reports of several sysbench processes are "
				  "mixed, and give no result; write each to its own file");
		return 0;
	}
	scraper->execution.hold_result = NULL;
	scraper_warn_once(scraper,
			  "sysbench's checkpoint reports are added up, so its results cover "
			  "the whole run, and have no percentile");
	for (const struct sysbench_figure *figure = sysbench->figures;
	     figure < sysbench->figures + SYSBENCH_MAX_FIGURES && figure->result.name; figure++) {
		struct result result = figure->result;

		result.value = figure->total / (result.unit ? sysbench->seconds : 1);
		TRY(scraper_result(scraper, &result));
	}
	TRY(give_event_rate(scraper, sysbench->all_events));
	return scraper_result(
		scraper,
		&(struct result){ "latency_ms", sysbench->all_ms / sysbench->all_events, "ms" });
}

static int give_held(struct scraper *scraper)
{
	const struct sysbench *sysbench = scraper->sysbench;

	scraper->held_since = sysbench->place;

	const int result =
		sysbench->checkpoints
			? give_totals(scraper)
			: scraper_result(scraper, &(struct result){ "latency_ms",
								    latency_ms(sysbench), "ms" });

	scraper->held_since = (struct place){};
	return result;
}

int sysbench_end_summary(struct scraper *scraper)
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

int sysbench_tell_fatal(struct scraper *scraper)
{
	struct sysbench *sysbench = scraper->sysbench;

	if (!sysbench->fatal || !sysbench->running)
		return 0;
	sysbench->running = false;
	return scraper_abort(scraper, "sysbench met a fatal error");
}

int sysbench_end_phase(struct scraper *scraper)
{
	TRY(sysbench_end_summary(scraper));
	return sysbench_tell_fatal(scraper);
}

int sysbench_end_execution(struct scraper *scraper)
{
	struct sysbench *sysbench = scraper->sysbench;

	TRY(sysbench_end_phase(scraper));
	if (sysbench->summaries && sysbench->summaries <= sysbench->checkpoints) {
		TRY(scraper_abort(scraper, "sysbench's output ends with a checkpoint report"));
		TRY(give_held(scraper));
	}
	/* The fileio test of version 1.1 prints no time. */
	if (sysbench->figures->result.name && !sysbench->summaries)
		scraper_warn_once(
			scraper,
			"sysbench's checkpoint reports have no times to add them up by, and give no result; run it without --report-checkpoints");
	*sysbench = (struct sysbench){};
	return 0;
}
