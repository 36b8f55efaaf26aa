/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns a source's aggregates into series. A row is one family in one scope, node and label. A
 * family that is being measured always has its system row. Any other starts with its first event,
 * and then gives zeros until its cgroup is removed, or its label has been quiet for long.
 */
#pragma once

#include "collect/probes/readout.h"

/* The text of an aggregate's label, valid until the next call. */
typedef const char *label_namer(struct ebpf_context *ebpf, const union label *label);

/* The metrics that a family's sums go to, by name; NULL leaves one out. */
struct family_metrics {
	enum family family;
	const char *values[VALUES];
	const char *histogram;
	label_namer *name_label; /* labelled rows are made in the system scope only */
};

/* What a row is for. NO_NODE and "" stand for the whole. */
struct row_key {
	enum family family;
	const char *scope;
	int node;
	const char *label;
};

struct rollup;

/*
 * `families` are consecutive in `enum family`, and end with FAMILY_NONE. None is measured at first.
 * The collector owns the rollup.
 */
struct rollup *rollup_new(struct ebpf_context *ebpf, const struct metric *metrics,
			  const struct family_metrics *families);

/* A family that is not measured has no rows, whatever is put. */
void rollup_measure(struct rollup *rollup, enum family family, bool measured);

/* Adds sums, times `scale`, to one row. */
void rollup_put(struct rollup *rollup, const struct row_key *key, const struct sums *sums,
		double scale);
/* The same for each row that an aggregate counts in: by node, by label and for each ancestor. */
void rollup_add(struct rollup *rollup, const struct aggregate *aggregate, double scale);
/* Its two halves. */
void rollup_add_to_scopes(struct rollup *rollup, const struct aggregate *aggregate, double scale);
void rollup_add_to_label(struct rollup *rollup, const struct aggregate *aggregate, double scale);
/*
 * Makes one value of a family unknown in one scope, for this sample; with VALUE_NS, its histogram.
 */
void rollup_put_unknown(struct rollup *rollup, enum family family, const char *scope,
			enum value value);
/* The same for all values in every row that it has. */
void rollup_put_all_unknown(struct rollup *rollup, enum family family);

/* Visits the aggregates of its families: see readout_take(). */
void rollup_read(struct rollup *rollup, aggregate_visitor *visit, void *context);
/* Ends a sample. Rows that got nothing give zeros, or end if they are gauges. */
void rollup_finish(struct rollup *rollup);
/* Reads, adds and finishes: the whole step, for a rollup whose aggregates need no scaling. */
void rollup_sample(void *rollup);
