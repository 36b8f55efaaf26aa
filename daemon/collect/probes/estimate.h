/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Estimates one scope's page faults in a sample that the probe saw only part of. The kernel's own
 * count says how many went unseen, and the faults in the windows say what they were like. Scaling
 * by time instead would be far out whenever a burst starts or ends within the sample.
 */
#pragma once

#include "collect/probes/governor.h"

enum {
	FAULT_KINDS = FAULT_UNTIMED - FAULT_ANON + 1
};

/* The faults that were seen in windows: the short times for which a sampled probe is attached. */
struct mix {
	struct sums kinds[FAULT_KINDS]; /* from FAULT_ANON */
	uint64_t faults;
	uint64_t counted; /* as the kernel counts them: before Linux 6.4, retries too */
	uint64_t window_ns;
};

/* Starts zeroed. */
struct estimator {
	uint64_t exact_faults; /* seen in this sample while nothing was being missed */
	uint64_t exact_counted;
	/* Seen in earlier samples, and not yet in the kernel's count, which can lag. */
	uint64_t ahead;
	struct mix fresh;  /* of this sample */
	struct mix recent; /* of the last sample that had enough, and of those since */
};

struct estimate {
	uint64_t faults; /* all of the sample's */
	/* Times `scale`, the faults that were not seen exactly; NULL if they are unknown. */
	const struct mix *mix;
	double scale;
};

void estimator_add(struct estimator *estimator, const struct aggregate *aggregate,
		   bool retries_count);
/* What the kernel should have counted for the faults that were seen in this sample. */
uint64_t estimator_seen(const struct estimator *estimator);

/* For a sample of which nothing was missed. */
struct estimate estimate_complete(struct estimator *estimator);
struct estimate estimate_partial(struct estimator *estimator, uint64_t kernel_count,
				 const struct gate_times *times);

/* Ends a sample, once its estimate has been used. No mix is carried into another phase. */
void estimator_next(struct estimator *estimator, uint64_t kernel_count, bool ends_phase);
