/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tools are the programs that give only results: dd, time, stress-ng and their like. They also run
 * around and beside other benchmarks, so their lines begin and end no execution. To add one, give
 * it rows in tool_rules.c, and its results a standing in standing.c.
 */
#pragma once

#include "scores/benchmark.h"

enum {
	TOOL_SUBJECT_BYTES = 40,
	TOOL_CASES_MAX = 4096,
};

/* A part of a tool's output, which a heading opens. Some lines count only there. */
enum tool_part {
	PART_NONE,
	PART_DD,
	PART_TIME,
	PART_TIME_VERBOSE,
	PART_WILL_IT_SCALE,
	PART_WILL_IT_SCALE_TABLE,
	PART_REDIS,
	PART_REDIS_SUMMARY,
	PART_REDIS_LATENCY,
	PART_REDIS_TABLE,
	PART_MEMTIER,
	TOOL_PARTS
};

/* What one group of a line's pattern means. */
struct tool_field {
	enum {
		TOOL_NONE,
		TOOL_SUBJECT, /* it takes the place of "*" in names, from now on */
		TOOL_SCORE,
		TOOL_COST,
		TOOL_CLOCK, /* a cost such as 1m2.5s or 1:02.50 */
	} kind;
	const char *name;
	const char *unit;
	double divisor; /* 0 for none */
};

struct tool_rule {
	const char *key; /* a part of each such line, as in struct rule */
	struct pattern pattern;
	struct tool_field fields[7];
	enum tool_part opens;
	enum tool_part within;
	bool closes; /* the part that it is within */
	int (*then)(struct scraper *scraper, const struct match *match);
};

/* Up to {}; the first that matches a line takes it. */
extern struct tool_rule tool_rules[];

/* One of the things that a report measures side by side: a command, or a number of tasks. */
struct tool_case {
	char label[TOOL_SUBJECT_BYTES]; /* takes the place of "*" in names; alone, it is left out */
	GPtrArray *tags;
	struct result results[3]; /* with static strings; up to one without a name */
	struct file_position position;
};

/* The workers of one execution of usemem. */
struct usemem_workers {
	unsigned int count;
	double kib_per_s;
	double again_kib_per_s;
	double free_seconds; /* the longest */
	uint64_t first_end_ns;
	bool is_untimed; /* its lines were not read as they were printed */
	struct file_position position;
};

struct tools {
	unsigned int open[TOOL_PARTS]; /* programs that run at once mix their lines */
	char subject[TOOL_SUBJECT_BYTES];
	char **memtier_columns;
	bool ycsb_loads; /* its results are then named apart */
	uint64_t began_ns;
	GArray *cases; /* held back until their report is whole */
	struct usemem_workers usemem;
};

/* A "*" in its name stands for the latest subject. It passes over a value that is NAN. */
int tool_result(struct scraper *scraper, const struct result *result);
/* The same for a count of failures, which also tags the run as aborted. */
int tool_failures(struct scraper *scraper, const struct result *result);
/* Of a time such as 1m2.5s, 1:02,50 or 5e-05. */
double tool_seconds(const char *text);
/*
 * Adds an empty case, which is valid until the next. NULL, with a warning, if there are too many.
 */
struct tool_case *tool_add_case(struct scraper *scraper, const char *label);
void tool_drop_cases(struct tools *tools);
int tool_give_cases(struct scraper *scraper);
int tool_give_usemem(struct scraper *scraper);

/* It passes over JSON that is not hyperfine's. */
int hyperfine_report(struct scraper *scraper, const char *json);
