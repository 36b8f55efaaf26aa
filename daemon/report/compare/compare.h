/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison as a document, or as rows for programs. */
#pragma once

#include "analyse/compare/compare.h"
#include "analyse/figures.h"
#include "report/account/account.h"

enum compare_style {
	STYLE_PLAIN,
	STYLE_MMTESTS,
	STYLE_BRIEF
};

struct compare_page {
	struct document *document;
	const struct comparison *comparison;
	enum compare_style style;
	bool all_telemetry; /* also the rows that did not move */
};

/* CSV and JSON get every row. People get the title, then the four sections below. */
void compare_print(const struct compare_page *page);
/* The main scores, with a line for each group. It has no heading. */
void compare_print_brief(const struct compare_page *page);

/* Each begins with its heading, or prints nothing. */
void compare_print_fairness(const struct compare_page *page);
/* `draw`, unless it is NULL, adds something between the heading and the tables. */
void compare_print_scores(const struct compare_page *page,
			  void (*draw)(const struct compare_page *));
/* These two are of one group, or with NULL of all. `draw` may be NULL. */
void compare_print_accounts(const struct compare_page *page, const struct compare_group *only,
			    account_drawer *draw);
void compare_print_moved(const struct compare_page *page, const struct compare_group *only);

/* The accounts alone, as rows for programs. */
void compare_print_account_rows(const struct compare_page *page);

/* "patched against baseline, by kernel: 120 runs, only @measure" */
const char *compare_title(const struct comparison *comparison);
/* "patched, clients=8" */
const char *compare_cell_title(const struct comparison *comparison,
			       const struct compare_group *group, unsigned int side);
/*
 * For a list of figures that is drawn for each side of a group, a sentence on those that don't
 * compare, by their labels; NULL if all do.
 */
const char *compare_drawn_doubts(const struct comparison *comparison,
				 const struct compare_group *group, enum figure_list list);
/* Logs the caveats, for an output that has no place for them. */
void compare_log_caveats(const struct comparison *comparison);

/* The columns tag.KEY for programs, and their cells for one group. */
void compare_group_columns(struct table *table, const struct comparison *comparison);
void compare_group_cells(struct table *table, const struct compare_group *group);

/* "latency (ms)" */
const char *score_title(const struct quantity *score);
/* A mean, with the decimals that the row has in the table of scores. */
struct formatted format_score(const struct compare_row *row, double value);

/* "0.08021", "7.301e-09" */
static inline struct formatted format_p(double p)
{
	return format_known("%.4g", p);
}
