/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader of a format provides, and what it builds drafts with. */
#pragma once

#include "import/import.h"

struct format {
	const char *name;
	/* Looks at input_head(import->input). NULL takes any file. */
	bool (*detect)(const struct import *import);
	/* Reads import->input to its end. Messages name the file. */
	int (*read)(struct import *import);
	bool is_profile;
};

extern const struct format csv_format, log_format, procps_format, dumps_format, folded_format,
	folded_diff_format, perf_script_format, perf_report_format, readprofile_format,
	pgbench_log_format;

/* Counts memory against IMPORT_MAX_BYTES. */
int import_hold(struct import *import, size_t bytes);
/* Copies that live as long as the import. Equal ones have equal pointers. */
const char *import_string(struct import *import, const char *text);
const struct series *import_series(struct import *import, const struct metric *metric,
				   const char *scope, const char *label);
/* The gauge initial.METRIC, for a figure that reaches back to boot and so is no part of the run. */
const struct series *import_initial_series(struct import *import, const struct series *series);
/* A warning about a line of the current file, and one about its latest line. */
void import_warn_at(const struct import *import, uint64_t line, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
#define import_warn(import, ...)                                                                   \
	import_warn_at(import, input_line_number((import)->input), __VA_ARGS__)

/* Returns `code`. If that is a failure, it puts "FILE: " before the message. */
static inline int error_in_file(const char *file, int code)
{
	return code < 0 ? fail_within(code, "%s", file) : code;
}

/* Adds an empty draft for the current file. */
int draft_add(struct import *import, struct draft **draft);
int draft_add_tag(struct import *import, struct draft *draft, const char *key, const char *value);
/* Goes to the latest phase. */
int draft_add_result(struct import *import, struct draft *draft, const struct result *result);
/* Makes the draft at least that long. */
int draft_add_point(struct import *import, struct draft *draft, const struct draft_point *point);
