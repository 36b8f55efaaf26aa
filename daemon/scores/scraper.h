/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a scraper, for the files that know each benchmark's lines. */
#pragma once

#include "scores/scrape.h"
#include "scores/timestamp.h"
#include "scores/words.h"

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
	RULE_TELLING = 1, /* only this benchmark prints it; other rules wait for such a line */
	RULE_REPEATS = 2, /* else a second match means that the benchmark was started again */
	RULE_FIRST = 4,	  /* an execution begins with it */
	RULE_SUMMARY = 8, /* it repeats for as long as the execution's results are held */
	RULE_OPENS = 16,  /* the benchmark has begun its work, and owes results */
};

struct rule {
	const char *key; /* a part of each such line: a search is much cheaper than the pattern */
	struct pattern pattern;
	enum rule_flags flags;
	struct field fields[4];
	/* Called after the fields are taken, or NULL. */
	int (*then)(struct scraper *scraper, const struct match *match);
};

/* Each list ends with {}, and has at most 64 rules. */
extern struct rule pgbench_rules[], sysbench_rules[], hammerdb_rules[], fio_rules[];

/* One execution of a benchmark. */
struct execution {
	const struct rule *rules; /* NULL before a telling line */
	uint64_t matched;	  /* a bit for each rule */
	double seconds;		  /* its length; 0 if it hasn't said */
	bool has_rate;		  /* among its results so far */
	bool has_heading;	  /* a line of a RULE_FIRST began it */
	bool aborted;
	/* Missing results get only a warning: a phase ended, or the script sent a result. */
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

struct unfinished_line {
	char bytes[SCRAPE_LINE_MAX_BYTES + 1];
	size_t length;
	bool too_long;	    /* so `bytes` has only its latest part */
	unsigned int finds; /* of the user's patterns in its earlier parts */
};

struct scraper {
	struct scrape_handlers handlers;
	GPtrArray *patterns; /* the user's */
	bool own_marks;
	bool afterwards;
	bool expects_end;
	uint64_t interval_ns;
	struct timeline timeline; /* for its time zone; its import has no input while live */
	const char *line;	  /* that is being read */
	struct place held_since;  /* while held results are given: their scraper_place() */
	GHashTable *warned;	  /* the texts of scraper_warn_once() */
	struct execution execution;
	GArray *suspended; /* see scrape_unfinished.c */
	struct hammerdb *hammerdb;
	struct sysbench *sysbench;
	struct fio *fio;
	struct unfinished_line lines[SCRAPE_STREAMS];
};

/* Ends the current execution, and begins one of the benchmark with these rules. */
int scraper_restart(struct scraper *scraper, const struct rule *rules);
/* Each passes over a value that is NAN. */
int scraper_result(struct scraper *scraper, const struct result *result);
int scraper_length(struct scraper *scraper, double seconds);
int scraper_progress(struct scraper *scraper, const char *metric, double value);
int scraper_tag(struct scraper *scraper, const char *key, const char *value);
int scraper_mark(struct scraper *scraper, const char *phase);
int scraper_started(struct scraper *scraper, double unix_seconds);
/* Tags the execution as aborted, with a warning that begins with `reason`. */
int scraper_abort(struct scraper *scraper, const char *reason);
void scraper_warn(const struct scraper *scraper, const char *text);
/* For a static text that would be the same for each execution. */
void scraper_warn_once(struct scraper *scraper, const char *text);
/* This line of an imported file, to keep with results that are held back. */
struct place scraper_place(const struct scraper *scraper);
/* Times a progress line that has no time. False if that can't be done. */
bool scraper_time_by_arrival(struct scraper *scraper);

/* In scrape_unfinished.c: executions that begin their work, and give no results. */
GArray *unfinished_new(void);
/* The benchmark is giving its results. */
int unfinished_note_report(struct scraper *scraper);
/* A match of --result-regex stands for a summary that is still owed. */
int unfinished_note_pattern_result(struct scraper *scraper);
void unfinished_end_phase(struct scraper *scraper);
/* Another execution begins. */
int unfinished_suspend(struct scraper *scraper);
int unfinished_end_output(struct scraper *scraper);
