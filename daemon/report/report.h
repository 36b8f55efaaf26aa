/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports on runs or on a comparison: one HTML file, or the body of a mail. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/profile/diff.h"

struct report {
	struct store *store;
	FILE *out; /* write errors stay in it */
	bool redact;
};

/* `picks` has at least one. Each run is reported by itself. */
int report_runs_html(const struct report *report, const GPtrArray *picks);
int report_runs_text(const struct report *report, const GPtrArray *picks);
int report_comparison_html(const struct report *report, const struct comparison *comparison);
int report_comparison_text(const struct report *report, const struct comparison *comparison);

/* What both formats share. New strings are not yet escaped. */

/* "pgbench (run 7)" */
char *report_run_name(const struct run *run);
/* A new list of the run's environment, or of its tags, less what --redact leaves out. */
int report_environment(const struct report *report, const struct run *run, GPtrArray **pairs);
GPtrArray *report_tags(const struct report *report, const struct run *run);
/* The run whose environment stands for a comparison's; NULL if it has no runs. */
const struct run *report_first_run(const struct comparison *comparison);
/* A sentence on what private text a report may hold. */
const char *report_privacy(const struct report *report);

/*
 * The profiles of one variant against the baseline's, by the comparison's unit of work. If it
 * fails, the message says why there is no diff; the report can go on.
 */
int report_profile_diff(const struct report *report, const struct comparison *comparison,
			const struct compare_group *group, unsigned int side,
			struct profile_diff **diff);
/* A new array of up to `most` rows by self cost: those that changed, then the largest others. */
GPtrArray *report_diff_rows(const struct profile_diff *diff, unsigned int most);
