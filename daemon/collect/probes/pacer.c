// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/pacer.h"

#include <math.h>

/* A steady probe may spend its share of this much time at once, to see a short burst in full. */
#define BURST_NS (500 * NS_PER_MS)
/* The kernel lets a tracepoint be attached again only after an RCU grace period. */
#define SPACING_MIN_NS (50 * NS_PER_MS)
#define WINDOW_MIN_NS (100 * NS_PER_US)
/* A shorter window may have fallen in a pause, and says nothing of the load. */
#define WINDOW_TELLING_NS (10 * NS_PER_MS)
/* How often a resting probe asks the kernel's counters whether it may come back. */
#define REST_POLL_NS (150 * NS_PER_MS)
#define RETRY_NS NS_PER_S
/* While a slow fault is awaited, all others pay for the hooks. That may take the share of this
 * time. */
#define DRAIN_SHARE_NS NS_PER_S
#define DRAIN_POLL_MIN_NS (20 * NS_PER_US)
#define DRAIN_POLL_MAX_NS (10 * NS_PER_MS)
/*
 * Events in one window are much alike, so the budget goes to many windows and not to long ones. A
 * long storm needs them as often as a short one: the bias depends on the windows in each sample.
 */
#define WINDOW_PER_SWITCH 0.15
/* Windows take this part of the share, and the rest pays off debt. */
#define WINDOWS_PART 0.95
/* Below this part of its share a probe goes back to steady. The gap keeps it from flapping. */
#define QUIET_LOAD 0.7
/* A switch for a full window takes about three times as long as one for a brief window. */
#define SWITCH_OUTLIER 4
/* The weight of the latest value in a moving mean. */
#define LATEST 0.2

enum {
	/* Rare hooks that proved dear are tried again after so many windows. */
	BARRED_RESTS = 16
};

/* A plain mean at first, so that a dear first value doesn't cost a short storm its windows. */
static void move_mean(double *mean, unsigned int *values, double value)
{
	*values += *values * LATEST < 1;
	*mean += (value - *mean) / *values;
}

/* Detaching is not worth it for less than it costs. */
static double burst_ns(const struct pacer *pacer)
{
	return fmax(pacer->share * BURST_NS, pacer->switch_ns);
}

/* What may still be spent before windows have to wait. */
static double credit_ns(const struct pacer *pacer)
{
	return 2 * burst_ns(pacer) + pacer->switch_ns - pacer->debt_ns;
}

static double window_allowance_ns(const struct pacer *pacer)
{
	return fmax(WINDOW_PER_SWITCH * pacer->switch_ns,
		    WINDOWS_PART * pacer->share * SPACING_MIN_NS - pacer->switch_ns);
}

uint64_t pacer_spacing_ns(const struct pacer *pacer)
{
	const double cycle_ns =
		fmax(pacer->cycle_ns, pacer->switch_ns + window_allowance_ns(pacer));

	return (uint64_t)(cycle_ns / (WINDOWS_PART * pacer->share));
}

static void enter(struct pacer *pacer, enum pace pace, uint64_t due_ns, double allowance_ns)
{
	pacer->pace = pace;
	pacer->entered_ns = pacer->now_ns;
	pacer->due_ns = due_ns;
	pacer->allowance_ns = allowance_ns;
	pacer->spent_ns = 0;
}

static void go_steady(struct pacer *pacer)
{
	pacer->had_window = false;
	enter(pacer, PACE_STEADY, PACER_NEVER,
	      CLAMP(credit_ns(pacer), pacer->share * SPACING_MIN_NS, burst_ns(pacer)));
}

/* Its length is fixed beforehand, so that a burst in it does not cut it short as a rule. */
static void open_window(struct pacer *pacer, enum pace pace, double allowance_ns)
{
	const double length_ns = fmin(allowance_ns / pacer->load, pacer_spacing_ns(pacer) / 2.0);

	pacer->opened_ns = pacer->now_ns;
	enter(pacer, pace, pacer->now_ns + (uint64_t)fmax(WINDOW_MIN_NS, length_ns),
	      (pace == PACE_ONSET ? 1 : 4) * allowance_ns);
}

static void rest_until_next(struct pacer *pacer)
{
	const bool is_near = pacer->next_ns < pacer->now_ns + REST_POLL_NS * 3 / 2;

	enter(pacer, PACE_REST, is_near ? pacer->next_ns : pacer->now_ns + REST_POLL_NS, INFINITY);
}

/*
 * Every moment is as likely as any other to be in a window. The gaps vary by half, which is enough
 * to keep a workload from staying in step with them, and keeps them more even than chance would.
 */
static void plan_window(struct pacer *pacer, double random)
{
	const double spacing_ns = (double)pacer_spacing_ns(pacer);
	const uint64_t repaid_ns =
		pacer->now_ns + (uint64_t)(fmax(0, -credit_ns(pacer)) / pacer->share);

	if (pacer->had_window)
		pacer->next_ns = MAX(pacer->next_ns + (uint64_t)((0.5 + random) * spacing_ns),
				     repaid_ns + (uint64_t)(random * spacing_ns / 2));
	else
		pacer->next_ns = repaid_ns + (uint64_t)(random * spacing_ns);
	rest_until_next(pacer);
}

static void rest_after_failure(struct pacer *pacer)
{
	pacer->had_window = true;
	pacer->barred_rests = BARRED_RESTS;
	pacer->next_ns = pacer->now_ns + RETRY_NS;
	enter(pacer, PACE_REST, pacer->next_ns, INFINITY);
}

static void step_steady(struct pacer *pacer, const struct pacer_news *news, uint64_t elapsed_ns)
{
	const double onset_ns = pacer->share * SPACING_MIN_NS / 2;

	pacer->allowance_ns =
		fmin(pacer->allowance_ns + pacer->share * elapsed_ns, burst_ns(pacer));
	if (pacer->allowance_ns >= onset_ns)
		return;
	pacer->load = (double)news->spent_ns / MAX(elapsed_ns, 1);
	open_window(pacer, PACE_ONSET, onset_ns);
}

static void step_window(struct pacer *pacer)
{
	const uint64_t length_ns = MAX(pacer->now_ns - pacer->entered_ns, 1);
	const double load = pacer->spent_ns / length_ns;

	if (pacer->allowance_ns > 0 && pacer->now_ns < pacer->due_ns)
		return;
	if (load < QUIET_LOAD * pacer->share && length_ns >= WINDOW_TELLING_NS) {
		go_steady(pacer);
		return;
	}
	/* An empty window makes the next one longer, by so little that a pause doesn't matter. */
	pacer->load = fmax(load, pacer->load / 4);
	enter(pacer, PACE_DRAIN, pacer->now_ns, pacer->share * DRAIN_SHARE_NS);
}

static void step_drain(struct pacer *pacer, const struct pacer_news *news)
{
	const uint64_t waited_ns = pacer->now_ns - pacer->entered_ns;

	if (news->in_flight && pacer->allowance_ns > 0 && waited_ns < PACER_DRAIN_MAX_NS)
		pacer->due_ns =
			pacer->now_ns + CLAMP(waited_ns, DRAIN_POLL_MIN_NS, DRAIN_POLL_MAX_NS);
	else
		plan_window(pacer, news->random);
}

static void step_rest(struct pacer *pacer, const struct pacer_news *news)
{
	const bool is_due = pacer->now_ns >= pacer->next_ns;

	/* The first plan after a steady time is made before the cost of detaching is known. */
	if (news->switch_ns && !pacer->had_window) {
		plan_window(pacer, news->random);
		return;
	}
	if (pacer->now_ns < pacer->due_ns || news->switch_ns)
		return;
	if (!isnan(news->demand))
		pacer->load = news->demand * pacer->busiest_ns / fmax(pacer->all_cpus_ns, 1);
	if (!isnan(news->demand) && pacer->load < QUIET_LOAD * pacer->share &&
	    (is_due || credit_ns(pacer) > 0)) {
		go_steady(pacer);
	} else if (is_due) {
		if (pacer->had_window)
			move_mean(&pacer->cycle_ns, &pacer->cycles, pacer->cost_ns);
		pacer->had_window = true;
		pacer->cost_ns = 0;
		enter(pacer, PACE_OPENING, pacer->now_ns, INFINITY);
	} else {
		rest_until_next(pacer);
	}
}

bool pacer_lingers(const struct pacer *pacer)
{
	return !pacer->barred_rests;
}

/* In one rest, the rare hooks may cost as much as attaching the others does. */
static void limit_lingering(struct pacer *pacer, enum pace was, const struct pacer_news *news)
{
	if (pacer->pace != PACE_REST) {
		pacer->lingered_ns = 0;
		pacer->barred_rests -= was == PACE_REST && pacer->barred_rests;
		return;
	}
	if (was != PACE_REST || !pacer_lingers(pacer))
		return;
	/* What was spent while detaching is the other hooks'. */
	pacer->lingered_ns += news->switch_ns ? 0 : news->spent_ns;
	pacer->allowance_ns = pacer->switch_ns - pacer->lingered_ns;
	if (pacer->allowance_ns <= 0) {
		pacer->barred_rests = BARRED_RESTS;
		pacer->allowance_ns = INFINITY;
	}
}

struct pacer pacer_new(double share, uint64_t now_ns)
{
	struct pacer pacer = { .share = share, .now_ns = now_ns };

	go_steady(&pacer);
	return pacer;
}

/*
 * From a spare CPU, a switch only interrupts the others. If one takes far longer than usual, it was
 * waiting for a virtual CPU that did not run.
 */
static double switch_cost_ns(const struct pacer *pacer, const struct pacer_news *news)
{
	if (!news->has_spare_cpu)
		return (double)news->switch_ns;
	return fmin(INTERRUPTED_PART * news->switch_ns,
		    pacer->switches ? SWITCH_OUTLIER * pacer->switch_ns / 2 : INFINITY);
}

static void take_costs(struct pacer *pacer, const struct pacer_news *news, uint64_t elapsed_ns)
{
	const double switch_ns = switch_cost_ns(pacer, news);
	const double cost_ns =
		news->spent_ns + switch_ns + (news->has_spare_cpu ? 0 : news->own_ns);

	pacer->debt_ns = fmax(0, pacer->debt_ns + cost_ns - pacer->share * elapsed_ns);
	pacer->cost_ns += cost_ns;
	pacer->spent_ns += news->spent_ns;
	pacer->allowance_ns -= news->spent_ns;
	/* The rare hooks may be passed on other CPUs than those that take the faults. */
	if (news->spent_ns && pacer->pace != PACE_REST) {
		pacer->busiest_ns = (1 - LATEST) * pacer->busiest_ns + news->spent_ns;
		pacer->all_cpus_ns = (1 - LATEST) * pacer->all_cpus_ns + news->spent_all_ns;
	}
	if (news->switch_ns)
		move_mean(&pacer->switch_ns, &pacer->switches, 2 * switch_ns);
}

void pacer_step(struct pacer *pacer, const struct pacer_news *news)
{
	const uint64_t elapsed_ns = news->now_ns - pacer->now_ns;
	const enum pace was = pacer->pace;

	pacer->now_ns = news->now_ns;
	take_costs(pacer, news, elapsed_ns);

	/* A new phase starts steady: it may be short, and need not have the last one's load. */
	if (news->attach_failed)
		rest_after_failure(pacer);
	else if (news->new_phase && pacer->pace != PACE_STEADY && credit_ns(pacer) > 0)
		go_steady(pacer);
	else if (pacer->pace == PACE_STEADY)
		step_steady(pacer, news, elapsed_ns);
	else if (pacer->pace == PACE_OPENING)
		open_window(pacer, PACE_WINDOW, window_allowance_ns(pacer));
	else if (pacer->pace == PACE_WINDOW || pacer->pace == PACE_ONSET)
		step_window(pacer);
	else if (pacer->pace == PACE_DRAIN)
		step_drain(pacer, news);
	else
		step_rest(pacer, news);
	limit_lingering(pacer, was, news);
}
