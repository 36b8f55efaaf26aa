// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the kinds of fault change once or twice in a sample, the kernel's count on each side of the
 * change says more than the few windows there do. Where they change all the time, it does not: a
 * window would stand for the faults of other kinds around it, and slow kinds would be favoured.
 */
#include "collect/probes/weights.h"

#include <math.h>

/* The kernel may count this many times what the windows predict. */
#define REACH 2.5
/* The probe slows the faults that it times, but by less than this factor. */
#define FASTER 1.6
/* By what share of its gap an edge may be misplaced each time. */
#define EDGE_BIAS 0.1

enum {
	/* If more windows than this all saw few faults, the stretch is a trickle. */
	PAUSED_WINDOWS_MAX = 2
};

bool weights_explain(double predicted, double counted)
{
	return counted <= REACH * predicted;
}

/* The most faults for each ns that any of these slots saw. */
static double fastest_rate(const struct window_log *log, const struct slot_faults *seen,
			   unsigned int first, unsigned int end)
{
	double fastest = 0;

	for (unsigned int slot = first; slot < end; slot++)
		fastest = fmax(fastest,
			       sum_of_kinds(seen->counts[slot]) / MAX(log->slots[slot].open_ns, 1));
	return fastest;
}

/*
 * A stretch has so few windows that most may meet a pause. This is what its busiest one predicts.
 */
static double faults_at_most(const struct window_log *log, const struct slot_faults *seen,
			     const struct stretch *stretch, const struct weights *weights)
{
	double ns = 0;

	for (unsigned int slot = stretch->first; slot < stretch->end; slot++)
		ns += weights->by_time[slot] * log->slots[slot].open_ns;
	return ns * fastest_rate(log, seen, stretch->first, stretch->end);
}

/*
 * Fills `by_count`. False if the windows of some stretch can't stand for it. Where allocations
 * alone vouch for one, it may hide a burst of another kind that allocates alike.
 */
static bool weigh_stretches(const struct window_log *log, const struct slot_faults *seen,
			    struct stretch *stretches, unsigned int count, struct weights *weights)
{
	memset(weights->doubted, 0, sizeof(weights->doubted));
	for (struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
		const double most = faults_at_most(log, seen, stretch, weights);
		const bool is_explained = weights_explain(most, stretch->faults);
		const bool may_have_met_pauses =
			stretch->is_told_by_allocations &&
			stretch->end - stretch->first <= PAUSED_WINDOWS_MAX;
		double predicted = 0;

		for (unsigned int slot = stretch->first; slot < stretch->end; slot++)
			predicted += weights->by_time[slot] * sum_of_kinds(seen->counts[slot]);
		if (!(predicted > 0) || !(is_explained || may_have_met_pauses))
			return false;
		stretch->predicted = predicted;
		for (unsigned int slot = stretch->first; slot < stretch->end; slot++) {
			weights->by_count[slot] =
				weights->by_time[slot] * stretch->faults / predicted;
			weights->faults[slot] =
				weights->by_count[slot] * sum_of_kinds(seen->counts[slot]);
			weights->doubted[slot] = is_explained ? 0 : 1 - most / stretch->faults;
		}
	}
	return true;
}

static double hidden_faults(const struct window_log *log, const struct slot_faults *seen)
{
	const double fastest = fastest_rate(log, seen, 0, log->count);
	double hidden = 0;

	for (unsigned int slot = 0; slot <= log->count; slot++) {
		const struct gap *gap = window_log_gap(log, slot);

		if (gap->counts.minor > FASTER * fastest * gap->ns)
			hidden += gap->counts.minor - fastest * gap->ns;
	}
	return hidden;
}

struct edge_error weights_level(const struct weights *weights, double terms[SLOTS])
{
	struct edge_error error = {};
	double earlier_mean = 0;

	for (unsigned int i = 0; i < weights->stretches.count; i++) {
		const struct stretch *stretch = &weights->stretches.each[i];
		double mean = 0;

		for (unsigned int slot = stretch->first; slot < stretch->end; slot++)
			mean += terms[slot] / fmax(stretch->faults, 1);
		for (unsigned int slot = stretch->first; slot < stretch->end; slot++)
			terms[slot] -= mean * weights->faults[slot];

		const double at_stake = i ? stretch[-1].edge_faults * fabs(mean - earlier_mean) : 0;

		error.variance += UNKNOWN_SHARE * at_stake * at_stake;
		error.bias.either_way += EDGE_BIAS * at_stake;
		error.bias.lacking += i ? stretch[-1].edge_surplus * (mean - earlier_mean) : 0;
		earlier_mean = mean;
	}
	return error;
}

double weights_unstretched(const struct weights *weights, unsigned int slot)
{
	const struct stretch *own = NULL;
	double faults = 0, predicted = 0;

	for (unsigned int i = 0; i < weights->stretches.count; i++) {
		const struct stretch *stretch = &weights->stretches.each[i];

		faults += stretch->faults;
		predicted += stretch->predicted;
		own = stretch->first <= slot ? stretch : own;
	}
	return own && own->faults > 0 ? faults / predicted * own->predicted / own->faults : 1;
}

void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights)
{
	const struct last_stretch earlier = stretch_before(log, seen, &weights->stretches.last);
	const double earlier_faults = (earlier.slot < 0 ? 1 : weights->by_count[earlier.slot]) *
				      sum_of_kinds(earlier.counts);
	const struct stretches found = stretches_find(log, seen, &earlier);
	struct stretch whole = { 0, log->count,
				 window_log_gaps(log).counts.minor - found.overhang };
	struct stretches *stretches = &weights->stretches;

	*weights = (struct weights){
		.stretches = found,
		.hidden = hidden_faults(log, seen),
		.earlier_slot = earlier.slot,
		.earlier_scale = earlier_faults > 0 ? found.overhang / earlier_faults : 0,
	};
	for (unsigned int slot = 0; slot < log->count; slot++)
		weights->by_time[slot] = window_log_weight(log, slot);
	if (whole.faults > 0 && stretches->count > 1 &&
	    weigh_stretches(log, seen, stretches->each, stretches->count, weights))
		return;
	*stretches = (struct stretches){ .last = found.last };
	if (!(whole.faults > 0) || !weigh_stretches(log, seen, &whole, 1, weights))
		memcpy(weights->by_count, weights->by_time, sizeof(weights->by_count));
}
