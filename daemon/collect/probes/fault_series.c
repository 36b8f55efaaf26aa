// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/fault_series.h"

#include <math.h>

#include "collect/probes/metrics.h"

/* What a major or huge fault takes at least, as a rule. */
#define SLOW_FAULT_NS (50.0 * NS_PER_US)

#define KIND(family, name)                                                                         \
	{                                                                                          \
		family, { "fault." name ".count", "fault." name ".ns" }, "fault." name             \
	}

/* In the order of `enum family`, so that a kind is an index. */
static const struct family_metrics families[] = {
	KIND(FAULT_ANON, "anon"),
	KIND(FAULT_THP, "thp"),
	KIND(FAULT_COW, "cow"),
	KIND(FAULT_SWAP, "swap"),
	KIND(FAULT_SHMEM, "shmem"),
	KIND(FAULT_FILE, "file"),
	{ FAULT_OTHER },
	{ FAULT_UNTIMED, { "fault.untimed.count" } },
	{ FAULT_ALL_COUNT, { "fault.all.count" } },
	{ FAULT_ALL_TIME, { [VALUE_NS] = "fault.all.ns" }, "fault.all" },
	{},
};

struct fault_margins {
	struct margin_tracks metrics[AMOUNTS][FAULT_KINDS + 1];
	struct margin_tracks group;
};

static bool is_measured(enum family family, bool tells_kinds)
{
	return family >= FAULT_UNTIMED || (tells_kinds && family != FAULT_OTHER);
}

struct rollup *fault_rollup_new(struct ebpf_context *ebpf, bool tells_kinds)
{
	struct rollup *rollup = rollup_new(ebpf, fault_metrics, families);

	for (enum family family = FAULT_ANON; family <= FAULT_ALL_TIME; family++)
		rollup_measure(rollup, family, is_measured(family, tells_kinds));
	return rollup;
}

/* `kind` may be ALL_KINDS. */
static enum family family_of(enum amount amount, size_t kind)
{
	return FAULT_ANON + kind + (kind == ALL_KINDS && amount == AMOUNT_NS);
}

static enum value value_of(enum amount amount)
{
	return amount == AMOUNT_NS ? VALUE_NS : VALUE_COUNT;
}

static void put(const struct fault_series *series, enum family family, const struct sums *sums)
{
	rollup_put(series->rollup, &(struct row_key){ family, series->scope, NO_NODE, "" }, sums,
		   1);
}

void fault_series_add_seen(struct fault_series *series, const struct aggregate *aggregate)
{
	put(series, aggregate->place.family, &aggregate->sums);
	put(series, FAULT_ALL_TIME, &aggregate->sums);
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		const double value = aggregate->sums.values[value_of(amount)];

		series->seen.of[amount][KIND_OF(aggregate->place.family)] += value;
		series->seen.of[amount][ALL_KINDS] += value;
	}
}

static void put_margins(struct fault_series *series, enum amount amount, size_t kind,
			const double values[MARGINS])
{
	const enum family family = family_of(amount, kind);
	const char *metric = families[KIND_OF(family)].values[value_of(amount)];

	if (metric && is_measured(family, series->tells_kinds))
		margins_put(&series->margins->metrics[amount][kind], series->sampler, metric,
			    series->scope, values);
}

static void end_sample(struct fault_series *series, double faults, const double group[MARGINS])
{
	put(series, FAULT_ALL_COUNT, &(struct sums){ .values[VALUE_COUNT] = llround(faults) });
	if (series->margins)
		margins_put(&series->margins->group, series->sampler, COVERAGE_FAULTS,
			    series->scope, group);
	series->seen = (struct fault_amounts){};
}

void fault_series_put_exact(struct fault_series *series, const struct kernel_faults *kernel,
			    const struct skipped_hooks *skipped)
{
	const double faults = series->seen.of[AMOUNT_COUNT][ALL_KINDS];
	double margins[AMOUNTS][FAULT_KINDS + 1][MARGINS] = {};

	if (skipped->timing || skipped->naming || skipped->refining || skipped->steady) {
		series->margins = series->margins ?: NEW(struct fault_margins, 1);
		/* The two counts are read apart, so their difference would be too tight a bound. */
		skipped_hooks_widen(skipped, &series->seen,
				    isnan(kernel->all) ? INFINITY : fmax(kernel->all, faults),
				    margins);
	}
	for (enum amount amount = 0; series->margins && amount < AMOUNTS; amount++) {
		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			margins[amount][kind][MARGIN_UNSEEN] = NAN;
			put_margins(series, amount, kind, margins[amount][kind]);
		}
	}
	end_sample(series, faults, NULL);
}

/* Rounds a term so that the terms so far add up to their rounded sum. */
static uint64_t round_term(double *sum, double term)
{
	const double before = *sum;

	*sum += term;
	return (uint64_t)(llround(*sum) - llround(before));
}

static void put_unseen(const struct fault_series *series, const struct unseen *unseen)
{
	double faults = 0;

	for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
		struct sums sums = { .values = {
					     [VALUE_COUNT] = round_term(
						     &faults, unseen->amounts[AMOUNT_COUNT][kind]),
					     [VALUE_NS] = llround(unseen->amounts[AMOUNT_NS][kind]),
				     } };
		double timed = 0;

		for (size_t bucket = 0; bucket < BUCKETS; bucket++)
			sums.buckets[bucket] =
				MIN(round_term(&timed, unseen->buckets[kind][bucket]), UINT32_MAX);
		if (sums.values[VALUE_COUNT] || sums.values[VALUE_NS]) {
			put(series, FAULT_ANON + kind, &sums);
			put(series, FAULT_ALL_TIME, &sums);
		}
	}
}

/* A value that lacks more than it has is not put in the sample. */
static bool is_unknown(const struct fault_series *series, const struct estimate *estimate,
		       const struct kernel_faults *kernel, enum amount amount, size_t kind)
{
	const double ns =
		series->seen.of[AMOUNT_NS][kind] + estimate->unseen.amounts[AMOUNT_NS][kind];
	const bool is_huge = kind == KIND_OF(FAULT_THP) && !isnan(kernel->huge);

	if (estimate->uncounted > estimate->faults)
		return true;
	if (amount == AMOUNT_COUNT && kind == ALL_KINDS)
		return false;
	if (estimate->unexplained > estimate->faults / 2 && !is_huge)
		return true;
	return amount == AMOUNT_NS && estimate->untimed[kind] * SLOW_FAULT_NS > ns;
}

void fault_series_put_estimate(struct fault_series *series, const struct estimate *estimate,
			       const struct kernel_faults *kernel)
{
	const struct unseen *unseen = &estimate->unseen;
	struct fault_amounts all = series->seen;
	double widened[AMOUNTS][FAULT_KINDS + 1][MARGINS];

	series->margins = series->margins ?: NEW(struct fault_margins, 1);
	put_unseen(series, unseen);
	all.are_estimated = true;
	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		for (size_t kind = 0; kind <= ALL_KINDS; kind++)
			all.of[amount][kind] += unseen->amounts[amount][kind];
	memcpy(widened, unseen->margins, sizeof(widened));
	skipped_hooks_widen(&estimate->skipped, &all, isnan(kernel->all) ? INFINITY : 0, widened);
	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
			const bool is_counted =
				kind == ALL_KINDS
					? amount == AMOUNT_COUNT && !isnan(kernel->all)
					: kind == KIND_OF(FAULT_THP) && amount == AMOUNT_COUNT &&
						  !isnan(kernel->huge);
			double margins[MARGINS];

			memcpy(margins, (is_counted ? unseen->margins : widened)[amount][kind],
			       sizeof(margins));
			if (is_counted)
				margins[MARGIN_UNSEEN] = NAN;
			if (amount == AMOUNT_NS)
				margins[MARGIN_VARIANCE] /= MARGIN_NS2_PER_US2;
			if (is_unknown(series, estimate, kernel, amount, kind)) {
				rollup_put_unknown(series->rollup, family_of(amount, kind),
						   series->scope, value_of(amount));
				margins[MARGIN_ABOVE] += all.of[amount][kind];
				margins[MARGIN_UNSEEN] = margins[MARGIN_BELOW] = 0;
			}
			put_margins(series, amount, kind, margins);
		}
	}
	end_sample(
		series, estimate->faults,
		(double[MARGINS]){ [MARGIN_UNSEEN] =
					   unseen->margins[AMOUNT_COUNT][ALL_KINDS][MARGIN_UNSEEN],
				   [MARGIN_SQUARES] = unseen->squares });
}

void fault_series_clear(struct fault_series *series)
{
	if (!series->margins)
		return;
	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		for (size_t kind = 0; kind <= ALL_KINDS; kind++)
			margins_drop(&series->margins->metrics[amount][kind]);
	margins_drop(&series->margins->group);
	g_clear_pointer(&series->margins, g_free);
}
