// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/pacer.h"

#include <math.h>

/* A steady probe may spend its share of this much time at once, to see a short burst in full. */
#define BURST_NS (400 * NS_PER_MS)
#define DRAIN_POLL_MIN_NS (200 * NS_PER_US)
#define WINDOW_MIN_NS NS_PER_MS
/* Below this part of its share a probe goes back to steady. The gap keeps it from flapping. */
#define QUIET_LOAD 0.7
/* No window opens while the debt is more than this many periods' share. */
#define DEBT_PERIODS 2

static double burst_ns(const struct pacer *pacer)
{
	return pacer->share * BURST_NS;
}

/* Whole seconds, and so many that switching takes at most half of the share. */
static uint64_t period_ns(const struct pacer *pacer)
{
	return NS_PER_S * (uint64_t)fmax(1, ceil(2 * pacer->switch_ns / pacer->share / NS_PER_S));
}

static double window_allowance_ns(const struct pacer *pacer)
{
	return pacer->share * period_ns(pacer) - pacer->switch_ns;
}

static uint64_t window_ns(const struct pacer *pacer, double allowance_ns)
{
	return (uint64_t)fmax(WINDOW_MIN_NS,
			      fmin(allowance_ns / pacer->load, period_ns(pacer) / 2.0));
}

static bool is_in_debt(const struct pacer *pacer)
{
	return pacer->debt_ns > DEBT_PERIODS * pacer->share * period_ns(pacer);
}

static void enter(struct pacer *pacer, enum pace pace, uint64_t due_ns, double allowance_ns)
{
	pacer->pace = pace;
	pacer->entered_ns = pacer->now_ns;
	pacer->due_ns = due_ns;
	pacer->allowance_ns = allowance_ns;
}

static void go_steady(struct pacer *pacer)
{
	enter(pacer, PACE_STEADY, PACER_NEVER, burst_ns(pacer));
}

static void open_window(struct pacer *pacer, double allowance_ns)
{
	pacer->opened_ns = pacer->now_ns;
	pacer->window_cost_ns = 0;
	enter(pacer, PACE_WINDOW, pacer->now_ns + window_ns(pacer, allowance_ns), allowance_ns);
}

/* Detaches until a random time in the next period, so that no workload can keep in step. */
static void rest(struct pacer *pacer, const struct pacer_news *news)
{
	const uint64_t period = period_ns(pacer);
	const uint64_t into_second =
		(pacer->opened_ns + NS_PER_S - news->tick_ns % NS_PER_S) % NS_PER_S;
	const uint64_t from_ns = MAX(pacer->opened_ns + NS_PER_S - into_second, pacer->now_ns);
	const uint64_t until_ns =
		from_ns + period - (from_ns - pacer->opened_ns + into_second) % NS_PER_S;
	const uint64_t length_ns =
		MIN(window_ns(pacer, window_allowance_ns(pacer)), until_ns - from_ns);

	enter(pacer, PACE_REST,
	      from_ns + (uint64_t)(news->random * (until_ns - from_ns - length_ns)), INFINITY);
}

/* When the allowance runs out, a window opens at once, to sample the events that will go unseen. */
static void step_steady(struct pacer *pacer, const struct pacer_news *news, uint64_t elapsed_ns)
{
	pacer->allowance_ns =
		fmin(pacer->allowance_ns + pacer->share * elapsed_ns, burst_ns(pacer));
	if (pacer->allowance_ns >= burst_ns(pacer) / 4)
		return;
	pacer->load = (double)news->spent_ns / MAX(elapsed_ns, 1);
	open_window(pacer, burst_ns(pacer) / 2);
}

static void step_window(struct pacer *pacer, const struct pacer_news *news)
{
	pacer->window_cost_ns += news->spent_ns;
	if (pacer->allowance_ns > 0 && pacer->now_ns < pacer->due_ns)
		return;
	pacer->load = pacer->window_cost_ns / MAX(pacer->now_ns - pacer->entered_ns, 1);
	if (pacer->load < QUIET_LOAD * pacer->share)
		go_steady(pacer);
	else
		enter(pacer, PACE_DRAIN, pacer->now_ns + DRAIN_POLL_MIN_NS, INFINITY);
}

static void step_drain(struct pacer *pacer, const struct pacer_news *news)
{
	const uint64_t waited_ns = pacer->now_ns - pacer->entered_ns;

	if (news->in_flight && waited_ns < PACER_DRAIN_MAX_NS)
		pacer->due_ns = pacer->now_ns + MAX(waited_ns / 2, DRAIN_POLL_MIN_NS);
	else
		rest(pacer, news);
}

static void step_rest(struct pacer *pacer, const struct pacer_news *news)
{
	if (pacer->now_ns < pacer->due_ns)
		return;
	pacer->opened_ns = pacer->now_ns;
	if (is_in_debt(pacer))
		rest(pacer, news);
	else
		enter(pacer, PACE_OPENING, pacer->now_ns, INFINITY);
}

struct pacer pacer_new(double share, uint64_t now_ns)
{
	struct pacer pacer = { .share = share, .now_ns = now_ns };

	go_steady(&pacer);
	return pacer;
}

void pacer_step(struct pacer *pacer, const struct pacer_news *news)
{
	const uint64_t elapsed_ns = news->now_ns - pacer->now_ns;
	const double cost_ns = news->spent_ns + news->switch_ns;

	pacer->now_ns = news->now_ns;
	pacer->debt_ns = fmax(0, pacer->debt_ns + cost_ns - pacer->share * elapsed_ns);
	pacer->allowance_ns -= news->spent_ns;
	/* A moving mean of twice the cost of one switch. */
	if (news->switch_ns)
		pacer->switch_ns = pacer->switch_ns / 2 + news->switch_ns;

	/* A new phase starts steady: it may be short, and need not have the last one's load. */
	if (news->new_phase && pacer->pace != PACE_STEADY && !is_in_debt(pacer))
		go_steady(pacer);
	else if (pacer->pace == PACE_STEADY)
		step_steady(pacer, news, elapsed_ns);
	else if (pacer->pace == PACE_OPENING)
		open_window(pacer, window_allowance_ns(pacer));
	else if (pacer->pace == PACE_WINDOW)
		step_window(pacer, news);
	else if (pacer->pace == PACE_DRAIN)
		step_drain(pacer, news);
	else
		step_rest(pacer, news);
}
