/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of a pick, by scope and metric. */
#pragma once

#include "store/samples.h"

enum {
	SAMPLED_GROUPS = 2
};

/* How a probe was sampled, for a recording that has no `estimate.*` series to tell. */
struct sampling {
	double unseen_share; /* of its events */
	double grain;	     /* the share of those that one window stands for */
};

/* The totals of one scope, without those by node or by label unless they are items. */
struct scope_totals {
	const char *scope;
	GHashTable *by_metric;	/* struct total */
	GHashTable *histograms; /* see histogram.h */
	const struct scope_totals *system;
	const struct totals *parts;		  /* those that it is the sum of, or NULL */
	struct sampling sampling[SAMPLED_GROUPS]; /* in the system's alone */
	bool limits_in_direct;			  /* likewise; see analyse/counter_meaning.h */
};

struct totals {
	GArray *all;			   /* struct total */
	GPtrArray *scopes;		   /* struct scope_totals */
	GHashTable *by_scope;		   /* the same by name */
	const struct scope_totals *system; /* is always there, and the first */
	struct owner *owner;		   /* of the totals, and of all that they point to */
};

/* Takes over an array of `struct total`. Percentiles need it to have histograms' buckets. */
struct totals *totals_new(GArray *all);
void totals_free(struct totals *totals);
DEFINE_CLEANUP(struct totals *, totals_free);

/*
 * The system's total of a metric, if its probe watched the cgroup whenever that has a value: where
 * the cgroup has no series, it then had no such events. Else NULL.
 */
const struct total *totals_witness(const struct scope_totals *scope, const char *name);

/* Whether the recorder kept reclaim on request apart from stalls, even if no sample is known. */
bool totals_tell_proactive(const struct scope_totals *scope);

/* What a cgroup's or the workload's count is multiplied by, to make up for unknown samples. */
double total_scale(const struct total *total);
