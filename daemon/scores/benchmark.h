/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of a scraper: how a benchmark declares its lines, and how it passes on what they say.
 * Most lines need only a row in its rules. To add a benchmark, list it in scraper.c.
 */
#pragma once

#include "scores/json_report.h"
#include "scores/scraper.h"

/* A number as the benchmarks print it. Patterns say what follows, so "12,5" is never 12. */
#define NUMBER "(\\d+(?:\\.\\d+)?)"

/* What one group of a line's pattern means. */
struct field {
	enum {
		FIELD_NONE,
		FIELD_SCORE,
		FIELD_COST,
		FIELD_TAG,
		FIELD_SETTING,
		FIELD_LENGTH, /* in seconds */
		FIELD_CLOCK,  /* the time of a progress line, in seconds */
		FIELD_PROGRESS,
	} kind;
	const char *name; /* a result, key or metric */
	const char *unit;
};

enum rule_flags {
	RULE_IDENTIFIES =
		1,	  /* only this benchmark prints it; its other rules wait for such a line */
	RULE_REPEATS = 2, /* without this, a second match begins a new execution */
	RULE_HEADING = 4, /* it always begins a new execution */
	RULE_SUMMARY = 8, /* it may repeat while the execution has a hold_result() */
	RULE_OPENS = 16,  /* the benchmark has begun its work, so results must follow */
};

struct rule {
	const char *key; /* a part of each such line: a search is much cheaper than the pattern */
	struct pattern pattern;
	enum rule_flags flags;
	/* Called after the fields are taken, or NULL. */
	int (*then)(struct scraper *scraper, const struct match *match);
	struct field fields[4];
};

/* Rows of rules. The last arguments are the fields, one for each group of the pattern. */
/* clang-format off */
#define RULE_THEN(key, regex, flags, then, ...) { key, { regex }, flags, then, { __VA_ARGS__ } }
/* clang-format on */
#define RULE(key, regex, flags, ...) RULE_THEN(key, regex, flags, NULL, __VA_ARGS__)

struct benchmark {
	struct rule *rules; /* at most 64, up to {}; the first that matches a line takes it */
	/* For one that keeps state between lines. Any may be NULL, and all run for any output. */
	void (*init)(struct scraper *scraper);
	void (*clear)(struct scraper *scraper);
	/* Gets every line before the rules do, also one that is too long for them. */
	int (*line)(struct scraper *scraper, const char *line, size_t length);
	/* These give the results that were held back. */
	int (*end_phase)(struct scraper *scraper);
	int (*end_execution)(struct scraper *scraper);
	int (*end_output)(struct scraper *scraper); /* before the last end_execution() */
	/* Gets each object in JSON, before line() gets its last line. */
	int (*json)(struct scraper *scraper, const char *json);
};

extern const struct benchmark pgbench_benchmark, sysbench_benchmark, hammerdb_benchmark,
	fio_benchmark, tools_benchmark;

/* One execution of a benchmark. The output may have several, one after the other. */
struct benchmark_execution {
	const struct benchmark *benchmark; /* NULL until a line has identified it */
	uint64_t matched;		   /* a bit for each rule */
	double seconds;			   /* its length; 0 if it hasn't said */
	bool has_rate;			   /* among its results so far */
	bool has_heading;		   /* a RULE_HEADING began it */
	bool aborted;
	/* Missing results get only a warning: a phase has ended, or the script sent a result. */
	bool excused;
	enum {
		EXECUTION_UNOPENED,
		EXECUTION_OPEN, /* by a RULE_OPENS */
		EXECUTION_REPORTED
	} state;
	double first_clock; /* of its progress lines, in seconds */
	double clock;
	struct progress progress; /* the times of the latest */
	uint64_t arrived_ns;	  /* when the latest line without a time came */
	/* If set, it gets the results of fields, and gives them later. Their strings are static. */
	int (*hold_result)(struct scraper *scraper, const struct result *result);
};

/* An execution that was followed by another before it gave its results. */
struct suspended_execution {
	const struct benchmark *benchmark;
	void *token;   /* of the handler suspend() */
	bool outlived; /* a later one of the same benchmark has begun and reported since */
	bool excused;
};

struct unfinished_line {
	char bytes[SCRAPE_LINE_MAX_BYTES + 1];
	size_t length;
	bool too_long;	    /* so `bytes` has only its latest part */
	unsigned int finds; /* of the user's patterns in its earlier parts */
};

struct scraper {
	struct scrape_handlers handlers;
	const struct benchmark *const *benchmarks; /* up to NULL */
	GPtrArray *patterns;			   /* the user's */
	GHashTable *user_results; /* the names that those give, in place of the built-in results */
	bool user_marks;	  /* likewise, some of them give marks */
	bool expects_end;
	bool parts_cases; /* see scraper_part_cases() */
	bool afterwards;  /* see scraper_read_afterwards(), also for the next two */
	uint64_t interval_ns;
	struct date_zone zone;
	const char *line;		 /* that is being read */
	struct file_position held_since; /* set while results that were held back are given */
	GHashTable *warned;		 /* the texts of benchmark_warn_once() */
	struct benchmark_execution execution;
	GArray *suspended; /* struct suspended_execution */
	struct hammerdb *hammerdb;
	struct sysbench *sysbench;
	struct fio *fio;
	struct tools *tools;
	struct json_finder json;
	struct unfinished_line lines[SCRAPE_STREAMS];
};

/* Returns what the handler does, or 0 if it is NULL. */
#define CALL_HANDLER(scraper, name, ...)                                                           \
	((scraper)->handlers.name                                                                  \
		 ? (scraper)->handlers.name(__VA_ARGS__, (scraper)->handlers.context)              \
		 : 0)

/* Each passes over a value that is NAN. */
int benchmark_result(struct scraper *scraper, const struct result *result);
int benchmark_length(struct scraper *scraper, double seconds);
int benchmark_progress(struct scraper *scraper, const char *metric, double value);
/* Times a progress line that has no time. False if that can't be done. */
bool benchmark_time_by_arrival(struct scraper *scraper);
/* Tags the execution as aborted, with a warning that begins with `reason`. */
int benchmark_abort(struct scraper *scraper, const char *reason);
void benchmark_warn(const struct scraper *scraper, const char *text);
/* For a static text that would be the same for each execution. */
void benchmark_warn_once(struct scraper *scraper, const char *text);
/* This line of a log, to keep with results that are held back, for scraper->held_since. */
struct file_position benchmark_position(const struct scraper *scraper);

/* Notes that the execution is giving its results, and so has not died. */
int benchmark_note_report(struct scraper *scraper);
/* Ends the current execution, and begins one of this benchmark. */
int benchmark_restart(struct scraper *scraper, const struct benchmark *benchmark);
/* See scraper_finish(). */
int benchmark_end_output(struct scraper *scraper);
