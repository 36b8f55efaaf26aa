/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a pick, in all and phase by phase: the data behind `show`, reports and `top`. */
#pragma once

#include "analyse/run/measure.h"

#define FIGURE_LOCK_ESTIMATE "lru_lock.estimate_ns"

enum {
	OVERVIEW_MOST_LISTED = 3 /* cgroups and labels of a phase */
};

enum overview_phases {
	PHASES_NONE,
	PHASES_APART,
	PHASES_POOLED, /* those of one name are joined */
	PHASES_POOLED_IF_MANY,
};

struct overview_options {
	enum overview_phases phases;
	const char *scope; /* a glob of scopes to describe in place of the system, or NULL */
	unsigned int most_cgroups; /* to list for the whole pick */
	bool estimate_lock;	   /* from the CPU profile, which takes time to load */
};

/* A metric that no source declares: the benchmark's progress, or what an import brought along. */
struct other_measure {
	const char *name;
	struct measure measure;
};

/* One scope during one span. */
struct summary {
	const char *scope;
	GArray *others;	      /* struct other_measure */
	GArray *distinct;     /* struct measure; many figures are alike, most of all the zeros */
	unsigned int figures; /* that were known when it was made */
	uint16_t places[];    /* in that, by the index of each figure */
};

/* The whole pick, one phase, the chosen stretch of it, or all the phases of one name. */
struct span {
	struct pick *pick;
	const struct phase *phase; /* the first of the pick */
	double seconds;		   /* NAN for an import without times */
	bool has_telemetry;
	GHashTable *by_scope;	  /* the summaries; read it with span_summary() */
	GPtrArray *summaries;	  /* the system's first, then of the scopes described or listed */
	GPtrArray *cgroups;	  /* those listed, in the order of analyse/run/ranking.h */
	unsigned int suffering;	  /* how many of these suffered; a phase lists no others */
	unsigned int all_cgroups; /* how many were recorded */
	GArray *labels; /* struct total: the largest of each figure in LIST_BY_LABEL, in order */
};

struct overview {
	const struct pick *pick;
	struct span *whole;
	struct totals *totals; /* of the whole */
	GPtrArray *phases;     /* struct span */
	GPtrArray *scopes;     /* the names of those to describe, in order */
	bool pooled;
	struct owner *owner; /* of the overview, and of all that it points to but the pick */
};

/* The pick and the store must outlive the overview. It fails if options->scope matches nothing. */
int overview_new(struct store *store, const struct pick *pick,
		 const struct overview_options *options, struct overview **overview);
void overview_free(struct overview *overview);
DEFINE_CLEANUP(struct overview *, overview_free);

/* NULL if the scope didn't exist then. */
const struct summary *span_summary(const struct span *span, const char *scope);
const struct measure *summary_figure(const struct summary *summary, const struct figure *figure);
/* A figure or another metric by its name. The summary may be NULL. */
struct measure summary_measure(const struct summary *summary, const char *name);
/* measure_has_any() of that. */
bool summary_has_any(const struct summary *summary, const char *name);
/* Whether a figure has something to say there. The summary may be NULL. */
bool summary_shows(const struct summary *summary, const struct figure *figure);

/* What recording the pick cost; NAN where that is not known. Percentages are of one CPU. */
struct own_cost {
	double daemon_percent;
	double probes_percent;
	double rss_bytes;
	double written_bytes_per_s;
};

struct own_cost overview_own_cost(const struct overview *overview);
