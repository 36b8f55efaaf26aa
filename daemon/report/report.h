/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports on runs or on a comparison: one HTML file, or the body of a mail. */
#pragma once

#include "analyse/compare/reading.h"
#include "analyse/run/findings.h"
#include "report/compare/compare.h"
#include "store/mask.h"

/* Globs that narrow a report on runs; either may be NULL. */
struct report_focus {
	const char *comm; /* the processes of the profiles */
	const char *
		scope; /* the cgroups or the workload of the profiles, stalls and first timelines */
};

/* A report on runs describes each of one or more picks by itself. Write errors stay in the FILE. */
int report_runs_html(FILE *out, struct store *store, const GPtrArray *picks,
		     struct report_focus focus);
int report_runs_text(FILE *out, struct store *store, const GPtrArray *picks,
		     struct report_focus focus);
int report_comparison_html(FILE *out, struct store *store, const struct comparison *comparison);
int report_comparison_text(FILE *out, struct store *store, const struct comparison *comparison);

/* A sentence on what private text a report may hold. */
const char *report_privacy(const struct store *store);

/* What both formats share. */

/* "pgbench (run 7)" */
const char *report_run_name(const struct run *run);
/* The same, and for part of a run ", only phase measure". */
const char *report_pick_name(const struct pick *pick);
/* Of a pick of so many seconds: "3.00 s", or "3.00 s of the run's 77.6 s". NULL if unknown. */
const char *report_pick_length(const struct pick *pick, double seconds);
/* Why a profile is empty. */
const char *report_no_samples(struct report_focus focus);
/* Says whose a profile is, unless it is everyone's. */
void report_profile_focus(struct document *document, struct report_focus focus);
/* profile_excerpt_load() within the focus. */
int report_load_profile(struct store *store, const struct pick *pick, double report_seconds,
			struct report_focus focus, struct profile **profile, char **note);

/* The section of an overview whose phases are pooled. */
int report_findings(struct document *document, struct store *store,
		    const struct overview *overview);
/* A table for each topic of the catalogue that has something to say of the whole pick. */
void report_topics(struct document *document, const struct overview *overview);
/*
 * The profiles of one variant against the baseline's, or why they are not compared. Returns the new
 * diff, or NULL. `listed` is as for profile_diff_print_brief().
 */
struct profile_diff *report_profiles(struct document *document, struct store *store,
				     const struct comparison *comparison,
				     const struct compare_group *group, unsigned int side,
				     GPtrArray *listed);
