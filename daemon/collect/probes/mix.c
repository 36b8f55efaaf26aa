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
	const size_t kind = KIND_OF(aggregate->place.family);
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

struct mix *mix_of_slot(const struct mix *whole, unsigned int slot)
{
	struct mix *mix = NEW(struct mix, 1);

	for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
		const double own = whole->by_slot[slot][AMOUNT_COUNT][kind];
		const double part = own > 0 ? own / whole->amounts[AMOUNT_COUNT][kind] : 0;

		for (enum amount amount = 0; amount < AMOUNTS; amount++) {
			mix->amounts[amount][kind] = part * whole->amounts[amount][kind];
			mix->amounts[amount][ALL_KINDS] += mix->amounts[amount][kind];
		}
		for (size_t bucket = 0; bucket < BUCKETS; bucket++)
			mix->buckets[kind][bucket] = part * whole->buckets[kind][bucket];
	}
	mix->counted = mix_faults(mix) * whole->counted / mix_faults(whole);
	return mix;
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

static void widen(double margins[MARGINS], struct bias bias, double each)
{
	margins[MARGIN_ABOVE] += fmax(0, each * bias.lacking) + fabs(each * bias.either_way);
	margins[MARGIN_BELOW] += fmax(0, -each * bias.lacking) + fabs(each * bias.either_way);
}

/* `timed` has faults of the kind. Those that it gains, the other kinds of `mix` lose. */
static void add_bias(struct unseen *unseen, const struct mix *mix, const struct mix *timed,
		     size_t kind, struct bias bias)
{
	const double mean_ns = timed->amounts[AMOUNT_NS][kind] / timed->amounts[AMOUNT_COUNT][kind];

	widen(unseen->margins[AMOUNT_COUNT][kind], bias, 1);
	widen(unseen->margins[AMOUNT_NS][kind], bias, mean_ns);
	widen(unseen->margins[AMOUNT_NS][ALL_KINDS], bias,
	      mean_ns - per_fault(mix, AMOUNT_NS, ALL_KINDS));
}

/* What each window has of a kind, less what it would have if all had the same for each fault. */
static void find_residuals(const struct mix *mix, enum amount amount, size_t kind, double scale,
			   bool count_is_known, double residuals[SLOTS])
{
	/* With a known count, a window that merely saw more faults is no error. */
	const double expected = count_is_known ? per_fault(mix, amount, kind) : 0;

	for (unsigned int slot = 0; slot < SLOTS; slot++)
		residuals[slot] = scale * (mix->by_slot[slot][amount][kind] -
					   expected * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS]);
}

/*
 * A window meets a kind by its share of the time, and is scaled to a count. With few windows that
 * favours slow kinds, and so do windows that are alike by chance and pass for a stretch.
 */
static struct bias bias_of_windows(const struct mix *mix, size_t kind, unsigned int slots,
				   const struct weights *weights, double scale)
{
	double residuals[SLOTS], lacking = 0;

	find_residuals(mix, AMOUNT_COUNT, kind, scale, true, residuals);
	for (unsigned int slot = 0; !weights->stretches.are_confirmed && slot < slots; slot++) {
		const double unstretched = weights_unstretched(weights, slot);
		const double share =
			unstretched * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS] / mix_faults(mix);

		lacking += unstretched * residuals[slot] * (1 + share * slots / (slots - 1));
	}

	struct bias bias = weights_level(weights, residuals).bias;

	bias.lacking += lacking;
	for (unsigned int slot = 0; slot < slots; slot++) {
		const double all = scale * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS];

		bias.either_way += all > 0 ? UNEVEN_SLOWDOWN * pow(residuals[slot], 2) / all : 0;
	}
	return bias;
}

void unseen_add_spread(struct unseen *unseen, const struct mix *mix, const struct window_log *log,
		       const struct weights *weights, double scale, bool count_is_known)
{
	const unsigned int slots = log->count;

	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			double *margins = unseen->margins[amount][kind];
			double residuals[SLOTS];

			find_residuals(mix, amount, kind, scale, count_is_known, residuals);
			if (weights)
				margins[MARGIN_VARIANCE] +=
					weights_level(weights, residuals).variance;
			margins[MARGIN_VARIANCE] += margin_variance(residuals, slots);
			margins[MARGIN_UNSEEN] += scale * mix->amounts[amount][kind];
		}
	}
	for (size_t kind = 0; weights && count_is_known && kind < FAULT_KINDS; kind++)
		if (mix->amounts[AMOUNT_COUNT][kind] > 0)
			add_bias(unseen, mix, mix, kind,
				 bias_of_windows(mix, kind, slots, weights, scale));
	for (unsigned int slot = 0; slot < slots; slot++)
		unseen->squares += pow(scale * mix->by_slot[slot][AMOUNT_COUNT][ALL_KINDS], 2) /
				   log->slots[slot].windows;
}

/* The same biases as bias_of_windows() has, from two windows in a row. */
static void add_bias_of_change(struct unseen *unseen, const struct mix *mix,
			       const struct mix *earlier, double faults)
{
	const double faster = (mix->per_ns - earlier->per_ns) / (mix->per_ns + earlier->per_ns);

	for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
		const double more =
			per_fault(mix, AMOUNT_COUNT, kind) - per_fault(earlier, AMOUNT_COUNT, kind);

		if (more != 0)
			add_bias(unseen, mix, more > 0 ? mix : earlier, kind,
				 (struct bias){ faults * more * faster,
						faults * UNEVEN_SLOWDOWN * more * more / 2 });
	}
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
	if (earlier && mix->per_ns > 0 && earlier->per_ns > 0)
		add_bias_of_change(unseen, mix, earlier, faults);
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
			if (kind == KIND_OF(FAULT_THP) ||
			    (amount == AMOUNT_COUNT && kind == ALL_KINDS))
				continue;
			margins[MARGIN_BELOW] += own;
			/* Faults of another kind may be slower, and their count is no more. */
			margins[MARGIN_ABOVE] += amount == AMOUNT_NS ? all : all - own;
		}
	}
}
