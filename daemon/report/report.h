/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports on runs or on a comparison: one HTML file, or the body of a mail. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/run/findings.h"
#include "report/document/document.h"
#include "store/mask.h"

/* Write errors stay in the FILE. */

/* Each of one or more picks by itself. Profiles are of the processes that the glob `comm` matches.
 */
int report_runs_html(FILE *out, struct store *store, const GPtrArray *picks, const char *comm);
int report_runs_text(FILE *out, struct store *store, const GPtrArray *picks, const char *comm);
int report_comparison_html(FILE *out, struct store *store, const struct comparison *comparison);
int report_comparison_text(FILE *out, struct store *store, const struct comparison *comparison);

/* A sentence on what private text a report may hold. */
const char *report_privacy(const struct store *store);

/* What both formats share. */

#define ONLY_PROCESSES "Of the processes named %s only."

/* A run as a report describes it. */
struct reported_run {
	struct overview *overview;
	GPtrArray *findings;
};

/* Clear it even if this fails. */
int reported_run_read(struct store *store, const struct pick *pick, unsigned int most_cgroups,
		      struct reported_run *run);
void reported_run_clear(struct reported_run *run);
#define reported_run_clear_cleanup reported_run_clear

/* "pgbench (run 7)", as a new string. */
char *report_run_name(const struct run *run);
/* The run whose environment stands for a comparison's; NULL if it has no runs. */
const struct run *report_first_run(const struct comparison *comparison);

void report_findings(struct document *document, const GPtrArray *findings);
/*
 * The profiles of one variant against the baseline's, or why they are not compared. Returns the new
 * diff, or NULL.
 */
struct profile_diff *report_profiles(struct document *document, struct store *store,
				     const struct comparison *comparison,
				     const struct compare_group *group, unsigned int side);
