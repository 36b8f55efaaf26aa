/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures broken down into parts, for --split: by cgroup, by node, or by a metric's labels. */
#pragma once

#include "analyse/run/measure.h"

enum split_kind {
	SPLIT_NONE,
	SPLIT_CGROUP,
	SPLIT_NODE,
	SPLIT_COMM,
	SPLIT_CALLER,
	SPLIT_SIZE,
	SPLIT_KINDS
};
/* From SPLIT_CGROUP on, they are the choices of the flag, up to NULL. */
extern const char *const split_kind_names[SPLIT_KINDS + 1];

/* The part that makes the others add up to an amount. Cgroups have none, as they nest. */
#define SPLIT_REST "(remainder)"

struct split_options {
	enum split_kind kind;
	const char *scope; /* for SPLIT_CGROUP, a glob of those to take, with all below; or NULL */
	const GPtrArray *metrics; /* globs; NULL for the figures of LIST_SPLIT */
};

/* The parts of one pick. A cgroup goes by its scope, a node by its number. */
struct split;

/* The options and the store must outlive the split. */
int split_read(struct store *store, const struct pick *pick, const struct split_options *options,
	       struct split **split);
void split_free(struct split *split);
DEFINE_CLEANUP(struct split *, split_free);

/* The interned names of its parts, without SPLIT_REST. */
const GPtrArray *split_parts(const struct split *split);
/*
 * A new array of what --metric may choose from: the figures that are described, then the metrics.
 */
GPtrArray *split_offered_names(const struct split *split);

/*
 * A figure in one part, or with NULL as a whole. A cgroup that the pick lacks is not measured. Any
 * other part that it lacks had no events.
 */
struct measure split_measure(const struct split *split, const char *figure, const char *part);
/* The totals that tell what a figure of that part is made of. */
const struct scope_totals *split_scope(const struct split *split, const char *part);
/* The scope of a figure's part or whole, as the views name it. */
const char *split_scope_name(const struct split_options *options, const char *figure,
			     const char *part);
/* For programs: "/bench", "0" or "dd". Passes NULL through. */
const char *split_part_name(enum split_kind kind, const char *part);
/* For people: the same with "node 0", and with words for the whole. */
const char *split_part_title(enum split_kind kind, const char *part);
