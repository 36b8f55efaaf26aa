/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison as text that fits a mail, as Markdown, or as rows for programs. */
#pragma once

#include "analyse/compare/compare.h"
#include "base/units.h"
#include "report/document/table.h"

enum compare_style {
	STYLE_PLAIN,
	STYLE_MMTESTS
};

struct compare_page {
	FILE *out;
	enum table_format format;
	unsigned int width; /* kept to where the names allow; 72 or more */
	enum compare_style style;
	bool all_telemetry; /* also the rows that did not move */
};

/* CSV and JSON get every row. People get the title, then the three sections below. */
void compare_print(const struct compare_page *page, const struct comparison *comparison);

/* For people. Each begins with an empty line and its heading, or prints nothing. */
void compare_print_fairness(const struct compare_page *page, const struct comparison *comparison);
void compare_print_scores(const struct compare_page *page, const struct comparison *comparison);
void compare_print_moved(const struct compare_page *page, const struct comparison *comparison);

/* The same words and figures for other layouts. New strings are not yet escaped. */

/* "patched against baseline, by kernel: 120 runs" */
char *compare_title(const struct comparison *comparison);
/* What stands above the findings of each kind, such as "The sides differ in". */
extern const char *const finding_headings[FINDING_KINDS];
/* What to say when no finding is a reason for doubt; else NULL. */
const char *compare_all_clear(const struct comparison *comparison);
/* A finding's text, with its groups unless it holds for all. */
char *finding_describe(const struct comparison *comparison, const struct finding *finding);
/* "+1.75%" */
struct formatted format_change(double pct);
/* "0.08021", "7.301e-09" */
struct formatted format_p(double p);
/* A value of telemetry with its unit: "12.3 ms/s". */
struct formatted format_telemetry(const struct quantity *quantity, double value);
