// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/skipped_hooks.h"

#include <math.h>

/* Such faults may be so many times as long as those that were timed, */
#define LONGER 2
/* or this long on average if none was. */
#define NEVER_TIMED_NS (50.0 * NS_PER_US)

void skipped_hooks_add(struct skipped_hooks *sum, const struct skipped_hooks *calls, double weight)
{
	sum->timing += weight * calls->timing;
	sum->naming += weight * calls->naming;
	sum->refining += weight * calls->refining;
}

/* NAN if it has no such fault with a time. */
static double mean_ns(const struct fault_amounts *amounts, size_t kind)
{
	const double *counts = amounts->of[AMOUNT_COUNT];
	const double timed =
		counts[kind] - (kind == ALL_KINDS ? counts[KIND_OF(FAULT_UNTIMED)] : 0);

	return amounts->of[AMOUNT_NS][kind] > 0 && timed > 0 ? amounts->of[AMOUNT_NS][kind] / timed
							     : NAN;
}

static double longest_mean_ns(const struct fault_amounts *amounts, size_t kind)
{
	const double ns = fmax(mean_ns(amounts, kind), mean_ns(amounts, ALL_KINDS));

	return isnan(ns) ? NEVER_TIMED_NS : LONGER * ns;
}

void skipped_hooks_widen(const struct skipped_hooks *skipped, const struct fault_amounts *amounts,
			 double uncounted_max, double margins[AMOUNTS][FAULT_KINDS + 1][MARGINS])
{
	const double *counts = amounts->of[AMOUNT_COUNT];
	const double uncounted = fmin(skipped->timing, uncounted_max);
	const double untimed = fmin(skipped->timing, uncounted + counts[KIND_OF(FAULT_UNTIMED)]);
	const double misplaced =
		amounts->are_estimated ? fmin(skipped->timing, counts[ALL_KINDS]) : 0;
	const double refining = skipped->refining + skipped->steady;
	const double unnamed = fmin(skipped->naming + refining, counts[KIND_OF(FAULT_OTHER)]);
	const double any_ns = longest_mean_ns(amounts, ALL_KINDS);

	for (size_t kind = 0; kind < KIND_OF(FAULT_UNTIMED); kind++) {
		const double mistaken = fmin(refining + misplaced, counts[kind]);
		const double elsewhere =
			fmin(refining + misplaced, counts[ALL_KINDS] - counts[kind]);
		const double lacking = untimed + unnamed + elsewhere;
		const double each_ns = longest_mean_ns(amounts, kind);

		margins[AMOUNT_COUNT][kind][MARGIN_ABOVE] += lacking;
		margins[AMOUNT_COUNT][kind][MARGIN_BELOW] += mistaken;
		margins[AMOUNT_NS][kind][MARGIN_ABOVE] += lacking * each_ns;
		margins[AMOUNT_NS][kind][MARGIN_BELOW] +=
			fmin(mistaken * each_ns, amounts->of[AMOUNT_NS][kind]);
	}
	margins[AMOUNT_COUNT][KIND_OF(FAULT_UNTIMED)][MARGIN_ABOVE] += untimed;
	margins[AMOUNT_COUNT][ALL_KINDS][MARGIN_ABOVE] += uncounted;
	margins[AMOUNT_COUNT][ALL_KINDS][MARGIN_BELOW] += misplaced;
	margins[AMOUNT_NS][ALL_KINDS][MARGIN_ABOVE] += (untimed + misplaced) * any_ns;
	margins[AMOUNT_NS][ALL_KINDS][MARGIN_BELOW] +=
		fmin(misplaced * any_ns, amounts->of[AMOUNT_NS][ALL_KINDS]);
}
