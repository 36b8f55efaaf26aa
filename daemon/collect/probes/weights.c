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
/* Allocations place a change if the two sides' allocating shares are this far apart. */
#define TELLING_ALLOCATIONS 0.6

enum {
	STRETCHES_MAX = 3,
	INNER_WINDOWS_MIN = 3,
	WINDOW_FAULTS_MIN = 8,
};

/* Consecutive slots whose faults are alike. */
struct stretch {
	unsigned int first; /* of its slots that saw enough to tell */
	unsigned int last;
	unsigned int windows;
	double faults; /* by the kernel's count */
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
				   struct stretch stretches[STRETCHES_MAX])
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
			stretches[count++] = (struct stretch){ .first = slot };
		}
		stretches[count - 1].last = slot;
		stretches[count - 1].windows++;
	}
	return count;
}

/* From one slot to a later one; -1 and `count` are the ends. */
static struct gap gap_between(const struct window_log *log, int from, int to)
{
	struct gap gap = to == (int)log->count ? log->after : log->slots[to].before;

	for (int slot = from + 1; slot < to; slot++)
		gap_add(&gap, &log->slots[slot].before);
	return gap;
}

/* What lies in a stretch for certain. */
static struct gap gap_within(const struct window_log *log, const struct stretch *stretch,
			     bool is_first, bool is_last)
{
	const int from = is_first ? -1 : (int)stretch->first;
	const int to = is_last ? (int)log->count : (int)stretch->last;

	return from < to ? gap_between(log, from, to) : (struct gap){};
}

/* Pages for each fault: the kernel's figure, or without enough faults for that, the window's. */
static double allocations_in(const struct gap *gap, const double window[FAULT_KINDS],
			     const struct gap *edge)
{
	return gap->counts.minor > edge->counts.minor / 4
		       ? (double)gap->counts.allocated / gap->counts.minor
		       : allocating_share(window);
}

/* Gives each stretch its faults. The pages allocated between two tell where the one ended. */
static void count_stretches(const struct window_log *log, const struct slot_faults *seen,
			    struct stretch *stretches, unsigned int count)
{
	struct gap within[STRETCHES_MAX];

	for (unsigned int i = 0; i < count; i++) {
		within[i] = gap_within(log, &stretches[i], i == 0, i + 1 == count);
		stretches[i].faults = within[i].counts.minor;
	}
	for (unsigned int i = 0; i + 1 < count; i++) {
		struct stretch *early = &stretches[i], *late = early + 1;
		const struct gap edge = gap_between(log, (int)early->last, (int)late->first);
		const double before = allocations_in(&within[i], seen->counts[early->last], &edge);
		const double after =
			allocations_in(&within[i + 1], seen->counts[late->first], &edge);
		const double between = (double)edge.counts.allocated / MAX(edge.counts.minor, 1);
		const double early_share =
			fabs(before - after) > TELLING_ALLOCATIONS
				? CLAMP((between - after) / (before - after), 0, 1)
				: 0.5;

		early->faults += early_share * edge.counts.minor;
		late->faults += (1 - early_share) * edge.counts.minor;
	}
}

/* Fills `by_count`. False if the windows of some stretch can't stand for it. */
static bool weigh_stretches(const struct window_log *log, const struct slot_faults *seen,
			    const struct stretch *stretches, unsigned int count,
			    struct weights *weights)
{
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int first = i ? stretches[i].first : 0;
		const unsigned int end = i + 1 < count ? stretches[i + 1].first : log->count;
		double predicted = 0;

		for (unsigned int slot = first; slot < end; slot++)
			predicted += weights->by_time[slot] * sum_of(seen->counts[slot]);
		if (!(predicted > 0) || !weights_explain(predicted, stretches[i].faults))
			return false;
		for (unsigned int slot = first; slot < end; slot++)
			weights->by_count[slot] =
				weights->by_time[slot] * stretches[i].faults / predicted;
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
		const struct gap *gap = slot < log->count ? &log->slots[slot].before : &log->after;

		if (gap->counts.minor > FASTER * fastest * gap->ns)
			hidden += gap->counts.minor - fastest * gap->ns;
	}
	return hidden;
}

void weights_of_slots(const struct window_log *log, const struct slot_faults *seen,
		      struct weights *weights)
{
	const struct stretch whole = { .faults = window_log_gaps(log).counts.minor };
	struct stretch stretches[STRETCHES_MAX];
	const unsigned int count = find_stretches(log, seen, stretches);

	*weights = (struct weights){ .hidden = hidden_faults(log, seen) };
	for (unsigned int slot = 0; slot < log->count; slot++)
		weights->by_time[slot] = window_log_weight(log, slot);
	count_stretches(log, seen, stretches, count);
	if (whole.faults > 0 &&
	    ((count > 1 && weigh_stretches(log, seen, stretches, count, weights)) ||
	     weigh_stretches(log, seen, &whole, 1, weights)))
		return;
	memcpy(weights->by_count, weights->by_time, sizeof(weights->by_count));
}
