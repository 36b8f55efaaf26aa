/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our series in Prometheus's terms: what its text format and OpenMetrics have in common. */
#pragma once

#include "store/model.h"

/* Series that differ only in their labels. */
struct family {
	const char *name; /* without _total, _bucket and so on */
	const char *metric;
	const char *help;
	enum metric_kind kind;
	double multiplier; /* with the divisor, takes a value to seconds or bytes */
	double divisor;
	GPtrArray *members; /* for the owner of the tree to fill */
};

/* A tree that owns a `struct family` for each name. */
GTree *families_new(void);
/*
 * The family with a series' name, which is made if need be. Splits by node or label are families of
 * their own, so that adding one up counts nothing twice.
 */
struct family *families_get(GTree *families, const struct series *series);
/* False if the metric merely maps to the same name. */
bool family_has_metric(const struct family *family, const struct metric *metric);

/* Is 1 for the current run and phase. */
extern const struct family phase_family;

/* Appends the HELP and TYPE lines. OpenMetrics names a counter there without its _total. */
void family_append_header(GString *out, const struct family *family, bool openmetrics);
/* Appends the line of a counter or gauge. `end` is a newline, with or without a time before it. */
void family_append_value(GString *out, const struct family *family, const char *labels,
			 double value, const char *end);

/* Appends name="value" to a list of labels. */
void labels_append(GString *labels, const char *name, const char *value);
void labels_append_series(GString *labels, const struct series *series);

/* Every histogram has the same bounds, so that hosts add up: 2^8 to 2^34 ns, and infinity. */
enum {
	BOUND_FIRST_POWER = 8,
	BOUNDS = 28
};

struct exposed_histogram {
	double counts[BOUNDS]; /* not cumulative */
	double sum_ns;	       /* NAN if it is not measured */
};

/* Only the system's whole histograms are exposed: each takes thirty series. */
bool histogram_is_exposed(const struct series *bucket);
/* The index in `counts` that a bucket adds to. */
unsigned int histogram_bound(const struct series *bucket);
/* What a histogram's name may be followed by in the name of its total time; up to NULL. */
extern const char *const histogram_sum_suffixes[];
/* Whether a series is the counter that holds the time of this histogram's events. */
bool histogram_is_summed_by(const struct family *histogram, const struct series *series);
void family_append_histogram(GString *out, const struct family *family, const char *labels,
			     const struct exposed_histogram *histogram, const char *end);
