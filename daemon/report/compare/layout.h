/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tables of a printed comparison share. */
#pragma once

#include "report/compare/compare.h"

/* Adds a column for each of a row's two sides: by name, unless that is long. */
void layout_side_columns(struct table *table, const struct comparison *comparison,
			 unsigned int side);
/* "+1.20% to +2.30%" */
void layout_interval(struct table *table, struct formatted low, struct formatted high);

/* Where the rows from `first` on that belong together end. */
typedef bool rows_belong(const struct compare_row *a, const struct compare_row *b);
unsigned int rows_end(const GPtrArray *rows, unsigned int first, rows_belong *together);

/* Of `struct compare_row`, how many had a test. */
unsigned int count_tests(const GPtrArray *rows);
/* A side's name where there are several variants to tell apart; else "". */
const char *variant_name(const struct comparison *comparison, unsigned int side);

/* For some `struct quantity`: "Lower is better for latency, elapsed. " */
const char *describe_directions(const GPtrArray *scores);

/* Whether there is more than one pair of sides to print. */
bool has_many_tables(const struct comparison *comparison);

/* It follows the name of a figure whose meaning could not be checked. */
#define UNCHECKED_MARK "(?)"
/* A table of some rows of telemetry, of one group and variant. */
void layout_figures(const struct compare_page *page, const GPtrArray *rows);
/* Of all rows of one group and variant, those that are in doubt, with the reasons. */
void compare_print_doubts(const struct compare_page *page, const GPtrArray *rows);

/* How the telemetry was measured and tested. */
void compare_print_method(const struct compare_page *page);
/* The telemetry of --split, with its heading. */
void compare_print_split(const struct compare_page *page);

/* The scores in the style of mmtests. */
void compare_print_mmtests(const struct compare_page *page);
