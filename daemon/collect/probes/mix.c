// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/mix.h"

#include <math.h>

/*
 * The probe slows some kinds of fault by this much more than others. Where kinds take turns, the
 * windows so see too few of those, however many windows there are.
 */
#define UNEVEN_SLOWDOWN 0.3

void mix_add(struct mix **made, const struct aggregate *aggregate, int slot, double weight)
{
	struct mix *mix = *made = *made ?: NEW(struct mix, 1);
	const size_t kind = aggregate->place.family - FAULT_ANON;
	const double amounts[AMOUNTS] = { weight * aggregate->sums.values[VALUE_COUNT],
					  weight * aggregate->sums.values[VALUE_NS] };

	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		mix->amounts[amount][kind] += amounts[amount];
		mix->amounts[amount][ALL_KINDS] += amounts[amount];
		if (slot < 0)
			continue;
		mix->by_slot[slot][amount][kind] += (float)amounts[amount];
		mix->by_slot[slot][amount][ALL_KINDS] += (float)amounts[amount];
	}
	mix->seen += aggregate->sums.values[VALUE_COUNT];
	for (size_t bucket = 0; bucket < BUCKETS; bucket++)
		mix->buckets[kind][bucket] += weight * aggregate->sums.buckets[bucket];
}

void unseen_add_kind(struct unseen *unseen, const struct mix *mix, size_t kind, double scale,
		     size_t as)
{
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		unseen->amounts[amount][as] += scale * mix->amounts[amount][kind];
		unseen->amounts[amount][ALL_KINDS] += scale * mix->amounts[amount][kind];
	}
	for (size_t bucket = 0; bucket < BUCKETS; bucket++)
		unseen->buckets[as][bucket] += scale * mix->buckets[kind][bucket];
}

static double per_fault(const struct mix *mix, enum amount amount, size_t kind)
{
	return mix->amounts[amount][kind] / mix_faults(mix);
}

static void widen(double margins[MARGINS], double by)
{
	margins[MARGIN_ABOVE] += by;
	margins[MARGIN_BELOW] += by;
}

/* `residuals` are each window's faults of the kind, less what it would have if all were alike. */
static void add_uneven_slowdown(struct unseen *unseen, const struct mix *mix, size_t kind,
				const double residuals[SLOTS], double scale)
{
	const double mean_ns = mix->amounts[AMOUNT_NS][kind] / mix->amounts[AMOUNT_COUNT][kind];
	double faults = 0;

	for (unsigned int slot = 0; slot < SLOTS; slot++) {
		const double all = scale * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS];

		faults += all > 0 ? UNEVEN_SLOWDOWN * residuals[slot] * residuals[slot] / all : 0;
	}
	widen(unseen->margins[AMOUNT_COUNT][kind], faults);
	widen(unseen->margins[AMOUNT_NS][kind], faults * mean_ns);
	widen(unseen->margins[AMOUNT_NS][ALL_KINDS],
	      faults * fabs(mean_ns - per_fault(mix, AMOUNT_NS, ALL_KINDS)));
}

void unseen_add_spread(struct unseen *unseen, const struct mix *mix, const struct window_log *log,
		       const struct weights *weights, double scale, bool count_is_known)
{
	const unsigned int slots = log->count;

	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			/* With a known count, a window that merely saw more faults is no error. */
			const double expected = count_is_known ? per_fault(mix, amount, kind) : 0;
			double *margins = unseen->margins[amount][kind];
			double residuals[SLOTS] = {};

			for (unsigned int slot = 0; slot < slots; slot++)
				residuals[slot] =
					scale *
					(mix->by_slot[slot][amount][kind] -
					 expected * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS]);
			if (weights)
				margins[MARGIN_VARIANCE] += weights_level(weights, residuals);
			margins[MARGIN_VARIANCE] += margin_variance(residuals, slots);
			margins[MARGIN_UNSEEN] += scale * mix->amounts[amount][kind];
			if (weights && count_is_known && amount == AMOUNT_COUNT &&
			    kind < ALL_KINDS && expected > 0)
				add_uneven_slowdown(unseen, mix, kind, residuals, scale);
		}
	}
	for (unsigned int slot = 0; slot < slots; slot++)
		unseen->squares += pow(scale * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS], 2) /
				   log->slots[slot].windows;
}

void unseen_add_change(struct unseen *unseen, const struct mix *mix, const struct mix *earlier,
		       double faults, double samples)
{
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			const double now = faults * per_fault(mix, amount, kind);
			const double before =
				earlier ? faults * per_fault(earlier, amount, kind) : now;
			double *margins = unseen->margins[amount][kind];

			margins[MARGIN_VARIANCE] += samples * pow(now - before, 2) / 2;
			margins[MARGIN_UNSEEN] += now;
		}
	}
	unseen->squares += samples * faults * faults;
}

void unseen_add_doubt(struct unseen *unseen, const struct mix *mix, double faults, double share)
{
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		const double all = share * faults * per_fault(mix, amount, ALL_KINDS);

		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			const double own = share * faults * per_fault(mix, amount, kind);
			double *margins = unseen->margins[amount][kind];

			/* The kernel counts those. */
			if (kind == FAULT_THP - FAULT_ANON ||
			    (amount == AMOUNT_COUNT && kind == ALL_KINDS))
				continue;
			margins[MARGIN_BELOW] += own;
			/* Faults of another kind may be slower, and their count is no more. */
			margins[MARGIN_ABOVE] += amount == AMOUNT_NS ? all : all - own;
		}
	}
}
