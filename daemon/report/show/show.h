/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `show` and `runs` print. */
#pragma once

#include "analyse/run/split.h"
#include "report/document/table.h"

struct show_options {
	enum table_format format;
	const char *scope; /* a glob of cgroups to describe in place of the system, or NULL */
	bool per_second;   /* rates in place of a phase's totals */
	struct split_options split; /* with a kind, those figures in place of all others */
};

/* For people, a page for each pick; for programs, one table of them all. */
int show_print(FILE *out, struct store *store, const GPtrArray *picks,
	       const struct show_options *options);

/* One row for the run of each `struct pick`. Programs get every column of the view `runs`. */
int run_list_print(FILE *out, enum table_format format, struct store *store,
		   const GPtrArray *picks);
/* The same with a column for each tag and each score. */
int run_table_print(FILE *out, enum table_format format, struct store *store,
		    const GPtrArray *picks);
