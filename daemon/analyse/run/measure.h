/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of a figure in one scope, from the totals of a pick, on any kernel or import. */
#pragma once

#include "analyse/figures.h"
#include "base/units.h"
#include "store/samples.h"

/* The totals of one scope, without those by node or by label. */
struct scope_totals {
	const char *scope;
	GHashTable *by_metric;	/* struct total */
	GHashTable *histograms; /* see histogram.h */
	const struct scope_totals *system;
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
/* The same from the store. */
int totals_read(struct store *store, const struct pick *pick, const struct series_filter *filter,
		struct totals **totals);
void totals_free(struct totals *totals);
DEFINE_CLEANUP(struct totals *, totals_free);

/* What a cgroup's or the workload's count is multiplied by, to make up for unknown samples. */
double total_scale(const struct total *total);

struct measure {
	double value;  /* NAN if it is not measured, or is a share or percentile of nothing */
	bool measured; /* tells those two apart */
	enum figure_kind kind;
	const char *unit;	/* a base unit; NULL for a metric that has none, or isn't there */
	double seconds;		/* for which it is known */
	double unknown_seconds; /* for which it is not: a reset, a failed read, no coverage */
	double coverage;	/* of the known seconds; below 1 the value is an estimate */
	double rate_seconds;	/* what an amount is divided by to give its rate over the pick */
};

struct measure measure_figure(const struct scope_totals *scope, const struct figure *figure);
/* A figure of the catalogue, or any counter or gauge. */
struct measure measure_named(const struct scope_totals *scope, const char *name);

/* An amount's rate; NAN if its time is not known. */
double measure_per_second(const struct measure *measure);
/* Whether it is scaled up from part of the events. */
bool measure_is_sampled(const struct measure *measure);
/* Whether it is an amount that lacks part of the time. */
bool measure_is_partial(const struct measure *measure);
/* For people, as every output has it: after ">=" if it is partial, and "~" if it is sampled. */
struct formatted format_measure(const struct measure *measure);
