// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/estimate.h"

enum {
	/* A mix of fewer faults is too small to be scaled up. */
	MIX_FAULTS_MIN = 16,
	/* A mix is scaled up to at most this many times the faults that its own rate predicts. */
	MIX_REACH = 4,
	/* If at most one fault in this many was missed, those that were seen are used unscaled. */
	NEGLIGIBLE_ONE_IN = 100,
	/* Bounds `ahead`, should the probe and the kernel put some faults in different cgroups. */
	AHEAD_MAX = 1024,
};

static void sums_add(struct sums *to, const struct sums *from)
{
	for (size_t i = 0; i < VALUES; i++)
		to->values[i] += from->values[i];
	for (size_t i = 0; i < BUCKETS; i++)
		to->buckets[i] += from->buckets[i];
}

static void mix_add(struct mix *to, const struct mix *from)
{
	for (size_t i = 0; i < FAULT_KINDS; i++)
		sums_add(&to->kinds[i], &from->kinds[i]);
	to->faults += from->faults;
	to->counted += from->counted;
	to->window_ns += from->window_ns;
}

void estimator_add(struct estimator *estimator, const struct aggregate *aggregate,
		   bool retries_count)
{
	const uint64_t faults = aggregate->sums.values[VALUE_COUNT];
	const uint64_t counted = faults + (retries_count ? aggregate->sums.values[VALUE_TRIED] : 0);

	if (!aggregate->place.sampled) {
		estimator->exact_faults += faults;
		estimator->exact_counted += counted;
		return;
	}
	sums_add(&estimator->fresh.kinds[aggregate->place.family - FAULT_ANON], &aggregate->sums);
	estimator->fresh.faults += faults;
	estimator->fresh.counted += counted;
}

uint64_t estimator_seen(const struct estimator *estimator)
{
	return estimator->exact_counted + estimator->fresh.counted;
}

struct estimate estimate_complete(struct estimator *estimator)
{
	estimator->recent = estimator->fresh;
	return (struct estimate){ estimator->exact_faults + estimator->fresh.faults,
				  &estimator->fresh, 1 };
}

/* Whether a mix is a fair sample of `faults`. One from windows that missed a burst is not. */
static bool stands_for(const struct mix *mix, uint64_t faults, const struct gate_times *times)
{
	const double span_ns = times->window_ns + times->blind_ns;

	return mix->faults >= MIX_FAULTS_MIN &&
	       (double)faults * mix->window_ns <= MIX_REACH * span_ns * mix->counted;
}

struct estimate estimate_partial(struct estimator *estimator, uint64_t kernel_count,
				 const struct gate_times *times)
{
	const uint64_t accounted = estimator->ahead + estimator_seen(estimator);
	const uint64_t missed = kernel_count > accounted ? kernel_count - accounted : 0;
	const uint64_t sampled = estimator->fresh.counted + missed;
	const struct mix *mix = &estimator->recent;

	estimator->fresh.window_ns = times->window_ns;
	if (stands_for(&estimator->fresh, sampled, times))
		estimator->recent = estimator->fresh;
	else
		mix_add(&estimator->recent, &estimator->fresh);

	if (missed && stands_for(mix, sampled, times)) {
		const double scale = (double)sampled / mix->counted;

		return (struct estimate){
			estimator->exact_faults + (uint64_t)(scale * mix->faults + 0.5), mix, scale
		};
	}
	return (struct estimate){ estimator->exact_faults + estimator->fresh.faults + missed,
				  missed <= kernel_count / NEGLIGIBLE_ONE_IN ? &estimator->fresh
									     : NULL,
				  1 };
}

void estimator_next(struct estimator *estimator, uint64_t kernel_count, bool ends_phase)
{
	const uint64_t accounted = estimator->ahead + estimator_seen(estimator);

	estimator->ahead = accounted > kernel_count ? MIN(accounted - kernel_count, AHEAD_MAX) : 0;
	estimator->exact_faults = estimator->exact_counted = 0;
	estimator->fresh = (struct mix){};
	if (ends_phase)
		estimator->recent = estimator->fresh;
}
