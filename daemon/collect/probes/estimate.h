/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Estimates the page faults of one scope that the probe did not see in a sample. The kernel counts
 * all faults, the major ones and those that gave a huge page, so how many of each class went unseen
 * is known. The windows say what those were like:
 *
 * - Huge faults are of the kind `thp`, and take their times from those that were timed.
 * - Major faults are on a file or on swap, as in the windows. No more are on swap than pages were
 *   swapped in.
 * - Minor faults are the rest, less the retries where the kernel counts those. They are like those
 *   of the sample's windows. If the kinds change once or twice in the sample, each stretch is
 *   scaled by its own count (stretches.h, weights.h). A change after the last window is not seen,
 *   so the sample keeps the old kinds to its end.
 * - Minor faults that the windows don't account for are like the onset, for a short burst, or like
 *   the phase's last windows, while the rate and the pages allocated for each fault stay alike.
 *   Otherwise they get neither kind nor time.
 *
 * A cgroup that was removed within the sample has no counters, so its windows are scaled as the
 * machine's are. Each step adds what it may have got wrong to the margins (margins.h).
 */
#pragma once

#include "collect/probes/skipped_hooks.h"

enum fault_class {
	CLASS_MINOR,
	CLASS_MAJOR,
	CLASS_HUGE,
	FAULT_CLASSES
};

/* The kernel's counts of one scope in one sample; NAN where it keeps none. */
struct kernel_faults {
	double all;
	double major;
	double huge;
	/*
	 * On the whole machine: the pages swapped in, and the major faults on swap that were seen.
	 */
	double swapped_in;
	double swaps_seen;
	bool is_machine; /* else they are a cgroup's, which the kernel adds up late */
};

/* What all scopes share in one sample. */
struct sampling_round {
	struct window_log log;
	struct gap gaps; /* all of the log's together */
	struct weights weights;
	struct skipped_hooks skipped;
	bool is_complete;	 /* no fault was missed */
	bool retries_count;	 /* the kernel's count of all faults includes retries */
	bool tells_kinds;	 /* else all faults are of the kind FAULT_OTHER */
	double unblinded_ns;	 /* the time from the last blind sample to this one */
	double lag_max;		 /* the events by which a cgroup's counts may be late */
	double lead;		 /* the faults that were seen after the machine's count was read */
	double onset_allocating; /* allocating_share() of the onset on the whole machine, or NAN */
};

/*
 * Whether a cgroup's counts may have unseen faults that the machine's don't: those of an earlier
 * sample, or those between the two readings.
 */
bool sampling_may_be_late(const struct sampling_round *round);

/* A mix that may stand in for later samples. */
struct kept_mix {
	struct mix *mix;
	struct mix *earlier; /* the one that it replaced */
	/* The calls of its sample, weighted as its faults are. */
	struct skipped_hooks skipped;
	bool is_random;
	unsigned int samples; /* that have ended, its own included */
	double age_ns;	      /* since the start of its sample */
	double faults_per_ns; /* of the blind time in which it last served */
	double vouched;	      /* the faults that it has stood in for, */
	double vouched_ns;    /* and the blind time */
	double allocations;   /* pages for each minor fault then, on the whole machine */
};

struct class_state {
	double seen; /* in this sample */
	/* Seen in earlier samples, and not yet in the kernel's count. */
	double ahead;
	struct mix *windows;
	struct mix *nearby; /* seen in this sample, but not at random times */
	struct kept_mix kept;
};

/* Starts zeroed. */
struct estimator {
	struct class_state classes[FAULT_CLASSES];
	double counted; /* what the kernel should have counted for the faults that were seen */
	double ahead;
};

struct estimate {
	struct unseen unseen;
	/* The sample's own calls, and the unseen faults that such calls stand for. */
	struct skipped_hooks skipped;
	double faults;	    /* all of the sample's */
	double unexplained; /* of those: faults of which neither kind nor time is known */
	double uncounted;   /* what a scope without counters may have had besides */
	double untimed[FAULT_KINDS + 1]; /* major and huge faults whose time is not known */
};

/* Its faults as the kernel counts them. */
double faults_as_counted(const struct sampling_round *round, const struct aggregate *aggregate);
enum fault_class fault_class_of(const struct aggregate *aggregate);
/* Also for faults that were seen while nothing was missed. */
void estimator_add(struct estimator *estimator, const struct sampling_round *round,
		   const struct aggregate *aggregate);
/* Ends a sample. False if nothing went unseen, and then only `faults` is filled in. */
bool estimator_finish(struct estimator *estimator, const struct sampling_round *round,
		      const struct kernel_faults *kernel, struct estimate *estimate);
/* Drops what was kept for later samples, as at the end of a phase; also frees all that it holds. */
void estimator_forget(struct estimator *estimator);
