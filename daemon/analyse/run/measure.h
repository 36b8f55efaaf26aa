/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of a figure in one scope, from the totals of a pick, on any kernel or import. */
#pragma once

#include "analyse/figures.h"
#include "analyse/run/totals.h"
#include "base/units.h"

/* A probe that saw this share of the events is taken to have seen all. */
#define COVERAGE_EXACT 0.999

/* totals_new() from the store, with all that intervals need. */
int totals_read(struct store *store, const struct pick *pick, const struct series_filter *filter,
		struct totals **totals);

struct measure {
	double value;  /* NAN if not measured, vague, or a share or percentile of nothing */
	bool measured; /* tells the first from the others */
	enum figure_kind kind;
	const char *unit;	/* a base unit; NULL for a metric that has none, or isn't there */
	double seconds;		/* for which it is known */
	double unknown_seconds; /* for which it is not: a reset, a failed read, no coverage */
	double coverage;	/* of the known seconds; below 1 the value is an estimate */
	double rate_seconds;	/* what an amount is divided by to give its rate over the pick */
	double low;		/* an estimate's 95% interval, or else both are the value */
	double high;		/* may be infinite */
	bool of_all_time;	/* the interval allows for the unknown seconds too */
};

/* Of what is not measured. */
extern const struct measure measure_missing;

struct measure measure_figure(const struct scope_totals *scope, const struct figure *figure);
/* A figure of the catalogue, or any counter or gauge. */
struct measure measure_named(const struct scope_totals *scope, const char *name);

/*
 * figure_chart() there: a name of the user's may be a counter in one run, and a gauge in another.
 */
struct figure_chart figure_chart_in(const struct scope_totals *scope, const struct figure *figure);

/* An amount's rate; NAN if its time is not known. */
double measure_per_second(const struct measure *measure);
/* The amount with that as its value, and with its interval to match. */
struct measure measure_as_rate(struct measure measure);
/* Whether it is an estimate that may be out by more than a factor of two. It has no value then. */
bool measure_is_vague(const struct measure *measure);
/* Whether a figure's or metric's measure is vague, or is other than zero and worth showing. */
bool measure_has_any(const struct measure *measure, const char *name);
/* Whether it is scaled up from part of the events. */
bool measure_is_sampled(const struct measure *measure);
/* Whether it is an amount that lacks part of the time. */
bool measure_is_partial(const struct measure *measure);
/*
 * For people, as every output has it: after ">=" if it is partial, after "~" if it is sampled, and
 * as "unknown" if it is vague.
 */
struct formatted format_measure(const struct measure *measure);
