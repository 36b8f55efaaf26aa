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
/* Two windows differ if this share of their faults is of other kinds. */
#define CHANGE_SHARE 0.4
/* The variance of a share of which nothing is known. */
#define UNKNOWN_SHARE (1.0 / 12)
/* By what share of its gap an edge may be misplaced each time. */
#define EDGE_BIAS 0.1
/* However steady a stretch, its allocations and its time for each fault may vary by so much. */
#define ALLOCATIONS_NOISE 0.02
#define TIME_NOISE 0.05
/* The same for the allocations that a window's kinds suggest. */
#define GUESSED_ALLOCATIONS_NOISE 0.1

enum {
	INNER_WINDOWS_MIN = 2,
	WINDOW_FAULTS_MIN = 8,
};

/* The slots of a stretch that saw enough to tell. */
struct telling {
	unsigned int first;
	unsigned int last;
	unsigned int windows;
};

/* What each fault takes on average. Where two stretches meet, it is between theirs. */
enum clue {
	CLUE_ALLOCATIONS,
	CLUE_TIME,
	CLUES
};

/* What lies in a stretch for certain. */
struct inside {
	double faults;
	double means[CLUES]; /* NAN if not known */
	double variances[CLUES];
};

bool weights_explain(double predicted, double counted)
{
	return counted <= REACH * predicted;
}

static double sum_of(const double counts[FAULT_KINDS])
{
	double sum = 0;

	for (size_t kind = 0; kind < FAULT_KINDS; kind++)
		sum += counts[kind];
	return sum;
}

double allocating_share(const double counts[FAULT_KINDS])
{
	return (counts[KIND_OF(FAULT_ANON)] + counts[KIND_OF(FAULT_COW)]) / sum_of(counts);
}

static bool differ(const double a[FAULT_KINDS], const double b[FAULT_KINDS])
{
	const double all_a = sum_of(a), all_b = sum_of(b);
	double distance = 0;

	for (size_t kind = 0; kind < FAULT_KINDS; kind++)
		distance += fabs(a[kind] / all_a - b[kind] / all_b) / 2;
	return distance > CHANGE_SHARE;
}

/* Returns how many there are, or 0 if the kinds change too often. */
static unsigned int find_stretches(const struct window_log *log, const struct slot_faults *seen,
				   struct telling stretches[STRETCHES_MAX])
{
	unsigned int count = 0;

	/* Slots that hold several windows are in no order of time. */
	for (unsigned int slot = 0; slot < log->count && log->windows <= SLOTS; slot++) {
		if (sum_of(seen->counts[slot]) < WINDOW_FAULTS_MIN)
			continue;
		if (!count || differ(seen->counts[stretches[count - 1].last], seen->counts[slot])) {
			if (count == STRETCHES_MAX ||
			    (count > 1 && stretches[count - 1].windows < INNER_WINDOWS_MIN))
				return 0;
			stretches[count++] = (struct telling){ .first = slot };
		}
		stretches[count - 1].last = slot;
		stretches[count - 1].windows++;
	}
	return count;
}

/* The gap before a slot; the one after the last has the index `count`. */
static const struct gap *gap_at(const struct window_log *log, unsigned int index)
{
	return index < log->count ? &log->slots[index].before : &log->after;
}

static struct gap gaps_from(const struct window_log *log, unsigned int first, unsigned int end)
{
	struct gap gap = {};

	for (unsigned int index = first; index < end; index++)
		gap_add(&gap, gap_at(log, index));
	return gap;
}

static double clue_of(const struct gap *gap, enum clue clue)
{
	return (double)(clue == CLUE_TIME ? gap->ns : gap->counts.allocated) /
	       MAX(gap->counts.minor, 1);
}

static struct inside inside_of(const struct window_log *log, unsigned int first, unsigned int end)
{
	const struct gap all = gaps_from(log, first, end);
	struct inside inside = { all.counts.minor };

	for (enum clue clue = 0; clue < CLUES; clue++) {
		const double mean = inside.means[clue] = clue_of(&all, clue);

		inside.variances[clue] =
			pow(clue == CLUE_TIME ? TIME_NOISE * mean : ALLOCATIONS_NOISE, 2);
		for (unsigned int index = first; index < end; index++)
			inside.variances[clue] += pow(clue_of(gap_at(log, index), clue) - mean, 2) *
						  gap_at(log, index)->counts.minor /
						  fmax(inside.faults, 1);
	}
	return inside;
}

/* With too few faults inside a stretch, the kinds that its window saw are all there is to go by. */
static struct inside beside_edge(const struct inside *inside, const double window[FAULT_KINDS],
				 const struct gap *edge)
{
	if (inside->faults > edge->counts.minor / 8.0)
		return *inside;
	return (struct inside){ .means = { allocating_share(window), NAN },
				.variances = { pow(GUESSED_ALLOCATIONS_NOISE, 2) } };
}

/* A side whose time is NAN was not measured. */
static bool are_told_apart(struct inside early, struct inside late)
{
	bool is_apart = false;

	for (enum clue clue = 0; clue < CLUES; clue++)
		is_apart |= fabs(early.means[clue] - late.means[clue]) >
			    3 * sqrt(early.variances[clue] + late.variances[clue]);
	return is_apart && !isnan(early.means[CLUE_TIME] + late.means[CLUE_TIME]);
}

/*
 * Shares out the faults between two stretches. Each clue weighs by how well it tells the two apart.
 * One that is like neither is left out.
 */
static void split_edge(const struct gap *edge, struct inside early, struct inside late,
		       struct stretch pair[2])
{
	double weight = 1 / UNKNOWN_SHARE, sum = weight / 2, worth[CLUES];

	for (enum clue clue = 0; clue < CLUES; clue++) {
		const double apart = early.means[clue] - late.means[clue];
		const double share = (clue_of(edge, clue) - late.means[clue]) / apart;

		worth[clue] =
			fmax(0, 2 * apart * apart / (early.variances[clue] + late.variances[clue]));
		if (!(fabs(share - 0.5) < 0.5 + 3 / sqrt(worth[clue])))
			continue;
		weight += worth[clue];
		sum += worth[clue] * share;
	}

	const double early_faults = CLAMP(sum / weight, 0, 1) * edge->counts.minor;
	const double late_faults = edge->counts.minor - early_faults;
	const double by_time =
		worth[CLUE_TIME] / (1 / UNKNOWN_SHARE + worth[CLUE_ALLOCATIONS] + worth[CLUE_TIME]);

	pair[0].faults += early_faults;
	pair[1].faults += late_faults;
	pair[0].edge_faults = edge->counts.minor;
	/* A pause passes for faults of the slower kind. */
	pair[0].edge_surplus =
		by_time *
		(early.means[CLUE_TIME] > late.means[CLUE_TIME] ? early_faults : -late_faults);
}

/* Shares out the slots, and the kernel's count. */
static void count_stretches(const struct window_log *log, const struct slot_faults *seen,
			    const struct telling *telling, struct weights *weights)
{
	const unsigned int count = weights->stretch_count;
	struct stretch *stretches = weights->stretches;
	struct inside inside[STRETCHES_MAX];

	for (unsigned int i = 0; i < count; i++) {
		const bool is_last = i + 1 == count;

		inside[i] = inside_of(log, i ? telling[i].first + 1 : 0,
				      (is_last ? log->count : telling[i].last) + 1);
		stretches[i] = (struct stretch){ i ? telling[i].first : 0,
						 is_last ? log->count : telling[i + 1].first,
						 inside[i].faults };
	}
	weights->are_confirmed = count > 1;
	for (unsigned int i = 0; i + 1 < count; i++) {
		const unsigned int before = telling[i].last, after = telling[i + 1].first;
		const struct gap edge = gaps_from(log, before + 1, after + 1);
		const struct inside early = beside_edge(&inside[i], seen->counts[before], &edge);
		const struct inside late = beside_edge(&inside[i + 1], seen->counts[after], &edge);

		weights->are_confirmed &= are_told_apart(early, late);
		split_edge(&edge, early, late, &stretches[i]);
	}
}

/* Fills `by_count`. False if the windows of some stretch can't stand for it. */
static bool weigh_stretches(const struct slot_faults *seen, struct stretch *stretches,
			    unsigned int count, struct weights *weights)
{
	for (struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
		double predicted = 0;

		for (unsigned int slot = stretch->first; slot < stretch->end; slot++)
			predicted += weights->by_time[slot] * sum_of(seen->counts[slot]);
		if (!(predicted > 0) || !weights_explain(predicted, stretch->faults))
			return false;
		stretch->predicted = predicted;
		for (unsigned int slot = stretch->first; slot < stretch->end; slot++) {
			weights->by_count[slot] =
				weights->by_time[slot] * stretch->faults / predicted;
			weights->faults[slot] =
				weights->by_count[slot] * sum_of(seen->counts[slot]);
		}
	}
	return true;
}

static double hidden_faults(const struct window_log *log, const struct slot_faults *seen)
{
	double fastest = 0, hidden = 0;

	for (unsigned int slot = 0; slot < log->count; slot++)
		fastest = fmax(fastest,
			       sum_of(seen->counts[slot]) / MAX(log->slots[slot].open_ns, 1));
	for (unsigned int slot = 0; slot <= log->count; slot++) {
		const struct gap *gap = gap_at(log, slot);

		if (gap->counts.minor > FASTER * fastest * gap->ns)
			hidden += gap->counts.minor - fastest * gap->ns;
	}
	return hidden;
}

struct edge_error weights_level(const struct weights *weights, double terms[SLOTS])
{
	struct edge_error error = {};
	double earlier_mean = 0;

	for (unsigned int i = 0; i < weights->stretch_count; i++) {
		const struct stretch *stretch = &weights->stretches[i];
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

	for (unsigned int i = 0; i < weights->stretch_count; i++) {
		const struct stretch *stretch = &weights->stretches[i];

		faults += stretch->faults;
		predicted += stretch->predicted;
		own = stretch->first <= slot ? stretch : own;
	}
	return own && own->faults > 0 ? faults / predicted * own->predicted / own->faults : 1;
}

void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights)
{
	struct stretch whole = { 0, log->count, window_log_gaps(log).counts.minor };
	struct telling telling[STRETCHES_MAX];

	*weights = (struct weights){ .stretch_count = find_stretches(log, seen, telling),
				     .hidden = hidden_faults(log, seen) };
	for (unsigned int slot = 0; slot < log->count; slot++)
		weights->by_time[slot] = window_log_weight(log, slot);
	count_stretches(log, seen, telling, weights);
	if (whole.faults > 0 && weights->stretch_count > 1 &&
	    weigh_stretches(seen, weights->stretches, weights->stretch_count, weights))
		return;
	weights->stretch_count = 0;
	weights->are_confirmed = false;
	if (!(whole.faults > 0) || !weigh_stretches(seen, &whole, 1, weights))
		memcpy(weights->by_count, weights->by_time, sizeof(weights->by_count));
}
