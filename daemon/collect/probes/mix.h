/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A weighted sample of page faults, and what it says of faults that were not seen. */
#pragma once

#include "collect/probes/margins.h"
#include "collect/probes/weights.h"

/* The two things that are estimated of each kind. */
enum amount {
	AMOUNT_COUNT,
	AMOUNT_NS,
	AMOUNTS
};

enum {
	ALL_KINDS = FAULT_KINDS /* an index after the kinds, for their sum */
};

struct mix {
	double amounts[AMOUNTS][FAULT_KINDS + 1];
	double buckets[FAULT_KINDS][BUCKETS];
	double counted;	  /* its faults as the kernel counts them, which may include retries */
	double seen;	  /* its faults without weights */
	double predicted; /* `counted`, with the weights by time */
	double per_ns;	  /* their rate in its windows; 0 for major and huge faults */
	float by_slot[SLOTS][AMOUNTS][FAULT_KINDS + 1];
};

/* What is added to the faults that were seen. Variances of times are in square nanoseconds. */
struct unseen {
	double amounts[AMOUNTS][FAULT_KINDS + 1];
	double buckets[FAULT_KINDS][BUCKETS];
	double margins[AMOUNTS][FAULT_KINDS + 1][MARGINS];
	double squares; /* see MARGIN_SQUARES */
};

static inline double mix_faults(const struct mix *mix)
{
	return mix ? mix->amounts[AMOUNT_COUNT][ALL_KINDS] : 0;
}

/* Makes *mix if it is NULL; g_free() releases it. `slot` is -1 outside windows at random times. */
void mix_add(struct mix **mix, const struct aggregate *aggregate, int slot, double weight);

/* A new mix of the kinds that one slot saw, with the times that they have in the whole. */
struct mix *mix_of_slot(const struct mix *whole, unsigned int slot);

/* Adds one kind of a mix, times `scale`, as the kind `as`. */
void unseen_add_kind(struct unseen *unseen, const struct mix *mix, size_t kind, double scale,
		     size_t as);
/*
 * The error of a mix of windows that is scaled up, from how each differs from the one before.
 * `weights` is NULL for major and huge faults, which are weighted by time.
 */
void unseen_add_spread(struct unseen *unseen, const struct mix *mix, const struct window_log *log,
		       const struct weights *weights, double scale, bool count_is_known);
/*
 * The same for `faults` that have one window, and the mix of the one before if there is any.
 * `samples` is how many samples the window serves, whose errors are then one and the same.
 */
void unseen_add_change(struct unseen *unseen, const struct mix *mix, const struct mix *earlier,
		       double faults, double samples);
/*
 * The error of `faults` that are taken to be like a mix, of which a share may be wholly unlike it.
 */
void unseen_add_doubt(struct unseen *unseen, const struct mix *mix, double faults, double share);
